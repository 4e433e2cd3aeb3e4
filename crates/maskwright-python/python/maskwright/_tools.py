"""Tool calls, the reasoning that may come before them, and what a server knows of both."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self, TypeAlias

from . import _native
from ._native import Constraint
from ._options import JsonOptions
from ._types import HasChatTemplate, Schema


@dataclass(frozen=True)
class Reasoning:
    """The markers between which a model thinks before it answers."""

    begin: str = "<think>"
    end: str = "</think>"
    _: KW_ONLY
    start: Literal["in_prompt", "required", "optional"] = "optional"
    """Whether the prompt has opened it, the model must, or the model may answer at once."""
    max_tokens: int | None = None
    """After this many tokens, `end` must come."""

    def after_prompt(self, prompt: str) -> Self:
        """The same, with the start "in_prompt" exactly if the prompt's text ends in `begin`."""
        return replace(self, start=_native.reasoning_start(self, prompt))

    def then(self, answer: Constraint) -> Constraint:
        """The reasoning, then a little whitespace or none, then `answer`.

        It replaces the reasoning that `answer` has from a `ToolFormat`.
        """
        return _native.after_reasoning(self, answer)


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
    arguments: Literal[
        "json",
        "qwen_xml",
        "glm_xml",
        "deepseek_xml",
        "deepseek_v4_1_xml",
        "minimax_xml",
        "minimax_m3_xml",
        "kimi_k3_xml",
        "cohere_xml",
        "gemma",
        "pythonic",
        "mimo_xml",
    ] = "json"
    escapes_name: bool = False
    """Whether the name stands inside a JSON string, and so is escaped."""
    loose_blanks: bool = False
    """Whether whitespace in these strings, the openers aside, stands for any short run or none."""
    call_ids: bool = False
    """Whether `, "id": "..."`, with nine letters or digits, may follow the arguments."""
    text_after_calls: bool = False
    """Whether free text may also stand between and after calls, where it may stand before them."""
    has_choices: bool = False
    """Whether `«a¦b¦»` in these strings is `a`, `b` or nothing, and `«id=[0-9]+»` a call's id."""
    calls_stand_alone: bool = False
    """Whether no free text stands before calls. Free text may then hold an opener, such as `[`."""
    barred: Sequence[str] = ()
    """Patterns, as a schema has them, that find no match in free text."""
    excludes: Sequence[str] = ()
    """Texts that no string in the arguments holds, beyond those that their style cannot write."""
    before_answer: str = ""
    """An answer is all that the model says when it makes no call."""
    after_answer: str = ""
    before_preamble: str = ""
    """A preamble is the free text before calls."""
    after_preamble: str = ""
    reasoning: Reasoning | None = None
    """How the family reasons. A constraint in this format allows that, unless it is given other."""
    also: Sequence["ToolFormat"] = ()
    """Other layouts of a run of calls. Only their strings for such a run, and how those are read,
    count."""

    @classmethod
    def named(cls, name: str) -> Self:
        """A built-in format, to vary with `dataclasses.replace`."""
        return cls._of(**_native.tool_format(name))

    @classmethod
    def from_chat_template(cls, template: str | Mapping[str, str] | HasChatTemplate) -> Self:
        """The built-in format that a chat template, or a tokenizer's, writes its calls in.

        Of several templates by name, the one that `transformers` takes for tools counts. If no
        format fits, that is a `ValueError`.
        """
        if name := cls.name_for_chat_template(template):
            return cls.named(name)
        raise ValueError(
            "the chat template is missing, writes no tool calls, or writes them in a format that "
            f"is not built in: describe it as a ToolFormat, or name one of {', '.join(cls.names())}"
        )

    @staticmethod
    def name_for_chat_template(template: str | Mapping[str, str] | HasChatTemplate) -> str | None:
        """The name of that format, or `None` if none fits."""
        text = getattr(template, "chat_template", template)
        if isinstance(text, Mapping):
            text = text.get("tool_use", text.get("default"))
        if not isinstance(text, str | None):
            raise TypeError(f"expected a chat template or a tokenizer, not {type(text).__name__}")
        return _native.template_format(text or "")

    @staticmethod
    def names() -> tuple[str, ...]:
        """The names of the built-in formats."""
        return _native.tool_format_names()

    def after_prompt(self, prompt: str) -> Self:
        """The same, with its reasoning as that starts after this prompt."""
        return replace(self, reasoning=self.reasoning and self.reasoning.after_prompt(prompt))

    @classmethod
    def _of(cls, **fields: Any) -> Self:
        reasoning = fields["reasoning"]
        fields |= {
            "barred": tuple(fields["barred"]),
            "excludes": tuple(fields["excludes"]),
            "reasoning": reasoning and Reasoning(**reasoning),
            "also": tuple(cls._of(**layout) for layout in fields["also"]),
        }
        return cls(**fields)


@dataclass(frozen=True)
class Tool:
    """A function that the model may call. Without `parameters`, it takes no arguments."""

    name: str
    parameters: Schema | None = None


@dataclass(frozen=True)
class CustomTool:
    """A tool that takes one text: any, or one that satisfies a regex or a grammar.

    The model writes it as the call of a function with one string, `input`, so show it as that.
    """

    name: str
    input: Constraint | None = None


AnyTool: TypeAlias = Tool | CustomTool | dict[str, Any]


@dataclass(frozen=True)
class ToolCalls:
    """The tools on offer, and what the model may do with them."""

    tools: Sequence[AnyTool]
    """A dict is an item of a request's `tools`, in any API that `compile_request` reads."""
    _: KW_ONLY
    choice: Literal["auto", "none", "required"] | AnyTool = "auto"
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


@dataclass(frozen=True, kw_only=True)
class RequestOptions:
    """What a server knows of its model, and a request does not say."""

    json: JsonOptions = JsonOptions()  # noqa: RUF009  It is frozen.
    tool_format: ToolFormat | str | None = None
    """With `None`, a request that lets the model call a tool is an error."""
    reasoning: Reasoning | None = None
