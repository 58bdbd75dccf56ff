"""Was this voice pitch-shifted or otherwise changed, and what did it sound like before?"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
