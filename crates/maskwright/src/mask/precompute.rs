//! Makes the plans of a grammar's patterns and formats before a matcher needs them.

use std::sync::Arc;

use super::Masker;
use super::plan::{Entrance, PlanKey};
use crate::automaton::{Automaton, Partial};
use crate::machine::Machine;
use crate::parser::Terminal;
use crate::text::StringRule;
use crate::workers::Workers;

/// Which states of `pattern` and `format` automata get their masks at compile time, in parallel.
/// The others get them at first use. The masks are the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precompute {
    /// None.
    None,
    /// Those that would be slow at first use, up to this much work. A unit is about 10 ns.
    Budget(u64),
    /// All, as far as the lexeme cache holds them.
    All,
}

/// A state that starts fewer tokens than this is quick enough at first use.
const SLOW_STATE_TOKENS: usize = 8000;

/// Roughly what a plan costs: this many units, and one more for so many tokens that its state starts.
const UNITS_PER_PLAN: usize = 1000;
const TOKENS_PER_UNIT: usize = 20;

/// Under a budget, only this many states from an automaton's start are looked at.
const STATES_LOOKED_AT: usize = 32;

impl Masker {
    pub fn precompute(&self, machine: &Machine, how_much: Precompute, workers: &Workers) {
        let (mut budget, most_states) = match how_much {
            Precompute::None => return,
            Precompute::Budget(units) => (units, STATES_LOOKED_AT),
            Precompute::All => (u64::MAX, usize::MAX),
        };
        let mut room = self.plans.room(&self.tables);
        let mut seen = rustc_hash::FxHashSet::default();
        let mut jobs = Vec::new();
        let patterns = self.patterns(machine);
        for (rule, entrance) in &patterns {
            let key = |state: u32| PlanKey::new(entrance.clone(), rule, state, Partial::None);
            if how_much != Precompute::All && self.plans.has(&key(0)) || !seen.insert(key(0)) {
                continue;
            }
            for state in 0..rule.dfa().states().min(most_states) as u32 {
                let tokens = self.tokens_started(rule, state);
                let is_wanted =
                    how_much == Precompute::All || state == 0 || tokens >= SLOW_STATE_TOKENS;
                if let Some(left) = budget
                    .checked_sub((UNITS_PER_PLAN + tokens / TOKENS_PER_UNIT) as u64)
                    .filter(|_| is_wanted && room > 0)
                {
                    (budget, room) = (left, room - 1);
                    jobs.push((rule, entrance, state));
                }
            }
        }
        workers.for_each(&mut jobs, 1, |&mut (rule, entrance, state)| {
            drop(self.plans.get(entrance.clone(), rule, state, Partial::None, &self.tables))
        });
    }

    /// The automata that need plans, each with its entrance at the start of a token.
    fn patterns<'m>(&self, machine: &'m Machine) -> Vec<(&'m Arc<StringRule>, Entrance)> {
        let opening = self.tables.tries.node(self.tables.string_root()).opening;
        let of_json = |automaton: &'m Automaton| {
            let constrained = automaton.strings.iter().filter(|rule| !rule.is_free);
            constrained.filter_map(move |rule| Some((&rule.language, Entrance::Opening(opening?))))
        };
        let parser = match machine {
            Machine::Anything => return Vec::new(),
            Machine::Json(automaton) => return of_json(automaton).collect(),
            Machine::Grammar(parser) => parser,
        };
        let mut patterns = Vec::new();
        for (id, terminal) in (parser.words.len() as u32..).zip(&parser.others) {
            match terminal {
                Terminal::Pattern { rule, .. } => {
                    let (frontier, follow) =
                        (self.tables.raw_frontier.clone(), parser.follow(id).bytes);
                    patterns.push((rule, Entrance::Raw { frontier, follow }));
                }
                Terminal::Json(automaton) => patterns.extend(of_json(automaton)),
                Terminal::Tokens { .. } => {}
            }
        }
        patterns
    }

    /// How many tokens start with an ASCII character that the state takes.
    fn tokens_started(&self, rule: &StringRule, state: u32) -> usize {
        let tries = &self.tables.tries;
        let edges = tries.edges(tries.node(self.tables.string_root()));
        let taken = edges
            .take_while(|(byte, _)| byte.is_ascii())
            .filter(|&(byte, _)| rule.dfa().step(state, byte.into()).is_some());
        taken.map(|(_, child)| tries.node(child).all().len()).sum()
    }
}
