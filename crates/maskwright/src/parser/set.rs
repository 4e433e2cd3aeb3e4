//! Earley sets, without positions.
//!
//! An item points to the set in which its rule began, so a set stands for all that may follow it,
//! and equal sets are one: the tenth item of a list ends in the same set as the first. A rule in
//! last place hands its own caller down (Leo's refinement), so right recursion stays flat too.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::live::{Listing, Live};
use super::{Follow, Parser, Symbol};
use crate::automaton::Bits;
use crate::cache::{Cache, Weigh};
use crate::limits::Limit;
use crate::work::Fuel;

/// What an item costs in fuel.
const ITEM_WORK: usize = 4;

/// What a set takes among the live ones, beyond its key's items.
const LISTING_BYTES: usize = 112;

pub struct Set {
    /// No other set has it. No two sets that are alive are equal, or the work of a step would
    /// depend on what the cache has evicted.
    pub number: u64,
    pub core: Arc<Core>,
    /// Whether the whole text may end here.
    pub is_complete: bool,
    /// One for each item that began earlier.
    callers: Box<[Caller]>,
    /// The longest chain of callers.
    pub depth: u32,
    /// With those of its heaviest caller, which it keeps alive.
    bytes: usize,
    _listing: Listing<Key, Set>,
}

/// The rule that an item completes, and where that began. `None` completes the whole text.
pub(super) type Caller = Option<(u32, Arc<Set>)>;

/// What sets with the same slots share, whatever their callers.
pub struct Core {
    /// Sorted by what they wait for.
    items: Vec<Item>,
    /// The words that may start here, and the other terminals.
    pub words: Bits,
    pub others: Vec<u32>,
    pub first: Follow,
}

#[derive(Clone, Copy)]
struct Item {
    awaits: Symbol,
    slot: u32,
    origin: Origin,
}

#[derive(Clone, Copy)]
enum Origin {
    /// An index into the set's callers.
    Earlier(u32),
    /// This rule begins here.
    Here(u32),
}

/// The sets of all of a compiler's grammars, under one bound.
pub struct Sets {
    cores: Cache<Key, Arc<Core>>,
    sets: Cache<Key, Reached>,
    live: Arc<Live<Key, Set>>,
    numbers: AtomicU64,
}

/// A set, and the work that it took to get there.
#[derive(Clone)]
pub struct Reached {
    pub set: Arc<Set>,
    pub work: usize,
}

/// A tag or a grammar's number, and then what tells the entry apart.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key(u64, SmallVec<[(u64, u64); 2]>);

const AFTER: u64 = u64::MAX;

impl Sets {
    pub fn new(bytes: usize) -> Self {
        let (cores, sets) = (Cache::new(bytes / 2), Cache::new(bytes / 2));
        Self { cores, sets, live: Live::new(), numbers: AtomicU64::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.cores.bytes() + self.sets.bytes()
    }
}

impl Parser {
    pub fn first_set(&self) -> Arc<Set> {
        let (shared, number) = self.shared();
        let key = Key(*number, SmallVec::new());
        shared.sets.get(&key).map(|reached| reached.set).unwrap_or_else(|| {
            let set = self.close(vec![(0, None)], &mut Fuel::new(u64::MAX));
            let set = set.expect("the first set has no depth, and its work has no bound");
            shared.sets.insert(key, Reached { set: set.clone(), work: 0 });
            set
        })
    }

    /// The set after these terminals, each of which began in its set.
    #[inline]
    pub fn set_after(&self, ended: &[(&Arc<Set>, u32)]) -> Result<Reached, Limit> {
        let key = Key(AFTER, ended.iter().map(|&(set, id)| (set.number, id.into())).collect());
        let cache = &self.shared().0.sets;
        cache.get(&key).map(Ok).unwrap_or_else(|| {
            let moved = ended.iter().flat_map(|&(set, id)| set.moved_over(Symbol::Terminal(id)));
            let mut fuel = Fuel::new(self.limits.step_work);
            let set = self.close(moved.collect(), &mut fuel)?;
            let reached = Reached { set, work: (self.limits.step_work - fuel.left()) as usize };
            cache.insert(key, reached.clone());
            Ok(reached)
        })
    }

    /// Completes what these items finish, and returns the set of those that wait for more.
    fn close(&self, mut stack: Vec<(u32, Caller)>, fuel: &mut Fuel) -> Result<Arc<Set>, Limit> {
        let identity = |slot: u32, caller: &Caller| match caller {
            Some((rule, set)) => (u64::from(slot) << 32 | u64::from(*rule), set.number),
            None => (u64::from(slot) << 32, u64::MAX),
        };
        let (mut waiting, mut seen, mut is_complete) =
            (Vec::new(), FxHashSet::with_capacity_and_hasher(24, FxBuildHasher), false);
        while let Some((slot, caller)) = stack.pop() {
            fuel.spend(ITEM_WORK).map_err(|_| Limit::StepWork)?;
            let (slot, caller) = (self.twins[slot as usize], self.outermost(caller));
            let symbol = self.slots[slot as usize];
            if !seen.insert(identity(slot, &caller)) {
                continue;
            }
            match (symbol, caller) {
                (Symbol::End, None) => is_complete = true,
                (Symbol::End, Some((rule, set))) => {
                    stack.extend(set.moved_over(Symbol::Rule(rule)))
                }
                (_, caller) => {
                    stack.extend(self.is_nullable(symbol).then(|| (slot + 1, caller.clone())));
                    waiting.push((slot, caller));
                }
            }
        }
        waiting.sort_unstable_by_key(|(slot, caller)| identity(*slot, caller));
        let identities = waiting.iter().map(|(slot, caller)| identity(*slot, caller));
        let (shared, number) = self.shared();
        let key = Key(2 * number + u64::from(is_complete), identities.collect());
        let key_bytes = key.bytes();
        shared.live.get_or_make(key, |_listing| {
            let (slots, callers): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
            let origins = || callers.iter().flatten().map(|(_, set)| set);
            let depth = origins().map(|set| set.depth + 1).max().unwrap_or(0);
            if depth > self.limits.output_depth {
                return Err(Limit::OutputDepth);
            }
            let own_bytes = size_of::<Set>() + size_of_val(&*callers) + LISTING_BYTES + key_bytes;
            Ok(Set {
                number: shared.numbers.fetch_add(1, Relaxed),
                core: self.core(&slots),
                is_complete,
                depth,
                bytes: own_bytes + origins().map(|set| set.bytes).max().unwrap_or(0),
                callers: callers.into(),
                _listing,
            })
        })
    }

    /// Skips each caller whose rule is awaited only in the last place of one other.
    fn outermost(&self, mut caller: Caller) -> Caller {
        while let Some((rule, set)) = &caller
            && let Some(item) = set.core.only_awaiting(Symbol::Rule(*rule))
            && self.slots[item.slot as usize + 1] == Symbol::End
        {
            caller = set.caller_of(item);
        }
        caller
    }

    fn core(&self, slots: &[u32]) -> Arc<Core> {
        let (shared, number) = self.shared();
        let key = Key(*number, slots.iter().map(|&slot| (slot.into(), 0)).collect());
        shared.cores.get(&key).unwrap_or_else(|| {
            let core = Arc::new(self.predict(slots));
            shared.cores.insert(key, core.clone());
            core
        })
    }

    fn predict(&self, slots: &[u32]) -> Core {
        let item = |slot: u32, origin| Item { awaits: self.slots[slot as usize], slot, origin };
        let earlier = (0..).zip(slots).map(|(index, &slot)| item(slot, Origin::Earlier(index)));
        let (mut items, mut begun, mut next) = (Vec::from_iter(earlier), Bits::default(), 0);
        while let Some(&Item { awaits, .. }) = items.get(next) {
            next += 1;
            let Symbol::Rule(rule) = awaits else { continue };
            if begun.contains(rule as usize) {
                continue;
            }
            begun.insert(rule as usize);
            for &first in &self.productions[rule as usize] {
                for item in (first..).map(|slot| item(slot, Origin::Here(rule))) {
                    items.extend((item.awaits != Symbol::End).then_some(item));
                    if !self.is_nullable(item.awaits) {
                        break;
                    }
                }
            }
        }
        items.sort_by_key(|item| item.awaits);
        let (mut words, mut others, mut first) = (Bits::default(), Vec::new(), Follow::default());
        for group in items.chunk_by(|a, b| a.awaits == b.awaits) {
            let Symbol::Terminal(id) = group[0].awaits else { break };
            first = first.or(self.firsts[id as usize]);
            if (id as usize) < self.words.len() {
                words.insert(id as usize)
            } else {
                others.push(id)
            }
        }
        Core { items, words, others, first }
    }

    fn shared(&self) -> &(Arc<Sets>, u64) {
        self.sets.as_ref().expect("a compiler gives each parser its sets")
    }
}

impl Core {
    #[inline]
    fn only_awaiting(&self, symbol: Symbol) -> Option<&Item> {
        let mut items = self.awaiting(symbol);
        items.next().filter(|_| items.next().is_none())
    }

    /// The slots of the items that began before the set.
    pub fn begun(&self) -> impl Iterator<Item = u32> {
        let items = self.items.iter().filter(|item| matches!(item.origin, Origin::Earlier(_)));
        items.map(|item| item.slot)
    }

    /// The slot of an item that waits for the terminal.
    pub fn slot_of(&self, terminal: u32) -> Option<u32> {
        self.awaiting(Symbol::Terminal(terminal)).next().map(|item| item.slot)
    }

    #[inline]
    fn awaiting(&self, symbol: Symbol) -> impl Iterator<Item = &Item> {
        let rest = &self.items[self.items.partition_point(|item| item.awaits < symbol)..];
        rest.iter().take_while(move |item| item.awaits == symbol)
    }
}

impl Set {
    /// The items that wait for `symbol`, past it.
    pub(super) fn moved_over(
        self: &Arc<Self>,
        symbol: Symbol,
    ) -> impl Iterator<Item = (u32, Caller)> {
        self.core.awaiting(symbol).map(|item| (item.slot + 1, self.caller_of(item)))
    }

    fn caller_of(self: &Arc<Self>, item: &Item) -> Caller {
        match item.origin {
            Origin::Earlier(index) => self.callers[index as usize].clone(),
            Origin::Here(rule) => Some((rule, self.clone())),
        }
    }
}

impl Drop for Set {
    /// Unlinks in a loop: deep output must not overflow the stack.
    fn drop(&mut self) {
        let mut callers = std::mem::take(&mut self.callers).into_vec();
        while let Some(caller) = callers.pop() {
            if let Some(mut set) = caller.and_then(|(_, set)| Arc::into_inner(set)) {
                callers.extend(std::mem::take(&mut set.callers));
            }
        }
    }
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Set({})", self.number)
    }
}

impl Weigh for Key {
    fn bytes(&self) -> usize {
        size_of_val(&*self.1)
    }
}

impl Weigh for Reached {
    fn bytes(&self) -> usize {
        self.set.bytes
    }
}

impl Weigh for Core {
    fn bytes(&self) -> usize {
        size_of_val(&*self.items) + size_of_val(self.words.rest()) + size_of_val(&*self.others)
    }
}
