"""Constrained generation in `llama-cpp-python`. Importing this needs that.

A bare logits processor is not safe in that package. It runs in a ctypes callback, whose exceptions
are swallowed while sampling goes on. It is dropped if the call has a `logit_bias`, and it is shown
drafts as if they were output. So this wraps `Llama.generate`, through which all text is made.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import llama_cpp

from ._native import CompiledGrammar, Message
from ._numpy import Logits, NumpyProcessor
from ._processor import refuse_shorter

__all__ = ["ConstrainedLlama"]


class ConstrainedLlama(llama_cpp.Llama):  # type: ignore[misc]
    """A view of a `Llama` whose completions, chats and streams all obey a grammar.

    It shares the model and its context, so it costs little to make. The `Llama` itself stays
    unconstrained. Compile the grammar for `Vocabulary.from_tokenizer(llama)`.

    With `max_new_tokens`, no answer is cut off by its length. Where the model's own does not fit,
    the call raises `BudgetOverrideError`. With `keep_overridden`, the budget ends that answer in
    time instead: it is then valid, but its values may be cut or made up.
    """

    __slots__ = ("_budget", "_llama", "_processor", "_stop_names")

    def __init__(
        self,
        llama: llama_cpp.Llama,
        grammar: CompiledGrammar,
        *,
        max_new_tokens: int | None = None,
        keep_overridden: bool = False,
    ) -> None:
        if isinstance(llama, ConstrainedLlama):
            raise TypeError("llama is constrained already: pass the Llama that it was made from")
        self.__dict__ = llama.__dict__  # type: ignore[misc]
        self._llama, self._budget = llama, max_new_tokens
        self._stop_names = {*map(grammar.vocabulary.token_bytes, grammar.vocabulary.stop_tokens)}
        # The host joins the tokens' bytes as they are, so a first token keeps its space.
        self._processor = NumpyProcessor(
            grammar,
            max_new_tokens=max_new_tokens,
            keep_overridden=keep_overridden,
            after_prefix=True,
        )

    def __del__(self) -> None:
        """Leave the model open: it is the `Llama`'s."""

    @property
    def overrides(self) -> dict[int, list[str]]:
        """If the budget overrode the latest answer, row 0 with the pointers of what it changed."""
        return self._processor.overrides

    def message(self) -> Message:
        """The latest answer so far, as reasoning, content and tool calls."""
        return self._processor.message()

    def create_completion(
        self,
        prompt: str | list[int],
        suffix: str | None = None,
        max_tokens: int | None = 16,
        *arguments: Any,
        **options: Any,
    ) -> Any:
        """As `Llama.create_completion`."""
        if max_tokens is not None and max_tokens > 0:
            refuse_shorter(self._budget, max_tokens, "pass max_tokens=None")
        # After an empty prompt, the host would drop a space from the start of the text.
        prompt = prompt if prompt or suffix else [self.token_bos()]
        # A chat adds its stop token's name as a stop string, which would cut a text that quotes it.
        if isinstance(stops := options.get("stop"), list):
            options["stop"] = [stop for stop in stops if stop.encode() not in self._stop_names]
        return super().create_completion(prompt, suffix, max_tokens, *arguments, **options)

    def generate(
        self,
        tokens: Sequence[int],
        *arguments: Any,
        logits_processor: Sequence[llama_cpp.LogitsProcessor] | None = None,
        grammar: llama_cpp.LlamaGrammar | None = None,
        **options: Any,
    ) -> Iterator[int]:
        """As `Llama.generate`, but it ends after the stop token."""
        if grammar is not None:
            # Where two grammars leave no token, llama.cpp aborts the process.
            raise ValueError(
                "the call has a grammar of its own, from grammar, response_format or tool_choice: "
                "leave that out, and compile it into this one"
            )
        processor, earlier = self._processor, llama_cpp.LogitsProcessorList(logits_processor or ())
        refuse_shorter(self._budget, self.n_ctx() - len(tokens), "raise n_ctx")
        generation, failures = processor.begin(list(tokens)), list[BaseException]()

        def mask(input_ids: Any, logits: Logits) -> Logits:
            try:
                return processor.mask(generation, earlier(input_ids, logits))
            except BaseException as failure:  # noqa: BLE001 (It is raised outside the callback.)
                failures.append(failure)
                return logits

        vocab = llama_cpp.llama_model_get_vocab(self.model)
        for token in self._llama.generate(tokens, *arguments, logits_processor=[mask], **options):
            if failures:
                break
            processor.accept(generation, token)
            is_last = generation.is_stopped()
            if llama_cpp.llama_vocab_is_eog(vocab, token) != is_last:
                raise ValueError(
                    f"the model and the grammar differ on whether token {token} ends the output: "
                    "compile the grammar for Vocabulary.from_tokenizer(llama)"
                )
            yield token
            if is_last:
                break
        if failures:
            raise failures.pop()

    def sample(self, *arguments: Any, **options: Any) -> NoReturn:
        """Refused, since a lone step does not say where the output begins."""
        raise TypeError("sample cannot be constrained: use generate")
