//! Outputs that go on from earlier text.

use maskwright::GrammarMatcher;

use crate::boundary::call;
use crate::error::mw_error;
use crate::ffi::{self, required};
use crate::grammar::mw_grammar;
use crate::guarded::Guarded;
use crate::matcher::mw_matcher;
use crate::status::mw_status;

/// Like `mw_matcher_new`, for a text that is decoded together with what came before it, such as a
/// prompt. Its first token keeps a leading space, even if the vocabulary `drops_leading_space`.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_after_prefix(
    grammar: Option<&mw_grammar>,
    out: Option<&mut *mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    let make = || {
        let matcher = GrammarMatcher::after_prefix(&required("grammar", grammar)?.0);
        Ok(mw_matcher(Guarded::new(matcher)))
    };
    call(error, || ffi::give(out, make))
}
