"""Test sounds, and synthetic phones that record them."""

from earmark.microphone.simulation.fleet import simulate

__all__ = ["simulate"]
