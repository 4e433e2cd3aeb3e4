"""Renders BFCL's labelled calls by chat templates, for the conformance run `templates`.

It writes JSON lines: first each template's source by its name, and then one line for each case,
with its tools, its calls and the turns that the templates write for them. It needs Jinja2.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.sandbox

Json = dict[str, Any]

SETS = ["simple_python", "multiple", "parallel", "parallel_multiple"]
SETS += ["live_simple", "live_multiple", "live_parallel", "live_parallel_multiple"]

QUESTION, REASONING, CONTENT = "Please do it.", "A tool can tell.", "Let me look."

# A turn does not depend on the tools that are on offer, so one small tool stands for all.
PARAMETERS = {"type": "object", "properties": {}, "required": []}
TOOL = {"name": "stand_in", "description": "Waits.", "parameters": PARAMETERS}

# Each family has its own switch for reasoning.
MODES: list[Json] = [
    {},
    {"enable_thinking": True, "thinking": True, "thinking_mode": "enabled", "skip_think": False},
    {"enable_thinking": False, "thinking": False, "thinking_mode": "disabled"},
]

# Stop tokens, which are no part of a turn's text. Where a template has none of these, whatever ends
# its answers is taken for one.
STOP = re.compile(
    r"</s>|<\|(im_end|eot_id|eom_id|eot|endoftext|end_of_text|end_of_msg|END_OF_TURN_TOKEN)\|>"
    r"|<｜end▁of▁sentence｜>|\[e~\[|<\|tool_response>|<turn\|>|\[\|endofturn\|\]"
)


class Generation(jinja2.ext.Extension):
    """The tag by which `transformers` finds an assistant's text. Here it only holds that text."""

    tags = {"generation"}  # noqa: RUF012 (Jinja declares it so.)

    def parse(self, parser: jinja2.parser.Parser) -> jinja2.nodes.Node:
        next(parser.stream)
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), True))


def refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


JINJA = jinja2.sandbox.SandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", Generation]
)
JINJA.filters.update(tojson=to_json, from_json=json.loads)
JINJA.globals.update(
    raise_exception=refuse,
    strftime_now=datetime(2026, 1, 1).strftime,
    bos_token="<s>",
    eos_token="</s>",
    tools=[{"type": "function", "function": TOOL}],
)


class Template:
    def __init__(self, source: str) -> None:
        self.source = source
        self.jinja = JINJA.from_string(source)
        prompts = [(mode, self.render(mode, None)) for mode in MODES]
        self.prompts = [(mode, prompt) for mode, prompt in prompts if prompt]
        # Some templates open reasoning in the prompt, and leave that out of a finished turn.
        self.prompts += [
            (mode, re.sub(r"<think>\s*(</think>\s*)?$|<\|channel>thought\s*<channel\|>$", "", text))
            for mode, text in self.prompts
        ]
        answer = self.render({}, {"role": "assistant", "content": CONTENT})
        ending = answer.partition(CONTENT)[2].strip()
        self.stop = re.compile(re.escape(ending)) if ending and not STOP.search(ending) else STOP
        probe = [{"name": "probe", "arguments": {}}]
        self.has_content_as_reasoning = self.written(probe, "", CONTENT) == self.written(
            probe, CONTENT, ""
        )

    def render(self, mode: Json, reply: Json | None) -> str:
        """The conversation, or nothing if the template fails on it."""
        messages = [{"role": "user", "content": QUESTION}] + ([reply] if reply else [])
        try:
            return self.jinja.render(messages=messages, add_generation_prompt=not reply, **mode)
        except (jinja2.TemplateError, TypeError, ValueError):
            return ""

    def written(self, calls: list[Json], reasoning: str, content: str) -> tuple[str, str] | None:
        """The prompt's end and the text that follows it, if the template writes all the calls."""
        prompts = self.prompts
        if reasoning:  # Prefer the mode that has reasoning switched on.
            prompts = sorted(prompts[: len(MODES)], key=lambda it: it[0] != MODES[1]) + prompts
        for reply in replies(calls, reasoning, content):
            for mode, prompt in prompts:
                whole = self.render(mode, reply)
                text = self.stop.split(whole[len(prompt) :])[0]
                names = [call["name"] for call in calls]
                if whole.startswith(prompt) and all(text.count(n) >= names.count(n) for n in names):
                    return prompt.rpartition(QUESTION)[2], text
        return None

    def turn(self, calls: list[Json], reasoning: str, content: str) -> Json | None:
        """A turn with the first `count` calls, and what it holds of the reasoning and content."""
        # Some templates take only one call, or only one of reasoning and content.
        for count, said in [(len(calls), content), (1, content), (len(calls), ""), (1, "")]:
            if written := self.written(calls[:count], reasoning, said):
                prompt, text = written
                reasoning, said = (part if part in text else "" for part in (reasoning, said))
                if self.has_content_as_reasoning and not reasoning:
                    reasoning, said = said, ""
                message = {"count": count, "reasoning": reasoning, "content": said}
                return {"prompt": prompt, "text": text, **message}
        return None


def replies(calls: list[Json], reasoning: str, content: str) -> Iterator[Json]:
    """An assistant's message, in each of the shapes that templates expect."""
    thoughts = dict.fromkeys(["reasoning_content", "reasoning", "thinking"], reasoning)
    as_text = [{**call, "arguments": to_json(call["arguments"])} for call in calls]
    for functions, text in [(calls, content), (as_text, content), (as_text, content or None)]:
        tool_calls = [
            {"id": f"call{index:05}", "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        reply = {"role": "assistant", "content": text, "tool_calls": tool_calls}
        yield reply | thoughts if reasoning else reply


def chosen(label: Any) -> Any:
    """A label lists the right values of each key. Among them, "" means that it may be left out."""
    if isinstance(label, list):
        return [chosen(item) for item in label]
    if not isinstance(label, dict):
        return label
    value = {}
    for key, options in label.items():
        options = options if isinstance(options, list) else [options]
        given = [it for it in options if it != "" and (it is not None or "" not in options)]
        if given:
            value[key] = chosen(given[0])
    return value


def cases(folder: Path) -> Iterator[Json]:
    for name in (f"BFCL_v4_{name}.json" for name in SETS):
        requests, answers = (
            map(json.loads, path.read_text("utf-8").splitlines())
            for path in (folder / name, folder / "possible_answer" / name)
        )
        for request, answer in zip(requests, answers, strict=True):
            labels = [label for call in answer["ground_truth"] for label in call.items()]
            calls = [{"name": tool, "arguments": chosen(label)} for tool, label in labels]
            yield {"id": request["id"], "tools": request["function"], "calls": calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("templates", type=Path, help="a folder of .jinja files")
    parser.add_argument("bfcl", type=Path, help="the folder `data` of the package `bfcl-eval`")
    parser.add_argument("--every", type=int, default=1, help="take one case in so many")
    arguments = parser.parse_args()

    templates = {}
    for path in sorted(arguments.templates.glob("*.jinja")):
        try:
            templates[path.stem] = Template(path.read_text("utf-8"))
        except jinja2.TemplateSyntaxError as error:
            print(f"{path.name} is left out: {error}", file=sys.stderr)
    print(json.dumps({name: template.source for name, template in templates.items()}))

    for index, case in enumerate(list(cases(arguments.bfcl))[:: arguments.every]):
        # The cases take turns at reasoning and content. A required call has no content.
        shapes = {
            "auto": (REASONING * (index % 2), CONTENT * (index // 2 % 2)),
            "required": (REASONING * (1 - index % 2), ""),
        }
        turns = [
            {"template": name, "choice": choice, **turn}
            for name, template in templates.items()
            for choice, shape in shapes.items()
            if (turn := template.turn(case["calls"], *shape))
        ]
        print(json.dumps({**case, "turns": turns}))


if __name__ == "__main__":
    main()
