"""A logits processor for `generate` in `transformers`. Importing this needs that and torch."""

import sys
from functools import partial
from typing import Any

import torch
import transformers

from ._generate_call import GenerateCall, to_rows
from ._generation import Generation, Masks, Result, Rows
from ._logits import apply_token_bitmask
from ._native import Message
from ._processor import Processor, refuse_shorter

__all__ = ["LogitsProcessor"]


class LogitsProcessor(Processor[torch.Tensor], transformers.LogitsProcessor):
    """Makes what `generate` writes obey a grammar, or one grammar for each prompt of the batch.

    Pass it as `generate(..., **processor.generate_kwargs)`. It may serve any number of calls, on
    any threads.

    With `max_new_tokens`, no returned row is cut off by its length. Where the model's own answer
    does not fit, `generate` raises `BudgetOverrideError`. With `keep_overridden`, the budget ends
    that answer in time instead: it is then valid, but its values may be cut or made up.

    Where a prompt ends in the marker that opens the grammar's reasoning, its row starts there.

    The new tokens are taken to be decoded by themselves. If you decode them with the prompt, set
    `after_prefix`: SentencePiece then keeps the first token's space. A pipeline needs no setting.
    """

    @property
    def generate_kwargs(self) -> dict[str, Any]:
        """Keywords for `generate` or a pipeline: this processor, its budget and its stop tokens."""
        own = {"max_new_tokens": self._budget, "eos_token_id": self._own_stop_tokens}
        return {
            "logits_processor": transformers.LogitsProcessorList([self]),
            # Continuous batching drops processors without a word, but it refuses this keyword.
            "stopping_criteria": transformers.StoppingCriteriaList(),
            **{name: value for name, value in own.items() if value is not None},
        }

    def messages(self, sequences: torch.Tensor, prompt_length: int) -> list[Message]:
        """Each row's message, given the rows that `generate` returned and where its prompts end."""
        rows = to_rows(sequences)
        if rows.ndim != 2 or not 0 <= prompt_length <= rows.shape[1]:
            raise ValueError(
                f"expected rows of at least {prompt_length} tokens, not the shape {rows.shape}"
            )
        return self._messages(rows, prompt_length)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """The scores, with minus infinity for each token that may not come next."""
        rows, call = to_rows(input_ids), GenerateCall.current()
        generation = self._generation_of(call, rows) if call else self._continue_or_begin(rows)
        self._latest = generation
        generation.move_to(rows)
        if not (call and call.gives_away_scores(self, sys._getframe(1))):
            scores = scores.clone(memory_format=torch.contiguous_format)
        return self._constrain(generation, scores.contiguous())

    def _generation_of(self, call: GenerateCall, rows: Rows) -> Generation:
        # The tokens cannot tell that a call has begun: a prompt may be the last output, and an
        # assistant's drafts go back and forth.
        generations: dict[object, Generation] = call.scope.setdefault("maskwright state", {})
        if self not in generations:
            generations[self] = self._begin_call(call, rows)
        return generations[self]

    def _begin_call(self, call: GenerateCall, prompts: Rows) -> Generation:
        if call.max_length is not None:
            length = call.max_length - prompts.shape[1]
            refuse_shorter(self._budget, length, "pass it **processor.generate_kwargs")
        generation = self._begin(
            prompts,
            is_watched=call.can_be_watched,
            after_prefix=call.is_decoded_with_prompt,
            beams=call.beams,
        )
        if self._budget is not None and call.can_be_watched:
            call.stop_forcing_the_end()
            call.watch(prompts.shape[1] + self._budget, partial(self._after_step, generation))
        return generation

    def _after_step(self, generation: Generation, result: Result) -> None:
        generation.note_result(result)
        self._check(generation)

    def _masked(self, scores: torch.Tensor, masks: Masks) -> torch.Tensor:
        apply_token_bitmask(scores, masks)
        # `remove_invalid_values` turns minus infinity into the least float.
        is_empty = scores.amax(dim=-1, keepdim=True) <= torch.finfo(scores.dtype).min
        if is_empty.any():
            apply_token_bitmask(scores.masked_fill_(is_empty, 0), masks)
        return scores
