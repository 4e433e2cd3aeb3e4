//! Where a terminal ends among its [rivals](super::rivals), as in llguidance's lexer.
//!
//! They all read the text together. Once a lazy one has matched, the others are cut off. Else a match
//! ends only before a character with which none of them can go on, and nothing is taken back.
//!
//! ```text
//! "=" beside "=="                ends before any character but `=`
//! /[^>]+/ beside the lazy /.*>/  never ends within a line
//! ```

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::contexts::{Contexts, GuardId};
use super::lexeme::{End, Lexeme, LexemeId, Lexemes, Pattern, Shape};
use super::rivals::Position;
use super::{Kind, TerminalId};
use crate::lexeme::ByteSet;
use crate::lexeme::string::{Alphabet, CharSet, Dfa, DfaState, StateGraph};
use crate::support::{Fuel, OutOfFuel, Text};

#[derive(Default)]
pub struct Races {
    /// The first race for each list of rivals. Many uses share a list, so it is looked up by address.
    by_address: FxHashMap<*const TerminalId, usize>,
    by_rivals: FxHashMap<Rc<[TerminalId]>, usize>,
    /// It keeps those addresses in use.
    lists: Vec<Rc<[TerminalId]>>,
    all: Vec<Race>,
    runners: FxHashMap<TerminalId, Rc<Runner>>,
    lexemes: FxHashMap<(TerminalId, usize, ByteSet), LexemeId>,
    guards: FxHashMap<CharSet, GuardId>,
}

/// A terminal that is no word, as a rival.
struct Runner {
    terminal: TerminalId,
    dfa: Arc<Dfa>,
    is_lazy: bool,
    /// The characters of each class.
    sets: Vec<CharSet>,
}

/// The DFA of some rivals together, as far as it was needed.
struct Race {
    /// Sorted, so that those with a prefix are a range.
    words: Vec<Text>,
    runners: Vec<Rc<Runner>>,
    /// The first has no rival left, and the second is the start.
    states: IndexSet<State, FxBuildHasher>,
    steps: FxHashMap<(usize, char), usize>,
    /// The characters with which some rival goes on from each state.
    continuing: FxHashMap<usize, CharSet>,
    alphabet: Option<Rc<Alphabet>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    words: Range<usize>,
    /// The bytes that those have matched.
    matched: usize,
    runners: Vec<(usize, DfaState)>,
    has_lazy_match: bool,
}

const OVER: usize = 0;
const START: usize = 1;

impl Races {
    pub fn lexeme(
        &mut self,
        terminal: TerminalId,
        position: &Position,
        lexemes: &mut Lexemes,
        contexts: &mut Contexts,
        fuel: &mut Fuel,
    ) -> Result<LexemeId, OutOfFuel> {
        let (race, follow) = (self.race(&position.rivals, lexemes, fuel)?, position.follow.bytes);
        if let Some(&known) = self.lexemes.get(&(terminal, race, follow)) {
            return Ok(known);
        }
        let own = &lexemes.terminals[terminal.index()];
        // The cap may end it anywhere.
        let follow_bytes = if own.max_tokens.is_some() { ByteSet::default() } else { follow };
        let mut guard = |continuing: &[&CharSet], fuel: &mut Fuel| {
            let ascii =
                continuing.iter().fold(0, |all, set| all | set.ascii) & follow_bytes.ascii();
            let wide =
                continuing.iter().filter(|set| follow_bytes.has_wide && !set.wide.is_empty());
            let barred = CharSet { ascii, ..CharSet::union(wide.map(|&set| set.clone())) };
            fuel.spend(4 + continuing.len() + barred.wide.len())?;
            if !self.guards.contains_key(&barred) {
                let guard = contexts.guard(Dfa::not_starting_with(&barred, fuel)?.into());
                self.guards.insert(barred.clone(), guard);
            }
            Ok(self.guards[&barred])
        };
        let shape = match &own.kind {
            Kind::Word { text, .. } if !text.is_empty() => {
                match self.all[race].after_word(text, fuel)? {
                    Some(state) => Shape::Word(
                        text.clone(),
                        guard(&[self.all[race].continuing(state, fuel)?], fuel)?,
                    ),
                    None => Shape::Nothing,
                }
            }
            Kind::Longest { .. } => {
                // A use that no text leads to is not among its own rivals.
                let Some(runner) = self.runners.get(&terminal).cloned() else {
                    return Ok(LexemeId(terminal.0));
                };
                Shape::Patterns(vec![self.all[race].pattern(&runner, guard, fuel)?.into()])
            }
            Kind::Word { .. } | Kind::FirstMatch { .. } | Kind::Whole => {
                return Ok(LexemeId(terminal.0));
            }
        };
        let lexeme = lexemes.add(Lexeme { shape, ..lexemes.of_terminal(terminal).clone() });
        Ok(*self.lexemes.entry((terminal, race, follow)).or_insert(lexeme))
    }

    fn race(
        &mut self,
        rivals: &Rc<[TerminalId]>,
        lexemes: &Lexemes,
        fuel: &mut Fuel,
    ) -> Result<usize, OutOfFuel> {
        if let Some(&known) = self.by_address.get(&rivals.as_ptr()) {
            return Ok(known);
        }
        fuel.spend(10 * rivals.len())?;
        let index = *self.by_rivals.entry(rivals.clone()).or_insert(self.all.len());
        self.by_address.insert(rivals.as_ptr(), index);
        self.lists.push(rivals.clone());
        if index < self.all.len() {
            return Ok(index);
        }
        let (mut words, mut runners) = (Vec::new(), Vec::new());
        for &terminal in rivals.iter() {
            match &lexemes.terminals[terminal.index()].kind {
                Kind::Word { text, .. } => words.push(text.clone()),
                Kind::Longest { language, is_lazy } => {
                    let runner = self.runners.entry(terminal).or_insert_with(|| {
                        let (dfa, sets) =
                            (language.dfa.clone(), language.dfa.alphabet().sets().collect());
                        Runner { terminal, dfa, is_lazy: *is_lazy, sets }.into()
                    });
                    runners.push(runner.clone());
                }
                Kind::FirstMatch { .. } | Kind::Whole => {}
            }
        }
        words.sort_unstable();
        let started = (0..runners.len()).map(|index| (index, DfaState::START)).collect();
        let start =
            State { words: 0..words.len(), matched: 0, runners: started, has_lazy_match: false };
        // It differs from the first even with no rival at all.
        let over = State { matched: usize::MAX, ..State::default() };
        let (steps, continuing, alphabet) = Default::default();
        self.all.push(Race {
            words,
            runners,
            states: IndexSet::from_iter([over, start]),
            steps,
            continuing,
            alphabet,
        });
        Ok(index)
    }
}

impl Race {
    /// `None` if a lazy rival matches first, or with it.
    fn after_word(&mut self, text: &str, fuel: &mut Fuel) -> Result<Option<usize>, OutOfFuel> {
        let mut state = START;
        for c in text.chars() {
            // Once it is alone nothing more can happen, and a long word is not followed to its end.
            if self.states[state].words.len() <= 1 && self.states[state].runners.is_empty() {
                return Ok(Some(OVER));
            }
            state = self.step(state, c, fuel)?;
            if self.states[state].has_lazy_match {
                return Ok(None);
            }
        }
        Ok(Some(state))
    }

    /// Runs one terminal beside the race. `guard` gives the guard that bars some sets of characters.
    fn pattern(
        &mut self,
        own: &Runner,
        mut guard: impl FnMut(&[&CharSet], &mut Fuel) -> Result<GuardId, OutOfFuel>,
        fuel: &mut Fuel,
    ) -> Result<Pattern, OutOfFuel> {
        let first = ByteSet::first_of(&own.dfa);
        let mut others = self.runners.iter().filter(|it| it.terminal != own.terminal);
        fuel.spend(self.words.len() / 4 + 4 * self.runners.len())?;
        let is_alone = !others.any(|it| ByteSet::first_of(&it.dfa).meets(first))
            && !self.words.iter().any(|word| word.bytes().take(1).any(|it| first.has(it)));
        let (alphabet, start) = match is_alone {
            true => (own.dfa.alphabet().clone().into(), OVER),
            false => (self.alphabet(fuel)?, START),
        };
        let (finer, mut is_plain) = (Alphabet::classes_within(&alphabet, own.dfa.alphabet()), true);
        let (graph, states) = StateGraph::explore(
            alphabet.clone(),
            (DfaState::START, start),
            fuel,
            |&(state, race), edges, fuel| {
                let is_cut = self.states[race].has_lazy_match;
                is_plain &= !is_cut || own.is_lazy && own.dfa.accepts(state);
                for (class, target) in own.dfa.edges(state).filter(|_| !is_cut) {
                    for &class in &finer[class] {
                        let Some(c) = alphabet.chars(class).next() else { continue };
                        edges.push((class, (target, self.step(race, c, fuel)?)));
                    }
                }
                edges.sort_unstable_by_key(|edge| edge.0);
                Ok(())
            },
        )?;
        let mut ends = Vec::with_capacity(states.len());
        for (state, race) in states {
            let State { words, runners, has_lazy_match, .. } = &self.states[race];
            let is_own = words.is_empty()
                && runners.iter().all(|it| self.runners[it.0].terminal == own.terminal);
            let guard = match own.dfa.accepts(state) {
                true if own.is_lazy => Some(GuardId::FREE),
                true if !has_lazy_match => {
                    let mut continuing =
                        Vec::from_iter(own.dfa.edges(state).map(|edge| &own.sets[edge.0]));
                    continuing.push(self.continuing(race, fuel)?);
                    Some(guard(&continuing, fuel)?)
                }
                _ => None,
            };
            ends.push(guard.map(|guard| End { guard, is_own }));
        }
        Ok(Pattern { graph: graph.into(), ends, is_plain })
    }

    fn step(&mut self, from: usize, c: char, fuel: &mut Fuel) -> Result<usize, OutOfFuel> {
        if from == OVER {
            return Ok(OVER);
        }
        if let Some(&known) = self.steps.get(&(from, c)) {
            return Ok(known);
        }
        let State { words, matched, runners, .. } = &self.states[from];
        fuel.spend(20 + 2 * runners.len())?;
        let next = |word: &Text| word[*matched..].chars().next();
        let live = &self.words[words.clone()];
        let [start, end] = [
            live.partition_point(|it| next(it) < Some(c)),
            live.partition_point(|it| next(it) <= Some(c)),
        ];
        let runners = runners
            .iter()
            .filter_map(|&(it, state)| Some((it, self.runners[it].dfa.step(state, c)?)));
        let mut state = State { runners: runners.collect(), ..State::default() };
        if start < end {
            (state.words, state.matched) =
                (words.start + start..words.start + end, matched + c.len_utf8());
        }
        let matches = |&(it, state): &(usize, _)| {
            self.runners[it].is_lazy && self.runners[it].dfa.accepts(state)
        };
        state.has_lazy_match = state.runners.iter().any(matches);
        let to = if state == State::default() { OVER } else { self.states.insert_full(state).0 };
        Ok(*self.steps.entry((from, c)).or_insert(to))
    }

    fn continuing(&mut self, from: usize, fuel: &mut Fuel) -> Result<&CharSet, OutOfFuel> {
        if !self.continuing.contains_key(&from) {
            let State { words, matched, runners, .. } = &self.states[from];
            let next =
                self.words[words.clone()].iter().filter_map(|word| word[*matched..].chars().next());
            let mut sets = Vec::from_iter(next.map(CharSet::only));
            for &(index, state) in runners {
                let Runner { dfa, sets: own, .. } = &*self.runners[index];
                sets.extend(dfa.edges(state).map(|(class, _)| own[class].clone()));
            }
            fuel.spend(sets.iter().map(|set| 2 + set.wide.len()).sum())?;
            self.continuing.insert(from, CharSet::union(sets));
        }
        Ok(&self.continuing[&from])
    }

    /// One that tells apart whatever any rival does.
    fn alphabet(&mut self, fuel: &mut Fuel) -> Result<Rc<Alphabet>, OutOfFuel> {
        if let Some(known) = &self.alphabet {
            return Ok(known.clone());
        }
        fuel.spend(self.words.iter().map(|word| word.len()).sum())?;
        let chars = IndexSet::<char, FxBuildHasher>::from_iter(
            self.words.iter().flat_map(|word| word.chars()),
        );
        let singles = Vec::from_iter(chars.into_iter().map(CharSet::only));
        let sets = singles.iter().chain(self.runners.iter().flat_map(|runner| &runner.sets));
        Ok(self.alphabet.insert(Alphabet::separating(sets, fuel)?.into()).clone())
    }
}
