"""The shipped networks: what they read, their layers, and their run along a recording."""
