"""The harness's timing loop and its records, for the Python packages."""

import gc
import json
import sys
from pathlib import Path
from time import perf_counter_ns
from typing import Any

from packages import ENGINES, Engine, Mask, Matcher, Vocabulary

import maskwright

Record = dict[str, Any]


def replay(matcher: Matcher, tokens: list[int], mask: Mask) -> Record:
    (fill, accept), steps = matcher, list[int]()
    for token in tokens:
        start = perf_counter_ns()
        try:
            fill()
            verdict = accept(token)
        except (ValueError, RuntimeError) as error:
            return {"steps": steps, "rejection": str(error)}
        end = perf_counter_ns()
        if verdict is False or not mask.item(token // 32) >> token % 32 & 1:
            return {"steps": steps, "rejection": "masked out or not accepted"}
        steps.append(end - start)
    return {"steps": steps, "rejection": None}


def measure(engine: Engine, case: Record, mask: Mask) -> Record:
    start = perf_counter_ns()
    try:
        grammar = engine.compile(case["source"]["JsonSchema"])
        engine.start(grammar).fill()
    except (ValueError, RuntimeError) as error:
        return {"Err": {"Refused": str(error)}}
    outcome: Record = {"first_mask": perf_counter_ns() - start}
    for label in ("valid", "invalid"):
        outcome[label] = [replay(engine.start(grammar), tokens, mask) for tokens in case[label]]
    return {"Ok": outcome}


def main(name: str, workload_path: str, first: str, end: str, results_path: str) -> None:
    workload = json.loads(Path(workload_path).read_bytes())
    vocabulary = Vocabulary.from_json(workload["vocabulary"])
    mask = maskwright.allocate_token_bitmask(1, vocabulary.size)
    # Or a collection would walk the whole workload inside some engine's step.
    gc.freeze()
    with open(results_path, "a", buffering=1, encoding="utf-8") as results:
        start = perf_counter_ns()
        engine = ENGINES[name](vocabulary, mask)
        print(json.dumps({"SetUp": perf_counter_ns() - start}), file=results)
        for case in workload["cases"][int(first) : int(end)]:
            print(json.dumps({"Schema": measure(engine, case, mask)}), file=results)


if __name__ == "__main__":
    main(*sys.argv[1:])
