"""Which camera model has these specifications?

`load_catalog` once, then `identify` or `verify` typed values, or `identify_files` a batch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
