"""Follows the rows of one generation, as they are padded, reordered and drafted."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from ._errors import MatchError, MatchLimitError
from ._native import GrammarMatcher, allocate_token_bitmask

Rows = NDArray[np.int64]


class Generation:
    """A row's matcher depends only on its tokens, and the last step's matchers are a cache."""

    def __init__(self, starts: Sequence[GrammarMatcher], prompts: Rows) -> None:
        # A prompt's beams or samples are adjacent rows.
        copies = max(len(prompts) // len(starts), 1)
        self._starts = [start for start in starts for _ in range(copies)]
        is_one_each = np.array_equal(prompts[::copies].repeat(copies, axis=0), prompts)
        if len(self._starts) != len(prompts) or not (is_one_each or len(starts) == 1):
            raise ValueError(f"there are {len(starts)} grammars, but not one for each prompt")
        self._prompts = prompts.copy()
        self._rows = prompts[:0]
        self._previous: dict[tuple[GrammarMatcher, bytes], GrammarMatcher] = {}
        self.matchers: list[GrammarMatcher] = []

    def follow(self, rows: Rows) -> bool:
        """If each row is one of the last step's and one more token, give it that row's prompt."""
        earlier: dict[bytes, list[int]] = {}
        for index, row in enumerate(self._rows):
            earlier.setdefault(row.tobytes(), []).append(index)
        parents = []
        for row, start in zip(rows, chain(self._starts, repeat(None)), strict=False):
            if not (equals := earlier.get(row[:-1].tobytes())):
                return False
            parents.append(
                next((each for each in equals if self._starts[each] is start), equals[0])
            )
        self._starts = [self._starts[parent] for parent in parents]
        self._prompts = self._prompts[parents]
        return True

    def masks(self, rows: Rows) -> NDArray[np.int32]:
        """Move to these rows, and give their next masks."""
        prompt_length = self._prompts.shape[1]
        if not np.array_equal(rows[:, :prompt_length], self._prompts):
            raise ValueError(
                "the prompts changed within one call of generate: "
                "an assistant model must have the main model's tokenizer"
            )
        self._rows = rows.copy()
        outputs = list(zip(self._starts, rows[:, prompt_length:], strict=True))
        self.matchers = [self._after(start, output) for start, output in outputs]
        self._previous = {
            (start, output.tobytes()): matcher
            for (start, output), matcher in zip(outputs, self.matchers, strict=True)
        }
        width = max(start.grammar.vocabulary.logits_width for start in self._starts)
        masks = allocate_token_bitmask(len(rows), width)
        for mask, matcher in zip(masks, self.matchers, strict=True):
            if matcher.steps == rows.shape[1] - prompt_length:
                matcher.fill_next_token_bitmask(mask)
            else:
                _allow_only(matcher.stop_tokens, mask)
        return masks

    def _after(self, start: GrammarMatcher, output: Rows) -> GrammarMatcher:
        """The matcher of the output's valid prefix.

        What follows that is padding, a beam that had no allowed token left, or a wrong draft.
        """
        matcher = self._previous.get((start, output[:-1].tobytes()), start).clone()
        for token in output[matcher.steps :]:
            if matcher.is_stopped():
                break
            try:
                matcher.accept_token(token)
            except MatchLimitError:
                raise
            except MatchError:
                break
        return matcher


def _allow_only(tokens: list[int], mask: NDArray[np.int32]) -> None:
    mask.fill(0)
    for token in tokens:
        mask.view(np.uint32)[token // 32] |= np.uint32(1 << token % 32)
