"""Counts a real model's valid answers: sampled in batches of 8, and with 4 beams."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

from maskwright import GrammarCompiler, Vocabulary
from maskwright.transformers import LogitsProcessor

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# For each case: a line of prompt, a line of schema and a blank line.
CASES = Path(__file__).parents[1] / "generate/src/bin/evaluate/cases.txt"
BATCH = 8
MAX_NEW_TOKENS = 128

Case = tuple[str, str]


class Chat:
    def __init__(self) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
        self.model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
        self.compiler = GrammarCompiler(Vocabulary.from_tokenizer(self.tokenizer, self.model))

    def answer(self, cases: list[Case], **options: Any) -> list[str]:
        """One answer to each case, or as many as `options` asks for."""
        chats = [
            [{"role": "user", "content": f"Answer in JSON, under this schema: {schema}\n\n{ask}"}]
            for ask, schema in cases
        ]
        prompts = self.tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
        )
        grammars = [self.compiler.compile_json_schema(schema) for _, schema in cases]
        processor = LogitsProcessor(grammars, max_new_tokens=MAX_NEW_TOKENS)
        output = self.model.generate(
            **prompts, logits_processor=[processor], max_new_tokens=MAX_NEW_TOKENS, **options
        )
        answers = output[:, prompts["input_ids"].shape[1] :]
        return list(self.tokenizer.batch_decode(answers, skip_special_tokens=True))


def is_valid(answer: str, schema: str) -> bool:
    formats = Draft202012Validator.FORMAT_CHECKER
    try:
        value = json.loads(answer)
    except ValueError:
        return False
    return Draft202012Validator(json.loads(schema), format_checker=formats).is_valid(value)


def evaluate(chat: Chat, name: str, cases: list[Case], **options: Any) -> bool:
    verdicts = []
    for first in range(0, len(cases), BATCH):
        batch = cases[first : first + BATCH]
        answers = chat.answer(batch, **options)
        for row, answer in enumerate(answers):
            verdicts.append(is_valid(answer, batch[row * len(batch) // len(answers)][1]))
            print("valid  " if verdicts[-1] else "INVALID", repr(answer), flush=True)
    print(f"{name}: {sum(verdicts)} valid of {len(verdicts)}\n")
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50, help="how many cases to sample")
    parser.add_argument("--beam-cases", type=int, default=8, help="how many to search with beams")
    args = parser.parse_args()
    lines = list(filter(None, CASES.read_text(encoding="utf-8").splitlines()))
    cases = list(zip(lines[::2], lines[1::2], strict=True))

    set_seed(0)
    chat = Chat()
    sampled = evaluate(chat, "Sampling", cases[: args.cases], do_sample=True, top_k=0)
    beams = evaluate(chat, "4 beams", cases[: args.beam_cases], num_beams=4, num_return_sequences=4)
    sys.exit(0 if sampled and beams else 1)


if __name__ == "__main__":
    main()
