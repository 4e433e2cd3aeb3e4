"""Makes "maskwright" a structured-output backend of vLLM, which loads this as a plugin."""

from ._backend import Backend
from ._patches import register

__all__ = ["Backend", "register"]
