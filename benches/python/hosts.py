"""Times one step of each host's logits processor, on the CPU, while a JSON text is written.

transformers and mlx-lm run their own loops, over a tiny model that is made to write the text. The
NumPy front gets its logits as llama-cpp-python gives them, as a field of records. llguidance has no
processor, so it is timed with its own functions for a mask and for NumPy logits.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import mean, median
from time import perf_counter_ns
from typing import Any
from unittest.mock import patch

import llguidance
import llguidance.hf
import llguidance.numpy
import mlx.core as mx
import numpy as np
import torch
import transformers
import xgrammar
from mlx_lm.generate import generate_step
from mlx_lm.models import llama
from xgrammar.contrib.hf import LogitsProcessor as XgrammarForTransformers
from xgrammar.contrib.mlxlm import XGrammarLogitsProcessor as XgrammarForMlx

import maskwright
import maskwright.mlx_lm
import maskwright.transformers
from maskwright._numpy import NumpyProcessor


def record(**properties: object) -> dict[str, object]:
    closed = {"required": [*properties], "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


ITEM = record(name={"type": "string"}, count={"type": "integer"}, state={"enum": ["new", "used"]})
SCHEMA = json.dumps(record(note={"type": "string"}, items={"type": "array", "items": ITEM}))
ITEMS = [{"name": f"A box of size {size}", "count": 37 * size, "state": "new"} for size in range(6)]
TEXT = json.dumps({"note": "Leave the parcel at the back door, please.", "items": ITEMS})
SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


class Clock:
    def __init__(self) -> None:
        self.steps: list[int] = []

    @contextmanager
    def step(self) -> Iterator[None]:
        start = perf_counter_ns()
        yield
        self.steps.append(perf_counter_ns() - start)


class Bench:
    def __init__(self, name: str) -> None:
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        self.width, self.stop = len(tokenizer), tokenizer.eos_token_id
        # Like a chat's prompt, it ends in a token that cannot begin the text.
        self.prompt = tokenizer.encode("Write it down. " * 50 + "Now:")
        self.tokens = [*tokenizer.encode(TEXT, add_special_tokens=False), self.stop]
        compiler = maskwright.GrammarCompiler(maskwright.Vocabulary.from_tokenizer(tokenizer))
        self.ours = compiler.compile_json_schema(SCHEMA)
        info = xgrammar.TokenizerInfo.from_huggingface(tokenizer, vocab_size=self.width)
        self.xgrammar = xgrammar.GrammarCompiler(info).compile_json_schema(SCHEMA)
        grammar = llguidance.LLMatcher.grammar_from_json_schema(SCHEMA)
        self.llguidance = llguidance.LLMatcher(llguidance.hf.from_tokenizer(tokenizer), grammar)

    def in_transformers(self, kind: Any, grammar: Any, rows: int, clock: Clock) -> None:
        def call(processors: Any, input_ids: Any, scores: Any) -> Any:
            (processor,) = processors
            with clock.step():
                return processor(input_ids, scores)

        def prefer_the_text(module: Any, inputs: Any, logits: Any) -> None:
            logits[:, -1, next(script)] += 99

        config = transformers.LlamaConfig.from_dict(
            {"vocab_size": self.width, "eos_token_id": self.stop, "pad_token_id": self.stop} | SIZES
        )
        model: Any = transformers.LlamaForCausalLM(config)
        model.lm_head.register_forward_hook(prefer_the_text)
        script, prompts = iter(self.tokens), torch.tensor([self.prompt] * rows)
        with patch.object(transformers.LogitsProcessorList, "__call__", call):
            output = model.generate(
                prompts,
                attention_mask=torch.ones_like(prompts),
                logits_processor=[kind(grammar)],
                max_new_tokens=len(self.tokens),
            )
        assert output[:, len(self.prompt) :].tolist() == [self.tokens] * rows

    def in_mlx(self, processor: Any, clock: Clock) -> None:
        def call(tokens: Any, logits: Any) -> Any:
            logits = logits.at[:, next(script, self.stop)].add(99)
            mx.eval(tokens, logits)
            with clock.step():
                mx.eval(masked := processor(tokens, logits))
            return masked

        shape = llama.ModelArgs("llama", rms_norm_eps=1e-5, vocab_size=self.width, **SIZES)
        script, options = iter(self.tokens), {"max_tokens": len(self.tokens)}
        prompt, model = mx.array(self.prompt), llama.Model(shape)
        steps = generate_step(prompt, model, logits_processors=[call], **options)
        assert [token for token, _ in steps] == self.tokens

    def in_numpy(self, step: Callable[[Any, int], Any], clock: Clock) -> None:
        logits = np.zeros(self.width, [("id", "i4"), ("logit", "f4"), ("p", "f4")])["logit"]
        for token in self.tokens:
            logits.fill(1)
            with clock.step():
                logits[:] = step(logits, token)
            assert logits[token] == 1 and np.isinf(logits).any()

    def our_numpy_step(self) -> Callable[[Any, int], Any]:
        processor = NumpyProcessor(self.ours)
        generation = processor.begin(self.prompt)

        def step(logits: Any, token: int) -> Any:
            masked = processor.mask(generation, logits)
            processor.accept(generation, token)
            return masked

        return step

    def llguidance_step(self) -> Callable[[Any, int], Any]:
        self.llguidance.reset()
        mask = llguidance.numpy.allocate_token_bitmask(1, self.width)

        def step(logits: Any, token: int) -> Any:
            llguidance.numpy.fill_next_token_bitmask(self.llguidance, mask)
            llguidance.numpy.apply_token_bitmask_inplace(logits, mask)
            self.llguidance.consume_token(token)
            return logits

        return step

    def runs(self) -> dict[tuple[str, str], Callable[[Clock], None]]:
        ours, runs = maskwright.transformers.LogitsProcessor, dict[tuple[str, str], Any]()
        for rows in 1, 16:
            host = f"transformers, batch of {rows}"
            runs[host, "Maskwright"] = partial(self.in_transformers, ours, self.ours, rows)
            runs[host, "xgrammar"] = partial(
                self.in_transformers, XgrammarForTransformers, self.xgrammar, rows
            )
        for_mlx = maskwright.mlx_lm.LogitsProcessor
        return runs | {
            ("mlx-lm", "Maskwright"): lambda it: self.in_mlx(for_mlx(self.ours), it),
            ("mlx-lm", "xgrammar"): lambda it: self.in_mlx(XgrammarForMlx(self.xgrammar), it),
            ("NumPy", "Maskwright"): lambda it: self.in_numpy(self.our_numpy_step(), it),
            ("NumPy", "llguidance"): lambda it: self.in_numpy(self.llguidance_step(), it),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--repeats", type=int, default=5, help="texts after one that warms up")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    bench = Bench(arguments.tokenizer)
    print(f"{bench.width} tokens in the vocabulary, {len(bench.tokens)} in the text\n")
    print("| Host | Engine | Median, µs | Mean, µs |\n|---|---|--:|--:|")
    for (host, engine), run in bench.runs().items():
        run(Clock())
        clock = Clock()
        for _ in range(arguments.repeats):
            run(clock)
        times = [step / 1000 for step in clock.steps]
        print(f"| {host} | {engine} | {median(times):.0f} | {mean(times):.0f} |", flush=True)


if __name__ == "__main__":
    main()
