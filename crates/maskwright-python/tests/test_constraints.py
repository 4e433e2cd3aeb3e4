"""Each kind of constraint and each option reaches the library."""

import dataclasses
import json
from pathlib import Path

import pytest
from support import COMPILER, PERSON, THINK, VOCABULARY, allowed, completes

import maskwright as mw
from maskwright import Constraint, JsonOptions

CASES = Path(__file__).parents[2] / "maskwright/tests/cases"
WEATHER = mw.Tool("weather", {"properties": {"city": {"type": "string"}}, "required": ["city"]})
CALL = '<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>'
OTHER_CALL = '<tool_call>{"name": "now", "arguments": {}}</tool_call>'
CAPPED = mw.Reasoning(start="in_prompt", max_tokens=2)


def test_the_shared_requests():
    lines = (CASES / "requests.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if "accept" in case]
    assert cases
    for case in cases:
        grammar = COMPILER.compile_request(case["request"], mw.RequestOptions(tool_format="hermes"))
        assert all(completes(grammar, text) for text in case["accept"]), case["id"]
        assert not any(completes(grammar, text) for text in case["reject"]), case["id"]


@pytest.mark.parametrize(
    "schema",
    [
        PERSON,
        json.dumps(PERSON),
        json.dumps(PERSON).encode(),
        json.dumps(PERSON).encode("utf-8-sig"),
    ],
)
def test_the_forms_of_a_schema(schema):
    grammar = COMPILER.compile_json_schema(schema)
    assert completes(grammar, '{"name": "é", "age": 7}')
    assert not completes(grammar, '{"age": 7, "name": "é"}')


def test_a_dict_keeps_its_text_and_numbers_exact():
    grammar = COMPILER.compile_json_schema({"enum": ['😀"\\', 2**70 + 1, 0.1]})
    assert all(completes(grammar, text) for text in ['"😀\\"\\\\"', str(2**70 + 1), "0.1"])
    assert not completes(grammar, str(2**70))


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        (Constraint.json_schema(True), "[1]", "[1"),
        (Constraint.literal(".*"), ".*", "ab"),
        (Constraint.choice(text for text in ["a|b", "c"]), "a|b", "a"),
        (Constraint.regex("a+"), "aa", "ab"),
        (Constraint.substring("north by west"), "th by w", "north west"),
        (Constraint.substring_of_words("north by west"), "north by", "th by w"),
        (Constraint.substring_of_chunks(iter(["north ", "by ", "west"])), "by west", "north by"),
        (Constraint.grammar('root ::= "a" root | "b"'), "aab", "aa"),
        (Constraint.grammar('start: "a"+'), "aa", "b"),
        (Constraint.grammar('root ::= "a" .', "gbnf"), "az", "a"),
        (
            Constraint.grammar("start: %json {}", "lark", JsonOptions(whitespace="compact")),
            "[]",
            "[ ]",
        ),
        (Constraint.text_until("."), "ab.", "a.b."),
        (Constraint.sequence([Constraint.literal("a"), Constraint.anything()]), "a!", "!"),
        (Constraint.one_of([Constraint.literal("a"), Constraint.regex("b+")]), "bb", "ab"),
        (Constraint.literal("a").repeat(2, 3), "aaa", "aaaa"),
        (Constraint.literal("a").repeat(2), "a" * 9, "a"),
        (
            Constraint.structural_tag(
                {"type": "structural_tag", "format": {"type": "const_string", "value": "hi"}}
            ),
            "hi",
            "ho",
        ),
        (Constraint.from_request({"guided_choice": ["a", "b"]}), "b", "c"),
        (mw.ToolCalls([WEATHER]).constraint("hermes"), "Hm. " + CALL, OTHER_CALL),
        (mw.ToolCalls([WEATHER], choice="required").constraint("hermes"), CALL + CALL, "Hm."),
        (mw.ToolCalls([WEATHER], choice="none").constraint("hermes"), "Hm.", CALL),
        (mw.ToolCalls([WEATHER], parallel=False).constraint("hermes"), CALL, CALL + CALL),
        (mw.ToolCalls([WEATHER], answer=Constraint.regex("a")).constraint("hermes"), "a", "b"),
        (
            mw.ToolCalls([WEATHER, mw.Tool("now")], choice=mw.Tool("now")).constraint("hermes"),
            OTHER_CALL,
            CALL,
        ),
        (
            mw.ToolCalls([mw.Tool("now")], choice="required").constraint(
                mw.ToolFormat(openers=["@"], before_arguments="(", after_arguments=")")
            ),
            "@now({})",
            "@now{}",
        ),
        (mw.Reasoning("<", ">", start="in_prompt").then(Constraint.literal("a")), "hm>a", "a"),
        (mw.Reasoning("<", ">", start="required").then(Constraint.literal("a")), "<hm>a", "hm>a"),
        (mw.Reasoning("<", ">").then(Constraint.literal("a")), "a", "hm>a"),
    ],
)
def test_a_constraint(constraint, good, bad):
    assert completes(constraint, good)
    assert not completes(constraint, bad)


@pytest.mark.parametrize(
    "constraint",
    [
        Constraint.text_until("</think>", max_tokens=2),
        CAPPED.then(Constraint.literal("a")),
        Constraint.from_request({}, mw.RequestOptions(reasoning=CAPPED)),
    ],
)
def test_a_cap_in_tokens(constraint):
    assert allowed(mw.GrammarMatcher.resume(COMPILER.compile(constraint), [97, 98])) == {THINK}


@pytest.mark.parametrize(
    ("change", "schema", "text"),
    [
        ({"property_order": "any"}, PERSON, '{"age":1,"name":""}'),
        ({"property_order": "declared"}, {"properties": {"a": {}, "b": {}}}, '{"b":1,"a":1}'),
        ({"undeclared_keys": True}, PERSON, '{"name":"","age":1,"x":1}'),
        ({"whitespace": "any"}, True, "[" + " " * 999 + "]"),
        ({"whitespace": "compact"}, True, "[1, 2]"),
        ({"whitespace": "one_line"}, True, "[1,2]"),
        ({"whitespace": mw.AtMost(1)}, True, "[1,  2]"),
        ({"whitespace": mw.Indent(2)}, True, "[\n 1\n]"),
        ({"numbers": "any"}, {"type": "integer"}, "1.0"),
        ({"escapes": "any"}, {"const": "a"}, '"\\u0061"'),
        ({"openapi": False}, {"type": "string", "nullable": True}, "null"),
    ],
)
def test_an_option_changes_the_verdict(change, schema, text):
    changed = COMPILER.compile_json_schema(schema, JsonOptions(**change))
    assert completes(changed, text) != completes(COMPILER.compile_json_schema(schema), text)


def test_the_defaults_are_the_librarys():
    assert Constraint.json_schema(True, JsonOptions()) == Constraint.json_schema(True)
    assert Constraint.json_schema(True, JsonOptions.spec()) != Constraint.json_schema(True)
    body = {"guided_json": PERSON}
    assert Constraint.from_request(body, mw.RequestOptions()) == Constraint.from_request(body)


def test_the_spec_preset_takes_changes():
    options = JsonOptions.spec(whitespace=mw.Indent(1), documents={"urn:person": PERSON})
    grammar = COMPILER.compile_json_schema({"$ref": "urn:person"}, options)
    assert completes(grammar, json.dumps({"x": 1, "age": 1.0, "name": ""}, indent=1))
    assert not completes(grammar, json.dumps({"name": "", "age": 1}))


@pytest.mark.parametrize("name", mw.ToolFormat.names())
def test_a_built_in_format_is_the_same_by_its_fields(name):
    calls, fields = mw.ToolCalls([WEATHER]), mw.ToolFormat.named(name)
    assert calls.constraint(fields) == calls.constraint(name)
    assert calls.constraint(dataclasses.replace(fields, separator="!")) != calls.constraint(name)


def test_a_response_format():
    grammar = COMPILER.compile_response_format({"type": "json_object"})
    assert completes(grammar, "{}") and not completes(grammar, "[]")
    assert grammar.has_json() and not grammar.is_unconstrained()
    assert COMPILER.compile_response_format('{"type": "text"}').is_unconstrained()


@pytest.mark.parametrize("precompute", ["none", "all", 1000])
def test_the_compilers_options_and_metrics(precompute):
    def grammar_metrics(**options):
        compiler = mw.GrammarCompiler(VOCABULARY, precompute=precompute, threads=2, **options)
        assert all(completes(compiler.compile(Constraint.regex("a+")), "aa") for _ in range(3))
        return compiler.metrics().grammars

    assert (grammar_metrics().hits, grammar_metrics().misses) == (2, 1)
    assert grammar_metrics(grammar_cache_bytes=0).bytes == 0 < grammar_metrics().bytes
