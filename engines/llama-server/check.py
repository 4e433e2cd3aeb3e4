"""Drives real servers through their HTTP API, with SmolLM2. `.ci/llama-server` runs this."""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from evaluate import read_cases
from jsonschema import Draft202012Validator

Json = Any
COMPLETION, CHAT = "/completion", "/v1/chat/completions"
SLOTS = 4
OPENER = 8  # The token that opens a call in tools.jinja.

# llama.cpp's converter drops a keyword of each, and the question leads the model to break it.
TRAPS: list[tuple[str, Json]] = [
    ("What is 2 + 3?", {"type": "integer", "minimum": 1, "maximum": 200, "multipleOf": 97}),
    ("What is half of 3?", {"type": "number", "minimum": 700.25, "maximum": 700.75}),
    (
        "Say yes three times.",
        {"type": "array", "items": {"enum": ["yes", "no", "ok"]}, "minItems": 3, "maxItems": 3}
        | {"uniqueItems": True},
    ),
]
SMALL = {
    "type": "object",
    "properties": {"n": TRAPS[0][1]},
    "required": ["n"],
    "additionalProperties": False,
}


@dataclass
class Reply:
    status: int
    events: list[Json]

    def error(self) -> str:
        return "".join(event["error"]["message"] for event in self.events if "error" in event)

    def texts(self) -> list[str]:
        """Each choice's content. All must have come to their own end."""
        assert self.status == 200 and not self.error(), self
        texts: dict[int, str] = {}
        ended = set()
        for event in self.events:
            for choice in event.get("choices", [event]):
                index = choice.get("index", 0)
                message = choice.get("message", choice.get("delta", choice))
                text = message.get("content", message.get("text"))
                texts[index] = texts.get(index, "") + (text or "")
                if choice.get("finish_reason") == "stop" or choice.get("stop_type") == "eos":
                    ended.add(index)
        assert texts and ended == set(texts), f"cut off: {texts}"
        return list(texts.values())

    def message(self) -> Json:
        assert self.status == 200, self
        return self.events[0]["choices"][0]["message"]


@dataclass
class Server:
    port: int

    def send(self, route: str, body: str | None) -> Reply:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=900)
        connection.request("POST" if body else "GET", route, body and body.encode())
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        if response.getheader("Content-Type") == "text/event-stream":
            events = [json.loads(data) for data in re.findall(r"^data: (\{.*)", text, re.MULTILINE)]
        else:
            whole = json.loads(text)
            events = whole if isinstance(whole, list) else [whole]
        return Reply(response.status, events)

    def ask(self, route: str, question: str, **fields: Json) -> Reply:
        prompt: Json = {"prompt": f"Question: {question}\nAnswer in JSON:\n"}
        if route in (CHAT, "/v1/messages"):
            system = {"role": "system", "content": "Answer in JSON."}
            prompt = {"messages": [system, {"role": "user", "content": question}]}
        return self.send(route, json.dumps(prompt | {"seed": 1, "max_tokens": 400} | fields))

    def is_ready(self) -> bool:
        try:
            return self.send("/health", None).status == 200
        except ConnectionError:
            return False


@contextmanager
def serve(program: Path, model: Path, *options: str | Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        server = Server(spare.getsockname()[1])
    fixed = f"--host 127.0.0.1 --port {server.port} --threads 1 --parallel {SLOTS} --ctx-size 4096"
    command = [program, "--model", model, *fixed.split(), *options]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while not server.is_ready():
                assert process.poll() is None, "the server did not start"
                time.sleep(0.2)
            yield server
            assert server.is_ready(), "the server died"
        except BaseException:
            log.seek(0)
            print(log.read()[-3000:].decode(errors="replace"))
            raise
        finally:
            process.kill()


def is_valid(text: str, schema: Json) -> bool:
    formats = Draft202012Validator.FORMAT_CHECKER
    return Draft202012Validator(schema, format_checker=formats).is_valid(json.loads(text))


def response_format(schema: Json) -> Json:
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def passed(what: str) -> None:
    print(f"Passed: {what}.", flush=True)


def check_that_traps_catch_llama_cpp(server: Server) -> None:
    for question, schema in TRAPS:
        for route in COMPLETION, CHAT:
            [text] = server.ask(route, question, json_schema=schema, temperature=0).texts()
            print(f"llama.cpp alone, {route}: {text!r} under {json.dumps(schema)}")
            assert not is_valid(text, schema)
    passed("llama.cpp alone gets each trap wrong")


def check_fifty_answers(server: Server) -> None:
    # With no token budget, so small a model may never end a recursive schema's answer.
    finite = [case for case in read_cases() if '{"$ref": "#"}' not in case.schema]
    cases = [*TRAPS, *((case.question, json.loads(case.schema)) for case in finite)][:50]

    def answer(index: int) -> bool:
        question, schema = cases[index]
        route = (COMPLETION, CHAT)[index % 2]
        fields = {"json_schema": schema}
        if index // 2 % 2:
            fields = {"response_format": response_format(schema)}
        [text] = server.ask(route, question, stream=index // 4 % 2 == 1, **fields).texts()
        valid = is_valid(text, schema)
        print(f"{index + 1}. {'valid' if valid else 'NOT VALID'}: {text!r}", flush=True)
        return valid

    with ThreadPoolExecutor(SLOTS) as pool:
        valid = sum(pool.map(answer, range(len(cases))))
    assert valid == 50, f"{valid} of {len(cases)} are valid"
    passed("50 of 50 answers are valid")


def check_traps(server: Server) -> None:
    for question, schema in TRAPS:
        for route in COMPLETION, CHAT:
            [text] = server.ask(route, question, json_schema=schema, temperature=0).texts()
            assert is_valid(text, schema), text
    passed("the requests that trap llama.cpp get valid answers")


def check_kinds_of_request(server: Server) -> None:
    # llama.cpp refuses left recursion, and aborts on Lark.
    gbnf = 'root ::= two "!"\ntwo ::= two "?" | [a-c]{2}\n'
    lark = '%llguidance {}\nstart: /[a-c]{2}/ /[?]{0,2}/ "!"\n'
    for route in COMPLETION, CHAT, "/v1/completions":
        for stream in False, True:
            for grammar in gbnf, lark:
                [text] = server.ask(route, "Hi", grammar=grammar, stream=stream).texts()
                assert re.fullmatch(r"[a-c]{2}\?*!", text), text
            texts = server.ask(route, "Hi", json_schema=SMALL, n=3, stream=stream).texts()
            assert len(texts) == 3 and all(is_valid(text, SMALL) for text in texts), texts

    any_object = {"type": "json_object"}
    reply = server.ask(CHAT, "Hi", response_format=any_object, logit_bias=[["}", 100]])
    assert isinstance(json.loads(reply.texts()[0]), dict)

    nameless = {"type": "json_schema", "json_schema": {"schema": SMALL}}
    assert is_valid(server.ask(CHAT, "Hi", response_format=nameless).texts()[0], SMALL)

    # More digits than the server's JSON library keeps.
    number = "123456789012345678901234567891"
    body = f'{{"prompt": "n = ", "json_schema": {{"const": {number}}}}}'
    assert json.loads(server.send(COMPLETION, body).texts()[0]) == int(number)

    body = json.dumps({"input": "Hi", "text": {"format": {"type": "json_schema", "schema": SMALL}}})
    [response] = server.send("/v1/responses", body).events
    assert is_valid(response["output"][0]["content"][0]["text"], SMALL), response

    [cut] = server.ask(CHAT, "Hi", json_schema=SMALL, max_tokens=2).events
    assert cut["choices"][0]["finish_reason"] == "length", cut
    passed("grammars, several choices, other routes and a cut answer")


def answers_left_to_llama_cpp(server: Server) -> list[str]:
    lazy = {"grammar": 'root ::= "Paris!"', "grammar_lazy": True}
    lazy["grammar_triggers"] = [{"type": 2, "value": "Paris"}]
    body = {"prompt": "The capital of France is", "temperature": 0, "n_predict": 6}
    unset: Json = {"grammar": "", "json_schema": None, "response_format": {}}
    bodies = [body | fields for fields in ({}, unset, lazy)]
    return [server.send(COMPLETION, json.dumps(body)).events[0]["content"] for body in bodies]


def check_refusals(server: Server) -> None:
    misspelt = {"properties": {"a": {"type": "text!"}}}
    for fields, expected in [
        ({"json_schema": misspelt}, "/json_schema/properties/a/type"),
        ({"response_format": response_format(misspelt)}, "/json_schema/schema/properties/a/type"),
        ({"json_schema": {"$ref": "#/$defs/none"}}, "/json_schema/$ref"),
        ({"json_schema": {"type": "integer", "minimum": 2, "maximum": 1}}, "/json_schema"),
        ({"grammar": 'root ::= "a"\nb ::= ("c"'}, "line 2"),
        ({"grammar": 'root ::= "a"', "json_schema": SMALL}, "/grammar"),
    ]:
        for route in COMPLETION, CHAT:
            for stream in False, True:
                reply = server.ask(route, "Hi", stream=stream, **fields)
                assert reply.status == 400 and expected in reply.error(), reply
                assert reply.error().startswith("Maskwright: "), reply
        print(reply.error())
    deep = '{"json_schema": ' + "[" * 200_000 + "]" * 200_000 + ', "prompt": "Hi"}'
    assert server.send(COMPLETION, deep).status == 400
    reply = server.ask("/v1/messages", "Hi", output_format={"type": "json_schema", "schema": SMALL})
    assert reply.status == 400 and "Maskwright" in reply.error(), reply
    passed("bad constraints get a 400 with their location")


def check_that_a_failure_ends_one_request(server: Server) -> None:
    # Ever more ways to parse, so that a limit is passed before the text can end.
    grammar = 'root ::= e{2000}\ne ::= e e | e e e | e e e e | "a"'
    fields: Json = {"grammar": grammar, "logit_bias": [["aaaa", 100]]}
    with ThreadPoolExecutor(SLOTS) as pool:
        doomed = [
            pool.submit(server.ask, COMPLETION, "Hi", **fields, ignore_eos=True),
            pool.submit(server.ask, CHAT, "Hi", **fields, stream=True),
        ]
        others = [pool.submit(server.ask, CHAT, "Hi", json_schema=SMALL, seed=n) for n in range(6)]
    whole, streamed = (future.result() for future in doomed)
    print(whole.error())
    assert whole.status == 500 and whole.error().startswith("Maskwright: "), whole
    assert streamed.events[-1]["error"]["message"] == whole.error(), streamed
    for event in streamed.events[:-1]:
        [choice] = event["choices"]
        assert not choice["finish_reason"] and set(choice["delta"].get("content") or "") <= {"a"}
    assert all(is_valid(future.result().texts()[0], SMALL) for future in others)

    reply = server.ask(COMPLETION, "Hi", grammar='root ::= "a<|im_end|>b"')
    assert reply.status == 500 and "ends the output" in reply.error(), reply
    passed("a mask that fails ends its request with an error, and no other")


def check_reasoning_and_tools(server: Server) -> None:
    message = server.ask(CHAT, "Hi", json_schema=SMALL, thinking_budget_tokens=6).message()
    assert message["reasoning_content"] and is_valid(message["content"], SMALL), message

    def call(parameters: Json, **fields: Json) -> Reply:
        tool = {"type": "function", "function": {"name": "pick", "parameters": parameters}}
        fields |= {"chat_template_kwargs": {"enable_thinking": False}}
        return server.ask(CHAT, "Hi", tools=[tool], parallel_tool_calls=False, **fields)

    parameters = SMALL | {"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": TRAPS[0][1]}}
    for choice in "required", "auto":
        reply = call(parameters, tool_choice=choice, logit_bias=[[OPENER, 100]], max_tokens=60)
        made = reply.message()["tool_calls"][0]
        assert is_valid(made["function"]["arguments"], parameters), made
    message = call(parameters, max_tokens=4).message()
    assert message["content"] and "tool_calls" not in message, message
    assert is_valid(call(parameters, json_schema=SMALL).texts()[0], SMALL)

    reply = call({"properties": {"a": {"type": "text!"}}})
    assert reply.status == 400 and re.search("pick.*/properties/a/type", reply.error()), reply
    passed("reasoning and tool calls")


def check_speculation(server: Server) -> None:
    schema = {"type": "array", "items": SMALL, "minItems": 8, "maxItems": 8}
    reply = server.ask(COMPLETION, "Hi", json_schema=schema, temperature=0)
    assert is_valid(reply.texts()[0], schema) and reply.events[0]["timings"]["draft_n_accepted"] > 0
    passed("speculation")


def check_without_a_frame(server: Server) -> None:
    assert is_valid(
        server.ask(CHAT, "Hi", response_format=response_format(SMALL)).texts()[0], SMALL
    )
    # Beside tools, this server would drop the schema.
    tools = [{"type": "function", "function": {"name": "now", "parameters": {}}}]
    reply = server.ask(CHAT, "Hi", json_schema=SMALL, tools=tools, max_tokens=3)
    assert reply.status == 500 and "did not apply" in reply.error(), reply
    passed("with no frame, a schema is enforced or the request fails")


def check_that_other_builds_do_not_start(prefix: Path, older_server: Path) -> None:
    def complaint(server: Path, **variables: str) -> str:
        command: list[str | Path] = [prefix / "bin/maskwright-llama-server", "--help"]
        environment = os.environ | variables | {"LLAMA_SERVER": str(server)}
        outcome = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        )
        assert outcome.returncode == 1 and not outcome.stdout, outcome
        return outcome.stderr

    assert "Maskwright cannot run" in complaint(older_server)

    # The right server, but for the commit that it reports.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        (copy / "bin").mkdir()
        (copy / "lib").mkdir()
        common = "lib/libllama-common.so.0"
        (copy / common).write_bytes((prefix / common).read_bytes().replace(b"3c585b3", b"1234567"))
        server = Path(shutil.copy(prefix / "bin/llama-server", copy / "bin"))
        said = complaint(server, LD_LIBRARY_PATH=str(prefix / "lib"))
        assert "does not fit this build of llama.cpp (1234567)" in said, said
    passed("a build that does not fit is an error at start-up")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the folder that `install` filled")
    parser.add_argument("model", type=Path, help="SmolLM2-135M-Instruct as GGUF")
    parser.add_argument("older", type=Path, help="a llama-server with no libllama-common")
    arguments = parser.parse_args()
    program, model = arguments.prefix / "bin/maskwright-llama-server", arguments.model

    check_that_other_builds_do_not_start(arguments.prefix, arguments.older)
    with serve(arguments.prefix / "bin/llama-server", model) as server:
        check_that_traps_catch_llama_cpp(server)
        alone = answers_left_to_llama_cpp(server)
    with serve(program, model) as server:
        assert answers_left_to_llama_cpp(server) == alone
        passed("other requests get the same answers as from llama.cpp alone")
        check_traps(server)
        check_kinds_of_request(server)
        check_refusals(server)
        check_that_a_failure_ends_one_request(server)
        check_fifty_answers(server)
    template = Path(__file__).with_name("tools.jinja")
    with serve(program, model, "--chat-template-file", template) as server:
        check_reasoning_and_tools(server)
    with serve(program, model, "--skip-chat-parsing") as server:
        check_without_a_frame(server)
    drafts = "--spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 4"
    with serve(program, model, "--no-jinja", *drafts.split()) as server:
        check_traps(server)
        check_speculation(server)


if __name__ == "__main__":
    main()
