"""A logits processor for `generate` in `transformers`. Importing this needs that and torch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from ._errors import BudgetOverrideError
from ._generate_call import GenerateCall, to_rows
from ._generation import Generation, Masks, Result, Rows
from ._logits import apply_token_bitmask
from ._native import CompiledGrammar, GrammarMatcher, Message, grammar_after_prompt
from ._types import Ids

__all__ = ["LogitsProcessor"]

# How many of a prompt's last tokens are searched for the marker that opens reasoning.
_PROMPT_END = 256


class LogitsProcessor(transformers.LogitsProcessor):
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

    def __init__(
        self,
        grammar: CompiledGrammar | Sequence[CompiledGrammar],
        *,
        max_new_tokens: int | None = None,
        stop_tokens: Ids | None = None,
        keep_overridden: bool = False,
        after_prefix: bool = False,
    ) -> None:
        grammars = grammar if isinstance(grammar, Sequence) else [grammar]
        if not grammars:
            raise ValueError("no grammar was given")
        if keep_overridden and max_new_tokens is None:
            raise ValueError("keep_overridden needs max_new_tokens")
        self._start = partial(GrammarMatcher, token_budget=max_new_tokens)
        self._starts = [
            self._start(each, stop_tokens=stop_tokens, after_prefix=after_prefix)
            for each in grammars
        ]
        self._budget = max_new_tokens
        self._after_prefix = after_prefix
        self._own_stop_tokens = None if stop_tokens is None else self._starts[0].stop_tokens
        self._keeps_overridden = keep_overridden
        self._latest: Generation | None = None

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

    @property
    def overrides(self) -> dict[int, list[str]]:
        """The latest call's rows in which the budget overrode the model.

        Each has the JSON Pointers of the values that were cut or made up.
        """
        return self._latest.overrides() if self._latest else {}

    @property
    def matchers(self) -> list[GrammarMatcher]:
        """Forks of each row's matcher, as they were before the latest token was chosen."""
        return self._latest.forks() if self._latest else []

    def messages(self, sequences: torch.Tensor, prompt_length: int) -> list[Message]:
        """Each row's message, given the rows that `generate` returned and where its prompts end."""
        rows = to_rows(sequences)
        if rows.ndim != 2 or not 0 <= prompt_length <= rows.shape[1]:
            raise ValueError(
                f"expected rows of at least {prompt_length} tokens, not the shape {rows.shape}"
            )
        generation = self._new_generation(rows[:, :prompt_length], self._keeps_overridden)
        generation.move_to(rows)
        return generation.messages()

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """The scores, with minus infinity for each token that may not come next."""
        rows = to_rows(input_ids)
        self._latest = generation = self._generation_of(rows)
        generation.move_to(rows)
        masks = generation.masks()
        if generation.applies_budget:
            unbudgeted = generation.masks(without_budget=True)
            if not np.array_equal(masks, unbudgeted):
                generation.note_preferred(_masked(scores, unbudgeted).argmax(dim=-1).tolist())
                self._check(generation)
        return _masked(scores, masks)

    def _generation_of(self, rows: Rows) -> Generation:
        call = GenerateCall.current()
        if call is None:
            # In a loop of the caller's own, there are only the tokens to go by.
            if (latest := self._latest) and latest.follow(rows):
                return latest
            return self._new_generation(rows, self._budget is not None)
        # The tokens cannot tell that a call has begun: a prompt may be the last output, and an
        # assistant's drafts go back and forth.
        generations: dict[object, Generation] = call.scope.setdefault("maskwright state", {})
        if self not in generations:
            generations[self] = self._begin(call, rows)
        return generations[self]

    def _begin(self, call: GenerateCall, prompts: Rows) -> Generation:
        if self._budget is None:
            return self._new_generation(prompts, False, call)
        max_length = prompts.shape[1] + self._budget
        if call.max_length is not None and call.max_length < max_length:
            raise ValueError(
                f"the processor has a budget of {self._budget} tokens, but generate stops after "
                f"{call.max_length - prompts.shape[1]}: pass it **processor.generate_kwargs"
            )
        # Where an override is an error, the budget need not touch the model's choices: a row either
        # stops in time or not. That is exact for samples too.
        applies_budget = self._keeps_overridden or not call.can_be_watched
        generation = self._new_generation(prompts, applies_budget, call)
        if call.can_be_watched:
            call.stop_forcing_the_end()
            call.watch(max_length, partial(self._after_step, generation))
        return generation

    def _new_generation(
        self, prompts: Rows, applies_budget: bool, call: GenerateCall | None = None
    ) -> Generation:
        after_prefix = self._after_prefix or bool(call and call.is_decoded_with_prompt)

        def start_after(start: GrammarMatcher, prompt: Rows) -> GrammarMatcher:
            opened = grammar_after_prompt(start.grammar, prompt[-_PROMPT_END:].tolist())
            if opened is None and after_prefix == self._after_prefix:
                return start.clone()
            grammar, stop_tokens = opened or start.grammar, start.stop_tokens
            return self._start(grammar, stop_tokens=stop_tokens, after_prefix=after_prefix)

        beams = call.beams if call else 1
        return Generation(
            self._starts, prompts, start_after, applies_budget=applies_budget, beams=beams
        )

    def _after_step(self, generation: Generation, result: Result) -> None:
        generation.note_result(result)
        self._check(generation)

    def _check(self, generation: Generation) -> None:
        if self._keeps_overridden or not (overrides := generation.overrides()):
            return
        row, pointers = next(iter(overrides.items()))
        values = ", ".join(pointer or "the whole value" for pointer in pointers) or "its end"
        error = BudgetOverrideError(
            f"the model's answer in row {row} does not fit in {self._budget} tokens, and the "
            f"budget could cut or make up {values}: raise max_new_tokens, or pass "
            "keep_overridden=True to take an answer that is valid but may be wrong"
        )
        error.row, error.pointers, error.overrides = row, pointers, overrides
        raise error


def _masked(scores: torch.Tensor, masks: Masks) -> torch.Tensor:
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


def _is_empty(scores: torch.Tensor) -> torch.Tensor:
    # `remove_invalid_values` turns minus infinity into the least float.
    return scores.amax(dim=-1) <= torch.finfo(scores.dtype).min
