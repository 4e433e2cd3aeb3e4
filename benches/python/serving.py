"""Times a batch's steps in vLLM's manager or SGLang's mask builder, for `benches/engines`."""

import argparse
import gc
import json
import logging
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median, quantiles
from time import perf_counter
from typing import Any

from llama_models.llama3.tokenizer import Tokenizer
from schedulers import ENGINES, NOTHING, OURS, Scheduler
from transformers import LlamaConfig, PreTrainedTokenizerFast
from transformers.integrations.tiktoken import convert_tiktoken_to_fast

Case = tuple[str, list[int]]


def write_model(folder: str) -> Any:
    """Llama 3's tokenizer, and a configuration that needs no weights."""
    convert_tiktoken_to_fast(Tokenizer.get_instance().model, folder)
    file = f"{folder}/tokenizer.json"
    tokenizer: Any = PreTrainedTokenizerFast(tokenizer_file=file, eos_token="<|eot_id|>")  # type: ignore[no-untyped-call]
    tokenizer.save_pretrained(folder)
    config = {"architectures": ["LlamaForCausalLM"], "eos_token_id": tokenizer.eos_token_id}
    LlamaConfig.from_dict(config | {"vocab_size": len(tokenizer)}).save_pretrained(folder)
    return tokenizer


def candidates(corpus: Path, seed: int, tokenizer: Any, steps: int) -> Iterator[Case]:
    """Schemas whose first valid instance lasts for all the steps."""
    paths = sorted(corpus.glob("*.json"))
    random.Random(seed).shuffle(paths)
    for path in paths:
        entry = json.loads(path.read_bytes())
        valid = [test["data"] for test in entry.get("tests", []) if test["valid"]]
        tokens = tokenizer.encode(json.dumps(valid[0], ensure_ascii=False)) if valid else []
        if len(tokens) > steps:
            yield json.dumps(entry["schema"]), tokens[: steps + 1]


def first_mask(scheduler: Scheduler, schema: str, tokens: list[int]) -> float | None:
    """The seconds from a request to its first mask, or `None` if the backend fails the case."""
    start = perf_counter()
    if (request := scheduler.add(schema)) is None:
        return None
    scheduler.fill([request])
    seconds = perf_counter() - start
    return seconds if all(scheduler.accept([request], [token]) for token in tokens) else None


def mean_step(scheduler: Scheduler, cases: list[Case]) -> float:
    """The first step is left out, since it belongs to the first mask."""
    scheduler.forget()
    requests, times = [scheduler.add(schema) for schema, _ in cases], []
    gc.collect()
    gc.freeze()
    for tokens in zip(*(tokens for _, tokens in cases), strict=True):
        start = perf_counter()
        scheduler.fill(requests)
        is_accepted = scheduler.accept(requests, tokens)
        times.append(perf_counter() - start)
        if not is_accepted:
            raise RuntimeError("a token was refused")
    return fmean(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("corpus", type=Path)
    for option, default in ("--batch", 256), ("--steps", 48), ("--rounds", 7), ("--seed", 0):
        parser.add_argument(option, type=int, default=default)
    arguments = parser.parse_args()
    logging.disable(logging.ERROR)

    with tempfile.TemporaryDirectory() as folder:
        tokenizer, engine = write_model(folder), ENGINES[arguments.engine]
        schedulers = {name: engine(name, folder, arguments.batch) for name in engine.BACKENDS}
        for scheduler in schedulers.values():
            first_mask(scheduler, '{"type": "object"}', [])  # It sets up the vocabulary.

    cases, firsts = list[Case](), list[dict[str, float]]()
    for case in candidates(arguments.corpus, arguments.seed, tokenizer, arguments.steps):
        times = {name: first_mask(each, *case) for name, each in schedulers.items()}
        passed = {name: time for name, time in times.items() if time is not None}
        if len(passed) == len(times):
            cases.append(case)
            firsts.append(passed)
        if len(cases) == arguments.batch:
            break
    rounds = [
        {name: mean_step(scheduler, cases) for name, scheduler in schedulers.items()}
        for _ in range(arguments.rounds)
    ]

    print(f"\n{arguments.engine}: {len(cases)} requests, {arguments.steps} steps\n")
    print("| Backend | Step | Above nothing | Ratio | First mask, median | p90 |")
    print("|---|---|---|---|---|---|")
    above = {name: median(each[name] - each[NOTHING] for each in rounds) for name in schedulers}
    for name in schedulers:
        step, first = median(each[name] for each in rounds), [each[name] for each in firsts]
        print(
            f"| {name} | {step * 1e3:.2f} ms | {above[name] * 1e3:.2f} ms "
            f"| {above[name] / above[OURS]:.1f}x "
            f"| {median(first) * 1e3:.2f} ms | {quantiles(first, n=10)[-1] * 1e3:.2f} ms |"
        )


if __name__ == "__main__":
    main()
