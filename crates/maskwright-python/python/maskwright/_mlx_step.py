"""What `mlx-lm` does not tell a processor: which sequence a step is of, and whether it is a draft.

The tokens cannot tell, since one prompt may be another with some of its output. All of that is read
from the frames on the stack.
"""

import inspect
import traceback
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any, Self

import numpy as np
from mlx_lm.generate import (
    BatchGenerator,
    GenerationBatch,
    generate_step,
    speculative_generate_step,
    stream_generate,
)

from ._generation import Rows

_PLAIN, _SPECULATIVE = generate_step.__code__, speculative_generate_step.__code__
_BATCHED, _BATCH_GENERATOR = GenerationBatch._step.__code__, BatchGenerator._next.__code__


@dataclass(frozen=True)
class Step:
    """One call of a processor. To keep it would keep the model's cache alive."""

    loop: FrameType
    """The decoding loop that makes it."""
    callee: FrameType
    """The function that the loop has called."""
    state: dict[str, Any]
    """The loop's local variables."""

    @classmethod
    def current(cls) -> Self | None:
        for callee, _ in traceback.walk_stack(inspect.currentframe()):
            if (loop := callee.f_back) is None:
                break
            if loop.f_code is _PLAIN or loop.f_code is _SPECULATIVE or loop.f_code is _BATCHED:
                return cls(loop, callee, loop.f_locals)
        return None

    @property
    def sequence_scope(self) -> dict[str, Any]:
        """What is put here lives exactly as long as the sequence."""
        return self.state if self.row is None else vars(self._own("_token_context"))

    @property
    def call_scope(self) -> dict[str, Any]:
        """What is put here lives exactly as long as all sequences of the call."""
        caller = None if self.row is None else self._caller(_BATCH_GENERATOR)
        return vars(caller["self"]) if caller else self.sequence_scope

    @property
    def row(self) -> int | None:
        """In a batch, the sequence's uid. Those count the prompts from zero."""
        return self._own("uids") if self.loop.f_code is _BATCHED else None

    @property
    def max_tokens(self) -> int | None:
        limit: int = self.state["max_tokens"] if self.row is None else self._own("max_tokens")
        return limit if limit >= 0 else None

    @property
    def has_drafts(self) -> bool:
        """Without them, the loop looks one token ahead, so a processor sees the last token too."""
        return self.loop.f_code is _SPECULATIVE

    def prompt(self, tokens: Rows) -> Rows:
        """The prompt, given the tokens of the first step. With drafts, those are just its last."""
        if self.loop.f_code is _PLAIN and self.state["prompt"].size == 0:
            raise ValueError(
                "mlx-lm runs no processor for the first token after an empty prompt: "
                "give a token for each of the input_embeddings"
            )
        if self.has_drafts and self.state["num_draft_tokens"] < 1:
            raise ValueError("mlx-lm hides the output from a processor if num_draft_tokens is 0")
        return np.array(self.state["prompt"], np.int64) if self.has_drafts else tokens

    def is_draft(self, output: Rows) -> bool:
        """Whether the logits are the draft model's, or follow a draft that is already rejected."""
        if not self.has_drafts:
            return False
        if self.callee.f_code.co_name == "_draft_generate":
            return True
        unconfirmed = output[self.state["ntoks"] :].tolist()
        return bool(unconfirmed != self.state["draft_tokens"][: len(unconfirmed)].tolist())

    def keep_leading_spaces(self, *, but_for_the_first_token: bool) -> None:
        """Make the text of `stream_generate` begin as the matcher reads it.

        Its detokenizer, which is this call's own, drops a space whenever it has no text yet, even
        for a byte-level tokenizer. So it is given some, which counts as handed out already.
        """
        caller = self._caller(stream_generate.__code__)
        if not caller or "text" not in vars(detokenizer := caller["detokenizer"]):
            return

        def add_token(token: int) -> None:
            if detokenizer.tokens or not but_for_the_first_token:
                del detokenizer.add_token
                if not detokenizer.text:
                    detokenizer.text, detokenizer.offset = " ", 1
            type(detokenizer).add_token(detokenizer, token)

        detokenizer.add_token = add_token

    def _own(self, name: str) -> Any:
        """This sequence's item in one of a batch's lists."""
        return getattr(self.state["self"], name)[self.state["e"]]

    def _caller(self, code: CodeType) -> dict[str, Any] | None:
        frames = (frame for frame, _ in traceback.walk_stack(self.loop))
        return next((frame.f_locals for frame in frames if frame.f_code is code), None)
