//! The kinds of value.

/// A set of JSON's kinds of value. `true` and `false` count as two kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const TRUE: Self = Self(2);
    pub const FALSE: Self = Self(4);
    pub const BOOLEAN: Self = Self(6);
    pub const NUMBER: Self = Self(8);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ALL: Self = Self(127);

    /// The bytes that a value of these kinds can start with.
    pub fn first_bytes(self) -> impl Iterator<Item = u8> {
        let by_bit: [&[u8]; 7] = [b"n", b"t", b"f", b"-0123456789", b"\"", b"[", b"{"];
        let present = (0..).zip(by_bit).filter(move |(bit, _)| self.0 >> bit & 1 == 1);
        present.flat_map(|(_, bytes)| bytes.iter().copied())
    }

    pub const fn bits(self) -> u8 {
        self.0
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn complement(self) -> Self {
        Self(!self.0 & Self::ALL.0)
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
