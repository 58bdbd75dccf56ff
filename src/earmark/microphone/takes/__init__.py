"""Recordings cut into takes: repeats of a known sound, or stretches of speech."""
