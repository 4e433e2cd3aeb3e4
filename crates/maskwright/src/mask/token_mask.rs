//! Sets of tokens as bits: a [`TokenMask`] that the library keeps, and a [`MaskWriter`] over the
//! buffer that a caller passes in.
//!
//! Callers read token `t` at bit `t % 32` of word `t / 32`:
//!
//! ```text
//! {1, 4, 33}  ->  [0b10010, 0b10]
//! ```
//!
//! Their buffer is not ours to allocate or align, so it cannot be a `FixedBitSet`, and to fill one
//! and copy it out would cost every mask a second pass. Instead a `TokenMask` lends its blocks as
//! words in the callers' layout, and the writer copies from those.

use fixedbitset::FixedBitSet;

use crate::support::Weigh;

/// Where a big-endian `usize` holds two words, the high one comes first in memory. Flipping this
/// bit of a token's index puts the words in the callers' order.
const SWAP_WORDS: usize = if cfg!(target_endian = "big") { usize::BITS as usize - 32 } else { 0 };

#[derive(Clone)]
pub struct TokenMask(FixedBitSet);

impl TokenMask {
    /// An empty mask of at least so many words.
    pub fn new(words: usize) -> Self {
        Self(FixedBitSet::with_capacity(32 * words.next_multiple_of(2)))
    }

    pub fn build(words: usize, write: impl FnOnce(&mut MaskWriter)) -> Self {
        let mut mask = Self::new(words);
        write(&mut MaskWriter { words: mask.words_mut(), is_stale: false });
        mask
    }

    #[inline]
    pub fn words(&self) -> &[u32] {
        bytemuck::cast_slice(self.0.as_slice())
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(self.0.as_mut_slice())
    }

    #[inline]
    pub fn contains(&self, token: u32) -> bool {
        self.0.contains(token as usize ^ SWAP_WORDS)
    }

    #[inline]
    pub fn set(&mut self, token: u32, is_in: bool) {
        self.0.set(token as usize ^ SWAP_WORDS, is_in);
    }

    /// Its tokens, in no promised order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.ones().map(|bit| (bit ^ SWAP_WORDS) as u32)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    pub fn intersect_with(&mut self, other: &Self) {
        self.0.intersect_with(&other.0);
    }

    pub fn difference_with(&mut self, other: &Self) {
        self.0.difference_with(&other.0);
    }
}

impl Weigh for TokenMask {
    fn bytes(&self) -> usize {
        size_of_val(self.words())
    }
}

/// A mask being written. It starts empty, but the buffer is not cleared until it must be: most
/// masks begin with a copy of a stored one, which overwrites every word anyway.
pub struct MaskWriter<'a> {
    words: &'a mut [u32],
    /// Whether the words still hold what the caller left there.
    is_stale: bool,
}

impl<'a> MaskWriter<'a> {
    pub fn new(words: &'a mut [u32]) -> Self {
        Self { words, is_stale: true }
    }

    #[inline]
    pub fn add_mask(&mut self, mask: &TokenMask) {
        let mask = &mask.words()[..self.words.len()];
        match std::mem::take(&mut self.is_stale) {
            true => self.words.copy_from_slice(mask),
            false => self.words.iter_mut().zip(mask).for_each(|(word, bits)| *word |= bits),
        }
    }

    /// Adds a mask that is computed word by word, so that it need not be stored first.
    #[inline]
    pub fn add_words(&mut self, words: impl Iterator<Item = u32>) {
        match std::mem::take(&mut self.is_stale) {
            true => self.words.iter_mut().zip(words).for_each(|(word, bits)| *word = bits),
            false => self.words.iter_mut().zip(words).for_each(|(word, bits)| *word |= bits),
        }
    }

    /// Returns whether any of the mask's tokens was there.
    #[inline]
    pub fn remove_mask(&mut self, mask: &TokenMask) -> bool {
        let mut removed = 0;
        for (word, bits) in self.words().iter_mut().zip(mask.words()) {
            removed |= *word & bits;
            *word &= !bits;
        }
        removed != 0
    }

    #[inline]
    pub fn add(&mut self, tokens: &[u32]) {
        let words = self.words();
        tokens.iter().for_each(|&token| words[token as usize / 32] |= 1 << (token % 32));
    }

    #[inline]
    pub fn remove(&mut self, tokens: &[u32]) {
        let words = self.words();
        tokens.iter().for_each(|&token| words[token as usize / 32] &= !(1 << (token % 32)));
    }

    #[inline]
    pub fn set(&mut self, token: u32, is_allowed: bool) {
        if is_allowed { self.add(&[token]) } else { self.remove(&[token]) }
    }

    #[inline]
    pub fn contains(&self, token: u32) -> bool {
        !self.is_stale && self.words[token as usize / 32] >> (token % 32) & 1 == 1
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        // A branch for each word would keep the loop from being vectorised.
        let is_zero = |words: &[u32]| words.iter().fold(0, |any, word| any | word) == 0;
        self.is_stale || self.words.chunks(16).all(is_zero)
    }

    /// The lowest token that is in only one of the two.
    pub fn first_difference(&self, mask: &TokenMask) -> Option<u32> {
        debug_assert!(!self.is_stale);
        let word = self.words.iter().zip(mask.words()).position(|(a, b)| a != b)?;
        Some(32 * word as u32 + (self.words[word] ^ mask.words()[word]).trailing_zeros())
    }

    pub fn clear(&mut self) {
        self.is_stale = false;
        self.words.fill(0);
    }

    /// The buffer, cleared if nothing was written yet.
    #[inline]
    pub fn words(&mut self) -> &mut [u32] {
        if self.is_stale {
            self.clear();
        }
        self.words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_mask_replaces_what_a_buffer_held_in_the_callers_layout() {
        let mut mask = TokenMask::new(3);
        [1, 4, 33, 95].into_iter().for_each(|token| mask.set(token, true));
        let mut buffer = [u32::MAX; 3];
        MaskWriter::new(&mut buffer).add_mask(&mask);
        assert_eq!(buffer, [0b10010, 0b10, 1 << 31]);
    }
}
