"""How JSON may be written, and what a constraint may cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from . import _native
from ._types import Schema

_DEFAULT_LIMITS = _native.default_limits()


@dataclass(frozen=True)
class AtMost:
    """Whitespace whose runs have at most this many characters."""

    characters: int


@dataclass(frozen=True)
class Indent:
    """The fixed layout of `json.dumps(value, indent=spaces)`."""

    spaces: int


@dataclass(frozen=True, kw_only=True)
class JsonOptions:
    """Which spellings of a schema's valid documents the model may write.

    The defaults are tuned for generation: the model cannot ramble, invent keys or answer before it
    reasons. `JsonOptions.spec()` accepts every valid document.
    """

    property_order: Literal["after_required", "declared", "any"] = "after_required"
    """By default, a key may come once every required key declared before it has."""
    undeclared_keys: bool = False
    """Whether to allow other keys where a schema lists `properties` and is silent on others."""
    whitespace: Literal["bounded", "any", "compact", "one_line"] | AtMost | Indent = "bounded"
    """The layouts "compact", "one_line" and `Indent` leave the model no choice of whitespace."""
    numbers: Literal["bounded", "any"] = "bounded"
    """By default, digit runs are bounded, in times too, and integers are plain digits."""
    escapes: Literal["usual", "any"] = "usual"
    """How declared keys and the strings of `enum` and `const` may be written."""
    openapi: bool = True
    """Whether to read OpenAPI's `nullable` and its formats `int32`, `int64` and `byte`."""
    lenient: bool = True
    """Whether to read what is not JSON Schema but can mean only one thing, with a warning."""
    documents: Mapping[str, Schema] = field(default_factory=dict, hash=False)
    """Other schemas that references may lead to, by URI. Nothing is fetched."""

    @classmethod
    def spec(cls, **changes: Any) -> Self:
        """Accept every valid document, as serialisers write it, but for `changes`."""
        return cls(**_native.spec_options() | changes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In a pickle from before `lenient`, `openapi` tells whether schemas are read by the letter.
        self.__dict__.update({"lenient": state["openapi"]} | state)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one constraint may cost. Limits count work, so a verdict does not depend on load."""

    source_size: int = _DEFAULT_LIMITS["source_size"]
    """Bytes in a constraint's text."""
    source_nesting: int = _DEFAULT_LIMITS["source_nesting"]
    """Levels of JSON nesting in a constraint's text. Raising it needs a larger stack."""
    compile_work: int = _DEFAULT_LIMITS["compile_work"]
    """Work to compile a constraint. A unit is about 10 ns, or 8 bytes of memory."""
    automaton_memory: int = _DEFAULT_LIMITS["automaton_memory"]
    """Bytes that a compiled constraint keeps alive."""
    step_work: int = _DEFAULT_LIMITS["step_work"]
    """Work for each search that one byte of output needs. A mask may take 50 times as much."""
    output_depth: int = _DEFAULT_LIMITS["output_depth"]
    """Levels of nesting in the output."""
