//! FIRST and FOLLOW sets, with one byte of lookahead.
//!
//! A terminal such as `[a-z]+` can end after every byte. Testing the next byte against its FOLLOW
//! set avoids making an Earley set at each of them.

use super::string::{Alphabet, Dfa, DfaState};

/// A bit for each ASCII byte, and one for all others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteSet {
    ascii: [u64; 2],
    pub has_wide: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LookaheadSet {
    pub bytes: ByteSet,
    /// Whether a token can come that is matched as a whole.
    pub has_token: bool,
    /// In a FIRST set, whether the text may be empty. In a FOLLOW set, whether all text may end.
    pub has_end: bool,
}

impl ByteSet {
    pub const ALL: Self = Self { ascii: [u64::MAX; 2], has_wide: true };

    /// JSON's whitespace.
    pub const WHITESPACE: Self =
        Self { ascii: [1 << b'\t' | 1 << b'\n' | 1 << b'\r' | 1 << b' ', 0], has_wide: false };

    pub fn new(ascii: u128, has_wide: bool) -> Self {
        Self { ascii: [ascii as u64, (ascii >> 64) as u64], has_wide }
    }

    /// What the characters of a class start with.
    pub fn of_class(alphabet: &Alphabet, class: usize) -> Self {
        let class = alphabet.classes()[class];
        Self::new(class.ascii, class.size > class.ascii.count_ones())
    }

    /// What an automaton's texts start with.
    pub fn first_of(dfa: &Dfa) -> Self {
        let classes =
            dfa.edges(DfaState::START).map(|(class, _)| Self::of_class(dfa.alphabet(), class));
        classes.fold(Self::default(), Self::or)
    }

    pub fn ascii(self) -> u128 {
        u128::from(self.ascii[1]) << 64 | u128::from(self.ascii[0])
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        let word = self.ascii.get(usize::from(byte / 64));
        word.map_or(self.has_wide, |word| word >> (byte % 64) & 1 == 1)
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.ascii() & other.ascii() != 0 || self.has_wide && other.has_wide
    }

    pub fn or(self, other: Self) -> Self {
        Self::new(self.ascii() | other.ascii(), self.has_wide || other.has_wide)
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        bytes
            .into_iter()
            .map(|byte| LookaheadSet::of_byte(byte).bytes)
            .fold(Self::default(), Self::or)
    }
}

impl LookaheadSet {
    pub const END: Self =
        Self { bytes: ByteSet { ascii: [0; 2], has_wide: false }, has_token: false, has_end: true };

    pub const TOKEN: Self = Self { has_token: true, has_end: false, ..Self::END };

    pub const ANY: Self = Self { bytes: ByteSet::ALL, has_token: true, has_end: true };

    #[inline]
    pub fn of_byte(byte: u8) -> Self {
        Self::of(ByteSet::new(1u128.unbounded_shl(byte.into()), !byte.is_ascii()))
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.bytes.meets(other.bytes)
            || self.has_token && other.has_token
            || self.has_end && other.has_end
    }

    pub fn of(bytes: ByteSet) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.or(other.bytes),
            has_token: self.has_token || other.has_token,
            has_end: self.has_end || other.has_end,
        }
    }

    /// The FIRST set of a concatenation, from this one of its head and that of its tail.
    pub fn then(self, next: Self) -> Self {
        if self.has_end { Self { has_end: false, ..self }.or(next) } else { self }
    }
}
