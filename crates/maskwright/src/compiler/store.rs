//! The grammars that a compiler has made or is making, by their constraints.

use std::hash::{BuildHasher, Hash, Hasher};

use quick_cache::DefaultHashBuilder;

use super::flights::{Flights, Joined};
use crate::compiled::CompiledGrammar;
use crate::constraint::Constraint;
use crate::error::{CompileError, Result};
use crate::support::{Cache, CacheMetrics, Cancellation, Counts, Weigh};

/// A constraint that is larger than both this and the cache is compared with no other. With its
/// shared parts counted each time that they occur, it may be far too large to hash.
const LARGEST_KEY: usize = 64 << 20;

type Outcome = Result<CompiledGrammar>;

pub struct Store {
    cache: Cache<HashedConstraint, CompiledGrammar>,
    flights: Flights<HashedConstraint, Outcome>,
    hasher: DefaultHashBuilder,
    counts: Counts,
}

/// The text is hashed once, and under no lock.
#[derive(Clone, PartialEq, Eq)]
struct HashedConstraint {
    hash: u64,
    constraint: Constraint,
}

impl Store {
    pub fn new(cache_bytes: usize) -> Self {
        let (hasher, counts) = Default::default();
        Self { cache: Cache::new(cache_bytes), flights: Flights::new(), hasher, counts }
    }

    /// Finds the grammar, or waits for a thread that is making it, or else makes it.
    ///
    /// Others wait for `build`, but not for `warm`. So only `warm` may wait for a pool, whose
    /// threads could be among them.
    pub fn get_or_make(
        &self,
        constraint: &Constraint,
        cancellation: &Cancellation,
        build: impl FnOnce() -> Outcome,
        warm: impl FnOnce(&CompiledGrammar),
    ) -> Outcome {
        let warmed = |grammar| {
            warm(&grammar);
            cancellation.check().map(|()| grammar)
        };
        if constraint.bytes() > LARGEST_KEY.max(self.cache.capacity()) {
            self.counts.miss();
            return build().and_then(warmed);
        }
        let key = HashedConstraint {
            hash: self.hasher.hash_one(constraint),
            constraint: constraint.clone(),
        };
        let mut lead = None;
        // A new leader looks again, since the last one may have finished just before it joined.
        let lead = loop {
            cancellation.check()?;
            let found = match (self.cache.get(&key), lead.take()) {
                (Some(grammar), _) => Some(Ok(grammar)),
                (None, Some(lead)) => break lead,
                (None, None) => match self.flights.join(&key) {
                    Joined::AsFollower(flight) => flight.wait(cancellation),
                    Joined::AsLeader(duty) => {
                        lead = Some(duty);
                        None
                    }
                },
            };
            if let Some(outcome) = found {
                self.counts.hit();
                return outcome;
            }
        };
        self.counts.miss();
        let outcome = build();
        if !matches!(outcome, Err(CompileError::Cancelled)) {
            lead.share(outcome.clone());
        }
        outcome.and_then(warmed).inspect(|grammar| self.cache.insert(key, grammar.clone()))
    }

    pub fn clear(&self) {
        self.cache.clear();
    }

    pub fn metrics(&self) -> CacheMetrics {
        self.counts.with_bytes(self.cache.bytes())
    }
}

impl Hash for HashedConstraint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl Weigh for HashedConstraint {
    fn bytes(&self) -> usize {
        self.constraint.bytes()
    }
}
