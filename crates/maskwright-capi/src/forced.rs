//! What the constraint forces next.

use std::ffi::{c_char, c_void};

use crate::error::{call, give, mw_error};
use crate::ffi::{self, required};
use crate::matcher::{mw_matcher, read};
use crate::status::mw_status;
use crate::text::mw_text;

/// Room for the tokens that a tokenizer puts before a text, beyond one for each byte.
const SPARE_TOKENS: usize = 8;

/// The model's tokenizer. It writes the tokens of `length` bytes of UTF-8 to `tokens`, adding no
/// special ones, and returns how many there are. `capacity` is more than `length`. On failure it
/// returns 0, or more than `capacity`, and the text is then not forced.
///
/// It runs on the calling thread. It must not throw, nor change or free the matcher.
pub type mw_tokenize = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        text: *const c_char,
        length: usize,
        tokens: *mut u32,
        capacity: usize,
    ) -> usize,
>;

/// The bytes that every valid text goes on with, up to 1,024 of them. They may end inside a
/// character, and they end before a special token. The matcher does not advance.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_forced_bytes(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_text>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || read(matcher, |matcher| mw_text::new(matcher.forced_bytes())))
}

/// Writes the tokens that an engine may append without asking the model, or the first `capacity` of
/// them, and their number to `*count`. The matcher does not advance, and
/// `mw_matcher_accept_tokens` takes them all.
///
/// They spell the forced bytes as `tokenize` does, which is given `context`, up to the last point
/// that no longer token could span. A special or stop token is included where nothing else can come.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_forced_tokens(
    matcher: Option<&mw_matcher>,
    tokenize: mw_tokenize,
    context: *mut c_void,
    tokens: *mut u32,
    capacity: usize,
    count: Option<&mut usize>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let (tokenize, count) = (required("tokenize", tokenize)?, required("count", count)?);
        // SAFETY: the caller vouches for the array.
        let tokens = unsafe { ffi::array_mut("tokens", tokens, capacity) }?;
        let tokenize = |text: &str| {
            let mut ids = vec![0; text.len() + SPARE_TOKENS];
            // SAFETY: the caller vouches for the function, and both buffers are as long as it is told.
            let written = unsafe {
                tokenize(context, text.as_ptr().cast(), text.len(), ids.as_mut_ptr(), ids.len())
            };
            ids.truncate(if written <= ids.len() { written } else { 0 });
            ids
        };
        let forced = read(matcher, |matcher| matcher.forced_tokens(tokenize))?;
        *count = forced.len().min(capacity);
        tokens[..*count].copy_from_slice(&forced[..*count]);
        Ok(())
    })
}
