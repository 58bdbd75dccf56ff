"""What the Numba kernels of `earmark.entropy` and `earmark.learn` are built with."""
