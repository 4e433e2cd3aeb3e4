//! The one place where panics stop. Every export that runs any code goes through it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::status::{Failure, Outcome, mw_status};

/// Runs an export that only reads a handle. Without an answer, it gives 0, false or NULL.
pub fn query<H, T: Default>(handle: Option<H>, body: impl FnOnce(H) -> T) -> T {
    handle.and_then(|handle| catch(|| body(handle)).ok()).unwrap_or_default()
}

pub fn free<H>(handle: Option<Box<H>>) {
    query(handle, drop);
}

/// Unwinding is safe to assert: only a matcher can be left half changed, and it is then poisoned.
pub fn catch<T>(body: impl FnOnce() -> T) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let reason = formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or("a panic");
        Failure::Call(mw_status::MW_ERROR_PANIC, format!("a bug in Maskwright: {reason}"))
    })
}
