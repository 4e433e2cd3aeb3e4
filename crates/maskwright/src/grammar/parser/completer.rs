//! Finds the Earley set after a terminal, and caches it.
//!
//! The items that waited for the terminal move past it. One that reaches its end completes its
//! rule, which in turn moves the items that waited for that rule, in the set where it began.
//!
//! Where a rule is the last symbol of its only caller, completing it can only complete that caller.
//! An item then records the caller's caller, as in a tail call (Leo's optimisation), so right
//! recursion builds no chain of sets.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::prediction::Core;
use super::set::{Caller, EarleySet, Footprint, ItemKey, SetKey, origin};
use super::weak_interner::WeakInterner;
use super::{Dot, NonterminalId, Parser, Symbol, TerminalId};
use crate::error::{Limit, OPEN_BYTES};
use crate::support::{Cache, Fuel, OutOfFuel, Weigh};

/// What an item costs in fuel.
const ITEM_WORK: usize = 4;

/// The bytes of a set's entry in the [`WeakInterner`], beyond its key's items.
const REGISTRATION_BYTES: usize = 112;

/// The sets of all of a compiler's grammars, under one bound.
pub struct SetCache {
    cores: Cache<CoreKey, Arc<Core>>,
    sets: Cache<StepKey, Successor>,
    live: Arc<WeakInterner<SetKey, EarleySet>>,
    numbers: AtomicU64,
    /// The bytes of the cores that are alive, in their cache or not.
    core_bytes: Arc<AtomicUsize>,
    bound: usize,
}

/// A set, and the work that it took to get there, but for its [`Predictions`].
#[derive(Clone)]
pub struct Successor {
    pub set: Arc<EarleySet>,
    pub work: usize,
    /// What it counts for in the cache.
    bytes: usize,
}

/// The sets whose predicted items a mask has paid for. It keeps them alive, and so their numbers.
///
/// Only a mask, which visits many sets, is charged for predictions. A single byte visits one, and
/// the grammar's size bounds that.
#[derive(Default)]
pub struct Predictions(FxHashMap<u64, Arc<EarleySet>>);

/// How a set is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
enum StepKey {
    /// At the start of the grammar with this number.
    Start(u64),
    /// After these terminals, each with the number of the set in which it began.
    After(SmallVec<[(u64, TerminalId); 2]>),
}

/// A grammar's number, and the dots of the items that began earlier.
#[derive(Clone, PartialEq, Eq, Hash)]
struct CoreKey(u64, SmallVec<[Dot; 8]>);

impl SetCache {
    pub fn new(bytes: usize) -> Self {
        let (cores, sets) = (Cache::new(bytes / 2), Cache::new(bytes / 2));
        let (numbers, core_bytes) = Default::default();
        Self { cores, sets, live: WeakInterner::new(), numbers, core_bytes, bound: bytes }
    }

    /// Many sets share a core, so a core normally counts only in the cache of cores. But a set
    /// keeps its core alive after eviction. Once such cores pass the bound, new sets are charged
    /// for theirs.
    fn insert(&self, key: StepKey, set: Arc<EarleySet>, work: usize) -> Successor {
        let is_over_bound = self.core_bytes.load(Relaxed) > self.bound;
        let bytes = if is_over_bound { set.footprint.bytes() } else { set.footprint.set_bytes };
        let successor = Successor { set, work, bytes };
        self.sets.insert(key, successor.clone());
        successor
    }

    pub fn bytes(&self) -> usize {
        self.cores.bytes() + self.sets.bytes()
    }

    pub fn clear(&self) {
        self.sets.clear();
        self.cores.clear();
    }

    /// Whether it is full enough that some of what it was given may be gone.
    pub fn may_have_evicted(&self) -> bool {
        self.bytes() >= self.bound / 4
    }
}

impl Predictions {
    /// The work to charge for a call of [`Parser::set_after`] that ended in `outcome`.
    pub fn work_of(&mut self, outcome: &Result<Successor, Limit>, parser: &Parser) -> usize {
        match outcome {
            Ok(next) => next.work + self.work(&next.set),
            Err(Limit::StepWork) => parser.limits.step_work as usize,
            Err(_) => 0,
        }
    }

    /// The work that is still owed for this set. It then counts as paid.
    pub fn work(&mut self, set: &Arc<EarleySet>) -> usize {
        let is_paid = self.0.insert(set.number, set.clone()).is_some();
        if is_paid { 0 } else { ITEM_WORK * set.core.item_count() }
    }
}

impl Parser {
    pub fn first_set(&self) -> Arc<EarleySet> {
        let (shared, number) = self.shared();
        let key = StepKey::Start(*number);
        shared.sets.get(&key).map(|successor| successor.set).unwrap_or_else(|| {
            let set = self.close(vec![(Dot(0), None)], &mut Fuel::new(u64::MAX));
            let set = set.expect("the first set has no depth, and its work has no bound");
            shared.insert(key, set, 0).set
        })
    }

    /// The set after these terminals, each of which began in its set.
    #[inline]
    pub fn set_after(&self, ended: &[(&Arc<EarleySet>, TerminalId)]) -> Result<Successor, Limit> {
        let key = StepKey::After(ended.iter().map(|&(set, id)| (set.number, id)).collect());
        let (shared, _) = self.shared();
        shared.sets.get(&key).map(Ok).unwrap_or_else(|| {
            let moved = ended.iter().flat_map(|&(set, id)| set.moved_over(Symbol::Terminal(id)));
            let mut fuel = Fuel::new(self.limits.step_work);
            let set = self.close(moved.collect(), &mut fuel)?;
            let work = (self.limits.step_work - fuel.left()) as usize + set.footprint_work;
            Ok(shared.insert(key, set, work))
        })
    }

    /// Completes what these items finish, and returns the set of those that wait for more.
    fn close(
        &self,
        mut stack: Vec<(Dot, Caller)>,
        fuel: &mut Fuel,
    ) -> Result<Arc<EarleySet>, Limit> {
        let (mut waiting, mut seen, mut is_complete) =
            (Vec::new(), FxHashSet::with_capacity_and_hasher(24, FxBuildHasher), false);
        let mut outermost = FxHashMap::default();
        while let Some((dot, mut caller)) = stack.pop() {
            fuel.spend(ITEM_WORK).map_err(|_| Limit::StepWork)?;
            let dot = self.canonical_dots[dot.index()];
            let symbol = self.symbols[dot.index()];
            if !seen.insert(identity(dot, &caller)) {
                continue;
            }
            if let Some(outer) = self.tail_caller(&caller) {
                caller =
                    self.outermost(outer, &mut outermost, fuel).map_err(|_| Limit::StepWork)?;
                if !seen.insert(identity(dot, &caller)) {
                    continue;
                }
            }
            match (symbol, caller) {
                (Symbol::End, None) => is_complete = true,
                (Symbol::End, Some((rule, set))) => {
                    stack.extend(set.moved_over(Symbol::Nonterminal(rule)))
                }
                (_, caller) => {
                    stack.extend(self.is_nullable(symbol).then(|| (dot.next(), caller.clone())));
                    waiting.push((dot, caller));
                }
            }
        }
        waiting.sort_unstable_by_key(|(dot, caller)| identity(*dot, caller));
        let identities = waiting.iter().map(|(dot, caller)| identity(*dot, caller));
        let (shared, number) = self.shared();
        let key = (*number, is_complete, identities.collect());
        let key_bytes = size_of::<ItemKey>() * waiting.len();
        shared.live.get_or_make(key, |_registration| {
            let (dots, callers): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
            let origins = distinct_origins(&callers);
            let sets = || origins.iter().map(|&index| origin(&callers, index));
            let depth = sets().map(|set| set.depth + 1).max().unwrap_or(0);
            let mut fuel = Fuel::new(self.limits.step_work);
            let below = match origins[..] {
                [] => Footprint::default(),
                [only] => origin(&callers, only).footprint,
                _ => Footprint::of(sets(), &mut fuel).map_err(|_| Limit::StepWork)?,
            };
            if depth > self.limits.output_depth || below.bytes() > OPEN_BYTES {
                return Err(Limit::OutputDepth);
            }
            let lists = size_of_val(&*callers) + size_of_val(&*origins) + key_bytes;
            let core = self.core(&dots);
            let own_footprint = Footprint {
                set_bytes: size_of::<EarleySet>() + REGISTRATION_BYTES + lists,
                core_bytes: core.bytes(),
            };
            Ok(EarleySet {
                number: shared.numbers.fetch_add(1, Relaxed),
                core,
                is_complete,
                callers: callers.into(),
                depth,
                origins,
                own_footprint,
                footprint: below.plus(own_footprint),
                footprint_work: (self.limits.step_work - fuel.left()) as usize,
                _registration,
            })
        })
    }

    /// Follows [`Self::tail_caller`] as far as it goes. Each link is followed, and paid for, once.
    fn outermost(
        &self,
        mut caller: Caller,
        known: &mut FxHashMap<ItemKey, Caller>,
        fuel: &mut Fuel,
    ) -> Result<Caller, OutOfFuel> {
        let mut passed = SmallVec::<[_; 8]>::new();
        while let Some(outer) = self.tail_caller(&caller) {
            if let Some(end) = known.get(&identity(Dot(0), &caller)) {
                caller = end.clone();
                break;
            }
            fuel.spend(ITEM_WORK)?;
            passed.push(identity(Dot(0), &std::mem::replace(&mut caller, outer)));
        }
        known.extend(passed.into_iter().map(|link| (link, caller.clone())));
        Ok(caller)
    }

    /// The caller's own caller, if just one item waits for the rule, and as its last symbol.
    fn tail_caller(&self, caller: &Caller) -> Option<Caller> {
        let (rule, set) = caller.as_ref()?;
        let item = set.core.only_awaiting(Symbol::Nonterminal(*rule))?;
        (self.symbols[item.dot.next().index()] == Symbol::End).then(|| set.caller_of(item))
    }

    fn core(&self, dots: &[Dot]) -> Arc<Core> {
        let (shared, number) = self.shared();
        let key = CoreKey(*number, dots.into());
        shared.cores.get(&key).unwrap_or_else(|| {
            let core = Arc::new(self.predict(dots, &shared.core_bytes));
            shared.cores.insert(key, core.clone());
            core
        })
    }

    fn shared(&self) -> &(Arc<SetCache>, u64) {
        self.sets.as_ref().expect("a compiler gives each parser its sets")
    }
}

/// Equal for equal items.
fn identity(dot: Dot, caller: &Caller) -> ItemKey {
    match caller {
        Some((rule, set)) => (dot, *rule, set.number),
        None => (dot, NonterminalId(0), u64::MAX),
    }
}

fn distinct_origins(callers: &[Caller]) -> SmallVec<[u32; 4]> {
    let indices = (0..).zip(callers).filter_map(|(index, caller)| caller.as_ref().and(Some(index)));
    let mut origins = SmallVec::from_iter(indices);
    origins.sort_unstable_by_key(|&index| origin(callers, index).number);
    origins.dedup_by_key(|&mut index| origin(callers, index).number);
    origins.shrink_to_fit();
    origins
}

impl Weigh for StepKey {
    fn bytes(&self) -> usize {
        if let Self::After(ended) = self { size_of_val(&**ended) } else { 0 }
    }
}

impl Weigh for CoreKey {
    fn bytes(&self) -> usize {
        size_of_val(&*self.1)
    }
}

impl Weigh for Successor {
    fn bytes(&self) -> usize {
        self.bytes
    }
}
