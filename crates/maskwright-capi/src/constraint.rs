//! Each kind of constraint, before it is compiled.

use std::ffi::c_char;

use maskwright::{Constraint, GrammarSyntax};

use crate::boundary::free;
use crate::error::{give, mw_error};
use crate::ffi::{self, mw_bytes};
use crate::json_options::{self, mw_json_options};
use crate::request_options::{self, mw_request_options};
use crate::status::mw_status;
use mw_grammar_syntax::*;

/// What a model may write, for any vocabulary. Making one copies its texts, and a fault in them
/// shows when it is compiled or checked. It never changes, so threads may share it.
pub struct mw_constraint(pub(crate) Constraint);

/// The notation of a context-free grammar.
#[repr(C)]
pub enum mw_grammar_syntax {
    /// llama.cpp's GBNF, which starts at `root`.
    MW_GRAMMAR_SYNTAX_GBNF = 0,
    /// xgrammar's EBNF, which starts at `root`.
    MW_GRAMMAR_SYNTAX_EBNF = 1,
    /// Lark as llguidance reads it, which starts at `start`.
    MW_GRAMMAR_SYNTAX_LARK = 2,
}

/// Any text.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_constraint_anything(
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_constraint(Constraint::anything())))
}

/// Exactly this text. Where it spells a special token, only that token matches.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_literal(
    text: *const c_char,
    length: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text.
        let text = unsafe { ffi::text("text", text, length) }?;
        Ok(mw_constraint(Constraint::literal(text)))
    })
}

/// One of these texts. Each means itself, and never matches a special token.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_choice(
    texts: *const mw_bytes,
    count: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the list and its texts.
        let texts = unsafe { ffi::texts("texts", texts, count) }?;
        Ok(mw_constraint(Constraint::choice(texts)))
    })
}

/// A text that the regex matches as a whole. The syntax is that of Python's `re`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_regex(
    pattern: *const c_char,
    length: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text.
        let pattern = unsafe { ffi::text("pattern", pattern, length) }?;
        Ok(mw_constraint(Constraint::regex(pattern)))
    })
}

/// Any run of the text's characters, the empty one included. It never matches a special token.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_substring(
    text: *const c_char,
    length: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text.
        let text = unsafe { ffi::text("text", text, length) }?;
        Ok(mw_constraint(Constraint::substring(text)))
    })
}

/// Like `mw_constraint_substring`, but it does not start or end within a word. Each run of
/// whitespace, of alphanumerics and `_`, or of other characters counts as a word.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_substring_of_words(
    text: *const c_char,
    length: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text.
        let text = unsafe { ffi::text("text", text, length) }?;
        Ok(mw_constraint(Constraint::substring_of_words(text)))
    })
}

/// Any contiguous run of the chunks, joined with nothing between them. The run may be empty.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_substring_of_chunks(
    chunks: *const mw_bytes,
    count: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the list and its texts.
        let chunks = unsafe { ffi::texts("chunks", chunks, count) }?;
        Ok(mw_constraint(Constraint::substring_of_chunks(chunks)))
    })
}

/// A text that the context-free grammar derives. `syntax` is an `mw_grammar_syntax`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_grammar(
    text: *const c_char,
    length: usize,
    syntax: u32,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the contract is the same, and NULL options are the defaults.
    unsafe {
        mw_constraint_grammar_with_options(text, length, syntax, std::ptr::null(), out, error)
    }
}

/// Like `mw_constraint_grammar`. The options are for the schemas inside, as in Lark's `%json`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_grammar_with_options(
    text: *const c_char,
    length: usize,
    syntax: u32,
    options: *const mw_json_options,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let notations = [
            (MW_GRAMMAR_SYNTAX_GBNF as u32, GrammarSyntax::Gbnf),
            (MW_GRAMMAR_SYNTAX_EBNF as u32, GrammarSyntax::Ebnf),
            (MW_GRAMMAR_SYNTAX_LARK as u32, GrammarSyntax::Lark),
        ];
        // SAFETY: the caller vouches for the text and the options.
        let (text, options) =
            unsafe { (ffi::text("text", text, length)?, json_options::read(options)?) };
        let syntax = ffi::choice("syntax", syntax, &notations)?;
        Ok(mw_constraint(Constraint::grammar_with_options(text, syntax, &options)))
    })
}

/// A JSON value that satisfies the schema. As a part of a larger constraint, it has no
/// whitespace around it.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_json_schema(
    schema: *const c_char,
    length: usize,
    options: *const mw_json_options,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (schema, options) =
            unsafe { (ffi::text("schema", schema, length)?, json_options::read(options)?) };
        Ok(mw_constraint(Constraint::json_schema(schema, &options)))
    })
}

/// A structural tag, in xgrammar's JSON. The options are for the schemas inside.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_structural_tag(
    tag: *const c_char,
    length: usize,
    options: *const mw_json_options,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (tag, options) =
            unsafe { (ffi::text("tag", tag, length)?, json_options::read(options)?) };
        Ok(mw_constraint(Constraint::structural_tag(tag, &options)))
    })
}

/// Any text, and then the first occurrence of `marker`. Unless `max_tokens` is NULL, the marker
/// must come after that many tokens.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_text_until(
    marker: *const c_char,
    length: usize,
    max_tokens: Option<&u32>,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text.
        let marker = unsafe { ffi::text("marker", marker, length) }?;
        Ok(mw_constraint(match max_tokens {
            Some(&cap) => Constraint::text_until_within(marker, cap),
            None => Constraint::text_until(marker),
        }))
    })
}

/// What `mw_compiler_compile_request` would compile, for use as a part. The body is read at once,
/// under the default limits.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_from_request(
    body: *const c_char,
    length: usize,
    options: *const mw_request_options,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the text and the options.
        let (body, options) =
            unsafe { (ffi::text("body", body, length)?, request_options::read(options)?) };
        Ok(mw_constraint(Constraint::from_request(body, &options)?))
    })
}

/// Frees the handle. Constraints and grammars made from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn mw_constraint_free(constraint: Option<Box<mw_constraint>>) {
    free(constraint);
}
