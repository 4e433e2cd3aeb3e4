import copy
import json
import random

import jsonschema
import numpy as np
import pytest
import torch
from support import PERSON, STOP, TOKENS, WIDTH, allowed, matcher, person, spell, tokens_in

import maskwright as mw

A, B, C = b"abc"


@pytest.mark.parametrize("seed", range(10))
def test_walks_have_exact_masks_and_end_valid_within_their_budget(seed):
    walker, rng, output = person(), random.Random(seed), []
    walker.set_token_budget(30)
    while not walker.is_stopped():
        tokens = allowed(walker)
        assert tokens == set(filter(walker.allows_token, range(WIDTH)))
        output.append(rng.choice(sorted(tokens)))
        walker.accept_token(output[-1])
    assert len(output) == 30 - walker.remaining_tokens
    jsonschema.validate(json.loads(spell(output[:-1])), PERSON)


def test_stopping_and_going_back():
    letters = matcher("ab?")
    letters.accept_tokens([A, B])
    assert letters.can_stop() and not letters.is_stopped()
    letters.accept_token(STOP)
    assert letters.is_stopped() and allowed(letters) == {STOP}
    letters.rollback(2)
    assert (letters.steps, allowed(letters)) == (1, {B, STOP})
    letters.reset()
    assert allowed(letters) == {A}


def test_stop_tokens_of_its_own():
    letters = matcher("a?", stop_tokens=C)
    assert (letters.stop_tokens, allowed(letters)) == ([C], {A, C})


@pytest.mark.parametrize("fork", [mw.GrammarMatcher.clone, copy.copy, copy.deepcopy])
def test_a_fork_goes_its_own_way(fork):
    first = mw.GrammarMatcher.resume(copy.deepcopy(matcher("abc").grammar), [A])
    second = fork(first)
    second.accept_token(B)
    assert (allowed(first), allowed(second)) == ({B}, {C})


@pytest.mark.parametrize("array", [np.array, torch.tensor])
def test_tokens_may_come_from_arrays(array):
    letters = matcher("abc")
    letters.accept_token(array([A])[0])
    letters.accept_tokens(array([B, C]))
    assert letters.can_stop()


def test_a_budget_and_a_completion():
    letters = matcher("a*bc", token_budget=4)
    assert not letters.was_cut_short()
    letters.accept_token(A)
    assert allowed(letters) == {B} and letters.was_cut_short()
    assert (letters.completion(), letters.completion_tokens()) == (b"bc", [B, C, STOP])


def test_an_override_and_its_values():
    budgeted = person()
    budgeted.accept_bytes('{"name": "Mi')
    budgeted.set_token_budget(len(budgeted.completion_tokens()))
    assert A in allowed(budgeted.without_budget()) - allowed(budgeted)
    budgeted.accept_tokens(budgeted.completion_tokens())
    values = [(value.pointer, value.text) for value in budgeted.json_values_since(1)]
    assert values == [("/name", "Mi"), ("/age", "0")]


def test_forced_text():
    letters = matcher("abc[xy]")
    assert letters.forced_bytes() == b"abc"
    assert letters.forced_tokens(lambda text: list(text.encode())) == [A, B, C]
    with pytest.raises(ZeroDivisionError):
        letters.forced_tokens(lambda text: 1 / 0)
    assert letters.steps == 0


def test_drafts():
    letters, masks = matcher("[ab]c"), mw.allocate_token_bitmask(5, WIDTH)
    assert letters.validate_tokens([A, C, -1]) == 2
    assert letters.fill_draft_bitmasks([A, -1], masks, index=1) == 1
    assert [tokens_in(mask) for mask in masks[1:4]] == [{A, B}, {C}, {STOP}]
    assert (masks[[0, 4]] == -1).all()
    assert letters.fill_draft_tree_bitmasks([(A, 0), (C, 0), (B, 0), (C, 3)], masks) == 3
    assert [tokens_in(mask) for mask in masks] == [{A, B}, {C}, {STOP}, {C}, {STOP}]
    assert letters.steps == 0


def test_streaming():
    writer = person()
    assert writer.json_snapshot() is None
    writer.accept_bytes('{"name": "A')
    assert writer.json_snapshot() == mw.JsonSnapshot('{"name":"A"}', "/name")
    events = writer.take_json_events()
    assert [(event.change, event.kind, event.pointer, event.text) for event in events] == [
        ("begin", "object", "", ""),
        ("begin", "string", "/name", ""),
        ("grow", "string", "/name", "A"),
    ]
    last = events[-1]
    assert (last.segments, last.document, last.tool, last.offset) == (("name",), 0, None, 11)
    writer.rollback()
    assert [event.change for event in writer.take_json_events()] == ["shrink", "remove", "remove"]


def test_explanations():
    writer = person()
    why = writer.explain_bytes('{"name": "",\n "age": 150}')
    assert (why.cause, why.pointer, why.offset, why.line, why.column) == (
        "constraint",
        "/age",
        23,
        2,
        11,
    )
    assert why.location.pointer == "/properties/age/maximum"
    assert str(why) == f"line 2, column 11, at /age: {why.message} (/properties/age/maximum)"
    why = writer.explain_bytes('{"age": 1, "name": ""}')
    assert (why.cause, why.option) == ("json_option", "property_order")
    assert writer.explain_stop().cause == "ends_too_soon"
    assert writer.explain_token(WIDTH).cause == "token_out_of_range"
    assert writer.explain_token(TOKENS.index(b'{"')) is None
