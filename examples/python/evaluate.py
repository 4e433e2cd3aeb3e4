"""Checks a real model's answers: that they are valid, and that a budget changes none in secret."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline, set_seed

from maskwright import BudgetOverrideError, GrammarCompiler, Vocabulary
from maskwright.transformers import LogitsProcessor

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# For each case: a line of prompt, a line of schema and a blank line.
CASES = Path(__file__).parents[1] / "generate/evaluate/src/cases.txt"
BATCH = 8
MAX_NEW_TOKENS = 128

Case = tuple[str, str]


def record(**properties: object) -> str:
    return json.dumps({"type": "object", "properties": properties, "required": [*properties]})


AMOUNT = (
    "What is the amount? The invoice is for 1284500 dollars.",
    record(amount={"type": "integer"}),
)
CLAIM = (
    (
        "Copy this into JSON. Reasoning: The claim is a fraud, because the photos are forged and "
        "the car was sold last year. Verdict: reject_as_fraud"
    ),
    record(reasoning={"type": "string"}, verdict={"enum": ["approve", "reject_as_fraud"]}),
)
# A case, a budget too small for its answer, what that makes of the answer, and the values at fault.
WRONG_ANSWERS = [
    (AMOUNT, 6, '"amount":1}', ["/amount"]),
    (CLAIM, 24, '"verdict":"approve"', ["/reasoning", "/verdict"]),
]
FITS_ANY_BUDGET = ("Is ice cold?", '{"type": "boolean"}')


class Chat:
    def __init__(self) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
        self.model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
        self.pipeline: Any = pipeline("text-generation", self.model, tokenizer=self.tokenizer)
        self.compiler = GrammarCompiler(Vocabulary.from_tokenizer(self.tokenizer, self.model))

    def processor(
        self, cases: list[Case], budget: int | None, *, keep: bool = False
    ) -> LogitsProcessor:
        grammars = [self.compiler.compile_json_schema(schema) for _, schema in cases]
        return LogitsProcessor(grammars, max_new_tokens=budget, keep_overridden=keep)

    def tokens(self, cases: list[Case], processor: LogitsProcessor, **options: Any) -> Any:
        """One answer to each case, or as many as `options` asks for."""
        prompts = self.tokenizer.apply_chat_template(
            [messages(case) for case in cases],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
            return_dict=True,
        )
        output = self.model.generate(**prompts, **processor.generate_kwargs, **options)
        return output[:, prompts["input_ids"].shape[1] :]

    def answer(self, cases: list[Case], processor: LogitsProcessor, **options: Any) -> list[str]:
        tokens = self.tokens(cases, processor, **options)
        return list(self.tokenizer.batch_decode(tokens, skip_special_tokens=True))


def messages(case: Case) -> list[dict[str, str]]:
    ask, schema = case
    return [{"role": "user", "content": f"Answer in JSON, under this schema: {schema}\n\n{ask}"}]


def is_valid(answer: str, schema: str) -> bool:
    formats = Draft202012Validator.FORMAT_CHECKER
    try:
        value = json.loads(answer)
    except ValueError:
        return False
    return Draft202012Validator(json.loads(schema), format_checker=formats).is_valid(value)


def are_valid(chat: Chat, name: str, cases: list[Case], **options: Any) -> bool:
    verdicts, overridden = [], 0
    for first in range(0, len(cases), BATCH):
        batch = cases[first : first + BATCH]
        processor = chat.processor(batch, MAX_NEW_TOKENS, keep=True)
        answers = chat.answer(batch, processor, **options)
        overridden += len(processor.overrides)
        for row, answer in enumerate(answers):
            verdicts.append(is_valid(answer, batch[row * len(batch) // len(answers)][1]))
            print("valid  " if verdicts[-1] else "INVALID", repr(answer), flush=True)
    print(f"{name}: {sum(verdicts)} valid of {len(verdicts)}, {overridden} overridden\n")
    return all(verdicts)


def overrides_raised(call: Callable[[], object]) -> dict[int, list[str]]:
    try:
        call()
    except BudgetOverrideError as error:
        return error.overrides
    return {}


def wrong_answers_raise(chat: Chat, count: int) -> bool:
    verdicts = []
    for case, budget, wrong, pointers in WRONG_ANSWERS[:count]:
        [kept] = chat.answer([case], chat.processor([case], budget, keep=True))
        print(f"Kept, with {budget} tokens: {kept!r}")
        verdicts.append(wrong in kept)

        batch = [FITS_ANY_BUDGET, case]
        alone, batched = chat.processor([case], budget), chat.processor(batch, budget)
        ways: list[tuple[str, int, Callable[[], object]]] = [
            ("a batch", 1, partial(chat.answer, batch, batched)),
            ("a pipeline", 0, partial(chat.pipeline, messages(case), **alone.generate_kwargs)),
            ("4 beams", 0, partial(chat.answer, [case], alone, num_beams=4)),
        ]
        for name, row, call in ways:
            raised = overrides_raised(call)
            verdicts.append(raised == {row: pointers})
            print("raised" if verdicts[-1] else "WRONG ", f"in {name}: {raised}", flush=True)
    print()
    return all(verdicts)


def unchanged_answers_pass(chat: Chat, cases: list[Case]) -> bool:
    """Gives each greedy answer exactly the tokens that it takes without a budget."""
    verdicts, finished, narrowed = [], 0, 0
    for case in cases:
        [free] = chat.tokens([case], chat.processor([case], None), max_new_tokens=256).tolist()
        has_stopped = free[-1] in chat.compiler.vocabulary.stop_tokens
        try:
            answer = chat.tokens([case], chat.processor([case], len(free))).tolist()
        except BudgetOverrideError:
            answer = None
        keeper = chat.processor([case], len(free), keep=True)
        is_unchanged = chat.tokens([case], keeper).tolist() == [free]
        verdicts.append(
            answer == ([free] if has_stopped else None) and is_unchanged != bool(keeper.overrides)
        )
        finished += has_stopped
        narrowed += is_unchanged and keeper.matchers[0].was_cut_short()
        print("right" if verdicts[-1] else "WRONG", repr(chat.tokenizer.decode(free)), flush=True)
    print(
        f"With no token to spare: {sum(verdicts)} right of {len(verdicts)}, of which {finished} "
        f"must pass and the rest never end. was_cut_short() is true for {narrowed} unchanged ones."
    )
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50, help="how many cases to sample")
    parser.add_argument("--beam-cases", type=int, default=8, help="how many to search with beams")
    parser.add_argument(
        "--wrong-cases", type=int, default=2, help="how many to give too few tokens"
    )
    parser.add_argument("--tight-cases", type=int, default=52, help="how many to give just enough")
    args = parser.parse_args()
    lines = list(filter(None, CASES.read_text(encoding="utf-8").splitlines()))
    cases = list(zip(lines[::2], lines[1::2], strict=True))

    set_seed(0)
    chat = Chat()
    verdicts = [
        are_valid(chat, "Sampling", cases[: args.cases], do_sample=True, top_k=0),
        are_valid(chat, "4 beams", cases[: args.beam_cases], num_beams=4, num_return_sequences=4),
        wrong_answers_raise(chat, args.wrong_cases),
        unchanged_answers_pass(chat, [*cases, AMOUNT, CLAIM][: args.tight_cases]),
    ]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
