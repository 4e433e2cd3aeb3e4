//! Where each API keeps its constraints, as data.
//!
//! Every field has a [`Role`], and the roles are the same in all APIs: Anthropic's `input_schema`
//! and OpenAI's `parameters` are both a [`Role::Schema`]. Names match in camel case too, since
//! Gemini's clients send both spellings.

use self::Meaning::{Among, Foreign, Is, Known, Text, Within};
use self::Role::*;

/// What a field says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An object like OpenAI's `response_format`.
    ResponseFormat,
    /// `"json"` or a schema.
    OllamaFormat,
    /// A media type, which says how a schema beside it is meant.
    MediaType,
    Schema,
    /// A schema, to which a `response_format` for any object gives way.
    ServerSchema,
    /// `{"name": …, "schema": …}`.
    NamedSchema,
    JsonObject,
    Regex,
    Choice,
    /// EBNF or Lark.
    Grammar,
    /// GBNF or Lark.
    LlamaGrammar,
    LazyGrammar,
    StructuralTag,
    WhitespacePattern,
    NoWhitespace,
    NoOtherKeys,

    Tools,
    /// The older list of tools, of which a model calls one at most.
    Functions,
    /// A block of a message that adds or removes a tool.
    ToolChange,
    ToolChoice,
    Parallel,
    NotParallel,

    Name,
    Mode,
    /// The tools that may be called, as objects.
    AllowedTools,
    /// The same, by name.
    AllowedNames,
    /// Who may call a tool.
    Callers,
    /// One of Gemini's own tools.
    Hosted,
    /// What a custom tool's input is: text, or a grammar's.
    InputFormat,
    /// The notation of that grammar, and its text.
    Syntax,
    Definition,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Is(Role),
    /// The same, but the empty string means that it is unset.
    Text(Role),
    /// It does not constrain.
    Known,
    /// The object that has it does not constrain, whatever else it has.
    Foreign,
    /// An object, or a list of them, with fields of its own.
    Within(&'static Object),
    /// The same, but it may be large, or a prompt, so only those fields are read.
    Among(&'static Object),
}

/// The fields of one kind of object. Each row has names, and what they all mean.
pub struct Object {
    pub rows: &'static [&'static [Row]],
    pub others: Others,
}

type Row = (&'static [&'static str], Meaning);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Others {
    /// They are the engine's business.
    Skipped,
    /// The same. In a list of such objects, each is for a prompt of its own.
    SkippedInBatch,
    /// The object carries a constraint, so they may be meant as a part of it.
    Refused,
}

pub static BODY: Object = Object { rows: &[CONSTRAINTS, GEMINI, HOLDERS], others: Others::Skipped };

static CONSTRAINTS: &[Row] = &[
    // OpenAI, and Anthropic's older field.
    (&["response_format", "output_format"], Is(ResponseFormat)),
    (&["tools"], Is(Tools)),
    (&["functions"], Is(Functions)),
    (&["tool_choice", "function_call"], Is(ToolChoice)),
    (&["parallel_tool_calls"], Is(Parallel)),
    // vLLM.
    (&["guided_json"], Is(Schema)),
    (&["guided_regex"], Is(Regex)),
    (&["guided_choice"], Is(Choice)),
    (&["guided_grammar"], Is(Grammar)),
    (&["guided_whitespace_pattern"], Is(WhitespacePattern)),
    (&["structural_tag"], Text(StructuralTag)),
    (&["structured_outputs", "guided_decoding"], Within(&STRUCTURED_OUTPUTS)),
    // SGLang and llama.cpp.
    (&["json_schema"], Text(ServerSchema)),
    (&["regex"], Text(Regex)),
    (&["ebnf"], Text(Grammar)),
    (&["grammar"], Text(LlamaGrammar)),
    (&["grammar_lazy"], Is(LazyGrammar)),
];

static GEMINI: &[Row] = &[
    (&["response_mime_type"], Text(MediaType)),
    (&["response_schema", "response_json_schema"], Is(Schema)),
    (&["tool_config"], Within(&TOOL_CONFIG)),
];

static HOLDERS: &[Row] = &[
    (&["format"], Text(OllamaFormat)),
    (&["text", "output_config"], Among(&OUTPUT)),
    (&["sampling_params"], Among(&SAMPLING)),
    // An SDK's keyword for more fields, which people who write a body by hand keep.
    (&["extra_body"], Among(&SAMPLING)),
    (&["generation_config", "config"], Among(&GENERATION)),
    (&["messages", "input"], Among(&MESSAGE)),
];

static SAMPLING: Object = Object { rows: &[CONSTRAINTS], others: Others::SkippedInBatch };

static STRUCTURED_OUTPUTS: Object = closed(&[&[
    (&["json"], Is(Schema)),
    (&["json_object"], Is(JsonObject)),
    (&["regex"], Is(Regex)),
    (&["choice"], Is(Choice)),
    (&["grammar"], Is(Grammar)),
    (&["structural_tag"], Is(StructuralTag)),
    (&["whitespace_pattern"], Is(WhitespacePattern)),
    (&["disable_any_whitespace"], Is(NoWhitespace)),
    (&["disable_additional_properties"], Is(NoOtherKeys)),
    (&["backend", "disable_fallback"], Known),
]]);

/// `text` in OpenAI's responses, and Anthropic's `output_config`.
static OUTPUT: Object = closed(&[&[
    (&["format"], Is(ResponseFormat)),
    (&["verbosity", "effort", "task_budget"], Known),
]]);

static GENERATION: Object = Object {
    rows: &[
        GEMINI,
        &[
            (&["response_format"], Within(&MODALITIES)),
            (&["tools"], Is(Tools)),
            (&["tool_choice"], Is(ToolChoice)),
        ],
    ],
    others: Others::Skipped,
};

static MODALITIES: Object = closed(&[&[
    (
        &["text"],
        Within(&closed(&[&[(&["mime_type"], Text(MediaType)), (&["schema"], Is(Schema))]])),
    ),
    (&["audio", "image", "video"], Known),
]]);

static TOOL_CONFIG: Object = closed(&[&[
    (&["function_calling_config"], Is(ToolChoice)),
    (&["retrieval_config", "include_server_side_tool_invocations"], Known),
]]);

/// SGLang's messages and OpenAI's input items may bring tools of their own. An item with a
/// `server_label` lists those of a hosted server.
static MESSAGE: Object = Object {
    rows: &[&[
        (&["tools"], Is(Tools)),
        (&["content"], Among(&BLOCK)),
        (&["server_label"], Foreign),
    ]],
    others: Others::Skipped,
};

static BLOCK: Object = Object { rows: &[&[(&["tool"], Is(ToolChange))]], others: Others::Skipped };

pub static RESPONSE_FORMAT: Object = closed(&[
    NAMED_SCHEMA_ROWS,
    &[(&["type"], Known), (&["json_schema"], Is(NamedSchema)), (&["mime_type"], Text(MediaType))],
]);

pub static NAMED_SCHEMA: Object = closed(&[NAMED_SCHEMA_ROWS]);

static NAMED_SCHEMA_ROWS: &[Row] =
    &[(&["name"], Is(Name)), (&["schema"], Is(Schema)), (&["description", "strict"], Known)];

#[rustfmt::skip]
pub static TOOL: Object = closed(&[
    FUNCTION,
    &[
        (&["function"], Within(&closed(&[FUNCTION]))),
        (&["function_declarations"], Is(Tools)),
        (&["google_search", "google_search_retrieval", "google_maps", "enterprise_web_search",
            "parallel_ai_search", "exa_ai_search", "file_search", "retrieval", "url_context",
            "code_execution", "computer_use", "mcp_servers"], Is(Hosted)),
    ],
]);

#[rustfmt::skip]
static FUNCTION: &[Row] = &[
    (&["name"], Is(Name)),
    (&["parameters", "input_schema", "parameters_json_schema"], Is(Schema)),
    (&["allowed_callers"], Is(Callers)),
    (&["type", "description", "short_description", "title", "icons", "annotations", "meta",
        "metadata", "tags", "examples", "input_examples", "strict", "defer_loading", "async",
        "behavior", "execution", "cache_control", "eager_input_streaming"], Known),
    // What a tool gives back.
    (&["output_schema", "response", "response_json_schema", "return", "returns"], Known),
];

/// OpenAI's custom tool. Chat completions nest its fields, and the grammar's too.
pub static CUSTOM_TOOL: Object = closed(&[CUSTOM, &[(&["custom"], Within(&closed(&[CUSTOM])))]]);

static CUSTOM: &[Row] = &[
    (&["name"], Is(Name)),
    (&["format"], Is(InputFormat)),
    (&["allowed_callers"], Is(Callers)),
    (&["type", "description", "strict", "defer_loading", "async", "cache_control"], Known),
];

pub static INPUT_FORMAT: Object = closed(&[
    INPUT_GRAMMAR,
    &[(&["type"], Known), (&["grammar"], Within(&closed(&[INPUT_GRAMMAR])))],
]);

static INPUT_GRAMMAR: &[Row] = &[(&["syntax"], Is(Syntax)), (&["definition"], Is(Definition))];

pub static TOOL_CHOICE: Object = closed(&[
    ALLOWED,
    &[
        (&["name"], Is(Name)),
        (&["function", "custom"], Within(&closed(&[&[(&["name"], Is(Name))]]))),
        (&["allowed_tools"], Within(&closed(&[ALLOWED]))),
        (&["allowed_function_names"], Is(AllowedNames)),
        (&["disable_parallel_tool_use"], Is(NotParallel)),
        (&["type", "stream_function_call_arguments"], Known),
    ],
]);

static ALLOWED: &[Row] = &[(&["mode"], Is(Mode)), (&["tools"], Is(AllowedTools))];

const fn closed(rows: &'static [&'static [Row]]) -> Object {
    Object { rows, others: Others::Refused }
}
