"""Token masks that make a language model's output obey a JSON Schema, a regex or a grammar.

A `GrammarCompiler` compiles a constraint for one `Vocabulary`. A `GrammarMatcher` then follows one
sequence, and gives the sampler a bitmask of the allowed tokens at each step. The modules
`maskwright.transformers`, `maskwright.llama_cpp` and `maskwright.mlx_lm` do that for those hosts.
"""

from ._errors import (
    BatchError,
    BudgetOverrideError,
    BudgetTooSmallError,
    CompileCancelledError,
    CompileError,
    CompileLimitError,
    DanglingReferenceError,
    InvalidConstraintError,
    MalformedJsonError,
    MatchError,
    MatchLimitError,
    RejectedError,
    UnsatisfiableError,
    UnsupportedError,
    VocabularyError,
)
from ._logits import apply_token_bitmask
from ._native import (
    Cancellation,
    CompiledGrammar,
    Constraint,
    GrammarChecker,
    GrammarCompiler,
    GrammarMatcher,
    JsonEvent,
    Message,
    MessageDelta,
    ToolCall,
    ToolCallDelta,
    Vocabulary,
    __version__,
    allocate_token_bitmask,
)
from ._openai import OpenAIStream
from ._options import AtMost, Indent, JsonOptions, Limits
from ._results import CacheMetrics, Explanation, JsonSnapshot, Location, Metrics
from ._tools import CustomTool, Reasoning, RequestOptions, Tool, ToolCalls, ToolFormat
from ._warnings import ConstraintWarning

__all__ = [
    "AtMost",
    "BatchError",
    "BudgetOverrideError",
    "BudgetTooSmallError",
    "CacheMetrics",
    "Cancellation",
    "CompileCancelledError",
    "CompileError",
    "CompileLimitError",
    "CompiledGrammar",
    "Constraint",
    "ConstraintWarning",
    "CustomTool",
    "DanglingReferenceError",
    "Explanation",
    "GrammarChecker",
    "GrammarCompiler",
    "GrammarMatcher",
    "Indent",
    "InvalidConstraintError",
    "JsonEvent",
    "JsonOptions",
    "JsonSnapshot",
    "Limits",
    "Location",
    "MalformedJsonError",
    "MatchError",
    "MatchLimitError",
    "Message",
    "MessageDelta",
    "Metrics",
    "OpenAIStream",
    "Reasoning",
    "RejectedError",
    "RequestOptions",
    "Tool",
    "ToolCall",
    "ToolCallDelta",
    "ToolCalls",
    "ToolFormat",
    "UnsatisfiableError",
    "UnsupportedError",
    "Vocabulary",
    "VocabularyError",
    "__version__",
    "allocate_token_bitmask",
    "apply_token_bitmask",
]
