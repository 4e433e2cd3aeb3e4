//! The built-in formats: how each family of models writes its tool calls.
//!
//! # Adding a family
//!
//! 1. Write its constructor here, from the model's own chat template, and name it in `BUILT_IN`. The C
//!    ABI, Python and the command find it by that name. If its arguments are written in a new way,
//!    follow the steps in `grammar/style/mod.rs`.
//! 2. Give it a rule in `template.rs`, and a row in the table in `docs/tools.md`.
//! 3. Add a turn, as that template writes it, to `TURNS` in `tests/api/calls/families.rs`.

use std::str::FromStr;

use super::{Reasoning, ToolFormat};
use crate::constraint::ArgumentStyle;
use crate::error::UnknownName;

macro_rules! built_in {
    ($($name:ident),* $(,)?) => {
        const BUILT_IN: &[(&str, fn() -> ToolFormat)] = &[$((stringify!($name), ToolFormat::$name)),*];
    };
}

built_in!(
    hermes,
    qwen_xml,
    llama3_json,
    mistral,
    mistral_args,
    deepseek_v3,
    deepseek_v3_1,
    cohere,
    deepseek_r1,
    deepseek_v3_2,
    deepseek_v4,
    deepseek_v4_1,
    exaone,
    gemma_4,
    glm_4_7,
    harmony,
    kimi,
    kimi_k3,
    lfm2,
    llama,
    mimo,
    minimax,
    minimax_m3,
    ministral_3,
    olmo_3,
    pythonic,
    qwen_3,
    qwen_3_5,
    qwen_3_coder,
);

/// At least what the engines' patterns take for a name, in which `\w` has the letters of every script.
const PYTHON_NAME: &str = r"[A-Za-z](\w|[^\x00-\x7F])*";

impl FromStr for ToolFormat {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        Self::named(name).ok_or_else(|| UnknownName::new("tool format", name, Self::names()))
    }
}

impl ToolFormat {
    /// The built-in format whose constructor has this name. [`str::parse`] does the same, with an
    /// error that lists the names.
    pub fn named(name: &str) -> Option<Self> {
        BUILT_IN.iter().find(|format| format.0 == name).map(|format| format.1())
    }

    /// The names of the built-in formats.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|format| format.0)
    }

    /// Hermes and Qwen2.5: `<tool_call>{"name": "f", "arguments": {…}}</tool_call>`.
    pub fn hermes() -> Self {
        Self {
            openers: vec!["<tool_call>".into()],
            before_name: r#" { "name": ""#.into(),
            after_arguments: " } </tool_call>".into(),
            separator: " <tool_call>".into(),
            text_after_calls: true,
            excludes: vec!["</tool_call>".into()],
            ..Self::json_object()
        }
    }

    /// Qwen3: [Hermes'](Self::hermes) calls, after reasoning.
    pub fn qwen_3() -> Self {
        Self::hermes().thinking()
    }

    /// EXAONE 4, which writes as [Qwen3](Self::qwen_3) does.
    pub fn exaone() -> Self {
        Self::qwen_3()
    }

    /// `<tool_call><function=f><parameter=…>…</function></tool_call>`, with no reasoning. Models
    /// often leave out the outer markers, and engines read such a call all the same.
    pub fn qwen_xml() -> Self {
        let bare = Self {
            openers: vec!["<function=".into()],
            before_arguments: ">".into(),
            after_arguments: "</function>« </tool_call>¦»".into(),
            separator: " <function=".into(),
            loose_blanks: true,
            has_choices: true,
            ..Self::default()
        };
        Self {
            openers: vec!["<tool_call>".into()],
            before_name: " <function=".into(),
            before_arguments: ">".into(),
            after_arguments: "</function> </tool_call>".into(),
            separator: " <tool_call>".into(),
            arguments: ArgumentStyle::QwenXml,
            loose_blanks: true,
            text_after_calls: true,
            excludes: vec!["</tool_call>".into()],
            also: vec![bare],
            ..Self::default()
        }
    }

    /// Qwen3.5 and later, and Nemotron 3: [Qwen's XML](Self::qwen_xml), after reasoning.
    pub fn qwen_3_5() -> Self {
        Self::qwen_xml().thinking()
    }

    /// Qwen3-Coder, which writes as [Qwen3.5](Self::qwen_3_5) does.
    pub fn qwen_3_coder() -> Self {
        Self::qwen_3_5()
    }

    /// MiMo V2.6: [Qwen3.5's](Self::qwen_3_5) calls, which it writes with no line feeds.
    pub fn mimo() -> Self {
        Self { arguments: ArgumentStyle::MimoXml, ..Self::qwen_3_5() }
    }

    /// Llama 3.1 to 3.3: `{"name": "f", "parameters": {…}}`, perhaps after `<|python_tag|>`.
    pub fn llama3_json() -> Self {
        const START: &str = r#"{ «"type" : "function" , ¦»"name" :"#;
        // An engine reads any object with these keys as a call, in any order and any spelling.
        let key = |word: &str| {
            let letter = |c: char| format!(r"({c}|\\u00({0:x}|{0:X}))", u32::from(c));
            format!(r#""{}"\s*:"#, String::from_iter(word.chars().map(letter)))
        };
        let (name, arguments) =
            (key("name"), format!("({}|{})", key("parameters"), key("arguments")));
        Self {
            openers: vec![format!("«<|python_tag|> ¦»{START}")],
            before_name: r#" ""#.into(),
            before_arguments: r#"" , "«parameters¦arguments»" : "#.into(),
            separator: format!(" ; {START}"),
            has_choices: true,
            barred: vec![
                format!(r"{name}[\s\S]*{arguments}|{arguments}[\s\S]*{name}"),
                // SGLang reads a dictionary in Python's quotes, too.
                r"(^|<\|python_tag\|>)\s*\{[\s\S]*'(name|parameters|arguments)'\s*:".into(),
            ],
            ..Self::json_object()
        }
    }

    /// The same as [`llama3_json`](Self::llama3_json), by xgrammar's name.
    pub fn llama() -> Self {
        Self::llama3_json()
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
            excludes: vec!["[TOOL_CALLS]".into()],
            ..Self::json_object()
        }
    }

    /// Devstral and Mistral Small 3.2: `[TOOL_CALLS]f[ARGS]{…}`, perhaps with `[CALL_ID]` and an id
    /// after the name.
    pub fn mistral_args() -> Self {
        Self {
            openers: vec!["[TOOL_CALLS]".into()],
            before_arguments: "«[CALL_ID]«id=[0-9A-Za-z]{9}»¦»[ARGS]".into(),
            separator: "[TOOL_CALLS]".into(),
            has_choices: true,
            excludes: vec!["[TOOL_CALLS]".into()],
            ..Self::default()
        }
    }

    /// Ministral 3 and later: [Devstral's](Self::mistral_args) calls, after `[THINK]…[/THINK]`.
    pub fn ministral_3() -> Self {
        Self { reasoning: Some(Reasoning::new("[THINK]", "[/THINK]")), ..Self::mistral_args() }
    }

    /// DeepSeek V3, which fences the arguments as Markdown code.
    pub fn deepseek_v3() -> Self {
        Self {
            before_name: "<｜tool▁call▁begin｜>function<｜tool▁sep｜>".into(),
            before_arguments: "\n```json\n".into(),
            after_arguments: "\n```<｜tool▁call▁end｜>".into(),
            separator: "\n".into(),
            reasoning: None,
            ..Self::deepseek_v3_1()
        }
    }

    /// DeepSeek R1: [V3's](Self::deepseek_v3) calls, after reasoning.
    pub fn deepseek_r1() -> Self {
        // Several of its templates leave out the last marker after a single call.
        let after_calls = "«<｜tool▁calls▁end｜>¦»".into();
        Self { after_calls, has_choices: true, ..Self::deepseek_v3().thinking() }
    }

    /// DeepSeek V3.1: `<｜tool▁call▁begin｜>f<｜tool▁sep｜>{…}<｜tool▁call▁end｜>`.
    pub fn deepseek_v3_1() -> Self {
        Self {
            openers: vec!["<｜tool▁calls▁begin｜>".into()],
            before_name: "<｜tool▁call▁begin｜>".into(),
            before_arguments: "<｜tool▁sep｜>".into(),
            after_arguments: "<｜tool▁call▁end｜>".into(),
            after_calls: "<｜tool▁calls▁end｜>".into(),
            // Engines look for calls in the text before the opener, too.
            barred: vec!["<｜tool▁".into()],
            excludes: vec!["<｜tool▁".into()],
            ..Self::default().thinking()
        }
    }

    /// DeepSeek V3.2: `<｜DSML｜invoke name="f">…</｜DSML｜invoke>`, in `<｜DSML｜function_calls>`.
    pub fn deepseek_v3_2() -> Self {
        Self::dsml("function_calls", "invoke", ArgumentStyle::DeepseekXml)
    }

    /// DeepSeek V4: the same, in `<｜DSML｜tool_calls>`.
    pub fn deepseek_v4() -> Self {
        Self::dsml("tool_calls", "invoke", ArgumentStyle::DeepseekXml)
    }

    /// DeepSeek V4.1: `<｜DSML｜ invoke name="f">…</｜DSML｜ invoke>`, in `<｜DSML｜ calls>`.
    pub fn deepseek_v4_1() -> Self {
        Self::dsml(" calls", " invoke", ArgumentStyle::DeepseekV41Xml)
    }

    /// GLM 4.5 to 5: `<tool_call>f<arg_key>…</arg_value></tool_call>`.
    pub fn glm_4_7() -> Self {
        Self {
            openers: vec!["<tool_call>".into()],
            after_arguments: "</tool_call>".into(),
            separator: " <tool_call>".into(),
            arguments: ArgumentStyle::GlmXml,
            loose_blanks: true,
            text_after_calls: true,
            ..Self::default().thinking()
        }
    }

    /// MiniMax M2: `<invoke name="f">…</invoke>`, in `<minimax:tool_call>`.
    pub fn minimax() -> Self {
        Self {
            barred: vec!["<invoke name=".into()],
            excludes: vec!["</minimax:tool_call>".into()],
            ..Self::invoke("<", "minimax:tool_call", "invoke", ArgumentStyle::MinimaxXml)
        }
    }

    /// MiniMax M3: the same in `<tool_call>`, with `]<]minimax[>[` before each tag.
    pub fn minimax_m3() -> Self {
        // It closes reasoning that it never opened, to say that there is none.
        const NO_REASONING: &str = "«</mm:think>¦»";
        Self {
            barred: vec!["</mm:think>".into()],
            before_answer: NO_REASONING.into(),
            before_preamble: NO_REASONING.into(),
            reasoning: Some(Reasoning::new("<mm:think>", "</mm:think>")),
            ..Self::invoke("]<]minimax[>[<", "tool_call", "invoke", ArgumentStyle::MinimaxM3Xml)
        }
    }

    /// Kimi K2: `<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{…}<|tool_call_end|>`,
    /// in a section. The call's id is `functions.f:0`.
    pub fn kimi() -> Self {
        Self {
            openers: vec!["<|tool_calls_section_begin|>".into()],
            before_name: r"<|tool_call_begin|>«id=functions\.»".into(),
            before_arguments: "«id=:[0-9]{1,6}»<|tool_call_argument_begin|>".into(),
            after_arguments: "<|tool_call_end|>".into(),
            after_calls: "<|tool_calls_section_end|>".into(),
            has_choices: true,
            excludes: vec!["<|tool_call".into()],
            ..Self::default().thinking()
        }
    }

    /// Kimi K3: `<|open|>call tool="f" index="1"<|sep|>…<|close|>call<|sep|>`, after a response.
    pub fn kimi_k3() -> Self {
        // The prompt opens the response if there is to be no reasoning.
        const RESPONSE: &str = "«<|open|>response<|sep|>¦»";
        Self {
            openers: vec!["<|open|>tools<|sep|>".into()],
            before_name: r#"<|open|>call tool=""#.into(),
            before_arguments: r#"" index="«id=[0-9]{1,6}»"<|sep|>"#.into(),
            after_arguments: "<|close|>call<|sep|>".into(),
            after_calls: "<|close|>tools<|sep|>«<|close|>message<|sep|>¦»".into(),
            arguments: ArgumentStyle::KimiK3Xml,
            has_choices: true,
            barred: vec![r"<\|(open|close)\|>".into()],
            before_answer: RESPONSE.into(),
            after_answer: "<|close|>response<|sep|>«<|close|>message<|sep|>¦»".into(),
            before_preamble: RESPONSE.into(),
            after_preamble: "<|close|>response<|sep|>".into(),
            reasoning: Some(Reasoning::new("<|open|>think<|sep|>", "<|close|>think<|sep|>")),
            ..Self::default()
        }
    }

    /// Gemma 4: `<|tool_call>call:f{…}<tool_call|>`.
    pub fn gemma_4() -> Self {
        Self {
            openers: vec!["<|tool_call>".into()],
            before_name: "call:".into(),
            // The model goes on to open the tool's result, and is stopped there.
            after_arguments: "<tool_call|>«<|tool_response>¦»".into(),
            has_choices: true,
            barred: vec![r"<\|tool_response>".into()],
            separator: "<|tool_call>".into(),
            arguments: ArgumentStyle::Gemma,
            text_after_calls: true,
            reasoning: Some(Reasoning::new("<|channel>thought", "<channel|>")),
            ..Self::default()
        }
    }

    /// Cohere's Command 5: `<cofl:tool_call id="0" name="f">…</cofl:tool_call>`, in
    /// `<cofl:tool_calls>`.
    pub fn cohere() -> Self {
        const START: &str = "«<|START_TEXT|>¦»";
        const END: &str = "«<|END_TEXT|>¦»";
        Self {
            openers: vec!["<cofl:tool_calls>".into()],
            before_name: r#"<cofl:tool_call id="«id=[0-9]{1,6}»" name=""#.into(),
            before_arguments: r#"">"#.into(),
            after_arguments: "</cofl:tool_call>".into(),
            after_calls: "</cofl:tool_calls>".into(),
            arguments: ArgumentStyle::CohereXml,
            has_choices: true,
            barred: vec![r"<\|START_TEXT\|>".into()],
            before_answer: START.into(),
            after_answer: END.into(),
            before_preamble: START.into(),
            after_preamble: END.into(),
            reasoning: Some(Reasoning::new("<|START_THINKING|>", "<|END_THINKING|>")),
            ..Self::default()
        }
    }

    /// gpt-oss: ` to=functions.f<|channel|>commentary json<|message|>{…}<|call|>`, or with the
    /// recipient after the channel. Reasoning and the answer are channels too.
    pub fn harmony() -> Self {
        const NEXT: &str = "<|start|>assistant";
        const JSON: &str = "« json¦ <|constrain|>json¦<|constrain|>json¦»<|message|>";
        let layout = |opener: &str, before_arguments: String| Self {
            openers: vec![opener.into()],
            before_arguments,
            after_arguments: "<|call|>".into(),
            separator: format!("{NEXT}{opener}"),
            has_choices: true,
            ..Self::default()
        };
        Self {
            barred: vec![r"<\|(start|end|channel|message|call|return)\|>".into()],
            excludes: vec!["<|call|>".into()],
            before_answer: format!("<|channel|>final{JSON}"),
            after_answer: "«<|return|>¦<|end|>¦»".into(),
            before_preamble: "<|channel|>commentary<|message|>".into(),
            after_preamble: format!("<|end|>{NEXT}"),
            reasoning: Some(Reasoning::new(
                "<|channel|>analysis<|message|>",
                &format!("<|end|>{NEXT}"),
            )),
            also: vec![layout(" to=functions.", format!("<|channel|>commentary{JSON}"))],
            ..layout("<|channel|>commentary to=functions.", JSON.into())
        }
    }

    /// Llama 3.2 and 4: `[f(a='x'), g(b=1)]` as the whole output, perhaps between `<|python_start|>`
    /// and `<|python_end|>`.
    pub fn pythonic() -> Self {
        let layout = |opener: &str, after_calls: &str| Self {
            openers: vec![opener.into()],
            after_calls: after_calls.into(),
            has_choices: true,
            ..Self::python_calls()
        };
        Self {
            calls_stand_alone: true,
            also: vec![layout("<|python_start|>[", " ]«<|python_end|>¦»")],
            barred: vec![
                r"^\s*\[\s*[A-Za-z_]([\w.-]|[^\x00-\x7F])*\s*\(|<\|python_(start|tag)\|>".into(),
                // SGLang reads a list of calls anywhere in the text.
                format!(r"\[{PYTHON_NAME}\((\)(,|\s*\])|{PYTHON_NAME}=)"),
            ],
            ..layout("«<|python_tag|>¦»[", " ]")
        }
    }

    /// LFM2: `<|tool_call_start|>[f(a='x'), g(b=1)]<|tool_call_end|>`.
    pub fn lfm2() -> Self {
        Self {
            openers: vec!["<|tool_call_start|>".into()],
            before_calls: " [ ".into(),
            after_calls: " ] <|tool_call_end|>".into(),
            text_after_calls: true,
            excludes: vec!["<|tool_call_end|>".into()],
            ..Self::python_calls().thinking()
        }
    }

    /// Olmo 3: `<function_calls>f(a="x")</function_calls>`, with a line for each call.
    pub fn olmo_3() -> Self {
        Self {
            openers: vec!["<function_calls>".into()],
            separator: "\n".into(),
            after_calls: "«\n¦»</function_calls>".into(),
            before_calls: "«\n¦»".into(),
            loose_blanks: false,
            has_choices: true,
            barred: vec![format!(r"^\s*{PYTHON_NAME}\(\s*(\)\s*($|[,\n])|{PYTHON_NAME}\s*=)")],
            // Engines split its calls wherever Python sees the end of a line.
            excludes: ["</function_calls>", "\u{85}", "\u{2028}", "\u{2029}"]
                .map(Into::into)
                .into(),
            ..Self::python_calls().thinking()
        }
    }

    fn thinking(self) -> Self {
        Self { reasoning: Some(Reasoning::default()), ..self }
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

    fn python_calls() -> Self {
        Self {
            before_arguments: "(".into(),
            after_arguments: ")".into(),
            separator: ", ".into(),
            arguments: ArgumentStyle::Pythonic,
            loose_blanks: true,
            ..Self::default()
        }
    }

    fn dsml(section: &str, call: &str, arguments: ArgumentStyle) -> Self {
        let tag = |name: &str| format!("｜DSML｜{name}");
        Self {
            barred: vec!["<｜DSML｜".into()],
            ..Self::invoke("<", &tag(section), &tag(call), arguments)
        }
    }

    /// `<call name="f">…</call>`, a line each, within `<section>`. Each tag starts with `angle`.
    fn invoke(angle: &str, section: &str, call: &str, arguments: ArgumentStyle) -> Self {
        const LINE: &str = "«\n¦»";
        Self {
            openers: vec![format!("{angle}{section}>")],
            before_name: format!(r#"{LINE}{angle}{call} name=""#),
            before_arguments: r#"">"#.into(),
            after_arguments: format!("{angle}/{call}>"),
            after_calls: format!("{LINE}{angle}/{section}>"),
            arguments,
            has_choices: true,
            ..Self::default().thinking()
        }
    }
}
