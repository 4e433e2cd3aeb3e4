//! Checks constraints without a vocabulary.

use std::ffi::c_char;

use maskwright::GrammarChecker;

use crate::boundary::free;
use crate::cancellation::mw_cancellation;
use crate::compiler_options::mw_compiler_options;
use crate::constraint::mw_constraint;
use crate::error::{call, give, mw_error};
use crate::ffi::{self, required};
use crate::json_options::{self, mw_json_options};
use crate::request_options::{self, mw_request_options};
use crate::status::mw_status;

/// Tells whether a constraint compiles, without a vocabulary, so that a server's front end can
/// refuse a request early. It agrees with every compiler that has the same limits. Any number of
/// threads may use it at once.
pub struct mw_checker(pub(crate) GrammarChecker);

/// Makes a checker, with the limits and the `pattern_cache_bytes` of `options`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_checker_new(
    options: *const mw_compiler_options,
    out: Option<&mut *mut mw_checker>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the options.
        let options = unsafe { ffi::options(options) }?;
        Ok(mw_checker(GrammarChecker::with_options(&options.settings()?)))
    })
}

/// Makes a new handle to the same checker, with checks that `cancellation` stops. It is cheap, so
/// make one for each request.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_checker_with_cancellation(
    checker: Option<&mw_checker>,
    cancellation: Option<&mw_cancellation>,
    out: Option<&mut *mut mw_checker>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let cancellation = &required("cancellation", cancellation)?.0;
        Ok(mw_checker(required("checker", checker)?.0.with_cancellation(cancellation)))
    })
}

/// Gives the status and error that `mw_compiler_compile` would, except that only a compiler can
/// tell whether the tokens that a constraint names exist.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_checker_check(
    checker: Option<&mw_checker>,
    constraint: Option<&mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let constraint = &required("constraint", constraint)?.0;
        Ok(required("checker", checker)?.0.check(constraint)?)
    })
}

/// Gives the status and error that `mw_compiler_compile_json_schema` would.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_checker_check_json_schema(
    checker: Option<&mw_checker>,
    schema: *const c_char,
    length: usize,
    options: *const mw_json_options,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("schema", schema, length)?, json_options::read(options)?) };
        Ok(required("checker", checker)?.0.check_json_schema(text, &options)?)
    })
}

/// Gives the status and error that `mw_compiler_compile_response_format` would.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_checker_check_response_format(
    checker: Option<&mw_checker>,
    format: *const c_char,
    length: usize,
    options: *const mw_json_options,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("format", format, length)?, json_options::read(options)?) };
        Ok(required("checker", checker)?.0.check_response_format(text, &options)?)
    })
}

/// Is to `mw_compiler_compile_request` what `mw_checker_check` is to `mw_compiler_compile`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_checker_check_request(
    checker: Option<&mw_checker>,
    body: *const c_char,
    length: usize,
    options: *const mw_request_options,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("body", body, length)?, request_options::read(options)?) };
        Ok(required("checker", checker)?.0.check_request(text, &options)?)
    })
}

/// Like `mw_constraint_from_request`, but within this checker's limits.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_checker_read_request(
    checker: Option<&mw_checker>,
    body: *const c_char,
    length: usize,
    options: *const mw_request_options,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("body", body, length)?, request_options::read(options)?) };
        Ok(mw_constraint(required("checker", checker)?.0.read_request(text, &options)?))
    })
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub extern "C" fn mw_checker_free(checker: Option<Box<mw_checker>>) {
    free(checker);
}
