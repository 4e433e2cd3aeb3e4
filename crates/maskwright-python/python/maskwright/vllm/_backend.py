"""The backend that vLLM's engine calls, and the check that its front end makes first."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from .._engines import NAME, Kind, Settings, compile_spec
from .._errors import MatchError
from .._native import (
    CompiledGrammar,
    EngineContext,
    EngineMatcher,
    GrammarCompiler,
    Vocabulary,
    allocate_token_bitmask,
)

# vLLM shows only the loggers below its own.
logger = logging.getLogger(f"vllm.{NAME}")

# By the names of vLLM's `StructuredOutputOptions`.
KINDS: dict[str, Kind] = {
    "JSON": "json",
    "JSON_OBJECT": "json",
    "REGEX": "regex",
    "CHOICE": "choice",
    "GRAMMAR": "grammar",
    "STRUCTURAL_TAG": "structural_tag",
}


def _log_failure(error: MatchError) -> None:
    logger.error("A structured output cannot go on: %s", error)


class Backend:
    """vLLM's `StructuredOutputBackend`. An exception of `on_failure` goes to the mask's caller."""

    def __init__(
        self,
        vllm_config: Any,
        tokenizer: Any,
        vocab_size: int,
        on_failure: Callable[[MatchError], object] = _log_failure,
    ) -> None:
        self.vllm_config, self.tokenizer, self.vocab_size = vllm_config, tokenizer, vocab_size
        self._compiler = _Compiler(tokenizer, vocab_size)
        self._context = EngineContext(on_failure)

    def compile_grammar(
        self,
        request_type: Any,
        grammar_spec: str,
        stop_token_ids: set[int] | None = None,
        params: Any = None,
    ) -> EngineMatcher:
        """`params` are the request's `StructuredOutputsParams`, which have flags of their own."""
        flags = self.vllm_config.structured_outputs_config
        grammar = self._compiler.compile(request_type, grammar_spec, flags, params)
        return EngineMatcher(grammar, self._context, stop_token_ids or None)

    def grammar_of(self, request: Any) -> EngineMatcher:
        """The grammar of one of the scheduler's requests."""
        structured = request.structured_output_request
        kind, spec = structured.structured_output_key
        stop_tokens = request.sampling_params.all_stop_token_ids
        return self.compile_grammar(kind, spec, stop_tokens, structured.params)

    def allocate_token_bitmask(self, max_num_seqs: int) -> Any:
        import torch

        return torch.from_numpy(allocate_token_bitmask(max_num_seqs, self.vocab_size))

    def destroy(self) -> None:
        self._compiler.compiler.clear_caches()


def validate(params: Any, model_config: Any, flags: Any, tokenizer: Any) -> None:
    """Refuse now what the engine would refuse, while the client can still be given a 400."""
    from vllm.exceptions import VLLMValidationError
    from vllm.v1.structured_output.request import get_structured_output_key

    try:
        if model_config.is_diffusion or tokenizer is None:
            raise ValueError("they need a tokenizer, and a model that writes from left to right")
        kind, spec = get_structured_output_key(params)
        compiler = _front_end_compiler(tokenizer, model_config.get_vocab_size())
        grammar = compiler.compile(kind, spec, flags, params)
    except (ValueError, TypeError, RecursionError) as error:
        raise VLLMValidationError(f"Invalid structured outputs: {error}") from None
    if params._backend != NAME:  # A server's request comes here twice.
        for warning in grammar.warnings:
            logger.warning("Structured outputs: %s", warning)
    params._backend = NAME
    if params.json is not None:
        # A dict goes to the engine as MessagePack, which has no large integers.
        params.json = spec


def is_readable(params: Any) -> bool:
    """Whether vLLM can make a constraint a part of a tag. If not, `validate` says why."""
    from vllm.parser.abstract_parser import structured_outputs_to_format

    try:
        return structured_outputs_to_format(params) is not None
    except (ValueError, TypeError, KeyError, RecursionError):
        return False


class _Compiler:
    def __init__(self, tokenizer: Any, vocab_size: int, **keywords: Any) -> None:
        settings = Settings.from_environment()
        vocabulary = Vocabulary.from_tokenizer(tokenizer, logits_width=vocab_size)
        self.compiler = GrammarCompiler(vocabulary, **settings.compiler | keywords)
        self._options = settings.json

    def compile(self, request_type: Any, spec: str, server: Any, request: Any) -> CompiledGrammar:
        """A flag holds if the server or the request sets it."""
        kind, options = KINDS[request_type.name], self._options
        flags = (server, request or server)
        if request and request.whitespace_pattern is not None:
            raise ValueError("whitespace_pattern is not supported: use disable_any_whitespace")
        if any(each.disable_additional_properties for each in flags):
            options = replace(options, undeclared_keys=False)
        # As in vLLM's own backends, a tool call keeps the layout that its model was trained on.
        if kind == "json" and any(each.disable_any_whitespace for each in flags):
            options = replace(options, whitespace="compact")
        if request_type.name == "JSON_OBJECT":
            spec = json.dumps({"type": "object"})
        return compile_spec(self.compiler, kind, spec, options)


@lru_cache(maxsize=1)
def _front_end_compiler(tokenizer: Any, vocab_size: int) -> _Compiler:
    """A `GrammarChecker` could not tell whether the tokens that a grammar names exist."""
    return _Compiler(tokenizer, vocab_size, precompute="none")
