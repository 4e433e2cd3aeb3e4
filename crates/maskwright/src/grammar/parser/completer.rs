//! Finds the Earley set after a terminal, and caches it.
//!
//! The terminal's [`Goto`] in its set says which items wait for more, and which of the set's own callers
//! are complete. Each of those has a goto in turn, in the set where it began.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::goto::{Goto, ITEM_WORK};
use super::prediction::{Core, Kernel, Origin};
use super::set::{CallerRef, EarleySet, Footprint, ItemKey, SetKey, origin};
use super::weak_interner::WeakInterner;
use super::{Dot, NonterminalId, Parser, Symbol, TerminalId};
use crate::error::{Limit, OPEN_BYTES};
use crate::support::{Cache, Fuel, Weigh};

/// The bytes of a set's entry in the [`WeakInterner`], beyond its key's items.
const REGISTRATION_BYTES: usize = 112;

/// The sets of all of a compiler's grammars, under one bound.
pub struct SetCache {
    /// By a grammar's number and a kernel.
    cores: Cache<(u64, Kernel), Arc<Core>>,
    /// By a core's number.
    gotos: Cache<(u64, Symbol), Arc<Goto>>,
    sets: Cache<StepKey, Successor>,
    live: Arc<WeakInterner<SetKey, EarleySet>>,
    numbers: AtomicU64,
    /// The bytes of the cores and the sets that are alive, in their caches or not.
    live_bytes: Arc<AtomicUsize>,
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

/// The sets whose predicted items a search has paid for. It keeps them alive, and so their numbers.
///
/// Only a search that visits many sets is charged for predictions. A single byte visits one, and the
/// grammar's size bounds that.
#[derive(Default)]
pub struct Predictions(FxHashMap<u64, Arc<EarleySet>>);

/// How a set is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
enum StepKey {
    /// At the start of the grammar with this number.
    Start(u64),
    /// After these terminals, each with the number of the set in which it began.
    After(SmallVec<[(u64, TerminalId); 2]>),
    /// As the part of this set that can begin with a byte.
    Before(u64, u8),
}

impl SetCache {
    pub fn new(bytes: usize) -> Self {
        let (cores, gotos, sets) =
            (Cache::new(bytes / 4), Cache::new(bytes / 4), Cache::new(bytes / 2));
        let (numbers, live_bytes) = Default::default();
        Self { cores, gotos, sets, live: WeakInterner::new(), numbers, live_bytes, bound: bytes }
    }

    /// Many sets share a core and the sets below them, so an entry normally counts only for its own
    /// set. But it keeps those alive after their eviction. Once all that is alive passes the bound, new
    /// entries are charged for all that they hold.
    fn insert(&self, key: StepKey, set: Arc<EarleySet>, work: usize) -> Successor {
        let is_over_bound = self.live_bytes.load(Relaxed) > self.bound;
        let bytes = if is_over_bound { set.footprint.bytes() } else { set.own_footprint.set_bytes };
        let successor = Successor { set, work, bytes };
        self.sets.insert(key, successor.clone());
        successor
    }

    pub fn bytes(&self) -> usize {
        self.cores.bytes() + self.gotos.bytes() + self.sets.bytes()
    }

    pub fn clear(&self) {
        self.sets.clear();
        self.gotos.clear();
        self.cores.clear();
    }

    /// Whether it is full enough that some of what it was given may be gone.
    pub fn may_have_evicted(&self) -> bool {
        self.bytes() >= self.bound / 8
    }
}

impl Predictions {
    /// The work to charge for a call of [`Parser::set_after`] that ended in `outcome`.
    pub fn work_of(&mut self, outcome: &Result<Successor, Limit>, parser: &Parser) -> usize {
        match outcome {
            Ok(Successor { set, work, .. }) => {
                let is_paid = self.0.insert(set.number, set.clone()).is_some();
                work + if is_paid { 0 } else { set.core.work() }
            }
            Err(Limit::StepWork) => parser.limits.step_work as usize,
            Err(_) => 0,
        }
    }
}

impl Parser {
    pub fn first_set(&self) -> Arc<EarleySet> {
        let (shared, number) = self.shared();
        let key = StepKey::Start(*number);
        shared.sets.get(&key).map(|successor| successor.set).unwrap_or_else(|| {
            let set = self.set_of(&[(Dot(0), None)], self.is_nullable(self.symbols[0]));
            shared.insert(key, set.expect("the first set has no depth"), 0).set
        })
    }

    /// The set after these terminals, each of which began in its set.
    #[inline]
    pub fn set_after(&self, ended: &[(&Arc<EarleySet>, TerminalId)]) -> Result<Successor, Limit> {
        let key = StepKey::After(ended.iter().map(|&(set, id)| (set.number, id)).collect());
        let (shared, _) = self.shared();
        shared.sets.get(&key).map(Ok).unwrap_or_else(|| {
            let mut fuel = Fuel::new(self.limits.step_work);
            let set = self.close(ended, &mut fuel)?;
            let work = (self.limits.step_work - fuel.left()) as usize + set.footprint_work;
            Ok(shared.insert(key, set, work))
        })
    }

    /// The items of a set that can begin with `byte`. The others would stay alive with the rules that
    /// begin here, and with them all the text before: no two statements would then share a set.
    #[inline]
    pub fn set_before(&self, byte: u8, set: Arc<EarleySet>) -> Result<Arc<EarleySet>, Limit> {
        let dots = &set.core.kernel.dots;
        let can_begin = |dot: Dot| self.first(self.symbols[dot.index()]).bytes.has(byte);
        if dots.iter().all(|&dot| can_begin(dot)) {
            return Ok(set);
        }
        let ((shared, _), key) = (self.shared(), StepKey::Before(set.number, byte));
        if let Some(known) = shared.sets.get(&key) {
            return Ok(known.set);
        }
        let live = (0..).zip(dots.iter().copied()).filter(|it| can_begin(it.1));
        let items = live.flat_map(|(index, dot)| {
            set.callers_of(Origin::Earlier(index)).map(move |it| (dot, it))
        });
        Ok(shared.insert(key, self.set_of(&Vec::from_iter(items), false)?, 0).set)
    }

    #[inline]
    pub fn goto(&self, core: &Core, symbol: Symbol) -> Result<Arc<Goto>, Limit> {
        let (gotos, key) = (&self.shared().0.gotos, (core.number, symbol));
        gotos.get(&key).map(Ok).unwrap_or_else(|| {
            let goto = Arc::new(self.find_goto(core, symbol).map_err(|_| Limit::StepWork)?);
            gotos.insert(key, goto.clone());
            Ok(goto)
        })
    }

    pub fn core(&self, kernel: &Kernel) -> Arc<Core> {
        let (shared, grammar) = self.shared();
        let key = (*grammar, kernel.clone());
        shared.cores.get(&key).unwrap_or_else(|| {
            let number = shared.numbers.fetch_add(1, Relaxed);
            let core = Arc::new(self.predict(kernel, number, &shared.live_bytes));
            shared.cores.insert(key, core.clone());
            core
        })
    }

    /// Completes what these terminals finish, and returns the set of the items that wait for more.
    fn close(
        &self,
        ended: &[(&Arc<EarleySet>, TerminalId)],
        fuel: &mut Fuel,
    ) -> Result<Arc<EarleySet>, Limit> {
        let mut stack = SmallVec::<[_; 8]>::from_iter(
            ended.iter().map(|&(set, id)| (set, Symbol::Terminal(id))),
        );
        let (mut waiting, mut seen, mut is_complete) =
            (Vec::with_capacity(32), FxHashSet::default(), false);
        while let Some((set, symbol)) = stack.pop() {
            let goto = self.goto(&set.core, symbol)?;
            let (moves, mut spend) =
                (&goto.moves, |work| fuel.spend(work).map_err(|_| Limit::StepWork));
            spend(goto.work)?;
            for &(index, origin) in &moves.items {
                let before = waiting.len();
                waiting.extend(
                    set.callers_of(origin).map(|it| (moves.kernel.dots[index as usize], it)),
                );
                spend(ITEM_WORK * (waiting.len() - before - 1))?;
            }
            for caller in
                moves.finished.iter().flat_map(|&index| set.callers_of(Origin::Earlier(index)))
            {
                spend(ITEM_WORK)?;
                match caller {
                    None => is_complete = true,
                    Some((rule, set)) if seen.insert((rule, set.number)) => {
                        stack.push((set, Symbol::Nonterminal(rule)))
                    }
                    Some(_) => {}
                }
            }
        }
        waiting.sort_unstable_by_key(identity);
        waiting.dedup_by_key(|item| identity(item));
        self.set_of(&waiting, is_complete)
    }

    /// The one set with these items, which are in order.
    fn set_of(
        &self,
        items: &[(Dot, CallerRef)],
        is_complete: bool,
    ) -> Result<Arc<EarleySet>, Limit> {
        let (shared, number) = self.shared();
        let key = (*number, is_complete, items.iter().map(identity).collect());
        shared.live.get_or_make(key, |_registration| {
            let groups = || items.chunk_by(|a, b| a.0 == b.0);
            let mut callers = Vec::with_capacity(items.len());
            for (index, group) in (0..).zip(groups()) {
                callers.extend(
                    group
                        .iter()
                        .map(|(_, caller)| (index, caller.map(|(rule, set)| (rule, set.clone())))),
                );
            }
            let origins = distinct_origins(items);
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
            let lists = size_of_val(&*callers)
                + size_of_val(&*origins)
                + size_of::<ItemKey>() * items.len();
            let core = self.core(&Kernel::new(groups().map(|group| group[0].0)));
            let own_footprint = Footprint {
                set_bytes: size_of::<EarleySet>() + REGISTRATION_BYTES + lists,
                core_bytes: core.bytes(),
            };
            core.live_bytes.fetch_add(own_footprint.set_bytes, Relaxed);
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
                exits: OnceLock::new(),
                _registration,
            })
        })
    }

    fn shared(&self) -> &(Arc<SetCache>, u64) {
        self.sets.as_ref().expect("a compiler gives each parser its sets")
    }
}

/// Equal for equal items.
fn identity(&(dot, caller): &(Dot, CallerRef)) -> ItemKey {
    match caller {
        Some((rule, set)) => (dot, rule, set.number),
        None => (dot, NonterminalId(0), u64::MAX),
    }
}

fn distinct_origins(items: &[(Dot, CallerRef)]) -> SmallVec<[u32; 4]> {
    let numbered = (0..)
        .zip(items)
        .filter_map(|(index, (_, caller))| Some((caller.as_ref()?.1.number, index)));
    let mut origins = SmallVec::<[(u64, u32); 64]>::from_iter(numbered);
    origins.dedup_by_key(|origin| origin.0);
    origins.sort_unstable();
    origins.dedup_by_key(|origin| origin.0);
    origins.into_iter().map(|origin| origin.1).collect()
}

impl Weigh for StepKey {
    fn bytes(&self) -> usize {
        if let Self::After(ended) = self { size_of_val(&**ended) } else { 0 }
    }
}

/// The core counts for its kernel.
impl Weigh for (u64, Kernel) {
    fn bytes(&self) -> usize {
        0
    }
}

impl Weigh for (u64, Symbol) {
    fn bytes(&self) -> usize {
        0
    }
}

impl Weigh for Successor {
    fn bytes(&self) -> usize {
        self.bytes
    }
}
