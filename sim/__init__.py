"""ctxsim: simulate how an LLM agent's context grows, and what each way of managing it costs."""

import lazy_loader

from sim.base.version import VERSION

__version__ = VERSION
# The names in __init__.pyi are imported at first use, so that `--help` starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
