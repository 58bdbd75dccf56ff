"""The frame grids that transform codecs leave in sound, and the cuts that move them."""
