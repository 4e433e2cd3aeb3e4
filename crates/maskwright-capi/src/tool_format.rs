//! How a model writes its tool calls.

use maskwright::{ArgumentStyle, ToolFormat};

use crate::ffi::{self, mw_bytes};
use crate::json_options::switch;
use crate::status::{Failure, Outcome};
use mw_argument_style::*;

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
}

/// How a call's arguments are written.
#[repr(C)]
pub enum mw_argument_style {
    /// As a JSON object.
    MW_ARGUMENT_STYLE_JSON = 0,
    /// As `<parameter=key>value</parameter>` for each, with strings as raw text and other values as
    /// JSON.
    MW_ARGUMENT_STYLE_QWEN_XML = 1,
}

pub(crate) fn named(name: &str) -> Outcome<ToolFormat> {
    ToolFormat::named(name).ok_or_else(|| {
        let names = Vec::from_iter(ToolFormat::names()).join(", ");
        Failure::argument("tool_format_name", format!("is \"{name:.60}\", not one of {names}"))
    })
}

/// # Safety
///
/// `format` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(format: *const mw_tool_format) -> Outcome<ToolFormat> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::options(format) }?;
    // SAFETY: the contract covers each text.
    let text = |name, bytes: mw_bytes| unsafe { bytes.text(name) }.map(String::from);
    let styles = [
        (MW_ARGUMENT_STYLE_JSON as u32, ArgumentStyle::Json),
        (MW_ARGUMENT_STYLE_QWEN_XML as u32, ArgumentStyle::QwenXml),
    ];
    Ok(ToolFormat {
        // SAFETY: the contract covers the list and its texts.
        openers: unsafe { ffi::texts("openers", given.openers, given.opener_count) }?,
        before_calls: text("before_calls", given.before_calls)?,
        before_name: text("before_name", given.before_name)?,
        before_arguments: text("before_arguments", given.before_arguments)?,
        after_arguments: text("after_arguments", given.after_arguments)?,
        separator: text("separator", given.separator)?,
        after_calls: text("after_calls", given.after_calls)?,
        arguments: ffi::choice("arguments", given.arguments, &styles)?,
        escapes_name: switch("escapes_name", given.escapes_name, false)?,
        loose_blanks: switch("loose_blanks", given.loose_blanks, false)?,
        call_ids: switch("call_ids", given.call_ids, false)?,
        text_after_calls: switch("text_after_calls", given.text_after_calls, false)?,
        ..ToolFormat::default()
    })
}
