//! How many characters, items, keys or repeats there may be.

use std::fmt;

/// An inclusive range of counts. `u64::MAX` stands for no upper bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Count {
    pub min: u64,
    pub max: u64,
}

impl Count {
    pub const ANY: Self = Self { min: 0, max: u64::MAX };

    pub fn and(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn contains(self, count: u64) -> bool {
        self.min <= count && count <= self.max
    }

    /// The ranges below and above this one.
    pub fn complement(self) -> impl Iterator<Item = Self> {
        let below = self.min.checked_sub(1).map(|max| Self { min: 0, max });
        let above = self.max.checked_add(1).map(|min| Self { min, max: u64::MAX });
        below.into_iter().chain(above)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { min, max: u64::MAX } => write!(f, "{min}.."),
            Self { min, max } => write!(f, "{min}..={max}"),
        }
    }
}
