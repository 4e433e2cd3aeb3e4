//! What the tokens below some trie nodes do in a kernel's rules, whatever stack those stand on.
//!
//! A grammar has finitely many summaries, and real text soon stops meeting new ones. Together they are
//! an automaton over the parser's stack, of which only the part that is used gets built.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use quick_cache::DefaultHashBuilder;
use rustc_hash::FxHashSet;

use super::terminals::WalkOutcome;
use crate::grammar::parser::{Kernel, Symbol};
use crate::mask::pool::MaskPool;
use crate::mask::state_mask::StateMask;
use crate::mask::tables::TrieNodeSet;
use crate::support::Weigh;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SummaryKey {
    pub nodes: TrieNodeSet,
    pub kernel: Kernel,
    /// The symbol that is complete at the nodes. With none, any terminal may begin there.
    pub after: Option<Symbol>,
}

pub struct Summary {
    pub key: SummaryKey,
    /// The tokens that end before any of the kernel's rules does.
    pub tokens: StateMask,
    /// The nodes at which the rule of a dot is complete, by the dot's index in the kernel.
    pub exits: Box<[(u32, TrieNodeSet)]>,
    pub outcome: WalkOutcome,
    /// The summaries that it was made from, each after the symbol that led there, and what it took once
    /// those were there.
    pub calls: Box<[(Symbol, Arc<Summary>)]>,
    pub work: usize,
    /// With all of theirs.
    pub whole_work: OnceLock<usize>,
    /// For some dots of the kernel, by index: the most tokens that complete its rule after a token that
    /// is counted towards it. It is set when a token budget first asks.
    pub costs: OnceLock<Box<[(u32, u64)]>>,
}

/// The summaries of one grammar. None is dropped alone, so equal ones are one, and count once as work.
pub struct Summaries {
    all: RwLock<HashMap<SummaryKey, Arc<Summary>, DefaultHashBuilder>>,
    pub pool: MaskPool,
    bytes: AtomicUsize,
    bound: usize,
    /// That of all that were made for it.
    work: AtomicUsize,
}

impl Summaries {
    /// It takes no more once it has `bound` bytes.
    pub fn new(bound: usize) -> Self {
        let (all, pool, bytes, work) = Default::default();
        Self { all, pool, bytes, bound, work }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed) + self.pool.bytes()
    }

    pub fn is_full(&self) -> bool {
        self.bytes() >= self.bound
    }

    pub fn get(&self, key: &SummaryKey) -> Option<Arc<Summary>> {
        self.all.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    /// The summary that it then has for the key. If it is full, it gives both back.
    pub fn insert(
        &self,
        key: SummaryKey,
        summary: Arc<Summary>,
    ) -> Result<Arc<Summary>, (SummaryKey, Arc<Summary>)> {
        self.work.fetch_add(summary.work, Relaxed);
        if self.is_full() {
            return Err((key, summary));
        }
        // Neighbouring exits mostly share their nodes.
        let exits =
            summary.exits.chunk_by(|a, b| a.1 == b.1).map(|same| size_of_val(&*same[0].1.nodes));
        let lists =
            exits.sum::<usize>() + size_of_val(&*summary.exits) + size_of_val(&*summary.calls);
        let entry =
            2 * size_of::<SummaryKey>() + size_of_val(&*key.nodes.nodes) + key.kernel.bytes();
        let bytes = entry + size_of::<Summary>() + lists + summary.tokens.own_bytes();
        self.bytes.fetch_add(bytes, Relaxed);
        self.pool.hold(&summary.tokens.lexeme_masks);
        let mut all = self.all.write().unwrap_or_else(PoisonError::into_inner);
        Ok(all.entry(key).or_insert(summary).clone())
    }

    /// Whether it would take at most so much work to make these with none kept. A mask fails by that,
    /// so that no verdict depends on what was kept. Two quick bounds nearly always tell.
    pub fn fit(&self, used: &[Arc<Summary>], most: usize) -> bool {
        let alone =
            |it: &Arc<Summary>| *it.whole_work.get_or_init(|| work_of(std::slice::from_ref(it)));
        self.work.load(Relaxed) <= most
            || used.iter().map(alone).try_fold(most, usize::checked_sub).is_some()
            || work_of(used) <= most
    }
}

/// That of these summaries and of all that they were made from, each once.
fn work_of(summaries: &[Arc<Summary>]) -> usize {
    let (mut pending, mut work) = (Vec::from_iter(summaries), 0usize);
    let mut seen = FxHashSet::from_iter(summaries.iter().map(Arc::as_ptr));
    while let Some(summary) = pending.pop() {
        work = work.saturating_add(summary.work);
        pending
            .extend(summary.calls.iter().map(|it| &it.1).filter(|it| seen.insert(Arc::as_ptr(it))));
    }
    work
}
