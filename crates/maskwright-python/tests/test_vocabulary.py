import pickle
from types import SimpleNamespace

import numpy as np
import pytest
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
