"""A logits processor for `generate` in `transformers`. Importing this needs that and torch."""

import inspect
import traceback
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from ._generation import Generation, Rows
from ._logits import apply_token_bitmask
from ._native import CompiledGrammar, GrammarMatcher
from ._types import Ids

__all__ = ["LogitsProcessor"]

_GENERATE = inspect.unwrap(transformers.GenerationMixin.generate).__code__


class LogitsProcessor(transformers.LogitsProcessor):
    """Makes what `generate` writes obey a grammar, or one grammar for each prompt of the batch.

    Give it the `max_new_tokens` that `generate` gets, and every output is complete in time. If
    `generate` gets an `eos_token_id`, give that as `stop_tokens`. It may serve any number of calls
    of `generate`, on any threads.
    """

    def __init__(
        self,
        grammar: CompiledGrammar | Sequence[CompiledGrammar],
        *,
        max_new_tokens: int | None = None,
        stop_tokens: Ids | None = None,
    ) -> None:
        grammars = grammar if isinstance(grammar, Sequence) else [grammar]
        if not grammars:
            raise ValueError("no grammar was given")
        self._starts = [
            GrammarMatcher(each, stop_tokens=stop_tokens, token_budget=max_new_tokens)
            for each in grammars
        ]
        self._latest: Generation | None = None

    @property
    def matchers(self) -> list[GrammarMatcher]:
        """Forks of each row's matcher, as they were before the latest token was chosen."""
        return [matcher.clone() for matcher in self._latest.matchers] if self._latest else []

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """The scores, with minus infinity for each token that may not come next."""
        rows = input_ids.long().cpu().numpy()
        self._latest = generation = self._generation_of(rows)
        masks = generation.masks(rows)
        scores = scores.clone(memory_format=torch.contiguous_format)
        apply_token_bitmask(scores, masks)
        # An earlier ban, such as `min_new_tokens`, may leave no token. The constraint then wins.
        if (is_empty := _is_empty(scores)).any():
            scores[is_empty] = 0
            apply_token_bitmask(scores, masks)
            if _is_empty(scores).any():
                raise ValueError(
                    f"the model's {scores.shape[1]} logits hold no allowed token: "
                    "the grammar was compiled for another vocabulary"
                )
        return scores

    def _generation_of(self, rows: Rows) -> Generation:
        scope = _locals_of_generate()
        if scope is None:
            # In a loop of the caller's own, there are only the tokens to go by.
            if (latest := self._latest) and latest.follow(rows):
                return latest
            return Generation(self._starts, rows)
        generations: dict[LogitsProcessor, Generation] = scope.setdefault("maskwright state", {})
        if self not in generations:
            generations[self] = Generation(self._starts, rows)
        return generations[self]


def _is_empty(scores: torch.Tensor) -> torch.Tensor:
    # `remove_invalid_values` turns minus infinity into the least float.
    return scores.amax(dim=-1) <= torch.finfo(scores.dtype).min


def _locals_of_generate() -> dict[str, Any] | None:
    """A place for state that lives exactly as long as the `generate` that is calling.

    A processor is not told that a call has begun, and the tokens cannot tell it: a prompt may be
    the last output, and an assistant's drafts go back and forth. The `generate` of an assistant is
    a part of its caller's.
    """
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code is _GENERATE:
            scope = frame.f_locals
            if not getattr(scope.get("generation_config"), "is_assistant", False):
                return scope
    return None
