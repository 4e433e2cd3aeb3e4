import base64
import json
import pickle
import shutil
from functools import partial
from importlib import resources
from types import SimpleNamespace

import numpy as np
import pytest
import tiktoken
import transformers
from support import PAD, STOP, VOCABULARY, WIDTH
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import maskwright as mw


@pytest.fixture
def backend():
    tokenizer = Tokenizer(models.BPE({"a": 0, "Ġ": 1, "Ġa": 2, "Ã": 3}, [("Ġ", "a")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<eos>", "<turn>"])
    tokenizer.add_tokens(["<tool>"])
    return tokenizer


def test_it_tells_what_it_was_given():
    assert (VOCABULARY.logits_width, VOCABULARY.mask_words) == (WIDTH, 10)
    assert VOCABULARY.stop_tokens == [STOP]
    assert [VOCABULARY.token_bytes(token) for token in (97, 299, 300, -1)] == [
        b"a",
        b"",
        None,
        None,
    ]
    assert VOCABULARY.is_special(PAD) and not VOCABULARY.is_special(97)


@pytest.mark.parametrize("stops", [1, [1], {1}, range(1, 2), np.array([1]), np.int64(1)])
def test_ids_may_be_one_or_any_iterable(stops):
    assert mw.Vocabulary(iter([b"a", bytearray(b"b")]), stop_tokens=stops).stop_tokens == [1]


def test_it_survives_pickling():
    assert pickle.loads(pickle.dumps(VOCABULARY)) == VOCABULARY


def test_a_pickle_of_version_0_1_0_opens_whole():
    stored = (
        b"\x80\x04\x95k\x00\x00\x00\x00\x00\x00\x00\x8c\nmaskwright\x94\x8c\nVocabulary\x94\x93"
        b"\x94]\x94(C\x02 a\x94C\x03<s>\x94C\x00\x94C\x01\xc3\x94h\x06h\x06e\x85\x94}\x94(\x8c\x0b"
        b"stop_tokens\x94]\x94(K\x01K\x04e\x8c\x0especial_tokens\x94]\x94K\x01au\x92\x94."
    )
    assert pickle.loads(stored) == mw.Vocabulary(
        [b" a", b"<s>", b"", b"\xc3"], stop_tokens=[1, 4], special_tokens=[1], logits_width=6
    )


def test_bad_input_is_named():
    with pytest.raises(mw.VocabularyError, match="no stop token"):
        mw.Vocabulary([b"a"], stop_tokens=[])
    with pytest.raises(mw.VocabularyError, match="stop token 5 is out of range"):
        mw.Vocabulary([b"a"], stop_tokens=5, logits_width=2)
    with pytest.raises(TypeError, match="bytes"):
        mw.Vocabulary(["Ġa"], stop_tokens=0)
    with pytest.raises(mw.VocabularyError, match="line 2"):
        mw.Vocabulary.from_tiktoken("YQ== 0\n???\n", stop_tokens=1)
    with pytest.raises(TypeError, match="expected a tokenizer"):
        mw.Vocabulary.from_tokenizer("gpt2")


def test_files_as_windows_saves_them(backend):
    clean = mw.Vocabulary.from_tokenizer_json(backend.to_str(), stop_tokens=4)
    saved = backend.to_str(pretty=True).replace("\n", "\r\n").encode("utf-8-sig")
    assert mw.Vocabulary.from_tokenizer_json(saved, stop_tokens=4) == clean
    tiktoken = mw.Vocabulary.from_tiktoken("\ufeffYQ== 0\r\nYg== 1\r\n", stop_tokens=2)
    assert tiktoken == mw.Vocabulary([b"a", b"b"], stop_tokens=2)


def test_a_bare_tokenizer_needs_stop_tokens(backend):
    with pytest.raises(mw.VocabularyError, match="no stop token"):
        mw.Vocabulary.from_tokenizer(backend)
    vocabulary = mw.Vocabulary.from_tokenizer(backend, stop_tokens=4)
    spellings = [b"a", b" ", b" a", b"\xc3", b"<eos>", b"<turn>", b"<tool>"]
    assert [vocabulary.token_bytes(token) for token in range(7)] == spellings
    assert [token for token in range(7) if vocabulary.is_special(token)] == [4, 5]


def test_keywords_beat_the_model_which_beats_the_tokenizer(backend):
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<eos>")
    model = SimpleNamespace(
        config=transformers.GPT2Config(vocab_size=64, bos_token_id=4, eos_token_id=4),
        generation_config=transformers.GenerationConfig(eos_token_id=[5, 4]),
    )

    def facts(*model, **keywords):
        vocabulary = mw.Vocabulary.from_tokenizer(tokenizer, *model, **keywords)
        return vocabulary.logits_width, vocabulary.stop_tokens

    assert facts() == (7, [4])
    assert facts(model) == (64, [4, 5])
    assert facts(model.config) == (64, [4])
    assert facts(model, logits_width=32, stop_tokens=5) == (32, [5])
    model.generation_config.eos_token_id = None
    assert facts(model) == (64, [4])


def assert_spells_as_it_decodes(vocabulary, decode, tokens):
    for token in tokens:
        spelt = vocabulary.first_token_bytes(token) + vocabulary.token_bytes(token)
        assert spelt.decode() == decode([token, token])


def test_a_first_token_is_read_as_the_decoder_reads_it():
    pieces = ["<unk>", "▁yes", "yes", "▁", "▁a▁b"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_tokens([" <a>"])
    vocabulary = mw.Vocabulary.from_tokenizer(tokenizer, stop_tokens=0)
    assert vocabulary.drops_leading_space
    assert_spells_as_it_decodes(vocabulary, tokenizer.decode, range(1, 6))
    assert pickle.loads(pickle.dumps(vocabulary)) == vocabulary
    grammar = mw.GrammarCompiler(vocabulary).compile(mw.Constraint.choice(["yes", "ab"]))
    assert [token for token in range(6) if mw.GrammarMatcher(grammar).allows_token(token)] == [
        1,
        2,
        3,
        4,
    ]


def test_an_added_token_that_is_a_marker_stays_out_of_strings(backend):
    backend.add_tokens(['"', "<table>"])
    quote, tool, table = map(backend.token_to_id, ['"', "<tool>", "<table>"])
    vocabulary = pickle.loads(pickle.dumps(mw.Vocabulary.from_tokenizer(backend, stop_tokens=4)))
    parts = [mw.Constraint.literal("<tool>"), mw.Constraint.json_schema({"type": "string"})]
    matcher = mw.GrammarMatcher(
        mw.GrammarCompiler(vocabulary).compile(mw.Constraint.sequence(parts))
    )
    matcher.accept_tokens([tool, quote])
    assert matcher.allows_token(table) and not matcher.allows_token(tool)


def test_tiktoken_has_named_special_tokens():
    special = {"<|endoftext|>": 3, "<|go|>": 4}
    encoding = tiktoken.Encoding(
        "test", pat_str=".", mergeable_ranks={b"a": 0, b"\xc3": 1}, special_tokens=special
    )
    vocabulary = mw.Vocabulary.from_tokenizer(encoding)
    spellings = [b"a", b"\xc3", b"", b"<|endoftext|>", b"<|go|>"]
    assert vocabulary == mw.Vocabulary(spellings, stop_tokens=3, special_tokens=[3, 4])
    text = "YQ== 0\nww== 1\n"
    assert vocabulary == mw.Vocabulary.from_tiktoken(text, stop_tokens=3, special_tokens=special)
    with pytest.raises(mw.VocabularyError, match="cannot name token 0"):
        mw.Vocabulary.from_tiktoken(text, stop_tokens=3, special_tokens={"<|go|>": 0})


def test_tekken_reads_the_same_from_its_file_and_from_each_wrapper(tmp_path):
    tokens = [bytes([byte]) for byte in range(256)] + [b" a", b"unused"]
    file = {
        "config": {
            "pattern": ".",
            "default_vocab_size": 357,
            "default_num_special_tokens": 100,
            "version": "v3",
        },
        "vocab": [
            {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
            for rank, token in enumerate(tokens)
        ],
    }
    (tmp_path / "tekken.json").write_text(json.dumps(file))
    vocabulary = mw.Vocabulary.from_tekken_json(json.dumps(file), stop_tokens=2)
    assert [vocabulary.first_token_bytes(token) for token in (9, 356)] == [b"[TOOL_CALLS]", b" a"]

    backend = transformers.MistralCommonBackend.from_pretrained(tmp_path)
    tekken = backend.tokenizer.instruct_tokenizer.tokenizer
    as_in_vllm = SimpleNamespace(tokenizer=tekken)
    for tokenizer in backend, backend.tokenizer, tekken, as_in_vllm:
        assert mw.Vocabulary.from_tokenizer(tokenizer) == vocabulary


def test_the_sentencepiece_models_of_mistral_are_read(tmp_path):
    shutil.copy(resources.files("mistral_common") / "data/tokenizer.model.v1", tmp_path)
    backend = transformers.MistralCommonBackend.from_pretrained(tmp_path)
    vocabulary = mw.Vocabulary.from_tokenizer(backend)
    assert vocabulary.drops_leading_space and vocabulary.stop_tokens == [2]
    assert vocabulary.is_special(0) and vocabulary.token_bytes(3 + 0xE9) == b"\xe9"
    decode = partial(backend.decode, skip_special_tokens=True)
    assert_spells_as_it_decodes(vocabulary, decode, [3 + 0x20, *range(259, 32000, 50)])


def test_a_slow_tokenizer_is_read_through_its_sentencepiece_model():
    model = str(resources.files("mistral_common") / "data/tokenizer.model.v1")
    slow = transformers.SentencePieceBackend(vocab_file=model, eos_token="</s>", unk_token="<unk>")
    slow.add_tokens(["<call>"])
    vocabulary = mw.Vocabulary.from_tokenizer(slow)
    assert vocabulary.stop_tokens == [2] and vocabulary.is_special(1)
    assert vocabulary.is_special(32000) and vocabulary.token_bytes(32000) == b"<call>"
    pieces = [3 + 0x20, *range(259, 32000, 50)]
    assert_spells_as_it_decodes(vocabulary, slow.sp_model.decode, pieces)


def test_a_models_own_class_is_read_through_its_tiktoken_encoding():
    ranks, special = {bytes([byte]): byte for byte in range(256)}, {"[EOS]": 256, "<|end|>": 257}
    encoding = tiktoken.Encoding("test", pat_str=".", mergeable_ranks=ranks, special_tokens=special)
    wrapper = SimpleNamespace(model=encoding, eos_token_id=257)
    wrapper.encode = lambda text, **_: encoding.encode(text)
    expected = mw.Vocabulary.from_tokenizer(encoding, stop_tokens=257)
    assert mw.Vocabulary.from_tokenizer(wrapper) == expected
    wrapper.encode = lambda text, **_: [token + 1 for token in encoding.encode(text)]
    with pytest.raises(mw.VocabularyError, match="renumbers"):
        mw.Vocabulary.from_tokenizer(wrapper)


def test_the_wrapper_of_mlx_lm_has_the_stop_tokens(backend):
    wrapper = SimpleNamespace(backend_tokenizer=backend, eos_token_id=4, eos_token_ids={5, 4})
    model = SimpleNamespace(args=SimpleNamespace(vocab_size=64))
    vocabulary = mw.Vocabulary.from_tokenizer(wrapper, model)
    assert (vocabulary.stop_tokens, vocabulary.logits_width) == ([4, 5], 64)
