"""The experiments of Baldini and Amerini (2020), on any set of recordings of a known sound."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
