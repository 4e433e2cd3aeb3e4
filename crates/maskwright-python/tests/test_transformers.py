"""`generate` with a tiny random model, which never writes JSON by itself."""

import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
import torch
import transformers
from support import COMPILER, PAD, PERSON, STOP, THINK, TOKENS, WIDTH, regex, spell

import maskwright as mw
from maskwright.transformers import LogitsProcessor

A, B, C = b"abc"
GRAMMAR = COMPILER.compile_json_schema(PERSON)
PROMPTS = [list(text) for text in (b"Who?", b'{"name": "a", "age"', b"x", b"Who?")]


def new_model(seed):
    torch.manual_seed(seed)
    config = transformers.GPT2Config(
        vocab_size=WIDTH,
        n_embd=16,
        n_layer=1,
        n_head=2,
        initializer_range=0.5,
        bos_token_id=STOP,
        eos_token_id=STOP,
        pad_token_id=PAD,
    )
    return transformers.GPT2LMHeadModel(config).eval()


MODEL = new_model(0)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)


def generate(processor, prompts=PROMPTS, max_new_tokens=30, **options):
    width = max(map(len, prompts))
    ids = torch.tensor([[PAD] * (width - len(prompt)) + prompt for prompt in prompts])
    output = MODEL.generate(
        ids,
        attention_mask=ids != PAD,
        logits_processor=[processor],
        max_new_tokens=max_new_tokens,
        **options,
    )
    return output[:, width:].tolist()


def texts(outputs):
    return [spell(output[: output.index(STOP)]).decode() for output in outputs]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_sample": True, "top_k": 5, "num_return_sequences": 3},
        {"do_sample": True, "pad_token_id": A},
        {"num_beams": 4, "num_return_sequences": 4},
        {"num_beams": 4, "do_sample": True, "num_return_sequences": 2},
        {"do_sample": True, "min_new_tokens": 30, "no_repeat_ngram_size": 1},
    ],
)
def test_a_padded_batch_is_valid_within_its_budget(options):
    outputs = texts(
        generate(LogitsProcessor(GRAMMAR, max_new_tokens=30, keep_overridden=True), **options)
    )
    assert len(outputs) == len(PROMPTS) * options.get("num_return_sequences", 1)
    for output in outputs:
        jsonschema.validate(json.loads(output), PERSON)


@pytest.mark.parametrize("options", [{}, {"do_sample": True}, {"num_beams": 4}])
def test_each_prompt_has_its_grammar_and_ends_in_its_own_time(options):
    expected = ["a", "b" * 20, "", "cc"]
    processor = LogitsProcessor([regex(text) for text in expected])
    assert texts(generate(processor, **options)) == expected


def test_a_row_that_something_else_ends_does_not_disturb_the_rest():
    def ends_the_first(input_ids, scores):
        return torch.arange(len(input_ids)) == 0

    processor = LogitsProcessor(regex("abc"))
    outputs = generate(processor, PROMPTS[:2], stopping_criteria=[ends_the_first])
    assert outputs == [[A, PAD, PAD, PAD], [A, B, C, STOP]]


@pytest.mark.parametrize("cut", [0, 1, 2, 3, 4])
def test_a_later_prompt_may_hold_any_part_of_the_earlier_output(cut):
    processor = LogitsProcessor(regex("abc"))
    assert generate(processor, [[A]], max_new_tokens=max(cut, 1)) == [
        [A, B, C, STOP][: max(cut, 1)]
    ]
    assert generate(processor, [[A, *[A, B, C, STOP][:cut]]]) == [[A, B, C, STOP]]
    assert generate(processor) == [[A, B, C, STOP]] * len(PROMPTS)


def test_threads_share_a_processor():
    processor = LogitsProcessor(GRAMMAR, max_new_tokens=30, keep_overridden=True)
    alone = [generate(processor, [prompt]) for prompt in PROMPTS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda prompt: generate(processor, [prompt]), PROMPTS)) == alone


@pytest.mark.parametrize(
    "options", [{"assistant_model": new_model(2)}, {"prompt_lookup_num_tokens": 4}]
)
def test_drafts_do_not_change_a_greedy_output(options):
    processor = LogitsProcessor(GRAMMAR, max_new_tokens=30, keep_overridden=True)
    assert generate(processor, PROMPTS[1:2], **options) == generate(processor, PROMPTS[1:2])


def test_a_prompt_of_embeddings():
    output = MODEL.generate(
        inputs_embeds=torch.randn(2, 3, 16),
        logits_processor=[LogitsProcessor([regex("ab"), regex("c")])],
        max_new_tokens=9,
    )
    assert texts(output.tolist()) == ["ab", "c"]


@pytest.mark.parametrize("keep", [False, True])
def test_it_tells_which_rows_the_budget_cut_short(keep):
    grammars = [regex("a{2}"), regex("a{2}|a{50}")]
    processor = LogitsProcessor(grammars, max_new_tokens=3, keep_overridden=keep)
    bias = None if keep else {(STOP,): 99.0}
    assert texts(generate(processor, PROMPTS[:2], sequence_bias=bias)) == ["aa", "aa"]
    assert [matcher.was_cut_short() for matcher in processor.matchers] == [False, True]


def test_a_loop_of_the_callers_own():
    processor, scores = LogitsProcessor(regex("ab|ba")), torch.zeros(2, WIDTH)

    def allowed(*rows):
        masked = processor(torch.tensor(rows), scores[: len(rows)])
        return [row.isfinite().nonzero().flatten().tolist() for row in masked]

    assert allowed([C], [C]) == [[A, B], [A, B]]
    assert allowed([C, A], [C, B]) == [[B], [A]]
    assert allowed([C, B, A], [C, A, A]) == [[STOP], [STOP]]
    assert allowed([A, A, A, A], [B, B, B, B]) == [[A, B], [A, B]]
    assert allowed([B, B, B, B, A], [A, A, A, A, B]) == [[B], [A]]
    assert allowed([A, A, A, A, B, A]) == [[STOP]]
    assert not scores.any()


def test_a_generate_inside_another_starts_afresh():
    processor, inner = LogitsProcessor(regex("ab")), []

    def nest(input_ids, scores):
        inner.extend(generate(processor, [[C]]) + generate(processor, [[C, A, B, STOP]]))
        return processor(input_ids, scores)

    assert texts(generate(nest, [[C]])) == ["ab"]
    assert texts(inner) == ["ab"] * 6


def test_an_encoder_and_a_decoder():
    config = transformers.T5Config(
        vocab_size=WIDTH,
        d_model=16,
        d_ff=16,
        num_layers=1,
        num_heads=2,
        eos_token_id=STOP,
        decoder_start_token_id=0,
    )
    model = transformers.T5ForConditionalGeneration(config).eval()
    processor = LogitsProcessor([regex("ab"), regex("c")])
    output = model.generate(
        torch.tensor([[A], [B]]), logits_processor=[processor], num_beams=2, max_new_tokens=9
    )
    assert texts(output[:, 1:].tolist()) == ["ab", "c"]


def test_the_stop_tokens_of_one_call():
    processor = LogitsProcessor(regex("a"), stop_tokens=[B, C])
    outputs = generate(
        processor, PROMPTS * 8, eos_token_id=[B, C], do_sample=True, temperature=99.0
    )
    assert set(map(tuple, outputs)) == {(A, B), (A, C)}


def test_a_model_with_more_logits_than_the_vocabulary():
    compiler = mw.GrammarCompiler(mw.Vocabulary(TOKENS, stop_tokens=STOP))
    processor = LogitsProcessor(compiler.compile(mw.Constraint.literal("ab")))
    assert texts(generate(processor, num_beams=4, do_sample=True)) == ["ab"] * len(PROMPTS)


def test_a_ban_that_was_made_finite():
    options = {"min_new_tokens": 5, "remove_invalid_values": True, "temperature": 0.5}
    assert texts(generate(LogitsProcessor(regex("a")), [[A]], do_sample=True, **options)) == ["a"]


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="another vocabulary"):
        LogitsProcessor(regex("a"))(torch.tensor([[0]]), torch.zeros(1, 8))
    with pytest.raises(mw.BudgetTooSmallError):
        LogitsProcessor(GRAMMAR, max_new_tokens=3)
    for grammars in (2, 3, 5):
        with pytest.raises(ValueError, match="not one for each prompt"):
            generate(LogitsProcessor([GRAMMAR] * grammars))


def test_the_first_token_keeps_its_space_only_after_a_prefix():
    vocabulary = mw.Vocabulary([b"</s>", b" yes", b"yes"], stop_tokens=0, drops_leading_space=True)
    grammar = mw.GrammarCompiler(vocabulary).compile(mw.Constraint.choice(["yes"]))
    for after_prefix in False, True:
        processor = LogitsProcessor(grammar, after_prefix=after_prefix)
        scores = processor(torch.tensor([[0]]), torch.zeros(1, 3))
        assert scores.isfinite().tolist() == [[False, not after_prefix, True]]


@pytest.mark.parametrize(
    "options", [{}, {"do_sample": True, "num_return_sequences": 2}, {"num_beams": 2}]
)
def test_each_rows_reasoning_starts_as_its_prompt_says(options):
    body, reasoning = {"guided_regex": "a"}, mw.Reasoning(max_tokens=3)
    cancellation = mw.Cancellation()
    compiler = COMPILER.with_cancellation(cancellation)
    grammar = compiler.compile_request(body, mw.RequestOptions(reasoning=reasoning))
    cancellation.cancel()
    processor = LogitsProcessor(grammar)
    prompts = torch.tensor([list(b"Hi <think>\n"), list(b"Hi, <think.")])
    bias = [[[A], 99.0]]
    output = MODEL.generate(
        prompts, **processor.generate_kwargs, max_new_tokens=9, sequence_bias=bias, **options
    )
    found = [(it.reasoning, it.content, it.finish_reason) for it in processor.messages(output, 11)]
    copies = options.get("num_return_sequences", 1)
    assert found[:copies] == [("aaa", "a", "stop")] * copies
    assert found[copies:] == [("", "a", "stop")] * copies


def test_a_start_in_the_prompt_is_kept():
    reasoning = mw.Reasoning(start="in_prompt", max_tokens=1)
    processor = LogitsProcessor(COMPILER.compile(reasoning.then(mw.Constraint.literal("a"))))
    outputs = generate(processor, [list(b"<think>So,")], sequence_bias=[[[A], 99.0]])
    assert outputs == [[A, THINK, A, STOP]]


def test_the_rows_as_messages():
    calls = mw.ToolCalls([mw.Tool("now")], choice="required", parallel=False)
    format = mw.ToolFormat(openers=["@"], after_arguments="!")
    constraint = calls.constraint(format, mw.JsonOptions(whitespace="compact"))
    processor = LogitsProcessor([COMPILER.compile(constraint), regex("ab")])
    prompts = torch.tensor([[A], [B]])
    output = MODEL.generate(prompts, **processor.generate_kwargs, max_new_tokens=30)
    called, answered = processor.messages(output, 1)
    assert [(call.name, call.is_complete) for call in called.tool_calls] == [("now", True)]
    assert (called.finish_reason, answered.finish_reason) == ("tool_calls", "stop")
    assert answered.content == "ab"
    cut, _ = processor.messages(output[:, :7], 1)
    assert (cut.finish_reason, cut.tool_calls[0].is_complete) == ("length", False)
    for rows, length in (output[0], 1), (output, 99), (output, -1):
        with pytest.raises(ValueError, match="expected rows"):
            processor.messages(rows, length)
