//! Bounds on the length of a string's shortest completion.

use crate::lexeme::string::{DfaState, StringRule};

/// The bytes that a character takes.
type Width = fn(char) -> usize;

impl StringRule {
    /// The length of [`Self::completion`] from the start, or a bound on it if it is long.
    pub fn shortest_bytes(&self, width: Width) -> u64 {
        const WORTH_WRITING: u64 = 256;
        match self.earliest_end(DfaState::START, 0).unwrap_or(0) {
            ..WORTH_WRITING => self.completion(DfaState::START, 0).map(|c| width(c) as u64).sum(),
            chars => chars.saturating_mul(self.widest(width)),
        }
    }

    /// A bound on the length of any [`Self::completion`].
    pub fn longest_completion(&self, width: Width) -> u64 {
        let (dfa, length) = (self.dfa(), self.length());
        if length.min > 0 {
            // Past the minimum, a shortest text visits no state twice.
            let chars = length.min.saturating_add(dfa.states() as u64 - 1).min(length.max);
            return chars.saturating_mul(self.widest(width));
        }
        let mut states = Vec::from_iter(dfa.all_states());
        states.sort_unstable_by_key(|&state| dfa.remaining(state).shortest);
        let mut bytes = vec![0; states.len()];
        for state in states.into_iter().filter(|&state| !dfa.accepts(state)) {
            if let Some((_, class, target)) = self.steps(state, 0).min() {
                bytes[state.index()] = width(self.plainest(class)) as u64 + bytes[target.index()];
            }
        }
        bytes.into_iter().max().unwrap_or(0)
    }

    /// The most bytes of a character that a completion can pick.
    fn widest(&self, width: Width) -> u64 {
        let dfa = self.dfa();
        let mut widest = 1;
        for state in dfa.all_states() {
            let has_plain_twin =
                |target| dfa.edges(state).any(|(c, t)| t == target && self.is_plain(c));
            let wide = dfa.edges(state).filter(|&(c, t)| !self.is_plain(c) && !has_plain_twin(t));
            widest =
                wide.map(|(class, _)| width(self.plainest(class)) as u64).fold(widest, u64::max);
        }
        widest
    }
}
