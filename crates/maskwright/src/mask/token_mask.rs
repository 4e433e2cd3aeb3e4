//! The caller's mask, written with as few passes over it as can be.

pub struct MaskWriter<'a> {
    words: &'a mut [u32],
    /// Whether the words still hold what the caller left there.
    is_stale: bool,
}

impl<'a> MaskWriter<'a> {
    pub fn new(words: &'a mut [u32]) -> Self {
        Self { words, is_stale: true }
    }

    /// Adds the tokens of `mask`.
    #[inline]
    pub fn add_mask(&mut self, mask: &[u32]) {
        match std::mem::take(&mut self.is_stale) {
            true => self.words.copy_from_slice(mask),
            false => self.words.iter_mut().zip(mask).for_each(|(word, bits)| *word |= bits),
        }
    }

    /// Adds the tokens of these words.
    #[inline]
    pub fn add_words(&mut self, words: impl Iterator<Item = u32>) {
        match std::mem::take(&mut self.is_stale) {
            true => self.words.iter_mut().zip(words).for_each(|(word, bits)| *word = bits),
            false => self.words.iter_mut().zip(words).for_each(|(word, bits)| *word |= bits),
        }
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
    pub fn put(&mut self, token: u32, is_allowed: bool) {
        if is_allowed { self.add(&[token]) } else { self.remove(&[token]) }
    }

    /// The words, cleared if nothing was written yet.
    #[inline]
    pub fn words(&mut self) -> &mut [u32] {
        if std::mem::take(&mut self.is_stale) {
            self.words.fill(0);
        }
        self.words
    }
}

/// A new mask of `words` words, which `write` fills.
pub fn written_mask(words: usize, write: impl FnOnce(&mut MaskWriter)) -> Box<[u32]> {
    let mut mask = vec![0; words].into_boxed_slice();
    write(&mut MaskWriter { words: &mut mask, is_stale: false });
    mask
}
