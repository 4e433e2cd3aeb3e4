//! Makes sure that an array which must have several distinct items cannot run out of values.
//!
//! The choices for an item are disjoint, so one with few values is just a counter with an upper
//! bound. How many values there are depends on other such arrays, so this too is a least fixpoint.

use super::nodes::Builder;
use super::prune::Liveness;
use crate::json::algebra::{Algebra, ArrayRecord, Result, UnlocatedError};
use crate::json::automaton::{ArrayRule, Automaton, EnumerationError, RuleId, ValueEnumerator};
use crate::json::schema::term::LocationId;
use crate::support::{Bits, Count};

/// An array rule with `uniqueItems` and a lower bound that one item does not meet.
pub struct Demand {
    rule: RuleId,
    at: LocationId,
    /// For each slot, how many earlier slots may share a value with it.
    sharers: Vec<usize>,
}

impl Demand {
    pub fn new(rule: RuleId, record: &ArrayRecord, algebra: &mut Algebra) -> Result<Self> {
        algebra.fuel.spend(record.prefix.len() * record.prefix.len())?;
        let at = algebra.at;
        let mut sharers = |index: usize| {
            (0..index)
                .filter(|&other| !algebra.are_disjoint(record.item(index), record.item(other)))
                .count()
        };
        Ok(Self { rule, at, sharers: (0..=record.prefix.len()).map(&mut sharers).collect() })
    }

    /// The rule, with a counter for each choice that can run out. `None` if it then has no value.
    fn meet(
        &self,
        mut rule: ArrayRule,
        children: &Automaton,
        algebra: &mut Algebra,
    ) -> Result<Option<ArrayRule>> {
        algebra.at = self.at;
        if !rule.is_feasible(&rule.start(), |_| true, algebra.fuel)? {
            return Ok(None);
        }
        let tail = rule.slots.len() - 1;
        let most_needed =
            rule.counters.iter().map(|counter| counter.min).fold(rule.length.min, u64::max);
        let last_needed = if rule.counters.is_empty() {
            most_needed - 1
        } else {
            rule.length.max.saturating_sub(1)
        };
        let only_length_binds = rule.counters.is_empty();
        for (index, choices) in
            rule.slots.iter_mut().enumerate().filter(|(index, _)| *index as u64 <= last_needed)
        {
            let own = if index == tail {
                most_needed.saturating_sub(if only_length_binds { tail as u64 } else { 0 })
            } else {
                1
            };
            let needed =
                usize::try_from(own).unwrap_or(usize::MAX).saturating_add(self.sharers[index]);
            for choice in choices {
                algebra.fuel.spend(needed.saturating_mul(100))?;
                let values = match ValueEnumerator::new(children, algebra.fuel)
                    .values(choice.node, needed.saturating_sub(1))
                {
                    Err(EnumerationError::TooMany) => continue,
                    Err(EnumerationError::OutOfFuel) => return Err(UnlocatedError::OutOfFuel),
                    Ok(values) => values.len() as u64,
                };
                if self.sharers[index] > 0 {
                    return Err(UnlocatedError::Unsupported {
                        reason: "under `uniqueItems`, the leading items could use up the few values that a later item needs",
                        hint: "give the positions disjoint values, or more of them",
                    });
                }
                choice.satisfies.insert(rule.counters.len());
                rule.counters.push(Count { min: 0, max: values });
            }
        }
        Ok(rule.is_feasible(&rule.start(), |_| true, algebra.fuel)?.then_some(rule))
    }
}

impl Builder<'_> {
    /// Replaces each rule that has a demand by one that meets it, or by one with no value.
    pub fn meet_demands(&mut self, algebra: &mut Algebra) -> Result<()> {
        let wanted: Vec<ArrayRule> =
            self.demands.iter().map(|demand| self.automaton.array(demand.rule).clone()).collect();
        let mut met: Vec<Option<ArrayRule>> = vec![None; wanted.len()];
        let mut is_settled = wanted.is_empty();
        while !is_settled {
            for ((demand, met), wanted) in self.demands.iter().zip(&met).zip(&wanted) {
                let dead = || ArrayRule { length: Count { min: 1, max: 0 }, ..wanted.clone() };
                self.automaton.arrays[demand.rule.index()] = met.clone().unwrap_or_else(dead);
            }
            algebra.fuel.spend(self.automaton.memory() / 64)?;
            let live = Liveness::of(&self.automaton, algebra.fuel)?;
            let children = live.prune(self.automaton.clone(), &self.closings, algebra.fuel)?;
            let mut next = Vec::new();
            for (demand, mut rule) in self.demands.iter().zip(wanted.iter().cloned()) {
                live.prune_array(&mut rule);
                next.push(demand.meet(rule, &children, algebra)?);
            }
            // Closing an object must never be what leaves an array short of items.
            let unmet =
                wanted.iter().zip(&next).filter(|(_, met)| met.is_none()).map(|(rule, _)| rule);
            is_settled = next == met && !self.reopen_below(unmet);
            met = next;
        }
        Ok(())
    }

    /// Keeps open every object that these arrays' items can hold. Returns whether any was closed.
    fn reopen_below<'r>(&mut self, arrays: impl Iterator<Item = &'r ArrayRule>) -> bool {
        let items = |rule: &ArrayRule| {
            rule.slots.iter().flatten().map(|choice| choice.node).collect::<Vec<_>>()
        };
        let mut stack: Vec<_> = arrays.flat_map(items).collect();
        let (mut seen, mut was_closed) = (Bits::default(), false);
        while let Some(id) = stack.pop() {
            if seen.contains(id.index()) {
                continue;
            }
            seen.insert(id.index());
            let node = self.automaton.node(id);
            stack.extend(node.arrays.iter().flat_map(|rule| items(self.automaton.array(rule))));
            for rule in node.objects.iter() {
                was_closed |= self.closings[rule.index()].take().is_some();
                stack.extend(
                    self.automaton
                        .object(rule)
                        .slots
                        .iter()
                        .flat_map(|slot| &slot.choices)
                        .map(|choice| choice.node),
                );
            }
        }
        was_closed
    }
}
