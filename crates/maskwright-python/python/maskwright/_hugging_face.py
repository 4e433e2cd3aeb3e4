"""What a vocabulary needs to know of a Hugging Face tokenizer and model."""

from typing import Any, NamedTuple


class Facts(NamedTuple):
    tokenizer_json: str
    stop_tokens: int | list[int]
    special_tokens: list[int]
    logits_width: int | None


def read(tokenizer: Any, model: Any) -> Facts:
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if not hasattr(backend, "to_str"):
        raise TypeError(
            "expected a tokenizer of the tokenizers package, or one of transformers that is built "
            f"on it, not {type(tokenizer).__name__}"
        )
    # The model's come first, because `generate` stops at those.
    config = getattr(model, "config", model)
    owners = [getattr(model, "generation_config", config), tokenizer]
    stops = (getattr(owner, "eos_token_id", None) for owner in owners)
    return Facts(
        backend.to_str(),
        next((ids for ids in stops if ids is not None), []),
        getattr(tokenizer, "all_special_ids", []),
        config.get_text_config(decoder=True).vocab_size if config is not None else None,
    )
