"""Formats, reasoning and the forms of a tool."""

import base64
import pickle
from dataclasses import replace
from types import SimpleNamespace
from typing import get_args

import pytest
from support import COMPILER, THINK, completes

import maskwright as mw
from maskwright import Constraint, Reasoning, ToolFormat

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
CALLS = mw.ToolCalls([mw.Tool("weather", CITY)])
HERMES = '{{ "<tool_call>" }}{"name": "{{ call.name }}", "arguments": {{ call.arguments }}}'
DIGITS = {"syntax": "regex", "definition": "[0-9]+"}

# `RequestOptions(tool_format=ToolFormat.named("hermes"), reasoning=Reasoning())` and
# `ToolCalls([Tool("now")], choice=Tool("now"))`, from version 0.1.0.
STORED = base64.b64decode(
    "gASVDQMAAAAAAACMEW1hc2t3cmlnaHQuX3Rvb2xzlIwOUmVxdWVzdE9wdGlvbnOUk5QpgZR9lCiMBGpzb26UjBNtYXNr"
    "d3JpZ2h0Ll9vcHRpb25zlIwLSnNvbk9wdGlvbnOUk5QpgZR9lCiMDnByb3BlcnR5X29yZGVylIwOYWZ0ZXJfcmVxdWly"
    "ZWSUjA91bmRlY2xhcmVkX2tleXOUiYwKd2hpdGVzcGFjZZSMB2JvdW5kZWSUjAdudW1iZXJzlGgPjAdlc2NhcGVzlIwF"
    "dXN1YWyUjAdvcGVuYXBplIiMCWRvY3VtZW50c5R9lHVijAt0b29sX2Zvcm1hdJRoAIwKVG9vbEZvcm1hdJSTlCmBlH2U"
    "KIwHb3BlbmVyc5RdlIwLPHRvb2xfY2FsbD6UYYwMYmVmb3JlX2NhbGxzlIwAlIwLYmVmb3JlX25hbWWUjAwgeyAibmFt"
    "ZSI6ICKUjBBiZWZvcmVfYXJndW1lbnRzlIwQIiwgImFyZ3VtZW50cyI6IJSMD2FmdGVyX2FyZ3VtZW50c5SMDyB9IDwv"
    "dG9vbF9jYWxsPpSMCXNlcGFyYXRvcpSMDCA8dG9vbF9jYWxsPpSMC2FmdGVyX2NhbGxzlGgfjAlhcmd1bWVudHOUjARq"
    "c29ulIwMZXNjYXBlc19uYW1llIiMDGxvb3NlX2JsYW5rc5SIjAhjYWxsX2lkc5SJjBB0ZXh0X2FmdGVyX2NhbGxzlIh1"
    "YowJcmVhc29uaW5nlGgAjAlSZWFzb25pbmeUk5QpgZR9lCiMBWJlZ2lulIwHPHRoaW5rPpSMA2VuZJSMCDwvdGhpbms+"
    "lIwFc3RhcnSUjAlpbl9wcm9tcHSUjAptYXhfdG9rZW5zlE51YnViaACMCVRvb2xDYWxsc5STlCmBlH2UKIwFdG9vbHOU"
    "XZRoAIwEVG9vbJSTlCmBlH2UKIwEbmFtZZSMA25vd5SMCnBhcmFtZXRlcnOUTnViYYwGY2hvaWNllGhCKYGUfZQoaEVo"
    "RmhHTnVijAhwYXJhbGxlbJSIjAZhbnN3ZXKUTnVihpQu"
)


def call(name, arguments):
    return f'<tool_call>{{"name": "{name}", "arguments": {arguments}}}</tool_call>'


def test_stored_options_keep_their_meaning():
    options, calls = pickle.loads(STORED)
    reasoning = Reasoning(start="in_prompt")
    # A format is stored by its fields, and that one had no `excludes`.
    hermes = replace(ToolFormat.named("hermes"), excludes=())
    assert options == mw.RequestOptions(tool_format=hermes, reasoning=reasoning)
    assert calls == mw.ToolCalls([mw.Tool("now")], choice=mw.Tool("now"))
    grammar = COMPILER.compile_request({"tools": [{"name": "now"}]}, options)
    matcher = mw.GrammarMatcher.resume(grammar, [*b"Hm.", THINK, *call("now", "{}").encode()])
    assert matcher.can_stop() and matcher.message().reasoning == "Hm."


def test_a_format_with_layouts_and_reasoning_can_be_pickled():
    harmony = ToolFormat.named("harmony")
    assert harmony.also and harmony.reasoning.begin == "<|channel|>analysis<|message|>"
    assert pickle.loads(pickle.dumps(harmony)) == harmony


def test_a_format_that_holds_itself_is_read_once():
    layouts = []
    layouts.append(replace(ToolFormat.named("hermes"), also=layouts))
    assert completes(CALLS.constraint(layouts[0]), call("weather", '{"city": ""}'))


def test_the_typed_styles_are_the_librarys():
    with pytest.raises(ValueError, match="ToolFormat.arguments") as raised:
        CALLS.constraint(ToolFormat(openers=["@"], arguments="morse"))
    styles = get_args(ToolFormat.__annotations__["arguments"])
    assert str(raised.value).endswith("one of " + ", ".join(map(repr, styles)))


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(ValueError) as raised:
        ToolFormat.named("morse")
    assert str(raised.value).endswith(", ".join(map(repr, ToolFormat.names())))


@pytest.mark.parametrize(
    "template",
    [
        HERMES,
        {"default": "{{ content }}", "tool_use": HERMES},
        SimpleNamespace(chat_template=HERMES),
        SimpleNamespace(chat_template={"default": HERMES, "rag": "[TOOL_CALLS]"}),
    ],
)
def test_the_format_of_a_chat_template(template):
    assert ToolFormat.name_for_chat_template(template) == "hermes"
    assert ToolFormat.from_chat_template(template) == ToolFormat.named("hermes")


@pytest.mark.parametrize(
    "template", ["{{ content }}", {"rag": HERMES}, SimpleNamespace(chat_template=None)]
)
def test_a_chat_template_that_no_format_fits(template):
    assert ToolFormat.name_for_chat_template(template) is None
    with pytest.raises(ValueError, match="chat template .* name one of hermes, "):
        ToolFormat.from_chat_template(template)


def test_what_is_no_chat_template_is_refused():
    with pytest.raises(TypeError, match="a chat template or a tokenizer, not int"):
        ToolFormat.from_chat_template(7)


def test_reasoning_may_be_skipped_unless_the_prompt_opens_it():
    answer, opened = Constraint.literal("a"), "user: Hi\nassistant: <think>\n"
    assert completes(Reasoning().then(answer), "a")
    assert Reasoning(max_tokens=9).after_prompt(opened) == Reasoning(
        start="in_prompt", max_tokens=9
    )
    assert Reasoning(start="in_prompt").after_prompt("<think></think>") == Reasoning()

    format = ToolFormat.named("qwen_3")
    assert format.after_prompt(opened) == replace(format, reasoning=Reasoning(start="in_prompt"))
    assert CALLS.constraint(format).after_prompt(opened) == CALLS.constraint(
        format.after_prompt(opened)
    )
    assert ToolFormat.named("hermes").after_prompt(opened) == ToolFormat.named("hermes")


@pytest.mark.parametrize(
    "tool",
    [
        {"type": "function", "function": {"name": "weather", "parameters": CITY}},
        {"type": "function", "name": "weather", "description": "Now.", "parameters": CITY},
        {"name": "weather", "input_schema": CITY},
    ],
)
def test_a_function_as_a_dict(tool):
    constraint = mw.ToolCalls([mw.Tool("now"), tool], choice=tool).constraint("hermes")
    assert completes(constraint, call("weather", '{"city": "Oslo"}'))
    assert not completes(constraint, call("weather", "{}"))
    assert not completes(constraint, call("now", "{}"))


@pytest.mark.parametrize(
    ("tool", "takes_any_text"),
    [
        (mw.CustomTool("run"), True),
        ({"type": "custom", "custom": {"name": "run"}}, True),
        ({"type": "custom", "name": "run", "format": {"type": "text"}}, True),
        (mw.CustomTool("run", Constraint.regex("[0-9]+")), False),
        ({"type": "custom", "name": "run", "format": {"type": "grammar", **DIGITS}}, False),
        (
            {
                "type": "custom",
                "custom": {"name": "run", "format": {"type": "grammar", "grammar": DIGITS}},
            },
            False,
        ),
    ],
)
def test_a_custom_tool(tool, takes_any_text):
    constraints = [mw.ToolCalls([tool], choice=tool).constraint("hermes")]
    if isinstance(tool, dict):
        options = mw.RequestOptions(tool_format="hermes")
        constraints.append(Constraint.from_request({"tools": [tool]}, options))
    for constraint in constraints:
        assert completes(constraint, call("run", '{"input": "12"}'))
        assert completes(constraint, call("run", '{"input": "ls"}')) == takes_any_text
        assert not completes(constraint, call("run", '{"input": 12}'))


@pytest.mark.parametrize(
    ("tool", "error", "message"),
    [
        ({"type": "web_search"}, mw.UnsupportedError, "web_search"),
        ({"type": "function", "function": {}}, mw.InvalidConstraintError, "name is required"),
        ({"function_declarations": [{"name": "a"}, {"name": "b"}]}, mw.CompileError, "one tool"),
        (mw.CustomTool("run", "[0-9]+"), TypeError, "CustomTool.input"),
        ("now", TypeError, "expected Tool"),
    ],
)
def test_a_tool_that_cannot_be_read_is_named(tool, error, message):
    with pytest.raises(error, match=message) as raised:
        mw.ToolCalls([mw.Tool("now"), tool]).constraint("hermes")
    assert "in tools[1]" in raised.value.__notes__
