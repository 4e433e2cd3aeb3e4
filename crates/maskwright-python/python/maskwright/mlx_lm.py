"""A logits processor for `mlx-lm`. Importing this needs that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any
from weakref import WeakKeyDictionary

import mlx.core as mx
import numpy as np

from ._generation import Generation, Masks, Rows, to_flags
from ._mlx_step import Step
from ._native import Message
from ._processor import PROMPT_END, Processor, refuse_shorter

__all__ = ["LogitsProcessor"]


@dataclass(frozen=True)
class _Sequence:
    generation: Generation
    prompt_end: Rows
    output_start: int
    """Where the output begins in the tokens that the host passes."""


class LogitsProcessor(Processor[mx.array]):
    """Makes what `mlx-lm` writes obey a grammar, or one grammar for each prompt of a batch.

    Pass `**processor.generate_kwargs` to `generate`, `stream_generate`, `batch_generate` or a
    `BatchGenerator`. It may serve any number of calls, with or without a draft model.

    With `max_new_tokens`, no answer is cut off by its length. Where the model's own does not fit,
    the call raises `BudgetOverrideError`. With `keep_overridden`, the budget ends that answer in
    time instead: it is then valid, but its values may be cut or made up.

    Where a prompt ends in the marker that opens the grammar's reasoning, its answer starts there.

    The new tokens are taken to be decoded by themselves. If you decode them with the prompt, set
    `after_prefix`: SentencePiece then keeps the first token's space.
    """

    _overridden: Mapping[int, Generation] = MappingProxyType({})

    @property
    def generate_kwargs(self) -> dict[str, Any]:
        """Keywords for the host's functions: this processor and its budget."""
        length = {} if self._budget is None else {"max_tokens": self._budget}
        return {"logits_processors": [self], **length}

    @property
    def overrides(self) -> dict[int, list[str]]:
        """The latest call's rows in which the budget overrode the model.

        Each has the JSON Pointers of the values that were cut or made up.
        """
        found = super().overrides
        for generation in self._overridden.values():
            found |= generation.overrides()
        return dict(sorted(found.items()))

    def message(self, prompt: Sequence[int], output: Sequence[int], row: int = 0) -> Message:
        """The message in the tokens that followed a prompt, their stop token included."""
        return self._messages(np.array([[*prompt, *output]], np.int64), len(prompt), row)[0]

    def __call__(self, tokens: mx.array, logits: mx.array) -> mx.array:
        """The logits, with minus infinity for each token that may not come next."""
        # In this order, the model runs while the mask is filled.
        mx.async_eval(tokens)
        mx.async_eval(logits)
        ids = np.array(tokens, np.int64)
        if step := Step.current():
            return self._step(step, ids, logits)
        rows = np.atleast_2d(ids)
        generation, self._overridden = self._continue_or_begin(rows), {}
        self._follow(generation, rows)
        return self._constrain(generation, logits)

    def _step(self, step: Step, ids: Rows, logits: mx.array) -> mx.array:
        sequences: dict[object, _Sequence] = step.sequence_scope.setdefault("maskwright state", {})
        if self not in sequences:
            sequences[self] = self._begin_sequence(step, ids)
        sequence = sequences[self]
        generation, output = sequence.generation, ids[sequence.output_start :]
        self._follow(generation, np.concatenate([sequence.prompt_end, output])[None])
        is_draft = generation.applies_budget and step.is_draft(output)
        logits = self._constrain(generation, logits, is_draft)
        if self._keeps_overridden:
            # A batch's sequences come and go, so only those with something to tell are kept.
            kept = step.call_scope.setdefault("maskwright overrides", WeakKeyDictionary())
            self._overridden = overridden = kept.setdefault(self, {})
            if generation.has_overridden():
                overridden[step.row or 0] = generation
        return logits

    def _begin_sequence(self, step: Step, ids: Rows) -> _Sequence:
        refuse_shorter(self._budget, step.max_tokens, "pass it **processor.generate_kwargs")
        prompt_end = step.prompt(ids)[-PROMPT_END:]
        generation = self._begin(prompt_end[None], is_watched=not step.has_drafts, row=step.row)
        drops_space = self._starts[0].grammar.vocabulary.drops_leading_space
        step.keep_leading_spaces(but_for_the_first_token=drops_space and not self._after_prefix)
        return _Sequence(generation, prompt_end, len(ids))

    def _masked(self, scores: mx.array, masks: Masks) -> mx.array:
        # To ask whether a row is empty would wait for the model. A banned token that is allowed
        # gets the least float instead, so it can be chosen only if there is no other.
        lifted = mx.maximum(scores, mx.finfo(scores.dtype).min)
        return mx.where(mx.array(to_flags(masks, scores.shape[1])), lifted, -mx.inf)
