"""What a caller should know of a constraint that compiled."""

import sys
import warnings
from typing import Literal

from ._results import Location


class ConstraintWarning(UserWarning):
    """A part of a constraint was read otherwise than it was written, or has no effect."""

    kind: Literal[
        "reinterpreted",
        "tool_left_out",
        "ignored_keyword",
        "unknown_format",
        "narrowed",
        "too_many",
    ]
    location: Location
    """The keyword, field or tool."""
    message: str
    """What happened there. `str` gives it with the location."""

    @property
    def pointer(self) -> str:
        """The JSON Pointer of the keyword, field or tool."""
        return self.location.pointer


def emit(found: list[ConstraintWarning]) -> None:
    """Warn from the line that called the native module.

    `warnings.warn` would remember each message forever, and a server's come from strangers.
    """
    caller = sys._getframe().f_back or sys._getframe()
    file, module = caller.f_code.co_filename, caller.f_globals.get("__name__", "")
    for warning in found:
        warnings.warn_explicit(warning, ConstraintWarning, file, caller.f_lineno, module)
