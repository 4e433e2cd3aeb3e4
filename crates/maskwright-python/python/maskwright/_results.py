"""Plain records that the library returns. `results.rs` fills their fields in order."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Location:
    """A location in a constraint's source."""

    pointer: str
    """A JSON Pointer. For a grammar or a regex inside JSON, it leads to that string."""
    document: str | None
    """The URI of the supplied document that holds it, if not the constraint itself."""
    line: int | None
    """From 1, in a grammar, a regex or malformed JSON."""
    column: int | None


@dataclass(frozen=True)
class Explanation:
    """Why a matcher refuses a token, a text or a stop. `str` gives it as one line."""

    cause: Literal[
        "constraint",
        "ends_too_soon",
        "json_option",
        "limit",
        "token_budget",
        "stopped",
        "token_out_of_range",
    ]
    message: str
    """What was expected and what was found."""
    offset: int
    """The first byte of the whole output that is refused, from 0."""
    line: int
    """The line of that byte, from 1."""
    column: int
    """Its column in characters, from 1."""
    pointer: str | None
    """Inside a JSON value, the JSON Pointer of the part at fault."""
    location: Location | None
    """The schema's keyword or the grammar's rule that is at fault or, failing that, in force."""
    rule: str | None
    """In a grammar, the name of that rule."""
    option: str | None
    """For the cause "json_option", the field of `JsonOptions`."""
    limit: str | None
    """For the cause "limit", its name."""
    _line_of_text: str = field(repr=False)

    def __str__(self) -> str:
        return self._line_of_text


@dataclass(frozen=True)
class JsonSnapshot:
    """A JSON document as far as it has been written."""

    text: str
    """Compact JSON, with all that is open closed."""
    unfinished: str | None
    """The pointer of the innermost value that may still change. `None` once all is finished."""


@dataclass(frozen=True)
class CacheMetrics:
    """How often a cache had what was needed, how often not, and what it holds now."""

    hits: int
    misses: int
    bytes: int


@dataclass(frozen=True)
class Metrics:
    """The state of a compiler's caches."""

    grammars: CacheMetrics
    """Compiled grammars. A miss is a compile."""
    patterns: CacheMetrics
    """The automata of patterns."""
    lexemes: CacheMetrics
    """The token masks of patterns and formats."""
    masks: CacheMetrics
    """The memoised masks of grammars' states."""
