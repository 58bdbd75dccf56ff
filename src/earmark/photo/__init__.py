"""Which camera took this picture? The unit, told by its sensor's pattern noise."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
