//! What each instruction set has to supply.

/// The logits that one mask word covers.
pub type Block<T> = [T; 32];

/// Writes `banned` wherever a block's word has a zero bit.
pub type Kernel<T> = fn(blocks: &mut [Block<T>], mask: &[u32], banned: T);

/// The kernels of one instruction set, for 32-bit and for 16-bit logits.
#[derive(Clone, Copy)]
pub struct Kernels {
    pub single: Kernel<f32>,
    pub half: Kernel<u16>,
}
