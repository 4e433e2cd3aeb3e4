//! A short way to finish a string, in plain characters where there is a choice.

use crate::lexeme::string::{Class, StringRule, bits};

/// The ASCII characters that JSON does not escape, the plainest first.
const PLAIN: [u128; 5] = [
    between('a', 'z'),
    between('0', '9'),
    between('A', 'Z'),
    between('#', '~') & !between('\\', '\\'),
    between(' ', '!'),
];

/// The bytes that a character takes.
type Width = fn(char) -> usize;

const fn between(first: char, last: char) -> u128 {
    (2 << last as u32) - (1 << first as u32)
}

impl StringRule {
    /// The characters of a shortest completion of a viable string.
    pub fn ending(&self, mut state: u32, mut written: u64) -> impl Iterator<Item = char> {
        std::iter::from_fn(move || {
            if self.accepts(state, written) {
                return None;
            }
            let (_, class, target) = self.steps(state, written).min()?;
            (state, written) = (target, written + 1);
            Some(self.plainest(class))
        })
    }

    /// Every character that may come next. Those that lead to an end soonest come first.
    pub fn next_chars(&self, state: u32, written: u64) -> impl Iterator<Item = char> {
        let mut steps = Vec::from_iter(self.steps(state, written));
        steps.sort_unstable();
        steps.into_iter().flat_map(|(_, class, _)| {
            let alphabet = self.dfa().alphabet();
            let ascii = alphabet.classes()[class].ascii;
            let plain = PLAIN.into_iter().flat_map(move |group| bits(ascii & group));
            plain.filter_map(char::from_u32).chain(alphabet.chars(class))
        })
    }

    /// The length of [`Self::ending`] from the start, or a bound on it if it is long.
    pub fn shortest_bytes(&self, width: Width) -> u64 {
        const WORTH_WRITING: u64 = 256;
        match self.earliest_end(0, 0).unwrap_or(0) {
            ..WORTH_WRITING => self.ending(0, 0).map(|c| width(c) as u64).sum(),
            chars => chars.saturating_mul(self.widest(width)),
        }
    }

    /// A bound on the length of any [`Self::ending`].
    pub fn longest_ending(&self, width: Width) -> u64 {
        let (dfa, length) = (self.dfa(), self.length());
        if length.min > 0 {
            // Past the minimum, a shortest text visits no state twice.
            let chars = length.min.saturating_add(dfa.states() as u64 - 1).min(length.max);
            return chars.saturating_mul(self.widest(width));
        }
        let mut states = Vec::from_iter(0..dfa.states() as u32);
        states.sort_unstable_by_key(|&state| dfa.reach(state).shortest);
        let mut bytes = vec![0; states.len()];
        for state in states.into_iter().filter(|&state| !dfa.accepts(state)) {
            if let Some((_, class, target)) = self.steps(state, 0).min() {
                bytes[state as usize] = width(self.plainest(class)) as u64 + bytes[target as usize];
            }
        }
        bytes.into_iter().max().unwrap_or(0)
    }

    /// The viable classes, each with its rank and its target.
    fn steps(&self, state: u32, written: u64) -> impl Iterator<Item = ((u64, usize), usize, u32)> {
        let classes = self.dfa().alphabet().classes();
        self.dfa().edges(state).filter_map(move |(class, target)| {
            let end = self.earliest_end(target, written.saturating_add(1))?;
            Some(((end, plainness(&classes[class])), class, target))
        })
    }

    fn plainest(&self, class: usize) -> char {
        let Class { ascii, first, .. } = self.dfa().alphabet().classes()[class];
        let plain = PLAIN.iter().map(|group| ascii & group).find(|&plain| plain != 0);
        char::from_u32(plain.map_or(first, u128::trailing_zeros)).unwrap_or_default()
    }

    /// The most bytes of a character that an ending can pick.
    fn widest(&self, width: Width) -> u64 {
        let dfa = self.dfa();
        let classes = dfa.alphabet().classes();
        let mut widest = 1;
        for state in 0..dfa.states() as u32 {
            let is_plain = |class: usize| plainness(&classes[class]) < PLAIN.len();
            let has_plain_twin = |target| dfa.edges(state).any(|(c, t)| t == target && is_plain(c));
            let wide = dfa.edges(state).filter(|&(c, t)| !is_plain(c) && !has_plain_twin(t));
            widest =
                wide.map(|(class, _)| width(self.plainest(class)) as u64).fold(widest, u64::max);
        }
        widest
    }
}

fn plainness(class: &Class) -> usize {
    let group = PLAIN.iter().position(|group| class.ascii & group != 0);
    group.unwrap_or(PLAIN.len() + usize::from(class.ascii != 0))
}
