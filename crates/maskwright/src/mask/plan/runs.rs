//! Finds a set of characters that a string's automaton survives in any order. Most patterns spend
//! their time in such a run, and most tokens lie wholly inside or outside it.

use smallvec::{SmallVec, smallvec};

use crate::lexeme::string::Dfa;
use crate::mask::tables::chars::{BACKSLASH, Chars, PLAIN_ASCII, QUOTE, WIDE, blocks, letters};

/// A run is followed for this many characters, and through this many states, at most.
const LONGEST_RUN: u8 = 40;
const MOST_STATES: usize = 100;

/// Most tokens are no longer than this.
const SHORT_RUN: u8 = 8;

/// From some state, the automaton survives any `length` of `chars`.
#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub chars: Chars,
    pub length: u8,
    /// The profile of every state that they lead to.
    pub profile: u32,
    /// The other characters that it may take on the way, with a quote if it may end.
    pub exits: Chars,
    /// Whether it survives no more than `length` of `chars`.
    pub is_final: bool,
}

/// An automaton's edges in terms of [`Chars`].
pub struct Edges<'a> {
    dfa: &'a Dfa,
    /// For each class of characters, the bits that it holds wholly, and those that it touches.
    classes: Vec<(Chars, Chars)>,
}

impl<'a> Edges<'a> {
    pub fn new(dfa: &'a Dfa) -> Self {
        let ascii = dfa.ascii_of_classes().map(|ascii| ascii & PLAIN_ASCII);
        let mut classes: Vec<_> = ascii.map(|ascii| (ascii, ascii)).collect();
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
    pub fn by_target(&self, state: u32) -> SmallVec<[(u32, Chars); 8]> {
        let mut groups = SmallVec::<[(u32, Chars); 8]>::new();
        for (class, target) in self.dfa.edges(state) {
            match groups.iter_mut().find(|group| group.0 == target) {
                Some(group) => group.1 |= self.classes[class].0,
                None => groups.push((target, self.classes[class].0)),
            }
        }
        groups
    }

    /// The longest run from `start` that includes its weightiest edge. Letters weigh most, as they
    /// do in a vocabulary.
    pub fn run(&self, start: u32, profile: impl Fn(u32) -> u32) -> Run {
        let mut groups = self.by_target(start);
        let weight = |chars: &Chars| chars.count_ones() + 8 * (chars & letters('a')).count_ones();
        let (heart, core) =
            groups.iter().copied().max_by_key(|group| weight(&group.1)).unwrap_or((start, 0));
        let shared = profile(heart);
        let follow = |chars| self.follow(start, chars, core, shared, &profile);
        groups.retain(|group| profile(group.0) == shared);
        let mut chars = groups.iter().fold(0, |chars, group| chars | group.1);
        let wide = loop {
            match follow(chars) {
                Ok(run) => break run,
                Err(fewer) => chars = fewer,
            }
        };
        let enough = if chars & !core & letters('a') == 0 { LONGEST_RUN } else { SHORT_RUN };
        let may_be_longer = chars != core && wide.length < enough;
        let narrow = may_be_longer.then(|| follow(core).ok()).flatten();
        narrow.filter(|narrow| narrow.length > wide.length).unwrap_or(wide)
    }

    /// Follows `chars` breadth first until `core` fails. If others fail first, returns the rest.
    fn follow(
        &self,
        start: u32,
        chars: Chars,
        core: Chars,
        shared: u32,
        profile: impl Fn(u32) -> u32,
    ) -> Result<Run, Chars> {
        // An unfinished character may straddle the run's edge, and live on by the part inside.
        let straddling = if chars & WIDE == 0 { 0 } else { WIDE & !chars };
        let mut run = Run {
            chars,
            length: 0,
            profile: shared,
            exits: BACKSLASH | straddling,
            is_final: false,
        };
        let mut states: SmallVec<[u32; 16]> = smallvec![start];
        let (mut level, mut has_cycle) = (0..1, false);
        while !level.is_empty() {
            let (mut taken_by_all, mut taken_by_any) = (chars, 0);
            for index in level.clone() {
                let mut taken = 0;
                run.exits |= if self.dfa.accepts(states[index]) { QUOTE } else { 0 };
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
            run.exits |= taken_by_any & !chars;
            // Most tokens have any given small letter somewhere, and few are long.
            let essential = if core & letters('a') == 0 { core } else { core & letters('a') };
            let kept = essential | if run.length < SHORT_RUN { 0 } else { chars & letters('a') };
            if kept & !taken_by_all != 0 || run.length == LONGEST_RUN || level.end > MOST_STATES {
                return Ok(Run { is_final: taken_by_any & chars == 0 && !has_cycle, ..run });
            }
            if taken_by_all != chars {
                return Err(taken_by_all);
            }
            run.length += 1;
            level = level.end..states.len();
        }
        Ok(Run { length: u8::MAX, ..run })
    }
}
