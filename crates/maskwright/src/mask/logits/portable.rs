//! The kernel for any CPU, written so that the compiler vectorises it.

use std::hint::select_unpredictable;

use super::kernels::Block;

pub(super) fn mask_blocks<T: Copy>(blocks: &mut [Block<T>], mask: &[u32], banned: T) {
    by_word(blocks, mask, banned, |block, word| mask_block(block, word, banned));
}

/// Masks the blocks whose words are full or empty, and leaves the others to `mask_mixed`.
#[inline]
pub(super) fn by_word<T: Copy>(
    blocks: &mut [Block<T>],
    mask: &[u32],
    banned: T,
    mask_mixed: impl Fn(&mut Block<T>, u32),
) {
    for (block, &word) in blocks.iter_mut().zip(mask) {
        // Most words of a real mask are full or empty, and narrow vectors gain by skipping those.
        match word {
            u32::MAX => {}
            0 => block.fill(banned),
            _ => mask_mixed(block, word),
        }
    }
}

/// Masks up to 32 logits.
#[inline]
pub(super) fn mask_block<T: Copy>(logits: &mut [T], word: u32, banned: T) {
    for (logit, bit) in logits.iter_mut().zip(0..32) {
        // With a plain `if`, the compiler stores lane by lane, up to six times slower.
        *logit = select_unpredictable(word & (1 << bit) == 0, banned, *logit);
    }
}
