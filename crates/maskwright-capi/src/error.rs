//! The details of a failure, and how an export hands them to its caller.

use std::ffi::{CStr, CString, c_char};

use maskwright::{CompileError, Limit, MatchError, VocabularyError};

use crate::boundary::{catch, free, query};
use crate::ffi::required;
use crate::status::{Failure, Outcome, mw_status};
use mw_limit::*;

/// Why a call failed, and where. It never changes, so threads may share it.
///
/// Its strings are UTF-8, end in NUL, and live until it is freed. A NUL within one is written as
/// the six characters of its JSON escape.
#[derive(Default)]
pub struct mw_error {
    status: mw_status,
    message: CString,
    document: Option<CString>,
    pointer: Option<CString>,
    line: usize,
    column: usize,
    offset: usize,
    tokens_needed: usize,
    limit: mw_limit,
}

/// A bound that a constraint or an output ran into. `mw_compiler_options` sets most of them.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub enum mw_limit {
    /// The failure is not about a limit, or only its message names the limit.
    #[default]
    MW_LIMIT_NONE = 0,
    /// Bytes in a constraint's text.
    MW_LIMIT_SOURCE_SIZE = 1,
    /// Levels of nesting in a constraint's text, or of its parts.
    MW_LIMIT_SOURCE_NESTING = 2,
    /// Work to compile a constraint.
    MW_LIMIT_COMPILE_WORK = 3,
    /// Digits or exponent of one number. This one is fixed.
    MW_LIMIT_NUMBER_SIZE = 4,
    /// Work to decide one byte of output.
    MW_LIMIT_STEP_WORK = 5,
    /// Levels of nesting in the output.
    MW_LIMIT_OUTPUT_DEPTH = 6,
    /// Bytes that a compiled constraint keeps alive.
    MW_LIMIT_AUTOMATON_MEMORY = 7,
}

/// The kind of failure: the status that the call returned.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_status(error: Option<&mw_error>) -> mw_status {
    query(error, |error| error.status)
}

/// What went wrong and where, for people. The wording may change between versions.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_message(error: Option<&mw_error>) -> *const c_char {
    query(error, |error| error.message.as_ptr())
}

/// The URI of the supplied document at fault, or NULL if the fault is not in one.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_document(error: Option<&mw_error>) -> *const c_char {
    query(error.and_then(|error| error.document.as_deref()), CStr::as_ptr)
}

/// The JSON Pointer of the location at fault, or NULL if there is none. "" is the root.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_pointer(error: Option<&mw_error>) -> *const c_char {
    query(error.and_then(|error| error.pointer.as_deref()), CStr::as_ptr)
}

/// The line, from 1, of an `MW_ERROR_SYNTAX`, or of a fault in a regex, a grammar or a tiktoken
/// file. Otherwise 0. If the regex or grammar is a string in some JSON, `mw_error_pointer` leads to
/// the string, and the line counts within it.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_line(error: Option<&mw_error>) -> usize {
    query(error, |error| error.line)
}

/// The column in characters, from 1, of an `MW_ERROR_SYNTAX`, or of a fault in a regex or a
/// grammar. Otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_column(error: Option<&mw_error>) -> usize {
    query(error, |error| error.column)
}

/// The offset, from 0, of the first byte that `mw_matcher_accept_bytes` rejected, or of the first
/// token that `mw_matcher_accept_tokens` or `mw_matcher_resume` refused. Otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_offset(error: Option<&mw_error>) -> usize {
    query(error, |error| error.offset)
}

/// A budget that is enough, after an `MW_ERROR_BUDGET_TOO_SMALL`. Otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_tokens_needed(error: Option<&mw_error>) -> usize {
    query(error, |error| error.tokens_needed)
}

/// The limit behind an `MW_ERROR_LIMIT_EXCEEDED`.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_limit(error: Option<&mw_error>) -> mw_limit {
    query(error, |error| error.limit)
}

/// Frees the error and its strings.
#[unsafe(no_mangle)]
pub extern "C" fn mw_error_free(error: Option<Box<mw_error>>) {
    free(error);
}

/// Runs an export that returns a status, and describes its failure if the caller asks.
pub(crate) fn call(error: Option<&mut *mut mw_error>, body: impl FnOnce() -> Outcome) -> mw_status {
    let Err(failure) = catch(body).and_then(|outcome| outcome) else { return mw_status::MW_OK };
    if let Some(error) = error {
        *error = catch(|| Box::into_raw(Box::new(mw_error::new(&failure)))).unwrap_or_default();
    }
    failure.status()
}

/// Runs an export that makes a handle. `out` is checked first, so that no work is wasted.
pub(crate) fn give<T>(
    out: Option<&mut *mut T>,
    error: Option<&mut *mut mw_error>,
    make: impl FnOnce() -> Outcome<T>,
) -> mw_status {
    call(error, || {
        let out = required("out", out)?;
        *out = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

impl mw_error {
    fn new(failure: &Failure) -> Self {
        let message = c_string(&failure.to_string());
        let mut this = Self { status: failure.status(), message, ..Self::default() };
        match failure {
            Failure::Compile(error) => this.describe(error),
            Failure::Vocabulary(VocabularyError::MalformedTiktoken { line, .. }) => {
                this.line = *line;
            }
            Failure::Match(MatchError::BytesRejected { offset }) => this.offset = *offset,
            Failure::Match(MatchError::LimitExceeded(limit)) => this.limit = c_limit(*limit),
            Failure::Match(MatchError::BudgetTooSmall { needed, .. }) => {
                this.tokens_needed = *needed
            }
            Failure::Tokens(error) => {
                this.limit = Self::new(&error.cause.clone().into()).limit;
                this.offset = error.position;
            }
            _ => {}
        }
        this
    }

    fn describe(&mut self, error: &CompileError) {
        if let Some(at) = error.location() {
            self.document = at.document.as_deref().map(c_string);
            self.pointer = Some(c_string(&at.pointer));
            let (line, column) = at.position.unwrap_or_default();
            (self.line, self.column) = (line as usize, column as usize);
        }
        match error {
            CompileError::Syntax { document, line, column, .. } => {
                self.document = document.as_deref().map(c_string);
                (self.line, self.column) = (*line, *column);
            }
            CompileError::LimitExceeded { limit, .. } => self.limit = c_limit(*limit),
            _ => {}
        }
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\u0000")).expect("no NUL is left")
}

pub(crate) fn c_limit(limit: Limit) -> mw_limit {
    match limit {
        Limit::SourceSize => MW_LIMIT_SOURCE_SIZE,
        Limit::SourceNesting => MW_LIMIT_SOURCE_NESTING,
        Limit::CompileWork => MW_LIMIT_COMPILE_WORK,
        Limit::NumberSize => MW_LIMIT_NUMBER_SIZE,
        Limit::StepWork => MW_LIMIT_STEP_WORK,
        Limit::OutputDepth => MW_LIMIT_OUTPUT_DEPTH,
        Limit::AutomatonMemory => MW_LIMIT_AUTOMATON_MEMORY,
        _ => MW_LIMIT_NONE,
    }
}
