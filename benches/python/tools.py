"""Times a list of tools in each format, for `benches/tools`. It prints the times as JSON."""

import gc
import json
import sys
from collections.abc import Callable
from itertools import compress, cycle
from pathlib import Path
from statistics import fmean, median
from time import perf_counter_ns
from typing import Any, Literal

import llguidance
import xgrammar
from measure import replay
from packages import Llguidance, Mask, Maskwright, Matcher, Vocabulary, Xgrammar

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


def xgrammar_tag(tools: Tools, format: str) -> xgrammar.StructuralTag:
    # With reasoning disabled, MiniMax's tag would have each text start with an empty block of it.
    reasoning: Literal["auto", "disabled"] = "auto" if format == "minimax" else "disabled"
    return xgrammar.get_model_structural_tag(format, tools, reasoning=reasoning)


def xgrammar_takes(tool: dict[str, Any], format: str) -> bool:
    try:
        xgrammar.Grammar.from_structural_tag(xgrammar_tag([tool], format))
    except RuntimeError:
        print(f"it refuses the tool {tool['function']['name']}", file=sys.stderr)
        return False
    return True


def by_xgrammar(engine: Xgrammar, tools: Tools, format: str) -> Start:
    grammar = engine.compiler.compile_structural_tag(xgrammar_tag(tools, format))
    return lambda: engine.start(grammar)


def by_llguidance(engine: Llguidance, tools: Tools) -> Start:
    def tag(name: str, parameters: Any) -> llguidance.StructTag:
        begin = f'<tool_call>\n{{"name": "{name}", "arguments": '
        end = "}\n</tool_call>"
        return llguidance.StructTag(trigger="<tool_call>", begin=begin, grammar=parameters, end=end)

    tags = [tag(tool["function"]["name"], tool["function"]["parameters"]) for tool in tools]
    grammar = engine.load(llguidance.StructTag.to_grammar(tags, assume_special=False))
    return lambda: engine.start(grammar)


def measure(compile: Callable[[], Start], texts: list[list[int]], mask: Mask) -> tuple[int, float]:
    """The first mask and the mean one. A text that is refused counts as far as it was taken."""
    began = perf_counter_ns()
    start = compile()
    start().fill()
    first_mask = perf_counter_ns() - began
    replays = [replay(start(), tokens, mask) for tokens in texts]
    if refused := sum(it["rejection"] is not None for it in replays):
        print(f"it refuses {refused} of {len(texts)} calls", file=sys.stderr)
    return first_mask, fmean(step for it in replays for step in it["steps"])


def main(workload_path: str) -> None:
    workload = json.loads(Path(workload_path).read_bytes())
    vocabulary, tools = Vocabulary.from_json(workload["vocabulary"]), workload["tools"]
    mask = maskwright.allocate_token_bitmask(1, vocabulary.size)
    gc.freeze()

    def run(engine: str, format: str, texts: list[list[int]]) -> tuple[int, float]:
        """On a new compiler, whose set-up is not timed."""
        if engine == "xgrammar":
            xg, kept = Xgrammar(vocabulary, mask), [xgrammar_takes(it, format) for it in tools]
            some_tools, texts = list(compress(tools, kept)), list(compress(texts, cycle(kept)))
            return measure(lambda: by_xgrammar(xg, some_tools, format), texts, mask)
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
