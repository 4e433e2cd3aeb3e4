//! A crowd is a frame with many alternatives, as in an `anyOf` of a thousand tools.
//!
//! A step in such a frame has to ask every alternative. So the list gets a number, and each answer
//! is kept under that number and the question. Lists that come out of an answer are numbered too.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::{NodeId, RuleId};
use crate::json::kinds::Kinds;
use crate::support::{Cache, Text, Weigh};

/// The answers for all of a compiler's grammars, under one bound.
pub struct TransitionCache {
    pub(super) entries: Cache<(u64, Query), CacheEntry>,
    next_id: AtomicU64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Query {
    /// Asked of a grammar, for its containers of a kind that have these goals.
    Open(Kinds, SmallVec<[NodeId; 4]>),
    StartKey,
    StartValue(Kinds),
    /// After a key or a value: its kind, its rules, and its word if that is in fixed spelling.
    After {
        is_key: bool,
        kind: Kinds,
        rules: Vec<RuleId>,
        word: Option<(Text, bool)>,
    },
    GoOn,
    Close,
}

#[derive(Clone)]
pub struct CacheEntry {
    pub answer: Arc<dyn Any + Send + Sync>,
    pub bytes: usize,
    /// What finding it took. A hit is charged as much.
    pub work: u64,
}

impl TransitionCache {
    pub fn new(bytes: usize) -> Self {
        Self { entries: Cache::new(bytes), next_id: AtomicU64::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.entries.bytes()
    }

    /// A number that nothing else of this compiler has.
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
