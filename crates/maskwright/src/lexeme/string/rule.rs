//! A language prepared for writing one character at a time without dead ends.
//!
//! The automaton and the length can each allow a character that together they do not: `^(ab)+$`
//! with at most 5 characters must refuse a third `a`. So a step is viable only if its state accepts
//! some text whose length still fits. Under a maximum alone the shortest text decides that. A
//! minimum needs the exact [`Lengths`].

use std::fmt;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::charset::CharSet;
use super::dfa::{Dfa, DfaState, ENDLESS};
use super::language::Language;
use super::lengths::Lengths;
use crate::support::{Count, Fuel, OutOfFuel};

/// A language that is not empty. Its methods take a state of its automaton, and the number of
/// characters `written` on the way there.
#[derive(Clone, Debug)]
pub struct StringRule {
    dfa: Arc<Dfa>,
    length: Count,
    is_endless: bool,
    /// Present when the minimum binds.
    exact: Option<Box<Lengths>>,
}

impl StringRule {
    /// `None` if no string fits.
    pub fn new(language: &Language, fuel: &mut Fuel) -> Result<Option<Self>, OutOfFuel> {
        let Language { dfa, mut length } = language.clone();
        let remaining = dfa.remaining(DfaState::START);
        let longest =
            if remaining.longest == ENDLESS { u64::MAX } else { remaining.longest.into() };
        if dfa.is_empty()
            || length.and(Count { min: remaining.shortest.into(), max: longest }).is_empty()
        {
            return Ok(None);
        }
        if length.min <= u64::from(remaining.shortest) {
            length.min = 0;
        }
        if length.max >= longest {
            length.max = u64::MAX;
        }
        let exact = if length.min > 0 { Some(Box::new(Lengths::new(&dfa, fuel)?)) } else { None };
        let is_endless = length.max == u64::MAX
            && dfa.all_states().all(|state| dfa.remaining(state).longest == ENDLESS);
        let rule = Self { dfa, length, is_endless, exact };
        Ok(rule.viable(DfaState::START, 0).then_some(rule))
    }

    /// The rule of its automaton alone.
    pub fn of_any_length(&self) -> Self {
        Self { dfa: self.dfa.clone(), length: Count::ANY, is_endless: false, exact: None }
    }

    /// Whether any characters may always follow.
    #[inline]
    pub fn is_free_text(&self) -> bool {
        self.is_endless && self.dfa.is_any()
    }

    /// The most by which a string that must reach its least length may have to pass it.
    pub fn widest_stride(&self) -> u64 {
        self.exact.as_ref().map_or(0, |lengths| lengths.widest_stride() - 1)
    }

    pub fn dfa(&self) -> &Arc<Dfa> {
        &self.dfa
    }

    /// The bounds that the automaton does not already imply.
    pub fn length(&self) -> Count {
        self.length
    }

    /// The length of the shortest string.
    pub fn shortest(&self) -> u64 {
        self.earliest_end(DfaState::START, 0).unwrap_or(u64::MAX)
    }

    /// Whether every viable prefix has endless completions.
    pub fn is_endless(&self) -> bool {
        self.is_endless
    }

    /// Bytes held, the automaton's included.
    pub fn memory(&self) -> usize {
        let exact =
            self.exact.as_ref().map_or(0, |lengths| size_of::<Lengths>() + lengths.heap_bytes());
        size_of::<Self>() + self.dfa.memory() + exact
    }

    /// Whether the string can still be completed.
    #[inline]
    pub fn viable(&self, state: DfaState, written: u64) -> bool {
        self.earliest_end(state, written).is_some()
    }

    /// Whether the string can end here.
    #[inline]
    pub fn accepts(&self, state: DfaState, written: u64) -> bool {
        self.dfa.accepts(state) && self.length.contains(written)
    }

    /// A state's *profile*: a number, below the count of states, that is shared by states which are
    /// viable at the same lengths. A mask can then apply the length once for each profile. It
    /// depends only on the automaton and on [`Self::profiles_are_exact`].
    #[inline]
    pub fn profile(&self, state: DfaState) -> u32 {
        match &self.exact {
            Some(lengths) => lengths.profile(state),
            None => self.dfa.remaining(state).shortest,
        }
    }

    /// Whether a profile stands for all the lengths that a state accepts, or just the shortest.
    pub fn profiles_are_exact(&self) -> bool {
        self.exact.is_some()
    }

    #[inline]
    pub fn viable_profile(&self, profile: u32, written: u64) -> bool {
        self.earliest_end_of_profile(profile, written).is_some()
    }

    /// True only if the profile is viable after each of `first..=last` characters. It may miss a
    /// case where the range starts below the minimum and the profile's lengths have wide gaps.
    pub fn viable_throughout(&self, profile: u32, first: u64, last: u64) -> bool {
        let Count { min, max } = self.length;
        match &self.exact {
            Some(lengths) if first < min.min(last) => {
                let cannot_skip_the_range = lengths.stride(profile) - 1 <= max - min;
                cannot_skip_the_range
                    && self.viable_profile(profile, first)
                    && self.viable_profile(profile, last)
            }
            _ => self.viable_profile(profile, last),
        }
    }

    /// Whether the string has more than `n` completions.
    pub fn has_more_than(
        &self,
        state: DfaState,
        mut written: u64,
        n: u64,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        if !self.viable(state, written) {
            return Ok(false);
        }
        if self.length.max == u64::MAX && self.dfa.remaining(state).longest == ENDLESS {
            return Ok(true);
        }
        // Count the viable suffixes of each length in turn. Each has a completion of its own, so
        // the answer is known as soon as there are enough of them.
        let classes = self.dfa.alphabet().classes();
        let mut open: SmallVec<[(DfaState, u128); 8]> = smallvec![(state, 1)];
        let mut complete = 0;
        while !open.is_empty() {
            if complete + open.iter().map(|&(_, ways)| ways).sum::<u128>() > n.into() {
                return Ok(true);
            }
            fuel.spend(open.len().saturating_mul(2 + classes.len()))?;
            for (state, ways) in std::mem::take(&mut open) {
                complete += if self.accepts(state, written) { ways } else { 0 };
                let edges = self.viable_edges(state, written);
                open.extend(
                    edges.map(|(class, target)| (target, ways * u128::from(classes[class].size))),
                );
            }
            open.sort_unstable();
            open.dedup_by(|later, kept| {
                kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
                later.0 == kept.0
            });
            written = written.saturating_add(1);
        }
        Ok(false)
    }

    /// Distinct suffixes that complete the string: all of them, or `at_most` if there are more.
    pub fn completions(
        &self,
        state: DfaState,
        mut written: u64,
        at_most: usize,
        fuel: &mut Fuel,
    ) -> Result<Vec<String>, OutOfFuel> {
        // Grow suffixes breadth first until there are enough, and then finish each one.
        let alphabet = self.dfa.alphabet();
        let mut complete = Vec::new();
        let mut open = Vec::from_iter(self.viable(state, written).then(|| (state, String::new())));
        while !open.is_empty() && complete.len() + open.len() < at_most {
            for (state, mut suffix) in std::mem::take(&mut open) {
                fuel.spend(4 + alphabet.classes().len())?;
                if self.accepts(state, written) {
                    fuel.spend(4 + suffix.len() / 8)?;
                    complete.push(suffix.clone());
                }
                let mut steps = (self.viable_edges(state, written))
                    .flat_map(|(class, target)| alphabet.chars(class).map(move |c| (c, target)))
                    .take(at_most.saturating_sub(complete.len() + open.len()))
                    .peekable();
                while let Some((c, target)) = steps.next() {
                    // The last step takes the suffix itself, so a long run is not copied at each
                    // step.
                    let mut longer = if steps.peek().is_some() {
                        fuel.spend(8 + suffix.len() / 8)?;
                        suffix.clone()
                    } else {
                        std::mem::take(&mut suffix)
                    };
                    longer.push(c);
                    open.push((target, longer));
                }
            }
            written = written.saturating_add(1);
        }
        complete.truncate(at_most);
        open.truncate(at_most - complete.len());
        for (state, mut suffix) in open {
            for c in self.completion(state, written) {
                fuel.spend(2 + alphabet.classes().len())?;
                suffix.push(c);
            }
            complete.push(suffix);
        }
        Ok(complete)
    }

    fn viable_edges(
        &self,
        state: DfaState,
        written: u64,
    ) -> impl Iterator<Item = (usize, DfaState)> {
        self.dfa
            .edges(state)
            .filter(move |&(_, target)| self.viable(target, written.saturating_add(1)))
    }

    /// The least length at which the string can end.
    #[inline]
    pub fn earliest_end(&self, state: DfaState, written: u64) -> Option<u64> {
        if written < self.length.min {
            return self.earliest_end_of_profile(self.profile(state), written);
        }
        self.end_after(written, self.dfa.remaining(state).shortest.into())
    }

    #[inline]
    fn earliest_end_of_profile(&self, profile: u32, written: u64) -> Option<u64> {
        let more = match &self.exact {
            Some(lengths) => lengths.at_least(profile, self.length.min.saturating_sub(written))?,
            None => profile.into(),
        };
        self.end_after(written, more)
    }

    #[inline]
    fn end_after(&self, written: u64, more: u64) -> Option<u64> {
        Some(written.saturating_add(more)).filter(|&end| end <= self.length.max)
    }
}

/// As in `2 states from [0-9], length 0..=7`: the automaton's size and its first characters.
impl fmt::Display for StringRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dfa.is_any() {
            f.write_str("any text")?;
        } else {
            let sets = Vec::from_iter(self.dfa.alphabet().sets());
            let edges = self.dfa.edges(DfaState::START);
            let first = CharSet::union(edges.map(|(class, _)| sets[class].clone()));
            let plural = if self.dfa.states() == 1 { "" } else { "s" };
            write!(f, "{} state{plural} from {first}", self.dfa.states())?;
        }
        if self.length == Count::ANY { Ok(()) } else { write!(f, ", length {}", self.length) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::lexeme::string::language::tests::{fuel, language};

    fn rule(pattern: &str, min: u64, max: u64) -> Option<StringRule> {
        let Language { dfa, length } = language(pattern);
        StringRule::new(
            &Language { dfa, length: length.and(Count { min, max }) },
            &mut Fuel::new(10_000),
        )
        .unwrap()
    }

    fn state_after(dfa: &Dfa, text: &str) -> Option<DfaState> {
        text.chars().try_fold(DfaState::START, |state, c| dfa.step(state, c))
    }

    #[test]
    fn agrees_with_trying_every_string() {
        const LONGEST: u64 = 9;
        let spell = |code: u32| {
            (0..code.ilog2()).map(|bit| if code >> bit & 1 == 1 { 'b' } else { 'a' }).collect()
        };
        let strings: Vec<String> = (1..2 << LONGEST).map(spell).collect();
        for pattern in [
            "^(ab)+$",
            "^a*b$",
            "^(aaa|bbbbb)*$",
            "^(a(aa)*|b(bbb)*)$",
            "^(a|bbbb|ab{6})?$",
            "^[ab]*ab$",
        ] {
            for (min, max) in (0..=LONGEST).flat_map(|max| (0..=max).map(move |min| (min, max))) {
                let language = Language { length: Count { min, max }, ..language(pattern) };
                let valid: Vec<_> = strings.iter().filter(|text| language.matches(text)).collect();
                let rule = rule(pattern, min, max);
                assert_eq!(rule.is_none(), valid.is_empty(), "{pattern} {min} {max}");
                let Some(rule) = rule else { continue };
                for prefix in &strings[..127] {
                    let suffixes =
                        valid.iter().filter_map(|text| text.strip_prefix(prefix)).collect();
                    if let Some(state) = state_after(rule.dfa(), prefix) {
                        check_position(&rule, state, prefix.len() as u64, &suffixes);
                    }
                }
            }
        }
    }

    fn check_position(rule: &StringRule, state: DfaState, written: u64, suffixes: &BTreeSet<&str>) {
        let profile = rule.profile(state);
        assert_eq!(rule.viable(state, written), !suffixes.is_empty());
        assert_eq!(rule.viable_profile(profile, written), !suffixes.is_empty());
        assert_eq!(rule.accepts(state, written), suffixes.contains(""));
        for last in written..written + 6 {
            let is_true = (written..=last).all(|written| rule.viable(state, written));
            assert!(is_true || !rule.viable_throughout(profile, written, last));
        }
        for n in [0, 1, 3, suffixes.len().saturating_sub(1), suffixes.len(), suffixes.len() + 1] {
            assert_eq!(
                rule.has_more_than(state, written, n as u64, &mut fuel()),
                Ok(suffixes.len() > n)
            );
            let found = rule.completions(state, written, n, &mut fuel()).unwrap();
            let distinct: BTreeSet<_> = found.iter().map(String::as_str).collect();
            assert_eq!([found.len(), distinct.len()], [n.min(suffixes.len()); 2]);
            assert!(distinct.is_subset(suffixes));
        }
    }

    #[test]
    fn prints_on_one_line() {
        let printed = |pattern, min, max| rule(pattern, min, max).unwrap().to_string();
        assert_eq!(printed("", 2, u64::MAX), "any text, length 2..");
        assert_eq!(printed(r"^[\d\né]+$", 0, 7), r"2 states from [\n0-9…], length 0..=7");
    }

    #[test]
    fn implied_bounds_are_dropped() {
        assert_eq!(rule("^ab?c$", 2, 3).unwrap().length(), Count::ANY);
        assert_eq!(rule("^a+$", 1, 7).unwrap().length(), Count { min: 0, max: 7 });
    }

    #[test]
    fn huge_bounds_are_not_unrolled() {
        const BILLION: u64 = 1_000_000_000;
        assert!(rule("^(abc)*$", BILLION, BILLION + 1).is_none());
        assert!(rule("^(abc)*$", BILLION, BILLION + 2).is_some());
        let any = rule("", BILLION, BILLION).unwrap();
        assert!(any.viable_throughout(any.profile(DfaState::START), 0, BILLION));
        assert_eq!(any.has_more_than(DfaState::START, 0, u64::MAX, &mut Fuel::new(100)), Ok(true));
        assert_eq!(any.completions(DfaState::START, 0, 1, &mut Fuel::new(1000)), Err(OutOfFuel));
    }

    #[test]
    fn counts_scalar_values() {
        let one_char = rule("", 1, 1).unwrap();
        assert_eq!(one_char.has_more_than(DfaState::START, 0, 1_112_063, &mut fuel()), Ok(true));
        assert_eq!(one_char.has_more_than(DfaState::START, 0, 1_112_064, &mut fuel()), Ok(false));
        let across_the_gap = rule(r"^[\uD7FF-\uE000]$", 0, 1).unwrap();
        assert_eq!(
            across_the_gap.completions(DfaState::START, 0, 9, &mut fuel()).unwrap(),
            ["\u{D7FF}", "\u{E000}"]
        );
    }

    #[test]
    fn completions_leave_loops() {
        let found =
            rule("^[ab]*c$", 0, u64::MAX).unwrap().completions(DfaState::START, 0, 3, &mut fuel());
        assert_eq!(found.unwrap(), ["ac", "bc", "c"]);
    }
}
