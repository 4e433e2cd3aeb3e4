//! Characters that an automaton never tells apart form one class, and share a column of its table.
//!
//! `^[a-z]+@[a-z]+$` has three classes: letters, `@`, and the other million characters. Classes are
//! numbered in the order of their first characters, so one partition has one representation, and a
//! class with ASCII in it has a number below 128.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::charset::{CharSet, FIRST_SURROGATE, FIRST_WIDE, LAST_CHAR, LAST_SURROGATE, bits};
use crate::support::{Fuel, OutOfFuel};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alphabet {
    ascii: [u8; 128],
    /// The rest of Unicode. A range lasts until the next one starts.
    ranges: Vec<ClassRange>,
    classes: Vec<CharClass>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ClassRange {
    start: u32,
    class: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CharClass {
    pub ascii: u128,
    pub first: u32,
    /// How many scalar values it holds.
    pub size: u32,
}

impl Alphabet {
    /// One class for everything.
    pub fn whole() -> Self {
        Self::new([(u128::MAX, 0)], [(FIRST_WIDE, 0)], 1)
    }

    /// An alphabet in which each of `sets` is a union of classes.
    pub fn separating<'a>(
        sets: impl Iterator<Item = &'a CharSet> + Clone,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        let mut blocks: SmallVec<[u128; 32]> = smallvec![u128::MAX];
        let mut starts: SmallVec<[u32; 32]> = smallvec![FIRST_WIDE];
        for set in sets.clone() {
            fuel.spend(1 + blocks.len() / 4 + 4 * set.wide.len())?;
            for index in 0..blocks.len() {
                let inside = blocks[index] & set.ascii;
                if inside != 0 && inside != blocks[index] {
                    blocks[index] ^= inside;
                    blocks.push(inside);
                }
            }
            starts.extend(set.wide.iter().flat_map(|&(first, last)| [first, last + 1]));
        }
        blocks.sort_unstable_by_key(|block| block.trailing_zeros());
        starts.sort_unstable();
        starts.dedup();
        starts.retain(|start| *start <= LAST_CHAR);

        // Each set moves the ranges that it covers from their label to a fresh one.
        let mut labels: SmallVec<[usize; 32]> = smallvec![0; starts.len()];
        let mut moved_to: SmallVec<[usize; 32]> = smallvec![0];
        for set in sets {
            let first_fresh = moved_to.len();
            for &(first, last) in &set.wide {
                let covered = starts.partition_point(|&start| start < first)
                    ..starts.partition_point(|&start| start <= last);
                fuel.spend(covered.len())?;
                for label in &mut labels[covered] {
                    if moved_to[*label] < first_fresh {
                        moved_to[*label] = moved_to.len();
                        moved_to.push(0);
                    }
                    *label = moved_to[*label];
                }
            }
        }
        let wide_labels = moved_to.len();
        let ascii = blocks.iter().copied().zip(wide_labels..);
        Ok(Self::new(ascii, starts.into_iter().zip(labels), wide_labels + blocks.len()))
    }

    /// The coarsest alphabet that tells apart whatever either of the two does.
    pub fn joint(&self, other: &Self, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        fuel.spend(128 + 4 * (self.ranges.len() + other.ranges.len()))?;
        let mut labels = FxHashMap::default();
        let mut label = |code: u32| {
            let fresh = labels.len();
            *labels.entry((self.class_of(code), other.class_of(code))).or_insert(fresh)
        };
        let ascii: Vec<_> = (0..FIRST_WIDE).map(|code| (1 << code, label(code))).collect();
        let mut starts: Vec<_> =
            self.ranges.iter().chain(&other.ranges).map(|range| range.start).collect();
        starts.sort();
        starts.dedup();
        let ranges: Vec<_> = starts.into_iter().map(|start| (start, label(start))).collect();
        Ok(Self::new(ascii, ranges, labels.len()))
    }

    /// For each class of a coarser alphabet, the classes of this one that it is made of.
    pub fn classes_within(&self, coarser: &Self) -> Vec<Vec<usize>> {
        let mut within = vec![Vec::new(); coarser.classes.len()];
        for (index, class) in self.classes.iter().enumerate() {
            within[coarser.class_of(class.first)].push(index);
        }
        within
    }

    /// Joins the classes that have the same label.
    pub fn merged(&self, labels: &[usize]) -> Self {
        let ascii = self.classes.iter().zip(labels).map(|(class, &label)| (class.ascii, label));
        let ranges = self.ranges.iter().map(|range| (range.start, labels[range.class as usize]));
        Self::new(ascii.filter(|&(block, _)| block != 0), ranges, labels.len())
    }

    /// Makes a class of each label in use. Both lists go by first character.
    fn new(
        blocks: impl IntoIterator<Item = (u128, usize)>,
        ranges: impl IntoIterator<Item = (u32, usize)>,
        labels: usize,
    ) -> Self {
        let mut alphabet = Self {
            ascii: [0; 128],
            ranges: Vec::new(),
            classes: Vec::with_capacity(labels.min(128)),
        };
        let mut numbers: SmallVec<[Option<u32>; 32]> = smallvec![None; labels];
        let mut number = |classes: &mut Vec<CharClass>, label: usize, first: u32| {
            *numbers[label].get_or_insert_with(|| {
                classes.push(CharClass { ascii: 0, first, size: 0 });
                classes.len() as u32 - 1
            })
        };
        for (block, label) in blocks {
            let class = number(&mut alphabet.classes, label, block.trailing_zeros());
            if class != 0 {
                bits(block).for_each(|code| alphabet.ascii[code as usize] = class as u8);
            }
            alphabet.classes[class as usize].ascii |= block;
            alphabet.classes[class as usize].size += block.count_ones();
        }
        for (start, label) in ranges {
            let class = number(&mut alphabet.classes, label, start);
            if alphabet.ranges.last().is_none_or(|range| range.class != class) {
                alphabet.ranges.push(ClassRange { start, class });
            }
        }
        for index in 0..alphabet.ranges.len() {
            let codes = alphabet.codes_of_range(index);
            let gap = if codes.contains(&FIRST_SURROGATE) {
                LAST_SURROGATE - FIRST_SURROGATE + 1
            } else {
                0
            };
            alphabet.classes[alphabet.ranges[index].class as usize].size +=
                codes.len() as u32 - gap;
        }
        alphabet
    }

    #[inline]
    pub fn classes(&self) -> &[CharClass] {
        &self.classes
    }

    #[inline]
    pub fn class_of(&self, code: u32) -> usize {
        match self.ascii.get(code as usize) {
            Some(&class) => class as usize,
            None => self.ranges[self.range_of(code)].class as usize,
        }
    }

    /// The classes of the scalar values in `first..=last`, perhaps with repeats.
    pub fn classes_between(&self, mut first: u32, last: u32) -> impl Iterator<Item = usize> {
        if (FIRST_SURROGATE..=LAST_SURROGATE).contains(&first) {
            first = LAST_SURROGATE + 1;
        }
        let last = last.min(LAST_CHAR);
        let ascii =
            (first..FIRST_WIDE.min(last + 1)).map(|code| self.ascii[code as usize] as usize);
        let first_wide = first.max(FIRST_WIDE);
        let ranges = if first_wide <= last {
            &self.ranges[self.range_of(first_wide)..=self.range_of(last)]
        } else {
            &[]
        };
        ascii.chain(ranges.iter().map(|range| range.class as usize))
    }

    pub fn chars(&self, class: usize) -> impl Iterator<Item = char> {
        let CharClass { ascii, first, size } = self.classes[class];
        let ranges = (self.range_of(first.max(FIRST_WIDE))..self.ranges.len())
            .filter(move |&index| self.ranges[index].class as usize == class);
        let codes = bits(ascii).chain(ranges.flat_map(|index| self.codes_of_range(index)));
        codes.filter_map(char::from_u32).take(size as usize)
    }

    /// The characters of each class.
    pub fn sets(&self) -> impl Iterator<Item = CharSet> {
        let ascii = |class: &CharClass| vec![CharSet { ascii: class.ascii, wide: Vec::new() }];
        let mut parts = Vec::from_iter(self.classes.iter().map(ascii));
        for (index, range) in self.ranges.iter().enumerate() {
            let codes = self.codes_of_range(index);
            parts[range.class as usize].push(CharSet::range(codes.start, codes.end - 1));
        }
        parts.into_iter().map(CharSet::union)
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.ranges) + size_of_val(&*self.classes)
    }

    #[inline]
    fn range_of(&self, wide: u32) -> usize {
        self.ranges.partition_point(|range| range.start <= wide) - 1
    }

    fn codes_of_range(&self, index: usize) -> std::ops::Range<u32> {
        self.ranges[index].start
            ..self.ranges.get(index + 1).map_or(LAST_CHAR + 1, |next| next.start)
    }
}
