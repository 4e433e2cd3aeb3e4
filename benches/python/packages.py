"""The packages, with the settings of their Rust runners."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import llguidance
import numpy as np
import torch
import xgrammar
from numpy.typing import NDArray

import maskwright

Mask = NDArray[np.int32]


@dataclass
class Vocabulary:
    ordinary: list[bytes]
    size: int
    stop_token: int
    split_pattern: str

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Vocabulary":
        fields = fields | {"ordinary": [bytes(each) for each in fields["ordinary"]]}
        return cls(**fields)

    def special(self) -> range:
        return range(len(self.ordinary), self.size)


class Matcher(NamedTuple):
    """Bound calls, so that no wrapper is timed. To refuse, `accept` raises or returns False."""

    fill: Callable[[], object]
    accept: Callable[[int], bool | None]


class Engine(Protocol):
    def compile(self, schema: str) -> Any: ...
    def start(self, grammar: Any) -> Matcher: ...


class Maskwright:
    def __init__(self, vocabulary: Vocabulary, mask: Mask | torch.Tensor) -> None:
        self.mask, self.options = mask, maskwright.JsonOptions.spec()
        self.compiler = maskwright.GrammarCompiler(
            maskwright.Vocabulary(
                vocabulary.ordinary,
                stop_tokens=vocabulary.stop_token,
                special_tokens=vocabulary.special(),
            )
        )

    def compile(self, schema: str) -> maskwright.CompiledGrammar:
        return self.compiler.compile_json_schema(schema, self.options)

    def start(self, grammar: maskwright.CompiledGrammar) -> Matcher:
        matcher = maskwright.GrammarMatcher(grammar)
        return Matcher(partial(matcher.fill_next_token_bitmask, self.mask), matcher.accept_token)


class Llguidance:
    def __init__(self, vocabulary: Vocabulary, mask: Mask) -> None:
        self.address, self.length = mask.ctypes.data, mask.nbytes
        self.tokenizer = llguidance.LLTokenizer.from_tiktoken(
            encoder={token: rank for rank, token in enumerate(vocabulary.ordinary)},
            special_tokens={f"<|{token}|>": token for token in vocabulary.special()},
            pattern=vocabulary.split_pattern,
            eos_token=vocabulary.stop_token,
        )

    def compile(self, schema: str) -> str:
        return self.load(llguidance.LLMatcher.grammar_from_json_schema(schema))

    def load(self, grammar: str) -> str:
        self.matcher = llguidance.LLMatcher(self.tokenizer, grammar, log_level=0)
        if self.matcher.is_error():
            raise ValueError(self.matcher.get_error())
        return grammar

    def start(self, grammar: str) -> Matcher:
        # A reset keeps the lexer's states, so each instance gains from those before it. It also
        # keeps a rejection.
        if self.matcher.is_error():
            self.matcher = llguidance.LLMatcher(self.tokenizer, grammar, log_level=0)
        self.matcher.reset()
        fill = partial(self.matcher.unsafe_compute_mask_ptr, self.address, self.length)
        return Matcher(fill, self.matcher.consume_token)


class Xgrammar:
    def __init__(self, vocabulary: Vocabulary, mask: Mask) -> None:
        self.mask = torch.from_numpy(mask)
        tokens = vocabulary.ordinary + [b""] * len(vocabulary.special())
        tokens[vocabulary.stop_token] = b"<|stop|>"
        info = xgrammar.TokenizerInfo(tokens, stop_token_ids=vocabulary.stop_token)
        self.compiler = xgrammar.GrammarCompiler(info, max_threads=1)

    def compile(self, schema: str) -> xgrammar.CompiledGrammar:
        return self.compiler.compile_json_schema(schema, strict_mode=False)

    def start(self, grammar: xgrammar.CompiledGrammar) -> Matcher:
        matcher = xgrammar.GrammarMatcher(grammar)
        return Matcher(partial(matcher.fill_next_token_bitmask, self.mask), matcher.accept_token)


ENGINES: dict[str, Callable[[Vocabulary, Mask], Engine]] = {
    "maskwright-python": Maskwright,
    "maskwright-torch": lambda vocabulary, mask: Maskwright(vocabulary, torch.from_numpy(mask)),
    "llguidance-python": Llguidance,
    "xgrammar-python": Xgrammar,
}
