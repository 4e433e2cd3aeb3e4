"""What the backends for vLLM and SGLang share. The tests in `engines` need the engines."""

import json
import subprocess
import sys
import warnings

import pytest
import torch
from support import COMPILER, PERSON, STOP, TOKENS, VOCABULARY, WIDTH, allowed, regex, tokens_in

import maskwright as mw
from maskwright._engines import Settings, compile_spec
from maskwright._native import EngineContext, EngineMatcher

A, B = b"ab"
EVERY = set(range(320))


def start(grammar, **options):
    failures = []
    return EngineMatcher(grammar, EngineContext(failures.append), **options), failures


def mask_of(matcher):
    bitmask = torch.zeros(2, 10, dtype=torch.int32)
    matcher.fill_bitmask(bitmask, 1)
    assert not bitmask[0].any()
    return tokens_in(bitmask[1])


def too_deep():
    """Its mask fails after `[[`."""
    compiler = mw.GrammarCompiler(VOCABULARY, limits=mw.Limits(output_depth=2))
    schema = {"type": "integer"}
    for _ in range(3):
        schema = {"type": "array", "items": schema, "minItems": 1}
    return compiler.compile_json_schema(schema, mw.JsonOptions(whitespace="compact"))


def test_its_masks_are_a_plain_matchers_in_whichever_tensor_it_is_given():
    grammar = COMPILER.compile_json_schema(PERSON)
    (engines, failures), plain = start(grammar), mw.GrammarMatcher(grammar)
    tensors = [torch.zeros(3, 10, dtype=torch.int32) for _ in range(2)]
    for step, token in enumerate([*b'{"name":"Al","age":3}', STOP]):
        bitmask = tensors[step // 2 % 2]
        engines.fill_bitmask(bitmask, step % 3)
        assert tokens_in(bitmask[step % 3]) == allowed(plain)
        assert not engines.is_terminated() and engines.accept_tokens("id", [token])
        plain.accept_token(token)
    assert engines.is_terminated() and not failures


def test_it_accepts_all_or_none_and_ignores_what_follows_a_stop():
    matcher, failures = start(regex("ab"))
    for wrong in [A, A], [A, -1], [A, WIDTH]:
        assert not matcher.accept_tokens("id", wrong)
        assert matcher.validate_tokens(wrong) == [A]
    assert matcher.validate_tokens([A, B, STOP, STOP]) == [A, B, STOP]
    assert mask_of(matcher) == {A}
    assert matcher.accept_tokens("id", [A, B, STOP, A]) and matcher.accept_tokens("id", [A])
    assert matcher.is_terminated() and matcher.validate_tokens([STOP]) == []
    matcher.rollback(0)
    matcher.rollback(-1)
    matcher.rollback(2)
    assert mask_of(matcher) == {B}
    with pytest.raises(mw.RejectedError):
        matcher.accept_token(A)
    with pytest.raises(mw.MatchError, match="roll"):
        matcher.rollback(2)
    matcher.reset()
    assert mask_of(matcher) == {A} and not failures


def test_a_requests_stop_token_waits_for_the_end_of_the_text():
    matcher, _ = start(regex("[ab]{2}"), stop_tokens={STOP, B})
    assert mask_of(matcher) == {A}
    matcher.accept_tokens("id", [A, A])
    assert mask_of(matcher) == {STOP, B}


def test_a_first_token_keeps_its_space():
    vocabulary = mw.Vocabulary([b"<eos>", b" a", b"a"], stop_tokens=0, drops_leading_space=True)
    matcher, _ = start(mw.GrammarCompiler(vocabulary).compile(mw.Constraint.regex("a")))
    assert mask_of(matcher) == {2}


def test_a_mask_that_fails_allows_all_and_then_every_token_is_refused():
    matcher, failures = start(too_deep())
    assert matcher.accept_tokens("id", [*b"[["])
    assert mask_of(matcher) == mask_of(matcher) == EVERY
    matcher.rollback(0)
    assert not any(matcher.accept_tokens("id", [token]) for token in range(len(TOKENS)))
    assert matcher.validate_tokens([*b"["]) == [] and not matcher.is_terminated()
    with pytest.raises(mw.MatchLimitError):
        matcher.accept_token(A)
    assert [failure.limit for failure in failures] == ["output_depth"]


def test_a_draft_whose_mask_failed_does_not_harm_the_request():
    matcher, _ = start(too_deep())
    matcher.accept_tokens("id", [*b"[["])
    assert mask_of(matcher) == EVERY
    matcher.rollback(1)
    assert mask_of(matcher) == {*b"["}
    # The model takes the draft after all, and samples from the row of ones.
    assert not matcher.accept_tokens("id", [*b"[", A])


def test_a_step_past_a_limit_is_reported():
    matcher, failures = start(too_deep())
    assert not matcher.accept_tokens("id", [*b"[[["])
    assert [failure.limit for failure in failures] == ["output_depth"]


def test_the_handler_may_raise():
    def fail(error):
        raise error

    matcher = EngineMatcher(too_deep(), EngineContext(fail))
    matcher.accept_tokens("id", [*b"[["])
    with pytest.raises(mw.MatchLimitError):
        mask_of(matcher)


def test_warnings_are_left_to_the_engines_log():
    with warnings.catch_warnings(action="error"):
        grammar = compile_spec(COMPILER, "json", '{"type": "str"}', mw.JsonOptions())
    assert [warning.pointer for warning in grammar.warnings] == ["/type"]


def test_the_operators_settings(monkeypatch):
    assert Settings.from_environment().json == mw.JsonOptions()
    config = {"json": {"undeclared_keys": True}, "limits": {"output_depth": 9}, "threads": 1}
    monkeypatch.setenv("MASKWRIGHT_CONFIG", json.dumps(config))
    keywords = {"limits": mw.Limits(output_depth=9), "threads": 1}
    assert Settings.from_environment() == Settings(mw.JsonOptions(undeclared_keys=True), keywords)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{", "Expecting"),
        ("[]", "mapping"),
        ('{"thread": 1}', "thread"),
        ('{"json": {"whitespace": "tight"}}', "tight"),
        ('{"limits": {"depth": 1}}', "depth"),
        ('{"limits": {"step_work": -1}}', "step_work"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, config, cause):
    monkeypatch.setenv("MASKWRIGHT_CONFIG", config)
    with pytest.raises(ValueError, match=f"MASKWRIGHT_CONFIG: .*{cause}"):
        Settings.from_environment()


def test_a_plugin_imports_no_engine_until_it_is_called():
    code = "import sys, maskwright.vllm, maskwright.sglang; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "vllm", "sglang"} & set(modules)


def test_a_compiler_clears_its_caches():
    compiler = mw.GrammarCompiler(VOCABULARY)
    grammar = compiler.compile_json_schema(PERSON)
    assert compiler.metrics().grammars.bytes >= grammar.memory_bytes > len(json.dumps(PERSON))
    compiler.clear_caches()
    assert compiler.metrics().grammars.bytes == 0
    assert allowed(mw.GrammarMatcher(grammar))
