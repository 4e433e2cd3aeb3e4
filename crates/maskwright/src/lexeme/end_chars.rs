//! The first or the last characters of some strings, as a small set.
//!
//! A token can complete a key only if it has the key's last character before a quote, and can start
//! the next key only if it has the first after one. Keys mostly start and end with a letter, and
//! most vocabularies have no such tokens, so a mask seldom needs to know which keys there are.
//!
//! ```text
//! the keys "id" and "name" end in {d, e}; the tokens `."` and `?",` have {., ?} before a quote
//! the sets do not meet, so neither token can add to a key's text and complete it
//! ```

/// A bit for each ASCII character. The highest also stands for all others, and the lowest for the
/// empty string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EndChars([u64; 2]);

impl EndChars {
    pub const ANY: Self = Self([u64::MAX; 2]);
    pub const EMPTY_STRING: Self = Self([1, 0]);
    /// The characters that have an escape other than `\u`, and all controls.
    pub const ESCAPED: Self = Self([u32::MAX as u64 | 1 << b'"' | 1 << b'/', 1 << (b'\\' - 64)]);

    /// The set of one end: a string's first or last byte, or `None` for the empty string.
    pub fn of(byte: Option<&u8>) -> Self {
        let bit = 1u128 << byte.map_or(0, |&byte| byte.min(0x7F));
        Self([bit as u64, (bit >> 64) as u64])
    }

    pub fn or(self, Self([low, high]): Self) -> Self {
        Self([self.0[0] | low, self.0[1] | high])
    }

    #[inline]
    pub fn meets(self, Self([low, high]): Self) -> bool {
        self.0[0] & low | self.0[1] & high != 0
    }
}
