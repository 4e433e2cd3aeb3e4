"""Follows the rows of one generation, as they are padded, reordered and drafted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from ._errors import MatchError, MatchLimitError
from ._native import GrammarMatcher, Message, allocate_token_bitmask

Rows = NDArray[np.int64]
Masks = NDArray[np.int32]


@dataclass(frozen=True)
class Result:
    """What the caller gets if the latest step is the last."""

    rows: Rows
    scores: Sequence[float] = ()
    """Those of the rows, in a beam search."""
    running_scores: Sequence[float] = ()
    """Those of the beams that the step began with, had they ended with it at no cost."""
    length_penalty: float = 1


class Generation:
    """A row's matcher depends only on its tokens, and the last step's matchers are a cache.

    `start_after` makes the matcher that a prompt begins with, from that prompt's item of `starts`.
    Unless it `applies_budget`, its masks are those of the constraint alone. `overrides`
    counts the rows from `first_row`.
    """

    def __init__(
        self,
        starts: Sequence[GrammarMatcher],
        prompts: Rows,
        start_after: Callable[[GrammarMatcher, Rows], GrammarMatcher],
        *,
        applies_budget: bool,
        beams: int = 1,
        first_row: int = 0,
    ) -> None:
        # A prompt's beams or samples are adjacent rows.
        copies = max(len(prompts) // len(starts), 1)
        is_one_each = np.array_equal(prompts[::copies].repeat(copies, axis=0), prompts)
        if len(starts) * copies != len(prompts) or not (is_one_each or len(starts) == 1):
            raise ValueError(f"there are {len(starts)} grammars, but not one for each prompt")
        # Only a search's beams share a start, so a start and an output stand for one sequence.
        forks = [
            start_after(starts[row // copies], prompts[row])
            for row in range(0, len(prompts), beams)
        ]
        self._starts = [forks[row // beams] for row in range(len(prompts))]
        self._prompts = prompts.copy()
        self.rows = prompts[:0]
        self._previous: dict[tuple[GrammarMatcher, bytes], GrammarMatcher] = {}
        self._matchers: list[GrammarMatcher] = []
        # The outputs after which the budget took away the token that the model preferred.
        self._overridden: set[tuple[GrammarMatcher, bytes]] = set()
        # The score and the output of each search's best beam among those.
        self._best_overridden: dict[GrammarMatcher, tuple[float, Rows]] = {}
        self._result: Result | None = None
        self._first_row = first_row
        self.applies_budget = applies_budget
        self.logits_width = max(start.grammar.vocabulary.logits_width for start in starts)

    def follow(self, rows: Rows) -> bool:
        """If each row is one of the last step's and one more token, give it that row's prompt."""
        earlier: dict[bytes, list[int]] = {}
        for index, row in enumerate(self.rows):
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

    def move_to(self, rows: Rows) -> None:
        if not np.array_equal(rows[:, : self._prompts.shape[1]], self._prompts):
            raise ValueError(
                "the prompts changed within one call of generate: "
                "an assistant model must have the main model's tokenizer"
            )
        self.rows = rows.copy()
        outputs = self._outputs(self.rows)
        self._matchers = [self._after(start, output) for start, output in outputs]
        self._previous = {
            (start, output.tobytes()): matcher
            for (start, output), matcher in zip(outputs, self._matchers, strict=True)
        }

    def refuse_strays(self) -> None:
        """Raise the matcher's error if a row has a token that is not allowed, before its stop."""
        for row, matcher in zip(self.rows, self._matchers, strict=True):
            if not self._is_live(matcher) and not matcher.is_stopped():
                matcher.accept_token(row[self._prompts.shape[1] + matcher.steps])

    def is_stopped(self) -> bool:
        return all(matcher.is_stopped() for matcher in self._matchers)

    def masks(self, *, without_budget: bool = False) -> Masks:
        """Each row's next mask."""
        masks = allocate_token_bitmask(len(self.rows), self.logits_width)
        for mask, matcher in zip(masks, self._matchers, strict=True):
            if self._is_live(matcher):
                source = matcher.without_budget() if without_budget else matcher
                source.fill_next_token_bitmask(mask)
            else:
                _allow_only(matcher.stop_tokens, mask)
        return masks

    def note_preferred(self, tokens: list[int]) -> None:
        """Take each row's best token without the budget. A model's replaces its assistant's."""
        rows = zip(self._outputs(self.rows), self._matchers, tokens, strict=True)
        for (start, output), matcher, token in rows:
            if self._is_live(matcher) and not matcher.allows_token(token):
                self._overridden.add((start, output.tobytes()))
            else:
                self._overridden.discard((start, output.tobytes()))

    def note_result(self, result: Result) -> None:
        self._result = result
        beams = zip(self._outputs(self.rows), self._matchers, result.running_scores, strict=False)
        for (start, output), matcher, score in beams:
            length = len(output) + 1
            if self.applies_budget:
                is_overridden = (start, output.tobytes()) in self._overridden
            elif is_overridden := length == start.remaining_tokens and not matcher.can_stop():
                # It is cut off here. With more tokens, it might have ended at no further cost.
                whole = len(output) + len(matcher.completion_tokens())
                score *= (length / whole) ** result.length_penalty
            best = self._best_overridden.get(start)
            if is_overridden and (not best or score > best[0]):
                self._best_overridden[start] = score, output

    def has_overridden(self) -> bool:
        """Whether the budget has taken away a preferred token, in any row that it has seen."""
        return bool(self._overridden)

    def overrides(self) -> dict[int, list[str]]:
        """The pointers of what the budget cuts or makes up, for each row where it overrides."""
        found, result = {}, self._result or Result(self.rows)
        for row, (start, output) in enumerate(self._outputs(result.rows)):
            if not self.applies_budget:
                steps = [_advance(start.clone(), output).steps] if _runs_out(start, output) else []
            else:
                steps = self._overridden_steps(start, output)
            # A beam that the budget left alone may have won because it spoilt a better one.
            if (best := self._best_overridden.get(start)) and best[0] > result.scores[row]:
                steps.append(_shared_length(best[1], output))
            if steps:
                matcher = _advance(start.clone(), output)
                matcher.accept_tokens(matcher.completion_tokens())
                values = matcher.json_values_since(min(steps))
                found[self._first_row + row] = [value.pointer for value in values]
        return found

    def forks(self) -> list[GrammarMatcher]:
        """Of each row's matcher, with the budget if that has room for the row."""
        forks = []
        for (start, output), matcher in zip(self._outputs(self.rows), self._matchers, strict=True):
            if matcher.remaining_tokens is None and start.remaining_tokens is not None:
                budgeted = _advance(start.clone(), output)
                matcher = budgeted if budgeted.steps == matcher.steps else matcher
            forks.append(matcher.clone())
        return forks

    def messages(self) -> list[Message]:
        return [matcher.message() for matcher in self._matchers]

    def _overridden_steps(self, start: GrammarMatcher, output: Rows) -> list[int]:
        steps = range(len(output) + 1) if self._overridden else ()
        return [step for step in steps if (start, output[:step].tobytes()) in self._overridden]

    def _outputs(self, rows: Rows) -> list[tuple[GrammarMatcher, Rows]]:
        """Each row's start and its new tokens. Fewer beams may be returned than run."""
        return [
            (self._starts[index * len(self._starts) // len(rows)], row[self._prompts.shape[1] :])
            for index, row in enumerate(rows)
        ]

    def _is_live(self, matcher: GrammarMatcher) -> bool:
        return bool(matcher.steps == self.rows.shape[1] - self._prompts.shape[1])

    def _after(self, start: GrammarMatcher, output: Rows) -> GrammarMatcher:
        if parent := self._previous.get((start, output[:-1].tobytes())):
            return _advance(parent.clone(), output)
        # After a draft, to go back a few tokens is quicker than to read the whole output again.
        for (origin, tokens), known in self._previous.items():
            if origin is start:
                fork, shared = (
                    known.clone(),
                    _shared_length(np.frombuffer(tokens, np.int64), output),
                )
                fork.rollback(max(fork.steps - shared, 0))
                return _advance(fork, output)
        return _advance(start.clone() if self.applies_budget else start.without_budget(), output)


def to_flags(masks: Masks, width: int) -> NDArray[np.bool_]:
    """Whether each of `width` tokens is allowed, for each row."""
    return np.unpackbits(masks.view(np.uint8), axis=1, count=width, bitorder="little").view(bool)


def _runs_out(start: GrammarMatcher, output: Rows) -> bool:
    """Whether an output that ignored the budget has spent all of it, and has not stopped."""
    budget = start.remaining_tokens
    if budget is None or len(output) < budget:
        return False
    unbudgeted = _advance(start.without_budget(), output[:budget])
    return unbudgeted.steps == budget and not unbudgeted.is_stopped()


def _advance(matcher: GrammarMatcher, output: Rows) -> GrammarMatcher:
    """Take the matcher on to the end of the output's valid prefix.

    What follows that is padding, a beam that had no allowed token left, or a wrong draft.
    """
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


def _shared_length(one: Rows, other: Rows) -> int:
    length = min(len(one), len(other))
    return int(np.flatnonzero(one[:length] != other[:length]).min(initial=length))


def _allow_only(tokens: list[int], mask: Masks) -> None:
    mask.fill(0)
    for token in tokens:
        mask.view(np.uint32)[token // 32] |= np.uint32(1 << token % 32)
