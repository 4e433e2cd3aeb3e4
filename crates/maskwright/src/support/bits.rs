//! A bit set that needs no allocation below 64 bits, as nearly every object's keys do.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    first: u64,
    #[expect(clippy::box_collection, reason = "a thin pointer keeps matcher states small")]
    rest: Option<Box<Vec<u64>>>,
}

impl Bits {
    /// The bits below `len`.
    pub fn full(len: usize) -> Self {
        let word = |index: usize| match len - 64 * index {
            left @ 0..64 => (1 << left) - 1,
            _ => u64::MAX,
        };
        let rest = (len > 64).then(|| Box::new((1..len.div_ceil(64)).map(word).collect()));
        Self { first: word(0), rest }
    }

    #[inline]
    pub fn contains(&self, bit: usize) -> bool {
        self.word(bit / 64) >> (bit % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, bit: usize) {
        *self.word_mut(bit / 64) |= 1 << (bit % 64);
    }

    pub fn remove(&mut self, bit: usize) {
        *self.word_mut(bit / 64) &= !(1 << (bit % 64));
    }

    pub fn is_empty(&self) -> bool {
        self.first == 0 && self.rest().iter().all(|&word| word == 0)
    }

    pub fn union_with(&mut self, other: &Self) {
        for (index, word) in other.words().enumerate() {
            *self.word_mut(index) |= word;
        }
    }

    #[inline]
    pub fn without(&self, other: &Self) -> Self {
        let mut difference = self.clone();
        difference.first &= !other.first;
        if let Some(rest) = &mut difference.rest {
            rest.iter_mut().zip(other.rest()).for_each(|(word, other)| *word &= !other);
        }
        difference
    }

    /// How many of these bits `other` lacks.
    #[inline]
    pub fn count_without(&self, other: &Self) -> u64 {
        let lacking = |(index, word): (usize, u64)| (word & !other.word(index)).count_ones();
        self.words().enumerate().map(lacking).sum::<u32>().into()
    }

    /// The lowest bit in `range`.
    #[inline]
    pub fn first_in(&self, range: Range<usize>) -> Option<usize> {
        let mut bit = range.start;
        while bit < range.end {
            match self.word(bit / 64) >> (bit % 64) {
                0 => bit = (bit / 64 + 1) * 64,
                word => {
                    bit += word.trailing_zeros() as usize;
                    return (bit < range.end).then_some(bit);
                }
            }
        }
        None
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let end = 64 * (1 + self.rest().len());
        std::iter::successors(self.first_in(0..end), move |bit| self.first_in(bit + 1..end))
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.first).chain(self.rest().iter().copied())
    }

    #[inline]
    pub fn rest(&self) -> &[u64] {
        self.rest.as_deref().map_or(&[], |rest| rest)
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        match index {
            0 => self.first,
            _ => self.rest().get(index - 1).copied().unwrap_or(0),
        }
    }

    #[inline]
    fn word_mut(&mut self, index: usize) -> &mut u64 {
        if index == 0 {
            return &mut self.first;
        }
        let rest = self.rest.get_or_insert_default();
        if rest.len() < index {
            rest.resize(index, 0);
        }
        &mut rest[index - 1]
    }
}

impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(bits: I) -> Self {
        let mut set = Self::default();
        bits.into_iter().for_each(|bit| set.insert(bit));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn works_across_word_boundaries() {
        let bits: Bits = [3, 63, 64, 200].into_iter().collect();
        assert_eq!(bits.iter().collect::<Vec<_>>(), [3, 63, 64, 200]);
        assert_eq!(bits.first_in(65..200), None);
        assert_eq!(bits.first_in(65..201), Some(200));
        assert_eq!(Bits::full(130).count_without(&bits), 127);
        assert_eq!(bits.without(&Bits::full(64)).iter().collect::<Vec<_>>(), [64, 200]);
        assert!(Bits::full(0).is_empty());
    }
}
