"""`mlx-lm` with tiny random models, which never write JSON by themselves."""

import json
from functools import partial

import jsonschema
import mlx.core as mx
import mlx_lm
import numpy as np
import pytest
import tokenizers
import transformers
from mlx_lm.generate import BatchGenerator, generate_step
from mlx_lm.models import llama
from mlx_lm.sample_utils import make_logits_processors, make_sampler
from mlx_lm.tokenizer_utils import load as load_tokenizer
from tokenizers import decoders

import maskwright as mw
from maskwright.mlx_lm import LogitsProcessor

WIDTH = 320
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string", "pattern": "^[a-z]{1,9}$"}, "age": {"enum": [7, 70]}},
    "required": ["name", "age"],
    "additionalProperties": False,
}
# Or MLX runs a C++ compiler for each small function.
mx.disable_compile()


def new_model(seed):
    mx.random.seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "vocab_size": WIDTH}
    counts = {"num_hidden_layers": 1, "num_attention_heads": 2}
    return llama.Model(
        llama.ModelArgs("llama", rms_norm_eps=1e-5, tie_word_embeddings=False, **sizes, **counts)
    )


MODEL = new_model(0)
# A draft model that is mostly wrong, and one that is always right.
DRAFTS = [{"draft_model": new_model(1), "num_draft_tokens": 3}, {"draft_model": MODEL}]


class Host:
    def __init__(self, folder, pieces, decoder):
        pieces = ["<eos>", "<turn>", *pieces, "<think>", "</think>"]
        self.id = {piece: token for token, piece in enumerate(pieces)}
        backend = tokenizers.Tokenizer(tokenizers.models.BPE(self.id, []))
        backend.decoder = decoder
        backend.add_special_tokens(["<eos>", "<turn>"])
        fast = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<eos>")
        fast.save_pretrained(folder)
        self.tokenizer = load_tokenizer(folder, eos_token_ids=[1])
        self.compiler = mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(self.tokenizer, MODEL))

    def regex(self, pattern):
        return self.compiler.compile(mw.Constraint.regex(pattern))

    def ids(self, pieces):
        return [self.id[piece] for piece in pieces]

    def options(self, processor, bias):
        options = processor.generate_kwargs
        bias = {self.id[piece]: value for piece, value in bias.items()}
        options["logits_processors"][:0] = make_logits_processors(bias)
        return options

    def generate(self, processor, prompt="?", bias=(), **options):
        options = self.options(processor, dict(bias)) | options
        return mlx_lm.generate(MODEL, self.tokenizer, self.ids(prompt), **options)

    def batch(self, processor, prompts, bias=(), **options):
        options = self.options(processor, dict(bias)) | options
        prompts = [self.ids(prompt) for prompt in prompts]
        return mlx_lm.batch_generate(MODEL, self.tokenizer, prompts, **options).texts


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    pieces = [*sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()), "Ġyes"]
    return Host(tmp_path_factory.mktemp("bytes"), pieces, decoders.ByteLevel())


@pytest.fixture(scope="module")
def sentencepiece(tmp_path_factory):
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return Host(tmp_path_factory.mktemp("pieces"), ["▁", "▁yes", *"?yes"], decoder)


def test_the_vocabulary(host):
    vocabulary = host.compiler.vocabulary
    assert (vocabulary.stop_tokens, vocabulary.logits_width) == ([0, 1], WIDTH)
    assert vocabulary.token_bytes(host.id["Ġyes"]) == b" yes"
    assert mw.Vocabulary.from_tokenizer(host.tokenizer).logits_width == len(host.id)


@pytest.mark.parametrize("options", [{}, *DRAFTS])
@pytest.mark.parametrize("temperature", [0, 2])
def test_answers_are_valid(host, options, temperature):
    grammar = host.compiler.compile_json_schema(PERSON, mw.JsonOptions(whitespace="compact"))
    processor, sampler = LogitsProcessor(grammar), make_sampler(temperature, top_k=9)
    for prompt in "?", '{"name":', "?":
        text = host.generate(processor, prompt, sampler=sampler, **options)
        jsonschema.validate(json.loads(text), PERSON)


@pytest.mark.parametrize("options", DRAFTS)
def test_drafts_do_not_change_a_greedy_output(host, options):
    processor = LogitsProcessor(host.regex("(abc|abd|x|yz){12}"))
    assert host.generate(processor, **options) == host.generate(processor)


@pytest.mark.parametrize("options", [{}, *DRAFTS])
@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_later_prompt_may_hold_any_part_of_the_earlier_output(host, options, cut):
    processor = LogitsProcessor(host.regex("abc"))
    assert host.generate(processor, max_tokens=cut, **options) == "abc"[:cut]
    for prompt in "?abc"[: cut + 2], "?abc"[: cut + 1], "?":
        assert host.generate(processor, prompt, **options) == "abc"


def test_streams_take_turns(host):
    processor = LogitsProcessor(host.regex("abc"))
    stream = partial(mlx_lm.stream_generate, MODEL, host.tokenizer, **processor.generate_kwargs)
    pairs = zip(stream(host.ids("?")), stream(host.ids("?a")), strict=True)
    assert [one.text + other.text for one, other in pairs] == ["aa", "bb", "cc", ""]


@pytest.mark.parametrize("sizes", [{}, {"completion_batch_size": 2, "prefill_batch_size": 1}])
def test_a_batch_shares_a_grammar_or_has_one_for_each_prompt(host, sizes):
    prompts, texts = ["?", "?a", "?ab", "?", "x"], ["a", "b" * 9, "", "cc", "ab"]
    assert host.batch(LogitsProcessor(host.regex("abc")), prompts, **sizes) == ["abc"] * 5
    assert host.batch(LogitsProcessor([*map(host.regex, texts)]), prompts, **sizes) == texts


def test_sequences_join_a_running_batch_with_their_own_processors(host):
    generator, outputs = BatchGenerator(MODEL, stop_tokens=[[0], [1]]), {}
    for text in "abcde", "xy", None, None, None, None, None, None:
        if text:
            processors = [[LogitsProcessor(host.regex(text))]]
            generator.insert([host.ids("?")], logits_processors=processors)
        for response in generator.next_generated():
            outputs.setdefault(response.uid, []).append(response.token)
    generator.close()
    assert [output[:-1] for output in outputs.values()] == [host.ids("abcde"), host.ids("xy")]


@pytest.mark.parametrize("stop", ["<eos>", "<turn>"])
def test_after_any_stop_token_there_are_only_stop_tokens(host, stop):
    options = host.options(LogitsProcessor(host.regex("a")), {stop: 99})
    steps = generate_step(mx.array(host.ids("?")), MODEL, max_tokens=4, **options)
    assert [token for token, _ in steps] == host.ids(["a", stop, stop, stop])


@pytest.mark.parametrize("options", [{}, *DRAFTS])
@pytest.mark.parametrize("text", ["yes", " yes", "  yes"])
def test_the_text_begins_as_the_matcher_reads_it(host, sentencepiece, options, text):
    for each, bias in [
        (host, {"Ġyes": 99}),
        (sentencepiece, {"▁yes": 99}),
        (sentencepiece, {"▁": 99}),
    ]:
        processor = LogitsProcessor(each.regex(text))
        assert each.generate(processor, bias=bias, **options) == text
        assert each.batch(processor, ["?"], bias=bias) == [text]
        processor = LogitsProcessor(each.regex(text), after_prefix=True)
        assert each.generate(processor, bias=bias, **options) == text


@pytest.mark.parametrize("options", [{}, *DRAFTS])
def test_the_reasoning_starts_as_the_prompt_says(host, options):
    request = mw.RequestOptions(reasoning=mw.Reasoning(max_tokens=2))
    processor = LogitsProcessor(host.compiler.compile_request({"guided_regex": "a"}, request))
    prompt = ["?", "<think>", "Ċ"]
    assert host.generate(processor, prompt, {"a": 99}, **options) == "aa</think>a"
    assert host.generate(processor, "?", {"a": 99}, **options) == "a"
    message = processor.message(host.ids(prompt), host.ids(["b", "</think>", "a", "<eos>"]))
    assert (message.reasoning, message.content, message.finish_reason) == ("b", "a", "stop")


@pytest.mark.parametrize("options", [{}, *DRAFTS])
def test_an_answer_that_does_not_fit_raises_or_is_kept(host, options):
    run = partial(host.generate, bias={"a": 99}, **options)
    assert run(LogitsProcessor(host.regex("a{1,3}"), max_new_tokens=4)) == "aaa"
    with pytest.raises(mw.BudgetOverrideError):
        run(LogitsProcessor(host.regex("a{1,4}"), max_new_tokens=4))
    keeper = LogitsProcessor(host.regex("a+"), max_new_tokens=4, keep_overridden=True)
    assert (run(keeper), keeper.overrides) == ("aaa", {0: []})
    assert (run(keeper, bias={"<eos>": 99}), keeper.overrides) == ("a", {})


class Scripted:
    """A model whose next token depends only on its last one."""

    layers = MODEL.layers

    def __init__(self, host, script):
        logits = np.zeros((WIDTH, WIDTH), np.float32)
        logits[host.ids(script), host.ids(script.values())] = 99
        self.logits = mx.array(logits)

    def __call__(self, tokens, cache):
        MODEL(tokens, cache=cache)
        return self.logits[tokens]


def test_what_a_draft_prefers_is_no_override(host):
    # After the draft's "b", the model would like to go on. But its own first token is "a".
    model = Scripted(host, {"?": "a", "a": "<eos>", "b": "b"})
    draft = Scripted(host, {"?": "b", "a": "b", "b": "b"})
    options = LogitsProcessor(host.regex("[ab]+"), max_new_tokens=2).generate_kwargs
    assert (
        mlx_lm.generate(model, host.tokenizer, host.ids("?"), draft_model=draft, **options) == "a"
    )


def test_a_batch_tells_of_each_row_that_does_not_fit(host):
    grammars = [host.regex(pattern) for pattern in ("a", "b|a{9}", "aa", "a+")]
    with pytest.raises(mw.BudgetOverrideError) as raised:
        host.batch(LogitsProcessor(grammars, max_new_tokens=4), "????", {"a": 99})
    assert raised.value.row == 1
    keeper = LogitsProcessor(grammars, max_new_tokens=4, keep_overridden=True)
    assert host.batch(keeper, "????", {"a": 99}) == ["a", "b", "aa", "aaa"]
    assert keeper.overrides == {1: [], 3: []}
    host.batch(keeper, "????", {"b": 99, "<eos>": 99})
    assert keeper.overrides == {}


@pytest.mark.parametrize("sampler", [make_sampler(0), make_sampler(0.5, top_p=0.9, min_p=0.1)])
def test_a_ban_holds_unless_it_leaves_no_token(host, sampler):
    processor = LogitsProcessor(host.regex("a[ab]{9}"))
    assert host.generate(processor, bias={"a": -mx.inf}, sampler=sampler) == "a" + "b" * 9


@pytest.mark.parametrize("dtype", [mx.float32, mx.float16, mx.bfloat16])
@pytest.mark.parametrize("logit", [1, -mx.inf])
def test_a_loop_of_the_callers_own_in_which_the_constraint_wins_over_a_ban(host, dtype, logit):
    processor = LogitsProcessor(host.regex("ab|ba"))

    def allowed(text):
        masked = processor(mx.array(host.ids(text)), mx.full((1, WIDTH + 9), logit, dtype))
        assert masked.dtype == dtype
        return np.flatnonzero(np.array(mx.isfinite(masked))).tolist()

    expected = [host.ids("ab"), host.ids("b"), [0, 1], host.ids("ab")]
    assert [allowed(text) for text in ("?", "?a", "?ab", "x")] == expected


@pytest.mark.parametrize("options", [{}, *DRAFTS])
def test_a_sampler_that_ignores_the_mask_is_an_error(host, options):
    with pytest.raises(mw.RejectedError):
        host.generate(LogitsProcessor(host.regex("a")), sampler=lambda _: mx.array([0]), **options)


def test_a_mask_that_passes_a_limit_is_raised(host):
    limited = mw.GrammarCompiler(host.compiler.vocabulary, limits=mw.Limits(step_work=100))
    ambiguous = limited.compile(mw.Constraint.grammar('root ::= root root | "a"', "ebnf"))
    for run in host.generate, host.batch:
        with pytest.raises(mw.MatchLimitError):
            run(LogitsProcessor(ambiguous), "?", {"a": 99})


def test_what_cannot_work_is_refused(host):
    grammar = host.regex("abc")
    with pytest.raises(ValueError, match="stops after 8"):
        host.generate(LogitsProcessor(grammar, max_new_tokens=9), max_tokens=8)
    with pytest.raises(ValueError, match="stops after 8"):
        host.batch(LogitsProcessor(grammar, max_new_tokens=9), "?", max_tokens=8)
    with pytest.raises(ValueError, match="none for row 2"):
        host.batch(LogitsProcessor([grammar] * 2), "???")
    with pytest.raises(ValueError, match="not one for each prompt"):
        host.generate(LogitsProcessor([grammar] * 2))
    with pytest.raises(ValueError, match="empty prompt"):
        host.generate(LogitsProcessor(grammar), "", input_embeddings=mx.ones((2, 16)))
    with pytest.raises(ValueError, match="num_draft_tokens"):
        host.generate(LogitsProcessor(grammar), draft_model=MODEL, num_draft_tokens=0)
