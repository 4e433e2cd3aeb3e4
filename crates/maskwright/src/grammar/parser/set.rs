//! Earley sets, without positions.
//!
//! A textbook item records the position at which its rule began. Here it points to the set in which
//! its rule began, so a set stands for all that may follow it, whatever text led there. Equal sets
//! are one value: the tenth item of a list ends in the same set as the first, and so finds its
//! masks in the memo.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::prediction::{Core, Origin};
use super::weak_interner::Registration;
use super::{Dot, NonterminalId};

pub struct EarleySet {
    /// Its identity in keys. Equal sets that are alive have one number, or the work of a step
    /// would depend on what the cache has evicted.
    pub number: u64,
    pub core: Arc<Core>,
    /// Whether the whole text may end here.
    pub is_complete: bool,
    /// For each item that began in an earlier set, in order: the index of its dot in the core's kernel,
    /// and its caller.
    pub(super) callers: Box<[(u32, Caller)]>,
    /// The longest chain of callers.
    pub depth: u32,
    /// For each set that its callers began in, the index of one of them.
    pub(super) origins: SmallVec<[u32; 4]>,
    pub(super) own_footprint: Footprint,
    /// With all the sets that it keeps alive.
    pub(super) footprint: Footprint,
    /// The work that it took to measure that.
    pub(super) footprint_work: usize,
    /// For each dot of the kernel, the fewest tokens that end the text once its rule is complete. It is
    /// set when a token budget or a completion first asks.
    pub exits: OnceLock<Box<[u64]>>,
    pub(super) _registration: Registration<SetKey, EarleySet>,
}

/// The rule that an item completes, and where that began. `None` completes the whole text.
pub(super) type Caller = Option<(NonterminalId, Arc<EarleySet>)>;
pub type CallerRef<'s> = Option<(NonterminalId, &'s Arc<EarleySet>)>;

/// A grammar's number, whether the text may end, and the items that began earlier.
pub(super) type SetKey = (u64, bool, SmallVec<[ItemKey; 2]>);

/// An item's dot and its caller, whose set is given by number.
pub(super) type ItemKey = (Dot, NonterminalId, u64);

/// The memory that sets keep alive.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub set_bytes: usize,
    /// A core counts for each set that has it, since their sharing depends on the cache.
    pub core_bytes: usize,
}

pub(super) fn origin(callers: &[(u32, Caller)], index: u32) -> &EarleySet {
    &callers[index as usize].1.as_ref().expect("the caller began in a set").1
}

impl EarleySet {
    /// The sets that it holds, each once.
    pub fn origins(&self) -> impl Iterator<Item = &EarleySet> {
        self.origins.iter().map(|&index| origin(&self.callers, index))
    }

    /// The callers of the items with this origin. There is at least one.
    #[inline]
    pub fn callers_of(self: &Arc<Self>, origin: Origin) -> impl Iterator<Item = CallerRef<'_>> {
        let (here, earlier) = match origin {
            Origin::Here(rule) => (Some(Some((rule, self))), &[][..]),
            // Most dots have one caller.
            Origin::Earlier(index) if self.callers.len() == self.core.kernel.dots.len() => {
                (None, &self.callers[index as usize..][..1])
            }
            Origin::Earlier(index) => {
                let rest = &self.callers[self.callers.partition_point(|it| it.0 < index)..];
                (None, &rest[..rest.partition_point(|it| it.0 == index)])
            }
        };
        here.into_iter().chain(
            earlier.iter().map(|(_, caller)| caller.as_ref().map(|(rule, set)| (*rule, set))),
        )
    }
}

impl Drop for EarleySet {
    /// Unlinks in a loop: deep output must not overflow the stack.
    fn drop(&mut self) {
        self.core.live_bytes.fetch_sub(self.own_footprint.set_bytes, Relaxed);
        let mut callers = std::mem::take(&mut self.callers).into_vec();
        while let Some((_, caller)) = callers.pop() {
            if let Some(mut set) = caller.and_then(|(_, set)| Arc::into_inner(set)) {
                callers.extend(std::mem::take(&mut set.callers));
            }
        }
    }
}

impl fmt::Debug for EarleySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Set({})", self.number)
    }
}

impl Footprint {
    pub fn bytes(self) -> usize {
        self.set_bytes.saturating_add(self.core_bytes)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            set_bytes: self.set_bytes + other.set_bytes,
            core_bytes: self.core_bytes.saturating_add(other.core_bytes),
        }
    }
}
