"""Tool calls, the reasoning that may come before them, and what a server knows of both."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

from . import _native
from ._native import Constraint
from ._options import JsonOptions
from ._types import Schema


@dataclass(frozen=True, kw_only=True)
class ToolFormat:
    """How a model writes tool calls. Where one is asked for, a built-in one's name will do.

    A run of calls is `opener before_calls call (separator call)* after_calls`, and a call is
    `before_name NAME before_arguments ARGUMENTS after_arguments`. Where one of these strings spells
    a special token, it matches that token.
    """

    openers: Sequence[str]
    """The exact texts that end free text and open a run of calls."""
    before_calls: str = ""
    before_name: str = ""
    before_arguments: str = ""
    after_arguments: str = ""
    separator: str = ""
    """It repeats the opener if each call has its own."""
    after_calls: str = ""
    arguments: Literal["json", "qwen_xml"] = "json"
    escapes_name: bool = False
    """Whether the name stands inside a JSON string, and so is escaped."""
    loose_blanks: bool = False
    """Whether whitespace in these strings, the openers aside, stands for any short run or none."""
    call_ids: bool = False
    """Whether `, "id": "..."`, with nine letters or digits, may follow the arguments."""
    text_after_calls: bool = False
    """Whether free text may also stand between and after calls, where it may stand before them."""

    @classmethod
    def named(cls, name: str) -> Self:
        """A built-in format, to vary with `dataclasses.replace`."""
        return cls(**_native.tool_format(name))

    @staticmethod
    def names() -> tuple[str, ...]:
        """The names of the built-in formats."""
        return _native.tool_format_names()


@dataclass(frozen=True)
class Tool:
    """A function that the model may call. Without `parameters`, it takes no arguments."""

    name: str
    parameters: Schema | None = None


@dataclass(frozen=True)
class ToolCalls:
    """The tools on offer, and what the model may do with them."""

    tools: Sequence[Tool]
    _: KW_ONLY
    choice: Literal["auto", "none", "required"] | Tool = "auto"
    """Whether the model calls. With one of the tools, it calls that once."""
    parallel: bool = True
    """Whether it may make several calls."""
    answer: Constraint | None = None
    """What it writes if it makes no call. By default that is free text."""

    def constraint(
        self, format: ToolFormat | str, options: JsonOptions | None = None
    ) -> Constraint:
        """The constraint for a model that writes calls in `format`."""
        return _native.tool_calls(
            self.tools, self.choice, self.parallel, self.answer, format, options
        )


@dataclass(frozen=True)
class Reasoning:
    """The markers between which a model thinks before it answers."""

    begin: str = "<think>"
    end: str = "</think>"
    _: KW_ONLY
    start: Literal["in_prompt", "required", "optional"] = "in_prompt"
    """Whether the prompt may have opened it, the model must, or the model may skip it."""
    max_tokens: int | None = None
    """After this many tokens, `end` must come."""

    def then(self, answer: Constraint) -> Constraint:
        """The reasoning, then a little whitespace or none, then `answer`."""
        return _native.after_reasoning(self, answer)


@dataclass(frozen=True, kw_only=True)
class RequestOptions:
    """What a server knows of its model, and a request does not say."""

    json: JsonOptions = JsonOptions()  # noqa: RUF009  It is frozen.
    tool_format: ToolFormat | str | None = None
    """With `None`, a request that lets the model call a tool is an error."""
    reasoning: Reasoning | None = None
