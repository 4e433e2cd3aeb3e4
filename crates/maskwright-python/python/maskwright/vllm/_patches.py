"""vLLM has no registry of backends, so this is every change that is made to it.

Until Maskwright is chosen, a replacement only calls its original. If one of them does not fit this
vLLM, choosing Maskwright is an error.
"""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, wraps
from importlib import import_module
from typing import Any, Literal, NoReturn

from .._engines import NAME
from .._native import EngineMatcher
from ._backend import KINDS, Backend, is_readable, logger, validate

_MANAGER = "v1.structured_output:StructuredOutputManager"
_BEAM_SEARCH = "entrypoints.generate.beam_search.offline:BeamSearchOfflineMixin"
_TYPES = "v1.structured_output.backend_types"


class MisfitError(ValueError):
    def __init__(self, cause: str) -> None:
        version = import_module("vllm").__version__
        super().__init__(f"{NAME} supports vLLM 0.32 to 0.36, and does not fit {version}: {cause}")


def register() -> None:
    """vLLM calls this in each of its processes. A second call changes nothing."""
    try:
        _add_choice()
        _rebuild(_find("config:VllmConfig"))
    except Exception as error:  # noqa: BLE001 - Whatever vLLM has become, it must start without us.
        logger.warning("%s", MisfitError(f"it cannot be chosen: {error!r}"))
    with suppress(MisfitError):  # It is raised again if Maskwright is chosen.
        _patch_engine()


def register_early() -> None:
    """`LLM` reads its arguments before it loads general plugins, but after those of platforms."""
    # Importing it from here would ask for the platform again.
    if "vllm.config.utils" in sys.modules:
        with suppress(Exception):  # `register` reports it.
            _add_choice()


@cache
def _add_choice() -> None:
    config = _find("config.structured_outputs:StructuredOutputsConfig")
    backend = config.__dataclass_fields__["backend"]
    validator = config.__pydantic_decorators__.model_validators[
        "_validate_structured_output_config"
    ]
    check_flags = validator.func

    def check(self: Any) -> Any:
        if self.backend != NAME:
            return check_flags(self)
        _patch_engine()
        _patch_front_end()
        return self

    backend.type, validator.func = Literal[backend.type, NAME], check
    _rebuild(config)


@cache
def _rebuild(config: type) -> None:
    import_module("pydantic.dataclasses").rebuild_dataclass(config, force=True)


@cache
def _patch_engine() -> None:
    grammar = _find(f"{_TYPES}:StructuredOutputGrammar")
    needed = [
        (grammar.__abstractmethods__, dir(EngineMatcher)),
        (_find(f"{_TYPES}:StructuredOutputBackend").__abstractmethods__, dir(Backend)),
        (_find(f"{_TYPES}:StructuredOutputOptions").__members__, KINDS),
    ]
    if unknown := sorted(name for names, known in needed for name in names if name not in known):
        raise MisfitError(f"a backend must have {', '.join(unknown)}")
    _find(f"{_MANAGER}.accept_tokens", "self request new_token_ids")
    _find(f"{_MANAGER}._create_grammar", "self request", "request backend")
    _replace(
        (f"{_MANAGER}.__init__", "self vllm_config", _start_manager),
        (
            "sampling_params:SamplingParams._validate_structured_outputs",
            "self model_config structured_outputs_config tokenizer",
            _validate,
        ),
    )
    grammar.register(EngineMatcher)


@cache
def _patch_front_end() -> None:
    """These wait for the choice. The first two, which drop xgrammar's verdicts, cannot see it."""
    _find("parser.abstract_parser:structured_outputs_to_format", "params")
    _replace(
        (
            "parser.abstract_parser:_xgrammar_supports",
            "structured_outputs",
            lambda original, structured_outputs: is_readable(structured_outputs),
        ),
        (
            "entrypoints.generate.base.protocol:validate_structural_tag_payload",
            "payload parameter",
            lambda original, payload, parameter: None,
        ),
        ("v1.engine.async_llm:AsyncLLM.generate", "self prompt sampling_params *", _generate),
        (
            f"{_BEAM_SEARCH}._init_beam_search_structured_output",
            "self structured_outputs tokenizer",
            _start_beam_search,
        ),
    )


def _start_manager(original: Any, self: Any, vllm_config: Any) -> None:
    original(self, vllm_config)
    model = vllm_config.model_config
    if _is_chosen(vllm_config.structured_outputs_config) and not model.skip_tokenizer_init:
        backend = Backend(vllm_config, self.tokenizer, model.get_vocab_size())
        if hasattr(self, "backends"):  # From 0.35 on.
            self.backends[NAME] = backend
        else:
            self.backend = backend
        # It serves every request, even one that names another backend.
        self._create_grammar = lambda request, *_: backend.grammar_of(request)


def _validate(
    original: Any, self: Any, model_config: Any, structured_outputs_config: Any, tokenizer: Any
) -> None:
    if not _is_chosen(structured_outputs_config):
        original(self, model_config, structured_outputs_config, tokenizer)
    elif self.structured_outputs is not None:
        validate(self.structured_outputs, model_config, structured_outputs_config, tokenizer)


def _generate(
    original: Any, self: Any, prompt: Any, sampling_params: Any, *more: Any, **named: Any
) -> Any:
    """The original validates once it is iterated, and by then a stream has sent its 200."""
    front = self.input_processor
    flags = front.structured_outputs_config
    if _is_chosen(flags) and sampling_params.structured_outputs is not None:
        validate(sampling_params.structured_outputs, front.model_config, flags, front.tokenizer)
    return original(self, prompt, sampling_params, *more, **named)


def _start_beam_search(original: Any, self: Any, structured_outputs: Any, tokenizer: Any) -> Any:
    config = self.llm_engine.vllm_config
    if not _is_chosen(config.structured_outputs_config):
        return original(self, structured_outputs, tokenizer)
    # The search ignores a refused token, so a mask that fails must end it at once.
    backend = Backend(config, tokenizer, config.model_config.get_vocab_size(), _raise)
    key = _find("v1.structured_output.request:get_structured_output_key")(structured_outputs)
    return backend, key, backend.allocate_token_bitmask(1)


def _is_chosen(structured_outputs_config: Any) -> bool:
    return getattr(structured_outputs_config, "backend", None) == NAME


def _raise(error: Exception) -> NoReturn:
    raise error


def _find(path: str, *signatures: str) -> Any:
    """`path` is "module:name" below `vllm`. A function must have one of the lists of parameters."""
    module, _, names = path.partition(":")
    try:
        found: Any = import_module(f"vllm.{module}")
        for name in filter(None, names.split(".")):
            found = getattr(found, name)
    except (ImportError, AttributeError) as error:
        raise MisfitError(f"there is no {path} ({error})") from None
    if signatures:
        parameters = " ".join(inspect.signature(found).parameters)
        if not any(fnmatchcase(parameters, signature) for signature in signatures):
            raise MisfitError(f"{path} has other parameters: {parameters}")
    return found


def _replace(*patches: tuple[str, str, Callable[..., Any]]) -> None:
    """Replace all of the functions or none. A replacement is given the original first."""
    originals = [_find(path, signature) for path, signature, _ in patches]
    for original, (path, _, replacement) in zip(originals, patches, strict=True):
        owner, name = re.split(r"[:.](?=\w+$)", path)
        setattr(_find(owner), name, _bound(replacement, original))


def _bound(replacement: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(original)(lambda *given, **named: replacement(original, *given, **named))
