//! The subset construction, extended to lookaround.
//!
//! A state is a set of threads, and stands for the texts that may still follow. A thread that
//! passes a lookahead starts a state for the body and carries it along as a *claim*: the rest of
//! the text is, or is not, one that this state accepts. Claims advance with each character until
//! they are settled.
//!
//! A lookbehind is a search for its body that runs from the start of the text. Each state names the
//! state of the last such search, which names that of the one before it, and so on.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::alphabet::Alphabet;
use super::dfa::{DEAD, Dfa, RawDfa};
use super::interner::{Interner, Lists};
use super::nfa::{Kin, MATCHED, Nfa, Node, STOP};
use super::pattern::{Expr, Side, Tables};
use crate::support::{Fuel, OutOfFuel};

/// The automaton for the texts in which `expr` matches somewhere.
pub fn determinise(expr: &Expr, tables: &Tables, fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
    let nfa = Nfa::new(expr, tables, fuel)?;
    let alphabet = Alphabet::separating(tables.sets.iter(), fuel)?;
    let classes = alphabet.classes();
    fuel.spend(tables.sets.len().saturating_mul(classes.len()))?;
    let mut members = Lists::with_capacity(tables.sets.len());
    for set in &tables.sets {
        members.push(
            (0..classes.len() as u32).filter(|&class| set.contains(classes[class as usize].first)),
        );
    }
    let (table, accepting) = Subsets::new(&nfa, &members, classes.len(), fuel).explore()?;
    RawDfa { alphabet, table, accepting }.minimise(fuel)
}

/// The state that accepts nothing. It also ends the chain of lookbehinds.
const NEVER: u32 = 0;
const ALWAYS: u32 = 1;
/// The number of the empty list of claims.
const UNCONDITIONAL: u32 = 0;

/// A node, and the number of a list of claims that must all hold.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Thread(u64);

type Threads = SmallVec<[Thread; 16]>;

impl Thread {
    fn new(node: u32, claims: u32) -> Self {
        Self(u64::from(node) << 32 | u64::from(claims))
    }

    fn node(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn claims(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Claim {
    state: u32,
    negated: bool,
}

/// What threads can know of the text before them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Past {
    /// The state of the last lookbehind's search.
    behind: u32,
    is_empty: bool,
}

impl Past {
    /// Packed to end a list of threads, so that the two are interned together.
    fn seal(self) -> Thread {
        Thread::new(self.behind, self.is_empty.into())
    }

    fn after(behind: u32) -> Self {
        Self { behind, is_empty: false }
    }
}

struct State {
    behind: u32,
    accepts: bool,
    /// Where its successors start in `Subsets::rows`, once they are known.
    row: Option<usize>,
}

struct Subsets<'a> {
    nfa: &'a Nfa,
    /// The classes in each set of characters.
    members: &'a Lists<u32>,
    classes: usize,
    fuel: &'a mut Fuel,

    states: Vec<State>,
    /// Each state's threads, sealed with its past.
    threads: Interner<Thread>,
    rows: Vec<u32>,
    claims: Interner<Claim>,
    /// Sealed lists of threads that have just read a character, and the state that each spreads to.
    seeds: Interner<Thread>,
    state_of_seed: Vec<u32>,
    /// For each node, the seed that last reached it without claims.
    reached_by: Vec<u32>,
    /// Scratch space: a seed for each class.
    buckets: Vec<Threads>,
}

impl<'a> Subsets<'a> {
    fn new(nfa: &'a Nfa, members: &'a Lists<u32>, classes: usize, fuel: &'a mut Fuel) -> Self {
        let expected = nfa.nodes.len().min(1024) + 2;
        let mut subsets = Self {
            nfa,
            members,
            classes,
            fuel,
            states: Vec::with_capacity(expected),
            threads: Interner::with_capacity(expected),
            rows: Vec::with_capacity(expected * classes.min(32)),
            claims: Interner::with_capacity(1),
            seeds: Interner::with_capacity(expected),
            state_of_seed: Vec::with_capacity(expected),
            reached_by: vec![u32::MAX; nfa.nodes.len()],
            buckets: vec![Threads::new(); classes],
        };
        subsets.claims.intern(&[]);
        subsets.intern(&mut smallvec![], NEVER);
        subsets.intern(&mut smallvec![Thread::new(MATCHED, UNCONDITIONAL)], NEVER);
        subsets
    }

    /// The table of the states that the whole pattern reaches, and which of them accept.
    fn explore(mut self) -> Result<(Vec<u32>, Vec<bool>), OutOfFuel> {
        let mut past = Past { behind: NEVER, is_empty: true };
        for &body in &self.nfa.lookbehinds {
            past.behind = self.begin(self.nfa.body_starts[body as usize], past)?;
        }
        let start = self.begin(self.nfa.start, past)?;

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

    /// Finds a state's successors. It recurses only into lookarounds, whose depth is limited.
    fn row(&mut self, state: u32) -> Result<usize, OutOfFuel> {
        let State { behind, row, .. } = self.states[state as usize];
        if let Some(row) = row {
            return Ok(row);
        }
        self.fuel.spend(2 * self.classes)?;
        let behind_row = if behind == NEVER { None } else { Some(self.row(behind)?) };
        let threads = Threads::from_slice(self.threads_of(state));
        for thread in &threads {
            for index in 0..self.claims[thread.claims()].len() {
                self.row(self.claims[thread.claims()][index].state)?;
            }
        }

        let mut buckets = std::mem::take(&mut self.buckets);
        for thread in threads {
            let Node::Char { set, next } = self.nfa.nodes[thread.node() as usize] else {
                continue;
            };
            let classes = &self.members[set];
            self.fuel.spend(1 + classes.len() / 2)?;
            for &class in classes {
                if let Some(claims) = self.advance(thread.claims(), class)? {
                    buckets[class as usize].push(Thread::new(next, claims));
                }
            }
        }
        let row = self.rows.len();
        self.rows.resize(row + self.classes, NEVER);
        for (class, seed) in buckets.iter_mut().enumerate() {
            if !seed.is_empty() {
                let behind = behind_row.map_or(NEVER, |row| self.rows[row + class]);
                self.rows[row + class] = self.spread(seed, Past::after(behind))?;
                seed.clear();
            }
        }
        self.buckets = buckets;
        self.states[state as usize].row = Some(row);
        Ok(row)
    }

    /// What is left of some claims after a character, unless one has failed.
    #[inline]
    fn advance(&mut self, claims: u32, class: u32) -> Result<Option<u32>, OutOfFuel> {
        if claims == UNCONDITIONAL {
            return Ok(Some(UNCONDITIONAL));
        }
        let advanced = self.claims[claims].iter().map(|&claim| {
            let row = self.states[claim.state as usize].row.expect("claims get their rows first");
            Claim { state: self.rows[row + class as usize], ..claim }
        });
        self.settle(advanced.collect())
    }

    /// Numbers the claims that are still open, unless one has failed.
    fn settle(&mut self, mut claims: SmallVec<[Claim; 8]>) -> Result<Option<u32>, OutOfFuel> {
        self.fuel.spend(3 + 2 * claims.len())?;
        if claims.iter().any(|claim| claim.state == if claim.negated { ALWAYS } else { NEVER }) {
            return Ok(None);
        }
        claims.retain(|claim| claim.state > ALWAYS);
        claims.sort_unstable();
        claims.dedup();
        Ok(Some(self.claims.intern(&claims).0))
    }

    fn begin(&mut self, node: u32, past: Past) -> Result<u32, OutOfFuel> {
        self.spread(&mut smallvec![Thread::new(node, UNCONDITIONAL)], past)
    }

    /// The state of all the threads that `seed` reaches without reading. It uses the seed up.
    #[inline]
    fn spread(&mut self, seed: &mut Threads, past: Past) -> Result<u32, OutOfFuel> {
        self.fuel.spend(1 + seed.len() / 2)?;
        seed.push(past.seal());
        let (number, is_new) = self.seeds.intern(seed);
        seed.pop();
        if is_new {
            self.state_of_seed.push(NEVER);
            let mut threads = self.follow(number, seed, past)?;
            self.prune(&mut threads)?;
            self.state_of_seed[number as usize] = self.state_of(&mut threads, past.behind)?;
        }
        Ok(self.state_of_seed[number as usize])
    }

    fn follow(
        &mut self,
        seed: u32,
        pending: &mut Threads,
        past: Past,
    ) -> Result<Threads, OutOfFuel> {
        let mut threads = Threads::new();
        let mut seen = FxHashSet::default();
        while let Some(thread) = pending.pop() {
            self.fuel.spend(2)?;
            let (node, claims) = (thread.node() as usize, thread.claims());
            let is_new = match claims {
                UNCONDITIONAL => std::mem::replace(&mut self.reached_by[node], seed) != seed,
                _ => seen.insert(thread),
            };
            if !is_new {
                continue;
            }
            let (state, negated, next) = match self.nfa.nodes[node] {
                Node::Char { .. } | Node::Stop => {
                    threads.push(thread);
                    continue;
                }
                Node::Fork(one, other) => {
                    pending.push(Thread::new(one, claims));
                    pending.push(Thread::new(other, claims));
                    continue;
                }
                Node::Start { next } => (if past.is_empty { ALWAYS } else { NEVER }, false, next),
                Node::End { next } => (self.begin(STOP, Past::after(NEVER))?, false, next),
                Node::Look { side: Side::Ahead, negated, body, next } => {
                    (self.begin(self.nfa.body_starts[body as usize], past)?, negated, next)
                }
                Node::Look { side: Side::Behind, negated, body, next } => {
                    (self.look_behind(body, past)?, negated, next)
                }
            };
            let mut claims = SmallVec::from_slice(&self.claims[claims]);
            claims.push(Claim { state, negated });
            pending.extend(self.settle(claims)?.map(|claims| Thread::new(next, claims)));
        }
        Ok(threads)
    }

    /// The texts that may follow if a lookbehind is to match here. That is all or none of them,
    /// unless its body looks ahead.
    fn look_behind(&mut self, body: u32, past: Past) -> Result<u32, OutOfFuel> {
        let earlier =
            |&state: &u32| Some(self.states[state as usize].behind).filter(|&state| state != NEVER);
        let searches: SmallVec<[u32; 8]> =
            std::iter::successors(Some(past.behind), earlier).collect();
        let position = self.nfa.lookbehinds.partition_point(|&other| other < body);
        let threads = self.threads_of(searches[searches.len() - 1 - position]);
        let stopped = threads.iter().filter(|thread| thread.node() == STOP);
        let mut matched = stopped.map(|thread| Thread::new(MATCHED, thread.claims())).collect();
        self.fuel.spend(searches.len() + threads.len())?;
        self.state_of(&mut matched, NEVER)
    }

    /// Drops each thread that has a kinsman at least as good with no further claims.
    fn prune(&mut self, threads: &mut Threads) -> Result<(), OutOfFuel> {
        for level in 0..2 {
            let kin = |thread: &Thread| self.nfa.kin[thread.node() as usize][level];
            if threads.len() < 2
                || threads
                    .iter()
                    .all(|thread| kin(thread).is_none() && thread.claims() == UNCONDITIONAL)
            {
                continue;
            }
            self.fuel.spend(2 * threads.len())?;
            let kin =
                |thread: &Thread| kin(thread).unwrap_or(Kin { family: thread.node(), rank: 0 });
            threads
                .sort_unstable_by_key(|thread| (kin(thread), self.claims[thread.claims()].len()));
            let (mut kept, mut family_start) = (0, 0);
            for index in 0..threads.len() {
                let thread = threads[index];
                if kin(&threads[family_start]).family != kin(&thread).family {
                    family_start = kept;
                }
                let claims = &self.claims[thread.claims()];
                self.fuel.spend((kept - family_start) * (1 + claims.len()) / 2)?;
                let is_covered = threads[family_start..kept].iter().any(|better| {
                    self.claims[better.claims()]
                        .iter()
                        .all(|claim| claims.binary_search(claim).is_ok())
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
            Some(&first) if first == Thread::new(MATCHED, UNCONDITIONAL) => ALWAYS,
            Some(_) => self.intern(threads, behind),
        })
    }

    fn intern(&mut self, threads: &mut Threads, behind: u32) -> u32 {
        threads.push(Past::after(behind).seal());
        let (state, is_new) = self.threads.intern(threads);
        if is_new {
            let accepts = self.threads_of(state).iter().any(|&thread| self.accepts_here(thread));
            self.states.push(State { behind, accepts, row: None });
        }
        state
    }

    fn accepts_here(&self, thread: Thread) -> bool {
        let holds = |claim: &Claim| self.states[claim.state as usize].accepts != claim.negated;
        (thread.node() == MATCHED || matches!(self.nfa.nodes[thread.node() as usize], Node::Stop))
            && self.claims[thread.claims()].iter().all(holds)
    }

    fn threads_of(&self, state: u32) -> &[Thread] {
        let sealed = &self.threads[state];
        &sealed[..sealed.len() - 1]
    }
}
