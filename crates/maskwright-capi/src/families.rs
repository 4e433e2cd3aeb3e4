//! The built-in tool formats, which C knows by name.

use std::ffi::c_char;

use maskwright::ToolFormat;

use crate::boundary::query;
use crate::error::{call, mw_error};
use crate::ffi::{self, mw_bytes, required};
use crate::status::{Failure, Outcome, mw_status};
use crate::text::mw_text;

/// The name of the built-in tool format at `index`. It lives as long as the library, and `data` is
/// NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn mw_tool_format_name_at(index: usize) -> mw_bytes {
    query(Some(index), |index| ToolFormat::names().nth(index).into())
}

/// Writes the name of the built-in format in which a chat template writes its calls, or fails with
/// `MW_ERROR_NO_TOOL_FORMAT`. The name lives as long as the library.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_tool_format_name_for_chat_template(
    chat_template: *const c_char,
    length: usize,
    out: Option<&mut mw_bytes>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let out = required("out", out)?;
        // SAFETY: the caller vouches for the text.
        let template = unsafe { ffi::text("chat_template", chat_template, length) }?;
        let name = ToolFormat::name_for_chat_template(template).ok_or_else(|| {
            let message = "no built-in tool format fits the chat template";
            Failure::Call(mw_status::MW_ERROR_NO_TOOL_FORMAT, message.into())
        })?;
        *out = name.as_bytes().into();
        Ok(())
    })
}

/// Gives the markers that open and close reasoning in a built-in format, as an `mw_reasoning` with a
/// cap needs them. Both are NULL if its models do not reason.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_tool_format_reasoning_markers(
    name: *const c_char,
    length: usize,
    begin: Option<&mut *mut mw_text>,
    end: Option<&mut *mut mw_text>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let (begin, end) = (required("begin", begin)?, required("end", end)?);
        // SAFETY: the caller vouches for the text.
        let format = named("name", unsafe { ffi::text("name", name, length) }?)?;
        let (opening, closing) = format.reasoning.map(|it| (it.begin, it.end)).unzip();
        (*begin, *end) = (mw_text::or_null(opening), mw_text::or_null(closing));
        Ok(())
    })
}

/// `argument` is where the caller gave the name.
pub(crate) fn named(argument: &str, name: &str) -> Outcome<ToolFormat> {
    name.parse().map_err(|unknown| Failure::argument(argument, format!("is unknown: {unknown}")))
}
