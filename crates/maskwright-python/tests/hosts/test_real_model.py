"""SmolLM2 in each host, with its answers judged by `jsonschema`.

`MASKWRIGHT_GGUF` is the file that `examples/llama-cpp/write_gguf.py` wrote.
"""

import json
import os
from functools import cache
from pathlib import Path

import llama_cpp
import mlx.core as mx
import mlx_lm
import pytest
import transformers
from jsonschema import Draft202012Validator
from llama_cpp.llama_speculative import LlamaPromptLookupDecoding
from mlx_lm.sample_utils import make_sampler

import maskwright as mw
import maskwright.mlx_lm
import maskwright.transformers
from maskwright.llama_cpp import ConstrainedLlama

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# For each case: a line of prompt, a line of schema and a blank line.
SOURCE = Path(__file__).parents[4] / "examples/generate/evaluate/src/cases.txt"
CASES = [case.splitlines() for case in SOURCE.read_text().strip().split("\n\n")]
# So small a model may write without end.
BUDGET = {"max_new_tokens": 64, "keep_overridden": True}
AMOUNT = (
    "What is the amount? The invoice is for 1284500 dollars.",
    '{"type": "object", "properties": {"amount": {"type": "integer"}}, "required": ["amount"]}',
)


def chat(prompt):
    return [{"role": "user", "content": prompt}]


class Host:
    def grammars(self, cases):
        return [self.compiler.compile_json_schema(schema) for _, schema in cases]


@cache
class LlamaCpp(Host):
    def __init__(self, has_drafts=False):
        drafts = LlamaPromptLookupDecoding(2, 4) if has_drafts else None
        path, threads = os.environ["MASKWRIGHT_GGUF"], {"n_threads": 1, "n_threads_batch": 1}
        self.llama = llama_cpp.Llama(path, draft_model=drafts, seed=0, verbose=False, **threads)
        self.compiler = mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(self.llama))

    def answers(self, cases, temperature, **budget):
        for (prompt, _), grammar in zip(cases, self.grammars(cases), strict=True):
            constrained = ConstrainedLlama(self.llama, grammar, **budget)
            result = constrained.create_chat_completion(chat(prompt), temperature=temperature)
            assert result["choices"][0]["finish_reason"] == "stop"
            yield result["choices"][0]["message"]["content"]


@cache
class Mlx(Host):
    def __init__(self, way):
        (self.model, self.tokenizer), self.way = mlx_lm.load(MODEL), way
        # On a CPU, bfloat16 is many times slower.
        self.model.set_dtype(mx.float32)
        self.compiler = mw.GrammarCompiler(mw.Vocabulary.from_tokenizer(self.tokenizer, self.model))
        mx.random.seed(0)

    def answers(self, cases, temperature, **budget):
        def options(grammar):
            processor = maskwright.mlx_lm.LogitsProcessor(grammar, **budget)
            return processor.generate_kwargs | {"sampler": make_sampler(temperature)}

        template, grammars = self.tokenizer.apply_chat_template, self.grammars(cases)
        prompts = [template(chat(prompt), add_generation_prompt=True) for prompt, _ in cases]
        if self.way == "batch":
            batch = mlx_lm.batch_generate(self.model, self.tokenizer, prompts, **options(grammars))
            return batch.texts
        draft = self.model if self.way == "drafts" else None
        return [
            mlx_lm.generate(self.model, self.tokenizer, prompt, draft_model=draft, **options(it))
            for prompt, it in zip(prompts, grammars, strict=True)
        ]


@cache
class Transformers(Host):
    def __init__(self):
        self.pipeline = transformers.pipeline("text-generation", MODEL, dtype="float32")
        vocabulary = mw.Vocabulary.from_tokenizer(self.pipeline.tokenizer, self.pipeline.model)
        self.compiler = mw.GrammarCompiler(vocabulary)
        transformers.set_seed(0)

    def answers(self, cases, temperature, **budget):
        options = {"do_sample": True, "temperature": temperature} if temperature else {}
        processor = maskwright.transformers.LogitsProcessor(self.grammars(cases), **budget)
        options = {"do_sample": False, "batch_size": len(cases), **options}
        chats = [chat(prompt) for prompt, _ in cases]
        results = self.pipeline(chats, **processor.generate_kwargs, **options)
        return [result[0]["generated_text"][-1]["content"] for result in results]


# Each with the cases that it answers.
HOSTS = {
    "llama-cpp-python": (LlamaCpp, CASES[::2]),
    "llama-cpp-python with drafts": (lambda: LlamaCpp(has_drafts=True), CASES[1::10]),
    "mlx-lm": (lambda: Mlx("alone"), CASES[2::20]),
    "mlx-lm in a batch": (lambda: Mlx("batch"), CASES[3::10]),
    "mlx-lm with drafts": (lambda: Mlx("drafts"), CASES[4::30]),
    "transformers": (Transformers, CASES[5::10]),
}


@pytest.mark.parametrize("name", HOSTS)
def test_sampled_answers_are_valid(name):
    host, cases = HOSTS[name]
    assert cases
    for (_, schema), answer in zip(cases, host().answers(cases, 0.8, **BUDGET), strict=True):
        checker = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator(json.loads(schema), format_checker=checker).validate(
            json.loads(answer)
        )


@pytest.mark.parametrize("name", HOSTS)
def test_an_answer_is_right_or_does_not_fit(name):
    host = HOSTS[name][0]()
    (answer,) = host.answers([AMOUNT], 0, max_new_tokens=32)
    assert json.loads(answer) == {"amount": 1284500}
    with pytest.raises(mw.BudgetOverrideError, match="/amount"):
        [*host.answers([AMOUNT], 0, max_new_tokens=7)]


def test_the_hosts_have_one_vocabulary_but_for_what_llama_cpp_python_cannot_decode():
    ours, gguf = Transformers().compiler.vocabulary, LlamaCpp().compiler.vocabulary
    assert Mlx("alone").compiler.vocabulary == ours
    assert gguf.logits_width == ours.logits_width and {*gguf.stop_tokens} >= {*ours.stop_tokens}
    for token in range(ours.logits_width):
        spelling = ours.token_bytes(token)
        assert gguf.token_bytes(token) == (spelling if len(spelling) <= 32 else b"")
        assert gguf.is_special(token) == ours.is_special(token)
