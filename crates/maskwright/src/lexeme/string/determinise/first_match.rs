//! Where a backtracking matcher, such as Python's `re.match`, ends its match in a longer text.
//!
//! It tries the ways through a pattern in order, and takes the first that matches. So a state here is
//! a *list* of threads, the preferred first. A match ends where a thread has got through, if no thread
//! before it will. That depends on the text that follows, and those texts are a regular set too.
//!
//! ```text
//! [a-z]+       after `x`      may end, before any text that does not start with a letter
//! <.*?>        after `<a>`    ends before any text, and no thread goes on
//! 1(\.[0-9])?  after `1`      may end, before any text that does not start with `.` and a digit
//! ```

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{
    Determiniser, Guard, LeftContext, NEVER, NfaThread, Threads, UNGUARDED, classes_of_sets,
};
use crate::lexeme::string::nfa::{MATCHED, Nfa, NfaNode};
use crate::lexeme::string::{Alphabet, Ast, Dfa, PatternArena, StateGraph};
use crate::support::{Fuel, OutOfFuel};

pub struct FirstMatch {
    pub graph: StateGraph,
    /// For each state, the texts before which the match ends there. `None` if there are none.
    pub follows: Vec<Option<Arc<Dfa>>>,
    /// Whether a match ever cut off other ways. If not, every text of the pattern is its own first match.
    pub has_dropped_threads: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Ranking {
    /// One at [`MATCHED`] has matched earlier, and waits for its guards.
    threads: Threads,
    behind: u32,
    /// The state that accepts the texts before which the match ends here.
    follows: u32,
}

/// A thread that has just read a character, and whether it had matched before that.
type Seed = (NfaThread, bool);

struct Ranker<'a> {
    subsets: Determiniser<'a>,
    rankings: IndexSet<Ranking, FxBuildHasher>,
    of_seeds: FxHashMap<(Vec<Seed>, u32), usize>,
    has_dropped_threads: bool,
}

impl FirstMatch {
    /// The match that begins after the character `before`, or at the start of the text.
    pub fn new(
        ast: &Ast,
        arena: &PatternArena,
        before: Option<char>,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        let nfa = Nfa::anchored(ast, arena, fuel)?;
        let (alphabet, members) = classes_of_sets(arena, fuel)?;
        let subsets = Determiniser::new(&nfa, &members, alphabet.classes().len(), fuel);
        let (rankings, of_seeds, has_dropped_threads) = Default::default();
        Ranker { subsets, rankings, of_seeds, has_dropped_threads }.explore(alphabet.into(), before)
    }
}

impl Ranker<'_> {
    fn explore(
        &mut self,
        alphabet: Rc<Alphabet>,
        before: Option<char>,
    ) -> Result<FirstMatch, OutOfFuel> {
        let mut left = self.subsets.start_of_text()?;
        if let Some(before) = before {
            left = LeftContext::after(
                self.behind_after(left.behind, alphabet.class_of(before.into()))?,
            );
        }
        let nfa = self.subsets.nfa;
        let start = self.rank(&[(NfaThread::new(nfa.start, UNGUARDED), false)], left)?;
        let (graph, states) =
            StateGraph::explore(alphabet.clone(), start, &mut prepaid(), |&from, edges, _| {
                self.step(from, edges)
            })?;
        let (mut known, mut follows) = (FxHashMap::default(), Vec::new());
        for state in states {
            let subset = self.rankings[state].follows;
            if let Entry::Vacant(entry) = known.entry(subset) {
                entry.insert(self.texts_of(subset, &alphabet)?);
            }
            follows.push(known[&subset].clone());
        }
        Ok(FirstMatch { graph, follows, has_dropped_threads: self.has_dropped_threads })
    }

    fn step(&mut self, from: usize, edges: &mut Vec<(usize, usize)>) -> Result<(), OutOfFuel> {
        let Ranking { threads, behind, .. } = self.rankings[from].clone();
        let subsets = &mut self.subsets;
        subsets.fuel.spend(12 + 4 * subsets.classes)?;
        subsets.find_rows_of_guards(&threads)?;
        let mut buckets = vec![Vec::new(); subsets.classes];
        for thread in threads {
            let NfaNode::Char { set, next } = subsets.nfa.nodes[thread.node() as usize] else {
                unreachable!("a ranking has only threads that read")
            };
            let classes = &subsets.members[set];
            subsets.fuel.spend(1 + 2 * classes.len())?;
            for &class in classes {
                let seed = |guards| (NfaThread::new(next, guards), thread.node() == MATCHED);
                buckets[class as usize].extend(subsets.advance(thread.guards(), class)?.map(seed));
            }
        }
        for (class, seeds) in buckets.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
            let key = (seeds, self.behind_after(behind, class)?);
            let target = match self.of_seeds.get(&key) {
                Some(&known) => known,
                None => {
                    let target = self.rank(&key.0, LeftContext::after(key.1))?;
                    *self.of_seeds.entry(key).or_insert(target)
                }
            };
            let Ranking { threads, follows, .. } = &self.rankings[target];
            edges.extend((!threads.is_empty() || *follows != NEVER).then_some((class, target)));
        }
        Ok(())
    }

    /// The number of the ranking that is the ε-closure of the seeds, in their order.
    fn rank(&mut self, seeds: &[Seed], left: LeftContext) -> Result<usize, OutOfFuel> {
        let subsets = &mut self.subsets;
        subsets.fuel.spend(20 + 2 * seeds.len())?;
        let (mut threads, mut matches) = (Threads::new(), Threads::new());
        let mut pending = Vec::from_iter(seeds.iter().rev().map(|&seed| (seed, None)));
        // The loops whose turns have read nothing yet, as stacks: each with the index of the next one out.
        let (mut turns, mut seen) = (IndexSet::<_, FxBuildHasher>::default(), FxHashSet::default());
        while let Some(((thread, had_matched), turn)) = pending.pop() {
            subsets.fuel.spend(6)?;
            let (node, guards) = (subsets.nfa.nodes[thread.node() as usize], thread.guards());
            let turn = turn.filter(|_| !matches!(node, NfaNode::Char { .. }));
            let mut push =
                |next, guards, turn| pending.push(((NfaThread::new(next, guards), false), turn));
            match node {
                _ if !seen.insert((thread, turn)) => {}
                NfaNode::Loop { repeat, body, next } => match turn.map(|index| turns[index]) {
                    // Python leaves a loop after a turn that matched nothing.
                    Some((innermost, outer)) if innermost == repeat => push(next, guards, outer),
                    _ if body == next => push(next, guards, turn),
                    _ => {
                        push(next, guards, turn);
                        push(body, guards, Some(turns.insert_full((repeat, turn)).0));
                    }
                },
                NfaNode::Fork(first, second) => {
                    push(second, guards, turn);
                    push(first, guards, turn);
                }
                NfaNode::Char { .. } if thread.node() != MATCHED => threads.push(thread),
                NfaNode::Char { .. } => {
                    if !had_matched {
                        let mut preferred = threads.clone();
                        subsets.prune(&mut preferred)?;
                        let state = subsets.state_of(&mut preferred, left.behind)?;
                        let guards = subsets.guarded(guards, Guard { state, negated: true })?;
                        matches.extend(guards.map(|guards| NfaThread::new(MATCHED, guards)));
                    }
                    if guards == UNGUARDED {
                        self.has_dropped_threads |=
                            pending.iter().any(|&(seed, turn)| !seen.contains(&(seed.0, turn)));
                        break;
                    }
                    threads.push(thread);
                }
                assertion => {
                    let (guard, next) = subsets.assertion(assertion, left)?;
                    subsets
                        .guarded(guards, guard)?
                        .into_iter()
                        .for_each(|guards| push(next, guards, turn));
                }
            }
        }
        // An earlier match matters only to the threads that it is preferred to.
        while threads.last().is_some_and(|thread| thread.node() == MATCHED) {
            threads.pop();
        }
        let follows = subsets.state_of(&mut matches, NEVER)?;
        Ok(self.rankings.insert_full(Ranking { threads, behind: left.behind, follows }).0)
    }

    fn behind_after(&mut self, behind: u32, class: usize) -> Result<u32, OutOfFuel> {
        if behind == NEVER {
            return Ok(NEVER);
        }
        self.subsets.row(behind).map(|row| self.subsets.rows[row + class])
    }

    /// The texts that a state of the subset construction accepts, if there are any.
    fn texts_of(
        &mut self,
        start: u32,
        alphabet: &Rc<Alphabet>,
    ) -> Result<Option<Arc<Dfa>>, OutOfFuel> {
        if start == NEVER {
            return Ok(None);
        }
        let subsets = &mut self.subsets;
        let (graph, states) =
            StateGraph::explore(alphabet.clone(), start, &mut prepaid(), |&from, edges, _| {
                subsets.fuel.spend(12 + 3 * subsets.classes)?;
                let row = subsets.row(from)?;
                let targets = subsets.rows[row..][..subsets.classes].iter().copied();
                edges.extend(targets.enumerate().filter(|&(_, target)| target != NEVER));
                Ok(())
            })?;
        let accepting = states.into_iter().map(|state| subsets.states[state as usize].accepts);
        let dfa = graph.dfa(accepting.collect(), subsets.fuel)?;
        Ok((!dfa.is_empty()).then(|| dfa.into()))
    }
}

/// For a graph whose steps charge the subset construction's fuel.
fn prepaid() -> Fuel {
    Fuel::new(u64::MAX)
}
