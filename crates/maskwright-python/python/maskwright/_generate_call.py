"""What `generate` does not tell a processor: when it begins, its length and what it returns.

All of that is read from its frames on the stack, so nothing in `transformers` is patched.
"""

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any, Self

import torch
import transformers

from ._generation import Result, Rows


def _code(method: str) -> CodeType | None:
    function = getattr(transformers.GenerationMixin, method, None)
    return inspect.unwrap(function).__code__ if function else None


_GENERATE, _SAMPLE, _BEAM_SEARCH = _code("generate"), _code("_sample"), _code("_beam_search")
_KNOWN_LOOPS = {_SAMPLE, _code("_assisted_decoding"), _BEAM_SEARCH}


@dataclass(frozen=True)
class GenerateCall:
    """A call of `generate` that is under way. To keep one would keep the model's cache alive."""

    scope: dict[str, Any]
    """Its local variables. What is put there lives exactly as long as the call."""
    loop: FrameType
    """The decoding loop that it runs."""

    @classmethod
    def current(cls) -> Self | None:
        """The innermost call. The `generate` of an assistant model is a part of its caller's."""
        frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
        for callee in frames:
            if (frame := callee.f_back) and frame.f_code is _GENERATE:
                scope = frame.f_locals
                if not getattr(scope.get("generation_config"), "is_assistant", False):
                    return cls(scope, callee)
        return None

    @property
    def max_length(self) -> int | None:
        """The length, prompt included, at which it cuts the rows off."""
        return getattr(self.scope.get("prepared_stopping_criteria"), "max_length", None)

    @property
    def beams(self) -> int:
        return getattr(self.scope.get("generation_config"), "num_beams", None) or 1

    @property
    def can_be_watched(self) -> bool:
        """Whether `watch` knows its loop, which it does not for a `custom_generate`."""
        return self.loop.f_code in _KNOWN_LOOPS

    @property
    def is_decoded_with_prompt(self) -> bool:
        """Whether an older pipeline made it, which decodes whole rows and cuts the prompt off."""
        for frame, _ in traceback.walk_stack(self.loop):
            if frame.f_code.co_name == "_forward":
                postprocess = getattr(frame.f_locals.get("self"), "postprocess", None)
                return bool(postprocess and "prompt_length" in postprocess.__code__.co_varnames)
        return False

    def gives_away_scores(self, processor: object, caller: FrameType) -> bool:
        """Whether the processor gets scores that the loop made for it, and nothing reads again."""
        is_first = next(iter(self.scope.get("prepared_logits_processor", ())), None) is processor
        return (
            self.loop.f_code in (_SAMPLE, _BEAM_SEARCH)
            and is_first
            and caller.f_back is self.loop
            and not self.scope["generation_config"].output_logits
        )

    def stop_forcing_the_end(self) -> None:
        """Switch off `forced_eos_token_id`, whose cut would look like the model's own choice."""
        processors = self.loop.f_locals["logits_processor"]
        for index, processor in enumerate(processors):
            if isinstance(processor, transformers.ForcedEOSTokenLogitsProcessor):
                # The list is being run, so it must keep its length.
                processors[index] = lambda _, scores: scores

    def watch(self, max_length: int, on_step: Callable[[Result], None]) -> None:
        """End the rows at `max_length`, and pass on the `result` after each step.

        No processor runs after the last token, but the stopping criteria do.
        """
        criteria = self.loop.f_locals["stopping_criteria"]
        criteria[:] = [_Watcher(transformers.StoppingCriteriaList(criteria), max_length, on_step)]

    def result(self, is_done: torch.Tensor) -> Result:
        """What it returns if this step is the last, given the verdict of the stopping criteria."""
        state = dict(self.loop.f_locals)
        if self.loop.f_code is not _BEAM_SEARCH:
            return Result(to_rows(state["input_ids"]))
        # The search is about to make the same call, with its variables of the same names.
        state["next_token_hits_stopping_criteria"] = is_done.view(state["batch_size"], -1)
        rank = state["self"]._update_finished_beams
        rows, scores, *_ = rank(**{key: state[key] for key in inspect.signature(rank).parameters})
        count, length = state["num_return_sequences"], state["cur_len"] + 1
        penalty = (length - state["decoder_prompt_len"]) ** state["length_penalty"]
        return Result(
            to_rows(rows[:, :count, :length].flatten(0, 1)),
            scores[:, :count].flatten().tolist(),
            (state["running_beam_scores"] / penalty).flatten().tolist(),
            state["length_penalty"],
        )


def to_rows(ids: torch.Tensor) -> Rows:
    return ids.long().cpu().numpy()


@dataclass(eq=False)
class _Watcher(transformers.StoppingCriteria):
    criteria: transformers.StoppingCriteriaList
    max_length: int
    on_step: Callable[[Result], None]

    def __call__(self, input_ids: Any, scores: Any, **options: Any) -> Any:
        is_done = self.criteria(input_ids, scores, **options)
        is_done |= input_ids.shape[1] >= self.max_length
        if call := GenerateCall.current():
            try:
                self.on_step(call.result(is_done))
            except Exception:
                # Or else its reader, on another thread, would wait for ever.
                if streamer := call.scope.get("streamer"):
                    streamer.end()
                raise
        return is_done
