//! A compiled constraint.

use maskwright::CompiledGrammar;

use crate::boundary::{free, query};
use crate::error::{give, mw_error};
use crate::ffi::required;
use crate::status::mw_status;
use crate::vocabulary::mw_vocabulary;

/// A compiled constraint. Any number of threads and matchers may use it at once.
pub struct mw_grammar(pub(crate) CompiledGrammar);

/// Makes a new handle to the same grammar. Nothing is copied.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_clone(
    grammar: Option<&mw_grammar>,
    out: Option<&mut *mut mw_grammar>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_grammar(required("grammar", grammar)?.0.clone())))
}

/// Makes a new handle to the grammar's vocabulary. No token is copied.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_vocabulary(
    grammar: Option<&mw_grammar>,
    out: Option<&mut *mut mw_vocabulary>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_vocabulary(required("grammar", grammar)?.0.vocabulary().clone())))
}

/// Whether the grammar allows any text, as for a request that asks for nothing. An engine can then
/// do without a matcher and masks.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_is_unconstrained(grammar: Option<&mw_grammar>) -> bool {
    query(grammar, |grammar| grammar.0.is_unconstrained())
}

/// About how many bytes the grammar keeps alive, its source included. Its masks are not counted,
/// since the compiler's caches hold those within their own bounds.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_memory_bytes(grammar: Option<&mw_grammar>) -> usize {
    query(grammar, |grammar| grammar.0.memory_bytes())
}

/// Frees the handle. Matchers made from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_free(grammar: Option<Box<mw_grammar>>) {
    free(grammar);
}
