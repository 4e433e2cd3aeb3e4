"""The backend that SGLang's scheduler calls."""

import json
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    GrammarStats,
    InvalidGrammarObject,
)
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarBackend

# Its static methods are SGLang's own kernels, for each kind of device.
from sglang.srt.constrained.xgrammar_backend import XGrammarGrammarBackend as Kernels
from sglang.srt.parser.reasoning_parser import ReasoningParser
from sglang.srt.runtime_context import get_serving

from .._engines import NAME, Kind, Settings, compile_spec
from .._native import (
    CompiledGrammar,
    EngineContext,
    EngineMatcher,
    GrammarCompiler,
    Vocabulary,
    is_lark,
)
from .._options import AtMost

logger = logging.getLogger(NAME)

Tag = dict[str, Any]


def create_backend(tokenizer: Any, vocab_size: int, eos_token_ids: set[int] | None) -> Any:
    """SGLang wraps only its own backends for reasoning, so this does as it would."""
    flags, settings = get_serving(), Settings.from_environment()
    if flags.constrained_json_whitespace_pattern is not None:
        raise ValueError(
            f"{NAME} has no --constrained-json-whitespace-pattern: "
            "use --constrained-json-max-whitespace-cnt or --constrained-json-disable-any-whitespace"
        )
    layout = settings.json.whitespace
    if flags.constrained_json_disable_any_whitespace:
        layout = "compact"
    elif flags.constrained_json_max_whitespace_cnt is not None:
        layout = AtMost(flags.constrained_json_max_whitespace_cnt)
    backend = Backend(tokenizer, vocab_size, eos_token_ids, settings, layout)
    if not flags.reasoning_parser:
        return backend
    parser = ReasoningParser(flags.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer)
    if not parser.detector.get_think_end_token_ids(tokenizer):
        return backend
    return ReasonerGrammarBackend(backend, parser, tokenizer, flags.enable_strict_thinking)


class Grammar(EngineMatcher, BaseGrammarObject):
    """`source` is the kind and the text that it was compiled from."""

    def __new__(cls, compiled: CompiledGrammar, context: EngineContext, *_: object) -> Self:
        return super().__new__(cls, compiled, context)

    def __init__(
        self,
        compiled: CompiledGrammar,
        context: EngineContext,
        source: tuple[Kind, str],
        stats: GrammarStats,
    ) -> None:
        BaseGrammarObject.__init__(self)
        self.compiled, self.context, self.source = compiled, context, source
        self.grammar_stats = stats

    fill_vocab_mask = EngineMatcher.fill_bitmask
    allocate_vocab_mask = staticmethod(Kernels.allocate_vocab_mask)
    move_vocab_mask = staticmethod(Kernels.move_vocab_mask)
    apply_vocab_mask = staticmethod(Kernels.apply_vocab_mask)

    def accept_token(self, token: Any) -> None:
        self.current_token = token
        EngineMatcher.accept_token(self, token)

    def try_accept_tokens(self, tokens: Sequence[int]) -> bool:
        # The caller rolls back as many steps as it gave tokens, so none may follow a stop token.
        if self.is_terminated() or len(self.validate_tokens(tokens)) < len(tokens):
            return False
        for token in tokens:
            self.accept_token(token)
        return True

    def copy(self) -> "Grammar":
        """A matcher at the start of the output."""
        stats = replace(self.grammar_stats, is_cache_hit=True, tree_traversal_time=[])
        return Grammar(self.compiled, self.context, self.source, stats)

    def memory_size_bytes(self) -> int:
        return self.compiled.memory_bytes


class Backend(BaseGrammarBackend):
    """`layout` is the whitespace of an answer. A tool call keeps that of the settings."""

    is_support_token_filter = True
    set_token_filter = staticmethod(Kernels.set_token_filter)
    allocate_vocab_mask = staticmethod(Kernels.allocate_vocab_mask)
    move_vocab_mask = staticmethod(Kernels.move_vocab_mask)
    apply_vocab_mask = staticmethod(Kernels.apply_vocab_mask)

    def __init__(
        self,
        tokenizer: Any,
        vocab_size: int,
        eos_token_ids: Iterable[int] | None,
        settings: Settings,
        layout: Any,
    ) -> None:
        super().__init__()
        # The scheduler ends a request at any of these.
        stops = {*(eos_token_ids or ()), tokenizer.eos_token_id}
        stops.update(getattr(tokenizer, "additional_stop_token_ids", None) or ())
        self._stop_tokens = sorted(id for id in stops if id is not None and 0 <= id < vocab_size)
        self._tokenizer, self._vocab_size, self._settings = tokenizer, vocab_size, settings
        self._answer_options = replace(settings.json, whitespace=layout)
        self._context = EngineContext(_log_failure)
        self.compiler = self._new_compiler(special_tokens=[])

    def dispatch_json(self, key_string: str) -> Any:
        return self._dispatch("json", "json", "true" if key_string == "$$ANY$$" else key_string)

    def dispatch_regex(self, key_string: str) -> Any:
        return self._dispatch("regex", "regex", key_string)

    def dispatch_ebnf(self, key_string: str) -> Any:
        return self._dispatch("lark" if is_lark(key_string) else "ebnf", "grammar", key_string)

    def dispatch_structural_tag(self, key_string: str) -> Any:
        return self._dispatch("structural_tag", "structural_tag", key_string)

    def reserve_framing_tokens(self, token_ids: Sequence[int]) -> None:
        self.compiler = self._new_compiler(special_tokens=token_ids)

    def compile_framed_grammar(self, grammar: Grammar, frame: Callable[[Tag], Tag]) -> Any:
        kind, text = grammar.source
        contents: dict[Kind, Tag] = {
            "json": {"type": "json_schema", "json_schema": text},
            "regex": {"type": "regex", "pattern": text},
            "grammar": {
                "type": "grammar",
                "grammar": text,
                "syntax": grammar.grammar_stats.dispatch_type,
            },
        }
        tag = json.dumps(frame(contents[kind]))
        return self._dispatch("structural_tag", "structural_tag", tag, is_answer=True)

    def reset(self) -> None:
        super().reset()
        self.compiler.clear_caches()

    def _new_compiler(self, special_tokens: Sequence[int]) -> GrammarCompiler:
        vocabulary = Vocabulary.from_tokenizer(
            self._tokenizer,
            stop_tokens=self._stop_tokens,
            special_tokens=special_tokens,
            logits_width=self._vocab_size,
        )
        return GrammarCompiler(vocabulary, **self._settings.compiler)

    def _dispatch(self, label: str, kind: Kind, text: str, *, is_answer: bool = False) -> Any:
        options = self._answer_options if is_answer or kind == "json" else self._settings.json
        try:
            compiled = compile_spec(self.compiler, kind, text, options)
        except ValueError as error:
            return InvalidGrammarObject(str(error))
        for warning in compiled.warnings:
            logger.warning("Structured outputs: %s", warning)
        return Grammar(compiled, self._context, (kind, text), GrammarStats(dispatch_type=label))


def _log_failure(error: Exception) -> None:
    logger.error("A structured output cannot go on: %s", error)
