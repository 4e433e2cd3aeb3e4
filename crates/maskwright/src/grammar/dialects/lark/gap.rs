//! The texts that llguidance takes between two tokens of JSON: whitespace, a separator, whitespace.
//!
//! Each of the three is a lexeme, and whitespace may be left out. Its lexer is greedy and never
//! backs up, so matching the regexes one after another would take too much. With the separator
//! `,|,  ` it refuses `[1, 2]`: after the space it is still within a separator, and has no match.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::lexeme::string::{Dfa, DfaState};
use crate::support::{Fuel, OutOfFuel};

const JSON_WHITESPACE: &str = " \t\n\r";
/// The characters that can come after a gap.
const TOKEN_STARTS: &str = "\"-0123456789tfn[]{}";

/// What it costs to look at a state of the lexer.
const STATE_WORK: usize = 40;

pub struct Gap<'d> {
    pub whitespace: &'d Dfa,
    pub separator: &'d Dfa,
    /// The separator as JSON has it.
    pub mark: char,
}

/// Where the lexer stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Start,
    /// In the first lexeme, which may be whitespace or the separator.
    First {
        whitespace: Option<DfaState>,
        separator: Option<DfaState>,
    },
    Separator(DfaState),
    /// In the whitespace after the separator.
    Trailing(DfaState),
    Failed,
}

enum Lexeme {
    /// Whitespace before the separator, or in a gap that has none.
    Leading,
    Separator,
    Trailing,
}

/// Whether a gap holds its mark. None does before `]`, or after `[`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Absent,
    Present,
}

impl Gap<'_> {
    /// Whether it takes a text, which holds the mark at most once.
    pub fn takes(&self, text: &str) -> bool {
        let mark = if text.contains(self.mark) { Mark::Present } else { Mark::Absent };
        self.can_end(text.chars().fold(State::Start, |state, c| self.step(state, c)), mark)
    }

    /// Whether it takes a line feed and any number of spaces, alone and after the mark.
    pub fn takes_indents(&self, fuel: &mut Fuel) -> Result<bool, OutOfFuel> {
        let marked = self.step(State::Start, self.mark);
        for (before, mark) in [(State::Start, Mark::Absent), (marked, Mark::Present)] {
            let runs = self.runs(self.step(before, '\n'), " ", fuel)?;
            if !runs.keys().all(|&state| self.can_end(state, mark)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The least `n` for which it refuses some gap whose runs of whitespace, alone or on each side
    /// of the mark, are no longer than `n`. It is `u64::MAX` if there is none.
    pub fn shortest_refused_run(&self, fuel: &mut Fuel) -> Result<u64, OutOfFuel> {
        let (mut shortest, mut seen) = (u64::MAX, FxHashSet::default());
        for (state, before) in self.runs(State::Start, JSON_WHITESPACE, fuel)? {
            if !self.can_end(state, Mark::Absent) {
                return Ok(shortest.min(before));
            }
            let marked = self.step(state, self.mark);
            if seen.insert(marked) {
                let mut runs = self.runs(marked, JSON_WHITESPACE, fuel)?.into_iter();
                let refused = runs.find(|&(state, _)| !self.can_end(state, Mark::Present));
                shortest = refused.map_or(shortest, |(_, after)| shortest.min(before.max(after)));
            }
        }
        Ok(shortest)
    }

    /// The states that runs of these characters lead to, each with its shortest run, in that order.
    fn runs(
        &self,
        start: State,
        chars: &str,
        fuel: &mut Fuel,
    ) -> Result<IndexMap<State, u64, FxBuildHasher>, OutOfFuel> {
        let (mut runs, mut done) = (IndexMap::from_iter([(start, 0)]), 0);
        while let Some((&state, &length)) = runs.get_index(done) {
            fuel.spend(STATE_WORK)?;
            chars.chars().for_each(|c| _ = runs.entry(self.step(state, c)).or_insert(length + 1));
            done += 1;
        }
        Ok(runs)
    }

    /// A lexeme ends only where it cannot go on.
    fn step(&self, state: State, c: char) -> State {
        self.within_lexeme(state, c).unwrap_or_else(|| {
            let next = match self.lexeme(state) {
                Some(Lexeme::Leading) => State::Separator(DfaState::START),
                Some(Lexeme::Separator) => State::Trailing(DfaState::START),
                Some(Lexeme::Trailing) | None => State::Failed,
            };
            self.within_lexeme(next, c).unwrap_or(State::Failed)
        })
    }

    fn within_lexeme(&self, state: State, c: char) -> Option<State> {
        match state {
            State::Start => {
                let start = Some(DfaState::START);
                self.within_lexeme(State::First { whitespace: start, separator: start }, c)
            }
            State::First { whitespace, separator } => {
                let whitespace = whitespace.and_then(|it| self.whitespace.step(it, c));
                let separator = separator.and_then(|it| self.separator.step(it, c));
                whitespace.or(separator).map(|_| State::First { whitespace, separator })
            }
            State::Separator(state) => self.separator.step(state, c).map(State::Separator),
            State::Trailing(state) => self.whitespace.step(state, c).map(State::Trailing),
            State::Failed => None,
        }
    }

    /// The lexeme that is complete in this state. A tie counts as none, to be safe.
    fn lexeme(&self, state: State) -> Option<Lexeme> {
        match state {
            State::First { whitespace, separator } => match (
                whitespace.is_some_and(|it| self.whitespace.accepts(it)),
                separator.is_some_and(|it| self.separator.accepts(it)),
            ) {
                (true, false) => Some(Lexeme::Leading),
                (false, true) => Some(Lexeme::Separator),
                _ => None,
            },
            State::Separator(state) => self.separator.accepts(state).then_some(Lexeme::Separator),
            State::Trailing(state) => self.whitespace.accepts(state).then_some(Lexeme::Trailing),
            State::Start | State::Failed => None,
        }
    }

    /// Whether the gap is complete, and its last lexeme would not run on into the next token.
    fn can_end(&self, state: State, mark: Mark) -> bool {
        let is_complete = match self.lexeme(state) {
            Some(Lexeme::Leading) => mark == Mark::Absent,
            Some(Lexeme::Separator | Lexeme::Trailing) => mark == Mark::Present,
            None => state == State::Start,
        };
        is_complete && TOKEN_STARTS.chars().all(|c| self.within_lexeme(state, c).is_none())
    }
}
