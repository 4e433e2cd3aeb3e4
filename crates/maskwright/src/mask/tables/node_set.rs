//! The points inside tokens at which a grammar's next terminal may begin, as nodes of the raw trie.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::trie::{TrieNodeId, Tries};
use crate::lexeme::ByteSet;

/// It is a part of cache keys, so it is cheap to clone and to hash.
#[derive(Clone, PartialEq, Eq)]
pub struct TrieNodeSet {
    hash: u64,
    /// The bytes that lead on from them.
    pub next: ByteSet,
    pub nodes: Arc<[TrieNodeId]>,
}

impl TrieNodeSet {
    pub fn new(mut nodes: Vec<TrieNodeId>, tries: &Tries) -> Self {
        nodes.sort_unstable();
        nodes.dedup();
        let next = nodes.iter().flat_map(|&id| tries.child_bytes(tries.node(id))).copied();
        Self { hash: FxBuildHasher.hash_one(&nodes), next: next.collect(), nodes: nodes.into() }
    }
}

impl Hash for TrieNodeSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}
