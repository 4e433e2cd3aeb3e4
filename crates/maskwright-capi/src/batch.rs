//! Fills the masks of many matchers at once.

use std::collections::HashSet;
use std::mem::MaybeUninit;

use maskwright::GrammarCompiler;

use crate::compiler::mw_compiler;
use crate::error::{call, mw_error};
use crate::ffi::{self, required};
use crate::guarded::Guarded;
use crate::matcher::mw_matcher;
use crate::status::{Failure, Outcome, mw_status};

/// Fills row `i` of `masks` for `matchers[i]`, as `mw_matcher_fill_next_token_bitmask` would, and
/// writes the row's status to `statuses[i]`. A large batch uses the compiler's threads.
///
/// `matchers` and `statuses` have `rows` items, and `masks` has `rows * words_per_row` 32-bit
/// words. The call needs every matcher to itself. They may come from any grammar or compiler.
///
/// If rows fail, the others are still filled, the result is `MW_ERROR_ROW_FAILED`, and the message
/// describes the first. A NULL or repeated matcher fails with `MW_ERROR_ARGUMENT`, and its row is
/// left alone. Only a panic spreads: it poisons the neighbours that were being filled with it. Any
/// other failure of the call writes no row and no status.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_compiler_fill_next_token_bitmasks(
    compiler: Option<&mw_compiler>,
    matchers: *const *mut mw_matcher,
    rows: usize,
    masks: *mut u32,
    words_per_row: usize,
    statuses: *mut MaybeUninit<mw_status>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let compiler = &required("compiler", compiler)?.0;
        // SAFETY: the caller vouches for the arrays and the matchers. A product that saturates is
        // refused as too long.
        let (masks, statuses, matchers) = unsafe {
            (
                ffi::array_mut("masks", masks, rows.saturating_mul(words_per_row))?,
                ffi::array_mut("statuses", statuses, rows)?,
                borrow_each(ffi::array("matchers", matchers, rows)?),
            )
        };
        report(&fill(compiler, matchers, masks, words_per_row), statuses)
    })
}

/// # Safety
///
/// Each pointer is NULL, or a matcher that nothing else uses during `'a`.
unsafe fn borrow_each<'a>(matchers: &[*mut mw_matcher]) -> Vec<Outcome<&'a mut Guarded>> {
    let mut seen = HashSet::with_capacity(matchers.len());
    let borrow = |&pointer: &*mut mw_matcher| {
        if !pointer.is_null() && !seen.insert(pointer) {
            return Err(Failure::argument("matcher", "is in an earlier row too"));
        }
        // SAFETY: the caller vouches for the matcher, and this is its only borrow.
        let matcher = &mut required("matcher", unsafe { pointer.as_mut() })?.0;
        matcher.check().map(|()| matcher)
    };
    matchers.iter().map(borrow).collect()
}

/// The library fills adjacent rows, so each run of usable matchers is a batch of its own.
fn fill(
    compiler: &GrammarCompiler,
    mut rows: Vec<Outcome<&mut Guarded>>,
    masks: &mut [u32],
    words_per_row: usize,
) -> Vec<Outcome> {
    let mut outcomes = Vec::with_capacity(rows.len());
    for run in rows.chunk_by_mut(|left, right| left.is_ok() && right.is_ok()) {
        if let [Err(failure)] = run {
            outcomes.push(Err(failure.clone()));
            continue;
        }
        let masks = &mut masks[outcomes.len() * words_per_row..];
        let mut run: Vec<_> = run.iter_mut().flatten().map(|matcher| &mut **matcher).collect();
        match Guarded::change_all(&mut run, |matchers| {
            compiler.fill_next_token_bitmasks(matchers, masks, words_per_row)
        }) {
            Ok(filled) => outcomes.extend(filled.into_iter().map(|row| row.map_err(Failure::from))),
            Err(panic) => outcomes.extend(vec![Err(panic); run.len()]),
        }
    }
    outcomes
}

fn report(outcomes: &[Outcome], statuses: &mut [MaybeUninit<mw_status>]) -> Outcome {
    for (outcome, status) in outcomes.iter().zip(statuses) {
        status.write(outcome.as_ref().map_or_else(Failure::status, |()| mw_status::MW_OK));
    }
    outcomes.iter().enumerate().try_for_each(|(row, outcome)| {
        outcome.as_ref().copied().map_err(|failure| {
            let message = format!("row {row}: {failure}");
            Failure::Call(mw_status::MW_ERROR_ROW_FAILED, message)
        })
    })
}
