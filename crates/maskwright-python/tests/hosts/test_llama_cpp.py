"""`llama-cpp-python` with a tiny random SentencePiece model, which never writes JSON by itself."""

import gc
import json

import gguf
import jsonschema
import llama_cpp
import numpy as np
import pytest
from llama_cpp.llama_speculative import LlamaPromptLookupDecoding

import maskwright as mw
from maskwright.llama_cpp import ConstrainedLlama

Kind = gguf.TokenType
PIECES = {
    "<unk>": Kind.UNKNOWN,
    "<s>": Kind.CONTROL,
    "</s>": Kind.CONTROL,
    **{f"<0x{byte:02X}>": Kind.BYTE for byte in range(256)},
    "<|im_end|>": Kind.CONTROL,
    "[TOOL_CALLS]": Kind.CONTROL,
    "<think>": Kind.USER_DEFINED,
    "</think>": Kind.USER_DEFINED,
    "[unused]": Kind.UNUSED,
    **dict.fromkeys(["▁", "▁yes", "yes", "-" * 32, "-" * 40], Kind.NORMAL),
}
ID = {piece: token for token, piece in enumerate(PIECES)}
CHAT = [{"role": "user", "content": "Who?"}]
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string", "maxLength": 9}, "age": {"enum": [7, 70]}},
    "required": ["name", "age"],
    "additionalProperties": False,
}


def byte(character):
    return ID[f"<0x{ord(character):02X}>"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path, size = str(tmp_path_factory.mktemp("model") / "model.gguf"), 32
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(size)
    writer.add_feed_forward_length(size)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([*PIECES])
    writer.add_token_types([*PIECES.values()])
    writer.add_chat_template("{% for message in messages %}{{ message.content }}{% endfor %}")
    squares = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    shapes = {
        **dict.fromkeys(["token_embd", "output"], (len(PIECES), size)),
        **dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], size),
        **{f"blk.0.{name}": (size, size) for name in squares},
    }
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.5, shape).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def load(path, **options):
    threads = {"n_threads": 1, "n_threads_batch": 1}
    return llama_cpp.Llama(path, n_ctx=256, seed=1, verbose=False, **threads, **options)


@pytest.fixture(scope="module")
def llama(path):
    return load(path)


@pytest.fixture(scope="module")
def compiler(llama):
    return mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(llama))


@pytest.fixture
def constrain(llama, compiler):
    def constrain(pattern, **options):
        return ConstrainedLlama(llama, compiler.compile(mw.Constraint.regex(pattern)), **options)

    return constrain


def complete(llama, prompt="Who?", stream=False, max_tokens=None, **options):
    result = llama(prompt, stream=stream, max_tokens=max_tokens, **options)
    choices = [chunk["choices"][0] for chunk in (result if stream else [result])]
    assert choices[-1]["finish_reason"] == "stop"
    return "".join(choice["text"] for choice in choices)


def test_the_vocabulary(compiler):
    vocabulary = compiler.vocabulary
    assert vocabulary.logits_width == len(PIECES)
    assert vocabulary.stop_tokens == [ID["</s>"], ID["<|im_end|>"]]
    special = [piece for piece in PIECES if vocabulary.is_special(ID[piece])]
    assert special == ["<unk>", "<s>", "</s>", "<|im_end|>", "[TOOL_CALLS]"]
    pieces = ["<0x00>", "<0xE9>", "▁yes", "[TOOL_CALLS]", "</think>", "[unused]"]
    spellings = [b"\0", b"\xe9", b" yes", b"[TOOL_CALLS]", b"</think>", b""]
    assert [vocabulary.first_token_bytes(ID[piece]) for piece in pieces] == spellings


def test_an_added_marker_stays_out_of_a_string(compiler):
    string = mw.Constraint.json_schema({"type": "string"})
    for constraint, is_allowed in (string, True), (mw.Reasoning().then(string), False):
        matcher = mw.GrammarMatcher(compiler.compile(constraint))
        matcher.accept_bytes('"')
        assert matcher.allows_token(ID["</think>"]) == is_allowed


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("options", [{"temperature": 0}, {"temperature": 2}, {"mirostat_mode": 2}])
def test_completions_and_chats_are_valid(llama, compiler, stream, options):
    grammar = compiler.compile_json_schema(PERSON, mw.JsonOptions(whitespace="compact"))
    constrained = ConstrainedLlama(llama, grammar)
    text = complete(constrained, stream=stream, **options)
    jsonschema.validate(json.loads(text), PERSON)
    assert constrained.message().content == text
    result = constrained.create_chat_completion(CHAT, stream=stream, **options)
    parts = [it["choices"][0]["delta" if stream else "message"] for it in result if stream]
    parts = parts or [result["choices"][0]["message"]]
    jsonschema.validate(json.loads("".join(it.get("content", "") for it in parts)), PERSON)


def test_a_later_prompt_may_hold_any_part_of_the_earlier_output(constrain):
    constrained = constrain("abc")
    for prompt in "?", "?", "?a", "?ab", "?abc", "?":
        assert complete(constrained, prompt) == "abc"


def test_a_logit_bias_is_applied_and_drops_nothing(constrain):
    for choice in "xy":
        assert complete(constrain("x|y"), logit_bias={byte(choice): 99, byte("z"): 999}) == choice
    assert complete(constrain("x"), logit_bias={byte("x"): -np.inf}) == "x"
    earlier = llama_cpp.LogitsProcessorList([lambda _, logits: logits])
    assert complete(constrain("x"), logit_bias={byte("z"): 99}, logits_processor=earlier) == "x"


def test_drafts_do_not_change_a_greedy_output(path, llama, compiler):
    drafted = load(path, draft_model=LlamaPromptLookupDecoding(1, 4))
    grammar, prompt = compiler.compile(mw.Constraint.regex("(abc|abd|x){12}")), "abcabdxabcxx"
    texts = [
        complete(ConstrainedLlama(it, grammar), prompt, temperature=0) for it in (llama, drafted)
    ]
    assert texts[0] == texts[1]


@pytest.mark.parametrize("prompt", ["Who?", ""])
@pytest.mark.parametrize("text", ["yes", " yes"])
def test_the_first_space_is_as_the_host_decodes_it(constrain, prompt, text):
    assert complete(constrain(text), prompt, logit_bias={ID["▁yes"]: 99}) == text


def test_a_chat_may_quote_its_stop_token(constrain):
    result = constrain("a</s>b!c").create_chat_completion(CHAT, stop="!")
    assert result["choices"][0]["message"]["content"] == "a</s>b"


def test_a_token_that_the_host_would_drop_is_not_used(constrain):
    assert complete(constrain("-{40}"), logit_bias={ID["-" * 40]: 99}) == "-" * 40


@pytest.mark.parametrize("stop", ["</s>", "<|im_end|>"])
def test_generate_ends_with_any_stop_token(constrain, stop):
    def prefer(input_ids, logits):
        return np.where(np.arange(len(logits)) == ID[stop], 99, logits)

    assert [*constrain("a").generate([1], logits_processor=[prefer])] == [byte("a"), ID[stop]]


def test_a_stream_whose_sampler_another_call_has_replaced_is_an_error(llama, constrain):
    stream = constrain("abc")("?", stream=True)
    next(stream)
    llama("?", max_tokens=1, logit_bias={byte("z"): 99})
    with pytest.raises(mw.RejectedError):
        next(stream)


def test_the_message_has_what_the_text_leaves_out(llama, compiler):
    calls = mw.ToolCalls([mw.Tool("now")], choice="required", parallel=False)
    format = mw.ToolFormat(openers=["[TOOL_CALLS]"], after_arguments="!")
    constraint = calls.constraint(format, mw.JsonOptions(whitespace="compact"))
    constrained = ConstrainedLlama(llama, compiler.compile(constraint))
    assert complete(constrained).strip() == "now{}!"
    assert [call.name for call in constrained.message().tool_calls] == ["now"]


def test_the_reasoning_starts_as_the_prompt_says(llama, compiler):
    options = mw.RequestOptions(reasoning=mw.Reasoning(max_tokens=2))
    constrained = ConstrainedLlama(llama, compiler.compile_request({"guided_regex": "a"}, options))
    assert complete(constrained, "Hi<think>", logit_bias={byte("a"): 99}) == "aa</think>a"
    assert complete(constrained, "Hi", logit_bias={byte("a"): 99}) == "a"


@pytest.mark.parametrize("stream", [False, True])
def test_an_answer_that_does_not_fit_raises_or_is_kept(constrain, stream):
    options = {"stream": stream, "logit_bias": {byte("a"): 99}}
    assert complete(constrain("a{1,3}", max_new_tokens=4), max_tokens=4, **options) == "aaa"
    with pytest.raises(mw.BudgetOverrideError):
        complete(constrain("a{1,4}", max_new_tokens=4), max_tokens=4, **options)
    keeper = constrain("a+", max_new_tokens=4, keep_overridden=True)
    assert (complete(keeper, **options), keeper.overrides) == ("aaa", {0: []})


def test_the_host_may_not_stop_before_the_budget(constrain):
    with pytest.raises(ValueError, match="stops after 16"):
        constrain("a+", max_new_tokens=17)("Who?")
    with pytest.raises(ValueError, match="n_ctx"):
        complete(constrain("a+", max_new_tokens=256))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", [RuntimeError, KeyboardInterrupt])
def test_a_failure_in_the_callback_is_raised_before_its_token(constrain, stream, kind):
    def fail(input_ids, logits):
        if input_ids[-1] == byte("b"):
            raise kind
        return logits

    constrained, text = constrain("abc"), ""
    with pytest.raises(kind):
        for chunk in constrained("?", stream=stream, logits_processor=[fail]):
            text += chunk["choices"][0]["text"]
    assert text == ("ab" if stream else "")
    assert complete(constrained) == "abc"


def test_a_mask_that_passes_a_limit_is_raised(llama, compiler):
    limited = mw.GrammarCompiler(compiler.vocabulary, limits=mw.Limits(step_work=100))
    ambiguous = limited.compile(mw.Constraint.grammar('root ::= root root | "a"', "ebnf"))
    with pytest.raises(mw.MatchLimitError):
        complete(ConstrainedLlama(llama, ambiguous), logit_bias={byte("a"): 99})


def test_what_cannot_work_is_refused(llama, compiler, constrain):
    with pytest.raises(ValueError, match="grammar of its own"):
        constrain("a").create_chat_completion(CHAT, response_format={"type": "json_object"})
    with pytest.raises(TypeError, match="use generate"):
        constrain("a").sample()
    with pytest.raises(TypeError, match="constrained already"):
        ConstrainedLlama(constrain("a"), compiler.compile(mw.Constraint.literal("b")))
    other = mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(llama, stop_tokens=ID["<s>"]))
    with pytest.raises(ValueError, match="differ on whether token 1 ends"):
        complete(ConstrainedLlama(llama, other.compile(mw.Constraint.literal("a"))))


def test_the_llama_stays_open_and_unconstrained(llama, constrain):
    stream = constrain("abc")("?", stream=True)
    assert "".join(chunk["choices"][0]["text"] for chunk in stream) == "abc"
    del stream
    gc.collect()
    assert llama("?", max_tokens=2, logit_bias={byte("z"): 99})["choices"][0]["text"] == "zz"
