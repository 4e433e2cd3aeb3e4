//! The subset construction, extended to lookaround.
//!
//! A DFA state is a set of NFA threads, and stands for the texts that may still follow. A thread
//! that passes a lookahead starts a state for the body and carries it along as a *guard*: the rest
//! of the text must be, or must not be, one that this state accepts. Guards advance with each
//! character until they hold or fail.
//!
//! ```text
//! ^(?!ab)[a-z]+   at the start   a thread at [a-z], with the guard "not ab"
//!                 after `a`      its guard is "not b"
//!                 after `ab`     the guard fails, and the thread is dropped
//!                 after `ac`     the guard holds, and is dropped
//! ```
//!
//! A lookbehind is a search for its body that runs from the start of the text. Each state names the
//! state of the last such search, which names that of the one before it, and so on.

mod first_match;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

pub use self::first_match::FirstMatch;
use super::alphabet::Alphabet;
use super::dfa::{DEAD, Dfa};
use super::interner::{Interner, Lists};
use super::minimise::RawDfa;
use super::nfa::{MATCHED, Nfa, NfaNode, RepeatCopy, STOP};
use super::pattern::{Ast, Direction, PatternArena};
use crate::support::{Fuel, OutOfFuel};

/// The automaton for the texts in which `ast` matches somewhere.
pub fn determinise(ast: &Ast, arena: &PatternArena, fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
    let nfa = Nfa::new(ast, arena, fuel)?;
    let (alphabet, members) = classes_of_sets(arena, fuel)?;
    let classes = alphabet.classes().len();
    let (table, accepting) = Determiniser::new(&nfa, &members, classes, fuel).explore()?;
    RawDfa { alphabet, table, accepting }.minimise(fuel)
}

/// An alphabet for the arena's sets, and the classes in each of them.
fn classes_of_sets(
    arena: &PatternArena,
    fuel: &mut Fuel,
) -> Result<(Alphabet, Lists<u32>), OutOfFuel> {
    let alphabet = Alphabet::separating(arena.sets.iter(), fuel)?;
    let classes = alphabet.classes();
    fuel.spend(arena.sets.len().saturating_mul(classes.len()))?;
    let mut members = Lists::with_capacity(arena.sets.len());
    for set in &arena.sets {
        members.push(
            (0..classes.len() as u32).filter(|&class| set.contains(classes[class as usize].first)),
        );
    }
    Ok((alphabet, members))
}

/// The state that accepts nothing. It also ends the chain of lookbehinds.
const NEVER: u32 = 0;
const ALWAYS: u32 = 1;
/// The number of the empty list of guards.
const UNGUARDED: u32 = 0;

/// A node, and the number of a list of guards that must all hold. It is one word, to be quick to
/// sort and to hash.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NfaThread(u64);

type Threads = SmallVec<[NfaThread; 16]>;

impl NfaThread {
    fn new(node: u32, guards: u32) -> Self {
        Self(u64::from(node) << 32 | u64::from(guards))
    }

    fn node(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn guards(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Guard {
    state: u32,
    negated: bool,
}

/// What threads can know of the text before them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct LeftContext {
    /// The state of the last lookbehind's search.
    behind: u32,
    is_empty: bool,
}

impl LeftContext {
    /// Packed to end a list of threads, so that the two are interned together.
    fn packed(self) -> NfaThread {
        NfaThread::new(self.behind, self.is_empty.into())
    }

    fn after(behind: u32) -> Self {
        Self { behind, is_empty: false }
    }
}

struct Subset {
    behind: u32,
    accepts: bool,
    /// Where its successors start in `Determiniser::rows`, once they are known.
    row: Option<usize>,
}

struct Determiniser<'a> {
    nfa: &'a Nfa,
    /// The classes in each set of characters.
    members: &'a Lists<u32>,
    classes: usize,
    fuel: &'a mut Fuel,

    states: Vec<Subset>,
    /// Each state's threads, and then its packed [`LeftContext`].
    threads: Interner<NfaThread>,
    rows: Vec<u32>,
    guards: Interner<Guard>,
    /// A *seed* is the threads that have just read a character, and then their packed context. Many
    /// transitions have the same seed, so its closure is computed once.
    seeds: Interner<NfaThread>,
    state_of_seed: Vec<u32>,
    /// For each node, the seed that last reached it without guards.
    reached_by: Vec<u32>,
    /// Scratch space: a seed for each class.
    buckets: Vec<Threads>,
}

impl<'a> Determiniser<'a> {
    fn new(nfa: &'a Nfa, members: &'a Lists<u32>, classes: usize, fuel: &'a mut Fuel) -> Self {
        let expected = nfa.nodes.len().min(1024) + 2;
        let mut determiniser = Self {
            nfa,
            members,
            classes,
            fuel,
            states: Vec::with_capacity(expected),
            threads: Interner::with_capacity(expected),
            rows: Vec::with_capacity(expected * classes.min(32)),
            guards: Interner::with_capacity(1),
            seeds: Interner::with_capacity(expected),
            state_of_seed: Vec::with_capacity(expected),
            reached_by: vec![u32::MAX; nfa.nodes.len()],
            buckets: vec![Threads::new(); classes],
        };
        determiniser.guards.intern(&[]);
        determiniser.intern(&mut smallvec![], NEVER);
        determiniser.intern(&mut smallvec![NfaThread::new(MATCHED, UNGUARDED)], NEVER);
        determiniser
    }

    /// The table of the states that the whole pattern reaches, and which of them accept.
    fn explore(mut self) -> Result<(Vec<u32>, Vec<bool>), OutOfFuel> {
        let left = self.start_of_text()?;
        let start = self.begin(self.nfa.start, left)?;

        let mut order = Vec::with_capacity(self.states.capacity());
        let mut numbers = Vec::with_capacity(self.states.capacity());
        let mut table = Vec::with_capacity(self.rows.capacity());
        order.push(start);
        let mut done = 0;
        while let Some(&state) = order.get(done) {
            let row = self.row(state)?;
            numbers.resize(self.states.len(), DEAD);
            numbers[state as usize] = done as u32;
            table.extend(self.rows[row..][..self.classes].iter().map(|&target| {
                let number = &mut numbers[target as usize];
                if *number == DEAD && target != NEVER {
                    *number = order.len() as u32;
                    order.push(target);
                }
                *number
            }));
            done += 1;
        }
        Ok((table, order.iter().map(|&state| self.states[state as usize].accepts).collect()))
    }

    fn start_of_text(&mut self) -> Result<LeftContext, OutOfFuel> {
        let mut left = LeftContext { behind: NEVER, is_empty: true };
        for &body in &self.nfa.lookbehinds {
            left.behind = self.begin(self.nfa.body_starts[body as usize], left)?;
        }
        Ok(left)
    }

    /// Finds a state's successors. It recurses only into lookarounds, whose depth is limited.
    fn row(&mut self, state: u32) -> Result<usize, OutOfFuel> {
        let Subset { behind, row, .. } = self.states[state as usize];
        if let Some(row) = row {
            return Ok(row);
        }
        self.fuel.spend(2 * self.classes)?;
        let behind_row = if behind == NEVER { None } else { Some(self.row(behind)?) };
        let threads = Threads::from_slice(self.threads_of(state));
        self.find_rows_of_guards(&threads)?;

        let mut buckets = std::mem::take(&mut self.buckets);
        for thread in threads {
            let NfaNode::Char { set, next } = self.nfa.nodes[thread.node() as usize] else {
                continue;
            };
            let classes = &self.members[set];
            self.fuel.spend(1 + classes.len() / 2)?;
            for &class in classes {
                if let Some(guards) = self.advance(thread.guards(), class)? {
                    buckets[class as usize].push(NfaThread::new(next, guards));
                }
            }
        }
        let row = self.rows.len();
        self.rows.resize(row + self.classes, NEVER);
        for (class, seed) in buckets.iter_mut().enumerate() {
            if !seed.is_empty() {
                let behind = behind_row.map_or(NEVER, |row| self.rows[row + class]);
                self.rows[row + class] = self.closure(seed, LeftContext::after(behind))?;
                seed.clear();
            }
        }
        self.buckets = buckets;
        self.states[state as usize].row = Some(row);
        Ok(row)
    }

    #[inline]
    fn find_rows_of_guards(&mut self, threads: &[NfaThread]) -> Result<(), OutOfFuel> {
        for thread in threads {
            for index in 0..self.guards[thread.guards()].len() {
                self.row(self.guards[thread.guards()][index].state)?;
            }
        }
        Ok(())
    }

    /// What is left of some guards after a character, unless one has failed.
    #[inline]
    fn advance(&mut self, guards: u32, class: u32) -> Result<Option<u32>, OutOfFuel> {
        if guards == UNGUARDED {
            return Ok(Some(UNGUARDED));
        }
        let advanced = self.guards[guards].iter().map(|&guard| {
            let row = self.states[guard.state as usize].row.expect("guards get their rows first");
            Guard { state: self.rows[row + class as usize], ..guard }
        });
        self.settle(advanced.collect())
    }

    /// Numbers the guards that are still open, unless one has failed.
    fn settle(&mut self, mut guards: SmallVec<[Guard; 8]>) -> Result<Option<u32>, OutOfFuel> {
        self.fuel.spend(3 + 2 * guards.len())?;
        if guards.iter().any(|guard| guard.state == if guard.negated { ALWAYS } else { NEVER }) {
            return Ok(None);
        }
        guards.retain(|guard| guard.state > ALWAYS);
        guards.sort_unstable();
        guards.dedup();
        Ok(Some(self.guards.intern(&guards).0))
    }

    fn begin(&mut self, node: u32, left: LeftContext) -> Result<u32, OutOfFuel> {
        self.closure(&mut smallvec![NfaThread::new(node, UNGUARDED)], left)
    }

    /// The state that is the ε-closure of `seed`. It may empty the seed.
    #[inline]
    fn closure(&mut self, seed: &mut Threads, left: LeftContext) -> Result<u32, OutOfFuel> {
        self.fuel.spend(1 + seed.len() / 2)?;
        seed.push(left.packed());
        let (number, is_new) = self.seeds.intern(seed);
        seed.pop();
        if is_new {
            self.state_of_seed.push(NEVER);
            let mut threads = self.follow_empty_edges(number, seed, left)?;
            self.prune(&mut threads)?;
            self.state_of_seed[number as usize] = self.state_of(&mut threads, left.behind)?;
        }
        Ok(self.state_of_seed[number as usize])
    }

    fn follow_empty_edges(
        &mut self,
        seed: u32,
        pending: &mut Threads,
        left: LeftContext,
    ) -> Result<Threads, OutOfFuel> {
        let mut threads = Threads::new();
        let mut seen = FxHashSet::default();
        while let Some(thread) = pending.pop() {
            self.fuel.spend(2)?;
            let (node, guards) = (thread.node() as usize, thread.guards());
            let is_new = match guards {
                UNGUARDED => std::mem::replace(&mut self.reached_by[node], seed) != seed,
                _ => seen.insert(thread),
            };
            if !is_new {
                continue;
            }
            match self.nfa.nodes[node] {
                NfaNode::Char { .. } | NfaNode::Stop => threads.push(thread),
                NfaNode::Fork(one, other) | NfaNode::Loop { body: one, next: other, .. } => {
                    pending.push(NfaThread::new(one, guards));
                    pending.push(NfaThread::new(other, guards));
                }
                assertion => {
                    let (guard, next) = self.assertion(assertion, left)?;
                    pending.extend(self.guarded(guards, guard)?.map(|it| NfaThread::new(next, it)));
                }
            }
        }
        Ok(threads)
    }

    /// What a node that reads nothing asks of the rest of the text, and the node after it.
    fn assertion(&mut self, node: NfaNode, left: LeftContext) -> Result<(Guard, u32), OutOfFuel> {
        let (state, negated, next) = match node {
            NfaNode::Start { next } => (if left.is_empty { ALWAYS } else { NEVER }, false, next),
            NfaNode::End { next } => (self.begin(STOP, LeftContext::after(NEVER))?, false, next),
            NfaNode::Stop => (self.begin(STOP, LeftContext::after(NEVER))?, false, MATCHED),
            NfaNode::Look { direction: Direction::Ahead, negated, body, next } => {
                (self.begin(self.nfa.body_starts[body as usize], left)?, negated, next)
            }
            NfaNode::Look { direction: Direction::Behind, negated, body, next } => {
                (self.look_behind(body, left)?, negated, next)
            }
            NfaNode::Char { .. } | NfaNode::Fork(..) | NfaNode::Loop { .. } => {
                unreachable!("it asserts nothing")
            }
        };
        Ok((Guard { state, negated }, next))
    }

    /// The guards with one more, unless that fails at once.
    fn guarded(&mut self, guards: u32, more: Guard) -> Result<Option<u32>, OutOfFuel> {
        let mut guards = SmallVec::from_slice(&self.guards[guards]);
        guards.push(more);
        self.settle(guards)
    }

    /// The texts that may follow if a lookbehind is to match here. That is all or none of them,
    /// unless its body looks ahead.
    fn look_behind(&mut self, body: u32, left: LeftContext) -> Result<u32, OutOfFuel> {
        let earlier =
            |&state: &u32| Some(self.states[state as usize].behind).filter(|&state| state != NEVER);
        let searches: SmallVec<[u32; 8]> =
            std::iter::successors(Some(left.behind), earlier).collect();
        let position = self.nfa.lookbehinds.partition_point(|&other| other < body);
        let threads = self.threads_of(searches[searches.len() - 1 - position]);
        let stopped = threads.iter().filter(|thread| thread.node() == STOP);
        let mut matched = stopped.map(|thread| NfaThread::new(MATCHED, thread.guards())).collect();
        self.fuel.spend(searches.len() + threads.len())?;
        self.state_of(&mut matched, NEVER)
    }

    /// Drops each thread that has another in a better [`RepeatCopy`] of its node, with no more
    /// guards.
    fn prune(&mut self, threads: &mut Threads) -> Result<(), OutOfFuel> {
        for level in 0..2 {
            let copy_of = |thread: &NfaThread| self.nfa.copy_of[thread.node() as usize][level];
            if threads.len() < 2
                || threads
                    .iter()
                    .all(|thread| copy_of(thread).is_none() && thread.guards() == UNGUARDED)
            {
                continue;
            }
            self.fuel.spend(2 * threads.len())?;
            let copy_of = |thread: &NfaThread| {
                copy_of(thread).unwrap_or(RepeatCopy { original: thread.node(), rank: 0 })
            };
            threads.sort_unstable_by_key(|thread| {
                (copy_of(thread), self.guards[thread.guards()].len())
            });
            let (mut kept, mut group_start) = (0, 0);
            for index in 0..threads.len() {
                let thread = threads[index];
                if copy_of(&threads[group_start]).original != copy_of(&thread).original {
                    group_start = kept;
                }
                let guards = &self.guards[thread.guards()];
                self.fuel.spend((kept - group_start).saturating_mul(1 + guards.len()) / 2)?;
                let is_covered = threads[group_start..kept].iter().any(|better| {
                    self.guards[better.guards()]
                        .iter()
                        .all(|guard| guards.binary_search(guard).is_ok())
                });
                if !is_covered {
                    threads[kept] = thread;
                    kept += 1;
                }
            }
            threads.truncate(kept);
        }
        Ok(())
    }

    fn state_of(&mut self, threads: &mut Threads, behind: u32) -> Result<u32, OutOfFuel> {
        self.fuel.spend(16 + threads.len())?;
        threads.sort_unstable();
        Ok(match threads.first() {
            None => NEVER,
            Some(&first) if first == NfaThread::new(MATCHED, UNGUARDED) => ALWAYS,
            Some(_) => self.intern(threads, behind),
        })
    }

    fn intern(&mut self, threads: &mut Threads, behind: u32) -> u32 {
        threads.push(LeftContext::after(behind).packed());
        let (state, is_new) = self.threads.intern(threads);
        if is_new {
            let accepts = self.threads_of(state).iter().any(|&thread| self.accepts_here(thread));
            self.states.push(Subset { behind, accepts, row: None });
        }
        state
    }

    fn accepts_here(&self, thread: NfaThread) -> bool {
        let holds = |guard: &Guard| self.states[guard.state as usize].accepts != guard.negated;
        (thread.node() == MATCHED
            || matches!(self.nfa.nodes[thread.node() as usize], NfaNode::Stop))
            && self.guards[thread.guards()].iter().all(holds)
    }

    fn threads_of(&self, state: u32) -> &[NfaThread] {
        let with_context = &self.threads[state];
        &with_context[..with_context.len() - 1]
    }
}
