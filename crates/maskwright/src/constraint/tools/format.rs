//! How each family of models writes its tool calls.
//!
//! # Adding a family
//!
//! 1. Write its constructor here, and name it in `BUILT_IN`. The C ABI, Python and the command find
//!    it by that name.
//! 2. List it in `docs/tools.md`, and in the comment in the C ABI's `request_options.rs`. Then run
//!    `.ci/cbindgen --output include/maskwright.h`.
//! 3. Add a call, as the model's own chat template writes it, to `LAYOUTS` in
//!    `tests/api/calls/tools.rs`. Teach `take_call` in the conformance crate's `tests/tags.rs` to
//!    read one back.
//!
//! Arguments that are not JSON also need an [`ArgumentStyle`], in `constraint/part.rs`. Give it an
//! arm in `grammar/expand/arguments.rs`, on the model of `xml.rs` there. The styles are listed in
//! `constraint/tags/mod.rs`, the C ABI's `tool_format.rs`, and Python's `options/words.rs` and
//! `_tools.py`.

use crate::constraint::ArgumentStyle;

/// How a model writes tool calls. A run of calls is
///
/// ```text
/// opener before_calls call (separator call)* after_calls
/// ```
///
/// and a call is `before_name NAME before_arguments ARGUMENTS after_arguments`. Where one of these
/// strings spells a special token, it matches that token.
///
/// More fields may be added, so start a format of your own from another, or from the default:
///
/// ```
/// use maskwright::ToolFormat;
///
/// // <function=now>{}</function>
/// let format = ToolFormat {
///     openers: vec!["<function=".into()],
///     before_arguments: ">".into(),
///     after_arguments: "</function>".into(),
///     separator: "<function=".into(),
///     ..ToolFormat::default()
/// };
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ToolFormat {
    /// The exact texts that end free text and open a run of calls. There must be at least one.
    pub openers: Vec<String>,
    /// What stands between the opener and the first call.
    pub before_calls: String,
    /// What a call starts with.
    pub before_name: String,
    /// What stands between the name and the arguments.
    pub before_arguments: String,
    /// What a call ends with.
    pub after_arguments: String,
    /// What stands between two calls. It repeats the opener if each call has its own.
    pub separator: String,
    /// What follows the last call.
    pub after_calls: String,
    /// How the arguments are written.
    pub arguments: ArgumentStyle,
    /// Whether the name stands inside a JSON string, and so is escaped.
    pub escapes_name: bool,
    /// Whether whitespace in these strings, the openers aside, stands for any short run of
    /// whitespace or none. That holds for an opener that `separator` repeats, too.
    pub loose_blanks: bool,
    /// Whether `, "id": "…"`, with nine letters or digits, may follow the arguments.
    pub call_ids: bool,
    /// Whether free text may also stand between and after calls, where it may stand before them.
    pub text_after_calls: bool,
    #[doc(hidden)]
    pub _more: MoreFields,
}

/// Callers cannot name it, so their literals end in `..ToolFormat::default()` and survive new fields.
/// `non_exhaustive` would bar that form too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MoreFields;

type Constructor = fn() -> ToolFormat;

const BUILT_IN: [(&str, Constructor); 7] = [
    ("hermes", ToolFormat::hermes),
    ("qwen_xml", ToolFormat::qwen_xml),
    ("llama3_json", ToolFormat::llama3_json),
    ("mistral", ToolFormat::mistral),
    ("mistral_args", ToolFormat::mistral_args),
    ("deepseek_v3", ToolFormat::deepseek_v3),
    ("deepseek_v3_1", ToolFormat::deepseek_v3_1),
];

impl ToolFormat {
    /// The built-in format whose constructor has this name.
    pub fn named(name: &str) -> Option<Self> {
        BUILT_IN.iter().find(|format| format.0 == name).map(|format| format.1())
    }

    /// The names of the built-in formats.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|format| format.0)
    }

    /// Hermes, Qwen2.5 and Qwen3: `<tool_call>{"name": "f", "arguments": {…}}</tool_call>`.
    pub fn hermes() -> Self {
        Self {
            openers: vec!["<tool_call>".into()],
            before_name: r#" { "name": ""#.into(),
            after_arguments: " } </tool_call>".into(),
            separator: " <tool_call>".into(),
            text_after_calls: true,
            ..Self::json_object()
        }
    }

    /// Qwen3-Coder and Qwen3.5: `<tool_call><function=f><parameter=…>…</function></tool_call>`.
    pub fn qwen_xml() -> Self {
        Self {
            openers: vec!["<tool_call>".into()],
            before_name: " <function=".into(),
            before_arguments: ">".into(),
            after_arguments: "</function> </tool_call>".into(),
            separator: " <tool_call>".into(),
            arguments: ArgumentStyle::QwenXml,
            loose_blanks: true,
            text_after_calls: true,
            ..Self::default()
        }
    }

    /// Llama 3.1 to 3.3: `{"name": "f", "parameters": {…}}`, perhaps after `<|python_tag|>`.
    pub fn llama3_json() -> Self {
        let starts = [
            r#"{"name":"#,
            "{\n  \"name\":",
            "{\n    \"name\":",
            r#"{"type": "function", "name":"#,
            r#"{"type":"function","name":"#,
        ];
        let tagged = starts.map(|start| format!("<|python_tag|>{start}"));
        Self {
            openers: starts.map(String::from).into_iter().chain(tagged).collect(),
            before_name: r#" ""#.into(),
            before_arguments: r#"", "parameters": "#.into(),
            separator: r#"; {"name":"#.into(),
            ..Self::json_object()
        }
    }

    /// Mistral 7B v0.3 and Nemo: `[TOOL_CALLS][{"name": "f", "arguments": {…}}]`.
    pub fn mistral() -> Self {
        Self {
            openers: vec!["[TOOL_CALLS]".into()],
            before_calls: " [".into(),
            before_name: r#" { "name": ""#.into(),
            separator: ",".into(),
            after_calls: " ]".into(),
            call_ids: true,
            ..Self::json_object()
        }
    }

    /// Ministral 3 and Devstral 2: `[TOOL_CALLS]f[ARGS]{…}`.
    pub fn mistral_args() -> Self {
        Self {
            openers: vec!["[TOOL_CALLS]".into()],
            before_arguments: "[ARGS]".into(),
            separator: "[TOOL_CALLS]".into(),
            ..Self::default()
        }
    }

    /// DeepSeek V3 and R1, which fence the arguments as Markdown code.
    pub fn deepseek_v3() -> Self {
        Self {
            before_name: "<｜tool▁call▁begin｜>function<｜tool▁sep｜>".into(),
            before_arguments: "\n```json\n".into(),
            after_arguments: "\n```<｜tool▁call▁end｜>".into(),
            separator: "\n".into(),
            ..Self::deepseek_v3_1()
        }
    }

    /// DeepSeek V3.1: `<｜tool▁call▁begin｜>f<｜tool▁sep｜>{…}<｜tool▁call▁end｜>`.
    pub fn deepseek_v3_1() -> Self {
        Self {
            openers: vec!["<｜tool▁calls▁begin｜>".into()],
            before_name: "<｜tool▁call▁begin｜>".into(),
            before_arguments: "<｜tool▁sep｜>".into(),
            after_arguments: "<｜tool▁call▁end｜>".into(),
            after_calls: "<｜tool▁calls▁end｜>".into(),
            ..Self::default()
        }
    }

    /// What formats share whose calls are JSON objects.
    fn json_object() -> Self {
        Self {
            before_arguments: r#"", "arguments": "#.into(),
            after_arguments: " }".into(),
            escapes_name: true,
            loose_blanks: true,
            ..Self::default()
        }
    }
}
