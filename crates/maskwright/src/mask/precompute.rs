//! Builds the lexeme masks of a grammar's patterns and formats at compile time, in parallel, so
//! that no decoding step has to wait for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashSet;

use super::Masker;
use super::lexeme_mask::{EntryPoint, LexemeMaskKey};
use crate::grammar::parser::{Terminal, TerminalId};
use crate::json::automaton::Automaton;
use crate::lexeme::string::{DfaState, StringRule};
use crate::lexeme::{CharEncoding, PartialChar};
use crate::machine::Machine;
use crate::support::{Cancellation, Workers, saturate};

/// Which states of `pattern` and `format` automata get their masks at compile time, in parallel.
/// The others get them at first use. The masks are the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precompute {
    /// None.
    None,
    /// Those that would be slow at first use, until this much work is done. A unit is about 10 ns.
    Budget(u64),
    /// All, as far as the lexeme cache holds them.
    All,
}

/// A state that accepts the first character of fewer tokens than this is quick enough at first use.
const SLOW_STATE_TOKENS: usize = 8000;

/// What a lexeme mask costs: this many units, and so many for each trie node that it tries.
const UNITS_PER_MASK: u64 = 1000;
const UNITS_PER_NODE: u64 = 2;

/// Under a budget, only this many states from an automaton's start are looked at.
const STATES_LOOKED_AT: usize = 32;

impl Masker {
    pub fn precompute(
        &self,
        machine: &Machine,
        how_much: Precompute,
        workers: &Workers,
        cancellation: &Cancellation,
    ) {
        let (budget, most_states) = match how_much {
            Precompute::None => return,
            Precompute::Budget(units) => (units, STATES_LOOKED_AT),
            Precompute::All => (u64::MAX, usize::MAX),
        };
        let is_all = how_much == Precompute::All;
        let (patterns, mut seen) = (self.patterns(machine), FxHashSet::default());
        let new_patterns = patterns.iter().filter(|(rule, entry_point)| {
            let key =
                LexemeMaskKey::new(entry_point.clone(), rule, DfaState::START, PartialChar::None);
            (is_all || !self.lexeme_masks.has(&key)) && seen.insert(key)
        });
        let jobs = new_patterns.flat_map(|(rule, entry_point)| {
            let states = rule.dfa().all_states().take(most_states);
            let is_wanted = move |&state: &DfaState| {
                is_all
                    || state == DfaState::START
                    || self.tokens_started(rule, state) >= SLOW_STATE_TOKENS
            };
            states.filter(is_wanted).map(move |state| (rule, entry_point, state))
        });
        let most = saturate(budget / UNITS_PER_MASK);
        let mut jobs = Vec::from_iter(jobs.take(most.min(self.lexeme_masks.room())));
        let spent = AtomicU64::new(0);
        workers.for_each(&mut jobs, 1, |&mut (rule, entry_point, state)| {
            if spent.load(Relaxed) < budget && !cancellation.is_cancelled() {
                let mask =
                    self.lexeme_masks.get(entry_point.clone(), rule, state, PartialChar::None);
                spent.fetch_add(UNITS_PER_MASK + UNITS_PER_NODE * mask.work as u64, Relaxed);
            }
        });
    }

    /// The machine's patterns, each with the entry point at which a token starts inside it.
    fn patterns<'m>(&self, machine: &'m Machine) -> Vec<(&'m Arc<StringRule>, EntryPoint)> {
        let string_entry = self.tables.tries.node(self.tables.string_root()).string_entry;
        let of_json = |automaton: &'m Automaton| {
            let constrained = automaton.strings.iter().filter(|rule| !rule.is_free);
            constrained
                .filter_map(move |rule| Some((&rule.language, EntryPoint::String(string_entry?))))
        };
        let parser = match machine {
            Machine::Anything => return Vec::new(),
            Machine::Json(automaton) => return of_json(automaton).collect(),
            Machine::Grammar(parser) => parser,
        };
        let mut patterns = Vec::new();
        for (id, terminal) in (parser.words.len() as u32..).zip(&parser.others) {
            match terminal {
                Terminal::Pattern { rule, .. } if rule.dfa().is_sparse() => {}
                Terminal::Pattern { rule, .. } => {
                    let (starts, follow) =
                        (self.tables.raw_start.clone(), parser.follow(TerminalId(id)).bytes);
                    patterns.push((
                        rule,
                        EntryPoint::Terminal { starts, follow, encoding: CharEncoding::Raw },
                    ));
                }
                Terminal::Json(automaton) => patterns.extend(of_json(automaton)),
                Terminal::Styled(_) | Terminal::Tokens { .. } => {}
            }
        }
        patterns
    }

    /// How many tokens start with an ASCII character that the state takes.
    fn tokens_started(&self, rule: &StringRule, state: DfaState) -> usize {
        let tries = &self.tables.tries;
        let edges = tries.edges(tries.node(self.tables.string_root()));
        let taken = edges
            .take_while(|(byte, _)| byte.is_ascii())
            .filter(|&(byte, _)| rule.dfa().step(state, byte.into()).is_some());
        taken.map(|(_, child)| tries.node(child).all().len()).sum()
    }
}
