"""Constraints of every kind, each with a judge that owes nothing to Maskwright."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import lark
import numpy as np
from huggingface_hub import snapshot_download

import maskwright as mw

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Two special tokens of its tokenizer that it never writes become the markers of reasoning.
THINK, END_THINK = 8, 9
RENAMED = {"<issue_start>": "<think>", "<issue_comment>": "</think>"}


def thinking_tokenizer(folder):
    files = snapshot_download(MODEL, allow_patterns=["tokenizer*.json", "config.json"])
    for name in "tokenizer.json", "tokenizer_config.json":
        text = Path(files, name).read_text()
        for old, new in RENAMED.items():
            text = text.replace(old, new)
        Path(folder, name).write_text(text)
    shutil.copy(Path(files, "config.json"), folder)
    return str(folder)


def record(**properties):
    return {"type": "object", "properties": properties, "required": [*properties]}


WORD = {"type": "string", "minLength": 1, "maxLength": 12}
PERSON = record(name=WORD, age={"type": "integer", "minimum": 1, "maximum": 120})
WEATHER = record(city=WORD, unit={"enum": ["celsius", "fahrenheit"]})
# vLLM's xgrammar backend refuses each of these keywords.
ORDER = record(
    count={"type": "integer", "multipleOf": 7, "minimum": 10, "maximum": 99},
    sizes={"type": "array", "items": {"enum": ["S", "M", "L"]}, "minItems": 2, "uniqueItems": True},
    code={"type": "string", "pattern": "^[A-Z]+$", "minLength": 3, "maxLength": 3},
    fit={"allOf": [{"enum": ["slim", "wide"]}, {"not": {"const": "wide"}}]},
)
LARGE = record(id={"const": 2**70}, day={"type": "string", "format": "date", "pattern": "^20"})
PHONE = r"\(\d{3}\) \d{3}-\d{4}"
CHOICES = ["yes", "no", 'it "depends"', "不知道 (a|b)*"]
EBNF = 'root ::= "SELECT " column (", " column)? " FROM t;"\ncolumn ::= "id" | "name" | "age"'
LARK = 'start: term OP term\nterm: DIGIT | "(" DIGIT OP DIGIT ")"\nOP: "+" | "*"\nDIGIT: /[0-9]/'
TAG = {
    "type": "structural_tag",
    "format": {
        "type": "tag",
        "begin": "<call>",
        "content": {"type": "json_schema", "json_schema": WEATHER},
        "end": "</call>",
    },
}


# These compile, and a mask fails on the way. An item that must be unique may nest 64 deep.
PAST_A_LIMIT = {
    "type": "array",
    "uniqueItems": True,
    "minItems": 2,
    "items": {"$ref": "#/$defs/0"},
    "$defs": {
        str(level): {"type": "array", "minItems": 1, "items": {"$ref": f"#/$defs/{level + 1}"}}
        for level in range(70)
    }
    | {"70": {"type": "integer"}},
}
LACKS_A_BYTE = "ok\x04"  # SmolLM2 has no token for it.

# Each with the location that its error must name.
REFUSED = [
    ("json", json.dumps(record(a={"type": "thing"})), "/properties/a/type"),
    ("json", json.dumps(record(a={"$ref": "#/$defs/gone"})), "/properties/a/$ref"),
    (
        "json",
        json.dumps(record(a={"type": "integer", "minimum": 2, "maximum": 1})),
        "/properties/a",
    ),
    ("json", '{"type": ', "line 1"),
    ("regex", "ab(c", "column 3"),
    ("grammar", 'root ::= "a"\n  missing', "line 2"),
    ("grammar", "start: <|no_such_token|>", "line 1"),
    ("structural_tag", json.dumps(TAG).replace('"object"', '"thing"'), "/content/json_schema/type"),
]


@dataclass
class Case:
    kind: str
    spec: object
    judge: object

    @property
    def text(self):
        return self.spec if isinstance(self.spec, str) else json.dumps(self.spec)

    def constraint(self, options=None):
        return {
            "json": lambda: mw.Constraint.json_schema(self.spec, options),
            "json_object": lambda: mw.Constraint.json_schema({"type": "object"}, options),
            "regex": lambda: mw.Constraint.regex(self.spec),
            "choice": lambda: mw.Constraint.choice(self.spec),
            "grammar": lambda: mw.Constraint.grammar(self.spec),
            "structural_tag": lambda: mw.Constraint.structural_tag(self.spec),
        }[self.kind]()


def validates(schema):
    checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
    validator = jsonschema.Draft202012Validator(schema, format_checker=checker)
    return lambda text: validator.is_valid(json.loads(text))


def matches(pattern):
    return lambda text: re.fullmatch(pattern, text) is not None


def is_call(text):
    found = re.fullmatch("<call>(.*)</call>", text, re.DOTALL)
    return found is not None and validates(WEATHER)(found[1])


CASES = {
    "person": Case("json", PERSON, validates(PERSON)),
    "order": Case("json", ORDER, validates(ORDER)),
    "large": Case("json", LARGE, validates(LARGE)),
    "object": Case("json_object", True, validates({"type": "object"})),
    "phone": Case("regex", PHONE, matches(PHONE)),
    "choice": Case("choice", CHOICES, CHOICES.__contains__),
    "ebnf": Case("grammar", EBNF, matches(r"SELECT (id|name|age)(, (id|name|age))? FROM t;")),
    "lark": Case("grammar", LARK, lark.Lark(LARK).parse),
    "tag": Case("structural_tag", TAG, is_call),
}


def tokens_in(mask):
    bits = np.unpackbits(np.asarray(mask).astype("<i4").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits).tolist()


def mask_of(matcher, *draft):
    fork = matcher.clone()
    fork.accept_tokens(draft)
    mask = np.zeros(fork.grammar.vocabulary.mask_words, np.int32)
    fork.fill_next_token_bitmask(mask)
    return mask


def next_token(matcher, random, *draft):
    """An allowed token, often one that brings the end nearer."""
    fork = matcher.clone()
    fork.accept_tokens(draft)
    if random.random() < 0.5 and not fork.is_stopped():
        return fork.completion_tokens()[0]
    return random.choice(tokens_in(mask_of(fork)))
