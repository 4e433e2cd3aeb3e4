"""The exceptions. A call that raises one changes nothing."""

from ._results import Location


class VocabularyError(ValueError):
    """A vocabulary could not be read or built."""


class CompileError(ValueError):
    """A constraint was refused. The message names the cause and the location."""

    location: Location | None = None
    """The location at fault. Only a cancelled compile has none."""

    @property
    def pointer(self) -> str | None:
        """The JSON Pointer of the location at fault. The empty one is the root."""
        return self.location.pointer if self.location else None


class MalformedJsonError(CompileError):
    """The text is not JSON. The location has the line and the column."""


class InvalidConstraintError(CompileError):
    """A keyword, a field or a rule is not what its specification allows."""


class DanglingReferenceError(CompileError):
    """A reference leads to no schema, no rule or no token."""

    reference: str


class UnsupportedError(CompileError):
    """The constraint is valid, but cannot be enforced soundly."""

    hint: str
    """What to write instead."""


class UnsatisfiableError(CompileError):
    """No text satisfies the constraint."""


class CompileLimitError(CompileError):
    """The constraint is past a limit."""

    limit: str
    """A field of `Limits`, or "number_size"."""


class CompileCancelledError(CompileError):
    """A `Cancellation` stopped the compile."""


class MatchError(ValueError):
    """A matcher's call failed."""

    position: int | None = None
    """In a list of tokens, the index of the one that was refused."""


class RejectedError(MatchError):
    """The constraint does not allow a token, or one of some bytes."""

    token: int | None = None
    offset: int | None = None
    """The first of the bytes that is not allowed."""


class BudgetTooSmallError(MatchError):
    """No valid text was found that fits the token budget."""

    needed: int
    """A budget that is enough, stop token included."""


class BudgetOverrideError(MatchError):
    """The model's own answer does not fit the token budget, so one that fits may be wrong."""

    row: int
    """The first such row of those that `generate` would have returned."""
    pointers: list[str]
    """The JSON Pointers of the values that the budget cuts or makes up in that row."""
    overrides: dict[int, list[str]]
    """The pointers of every such row."""


class MatchLimitError(MatchError):
    """The output is past a limit. End the request, and do not sample from the mask."""

    limit: str
    """A field of `Limits`, or "number_size"."""


class BatchError(MatchError):
    """Some rows of a batch failed. All the others were filled."""

    errors: dict[int, MatchError]
    """By row."""
