//! Applies a token mask to a model's logits.
//!
//! One mask word covers a block of 32 logits. A kernel handles the whole blocks, and the ragged end
//! is handled here. The half-precision formats differ only in their bits for negative infinity, so
//! they share their kernels.

mod kernels;
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod neon;
mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use self::kernels::{Kernel, Kernels};

const F16_NEG_INFINITY: u16 = 0xfc00;
const BF16_NEG_INFINITY: u16 = 0xff80;

/// Sets the logit of each token that the mask disallows to negative infinity.
///
/// Token `t` is allowed when bit `t % 32` of word `t / 32` is set, and then its logit keeps its
/// exact bits. Logits past the mask's end are disallowed, and bits past the logits' end are ignored.
/// The CPU's widest vector instructions are chosen at run time.
///
/// ```
/// let mut logits = [0.5, 1.5, 2.5];
/// maskwright::apply_token_bitmask(&mut logits, &[0b101]);
/// assert_eq!(logits, [0.5, f32::NEG_INFINITY, 2.5]);
/// ```
pub fn apply_token_bitmask(logits: &mut [f32], mask: &[u32]) {
    apply(Kernels::best().single, logits, mask, f32::NEG_INFINITY);
}

/// [`apply_token_bitmask`] for IEEE half-precision logits, given as their bits.
pub fn apply_token_bitmask_f16(logits: &mut [u16], mask: &[u32]) {
    apply(Kernels::best().half, logits, mask, F16_NEG_INFINITY);
}

/// [`apply_token_bitmask`] for bfloat16 logits, given as their bits.
pub fn apply_token_bitmask_bf16(logits: &mut [u16], mask: &[u32]) {
    apply(Kernels::best().half, logits, mask, BF16_NEG_INFINITY);
}

impl Kernels {
    const PORTABLE: Self = Self { single: portable::mask_blocks, half: portable::mask_blocks };

    fn best() -> Self {
        Self::accelerated().next().unwrap_or(Self::PORTABLE)
    }

    /// Those that this CPU can run besides the portable ones, quickest first.
    fn accelerated() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        return [x86::avx512(), x86::avx2()].into_iter().flatten();
        #[cfg(target_arch = "aarch64")]
        return neon::kernels().into_iter();
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        std::iter::empty()
    }
}

fn apply<T: Copy>(kernel: Kernel<T>, logits: &mut [T], mask: &[u32], banned: T) {
    let (covered, uncovered) = logits.split_at_mut(logits.len().min(mask.len().saturating_mul(32)));
    uncovered.fill(banned);
    let (blocks, ragged_end) = covered.as_chunks_mut();
    kernel(blocks, mask, banned);
    if let Some(&word) = mask.get(blocks.len()) {
        portable::mask_block(ragged_end, word, banned);
    }
}
