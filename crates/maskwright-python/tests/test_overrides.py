"""What `generate` does where a budget overrides the model. A script stands in for the model."""

import pickle
from contextlib import nullcontext

import pytest
import torch
import transformers
from support import COMPILER, PAD, STOP, WIDTH, regex
from test_transformers import GRAMMAR, MODEL, A, B, generate, new_model, texts

import maskwright as mw
from maskwright.transformers import LogitsProcessor

ORDER = COMPILER.compile_json_schema(
    {
        "type": "object",
        "properties": {"amount": {"type": "integer"}, "paid": {"enum": ["never", "no"]}},
        "required": ["amount", "paid"],
    }
)
SHORT, LONG = '{"amount":7,"paid":"no"}', '{"amount":1284500,"paid":"never"}'
BUDGET = len(SHORT) + 1

SEARCHES = [
    {},
    {"do_sample": True},
    {"num_beams": 3},
    {"num_beams": 3, "do_sample": True},
]
DRAFTS = [{"assistant_model": new_model(2)}, {"prompt_lookup_num_tokens": 4}]


def script(*prompts):
    """Prompt `[i]` is answered by a text of `prompts[i]`, as often as its weight says."""

    def answer(input_ids, scores):
        weights = torch.full_like(scores, 1e-30)
        for row, (prompt, *output) in zip(weights, input_ids.tolist(), strict=True):
            for text, weight in prompts[prompt].items():
                tokens = [*text.encode(), STOP, STOP]
                if tokens[: len(output)] == output and len(output) < len(tokens):
                    row[tokens[len(output)]] += weight
        return weights.log().log_softmax(dim=-1)

    return answer


def run(processor, *prompts, **options):
    torch.manual_seed(0)
    options = processor.generate_kwargs | options
    options["logits_processor"].insert(0, script(*prompts))
    return texts(MODEL.generate(torch.arange(len(prompts))[:, None], **options)[:, 1:].tolist())


@pytest.mark.parametrize("options", SEARCHES)
@pytest.mark.parametrize("max_new_tokens", [BUDGET, 99])
def test_an_answer_that_does_not_fit_raises_with_its_row_and_values(options, max_new_tokens):
    processor = LogitsProcessor(ORDER, max_new_tokens=BUDGET)
    prompts = [{SHORT: 1}, {LONG: 1}, {SHORT: 1}, {LONG: 1}]
    with pytest.raises(mw.BudgetOverrideError, match=r"row 1 .* /amount, /paid") as raised:
        run(processor, *prompts, max_new_tokens=max_new_tokens, **options)
    error, pointers = pickle.loads(pickle.dumps(raised.value)), ["/amount", "/paid"]
    assert (error.row, error.pointers) == (1, pointers)
    assert error.overrides == {1: pointers, 3: pointers}


@pytest.mark.parametrize("options", SEARCHES)
@pytest.mark.parametrize("keep", [False, True])
def test_an_answer_that_just_fits_is_no_override(options, keep):
    processor = LogitsProcessor(ORDER, max_new_tokens=BUDGET, keep_overridden=keep)
    assert run(processor, {SHORT: 1}, **options) == [SHORT]
    assert processor.overrides == {}


@pytest.mark.parametrize("options", SEARCHES + DRAFTS)
def test_the_last_step_counts(options):
    digits = COMPILER.compile_json_schema({"type": "integer"})
    processor = LogitsProcessor(digits, max_new_tokens=4)
    assert run(processor, {"128": 1}, **options) == ["128"]
    with pytest.raises(mw.BudgetOverrideError, match="the whole value"):
        run(processor, {"1284": 1}, **options)

    keeper = LogitsProcessor(digits, max_new_tokens=4, keep_overridden=True)
    assert (run(keeper, {"128": 1}, **options), keeper.overrides) == (["128"], {})
    assert (run(keeper, {"1284": 1}, **options), keeper.overrides) == (["128"], {0: [""]})


def test_an_overridden_answer_can_be_kept():
    processor = LogitsProcessor(ORDER, max_new_tokens=BUDGET, keep_overridden=True)
    short, cut = run(processor, {SHORT: 1}, {LONG: 1})
    assert short == SHORT and cut.startswith('{"amount":1') and "1284500" not in cut
    assert processor.overrides == {1: ["/amount", "/paid"]}


@pytest.mark.parametrize("keep", [False, True])
def test_only_the_beams_that_are_returned_count(keep):
    processor = LogitsProcessor(regex("a+|b+"), max_new_tokens=4, keep_overridden=keep)
    # The second beam would go on, and has a second choice that keeps it alive under the budget.
    prompts = [{"a": 90, "bb": 0.1}, {"a": 90, "bbbb": 0.09, "bbb": 0.01}]
    assert (run(processor, *prompts, num_beams=2), processor.overrides) == (["a", "a"], {})
    if keep:
        run(processor, *prompts, num_beams=2, num_return_sequences=2)
    else:
        with pytest.raises(mw.BudgetOverrideError, match=r"row 3 .* its end"):
            run(processor, *prompts, num_beams=2, num_return_sequences=2)
    assert processor.overrides == {3: []}


def test_a_beam_that_wins_because_the_budget_spoilt_a_better_one_is_an_override():
    digits, prompt = COMPILER.compile_json_schema({"type": "integer"}), {"1284500": 99, "0": 1}
    with pytest.raises(mw.BudgetOverrideError):
        run(LogitsProcessor(digits, max_new_tokens=4), prompt, num_beams=2)
    keeper = LogitsProcessor(digits, max_new_tokens=4, keep_overridden=True)
    assert (run(keeper, prompt, num_beams=2), keeper.overrides) == (["0"], {0: [""]})


@pytest.mark.parametrize("options", SEARCHES)
def test_rows_with_the_same_output_are_told_apart(options):
    keeper = LogitsProcessor(regex("a+"), max_new_tokens=3, keep_overridden=True)
    assert run(keeper, {"aaa": 1}, {"aa": 1}, {"aaa": 1}, **options) == ["aa"] * 3
    assert [*keeper.overrides] == [0, 2]


def test_a_sample_raises_exactly_when_it_does_not_fit():
    prompts, grammar = [{"aa": 2, "aaaa": 1}] * 32, regex("a+")
    free = run(LogitsProcessor(grammar), *prompts, do_sample=True, max_new_tokens=9)
    with pytest.raises(mw.BudgetOverrideError) as raised:
        run(LogitsProcessor(grammar, max_new_tokens=3), *prompts, do_sample=True)
    assert [*raised.value.overrides] == [row for row, text in enumerate(free) if text == "aaaa"]


def test_a_row_that_the_caller_ends_is_no_override():
    def ends_the_first(input_ids, scores):
        return torch.arange(len(input_ids)) == 0

    processor = LogitsProcessor(regex("ab"), max_new_tokens=3)
    outputs = generate(processor, [[A], [A]], 3, stopping_criteria=[ends_the_first])
    assert outputs == [[A, PAD, PAD], [A, B, STOP]]


def test_a_streamer_is_ended():
    class Streamer:
        is_ended = False

        def put(self, tokens):
            assert not self.is_ended

        def end(self):
            self.is_ended = True

    streamer = Streamer()
    with pytest.raises(mw.BudgetOverrideError):
        run(LogitsProcessor(ORDER, max_new_tokens=BUDGET), {LONG: 1}, streamer=streamer)
    assert streamer.is_ended


def greedy(model, input_ids, logits_processor, **_):
    while input_ids[0, -1] != STOP:
        scores = logits_processor(input_ids, torch.zeros(1, WIDTH))
        input_ids = torch.cat([input_ids, scores.argmax(dim=-1, keepdim=True)], dim=-1)
    return input_ids


@pytest.mark.parametrize("is_inside_generate", [False, True])
def test_a_loop_of_the_callers_own_raises_at_the_step(is_inside_generate):
    def answer(processor, text):
        if is_inside_generate:
            return run(processor, {text: 1}, custom_generate=greedy)
        both = transformers.LogitsProcessorList([script({text: 1}), processor])
        return texts(greedy(None, torch.tensor([[0]]), both)[:, 1:].tolist())

    processor = LogitsProcessor(ORDER, max_new_tokens=BUDGET)
    assert answer(processor, SHORT) == [SHORT]
    with pytest.raises(mw.BudgetOverrideError, match="/amount, /paid"):
        answer(processor, LONG)
    keeper = LogitsProcessor(ORDER, max_new_tokens=BUDGET, keep_overridden=True)
    assert answer(keeper, LONG) != [LONG] and keeper.overrides == {0: ["/amount", "/paid"]}


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("length", [{"max_new_tokens": 29}, {"max_length": 30}, {}])
def test_generate_may_not_stop_before_the_budget(length, keep):
    processor = LogitsProcessor(GRAMMAR, max_new_tokens=30, keep_overridden=keep)
    with pytest.raises(ValueError, match="budget of 30 tokens, but generate stops after 2"):
        MODEL.generate(torch.tensor([[A]]), logits_processor=[processor], **length)


def test_the_keywords_carry_the_stop_tokens_and_bar_continuous_batching():
    options = LogitsProcessor(regex("a"), max_new_tokens=9, stop_tokens=B).generate_kwargs
    assert MODEL.generate(torch.tensor([[A]]), **options).tolist() == [[A, A, B]]
    with pytest.raises(NotImplementedError, match="continuous batching"):
        MODEL.generate(torch.tensor([[A]]), cache_implementation="paged", **options)


def test_there_is_nothing_to_keep_without_a_budget():
    with pytest.raises(ValueError, match="needs max_new_tokens"):
        LogitsProcessor(GRAMMAR, keep_overridden=True)


def test_a_beam_that_was_cut_off_and_could_have_won_is_an_override():
    long = "b" * 20
    grammar, prompt = COMPILER.compile(mw.Constraint.choice(["a", long])), {"a": 7, long: 3}
    assert run(LogitsProcessor(grammar, max_new_tokens=30), prompt, num_beams=2) == [long]
    with pytest.raises(mw.BudgetOverrideError):
        run(LogitsProcessor(grammar, max_new_tokens=4), prompt, num_beams=2)


@pytest.mark.parametrize("keep", [False, True])
def test_a_forced_stop_token_hides_no_override(keep):
    def wants_more(module, inputs, logits):
        return logits.index_fill(-1, torch.tensor([STOP]), -1e4)

    processor = LogitsProcessor(regex("[0-9]+"), max_new_tokens=4, keep_overridden=keep)
    options = processor.generate_kwargs | {"forced_eos_token_id": STOP}
    hook = MODEL.lm_head.register_forward_hook(wants_more)
    with hook, nullcontext() if keep else pytest.raises(mw.BudgetOverrideError):
        MODEL.generate(torch.tensor([[A]]), **options)
    assert processor.overrides == {0: []}


class OlderPipeline:
    """Decodes whole rows, as the text-generation pipeline of transformers 4 does."""

    def _forward(self, processor):
        return MODEL.generate(torch.tensor([[A]]), logits_processor=[processor], max_new_tokens=1)

    def postprocess(self, prompt_length):
        return prompt_length


def test_a_pipeline_that_decodes_whole_rows_keeps_the_first_space():
    tokens = [b"<eos>", b" yes", b"yes"]
    vocabulary = mw.Vocabulary(
        tokens, stop_tokens=[0], logits_width=WIDTH, drops_leading_space=True
    )
    grammar = mw.GrammarCompiler(vocabulary).compile(mw.Constraint.choice(["yes"]))
    processor = LogitsProcessor(grammar)
    OlderPipeline()._forward(processor)
    assert not processor.matchers[0].allows_token(1)
    MODEL.generate(torch.tensor([[A]]), logits_processor=[processor], max_new_tokens=1)
    assert processor.matchers[0].allows_token(1)
