//! For each character, the mask of the tokens that hold it. The tokens that stay within a character
//! class are then a few passes over masks, and not a walk of the trie.

use super::chars::{CharBits, IRREGULAR, PLAIN_ASCII, WIDE, chars_of_text, letters, of_ascii};

/// Tokens are told apart by their first character and by all later ones, since patterns often do so.
pub struct TokensByChar {
    first: CharIndex,
    later: CharIndex,
    all: Box<[u32]>,
}

/// Sets of characters, the larger first, each with the tokens that have one of them.
struct CharIndex(Vec<(CharBits, Box<[u32]>)>);

impl TokensByChar {
    pub fn new<'t>(texts: impl Iterator<Item = (u32, &'t [u8])>, words: usize) -> Self {
        let empty = vec![0; words].into_boxed_slice();
        let mut masks = [(); 2].map(|()| vec![empty.clone(); CharBits::BITS as usize]);
        let mut all = empty;
        for (token, text) in texts {
            let add = |mask: &mut [u32]| mask[token as usize / 32] |= 1 << (token % 32);
            let (first, later) = chars_of_text(text);
            if (first | later) & IRREGULAR != 0 {
                continue;
            }
            add(&mut all);
            for (masks, mut chars) in masks.iter_mut().zip([first, later]) {
                while chars != 0 {
                    add(&mut masks[chars.trailing_zeros() as usize]);
                    chars &= chars - 1;
                }
            }
        }
        let [first, later] = masks.map(CharIndex::new);
        Self { first, later, all }
    }

    /// The tokens that start with one of `first`, and go on with nothing but `later`.
    pub fn within(&self, first: CharBits, later: CharBits) -> Box<[u32]> {
        let mut mask = self.all.clone();
        let barred = Vec::from_iter(self.first.masks(!first).chain(self.later.masks(!later)));
        // Four at a time, so that reads from memory overlap.
        for group in barred.chunks(4) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|index| group[index % group.len()]);
            for ((((word, a), b), c), d) in mask.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                *word &= !(a | b | c | d);
            }
        }
        mask
    }
}

impl CharIndex {
    fn new(of_each_bit: Vec<Box<[u32]>>) -> Self {
        let digits = of_ascii("0123456789");
        let punctuation = PLAIN_ASCII & !(letters('a') | letters('A') | digits);
        let groups = [
            WIDE,
            punctuation & !of_ascii(" -._"),
            punctuation & !of_ascii(" -._+,/:@"),
            letters('a'),
            letters('A'),
            letters('a') & !of_ascii("abcdef"),
            letters('A') & !of_ascii("ABCDEF"),
            digits,
        ];
        let singles = Vec::from_iter((0..).map(|bit| 1 << bit).take(128).zip(of_each_bit));
        let join = |group: CharBits| {
            let mut joined = vec![0; singles[0].1.len()].into_boxed_slice();
            for (_, mask) in singles.iter().filter(|(bit, _)| bit & group != 0) {
                joined.iter_mut().zip(mask).for_each(|(word, bits)| *word |= bits);
            }
            (group, joined)
        };
        let mut entries = Vec::from(groups.map(join));
        entries.extend(singles.into_iter().filter(|(_, mask)| mask.iter().any(|&word| word != 0)));
        Self(entries)
    }

    /// Masks whose union is the tokens that have one of `chars`.
    fn masks(&self, chars: CharBits) -> impl Iterator<Item = &[u32]> {
        let mut left = chars;
        self.0.iter().filter_map(move |(set, tokens)| {
            let is_needed = set & !chars == 0 && set & left != 0;
            left &= if is_needed { !set } else { CharBits::MAX };
            is_needed.then_some(&**tokens)
        })
    }
}
