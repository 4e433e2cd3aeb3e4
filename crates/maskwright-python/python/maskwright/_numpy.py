"""The processor for NumPy logits and one sequence."""

import numpy as np
from numpy.typing import NDArray

from ._generation import Generation, Masks
from ._logits import apply_token_bitmask
from ._native import Message
from ._processor import PROMPT_END, Processor

Logits = NDArray[np.float32]


class NumpyProcessor(Processor[Logits]):
    """For a host that reports each token that it chooses."""

    def begin(self, prompt: list[int]) -> Generation:
        rows = np.array([prompt[-PROMPT_END:]], np.int64)
        generation = self._begin(rows, is_watched=True)
        self._follow(generation, rows)
        return generation

    def mask(self, generation: Generation, logits: Logits) -> Logits:
        """A copy of one row of logits, with minus infinity for each token that may not be next."""
        masked: Logits = self._constrain(generation, np.array(logits)[None])[0]
        return masked

    def accept(self, generation: Generation, token: int) -> None:
        self._follow(generation, np.append(generation.rows, [[token]], axis=1))

    def message(self) -> Message:
        return self._latest.messages()[0] if self._latest else Message()

    def _masked(self, scores: Logits, masks: Masks) -> Logits:
        apply_token_bitmask(scores, masks)
        if scores.max() <= np.finfo(scores.dtype).min:
            scores.fill(0)
            apply_token_bitmask(scores, masks)
        return scores
