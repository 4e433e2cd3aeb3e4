//! Finds a set of characters that a DFA takes in any order from some state. Most patterns spend
//! their time in such a class, and most tokens lie wholly inside or outside it.
//!
//! ```text
//! ^[a-z]{1,8}-[0-9]+$ at its start   ->   any 8 of a-z are safe, and `-` is an exit
//! ```

use smallvec::{SmallVec, smallvec};

use crate::lexeme::CharEncoding;
use crate::lexeme::string::{Dfa, DfaState};
use crate::mask::tables::chars::{BACKSLASH, CharBits, PLAIN_ASCII, QUOTE, WIDE, blocks, letters};

/// The search stops after this many characters, or this many states.
const MOST_CHARS: u8 = 40;
const MOST_STATES: usize = 100;

/// Most tokens are no longer than this.
const SHORT_TOKEN_CHARS: u8 = 8;

/// From some state, the DFA takes any text of up to `length` of `chars`. `u8::MAX` is no limit.
#[derive(Clone, Copy, PartialEq)]
pub struct SafeChars {
    pub chars: CharBits,
    pub length: u8,
    /// The profile of every state that they lead to.
    pub profile: u32,
    /// The other characters that it may take on the way, with a quote if it may end.
    pub exit_chars: CharBits,
    /// Whether it rejects every longer text of `chars`.
    pub is_final: bool,
}

impl SafeChars {
    /// Whether many tokens are made of them. A walk soon finds those of a keyword, or of whitespace.
    pub fn is_broad(&self) -> bool {
        self.chars.count_ones() > 4 || self.chars & WIDE != 0
    }
}

/// An automaton's edges in terms of [`CharBits`].
pub struct CharEdges<'a> {
    dfa: &'a Dfa,
    /// For each class of characters, the bits that it holds wholly, and those that it touches.
    classes: Vec<(CharBits, CharBits)>,
}

impl<'a> CharEdges<'a> {
    pub fn new(dfa: &'a Dfa, encoding: CharEncoding) -> Self {
        // Its own quote ends a string, so it is never safe.
        let quote = if let CharEncoding::Python(quote) = encoding { 1 << quote } else { 0 };
        let ascii = dfa.ascii_of_classes().map(|ascii| ascii & PLAIN_ASCII);
        let mut classes: Vec<_> = ascii.map(|ascii| (ascii & !quote, ascii)).collect();
        for (bit, first, last) in blocks() {
            let is_whole = dfa.classes_between(first, last).nth(1).is_none();
            for class in dfa.classes_between(first, last) {
                classes[class].0 |= if is_whole { bit } else { 0 };
                classes[class].1 |= bit;
            }
        }
        Self { dfa, classes }
    }

    /// Each state that `state` leads to, with the characters that surely lead there.
    pub fn by_target(&self, state: DfaState) -> SmallVec<[(DfaState, CharBits); 8]> {
        let mut groups = SmallVec::<[(DfaState, CharBits); 8]>::new();
        for (class, target) in self.dfa.edges(state) {
            match groups.iter_mut().find(|group| group.0 == target) {
                Some(group) => group.1 |= self.classes[class].0,
                None => groups.push((target, self.classes[class].0)),
            }
        }
        groups
    }

    /// The safe characters from `start` that include its heaviest edge. Lowercase letters weigh
    /// most, as they do in a vocabulary.
    pub fn safe_chars(&self, start: DfaState, profile: impl Fn(DfaState) -> u32) -> SafeChars {
        let mut groups = self.by_target(start);
        let weight =
            |chars: &CharBits| chars.count_ones() + 8 * (chars & letters('a')).count_ones();
        let (main_target, core) =
            groups.iter().copied().max_by_key(|group| weight(&group.1)).unwrap_or((start, 0));
        let shared = profile(main_target);
        let follow = |chars| self.follow(start, chars, core, shared, &profile);
        groups.retain(|group| profile(group.0) == shared);
        let mut chars = groups.iter().fold(0, |chars, group| chars | group.1);
        let wide = loop {
            match follow(chars) {
                Ok(safe) => break safe,
                Err(fewer) => chars = fewer,
            }
        };
        let enough = if chars & !core & letters('a') == 0 { MOST_CHARS } else { SHORT_TOKEN_CHARS };
        let may_be_longer = chars != core && wide.length < enough;
        let narrow = may_be_longer.then(|| follow(core).ok()).flatten();
        narrow.filter(|narrow| narrow.length > wide.length).unwrap_or(wide)
    }

    /// Follows `chars` breadth first until one of `core` is rejected. If another is rejected first,
    /// the error is the characters that are left, to try again with.
    fn follow(
        &self,
        start: DfaState,
        chars: CharBits,
        core: CharBits,
        shared: u32,
        profile: impl Fn(DfaState) -> u32,
    ) -> Result<SafeChars, CharBits> {
        // An unfinished character may become a safe one or not, so it has to be walked.
        let straddling = if chars & WIDE == 0 { 0 } else { WIDE & !chars };
        let mut safe = SafeChars {
            chars,
            length: 0,
            profile: shared,
            exit_chars: BACKSLASH | straddling,
            is_final: false,
        };
        let mut states: SmallVec<[DfaState; 16]> = smallvec![start];
        let (mut level, mut has_cycle) = (0..1, false);
        while !level.is_empty() {
            let (mut taken_by_all, mut taken_by_any) = (chars, 0);
            for index in level.clone() {
                let mut taken = 0;
                safe.exit_chars |= if self.dfa.accepts(states[index]) { QUOTE } else { 0 };
                for (class, target) in self.dfa.edges(states[index]) {
                    let (whole, touched) = self.classes[class];
                    taken_by_any |= touched;
                    if whole & chars != 0 && profile(target) == shared {
                        taken |= whole;
                        match states.iter().rposition(|&seen| seen == target) {
                            Some(seen) => has_cycle |= seen < level.end,
                            None => states.push(target),
                        }
                    }
                }
                taken_by_all &= taken;
            }
            safe.exit_chars |= taken_by_any & !chars;
            // Stop here rather than drop a lowercase letter that many tokens hold: few tokens are
            // long enough to gain from going on.
            let essential = if core & letters('a') == 0 { core } else { core & letters('a') };
            let kept =
                essential | if safe.length < SHORT_TOKEN_CHARS { 0 } else { chars & letters('a') };
            if kept & !taken_by_all != 0 || safe.length == MOST_CHARS || level.end > MOST_STATES {
                return Ok(SafeChars { is_final: taken_by_any & chars == 0 && !has_cycle, ..safe });
            }
            if taken_by_all != chars {
                return Err(taken_by_all);
            }
            safe.length += 1;
            level = level.end..states.len();
        }
        Ok(SafeChars { length: u8::MAX, ..safe })
    }
}
