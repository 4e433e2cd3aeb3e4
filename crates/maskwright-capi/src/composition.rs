//! Constraints made of other constraints.

use maskwright::Constraint;

use crate::constraint::mw_constraint;
use crate::error::{give, mw_error};
use crate::ffi::{self, required};
use crate::reasoning::{self, mw_reasoning};
use crate::status::{Outcome, mw_status};

/// The parts, one after another. They stay yours, and may be freed at once.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_sequence(
    parts: *const Option<&mw_constraint>,
    count: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the array and its handles.
        Ok(mw_constraint(Constraint::sequence(unsafe { read_parts(parts, count) }?)))
    })
}

/// Any one of the parts.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_one_of(
    parts: *const Option<&mw_constraint>,
    count: usize,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the array and its handles.
        Ok(mw_constraint(Constraint::one_of(unsafe { read_parts(parts, count) }?)))
    })
}

/// The part, from `min` to `max` times over. A `max` of `UINT64_MAX` sets no bound.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_constraint_repeat(
    part: Option<&mw_constraint>,
    min: u64,
    max: u64,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_constraint(required("part", part)?.0.clone().repeat(min..=max))))
}

/// Reasoning, then a little whitespace or none, then `answer`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_constraint_after_reasoning(
    answer: Option<&mw_constraint>,
    reasoning: *const mw_reasoning,
    out: Option<&mut *mut mw_constraint>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        // SAFETY: the caller vouches for the struct.
        let reasoning = unsafe { reasoning::read(reasoning) }?;
        Ok(mw_constraint(reasoning.then(required("answer", answer)?.0.clone())))
    })
}

/// # Safety
/// As for [`ffi::array`].
unsafe fn read_parts(
    parts: *const Option<&mw_constraint>,
    count: usize,
) -> Outcome<Vec<Constraint>> {
    // SAFETY: the contract is the same.
    let parts = unsafe { ffi::array("parts", parts, count) }?;
    parts.iter().map(|&part| Ok(required("parts", part)?.0.clone())).collect()
}
