//! Tells a model's format from its chat template, by the markers that the template holds.

use super::ToolFormat;

/// The first format fits whose markers are all there. Some families borrow a marker of another and
/// lay their calls out otherwise, so most rules name several.
const RULES: [(&str, &[&str]); 26] = [
    ("minimax_m3", &["]<]minimax[>["]),
    ("minimax", &["<minimax:tool_call>"]),
    ("kimi_k3", &["<|open|>", "<|sep|>", "<|close|>"]),
    ("kimi", &["<|tool_call_argument_begin|>"]),
    ("cohere", &["<cofl:tool_call", "<cofl:value"]),
    ("gemma_4", &["<|tool_call>call:"]),
    ("deepseek_v4_1", &["｜DSML｜", " calls>"]),
    ("deepseek_v3_2", &["｜DSML｜", "function_calls"]),
    ("deepseek_v4", &["｜DSML｜", "tool_calls>"]),
    ("deepseek_r1", &["<｜tool▁sep｜>", "```json"]),
    ("deepseek_v3_1", &["<｜tool▁sep｜>"]),
    ("harmony", &["<|channel|>", "to=", "<|call|>"]),
    ("glm_4_7", &["<tool_call>", "<arg_key>", "<arg_value>"]),
    ("mimo", &["<tool_call><function=", "<parameter="]),
    ("qwen_3_5", &["<tool_call>", "<function=", "<parameter=", "</think>"]),
    ("qwen_3_coder", &["<tool_call>", "<function=", "<parameter="]),
    ("ministral_3", &["[TOOL_CALLS]", "[ARGS]", "[THINK]"]),
    ("mistral_args", &["[TOOL_CALLS]", "[ARGS]"]),
    ("mistral", &["[TOOL_CALLS]"]),
    ("lfm2", &["<|tool_call_start|>"]),
    ("olmo_3", &["<function_calls>", "<functions>"]),
    ("exaone", &["[|endofturn|]", "<tool_call>"]),
    ("pythonic", &["[func_name1("]),
    ("llama", &["<|start_header_id|>", r#""parameters": "#, "ipython"]),
    ("qwen_3", &["<tool_call>", r#""arguments"#, "<think>"]),
    ("hermes", &["<tool_call>", r#""arguments"#]),
];

/// A template that holds one of these has a family's markers, but writes what its format refuses.
const MISFITS: [&str; 3] = [
    // Apriel has a list of calls in one element.
    "<tool_calls>[",
    // The first Qwen3-Coder template prints arrays and objects as Python does.
    "args_value is string else args_value | string",
    // LLM-jp has its own headers and ends for gpt-oss's messages.
    "<|constrain|> ",
];

impl ToolFormat {
    /// The built-in format that a chat template writes its calls in, or `None` if none fits.
    ///
    /// ```
    /// use maskwright::ToolFormat;
    ///
    /// let template = r#"{{ '<minimax:tool_call>\n<invoke name="' + call.name + '">' }}"#;
    /// assert_eq!(ToolFormat::from_chat_template(template), Some(ToolFormat::minimax()));
    /// assert_eq!(ToolFormat::from_chat_template("{{ message.content }}"), None);
    /// ```
    pub fn from_chat_template(template: &str) -> Option<Self> {
        Self::named(Self::name_for_chat_template(template)?)
    }

    /// The [name](Self::named) of that format.
    pub fn name_for_chat_template(template: &str) -> Option<&'static str> {
        if MISFITS.iter().any(|marker| template.contains(marker)) {
            return None;
        }
        let fits = |markers: &[&str]| markers.iter().all(|marker| template.contains(marker));
        RULES.iter().find(|(_, markers)| fits(markers)).map(|&(name, _)| name)
    }
}
