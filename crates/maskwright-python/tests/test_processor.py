"""The processors' core, through its NumPy front. `hosts/` has the hosts themselves."""

import numpy as np
import pytest
from support import COMPILER, STOP, THINK, WIDTH, regex

import maskwright as mw
from maskwright._numpy import NumpyProcessor

A, B, C = b"abc"


def prefer(*tokens):
    logits = np.zeros(WIDTH, np.float32)
    logits[[*tokens]] = np.arange(len(tokens), 0, -1)
    return logits


def run(processor, logits, prompt=b"?"):
    generation, output = processor.begin(list(prompt)), []
    while not generation.is_stopped():
        output.append(int(processor.mask(generation, logits).argmax()))
        processor.accept(generation, output[-1])
    return output


def test_each_call_starts_afresh_and_is_read_back():
    processor = NumpyProcessor(regex("ab"))
    assert processor.message() == mw.Message()
    for prompt in b"", b"?", b"?a", b"?ab" * 200:
        assert run(processor, prefer(C), prompt) == [A, B, STOP]
        assert (processor.message().content, processor.message().finish_reason) == ("ab", "stop")


def test_a_field_of_records_is_masked_and_left_as_it_was():
    records = np.zeros(WIDTH, [("id", "i4"), ("logit", "f4"), ("p", "f4")])
    processor = NumpyProcessor(regex("a|b"))
    masked = processor.mask(processor.begin([C]), records["logit"])
    assert np.flatnonzero(np.isfinite(masked)).tolist() == [A, B]
    assert not records["logit"].any()


def test_a_token_that_was_masked_is_an_error():
    processor = NumpyProcessor(regex("ab"))
    generation = processor.begin([C])
    processor.accept(generation, A)
    with pytest.raises(mw.RejectedError) as raised:
        processor.accept(generation, STOP)
    assert raised.value.token == STOP


def test_the_constraint_wins_over_a_ban():
    logits = np.full(WIDTH, -np.inf, np.float32)
    logits[C] = 1
    assert run(NumpyProcessor(regex("ab")), logits) == [A, B, STOP]


def test_logits_that_hold_no_allowed_token():
    with pytest.raises(ValueError, match="another vocabulary"):
        run(NumpyProcessor(regex("a")), prefer(A)[:STOP])


def test_an_answer_that_does_not_fit_raises_or_is_kept():
    grammar, one = COMPILER.compile_json_schema({"type": "integer"}), ord("1")
    assert run(NumpyProcessor(grammar, max_new_tokens=2), prefer(STOP, one)) == [one, STOP]
    with pytest.raises(mw.BudgetOverrideError, match="the whole value"):
        run(NumpyProcessor(grammar, max_new_tokens=3), prefer(one, STOP))
    keeper = NumpyProcessor(grammar, max_new_tokens=3, keep_overridden=True)
    assert (run(keeper, prefer(one, STOP)), keeper.overrides) == ([one, one, STOP], {0: [""]})
    assert (run(keeper, prefer(STOP, one)), keeper.overrides) == ([one, STOP], {})


def test_a_long_prompt_opens_the_reasoning():
    options = mw.RequestOptions(reasoning=mw.Reasoning(max_tokens=1))
    processor = NumpyProcessor(COMPILER.compile_request({"guided_regex": "a"}, options))
    assert run(processor, prefer(A), b"." * 999 + b"<think>") == [A, THINK, A, STOP]
    assert run(processor, prefer(A), b"<think></think>") == [A, STOP]


@pytest.mark.parametrize("budget", [None, 7])
def test_rows_that_go_back_and_forth_have_the_masks_of_a_plain_matcher(budget):
    grammar, random = regex("(ab|ba|c){1,9}"), np.random.default_rng(0)
    processor = NumpyProcessor(grammar, max_new_tokens=budget)
    generation, output = processor._begin(np.array([[0]]), is_watched=False), []
    expected = mw.allocate_token_bitmask(1, WIDTH)
    for _ in range(300):
        generation.move_to(np.array([[0, *output]]))
        matcher = mw.GrammarMatcher(grammar, token_budget=budget)
        matcher.accept_tokens(output)
        matcher.fill_next_token_bitmask(expected)
        assert np.array_equal(generation.masks(), expected)
        if matcher.is_stopped() or random.random() < 0.2:
            del output[random.integers(len(output) + 1) :]
            matcher.rollback(matcher.steps - len(output))
        if not matcher.is_stopped():
            output.append(random.choice([*filter(matcher.allows_token, [A, B, C, STOP])]))
