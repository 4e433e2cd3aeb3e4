"""What a vocabulary needs to know of another package's tokenizer, and of its model.

A tokenizer is known by what it can do, so that no other package is imported to tell.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ._errors import VocabularyError

_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
_SAMPLE = "the answer is 42"


class Pieces(NamedTuple):
    token_bytes: list[bytes]
    drops_leading_space: bool
    first_token_bytes: dict[int, bytes]
    added_tokens: Sequence[int] = ()


class Facts(NamedTuple):
    # A `tokenizer.json`, or else each token's bytes.
    tokens: str | Pieces
    stop_tokens: int | list[int]
    special_tokens: list[int]
    logits_width: int | None = None


def read(tokenizer: Any, model: Any) -> Facts:
    facts = _read_tokenizer(tokenizer)
    # mlx-lm's wrapper has the ids that it stops at. Its models have no configuration of this kind.
    if isinstance(stops := getattr(tokenizer, "eos_token_ids", None), set):
        width = getattr(getattr(model, "args", None), "vocab_size", None)
        return facts._replace(stop_tokens=sorted(stops), logits_width=width)
    if (config := getattr(model, "config", model)) is None:
        return facts
    # The model's come first, because `generate` stops at those.
    stops = getattr(getattr(model, "generation_config", config), "eos_token_id", None)
    return facts._replace(
        stop_tokens=facts.stop_tokens if stops is None else stops,
        logits_width=config.get_text_config(decoder=True).vocab_size,
    )


def _read_tokenizer(tokenizer: Any) -> Facts:
    if hasattr(backend := getattr(tokenizer, "backend_tokenizer", tokenizer), "to_str"):
        stop = getattr(tokenizer, "eos_token_id", None)
        special = getattr(tokenizer, "all_special_ids", [])
        return Facts(backend.to_str(), [] if stop is None else stop, special)
    if hasattr(tokenizer, "decode_single_token_bytes"):
        return _read_tiktoken(tokenizer)
    if hasattr(tokenizer, "create_completion") and hasattr(tokenizer, "n_vocab"):
        return _read_llama(tokenizer)
    # vLLM and transformers wrap a tokenizer of mistral_common, which wraps the one that we need.
    inner = tokenizer
    for name in "tokenizer", "instruct_tokenizer", "tokenizer":
        inner = getattr(inner, name, inner)
    if hasattr(inner, "id_to_piece") and hasattr(inner, "special_ids"):
        return _read_pieces(inner, inner.n_words, {*inner.special_ids, inner.unk_id}, inner.eos_id)
    # A model's own class keeps one of these under a name of its choice, as Kimi's does.
    for inner in getattr(tokenizer, "__dict__", {}).values():
        if hasattr(inner, "decode_single_token_bytes"):
            return _read_wrapper(tokenizer, _read_tiktoken(inner))
        if hasattr(inner, "id_to_piece") and hasattr(inner, "is_control"):
            count = inner.get_piece_size()
            special = {id for id in range(count) if inner.is_control(id) or inner.is_unknown(id)}
            return _read_wrapper(tokenizer, _read_pieces(inner, count, special, inner.eos_id()))
    raise TypeError(
        "expected a tokenizer of tokenizers, tiktoken or mistral_common, a wrapper of one of those "
        f"or of sentencepiece, or a llama_cpp.Llama, not {type(tokenizer).__name__}"
    )


def _read_wrapper(wrapper: Any, inner: Facts) -> Facts:
    assert isinstance(inner.tokens, Pieces)
    tokens = inner.tokens.token_bytes
    added: dict[str, int] = getattr(wrapper, "get_added_vocab", dict)()
    tokens += [b""] * (max(added.values(), default=0) + 1 - len(tokens))
    for text, token in added.items():
        tokens[token] = text.encode()
    sample = wrapper.encode(_SAMPLE, add_special_tokens=False)
    if b"".join(tokens[id] for id in sample if id < len(tokens)).strip() != _SAMPLE.encode():
        raise VocabularyError(f"{type(wrapper).__name__} renumbers the tokens that it wraps")
    # Such a class may put spaces around an added token, so none of them can be a part of a text.
    special = {*inner.special_tokens, *added.values(), *getattr(wrapper, "all_special_ids", ())}
    stop = getattr(wrapper, "eos_token_id", None)
    return Facts(inner.tokens, inner.stop_tokens if stop is None else stop, [*special])


def _read_tiktoken(encoding: Any) -> Facts:
    tokens = [b""] * encoding.n_vocab
    for token in range(encoding.n_vocab):
        with suppress(KeyError):  # An unused id.
            tokens[token] = encoding.decode_single_token_bytes(token)
    names = sorted(encoding.special_tokens_set, reverse=True)
    special = {name: encoding.encode(name, allowed_special={name})[0] for name in names}
    # An id may have two names, and tiktoken then decodes it to either. The first in order is the
    # one that means something: `<|endofprompt|>`, and not `<|reserved_200018|>`.
    for name, token in special.items():
        tokens[token] = name.encode()
    stop = special.get("<|endoftext|>", [])
    return Facts(Pieces(tokens, False, {}), stop, list(special.values()))


def _read_llama(llama: Any) -> Facts:
    import llama_cpp

    vocab, ids = llama_cpp.llama_model_get_vocab(llama.model), range(llama.n_vocab())
    kinds = [llama_cpp.llama_vocab_get_attr(vocab, token) for token in ids]
    control = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
    special = [token for token in ids if kinds[token] & control]
    added = [token for token in ids if kinds[token] & llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED]
    stops = [token for token in ids if llama_cpp.llama_vocab_is_eog(vocab, token)]
    # A token is what the host's text will have: it keeps SentencePiece's first space, and has
    # nothing of a token that is longer than its buffer, which is then never allowed.
    detokenize = llama.tokenizer().detokenize
    tokens = [detokenize([token]) for token in ids]
    for token in special:
        tokens[token] = llama_cpp.llama_vocab_get_text(vocab, token)
    return Facts(Pieces(tokens, False, {}, added), stops, special, len(ids))


def _read_pieces(tokenizer: Any, count: int, special: set[int], stop: int) -> Facts:
    """Of SentencePiece, or of Tekken."""
    ids, is_tekken = range(count), hasattr(tokenizer, "id_to_byte_piece")

    def spell(token: int) -> bytes:
        if is_tekken and token not in special:
            return bytes(tokenizer.id_to_byte_piece(token))
        piece: str = tokenizer.id_to_piece(token)
        if token in special:
            return piece.encode()
        byte = _BYTE_PIECE.fullmatch(piece)
        return bytes.fromhex(byte[1]) if byte else piece.replace("▁", " ").encode()

    tokens = [spell(token) for token in ids]
    # Only decoding tells what SentencePiece makes of a first token's space.
    spaced = [] if is_tekken else [token for token in ids if tokens[token].startswith(b" ")]
    firsts = {token: tokenizer.decode([token]).encode() for token in spaced}
    drops_space = any(first != tokens[token] for token, first in firsts.items())
    return Facts(Pieces(tokens, drops_space, firsts), stop, list(special))
