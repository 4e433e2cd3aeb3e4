//! What array and object rules share.

use smallvec::SmallVec;

use super::NodeId;
use crate::support::Bits;

#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub choices: SlotChoices,
    /// The clauses that hold if the key never comes.
    pub absent: Bits,
}

/// One way to fill an item or a key: the values, and the conditions that they count towards.
#[derive(Clone, Debug, PartialEq)]
pub struct SlotChoice {
    pub node: NodeId,
    pub satisfies: Bits,
}

pub type SlotChoices = SmallVec<[SlotChoice; 1]>;

/// The registers of one array or object rule.
#[derive(Clone, Debug, Default, Eq, Hash)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "it is the usual equality")]
pub struct Registers {
    /// Items or keys so far. It stops growing where the rule no longer cares.
    pub count: u64,
    /// An object's slots that can no longer be used.
    pub used_up: Bits,
    /// An object's clauses that hold; for an array, whether it has had a repeat.
    pub satisfied: Bits,
    /// An array's counters, or how many keys an object has used of each class that can run out.
    pub counters: Box<[u64]>,
}

impl PartialEq for Registers {
    /// `==` on the tallies would call `memcmp`, which is very slow on an empty slice's dangling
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
