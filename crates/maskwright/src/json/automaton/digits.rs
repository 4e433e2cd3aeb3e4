//! A number being read for all of its goals at once.

use std::sync::Arc;

use smallvec::SmallVec;

use super::found::Found;
use super::frame::Goal;
use super::value::Value;
use super::{Automaton, Context, RuleId};
use crate::error::Limit;
use crate::json::kinds::Kinds;
use crate::lexeme::number::{Decimal, NumberRule, Numeral};
use crate::support::Weigh;

#[derive(Clone, Debug)]
pub struct Digits {
    pub numeral: Numeral,
    pub rules: SmallVec<[RuleId; 4]>,
    /// The sorted numbers that each rule must avoid, if any must.
    pub(super) taken: Option<Arc<[Vec<Decimal>]>>,
    is_recorded: bool,
}

impl Digits {
    /// The state before a number's first byte.
    pub(super) fn new(goals: &[Goal], is_recorded: bool, cx: &mut Context) -> Option<Self> {
        let automaton = cx.automaton;
        let rules_of = |goal: &Goal| automaton.node(goal.node).numbers.clone();
        let rules: SmallVec<_> = goals.iter().flat_map(rules_of).collect();
        if rules.is_empty() {
            return None;
        }
        let taken = goals.iter().any(|goal| !goal.taken.is_empty()).then(|| {
            cx.note_history();
            goals.iter().flat_map(|goal| rules_of(goal).map(|_| taken_numbers(goal))).collect()
        });
        let keep_digits =
            is_recorded || rules.iter().any(|&rule| automaton.number(rule).needs_digits());
        Some(Self { numeral: Numeral::new(keep_digits), rules, taken, is_recorded })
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
        self.each(cx.automaton).any(|(rule, taken)| rule.viable(&next, taken)).then_some(next)
    }

    /// Bit `d` is set when digit `d` may follow `numeral`.
    #[inline]
    pub fn next_digits(&self, numeral: &Numeral, automaton: &Automaton) -> u16 {
        self.each(automaton)
            .fold(0, |digits, (rule, taken)| digits | rule.next_digits(numeral, taken))
    }

    /// Whether any `count` digits, or fewer, may follow `numeral`.
    #[inline]
    pub fn takes_any_digits(&self, numeral: &Numeral, count: u32, automaton: &Automaton) -> bool {
        self.each(automaton).any(|(rule, taken)| rule.takes_any_digits(numeral, count, taken.len()))
    }

    /// What the number tells its container, if it may end here.
    pub(super) fn finish(
        &self,
        numeral: &Numeral,
        automaton: &Automaton,
    ) -> Option<Found<'static>> {
        let mut found = Found { kind: Kinds::NUMBER, ..Found::default() };
        if numeral.is_complete() {
            let verdicts = self.each(automaton).map(|(rule, taken)| rule.accepts(numeral, taken));
            found.rules.extend(
                self.rules.iter().zip(verdicts).filter(|(_, ok)| *ok).map(|(&rule, _)| rule),
            );
            found.rules.sort_unstable();
            found.value = self.is_recorded.then(|| Value::Number(numeral.value()));
        }
        (!found.rules.is_empty()).then_some(found)
    }

    pub(super) fn with(&self, numeral: Numeral) -> Self {
        let rules = SmallVec::from_slice(&self.rules);
        Self { numeral, rules, taken: self.taken.clone(), is_recorded: self.is_recorded }
    }

    #[inline]
    pub fn each<'a>(
        &'a self,
        automaton: &'a Automaton,
    ) -> impl Iterator<Item = (&'a NumberRule, &'a [Decimal])> {
        let taken = |index: usize| self.taken.as_ref().map_or(&[][..], |taken| &taken[index]);
        self.rules
            .iter()
            .enumerate()
            .map(move |(index, &rule)| (automaton.number(rule), taken(index)))
    }
}

impl Weigh for Digits {
    fn bytes(&self) -> usize {
        size_of_val(&*self.rules)
    }
}

fn taken_numbers(goal: &Goal) -> Vec<Decimal> {
    let number = |value: &Value| match value {
        Value::Number(number) => Some(number.clone()),
        _ => None,
    };
    let mut numbers: Vec<_> = goal.taken.iter().filter_map(number).collect();
    numbers.sort();
    numbers.dedup();
    numbers
}
