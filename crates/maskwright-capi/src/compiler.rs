//! Compiles constraints for one vocabulary.

use std::ffi::c_char;

use maskwright::GrammarCompiler;

use crate::boundary::free;
use crate::cancellation::mw_cancellation;
use crate::compiler_options::mw_compiler_options;
use crate::constraint::mw_constraint;
use crate::error::{give, mw_error};
use crate::ffi::{self, required};
use crate::grammar::mw_grammar;
use crate::json_options::{self, mw_json_options};
use crate::request_options::{self, mw_request_options};
use crate::status::mw_status;
use crate::vocabulary::mw_vocabulary;

/// Compiles constraints for one vocabulary, and owns the caches that they share. Make one for each
/// model. Any number of threads may use it at once.
pub struct mw_compiler(pub(crate) GrammarCompiler);

/// Makes a compiler. It arranges the vocabulary, which takes a moment.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_compiler_new(
    vocabulary: Option<&mw_vocabulary>,
    options: *const mw_compiler_options,
    out: Option<&mut *mut mw_compiler>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let vocabulary = required("vocabulary", vocabulary)?.0.clone();
        // SAFETY: the caller vouches for the options.
        let options = unsafe { ffi::options(options) }?;
        let mut settings = options.settings()?;
        settings.thread_pool = options.start_threads()?;
        Ok(mw_compiler(GrammarCompiler::with_options(vocabulary, settings)))
    })
}

/// Makes a new handle to the same compiler, with compiles that `cancellation` stops. It is cheap, so
/// make one for each request.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_compiler_with_cancellation(
    compiler: Option<&mw_compiler>,
    cancellation: Option<&mw_cancellation>,
    out: Option<&mut *mut mw_compiler>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let cancellation = &required("cancellation", cancellation)?.0;
        Ok(mw_compiler(required("compiler", compiler)?.0.with_cancellation(cancellation)))
    })
}

/// Compiles any constraint, or finds it in the cache. If another thread is compiling an equal one,
/// it waits for that.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_compiler_compile(
    compiler: Option<&mw_compiler>,
    constraint: Option<&mw_constraint>,
    out: Option<&mut *mut mw_grammar>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let constraint = &required("constraint", constraint)?.0;
        Ok(mw_grammar(required("compiler", compiler)?.0.compile(constraint)?))
    })
}

/// Compiles the text of a JSON Schema.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_compiler_compile_json_schema(
    compiler: Option<&mw_compiler>,
    schema: *const c_char,
    length: usize,
    options: *const mw_json_options,
    out: Option<&mut *mut mw_grammar>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("schema", schema, length)?, json_options::read(options)?) };
        Ok(mw_grammar(required("compiler", compiler)?.0.compile_json_schema(text, &options)?))
    })
}

/// Compiles the JSON text of a request's `response_format` field, as OpenAI-style clients send it:
/// `text`, `json_object`, `json_schema` or `structural_tag`. For `text` and for `null`, the grammar
/// allows any text.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_compiler_compile_response_format(
    compiler: Option<&mw_compiler>,
    format: *const c_char,
    length: usize,
    options: *const mw_json_options,
    out: Option<&mut *mut mw_grammar>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("format", format, length)?, json_options::read(options)?) };
        Ok(mw_grammar(required("compiler", compiler)?.0.compile_response_format(text, &options)?))
    })
}

/// Compiles what the JSON body of a request asks for: its answer's format and its tools, in the API
/// of OpenAI, Anthropic, Gemini, Ollama, vLLM, SGLang or llama.cpp. Errors point into the body.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_compiler_compile_request(
    compiler: Option<&mw_compiler>,
    body: *const c_char,
    length: usize,
    options: *const mw_request_options,
    out: Option<&mut *mut mw_grammar>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("body", body, length)?, request_options::read(options)?) };
        Ok(mw_grammar(required("compiler", compiler)?.0.compile_request(text, &options)?))
    })
}

/// Makes a new handle to the compiler's vocabulary. No token is copied.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_compiler_vocabulary(
    compiler: Option<&mw_compiler>,
    out: Option<&mut *mut mw_vocabulary>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_vocabulary(required("compiler", compiler)?.0.vocabulary().clone())))
}

/// Frees the handle. A compiler's last one tells its threads to end. Its grammars and their
/// matchers stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn mw_compiler_free(compiler: Option<Box<mw_compiler>>) {
    free(compiler);
}
