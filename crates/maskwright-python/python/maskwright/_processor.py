"""What the logits processors of all hosts share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from ._errors import BudgetOverrideError
from ._generation import Generation, Masks, Rows, to_flags
from ._native import CompiledGrammar, GrammarMatcher, Message, grammar_after_prompt
from ._types import Ids

# How many of a prompt's last tokens are searched for the marker that opens reasoning.
PROMPT_END = 256

Scores = TypeVar("Scores", bound=Any)


class Processor(ABC, Generic[Scores]):
    """A front tells this where a generation begins and what its rows are, and masks its arrays."""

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
    def overrides(self) -> dict[int, list[str]]:
        """The latest call's rows in which the budget overrode the model.

        Each has the JSON Pointers of the values that were cut or made up.
        """
        return self._latest.overrides() if self._latest else {}

    @property
    def matchers(self) -> list[GrammarMatcher]:
        """Forks of each row's matcher, as they were before the latest token was chosen."""
        return self._latest.forks() if self._latest else []

    @abstractmethod
    def _masked(self, scores: Scores, masks: Masks) -> Scores:
        """The scores, `[rows, width]`, under the masks. It may change them in place.

        An earlier ban, such as a least length, may leave a row no allowed token. The constraint
        then wins: those tokens all get the same finite score.
        """

    def _begin(
        self,
        prompts: Rows,
        *,
        is_watched: bool,
        after_prefix: bool = False,
        beams: int = 1,
        row: int | None = None,
    ) -> Generation:
        """It `is_watched` if `_check` will see the rows that the caller gets, last token and all.

        A `row` is one sequence of a batch whose others are followed apart.
        """
        after_prefix = after_prefix or self._after_prefix

        def start_after(start: GrammarMatcher, prompt: Rows) -> GrammarMatcher:
            opened = grammar_after_prompt(start.grammar, prompt[-PROMPT_END:].tolist())
            if opened is None and after_prefix == self._after_prefix:
                return start.clone()
            grammar, stop_tokens = opened or start.grammar, start.stop_tokens
            return self._start(grammar, stop_tokens=stop_tokens, after_prefix=after_prefix)

        starts = self._starts
        if row is not None and len(starts) > 1:
            if not 0 <= row < len(starts):
                raise ValueError(f"there are {len(starts)} grammars, but none for row {row}")
            starts = [starts[row]]
        # Where an override is an error, the budget need not touch the model's choices: a row either
        # stops in time or not. That is exact for samples too.
        applies_budget = self._budget is not None and (self._keeps_overridden or not is_watched)
        return Generation(
            starts,
            prompts,
            start_after,
            applies_budget=applies_budget,
            beams=beams,
            first_row=row or 0,
        )

    def _continue_or_begin(self, rows: Rows) -> Generation:
        """In a loop of the caller's own, there are only the tokens to go by."""
        if (latest := self._latest) and latest.follow(rows):
            return latest
        return self._begin(rows, is_watched=False)

    def _follow(self, generation: Generation, rows: Rows) -> None:
        """For a host with no beams and no padding, where each token that was masked is a fault."""
        self._latest = generation
        generation.move_to(rows)
        generation.refuse_strays()
        if not generation.applies_budget:
            self._check(generation)

    def _constrain(self, generation: Generation, scores: Scores, is_draft: bool = False) -> Scores:
        """The scores for the next token. What a draft prefers is not the model's choice."""
        masks, width = generation.masks(), scores.shape[1]
        if width < generation.logits_width and not to_flags(masks, width).any(axis=1).all():
            raise ValueError(
                f"the model's {width} logits hold no allowed token: "
                "the grammar was compiled for another vocabulary"
            )
        if generation.applies_budget and not is_draft:
            unbudgeted = generation.masks(without_budget=True)
            if not np.array_equal(masks, unbudgeted):
                # A budget only takes tokens away, so its masks can go on top.
                scores = self._masked(scores, unbudgeted)
                generation.note_preferred(scores.argmax(-1).tolist())
                self._check(generation)
        return self._masked(scores, masks)

    def _messages(self, rows: Rows, prompt_length: int, row: int | None = None) -> list[Message]:
        generation = self._begin(rows[:, :prompt_length], is_watched=True, row=row)
        generation.move_to(rows)
        return generation.messages()

    def _check(self, generation: Generation) -> None:
        if self._budget is None or self._keeps_overridden:
            return
        if not (overrides := generation.overrides()):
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


def refuse_shorter(budget: int | None, length: int | None, remedy: str) -> None:
    """Fail if a host stops after `length` new tokens, before the budget is spent."""
    if budget is not None and length is not None and length < budget:
        raise ValueError(
            f"the processor has a budget of {budget} tokens, but generate stops after {length}: "
            f"{remedy}"
        )
