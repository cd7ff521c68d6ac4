"""Measure how much variables tell about each other."""

import lazy_loader

from mutuality import parallel  # noqa: F401 (it reads the environment as it is now)

__version__ = "0.1.0"
# `__init__.pyi` lists the names. Each is imported on first use, so that `--help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
