//! What the caches hold and how often they help.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A matcher reports its hits in lots of this many.
const HITS_PER_REPORT: u64 = 64;

/// The state of a compiler's caches. Each has a bound in [`CompilerOptions`](crate::CompilerOptions).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metrics {
    /// Compiled grammars. A miss is a compile. A request that shares the compile of an equal one
    /// is a hit.
    pub grammars: CacheMetrics,
    /// The automata of patterns.
    pub patterns: CacheMetrics,
    /// The token masks of patterns and formats.
    pub lexemes: CacheMetrics,
    /// The memoised masks of grammars' states. A live matcher's last 63 hits may be missing.
    pub masks: CacheMetrics,
}

/// The state of one cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheMetrics {
    /// How often it had what was needed. This only grows.
    pub hits: u64,
    /// How often that had to be worked out. This only grows.
    pub misses: u64,
    /// What it holds now, as counted against its bound.
    pub bytes: usize,
}

#[derive(Default)]
pub struct Counts {
    hits: AtomicU64,
    misses: AtomicU64,
}

/// One matcher's share of some [`Counts`], so that threads need not meet at every mask.
#[derive(Default)]
pub struct Tally {
    hits: u64,
    total: Option<Arc<Counts>>,
}

impl Counts {
    pub fn hit(&self) {
        self.hits.fetch_add(1, Relaxed);
    }

    pub fn miss(&self) {
        self.misses.fetch_add(1, Relaxed);
    }

    /// Counts the outcome of a lookup, and passes it on.
    pub fn count<T>(&self, found: Option<T>) -> Option<T> {
        if found.is_some() {
            self.hit()
        } else {
            self.miss()
        }
        found
    }

    pub fn with_bytes(&self, bytes: usize) -> CacheMetrics {
        CacheMetrics { hits: self.hits.load(Relaxed), misses: self.misses.load(Relaxed), bytes }
    }
}

impl Tally {
    /// Counts the outcome of a lookup towards `total`, and passes it on.
    #[inline]
    pub fn count<T>(&mut self, found: Option<T>, total: &Arc<Counts>) -> Option<T> {
        if found.is_none() {
            total.miss();
            return None;
        }
        self.total.get_or_insert_with(|| total.clone());
        self.hits += 1;
        if self.hits == HITS_PER_REPORT {
            self.report();
        }
        found
    }

    #[cold]
    fn report(&mut self) {
        if let Some(total) = &self.total {
            total.hits.fetch_add(std::mem::take(&mut self.hits), Relaxed);
        }
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.report();
    }
}
