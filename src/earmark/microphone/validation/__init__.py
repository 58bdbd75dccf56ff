"""Trials of a method on its own references, and the thresholds and error rates they give."""
