//! Reads a number for all the rules that it may satisfy.
//!
//! All the rules share one [`Numeral`], the text so far. Methods take that as an argument, so that
//! the mask code can try many numerals without copying the reader.

use std::sync::Arc;

use smallvec::SmallVec;

use super::finished::FinishedValue;
use super::stack::Candidate;
use super::value::Value;
use super::{Automaton, Context, RuleId};
use crate::error::Limit;
use crate::json::kinds::Kinds;
use crate::lexeme::number::{Decimal, NumberRule, Numeral};
use crate::support::Weigh;

#[derive(Clone, Debug)]
pub struct NumberReader {
    pub numeral: Numeral,
    /// The candidates' rules. None is dropped on the way: each judges the whole numeral anew.
    pub rules: SmallVec<[RuleId; 4]>,
    /// For each rule, the sorted numbers that `uniqueItems` excludes. `None` if no candidate
    /// excludes any value.
    pub(super) excluded: Option<Arc<[Vec<Decimal>]>>,
    /// Whether the container needs the value itself.
    is_recorded: bool,
}

impl NumberReader {
    /// The state before a number's first byte.
    pub(super) fn new(
        candidates: &[Candidate],
        is_recorded: bool,
        cx: &mut Context,
    ) -> Option<Self> {
        let automaton = cx.automaton;
        let rules_of = |candidate: &Candidate| automaton.node(candidate.node).numbers.iter();
        let rules: SmallVec<_> = candidates.iter().flat_map(rules_of).collect();
        if rules.is_empty() {
            return None;
        }
        let excluded =
            candidates.iter().any(|candidate| !candidate.excluded.is_empty()).then(|| {
                cx.note_earlier();
                candidates
                    .iter()
                    .flat_map(|candidate| rules_of(candidate).map(|_| excluded_numbers(candidate)))
                    .collect()
            });
        let keep_digits =
            is_recorded || rules.iter().any(|&rule| automaton.number(rule).needs_digits());
        Some(Self { numeral: Numeral::new(keep_digits), rules, excluded, is_recorded })
    }

    /// `numeral` with one more byte, whatever the rules say.
    #[inline]
    pub fn append(numeral: &Numeral, byte: u8, cx: &mut Context) -> Option<Numeral> {
        let next = numeral.push(byte)?;
        if next.is_oversized() { cx.exceed(Limit::NumberSize) } else { Some(next) }
    }

    /// `numeral` with one more byte, if some rule can still be satisfied.
    #[inline]
    pub(super) fn push(&self, numeral: &Numeral, byte: u8, cx: &mut Context) -> Option<Numeral> {
        let next = Self::append(numeral, byte, cx)?;
        self.each(cx.automaton).any(|(rule, excluded)| rule.viable(&next, excluded)).then_some(next)
    }

    /// Bit `d` is set when digit `d` may follow `numeral`.
    #[inline]
    pub fn next_digits(&self, numeral: &Numeral, automaton: &Automaton) -> u16 {
        self.each(automaton)
            .fold(0, |digits, (rule, excluded)| digits | rule.next_digits(numeral, excluded))
    }

    /// Whether any `count` digits, or fewer, may follow `numeral`.
    #[inline]
    pub fn takes_any_digits(&self, numeral: &Numeral, count: u32, automaton: &Automaton) -> bool {
        self.each(automaton)
            .any(|(rule, excluded)| rule.takes_any_digits(numeral, count, excluded.len()))
    }

    /// What the number tells its container, if it may end here.
    pub(super) fn finish(
        &self,
        numeral: &Numeral,
        automaton: &Automaton,
    ) -> Option<FinishedValue<'static>> {
        let mut finished = FinishedValue { kind: Kinds::NUMBER, ..FinishedValue::default() };
        if numeral.is_complete() {
            let verdicts =
                self.each(automaton).map(|(rule, excluded)| rule.accepts(numeral, excluded));
            finished.rules.extend(
                self.rules.iter().zip(verdicts).filter(|(_, ok)| *ok).map(|(&rule, _)| rule),
            );
            finished.rules.sort_unstable();
            finished.value = self.is_recorded.then(|| Value::Number(numeral.value()));
        }
        (!finished.rules.is_empty()).then_some(finished)
    }

    pub(super) fn with(&self, numeral: Numeral) -> Self {
        let rules = SmallVec::from_slice(&self.rules);
        Self { numeral, rules, excluded: self.excluded.clone(), is_recorded: self.is_recorded }
    }

    /// Each rule, with the numbers that it must avoid.
    #[inline]
    pub fn each<'a>(
        &'a self,
        automaton: &'a Automaton,
    ) -> impl Iterator<Item = (&'a NumberRule, &'a [Decimal])> {
        let excluded =
            |index: usize| self.excluded.as_ref().map_or(&[][..], |excluded| &excluded[index]);
        self.rules
            .iter()
            .enumerate()
            .map(move |(index, &rule)| (automaton.number(rule), excluded(index)))
    }
}

impl Weigh for NumberReader {
    fn bytes(&self) -> usize {
        size_of_val(&*self.rules)
    }
}

fn excluded_numbers(candidate: &Candidate) -> Vec<Decimal> {
    let mut numbers: Vec<_> =
        candidate.excluded.iter().filter_map(Value::as_number).cloned().collect();
    numbers.sort();
    numbers.dedup();
    numbers
}
