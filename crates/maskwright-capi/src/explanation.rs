//! Why a matcher refuses a token, a text or a stop.

use std::ffi::{CStr, CString, c_char};

use maskwright::{Cause, Explanation, GrammarMatcher};

use crate::boundary::{free, query};
use crate::error::{c_limit, c_string, call, mw_error, mw_limit};
use crate::ffi::{self, required};
use crate::matcher::{mw_matcher, read};
use crate::status::{Outcome, mw_status};
use mw_cause::*;

/// Why a matcher refuses a token, a text or a stop. It never changes, so threads may share it.
///
/// Its strings are as those of an `mw_error`, and live until it is freed.
pub struct mw_explanation {
    cause: Cause,
    offset: usize,
    position: (usize, usize),
    summary: CString,
    message: CString,
    pointer: Option<CString>,
    rule: Option<CString>,
    option: Option<CString>,
    source_document: Option<CString>,
    source_pointer: Option<CString>,
    source_position: (u32, u32),
}

/// What stands in the way of a token, a text or a stop.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub enum mw_cause {
    /// There is no explanation: nothing stands in the way.
    #[default]
    MW_CAUSE_NONE = 0,
    /// No text of the constraint goes on like this.
    MW_CAUSE_CONSTRAINT = 1,
    /// The text is fine so far, but not complete.
    MW_CAUSE_ENDS_TOO_SOON = 2,
    /// The schema allows the text, and the option that `mw_explanation_option` names does not.
    MW_CAUSE_JSON_OPTION = 3,
    /// The text is past the limit that `mw_explanation_limit` names.
    MW_CAUSE_LIMIT = 4,
    /// The text is fine, but could not be finished within the token budget.
    MW_CAUSE_TOKEN_BUDGET = 5,
    /// A stop token has already ended the output.
    MW_CAUSE_STOPPED = 6,
    /// The id is not below the vocabulary's logits width.
    MW_CAUSE_TOKEN_OUT_OF_RANGE = 7,
}

/// Says why `mw_matcher_accept_token` would refuse the token. If it would take it, `*out` is NULL.
///
/// This reads the constraint and the whole output again, so it is for failures, not for every step.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_explain_token(
    matcher: Option<&mw_matcher>,
    token: u32,
    out: Option<&mut *mut mw_explanation>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || explain_into(matcher, out, |matcher| matcher.explain_token(token)))
}

/// Says why `mw_matcher_accept_bytes` would refuse the bytes. If it would take them, `*out` is
/// NULL. Text past the refused byte makes the message better, so pass all that there is.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_explain_bytes(
    matcher: Option<&mw_matcher>,
    bytes: *const c_char,
    length: usize,
    out: Option<&mut *mut mw_explanation>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the bytes.
        let bytes = unsafe { ffi::bytes("bytes", bytes, length) }?;
        explain_into(matcher, out, |matcher| matcher.explain_bytes(bytes))
    })
}

/// Says why the text may not end here. If it may, `*out` is NULL.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_explain_stop(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_explanation>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || explain_into(matcher, out, GrammarMatcher::explain_stop))
}

/// What stands in the way.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_cause(explanation: Option<&mw_explanation>) -> mw_cause {
    query(explanation, |explanation| match explanation.cause {
        Cause::EndsTooSoon => MW_CAUSE_ENDS_TOO_SOON,
        Cause::JsonOption(_) => MW_CAUSE_JSON_OPTION,
        Cause::Limit(_) => MW_CAUSE_LIMIT,
        Cause::TokenBudget => MW_CAUSE_TOKEN_BUDGET,
        Cause::Stopped => MW_CAUSE_STOPPED,
        Cause::TokenOutOfRange => MW_CAUSE_TOKEN_OUT_OF_RANGE,
        _ => MW_CAUSE_CONSTRAINT,
    })
}

/// All of it in one line, for a log or a retrying model: the locations and the message.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_summary(explanation: Option<&mw_explanation>) -> *const c_char {
    query(explanation, |explanation| explanation.summary.as_ptr())
}

/// What was expected and what was found. The wording may change between versions.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_message(explanation: Option<&mw_explanation>) -> *const c_char {
    query(explanation, |explanation| explanation.message.as_ptr())
}

/// The first byte of the whole output that is refused, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_offset(explanation: Option<&mw_explanation>) -> usize {
    query(explanation, |explanation| explanation.offset)
}

/// The line of that byte, from 1.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_line(explanation: Option<&mw_explanation>) -> usize {
    query(explanation, |explanation| explanation.position.0)
}

/// The column of that byte in characters, from 1.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_column(explanation: Option<&mw_explanation>) -> usize {
    query(explanation, |explanation| explanation.position.1)
}

/// The JSON Pointer of the part of the output at fault, or NULL outside JSON. "" is the root.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_pointer(explanation: Option<&mw_explanation>) -> *const c_char {
    lend(explanation, |explanation| &explanation.pointer)
}

/// The URI of the supplied document that holds the keyword at fault, or NULL if none does.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_source_document(
    explanation: Option<&mw_explanation>,
) -> *const c_char {
    lend(explanation, |explanation| &explanation.source_document)
}

/// The JSON Pointer of the keyword at fault in the constraint, or NULL if there is no constraint.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_source_pointer(
    explanation: Option<&mw_explanation>,
) -> *const c_char {
    lend(explanation, |explanation| &explanation.source_pointer)
}

/// The line, from 1, of the grammar's rule or the regex's piece. Otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_source_line(explanation: Option<&mw_explanation>) -> usize {
    query(explanation, |explanation| explanation.source_position.0 as usize)
}

/// The column in characters, from 1, of the grammar's rule or the regex's piece. Otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_source_column(explanation: Option<&mw_explanation>) -> usize {
    query(explanation, |explanation| explanation.source_position.1 as usize)
}

/// The name of the grammar's rule, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_rule(explanation: Option<&mw_explanation>) -> *const c_char {
    lend(explanation, |explanation| &explanation.rule)
}

/// For `MW_CAUSE_JSON_OPTION`, the name of the field of `mw_json_options`. Otherwise NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_option(explanation: Option<&mw_explanation>) -> *const c_char {
    lend(explanation, |explanation| &explanation.option)
}

/// The limit behind an `MW_CAUSE_LIMIT`.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_limit(explanation: Option<&mw_explanation>) -> mw_limit {
    query(explanation, |explanation| match explanation.cause {
        Cause::Limit(limit) => c_limit(limit),
        _ => mw_limit::MW_LIMIT_NONE,
    })
}

/// Frees the explanation and its strings.
#[unsafe(no_mangle)]
pub extern "C" fn mw_explanation_free(explanation: Option<Box<mw_explanation>>) {
    free(explanation);
}

impl mw_explanation {
    fn new(explanation: Explanation) -> Self {
        let Explanation { cause, offset, line, column, .. } = explanation;
        let source = explanation.location.as_ref();
        Self {
            cause,
            offset,
            position: (line, column),
            summary: c_string(&explanation.to_string()),
            message: c_string(&explanation.message),
            pointer: explanation.pointer.as_deref().map(c_string),
            rule: explanation.rule.as_deref().map(c_string),
            option: if let Cause::JsonOption(name) = cause { Some(c_string(name)) } else { None },
            source_document: source.and_then(|at| at.document.as_deref()).map(c_string),
            source_pointer: source.map(|at| c_string(&at.pointer)),
            source_position: source.and_then(|at| at.position).unwrap_or_default(),
        }
    }
}

fn explain_into(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_explanation>,
    explain: impl FnOnce(&GrammarMatcher) -> Option<Explanation>,
) -> Outcome {
    let out = required("out", out)?;
    let explanation = read(matcher, explain)?.map(mw_explanation::new);
    *out = explanation.map(Box::new).map(Box::into_raw).unwrap_or_default();
    Ok(())
}

fn lend(
    explanation: Option<&mw_explanation>,
    field: impl FnOnce(&mw_explanation) -> &Option<CString>,
) -> *const c_char {
    query(explanation.and_then(|explanation| field(explanation).as_deref()), CStr::as_ptr)
}
