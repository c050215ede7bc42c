"""Turnrail: audited answers, approved actions, replayable turns."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so that importing stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
