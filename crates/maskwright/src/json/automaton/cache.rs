//! A cache of transitions, for frames with many alternatives, as in an `anyOf` of a thousand tools.
//!
//! A step in such a frame must consult every alternative. So the list of alternatives gets an id,
//! and each result is stored under that id and a [`Query`]. A long list in a result gets an id too,
//! so the cache grows into a lazily built automaton over lists:
//!
//! ```text
//! (the automaton's id, Open an object of node n0)  -->  list 7: 1,000 alternatives
//! (7, After the key "name")                        -->  list 8: the same, with "name" used
//! (8, After the string "get_time")                 -->  1 alternative, which needs no cache
//! ```
//!
//! [`Context::cached`](super::Context::cached) does the lookups.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::{NodeId, RuleId};
use crate::json::kinds::Kinds;
use crate::support::{Cache, Text, Weigh};

/// One cache for all of a compiler's automata, under one bound in bytes.
pub struct TransitionCache {
    pub(super) entries: Cache<(u64, Query), CacheEntry>,
    next_id: AtomicU64,
}

/// What is asked of a list of alternatives. With the list's id, it must determine the result.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Query {
    /// The alternatives of a new container whose candidates are these nodes. Its id is the
    /// automaton's.
    Open(Kinds, SmallVec<[NodeId; 4]>),
    /// The reader of a key.
    StartKey,
    /// The reader of a value of this kind, or a new container's alternatives.
    StartValue(Kinds),
    /// The alternatives after a finished key or value. `word` is its text if that is a word, and
    /// whether it is spelt as one may be.
    After { is_key: bool, kind: Kinds, rules: Vec<RuleId>, word: Option<(Text, bool)> },
    /// Whether a comma may come.
    GoOn,
    /// The rules that the container satisfies if it closes now.
    Close,
}

#[derive(Clone)]
pub struct CacheEntry {
    /// Its type follows from the query.
    pub result: Arc<dyn Any + Send + Sync>,
    pub bytes: usize,
    /// The work that computing it took. A hit is charged as much, so that no verdict depends on the
    /// cache.
    pub work: u64,
}

impl TransitionCache {
    pub fn new(bytes: usize) -> Self {
        Self { entries: Cache::new(bytes), next_id: AtomicU64::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.entries.bytes()
    }

    pub fn clear(&self) {
        self.entries.clear();
    }

    /// An id that nothing else of this compiler has.
    pub fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Relaxed)
    }
}

impl Weigh for (u64, Query) {
    fn bytes(&self) -> usize {
        match &self.1 {
            Query::After { rules, .. } => size_of_val(&**rules),
            Query::Open(_, candidates) => size_of_val(&**candidates),
            _ => 0,
        }
    }
}

impl Weigh for CacheEntry {
    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Weigh for () {
    fn bytes(&self) -> usize {
        0
    }
}
