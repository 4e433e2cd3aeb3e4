//! How a model writes its tool calls.

use std::ffi::c_void;

use maskwright::{ArgumentStyle, ToolFormat};

use crate::ffi::{self, mw_bytes};
use crate::json_options::switch;
use crate::reasoning::{self, mw_reasoning};
use crate::status::{Failure, Outcome};
use mw_argument_style::*;

/// The size of the struct before it had `has_choices`.
const FIRST_SIZE: usize = std::mem::offset_of!(mw_tool_format, has_choices);

/// How long a chain of `also` may be. A cycle would have no end.
const MOST_LAYOUTS: usize = 16;

/// How a model writes tool calls. A run of calls is
/// `opener before_calls call (separator call)* after_calls`, and a call is
/// `before_name NAME before_arguments ARGUMENTS after_arguments`.
///
/// Where one of these texts spells a special token, it matches that token. By default the texts
/// are empty and the switches are off.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_tool_format {
    /// `sizeof(mw_tool_format)`.
    pub struct_size: usize,
    /// An `mw_argument_style`.
    pub arguments: u32,
    /// An `mw_switch`: whether the name stands inside a JSON string, and so is escaped.
    pub escapes_name: u32,
    /// An `mw_switch`: whether whitespace in these texts, the openers aside, stands for any short
    /// run of whitespace or none.
    pub loose_blanks: u32,
    /// An `mw_switch`: whether an `id` key, with nine letters or digits, may follow the arguments.
    pub call_ids: u32,
    /// An `mw_switch`: whether free text may also stand between and after calls, where it may stand
    /// before them.
    pub text_after_calls: u32,
    /// The exact texts that end free text and open a run of calls. There must be at least one.
    pub openers: *const mw_bytes,
    /// The number of `openers`.
    pub opener_count: usize,
    /// What stands between the opener and the first call.
    pub before_calls: mw_bytes,
    /// What a call starts with.
    pub before_name: mw_bytes,
    /// What stands between the name and the arguments.
    pub before_arguments: mw_bytes,
    /// What a call ends with.
    pub after_arguments: mw_bytes,
    /// What stands between two calls. It repeats the opener if each call has its own.
    pub separator: mw_bytes,
    /// What follows the last call.
    pub after_calls: mw_bytes,
    /// An `mw_switch`: whether these texts hold choices and ids. `«a¦b¦»` is then `a`, `b` or
    /// nothing, and `«id=[0-9]+»` is a call's id, by a regex. `loose_blanks` then holds for the
    /// openers too.
    pub has_choices: u32,
    /// An `mw_switch`: whether no free text stands before calls. Free text may then hold an opener.
    pub calls_stand_alone: u32,
    /// Patterns, as a schema has them, that find no match in free text. They are for what an engine
    /// would read as a call, though it has no opener.
    pub barred: *const mw_bytes,
    /// The number of `barred`.
    pub barred_count: usize,
    /// Texts that no string in the arguments holds, beyond those that their style cannot write.
    pub excludes: *const mw_bytes,
    /// The number of `excludes`.
    pub exclude_count: usize,
    /// What stands before an answer: all that the model says when it makes no call.
    pub before_answer: mw_bytes,
    /// What follows an answer.
    pub after_answer: mw_bytes,
    /// What stands before a preamble: the free text before calls.
    pub before_preamble: mw_bytes,
    /// What follows a preamble.
    pub after_preamble: mw_bytes,
    /// How the family reasons, unless a constraint is given other reasoning. With NULL, it does not.
    pub reasoning: *const mw_reasoning,
    /// NULL, or an `mw_tool_format` with another layout of a run of calls. Only its fields up to
    /// `has_choices` count, less `arguments` and `text_after_calls`. Its own `also` may lead to one
    /// more, and so on up to 16.
    pub also: *const c_void,
}

/// How a call's arguments are written. Each example is `{"city": "Oslo"}`. Where the XML styles do
/// not say otherwise, a string is raw text and any other value is JSON.
#[repr(C)]
pub enum mw_argument_style {
    /// As a JSON object.
    MW_ARGUMENT_STYLE_JSON = 0,
    /// `<parameter=city>Oslo</parameter>`
    MW_ARGUMENT_STYLE_QWEN_XML = 1,
    /// `<arg_key>city</arg_key><arg_value>Oslo</arg_value>`
    MW_ARGUMENT_STYLE_GLM_XML = 2,
    /// In the DSML tags of DeepSeek V3.2 and V4.
    MW_ARGUMENT_STYLE_DEEPSEEK_XML = 3,
    /// In the DSML tags of DeepSeek V4.1, which have a space before their names.
    MW_ARGUMENT_STYLE_DEEPSEEK_V4_1_XML = 4,
    /// `<parameter name="city">Oslo</parameter>`
    MW_ARGUMENT_STYLE_MINIMAX_XML = 5,
    /// `]<]minimax[>[<city>Oslo]<]minimax[>[</city>`, at every depth.
    MW_ARGUMENT_STYLE_MINIMAX_M3_XML = 6,
    /// `<|open|>argument key="city" type="string"<|sep|>Oslo<|close|>argument<|sep|>`
    MW_ARGUMENT_STYLE_KIMI_K3_XML = 7,
    /// `<cofl:value name="city" type="raw">Oslo</cofl:value>`, at every depth.
    MW_ARGUMENT_STYLE_COHERE_XML = 8,
    /// `{city:<|"|>Oslo<|"|>}`, at every depth.
    MW_ARGUMENT_STYLE_GEMMA = 9,
    /// `city='Oslo'`: Python's keyword arguments and literals.
    MW_ARGUMENT_STYLE_PYTHONIC = 10,
    /// As Qwen's, but a line feed at either end of a string is a part of it.
    MW_ARGUMENT_STYLE_MIMO_XML = 11,
}

const STYLES: [(u32, ArgumentStyle); 12] = [
    (MW_ARGUMENT_STYLE_JSON as u32, ArgumentStyle::Json),
    (MW_ARGUMENT_STYLE_QWEN_XML as u32, ArgumentStyle::QwenXml),
    (MW_ARGUMENT_STYLE_GLM_XML as u32, ArgumentStyle::GlmXml),
    (MW_ARGUMENT_STYLE_DEEPSEEK_XML as u32, ArgumentStyle::DeepseekXml),
    (MW_ARGUMENT_STYLE_DEEPSEEK_V4_1_XML as u32, ArgumentStyle::DeepseekV41Xml),
    (MW_ARGUMENT_STYLE_MINIMAX_XML as u32, ArgumentStyle::MinimaxXml),
    (MW_ARGUMENT_STYLE_MINIMAX_M3_XML as u32, ArgumentStyle::MinimaxM3Xml),
    (MW_ARGUMENT_STYLE_KIMI_K3_XML as u32, ArgumentStyle::KimiK3Xml),
    (MW_ARGUMENT_STYLE_COHERE_XML as u32, ArgumentStyle::CohereXml),
    (MW_ARGUMENT_STYLE_GEMMA as u32, ArgumentStyle::Gemma),
    (MW_ARGUMENT_STYLE_PYTHONIC as u32, ArgumentStyle::Pythonic),
    (MW_ARGUMENT_STYLE_MIMO_XML as u32, ArgumentStyle::MimoXml),
];

/// # Safety
///
/// `format` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(format: *const mw_tool_format) -> Outcome<ToolFormat> {
    // SAFETY: that is this function's contract.
    let (mut format, mut next) = unsafe { read_one(format) }?;
    while !next.is_null() {
        if format.also.len() == MOST_LAYOUTS {
            let fault = format!("leads to more than {MOST_LAYOUTS} layouts, or in a circle");
            return Err(Failure::argument("also", fault));
        }
        let layout;
        // SAFETY: the contract covers the whole chain.
        (layout, next) = unsafe { read_one(next) }?;
        format.also.push(layout);
    }
    Ok(format)
}

/// One format of a chain, and the next.
///
/// # Safety
///
/// As for [`read`].
unsafe fn read_one(format: *const mw_tool_format) -> Outcome<(ToolFormat, *const mw_tool_format)> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::grown_options(format, FIRST_SIZE) }?;
    // SAFETY: the contract covers each text.
    let text = |name, bytes: mw_bytes| unsafe { bytes.text(name) }.map(String::from);
    // SAFETY: the contract covers each list and its texts.
    let texts = |name, list, count| unsafe { ffi::texts(name, list, count) };
    let format = ToolFormat {
        openers: texts("openers", given.openers, given.opener_count)?,
        before_calls: text("before_calls", given.before_calls)?,
        before_name: text("before_name", given.before_name)?,
        before_arguments: text("before_arguments", given.before_arguments)?,
        after_arguments: text("after_arguments", given.after_arguments)?,
        separator: text("separator", given.separator)?,
        after_calls: text("after_calls", given.after_calls)?,
        arguments: ffi::choice("arguments", given.arguments, &STYLES)?,
        escapes_name: switch("escapes_name", given.escapes_name, false)?,
        loose_blanks: switch("loose_blanks", given.loose_blanks, false)?,
        call_ids: switch("call_ids", given.call_ids, false)?,
        text_after_calls: switch("text_after_calls", given.text_after_calls, false)?,
        has_choices: switch("has_choices", given.has_choices, false)?,
        calls_stand_alone: switch("calls_stand_alone", given.calls_stand_alone, false)?,
        barred: texts("barred", given.barred, given.barred_count)?,
        excludes: texts("excludes", given.excludes, given.exclude_count)?,
        before_answer: text("before_answer", given.before_answer)?,
        after_answer: text("after_answer", given.after_answer)?,
        before_preamble: text("before_preamble", given.before_preamble)?,
        after_preamble: text("after_preamble", given.after_preamble)?,
        // SAFETY: the contract covers the reasoning.
        reasoning: unsafe { reasoning::read_any(given.reasoning) }?,
        ..ToolFormat::default()
    };
    Ok((format, given.also.cast()))
}
