"""Times a list of tools in each format, for `benches/tools`. It prints the times as JSON."""

import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter_ns
from typing import Any

import llguidance
import xgrammar
from engines import Llguidance, Mask, Maskwright, Matcher, Vocabulary, Xgrammar

import maskwright

Tools = list[dict[str, Any]]
Start = Callable[[], Matcher]

RUNS = 3

# llguidance has no styles, so it takes only this format, whose arguments are JSON.
JSON_FORM = "qwen_3"
NOT_IN_XGRAMMAR = {"lfm2"}


def ours(engine: Maskwright, tools: Tools, format: str, reads_back: bool) -> Start:
    calls = maskwright.ToolCalls(tools).constraint(maskwright.ToolFormat.named(format))
    grammar = engine.compiler.compile(calls)

    def start() -> Matcher:
        matcher = maskwright.GrammarMatcher(grammar)
        fill, accept = matcher.fill_next_token_bitmask, matcher.accept_token
        take, mask = matcher.take_message_delta, engine.mask

        def accept_and_read(token: int) -> None:
            accept(token)
            take()

        return Matcher(lambda: fill(mask), accept_and_read)

    return start if reads_back else lambda: engine.start(grammar)


def by_xgrammar(engine: Xgrammar, tools: Tools, format: str) -> Start:
    tag = xgrammar.get_model_structural_tag(format, tools, reasoning="disabled")
    grammar = engine.compiler.compile_structural_tag(tag)
    return lambda: engine.start(grammar)


def by_llguidance(engine: Llguidance, tools: Tools) -> Start:
    def tag(name: str, parameters: Any) -> llguidance.StructTag:
        begin = f'<tool_call>\n{{"name": "{name}", "arguments": '
        return llguidance.StructTag("<tool_call>", begin, parameters, "}\n</tool_call>")

    tags = [tag(tool["function"]["name"], tool["function"]["parameters"]) for tool in tools]
    grammar = engine.load(llguidance.StructTag.to_grammar(tags, assume_special=False))
    return lambda: engine.start(grammar)


def measure(compile: Callable[[], Start], texts: list[list[int]], mask: Mask) -> tuple[int, float]:
    began = perf_counter_ns()
    start = compile()
    start().fill()
    first_mask, total = perf_counter_ns() - began, 0
    for tokens in texts:
        fill, accept = start()
        for token in tokens:
            began = perf_counter_ns()
            fill()
            verdict = accept(token)
            total += perf_counter_ns() - began
            if verdict is False or not mask.item(token // 32) >> token % 32 & 1:
                raise ValueError(f"token {token} is refused in {tokens}")
    return first_mask, total / sum(map(len, texts))


def main(workload_path: str) -> None:
    workload = json.loads(Path(workload_path).read_bytes())
    vocabulary, tools = Vocabulary.from_json(workload["vocabulary"]), workload["tools"]
    mask = maskwright.allocate_token_bitmask(1, vocabulary.size)
    gc.freeze()

    def run(engine: str, format: str, texts: list[list[int]]) -> tuple[int, float]:
        """On a new compiler, whose set-up is not timed."""
        if engine == "xgrammar":
            xg = Xgrammar(vocabulary, mask)
            return measure(lambda: by_xgrammar(xg, tools, format), texts, mask)
        if engine == "llguidance":
            llg = Llguidance(vocabulary, mask)
            return measure(lambda: by_llguidance(llg, tools), texts, mask)
        mw, reads_back = Maskwright(vocabulary, mask), engine == "maskwright-deltas"
        return measure(lambda: ours(mw, tools, format, reads_back), texts, mask)

    results = []
    for format, texts in workload["families"]:
        runs = {"maskwright": RUNS, "maskwright-deltas": RUNS}
        runs |= {"llguidance": RUNS} if format == JSON_FORM else {}
        runs |= {} if format in NOT_IN_XGRAMMAR else {"xgrammar": 1}
        times = {}
        for engine, count in runs.items():
            print(format, engine, file=sys.stderr)
            first, mean = zip(*(run(engine, format, texts) for _ in range(count)), strict=True)
            times[engine] = {"first_mask": median(first), "mean_mask": median(mean)}
        results.append((format, times))
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
