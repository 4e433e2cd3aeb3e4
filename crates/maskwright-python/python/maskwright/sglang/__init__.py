"""Makes "maskwright" a grammar backend of SGLang, which loads this as a plugin."""

from typing import Any

from .._engines import NAME

__all__ = ["register"]


def register() -> None:
    """SGLang calls this in each of its processes."""
    from sglang.srt.arg_groups.choices import add_grammar_backend_choices
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend

    register_grammar_backend(NAME, _create_backend)
    add_grammar_backend_choices([NAME])


def _create_backend(
    server_args: Any, tokenizer: Any, vocab_size: int, eos_token_ids: set[int] | None
) -> Any:
    # That module brings in SGLang's kernels, so it waits until Maskwright is chosen.
    from ._backend import create_backend

    return create_backend(tokenizer, vocab_size, eos_token_ids)
