//! What a caller should know of a constraint that compiled.

use std::ffi::{CString, c_char};

use maskwright::{Warning, WarningKind};

use crate::boundary::{free, query};
use crate::checker::mw_checker;
use crate::constraint::mw_constraint;
use crate::error::{c_string, give, mw_error};
use crate::ffi::required;
use crate::grammar::mw_grammar;
use crate::status::mw_status;
use mw_warning_kind::*;

/// A list of warnings. It never changes, so threads may share it.
pub struct mw_warnings {
    items: Vec<mw_warning>,
    /// What the items point into.
    _strings: Vec<CString>,
}

/// A part of a constraint that was read otherwise than it was written, or that has no effect.
///
/// Its strings are as those of an `mw_error`, and live until the list is freed.
#[repr(C)]
pub struct mw_warning {
    /// What sort of thing happened.
    pub kind: mw_warning_kind,
    /// What happened, for people. The wording may change between versions.
    pub message: *const c_char,
    /// The JSON Pointer of the keyword, field or tool.
    pub pointer: *const c_char,
    /// The URI of the supplied document that holds it, or NULL.
    pub document: *const c_char,
    /// For a schema inside a grammar, the line of its `%json`, from 1. Otherwise 0.
    pub line: usize,
    /// The column there, in characters.
    pub column: usize,
}

/// What an `mw_warning` is about.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum mw_warning_kind {
    /// Something that is not JSON Schema was read as the one thing that it can mean.
    MW_WARNING_REINTERPRETED = 1,
    /// A tool is left out, so the model cannot call it.
    MW_WARNING_TOOL_LEFT_OUT = 2,
    /// A keyword looks misspelt, or does not count in the schema's draft.
    MW_WARNING_IGNORED_KEYWORD = 3,
    /// A `format` is not enforced.
    MW_WARNING_UNKNOWN_FORMAT = 4,
    /// The last of a list that would take more than a megabyte.
    MW_WARNING_TOO_MANY = 5,
    /// Some valid documents are refused, since a schema is too costly to enforce exactly.
    MW_WARNING_NARROWED = 6,
}

/// Gives the grammar's warnings. Most have none.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_warnings(
    grammar: Option<&mw_grammar>,
    out: Option<&mut *mut mw_warnings>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_warnings::new(required("grammar", grammar)?.0.warnings())))
}

/// Does as `mw_checker_check`, and gives the warnings that the compiled grammar would have.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_checker_warnings(
    checker: Option<&mw_checker>,
    constraint: Option<&mw_constraint>,
    out: Option<&mut *mut mw_warnings>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let constraint = &required("constraint", constraint)?.0;
        Ok(mw_warnings::new(&required("checker", checker)?.0.warnings(constraint)?))
    })
}

/// How many warnings there are.
#[unsafe(no_mangle)]
pub extern "C" fn mw_warnings_count(warnings: Option<&mw_warnings>) -> usize {
    query(warnings, |warnings| warnings.items.len())
}

/// One warning, or NULL if there are not so many. It lives until the list is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_warnings_at(
    warnings: Option<&mw_warnings>,
    index: usize,
) -> *const mw_warning {
    query(warnings.and_then(|warnings| warnings.items.get(index)), std::ptr::from_ref)
}

/// Frees the list and its strings.
#[unsafe(no_mangle)]
pub extern "C" fn mw_warnings_free(warnings: Option<Box<mw_warnings>>) {
    free(warnings);
}

impl mw_warnings {
    fn new(warnings: &[Warning]) -> Self {
        let mut strings = Vec::new();
        let mut keep = |text: &str| {
            strings.push(c_string(text));
            strings[strings.len() - 1].as_ptr()
        };
        let items = warnings.iter().map(|Warning { kind, location, message, .. }| {
            let (line, column) = location.position.unwrap_or_default();
            mw_warning {
                kind: match kind {
                    WarningKind::ToolLeftOut => MW_WARNING_TOOL_LEFT_OUT,
                    WarningKind::IgnoredKeyword => MW_WARNING_IGNORED_KEYWORD,
                    WarningKind::UnknownFormat => MW_WARNING_UNKNOWN_FORMAT,
                    WarningKind::Narrowed => MW_WARNING_NARROWED,
                    WarningKind::TooMany => MW_WARNING_TOO_MANY,
                    _ => MW_WARNING_REINTERPRETED,
                },
                message: keep(message),
                pointer: keep(&location.pointer),
                document: location.document.as_deref().map(&mut keep).unwrap_or_default(),
                line: line as usize,
                column: column as usize,
            }
        });
        Self { items: items.collect(), _strings: strings }
    }
}
