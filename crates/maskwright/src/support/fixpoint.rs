//! Values that depend on each other, in cycles too, worked out on demand and without recursion.
//!
//! Each starts as its default and may only grow. The caller works out the value of each
//! [stale](Fixpoint::next_stale) key from what is [known](Fixpoint::get) of others, until none is left.

use std::collections::BTreeSet;
use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub struct Fixpoint<K, V> {
    /// Each value, and the entries that were worked out from it since it last grew.
    entries: IndexMap<K, (V, SmallVec<[u32; 4]>), FxBuildHasher>,
    /// The latest is taken first, since the earlier ones wait for it.
    stale: BTreeSet<u32>,
    current: Option<u32>,
}

impl<K: Copy + Eq + Hash, V: Default + PartialEq> Fixpoint<K, V> {
    /// What is known so far. The current key becomes stale again when that grows.
    pub fn get(&mut self, key: K) -> &V {
        let entry = self.entries.entry(key);
        if let indexmap::map::Entry::Vacant(new) = &entry {
            self.stale.insert(new.index() as u32);
        }
        let (value, users) = entry.or_default();
        users.extend(self.current.filter(|current| users.last() != Some(current)));
        value
    }

    /// A key to work out, which is then the current one.
    pub fn next_stale(&mut self) -> Option<K> {
        self.current = self.stale.pop_last();
        self.entries.get_index(self.current? as usize).map(|(&key, _)| key)
    }

    /// Gives the current key its value.
    pub fn set(&mut self, new: V) {
        let (value, users) = &mut self.entries[self.current.expect("a key is current") as usize];
        if *value != new {
            *value = new;
            self.stale.extend(users.drain(..));
        }
    }
}

impl<K, V> Default for Fixpoint<K, V> {
    fn default() -> Self {
        Self { entries: IndexMap::default(), stale: BTreeSet::new(), current: None }
    }
}
