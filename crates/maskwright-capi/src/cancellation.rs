//! Stops a compile from another thread.

use maskwright::Cancellation;

use crate::boundary::{free, query};
use crate::error::{give, mw_error};
use crate::status::mw_status;

/// A switch that stops the compiles that were given it, through `mw_compiler_with_cancellation` or
/// `mw_checker_with_cancellation`. Any number of threads may use it at once.
pub struct mw_cancellation(pub(crate) Cancellation);

/// Makes a switch that is not yet thrown.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_cancellation_new(
    out: Option<&mut *mut mw_cancellation>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_cancellation(Cancellation::new())))
}

/// Makes its compiles return `MW_ERROR_CANCELLED`, those under way and all later ones. It does not
/// wait for them.
#[unsafe(no_mangle)]
pub extern "C" fn mw_cancellation_cancel(cancellation: Option<&mw_cancellation>) {
    query(cancellation, |cancellation| cancellation.0.cancel());
}

/// Whether `mw_cancellation_cancel` was called.
#[unsafe(no_mangle)]
pub extern "C" fn mw_cancellation_is_cancelled(cancellation: Option<&mw_cancellation>) -> bool {
    query(cancellation, |cancellation| cancellation.0.is_cancelled())
}

/// Frees the handle. That cancels nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mw_cancellation_free(cancellation: Option<Box<mw_cancellation>>) {
    free(cancellation);
}
