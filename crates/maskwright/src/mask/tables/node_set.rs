//! The points inside tokens at which a grammar's next terminal may begin, as nodes of the raw trie.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::trie::{TrieNodeId, Tries};
use crate::lexeme::ByteSet;

/// It is a part of cache keys, so it is cheap to clone and to hash.
#[derive(Clone, Eq)]
pub struct TrieNodeSet {
    hash: u64,
    /// The bytes that lead on from them.
    pub next: ByteSet,
    pub nodes: Arc<[TrieNodeId]>,
}

impl TrieNodeSet {
    pub fn new(nodes: Vec<TrieNodeId>, tries: &Tries) -> Self {
        let next =
            nodes.iter().flat_map(|&id| tries.child_bytes(tries.node(id))).copied().collect();
        Self::with_next(nodes, next)
    }

    /// There is at least one set.
    pub fn union(sets: &[&Self]) -> Self {
        if sets.iter().all(|set| *set == sets[0]) {
            return sets[0].clone();
        }
        let mut nodes = Vec::with_capacity(sets.iter().map(|set| set.nodes.len()).sum());
        sets.iter().for_each(|set| nodes.extend_from_slice(&set.nodes));
        Self::with_next(
            nodes,
            sets.iter().map(|set| set.next).fold(ByteSet::default(), ByteSet::or),
        )
    }

    fn with_next(mut nodes: Vec<TrieNodeId>, next: ByteSet) -> Self {
        // They come as a few sorted runs, which this sort merges.
        nodes.sort();
        nodes.dedup();
        Self { hash: FxBuildHasher.hash_one(&nodes), next, nodes: nodes.into() }
    }
}

impl PartialEq for TrieNodeSet {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
            && (Arc::ptr_eq(&self.nodes, &other.nodes) || self.nodes == other.nodes)
    }
}

impl Hash for TrieNodeSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}
