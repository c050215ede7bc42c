"""The built-in tools. Each factory returns a `Tool`; `tool(made, ...)` changes its contract."""

import lazy_loader

# The names are listed in __init__.pyi, so that an agent loads only the built-ins that it has.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
