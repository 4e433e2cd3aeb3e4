//! What a server knows of its model, and a request does not say.

use maskwright::RequestOptions;

use crate::families;
use crate::ffi::{self, mw_bytes};
use crate::json_options::{self, mw_json_options};
use crate::reasoning::{self, mw_reasoning};
use crate::status::{Failure, Outcome};
use crate::tool_format::{self, mw_tool_format};

/// The size of the struct before it had `prompt`.
const FIRST_SIZE: usize = std::mem::offset_of!(mw_request_options, prompt);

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
    /// A built-in tool format, such as `hermes`. `mw_tool_format_name_at` lists them.
    pub tool_format_name: mw_bytes,
    /// A tool format of your own.
    pub tool_format: *const mw_tool_format,
    /// How the model reasons before it answers. With NULL, it reasons as its tool format says, if
    /// at all.
    pub reasoning: *const mw_reasoning,
    /// The prompt's text, or its end. It does as `mw_reasoning`'s `prompt` does, for `reasoning` and
    /// for the tool format's own.
    pub prompt: mw_bytes,
}

/// # Safety
///
/// `options` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(options: *const mw_request_options) -> Outcome<RequestOptions> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::grown_options(options, FIRST_SIZE) }?;
    let mut options = RequestOptions::default();
    // SAFETY: the contract covers the JSON options.
    options.json = unsafe { json_options::read(given.json) }?;
    // SAFETY: the contract covers the name.
    let name = unsafe { given.tool_format_name.text("tool_format_name") }?;
    options.tool_format = match (name, given.tool_format.is_null()) {
        ("", true) => None,
        // SAFETY: the contract covers the format.
        ("", false) => Some(unsafe { tool_format::read(given.tool_format) }?),
        (name, true) => Some(families::named("tool_format_name", name)?),
        (_, false) => {
            return Err(Failure::argument("tool_format", "conflicts with `tool_format_name`"));
        }
    };
    // SAFETY: the contract covers the reasoning.
    options.reasoning = unsafe { reasoning::read_any(given.reasoning) }?;
    // SAFETY: the contract covers the prompt.
    if let Some(prompt) = unsafe { given.prompt.optional_text("prompt") }? {
        options.tool_format = options.tool_format.map(|format| format.after_prompt(prompt));
        options.reasoning = options.reasoning.map(|reasoning| reasoning.after_prompt(prompt));
    }
    Ok(options)
}
