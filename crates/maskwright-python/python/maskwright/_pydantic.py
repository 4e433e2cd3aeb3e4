"""Asks Pydantic for a schema. Importing this needs Pydantic.

Its own schema says less than it checks: a `Decimal` may be any string there. Here the common types
get the rest of their rules, so that a valid output also parses.
"""

from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

_HEX = "[0-9a-fA-F]"
_INTEGER = "-?(0|[1-9][0-9]*)"
_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_HOST = rf"([A-Za-z0-9-]+\.)*[A-Za-z][A-Za-z0-9-]*|({_OCTET}\.){{3}}{_OCTET}"
_PORT = "[1-5]?[0-9]{1,4}|6[0-4][0-9]{3}"
_WEB_URL = f"^https?://({_HOST})(:({_PORT}))?([/?#]|$)"
# Python has no year 0 and no leap second.
_PYTHONS_TIMES = "^(?!0000)(?!.*:60)"
_FOURS = "(0[48]|[2468][048]|[13579][26])"
_MONTH_AND_DAY = (
    "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
)
_NAIVE_DATETIME = (
    f"^((?!0000)[0-9]{{4}}-({_MONTH_AND_DAY})|([0-9]{{2}}{_FOURS}|{_FOURS}00)-02-29)"
    r"T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?$"
)

_NUMBER = rf"^{_INTEGER}(\.[0-9]+)?$"
_KEYS = {"int": f"^{_INTEGER}$", "float": _NUMBER, "bool": "^(true|false)$"}
# On a union or after a validator, Pydantic leaves its own names in the schema.
_KEYWORDS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
}


def schema_of(source: type[BaseModel] | TypeAdapter[Any]) -> dict[str, Any]:
    generate = source.json_schema if isinstance(source, TypeAdapter) else source.model_json_schema
    return generate(schema_generator=_Generator)


class _Generator(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        generated = super().generate_inner(schema)
        for name, keyword in _KEYWORDS.items():
            if isinstance(generated.get(name), int | float):
                generated.setdefault("allOf", []).append({keyword: generated.pop(name)})
        # The pattern enforces a format such as "uuid4", which would be warned of as unknown.
        if schema.get("type") == "uuid" and "pattern" in generated:
            generated.pop("format", None)
        if keys := schema.get("keys_schema"):
            if keys["type"] in _KEYS:
                generated["propertyNames"] = {"pattern": _KEYS[keys["type"]]}
            elif "patternProperties" in generated:
                generated.setdefault("additionalProperties", False)
        return generated

    def chain_schema(self, schema: core_schema.ChainSchema) -> JsonSchemaValue:
        # After a validator, a field's pattern is a step of its own.
        steps: list[Any] = schema["steps"]
        patterns = [step.get("schema", step).get("pattern") for step in steps[1:]]
        rules = [{"pattern": each} for each in patterns if isinstance(each, str)]
        return {"allOf": [super().chain_schema(schema), *rules]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        # A default constrains nothing, and one such as infinity is not JSON.
        return self.generate_inner(schema["schema"])

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        # The tag must be written even if its field has a default.
        union = super().tagged_union_schema(schema)
        tag = union.get("discriminator", {}).get("propertyName")
        return union if tag is None else union | {"required": [tag]}

    def date_schema(self, schema: core_schema.DateSchema) -> JsonSchemaValue:
        return {"type": "string", "format": "date", "pattern": _PYTHONS_TIMES}

    def time_schema(self, schema: core_schema.TimeSchema) -> JsonSchemaValue:
        return {"type": "string", "format": "time", "pattern": _PYTHONS_TIMES}

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> JsonSchemaValue:
        if schema.get("tz_constraint") == "naive":
            return {"type": "string", "pattern": _NAIVE_DATETIME}
        return {"type": "string", "format": "date-time", "pattern": _PYTHONS_TIMES}

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        number: JsonSchemaValue = super().decimal_schema(schema)["anyOf"][0]
        digits, places = schema.get("max_digits"), schema.get("decimal_places")
        if digits is not None:
            splits = range(digits + 1) if places is None else [places]
            number["anyOf"] = [_fixed_point(digits - split, split) for split in splits]
        elif places is not None:
            number["anyOf"] = [{"multipleOf": _power_of_ten(-places)}]
        if number != {"type": "number"}:
            return number
        return {"type": ["number", "string"], "pattern": _NUMBER}

    def uuid_schema(self, schema: core_schema.UuidSchema) -> JsonSchemaValue:
        if (version := schema.get("version")) is None:
            return super().uuid_schema(schema)
        groups = f"{_HEX}{{8}}-{_HEX}{{4}}-{version:d}{_HEX}{{3}}-[89abAB]{_HEX}{{3}}-{_HEX}{{12}}"
        return {"type": "string", "pattern": f"^{groups}$"}

    def url_schema(self, schema: core_schema.UrlSchema) -> JsonSchemaValue:
        is_web = set(schema.get("allowed_schemes") or []) == {"http", "https"}
        return super().url_schema(schema) | ({"pattern": _WEB_URL} if is_web else {})


def _fixed_point(whole_digits: int, places: int) -> JsonSchemaValue:
    bound = 10**whole_digits
    return {
        "exclusiveMinimum": -bound,
        "exclusiveMaximum": bound,
        "multipleOf": _power_of_ten(-places),
    }


def _power_of_ten(exponent: int) -> float:
    """The float that JSON writes as exactly this power."""
    return float(f"1e{exponent}")
