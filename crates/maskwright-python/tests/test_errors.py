import pickle

import pytest
from support import COMPILER, PERSON, VOCABULARY, matcher

import maskwright as mw
from maskwright import Constraint


@pytest.mark.parametrize(
    ("schema", "kind", "pointer"),
    [
        (
            {"properties": {"a/b": {"type": "whole"}}},
            mw.InvalidConstraintError,
            "/properties/a~1b/type",
        ),
        ({"items": {"$ref": "#/nothing"}}, mw.DanglingReferenceError, "/items/$ref"),
        ({"pattern": "(a)\\1"}, mw.UnsupportedError, "/pattern"),
        (False, mw.UnsatisfiableError, ""),
        ("{", mw.MalformedJsonError, ""),
    ],
)
@pytest.mark.parametrize(
    "call", [COMPILER.compile_json_schema, mw.GrammarChecker().check_json_schema]
)
def test_a_refusal_has_a_class_and_a_pointer_in_any_process(call, schema, kind, pointer):
    with pytest.raises(kind) as raised:
        call(schema)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.pointer, str(copy)) == (kind, pointer, str(raised.value))
    assert isinstance(copy, mw.CompileError) and pointer in str(copy)


def refusal(call, *arguments):
    with pytest.raises(ValueError) as raised:
        call(*arguments)
    return raised.value


def test_the_details_of_a_refusal():
    compile = COMPILER.compile_json_schema
    assert refusal(compile, '{\n  "a": }').location == mw.Location("", None, 2, 8)
    assert refusal(COMPILER.compile, Constraint.regex("a(")).location == mw.Location("", None, 1, 2)
    assert refusal(compile, {"$ref": "#/x"}).reference == "#/x"
    assert refusal(compile, {"pattern": "(a)\\1"}).hint
    options = mw.JsonOptions(documents={"urn:a": {"type": 1}})
    at = refusal(compile, {"$ref": "urn:a"}, options).location
    assert (at.document, at.pointer) == ("urn:a", "/type")


def test_the_checker_reads_requests():
    checker, bad = mw.GrammarChecker(), {"type": "json_object", "schema": {"type": 1}}
    assert refusal(checker.check_response_format, bad).pointer == "/schema/type"
    body = {"response_format": bad}
    assert refusal(checker.check_request, body).pointer == "/response_format/schema/type"
    assert refusal(checker.check, checker.read_request(body)).pointer.startswith("/response_format")
    checker.check_request({"guided_json": PERSON})


@pytest.mark.parametrize(
    "limit", ["source_size", "source_nesting", "compile_work", "automaton_memory"]
)
def test_a_limit_of_compiles(limit):
    limits = mw.Limits(**{limit: 1})
    assert refusal(mw.GrammarChecker(limits=limits).check_json_schema, PERSON).limit == limit
    error = refusal(mw.GrammarCompiler(VOCABULARY, limits=limits).compile_json_schema, PERSON)
    assert (type(error), error.limit) == (mw.CompileLimitError, limit)


def test_a_limit_of_output():
    compiler = mw.GrammarCompiler(VOCABULARY, limits=mw.Limits(output_depth=2))
    deep = mw.GrammarMatcher(compiler.compile_json_schema(True))
    error = refusal(deep.accept_bytes, "[[[")
    assert (type(error), error.limit) == (mw.MatchLimitError, "output_depth")
    assert deep.explain_bytes("[[[").limit == "output_depth"


def test_cancelling():
    cancellation = mw.Cancellation()
    compiler = COMPILER.with_cancellation(cancellation)
    checker = mw.GrammarChecker().with_cancellation(cancellation)
    compiler.compile_json_schema(PERSON)
    assert not cancellation.is_cancelled()
    cancellation.cancel()
    for call in (compiler.compile_json_schema, checker.check_json_schema):
        error = refusal(call, {"const": "cancelled"})
        assert (type(error), error.pointer) == (mw.CompileCancelledError, None)


def test_a_refused_step_says_where_and_changes_nothing():
    letters = matcher("abc")
    assert refusal(letters.accept_token, 98).token == 98
    assert refusal(letters.accept_bytes, b"abd").offset == 2
    error = refusal(letters.accept_tokens, [97, 99])
    assert (type(error), error.position, error.token) == (mw.RejectedError, 1, 99)
    assert "position 1" in str(error)
    assert refusal(letters.set_token_budget, 3).needed == 4
    assert "only 0 were taken" in str(refusal(letters.rollback, 1))
    for token in (-1, 300, 2**32 + 97):
        assert f"token {token} is out of range" in str(refusal(letters.accept_token, token))
        assert not letters.allows_token(token)
    assert (letters.steps, letters.remaining_tokens) == (0, None)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: Constraint.choice("yes"), TypeError, "not a single text"),
        (lambda: Constraint.substring_of_chunks("yes"), TypeError, "not a single text"),
        (lambda: Constraint.json_schema({"maximum": float("nan")}), ValueError, "JSON"),
        (lambda: Constraint.json_schema({"enum": {1}}), TypeError, "set"),
        (lambda: Constraint.json_schema(list[int]), TypeError, "TypeAdapter, not list"),
        (lambda: mw.Vocabulary({b"b": 1, b"a": 0}, stop_tokens=2), TypeError, "not a dict"),
        (lambda: Constraint.json_schema("{}".encode("utf-16")), ValueError, "utf-8"),
        (
            lambda: Constraint.json_schema({}, {"numbers": "any"}),
            TypeError,
            "JsonOptions, not dict",
        ),
        (
            lambda: Constraint.json_schema({}, mw.JsonOptions(whitespace="tight")),
            ValueError,
            "JsonOptions.whitespace: 'tight' is not one of 'bounded', 'any'",
        ),
        (lambda: Constraint.json_schema({}, mw.JsonOptions(openapi="no")), TypeError, "openapi"),
        (lambda: mw.GrammarChecker(limits=mw.Limits(step_work=-1)), ValueError, "step_work"),
        (lambda: mw.ToolFormat.named("morse"), ValueError, "'hermes'"),
        (lambda: mw.ToolCalls([], choice="now").constraint("hermes"), ValueError, "'required'"),
        (lambda: mw.ToolCalls([]).constraint(mw.ToolFormat(openers="<a>")), TypeError, "openers"),
    ],
)
def test_a_wrong_argument_is_named(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
