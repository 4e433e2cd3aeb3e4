"""What the backends for vLLM and SGLang share: the operator's settings, and compiling a request."""

import json
import os
from dataclasses import dataclass
from typing import Any, Literal, Self

from ._native import CompiledGrammar, Constraint, GrammarCompiler, Vocabulary, compile_quietly
from ._options import JsonOptions, Limits

NAME = "maskwright"
VARIABLE = "MASKWRIGHT_CONFIG"

Kind = Literal["json", "regex", "choice", "grammar", "structural_tag"]


@dataclass(frozen=True)
class Settings:
    json: JsonOptions
    compiler: dict[str, Any]
    """The keywords of `GrammarCompiler`."""

    @classmethod
    def from_environment(cls) -> Self:
        try:
            keywords = {**json.loads(os.environ.get(VARIABLE) or "{}")}
            options = JsonOptions(**keywords.pop("json", {}))
            keywords["limits"] = Limits(**keywords.get("limits", {}))
            # A value is checked where it is used, which would be too late.
            GrammarCompiler(Vocabulary([b"."], stop_tokens=0), **keywords)
            Constraint.json_schema(True, options)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{VARIABLE}: {error}") from None
        return cls(options, keywords)


def compile_spec(
    compiler: GrammarCompiler, kind: Kind, text: str, options: JsonOptions
) -> CompiledGrammar:
    """Compile a constraint in the form that both engines keep it. A refusal is a `ValueError`."""
    match kind:
        case "json":
            constraint = Constraint.json_schema(text, options)
        case "regex":
            constraint = Constraint.regex(text)
        case "choice":
            constraint = Constraint.choice(json.loads(text))
        case "grammar":
            constraint = Constraint.grammar(text, options=options)
        case "structural_tag":
            constraint = Constraint.structural_tag(text, options)
    return compile_quietly(compiler, constraint)
