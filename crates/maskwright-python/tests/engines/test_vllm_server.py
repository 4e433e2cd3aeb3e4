"""A real `vllm serve` with SmolLM2 on the CPU, driven by the `openai` client, and a real `LLM`."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import openai
import pytest
from cases import (
    CASES,
    LACKS_A_BYTE,
    MODEL,
    PAST_A_LIMIT,
    PERSON,
    REFUSED,
    WEATHER,
    thinking_tokenizer,
    validates,
)

QUESTIONS = ["Mira is 34.", "What is the weather in Oslo?", "Call me back.", "Order 14 shirts."]
OPENING = 39428  # The token `{"`, with which the model would begin an object.
TOOL = {"type": "function", "function": {"name": "weather", "parameters": WEATHER, "strict": True}}


@contextmanager
def serving(folder, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        *(Path(sys.executable).with_name("vllm"), "serve", MODEL, *flags),
        *("--structured-outputs-config", '{"backend":"maskwright"}'),
        *("--host", "127.0.0.1", "--port", str(port), "--max-model-len", "1024"),
        *("--dtype", "float32", "--enforce-eager"),
    ]
    client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="-", max_retries=0)
    log = folder / "server.log"
    environment = os.environ | {"VLLM_TARGET_DEVICE": "cpu"}
    server = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=log.open("w"), stderr=subprocess.STDOUT
    )
    try:
        deadline = time.monotonic() + 900
        while "Application startup complete" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-5000:]
            time.sleep(1)
        yield client
        assert client.models.list().data
    finally:
        server.terminate()
        server.wait()


def ask(client, number, body, **fields):
    """Each choice's finish reason, reasoning, content and calls. Every third is streamed."""
    question = QUESTIONS[number % len(QUESTIONS)]
    is_streamed = number % 3 == 0
    reply = client.chat.completions.create(
        model=MODEL,
        messages=[{"role": "user", "content": question}],
        max_tokens=600,
        temperature=0.7,
        seed=number,
        stream=is_streamed,
        extra_body={"chat_template_kwargs": {"enable_thinking": False}} | body,
        **fields,
    )
    answers = {}
    for chunk in reply if is_streamed else [reply]:
        for choice in chunk.choices:
            part = choice.delta if is_streamed else choice.message
            answer = answers.setdefault(choice.index, {"reasoning": "", "content": "", "calls": {}})
            answer["finish"] = choice.finish_reason
            answer["content"] += part.content or ""
            answer["reasoning"] += getattr(part, "reasoning", None) or ""
            for index, call in enumerate(part.tool_calls or ()):
                texts = answer["calls"].setdefault(getattr(call, "index", index), ["", ""])
                texts[0] += call.function.name or ""
                texts[1] += call.function.arguments or ""
    assert len(answers) == fields.get("n", 1)
    return answers.values()


def of_case(case, client, number):
    structured = {case.kind: case.text if case.kind == "structural_tag" else case.spec}
    body = {"structured_outputs": structured}
    if case.kind == "json_object":
        # Nothing bounds any object, so the model is shown a short one to copy.
        prompt = f'Repeat this and nothing else: {{"n": {number}}}'
        body = {"messages": [{"role": "user", "content": prompt}], "temperature": 0}
        body["response_format"] = {"type": "json_object"}
    for answer in ask(client, number, body):
        assert answer["finish"] == "stop" and case.judge(answer["content"]), answer


def with_two_samples(client, number):
    format = {"type": "json_schema", "json_schema": {"name": "person", "schema": PERSON}}
    for answer in ask(client, number, {}, response_format=format, n=2):
        assert answer["finish"] == "stop" and validates(PERSON)(answer["content"]), answer


def with_flags_and_a_stop_token(client, number):
    structured = {"json": WEATHER, "disable_any_whitespace": True}
    [answer] = ask(client, number, {"structured_outputs": structured, "stop_token_ids": [OPENING]})
    assert answer["content"].startswith('{"city":"') and validates(WEATHER)(answer["content"])


def with_a_call(client, number):
    choice = {"type": "function", "function": {"name": "weather"}} if number % 2 else "required"
    fields = {"tools": [TOOL], "tool_choice": choice, "parallel_tool_calls": False}
    [answer] = ask(client, number, {}, **fields)
    [(name, arguments)] = answer["calls"].values()
    assert name == "weather" and validates(WEATHER)(arguments), answer


def with_reasoning(client, number):
    body = {"structured_outputs": {"json": PERSON}, "chat_template_kwargs": {}}
    # The model was not trained to reason, so its reasoning is opened and ended for it.
    turns = [("user", QUESTIONS[0]), ("assistant", "<think>The age of")]
    body["messages"] = [{"role": role, "content": text} for role, text in turns]
    body |= {"continue_final_message": True, "add_generation_prompt": False}
    body |= {"thinking_token_budget": 8, "min_tokens": 4}
    [answer] = ask(client, number, body)
    assert answer["finish"] == "stop" and validates(PERSON)(answer["content"]), answer
    assert answer["reasoning"], answer


def refused(kind, spec, location, client, number):
    with pytest.raises(openai.BadRequestError) as refusal:
        ask(client, number, {"structured_outputs": {kind: spec}})
    assert location in refusal.value.body["message"]


def failing(structured, client, number):
    with pytest.raises(openai.APIError) as failure:
        ask(client, number, {"structured_outputs": structured})
    assert failure.value.body["code"] == 500


VALID = [partial(of_case, case) for name, case in CASES.items() if name != "object"]
VALID += [with_two_samples, with_flags_and_a_stop_token]
# It ends only if the model wants it to. Under speculation, this build of vLLM samples stray tokens
# with any backend or none, so only the other server is sent it.
ANY_OBJECT = partial(of_case, CASES["object"])
BAD = [partial(refused, *each) for each in REFUSED]
BAD += [partial(failing, each) for each in [{"json": PAST_A_LIMIT}, {"regex": LACKS_A_BYTE}] * 2]


def send(client, valid):
    """100 valid requests, 8 at a time, with the bad ones spread among them."""
    jobs = [valid[number % len(valid)] for number in range(100)]
    for place, job in enumerate(BAD):
        jobs.insert(8 * place + 4, job)
    with ThreadPoolExecutor(8) as pool:
        done = [pool.submit(job, client, number) for number, job in enumerate(jobs)]
    if failures := [end.exception() for end in done if end.exception()]:
        raise BaseExceptionGroup("some requests went wrong", failures)


def test_a_server_with_tools_and_reasoning(tmp_path):
    flags = ["--tokenizer", thinking_tokenizer(tmp_path), "--reasoning-parser", "qwen3"]
    with serving(
        tmp_path, *flags, "--enable-auto-tool-choice", "--tool-call-parser", "hermes"
    ) as client:
        send(client, [*VALID, ANY_OBJECT, with_a_call, with_reasoning])


def test_a_server_with_ngram_speculation(tmp_path):
    ngram = {"method": "ngram", "num_speculative_tokens": 3, "prompt_lookup_max": 3}
    ngram["prompt_lookup_min"] = 1
    with serving(tmp_path, "--speculative-config", json.dumps(ngram)) as client:
        send(client, VALID)
        metrics = client.get(str(client.base_url.join("/metrics")), cast_to=str).splitlines()
    [accepted] = (
        line for line in metrics if line.startswith("vllm:spec_decode_num_accepted_tokens_total")
    )
    assert float(accepted.split()[-1]) > 0


OFFLINE = """
import json, sys
from vllm import LLM, SamplingParams
from vllm.sampling_params import BeamSearchParams, StructuredOutputsParams

if __name__ == "__main__":
    model, schema, regex = sys.argv[1:]
    llm = LLM(model, structured_outputs_config={"backend": "maskwright"},
              dtype="float32", enforce_eager=True, max_model_len=1024)
    constraints = StructuredOutputsParams(json=schema), StructuredOutputsParams(regex=regex)
    params = [SamplingParams(max_tokens=200, seed=0, structured_outputs=it) for it in constraints]
    replies = [reply.outputs[0] for reply in llm.generate(["An order:", "Well?"], params)]
    search = BeamSearchParams(2, 8, structured_outputs=StructuredOutputsParams(regex="yes|no"))
    [beams] = llm.beam_search([{"prompt": "Well?"}], search)
    with open("out.json", "w") as out:
        json.dump([replies[0].text, replies[1].finish_reason, beams.sequences[0].text], out)
"""


def test_the_offline_llm_needs_no_import(tmp_path):
    (tmp_path / "offline.py").write_text(OFFLINE)
    command = [sys.executable, "offline.py", MODEL, CASES["order"].text, LACKS_A_BYTE]
    subprocess.run(command, cwd=tmp_path, check=True)
    order, failure, beam = json.loads((tmp_path / "out.json").read_text())
    assert CASES["order"].judge(order) and failure == "error"
    assert beam.removesuffix("<|im_end|>") in ("Well?yes", "Well?no")
