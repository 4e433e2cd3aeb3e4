//! A short way to finish a string, in plain characters where there is a choice.

use super::alphabet::CharClass;
use super::{DfaState, StringRule, bits};

/// The ASCII characters that JSON does not escape, the plainest first.
const PLAIN: [u128; 5] = [
    between('a', 'z'),
    between('0', '9'),
    between('A', 'Z'),
    between('#', '~') & !between('\\', '\\'),
    between(' ', '!'),
];

const fn between(first: char, last: char) -> u128 {
    (2 << last as u32) - (1 << first as u32)
}

impl StringRule {
    /// The characters of a shortest completion of a viable string.
    pub fn completion(&self, state: DfaState, written: u64) -> impl Iterator<Item = char> {
        self.shortest_path(state, written).map(|class| self.plainest(class))
    }

    /// Their classes.
    pub fn shortest_path(
        &self,
        mut state: DfaState,
        mut written: u64,
    ) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            if self.accepts(state, written) {
                return None;
            }
            let (_, class, target) = self.steps(state, written).min()?;
            (state, written) = (target, written + 1);
            Some(class)
        })
    }

    /// Every character that may come next. Those that lead to an end soonest come first.
    pub fn next_chars(&self, state: DfaState, written: u64) -> impl Iterator<Item = char> {
        let mut steps = Vec::from_iter(self.steps(state, written));
        steps.sort_unstable();
        steps.into_iter().flat_map(|(_, class, _)| {
            let alphabet = self.dfa().alphabet();
            let ascii = alphabet.classes()[class].ascii;
            let plain = PLAIN.into_iter().flat_map(move |group| bits(ascii & group));
            plain.filter_map(char::from_u32).chain(alphabet.chars(class))
        })
    }

    /// The viable classes, each with its rank and its target.
    pub fn steps(
        &self,
        state: DfaState,
        written: u64,
    ) -> impl Iterator<Item = ((u64, usize), usize, DfaState)> {
        let classes = self.dfa().alphabet().classes();
        self.dfa().edges(state).filter_map(move |(class, target)| {
            let end = self.earliest_end(target, written.saturating_add(1))?;
            Some(((end, plainness(&classes[class])), class, target))
        })
    }

    /// The character that a completion takes from a class.
    pub fn plainest(&self, class: usize) -> char {
        let CharClass { ascii, first, .. } = self.dfa().alphabet().classes()[class];
        let plain = PLAIN.iter().map(|group| ascii & group).find(|&plain| plain != 0);
        char::from_u32(plain.map_or(first, u128::trailing_zeros)).unwrap_or_default()
    }

    /// Whether a class has an ASCII character that JSON does not escape.
    pub fn is_plain(&self, class: usize) -> bool {
        plainness(&self.dfa().alphabet().classes()[class]) < PLAIN.len()
    }
}

fn plainness(class: &CharClass) -> usize {
    let group = PLAIN.iter().position(|group| class.ascii & group != 0);
    group.unwrap_or(PLAIN.len() + usize::from(class.ascii != 0))
}
