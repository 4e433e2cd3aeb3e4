//! Applies a mask to a model's logits.

use crate::error::{call, mw_error};
use crate::ffi;
use crate::status::mw_status;

/// Sets the logit of each token that the mask disallows to negative infinity. The others keep their
/// exact bits.
///
/// `count` counts logits, and `words` counts 32-bit words. Logits past the mask's end are
/// disallowed, and bits past the logits' end are ignored. Both buffers are in the CPU's memory.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_apply_token_bitmask(
    logits: *mut f32,
    count: usize,
    mask: *const u32,
    words: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for both buffers.
    unsafe { apply(maskwright::apply_token_bitmask, logits, count, mask, words, error) }
}

/// `mw_apply_token_bitmask` for IEEE half-precision logits, given as their bits.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_apply_token_bitmask_f16(
    logits: *mut u16,
    count: usize,
    mask: *const u32,
    words: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for both buffers.
    unsafe { apply(maskwright::apply_token_bitmask_f16, logits, count, mask, words, error) }
}

/// `mw_apply_token_bitmask` for bfloat16 logits, given as their bits.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_apply_token_bitmask_bf16(
    logits: *mut u16,
    count: usize,
    mask: *const u32,
    words: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for both buffers.
    unsafe { apply(maskwright::apply_token_bitmask_bf16, logits, count, mask, words, error) }
}

/// # Safety
///
/// Each buffer is NULL or as long as its count says, and they do not overlap.
unsafe fn apply<T>(
    kernel: fn(&mut [T], &[u32]),
    logits: *mut T,
    count: usize,
    mask: *const u32,
    words: usize,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        // SAFETY: that is this function's contract.
        let (logits, mask) =
            unsafe { (ffi::array_mut("logits", logits, count)?, ffi::array("mask", mask, words)?) };
        kernel(logits, mask);
        Ok(())
    })
}
