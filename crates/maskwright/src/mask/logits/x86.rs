//! The kernels for AVX-512 and AVX2.
//!
//! They do not branch on the mask: at these widths, shortcuts for full and empty words gain on some
//! masks what they lose on others.

use std::arch::x86_64::*;

use super::kernels::{Block, Kernels};

pub(super) fn avx512() -> Option<Kernels> {
    is_x86_feature_detected!("avx512bw").then_some(Kernels {
        // SAFETY: the kernel is handed out only if the CPU has AVX-512BW.
        single: |blocks, mask, banned| unsafe { single_avx512(blocks, mask, banned) },
        // SAFETY: as above.
        half: |blocks, mask, banned| unsafe { half_avx512(blocks, mask, banned) },
    })
}

pub(super) fn avx2() -> Option<Kernels> {
    is_x86_feature_detected!("avx2").then_some(Kernels {
        // SAFETY: the kernel is handed out only if the CPU has AVX2.
        single: |blocks, mask, banned| unsafe { single_avx2(blocks, mask, banned) },
        // SAFETY: as above.
        half: |blocks, mask, banned| unsafe { half_avx2(blocks, mask, banned) },
    })
}

#[target_feature(enable = "avx512bw")]
fn single_avx512(blocks: &mut [Block<f32>], mask: &[u32], banned: f32) {
    let banned = _mm512_set1_ps(banned);
    for (block, &word) in blocks.iter_mut().zip(mask) {
        for (lanes, shift) in block.as_chunks_mut::<16>().0.iter_mut().zip([0, 16]) {
            // SAFETY: `lanes` is one vector long, and the store needs no alignment.
            unsafe { _mm512_mask_storeu_ps(lanes.as_mut_ptr(), (!word >> shift) as u16, banned) };
        }
    }
}

#[target_feature(enable = "avx512bw")]
fn half_avx512(blocks: &mut [Block<u16>], mask: &[u32], banned: u16) {
    let banned = _mm512_set1_epi16(banned as i16);
    for (block, &word) in blocks.iter_mut().zip(mask) {
        // SAFETY: `block` is one vector long, and the store needs no alignment.
        unsafe { _mm512_mask_storeu_epi16(block.as_mut_ptr().cast(), !word, banned) };
    }
}

#[target_feature(enable = "avx2")]
fn single_avx2(blocks: &mut [Block<f32>], mask: &[u32], banned: f32) {
    let banned = _mm256_set1_ps(banned);
    // The blend reads each lane's top bit, so lane `i` shifts bit `i` there.
    let to_top = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    for (block, &word) in blocks.iter_mut().zip(mask) {
        for (lanes, bits) in block.as_chunks_mut::<8>().0.iter_mut().zip(word.to_le_bytes()) {
            let allowed =
                _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_set1_epi32(bits.into()), to_top));
            let lanes = lanes.as_mut_ptr();
            // SAFETY: `lanes` is one vector long, and neither access needs alignment.
            unsafe {
                _mm256_storeu_ps(lanes, _mm256_blendv_ps(banned, _mm256_loadu_ps(lanes), allowed))
            };
        }
    }
}

#[target_feature(enable = "avx2")]
fn half_avx2(blocks: &mut [Block<u16>], mask: &[u32], banned: u16) {
    let banned = _mm256_set1_epi16(banned as i16);
    let lane_bits: [u16; 16] = std::array::from_fn(|lane| 1 << lane);
    // SAFETY: `lane_bits` is one vector long, and the load needs no alignment.
    let lane_bits = unsafe { _mm256_loadu_si256(lane_bits.as_ptr().cast()) };
    for (block, &word) in blocks.iter_mut().zip(mask) {
        for (lanes, shift) in block.as_chunks_mut::<16>().0.iter_mut().zip([0, 16]) {
            let bits = _mm256_and_si256(_mm256_set1_epi16((word >> shift) as i16), lane_bits);
            let allowed = _mm256_cmpeq_epi16(bits, lane_bits);
            let lanes = lanes.as_mut_ptr().cast();
            // SAFETY: `lanes` is one vector long, and neither access needs alignment.
            unsafe {
                _mm256_storeu_si256(
                    lanes,
                    _mm256_blendv_epi8(banned, _mm256_loadu_si256(lanes), allowed),
                )
            };
        }
    }
}
