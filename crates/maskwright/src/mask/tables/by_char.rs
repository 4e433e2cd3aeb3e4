//! For each character, the mask of the tokens that hold it. The tokens that stay within a character
//! class are then a few passes over masks, and not a walk of the trie.
//!
//! ```text
//! within [a-z]  =  all tokens, less those with a capital, a digit, punctuation or non-ASCII
//! ```

use super::chars::{CharBits, IRREGULAR, PLAIN_ASCII, WIDE, chars_of_text, letters, of_ascii};
use crate::mask::token_mask::TokenMask;

/// A token's first character is indexed apart from its later ones, since patterns such as
/// `[A-Z][a-z]*` treat it differently.
pub struct TokensByChar {
    first: CharIndex,
    later: CharIndex,
    /// The tokens with no [`IRREGULAR`] character. No other is in any of these masks.
    all: TokenMask,
}

/// Sets of characters, each with the tokens that hold one of them. Common groups, such as the
/// digits, come before single characters, and save a pass for each member.
struct CharIndex(Vec<(CharBits, TokenMask)>);

impl TokensByChar {
    pub fn new<'t>(texts: impl Iterator<Item = (u32, &'t [u8])>, words: usize) -> Self {
        let empty = TokenMask::new(words);
        let mut masks = [(); 2].map(|()| vec![empty.clone(); CharBits::BITS as usize]);
        let mut all = empty;
        for (token, text) in texts {
            let (first, later) = chars_of_text(text);
            if (first | later) & IRREGULAR != 0 {
                continue;
            }
            all.set(token, true);
            for (masks, mut chars) in masks.iter_mut().zip([first, later]) {
                while chars != 0 {
                    masks[chars.trailing_zeros() as usize].set(token, true);
                    chars &= chars - 1;
                }
            }
        }
        let [first, later] = masks.map(|masks| CharIndex::new(masks, words));
        Self { first, later, all }
    }

    /// The tokens that start with one of `first`, and go on with nothing but `later`.
    pub fn within(&self, first: CharBits, later: CharBits) -> TokenMask {
        let mut mask = self.all.clone();
        let barred = Vec::from_iter(self.first.masks(!first).chain(self.later.masks(!later)));
        // Four at a time, so that reads from memory overlap.
        for group in barred.chunks(4) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|index| group[index % group.len()]);
            for ((((word, a), b), c), d) in mask.words_mut().iter_mut().zip(a).zip(b).zip(c).zip(d)
            {
                *word &= !(a | b | c | d);
            }
        }
        mask
    }
}

impl CharIndex {
    fn new(of_each_bit: Vec<TokenMask>, words: usize) -> Self {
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
            let members = singles.iter().filter(|(bit, _)| bit & group != 0);
            (group, TokenMask::build(words, |out| members.for_each(|(_, mask)| out.add_mask(mask))))
        };
        let mut entries = Vec::from(groups.map(join));
        entries.extend(singles.into_iter().filter(|(_, mask)| mask.iter().next().is_some()));
        Self(entries)
    }

    /// Masks whose union is the tokens that have one of `chars`.
    fn masks(&self, chars: CharBits) -> impl Iterator<Item = &[u32]> {
        let mut left = chars;
        self.0.iter().filter_map(move |(set, tokens)| {
            let is_needed = set & !chars == 0 && set & left != 0;
            left &= if is_needed { !set } else { CharBits::MAX };
            is_needed.then_some(tokens.words())
        })
    }
}
