//! Follows one sequence through a grammar.

use std::ffi::c_char;

use maskwright::{CompiledGrammar, GrammarMatcher};

use crate::boundary::free;
use crate::error::{call, give, mw_error};
use crate::ffi::{self, required};
use crate::grammar::mw_grammar;
use crate::guarded::Guarded;
use crate::status::{Failure, Outcome, mw_status};

/// Follows one sequence through a grammar, and says which tokens may come next. A call that fails
/// leaves it as it was, unless it fails with `MW_ERROR_PANIC`.
///
/// It may move between threads. Calls that take it as `const` may run at once; any other call needs
/// it to itself. Different matchers, forks included, may be used at once.
pub struct mw_matcher(pub(crate) Guarded);

/// Makes a matcher at the start of the text.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_new(
    grammar: Option<&mw_grammar>,
    out: Option<&mut *mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || start(grammar, GrammarMatcher::new))
}

/// Like `mw_matcher_new`, for a text that is decoded together with what came before it, such as a
/// prompt. Its first token keeps a leading space, even if the vocabulary `drops_leading_space`.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_after_prefix(
    grammar: Option<&mw_grammar>,
    out: Option<&mut *mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || start(grammar, GrammarMatcher::after_prefix))
}

fn start(
    grammar: Option<&mw_grammar>,
    new: fn(&CompiledGrammar) -> GrammarMatcher,
) -> Outcome<mw_matcher> {
    Ok(mw_matcher(Guarded::new(new(&required("grammar", grammar)?.0))))
}

/// Makes an independent matcher with the same history and stop tokens. The cost does not depend on
/// the history's length.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_fork(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || read(matcher, |matcher| mw_matcher(Guarded::new(matcher.clone()))))
}

/// Writes the tokens that may come next: token `t` is bit `t % 32` of word `t / 32`.
///
/// `words` counts 32-bit words, and is at least `mw_vocabulary_mask_words`. Every bit past the
/// logits width is cleared. A bit is set exactly when `mw_matcher_accept_token` would take the
/// token, and at least one is. After a stop token, only stop tokens are set.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_fill_next_token_bitmask(
    matcher: Option<&mut mw_matcher>,
    mask: *mut u32,
    words: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the mask.
        let mask = unsafe { ffi::array_mut("mask", mask, words) }?;
        change(matcher, |matcher| matcher.fill_next_token_bitmask(mask))
    })
}

/// Advances by one token, or fails with `MW_ERROR_REJECTED`. That is one step for
/// `mw_matcher_rollback`, for a stop token too.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_accept_token(
    matcher: Option<&mut mw_matcher>,
    token: u32,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || change(matcher, |matcher| matcher.accept_token(token)))
}

/// Whether `mw_matcher_accept_token` would take the token. It is much quicker than a mask.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_allows_token(matcher: Option<&mw_matcher>, token: u32) -> bool {
    read(matcher, |matcher| matcher.allows_token(token)).unwrap_or_default()
}

/// Advances by all of the bytes, or fails with `MW_ERROR_REJECTED`. They may split a character.
/// That is one step for `mw_matcher_rollback`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_accept_bytes(
    matcher: Option<&mut mw_matcher>,
    bytes: *const c_char,
    length: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the bytes.
        let bytes = unsafe { ffi::bytes("bytes", bytes, length) }?;
        change(matcher, |matcher| matcher.accept_bytes(bytes))
    })
}

/// Undoes the last `steps` accepted tokens or runs of bytes. `steps` may be 0.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_rollback(
    matcher: Option<&mut mw_matcher>,
    steps: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || change(matcher, |matcher| matcher.rollback(steps)))
}

/// Goes back to the start of the text. The stop tokens stay as they were set, and a budget gets its
/// tokens back.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_reset(
    matcher: Option<&mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || required("matcher", matcher)?.0.change(GrammarMatcher::reset))
}

/// How many steps `mw_matcher_rollback` can undo.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_steps(matcher: Option<&mw_matcher>) -> usize {
    read(matcher, GrammarMatcher::steps).unwrap_or_default()
}

/// Whether the text is complete, so that a stop token may come.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_can_stop(matcher: Option<&mw_matcher>) -> bool {
    read(matcher, GrammarMatcher::can_stop).unwrap_or_default()
}

/// Whether a stop token was accepted.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_is_stopped(matcher: Option<&mw_matcher>) -> bool {
    read(matcher, GrammarMatcher::is_stopped).unwrap_or_default()
}

/// The `*count` tokens that end this sequence. They live until the matcher's stop tokens are set,
/// or it is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_stop_tokens(
    matcher: Option<&mw_matcher>,
    count: Option<&mut usize>,
) -> *const u32 {
    ffi::lend(read(matcher, GrammarMatcher::stop_tokens).ok(), count)
}

/// Uses these stop tokens, at least one, in place of the vocabulary's. A stop token is read as text
/// only where it is the marker that closes a tag or a tool call, and the whole text with it.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_set_stop_tokens(
    matcher: Option<&mut mw_matcher>,
    tokens: *const u32,
    count: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the array. It is copied at once, as it may be the one
        // that this matcher lent out, and is about to free.
        let tokens = unsafe { ffi::array("tokens", tokens, count) }?.to_vec();
        change(matcher, |matcher| matcher.set_stop_tokens(tokens))
    })
}

/// Makes a new handle to the matcher's grammar. Nothing is copied.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_grammar(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_grammar>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || read(matcher, |matcher| mw_grammar(matcher.grammar().clone())))
}

/// Frees the matcher. Its forks stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_free(matcher: Option<Box<mw_matcher>>) {
    free(matcher);
}

pub(crate) fn read<'a, T>(
    matcher: Option<&'a mw_matcher>,
    body: impl FnOnce(&'a GrammarMatcher) -> T,
) -> Outcome<T> {
    required("matcher", matcher)?.0.read(body)
}

pub(crate) fn change<T, E>(
    matcher: Option<&mut mw_matcher>,
    body: impl FnOnce(&mut GrammarMatcher) -> Result<T, E>,
) -> Outcome<T>
where
    Failure: From<E>,
{
    required("matcher", matcher)?.0.change(body)?.map_err(Failure::from)
}
