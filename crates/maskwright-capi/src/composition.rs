//! Constraints made of other constraints.

use maskwright::Constraint;

use crate::constraint::mw_constraint;
use crate::error::{call, mw_error};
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
    let make = || {
        // SAFETY: the caller vouches for the array and its handles.
        let parts = unsafe { ffi::array("parts", parts, count) }?;
        compose("parts", parts, Constraint::sequence)
    };
    call(error, || ffi::give(out, make))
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
    let make = || {
        // SAFETY: the caller vouches for the array and its handles.
        let parts = unsafe { ffi::array("parts", parts, count) }?;
        compose("parts", parts, Constraint::one_of)
    };
    call(error, || ffi::give(out, make))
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
    let make = || compose("part", &[part], |mut parts| parts.remove(0).repeat(min..=max));
    call(error, || ffi::give(out, make))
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
    let make = || {
        // SAFETY: the caller vouches for the struct.
        let reasoning = unsafe { reasoning::read(reasoning) }?;
        compose("answer", &[answer], |mut parts| reasoning.then(parts.remove(0)))
    };
    call(error, || ffi::give(out, make))
}

fn compose(
    name: &str,
    parts: &[Option<&mw_constraint>],
    join: impl FnOnce(Vec<Constraint>) -> Constraint,
) -> Outcome<mw_constraint> {
    let parts = parts.iter().map(|&part| Ok(required(name, part)?.0.clone()));
    Ok(mw_constraint(join(parts.collect::<Outcome<_>>()?)))
}
