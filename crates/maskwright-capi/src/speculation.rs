//! Drafts, and lists of tokens.

use maskwright::{DraftNode, GrammarMatcher};

use crate::error::{call, give, mw_error};
use crate::ffi::{self, required};
use crate::grammar::mw_grammar;
use crate::guarded::Guarded;
use crate::matcher::{change, mw_matcher, read};
use crate::status::mw_status;

/// Makes the matcher of a sequence that has produced `tokens`, for instance in another process.
/// If a token is refused, `mw_error_offset` is its position.
///
/// `stop_tokens` are the sequence's own, as for `mw_matcher_set_stop_tokens`. With a
/// `stop_token_count` of 0, it has the vocabulary's.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_resume(
    grammar: Option<&mw_grammar>,
    tokens: *const u32,
    count: usize,
    stop_tokens: *const u32,
    stop_token_count: usize,
    out: Option<&mut *mut mw_matcher>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let mut matcher = GrammarMatcher::new(&required("grammar", grammar)?.0);
        // SAFETY: the caller vouches for the array.
        let stop_tokens = unsafe { ffi::array("stop_tokens", stop_tokens, stop_token_count) }?;
        if !stop_tokens.is_empty() {
            matcher.set_stop_tokens(stop_tokens.iter().copied())?;
        }
        // SAFETY: the caller vouches for the array.
        matcher.accept_tokens(unsafe { ffi::array("tokens", tokens, count) }?)?;
        Ok(mw_matcher(Guarded::new(matcher)))
    })
}

/// Advances by all of the tokens, or by none. If one is refused, `mw_error_offset` is its position.
/// Each is one step for `mw_matcher_rollback`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_accept_tokens(
    matcher: Option<&mut mw_matcher>,
    tokens: *const u32,
    count: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the array.
        let tokens = unsafe { ffi::array("tokens", tokens, count) }?;
        change(matcher, |matcher| matcher.accept_tokens(tokens))
    })
}

/// Writes to `*out` how many leading tokens of the draft `mw_matcher_accept_token` would take in
/// turn. Padding, such as `(uint32_t)-1`, ends the count as any rejected token does.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_validate_tokens(
    matcher: Option<&mw_matcher>,
    draft: *const u32,
    count: usize,
    out: Option<&mut usize>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the array.
        let (draft, out) = (unsafe { ffi::array("draft", draft, count) }?, required("out", out)?);
        *out = read(matcher, |matcher| matcher.validate_tokens(draft))?;
        Ok(())
    })
}

/// Fills `count + 1` rows of `masks`, each of `words_per_row` words: row `i` is the mask after the
/// first `i` tokens of the draft. The matcher ends as it began.
///
/// No sampler can reach the rows after a rejected token or padding. They hold the stop tokens.
/// Unless `valid` is NULL, it gets the length of the draft's valid prefix.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_fill_draft_bitmasks(
    matcher: Option<&mut mw_matcher>,
    draft: *const u32,
    count: usize,
    masks: *mut u32,
    words_per_row: usize,
    valid: Option<&mut usize>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the arrays.
        let (draft, masks) = unsafe {
            (
                ffi::array("draft", draft, count)?,
                ffi::array_mut("masks", masks, words_per_row.saturating_mul(count + 1))?,
            )
        };
        let reached =
            change(matcher, |matcher| matcher.fill_draft_bitmasks(draft, masks, words_per_row))?;
        if let Some(valid) = valid {
            *valid = reached;
        }
        Ok(())
    })
}

/// Fills `count + 1` rows of `masks`, each of `words_per_row` words: row 0 is the next mask, and row
/// `i + 1` the mask after the path to `draft[i]`. That token is drawn from row `parents[i]`, which
/// is at most `i`. The matcher ends as it began.
///
/// No sampler can reach the rows at and below a rejected token or padding. They hold the stop
/// tokens. Unless `valid` is NULL, it gets the number of tokens whose path is valid.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_matcher_fill_draft_tree_bitmasks(
    matcher: Option<&mut mw_matcher>,
    draft: *const u32,
    parents: *const u32,
    count: usize,
    masks: *mut u32,
    words_per_row: usize,
    valid: Option<&mut usize>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: the caller vouches for the arrays.
        let (draft, parents, masks) = unsafe {
            (
                ffi::array("draft", draft, count)?,
                ffi::array("parents", parents, count)?,
                ffi::array_mut("masks", masks, words_per_row.saturating_mul(count + 1))?,
            )
        };
        let node = |(&token, &parent)| DraftNode { token, parent: parent as usize };
        let tree = Vec::from_iter(draft.iter().zip(parents).map(node));
        let reached = change(matcher, |matcher| {
            matcher.fill_draft_tree_bitmasks(&tree, masks, words_per_row)
        })?;
        if let Some(valid) = valid {
            *valid = reached;
        }
        Ok(())
    })
}
