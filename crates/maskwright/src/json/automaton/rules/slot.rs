//! What array and object rules share: the values that a child may have, and the registers.
//!
//! A child's value can matter beyond being valid, as when it counts for `contains`. So the values
//! of a *slot*, one position in an array or one key of an object, are split by the conditions that
//! they satisfy:
//!
//! ```text
//! "items": {"enum": ["a", "b"]}, "contains": {"const": "a"}
//!     -->  the choice {"a"} satisfies counter 0, and the choice {"b"} satisfies nothing
//! ```

use smallvec::SmallVec;

use super::NodeId;
use crate::support::Bits;

/// A named key of an object, or a class of other keys.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub choices: SlotChoices,
    /// The clauses that hold if the key never comes.
    pub absent: Bits,
}

/// Some of a slot's values, which all satisfy the same conditions.
#[derive(Clone, Debug, PartialEq)]
pub struct SlotChoice {
    pub node: NodeId,
    /// An object's clauses, or an array's counters.
    pub satisfies: Bits,
}

pub type SlotChoices = SmallVec<[SlotChoice; 1]>;

/// All that an array or object rule remembers of the children so far.
#[derive(Clone, Debug, Default, Eq, Hash)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "it is the usual equality")]
pub struct Registers {
    /// Items or keys so far. It stops growing where the rule no longer cares, so that more states
    /// are equal.
    pub count: u64,
    /// An object's slots that can no longer be used.
    pub used_up: Bits,
    /// The clauses of an object that hold for good. For an array, whether it has had a repeat.
    pub satisfied: Bits,
    /// An array's counters, or how many keys an object has used of each class that can run out.
    pub counters: Box<[u64]>,
}

impl PartialEq for Registers {
    /// `==` on the counters would call `memcmp`, which is very slow on an empty slice's dangling
    /// address where it uses AVX-512.
    #[inline]
    fn eq(&self, Self { count, used_up, satisfied, counters }: &Self) -> bool {
        (self.count, &self.used_up, &self.satisfied) == (*count, used_up, satisfied)
            && self.counters.iter().eq(counters)
    }
}

impl Registers {
    pub fn heap_bytes(&self) -> usize {
        [self.used_up.rest(), self.satisfied.rest(), &self.counters].map(size_of_val).iter().sum()
    }
}
