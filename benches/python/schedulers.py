"""The calls that the schedulers of vLLM and SGLang make of a backend, with default settings."""

from collections.abc import Sequence
from concurrent.futures import wait
from itertools import count
from typing import Any, ClassVar, Protocol

OURS, NOTHING = "maskwright", "nothing"


class Scheduler(Protocol):
    BACKENDS: ClassVar[tuple[str, ...]]

    def __init__(self, backend: str, model: str, batch: int) -> None: ...

    def add(self, schema: str) -> Any:
        """A request whose grammar is ready, or `None` if it is refused."""

    def fill(self, requests: Sequence[Any]) -> None: ...
    def accept(self, requests: Sequence[Any], tokens: Sequence[int]) -> bool: ...

    def forget(self) -> None:
        """Empty Maskwright's caches, so that every round is its first. The rivals keep theirs."""


class IdleGrammar:
    """It does nothing, for either engine."""

    finished = False

    def fill_bitmask(self, bitmask: Any, row: int) -> None:
        pass

    fill_vocab_mask = fill_bitmask

    def accept_token(self, token: int) -> None:
        pass

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        return True

    def is_terminated(self) -> bool:
        return False


class Vllm:
    BACKENDS: ClassVar[tuple[str, ...]] = (OURS, "xgrammar", "guidance", NOTHING)

    def __init__(self, backend: str, model: str, batch: int) -> None:
        from vllm import config, plugins
        from vllm.v1.structured_output import StructuredOutputManager

        plugins.load_general_plugins()
        self.name, self.ids = backend, map(str, count())
        self.config = config.VllmConfig(
            model_config=config.ModelConfig(model),
            device_config=config.DeviceConfig(device="cpu"),
            scheduler_config=config.SchedulerConfig.default_factory(max_num_seqs=batch),
            structured_outputs_config=config.StructuredOutputsConfig(
                backend="xgrammar" if backend == NOTHING else backend
            ),
        )
        self.manager = StructuredOutputManager(self.config)
        if backend == NOTHING:
            self.manager._create_grammar = lambda *_: IdleGrammar()

    def add(self, schema: str) -> Any:
        from vllm.exceptions import VLLMValidationError
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams
        from vllm.v1.request import Request

        params = SamplingParams(structured_outputs=StructuredOutputsParams(json=schema))
        tokenizer, flags = self.manager.tokenizer, self.config.structured_outputs_config
        try:
            if self.name == NOTHING:
                params.structured_outputs._backend = flags.backend
            else:
                params.verify(self.config.model_config, None, flags, tokenizer)
        except (ValueError, VLLMValidationError):
            return None
        params.update_from_generation_config({}, tokenizer.eos_token_id)
        request = Request(next(self.ids), [0], params, None)
        self.manager.grammar_init(request)
        wait([request.structured_output_request._grammar])
        return None if isinstance(request.structured_output_request.grammar, Exception) else request

    def fill(self, requests: Sequence[Any]) -> None:
        by_id = {request.request_id: request for request in requests}
        self.manager.grammar_bitmask(by_id, [*by_id], {})

    def accept(self, requests: Sequence[Any], tokens: Sequence[int]) -> bool:
        pairs = zip(requests, tokens, strict=True)
        return all(self.manager.accept_tokens(request, [token]) for request, token in pairs)

    def forget(self) -> None:
        if self.name == OURS:
            self.manager.backends[OURS].destroy()


class Sglang:
    BACKENDS: ClassVar[tuple[str, ...]] = (OURS, "xgrammar", "llguidance", NOTHING)

    def __init__(self, backend: str, model: str, batch: int) -> None:
        from sglang.srt import plugins, runtime_context
        from sglang.srt.constrained import base_grammar_backend as base
        from sglang.srt.constrained.xgrammar_backend import XGrammarGrammarBackend
        from sglang.srt.hf_transformers.tokenizer import get_tokenizer
        from sglang.srt.sampling.grammar_mask import build_grammar_mask

        plugins.load_plugins()
        tokenizer = get_tokenizer(model)
        self.name, self.width, self.build = backend, len(tokenizer), build_grammar_mask
        self.refusal = base.InvalidGrammarObject
        if backend != NOTHING:
            with runtime_context.get_context().override_server_args(
                grammar_backend=backend
            ) as args:
                stops = {tokenizer.eos_token_id}
                self.backend = base.create_grammar_backend(args, tokenizer, self.width, stops)
            return
        # A batch needs its rows of ones, whatever the backend.
        kernels = ("allocate_vocab_mask", "move_vocab_mask")
        methods = {name: staticmethod(getattr(XGrammarGrammarBackend, name)) for name in kernels}
        idle = type("Idle", (IdleGrammar, base.BaseGrammarObject), methods)
        self.backend = base.BaseGrammarBackend()
        self.backend.dispatch_json = lambda schema: idle()

    def add(self, schema: str) -> Any:
        key = "json", schema
        grammar, is_cached = self.backend.get_cached_or_future_value(key, False)
        if not is_cached:
            if grammar.exception():
                return None
            grammar = grammar.result()
            self.backend.set_cache(key, grammar.copy())
        return None if isinstance(grammar, self.refusal) else grammar

    def fill(self, requests: Sequence[Any]) -> None:
        self.build(requests, vocab_size=self.width, device="cpu")

    def accept(self, requests: Sequence[Any], tokens: Sequence[int]) -> bool:
        try:
            for grammar, token in zip(requests, tokens, strict=True):
                grammar.accept_token(token)
        except ValueError:
            return False
        return not any(grammar.is_terminated() for grammar in requests)

    def forget(self) -> None:
        if self.name == OURS:
            self.backend.reset()


ENGINES: dict[str, type[Scheduler]] = {"vllm": Vllm, "sglang": Sglang}
