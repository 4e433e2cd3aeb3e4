//! What a server knows of its model, and a request does not say.

use maskwright::RequestOptions;

use crate::ffi::{self, mw_bytes};
use crate::json_options::{self, mw_json_options};
use crate::reasoning::{self, mw_reasoning};
use crate::status::{Failure, Outcome};
use crate::tool_format::{self, mw_tool_format};

/// What a server knows of its model, and a request does not say.
///
/// Give a tool format by name or as a struct. With neither, a request that lets the model call is
/// an error: in a guessed format, its calls would pass unchecked as free text.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_request_options {
    /// `sizeof(mw_request_options)`.
    pub struct_size: usize,
    /// How JSON may be written, in answers and in arguments. NULL takes the defaults.
    pub json: *const mw_json_options,
    /// A built-in tool format: `hermes`, `qwen_xml`, `llama3_json`, `mistral`, `mistral_args`,
    /// `deepseek_v3` or `deepseek_v3_1`.
    pub tool_format_name: mw_bytes,
    /// A tool format of your own.
    pub tool_format: *const mw_tool_format,
    /// How the model reasons before it answers. With NULL, it does not.
    pub reasoning: *const mw_reasoning,
}

/// # Safety
///
/// `options` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(options: *const mw_request_options) -> Outcome<RequestOptions> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::options(options) }?;
    let mut options = RequestOptions::default();
    // SAFETY: the contract covers the JSON options.
    options.json = unsafe { json_options::read(given.json) }?;
    // SAFETY: the contract covers the name.
    let name = unsafe { given.tool_format_name.text("tool_format_name") }?;
    options.tool_format = match (name, given.tool_format.is_null()) {
        ("", true) => None,
        // SAFETY: the contract covers the format.
        ("", false) => Some(unsafe { tool_format::read(given.tool_format) }?),
        (name, true) => Some(tool_format::named(name)?),
        (_, false) => {
            return Err(Failure::argument("tool_format", "conflicts with `tool_format_name`"));
        }
    };
    if !given.reasoning.is_null() {
        // SAFETY: the contract covers the reasoning.
        options.reasoning = Some(unsafe { reasoning::read(given.reasoning) }?);
    }
    Ok(options)
}
