//! Ends a text in time.

use crate::error::{call, give, mw_error};
use crate::ffi::{self, required};
use crate::guarded::Guarded;
use crate::matcher::{change, mw_matcher, read};
use crate::status::mw_status;
use crate::text::mw_text;

/// Makes the sequence stop within this many more tokens, the stop token included, with a text that
/// is complete and valid. A text that leaves 8 tokens or 5% of the budget, whichever is more, is
/// not changed. A second call replaces the budget, and a rollback gives tokens back.
///
/// With too few it fails with `MW_ERROR_BUDGET_TOO_SMALL`, and `mw_error_tokens_needed` says how
/// many would do.
///
/// A text that the budget ended is valid, but may be wrong. Use `mw_matcher_without_budget` to
/// learn whether it overrode the model.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_set_token_budget(
    matcher: Option<&mut mw_matcher>,
    tokens: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || change(matcher, |matcher| matcher.set_token_budget(tokens)))
}

/// How many more tokens the budget allows, or `SIZE_MAX` if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_remaining_tokens(matcher: Option<&mw_matcher>) -> usize {
    read(matcher, |matcher| matcher.remaining_tokens().unwrap_or(usize::MAX)).unwrap_or_default()
}

/// Makes a fork with no budget, whose masks are those of the constraint alone.
///
/// If the model picks a token under the fork's mask that `matcher` does not allow, the budget
/// overrides the model at this step. Once the sequence has stopped, `mw_matcher_json_values_since`
/// that step are the values that were cut or made up.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_without_budget(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || read(matcher, |matcher| mw_matcher(Guarded::new(matcher.without_budget()))))
}

/// Whether the budget kept any token out, at a step so far or at this one, even one that the model
/// did not want. If not, the answer is unchanged.
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_was_cut_short(matcher: Option<&mw_matcher>) -> bool {
    read(matcher, |matcher| matcher.was_cut_short()).unwrap_or_default()
}

/// A short text that makes the text so far valid, for output that was cut off. It may be empty, or
/// start inside a character. The matcher does not advance.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_completion(
    matcher: Option<&mw_matcher>,
    out: Option<&mut *mut mw_text>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_text::new(read(matcher, |matcher| matcher.completion())??)))
}

/// Writes the tokens of the completion and then a stop token, or the first `capacity` of them.
/// `*count` is how many there are in all, which may be more. The matcher does not advance.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_completion_tokens(
    matcher: Option<&mw_matcher>,
    tokens: *mut u32,
    capacity: usize,
    count: Option<&mut usize>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let count = required("count", count)?;
        // SAFETY: the caller vouches for the array.
        let tokens = unsafe { ffi::array_mut("tokens", tokens, capacity) }?;
        let completion = read(matcher, |matcher| matcher.completion_tokens())??;
        tokens.iter_mut().zip(&completion).for_each(|(slot, &token)| *slot = token);
        *count = completion.len();
        Ok(())
    })
}
