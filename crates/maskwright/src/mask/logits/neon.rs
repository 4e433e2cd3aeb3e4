//! The kernels for NEON. Its vectors are narrow, so only the words that mix bits go through them.

use std::arch::aarch64::*;
use std::array::from_fn;

use super::kernels::{Block, Kernels};
use super::portable::by_word;

pub(super) fn kernels() -> Option<Kernels> {
    std::arch::is_aarch64_feature_detected!("neon").then_some(Kernels {
        // SAFETY: the kernel is handed out only if the CPU has NEON.
        single: |blocks, mask, banned| unsafe { single(blocks, mask, banned) },
        // SAFETY: as above.
        half: |blocks, mask, banned| unsafe { half(blocks, mask, banned) },
    })
}

#[target_feature(enable = "neon")]
fn single(blocks: &mut [Block<f32>], mask: &[u32], banned: f32) {
    let all_banned = vdupq_n_f32(banned);
    let lane_bits: [[u32; 4]; 8] = from_fn(|vector| from_fn(|lane| 1 << (4 * vector + lane)));
    // SAFETY: each of `lane_bits` is one vector long, and aligned for its elements.
    let lane_bits = lane_bits.map(|bits| unsafe { vld1q_u32(bits.as_ptr()) });
    by_word(blocks, mask, banned, |block, word| {
        for (lanes, lane_bits) in block.as_chunks_mut::<4>().0.iter_mut().zip(lane_bits) {
            let allowed = vtstq_u32(vdupq_n_u32(word), lane_bits);
            let lanes = lanes.as_mut_ptr();
            // SAFETY: `lanes` is one vector long, and aligned for its elements.
            unsafe { vst1q_f32(lanes, vbslq_f32(allowed, vld1q_f32(lanes), all_banned)) };
        }
    });
}

#[target_feature(enable = "neon")]
fn half(blocks: &mut [Block<u16>], mask: &[u32], banned: u16) {
    let all_banned = vdupq_n_u16(banned);
    let lane_bits: [u16; 8] = from_fn(|lane| 1 << lane);
    // SAFETY: `lane_bits` is one vector long, and aligned for its elements.
    let lane_bits = unsafe { vld1q_u16(lane_bits.as_ptr()) };
    by_word(blocks, mask, banned, |block, word| {
        for (lanes, bits) in block.as_chunks_mut::<8>().0.iter_mut().zip(word.to_le_bytes()) {
            let allowed = vtstq_u16(vdupq_n_u16(bits.into()), lane_bits);
            let lanes = lanes.as_mut_ptr();
            // SAFETY: `lanes` is one vector long, and aligned for its elements.
            unsafe { vst1q_u16(lanes, vbslq_u16(allowed, vld1q_u16(lanes), all_banned)) };
        }
    });
}
