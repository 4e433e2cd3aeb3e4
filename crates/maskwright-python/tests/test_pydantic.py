"""What a Pydantic type's grammar completes, Pydantic parses."""

import enum
import math
import random
from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

import pytest
from pydantic import (
    UUID4,
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    NaiveDatetime,
    TypeAdapter,
)
from support import COMPILER, allowed, completes, spell

import maskwright as mw


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9, alias="lives left")
    size: Size | None = None


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
    patience: float = math.inf
    friends: list[Annotated["Cat | Dog", Field(discriminator="kind")]] = []


def test_a_model_keeps_the_order_of_its_fields():
    grammar = COMPILER.compile_json_schema(Dog)
    assert completes(grammar, '{"kind": "dog", "friends": [{"kind": "cat", "lives left": 9}]}')
    assert not completes(grammar, '{"friends": [{"lives left": 9, "kind": "cat"}]}')


def test_a_model_as_a_tools_parameters():
    calls = mw.ToolCalls([mw.Tool("adopt", Cat)], choice="required").constraint("mistral_args")
    assert completes(calls, '[TOOL_CALLS]adopt[ARGS]{"kind": "cat", "lives left": 1}')
    assert not completes(calls, '[TOOL_CALLS]adopt[ARGS]{"kind": "cat", "lives left": 0}')


@pytest.mark.parametrize(
    ("kind", "example"),
    [
        (Dog, Dog(kind="dog", patience=1)),
        (date, date(2024, 2, 29)),
        (time, time(6, 30, tzinfo=UTC)),
        (datetime, datetime(1960, 1, 1, 0, 0, 0, 600000, tzinfo=UTC)),
        (NaiveDatetime, datetime(2000, 2, 29, 23, 59, 59, 1)),
        (Decimal, Decimal("-12.50")),
        (UUID, UUID(int=7)),
        (UUID4, UUID(int=7, version=4)),
        (HttpUrl, HttpUrl("https://example.org:8443/a?b#c")),
        (dict[int, bool], {-1: True, 20: False}),
        (dict[bool, int], {True: 1}),
        (dict[float, int], {0.5: 1}),
        (Counter[int], Counter([7])),
        (dict[Annotated[str, Field(pattern="^[a-z]+$")], int], {"a": 1}),
        (Annotated[int | float, Field(gt=3, le=4)], 3.5),
        (Annotated[int, AfterValidator(abs), Field(ge=3, lt=99, multiple_of=2)], 8),
        (Annotated[str, BeforeValidator(str.strip), Field(pattern="^a+$", max_length=3)], "aa"),
        (set[int], {1, 2}),
        (tuple[int, str], (1, "a")),
    ],
)
def test_a_type_takes_what_pydantic_writes_and_gives_what_it_parses(kind, example):
    adapter = TypeAdapter(kind)
    grammar = COMPILER.compile_json_schema(adapter)
    assert completes(grammar, adapter.dump_json(example))
    for seed in range(20):
        walker, rng, output = mw.GrammarMatcher(grammar, token_budget=60), random.Random(seed), []
        while not walker.is_stopped():
            output.append(rng.choice(sorted(allowed(walker))))
            walker.accept_token(output[-1])
        adapter.validate_json(spell(output[:-1]))


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (date, ['"0000-01-01"', '"0001-01-01"']),
        (time, ['"23:59:60Z"', '"23:59:59Z"']),
        (datetime, ['"1998-12-31T23:59:60Z"', '"1998-12-31T23:59:59Z"']),
        (NaiveDatetime, [f'"{year}-02-29T00:00:00"' for year in ("0000", 1900, 2000, 2023, 2024)]),
        (Dog, ['{"friends": [{}]}', '{"friends": [{"kind": "dog"}]}', "{}"]),
        (HttpUrl, ['"http://1.2.3.4.5"', '"http://1.2.3.4:80"', '"http://a:70000"']),
        (HttpUrl, ['"ftp://example.org"', '"http://"', '"http://example.org"']),
        (Annotated[Decimal, Field(gt=0)], ["0", '"-1"', "0.5"]),
        (Annotated[Decimal, Field(decimal_places=2)], ["1.25", "1.255"]),
        (Annotated[Decimal, Field(max_digits=3)], ["999", "1000", "9.99", "99.99", "0.999"]),
        (Annotated[Decimal, Field(max_digits=3, decimal_places=1)], ["-99.9", "100", "1.25"]),
    ],
)
def test_the_edges_are_pydantics(kind, texts):
    def parses(text):
        try:
            adapter.validate_json(text)
        except ValueError:
            return False
        return True

    adapter = TypeAdapter(kind)
    grammar = COMPILER.compile_json_schema(adapter)
    assert [completes(grammar, text) for text in texts] == [parses(text) for text in texts]
