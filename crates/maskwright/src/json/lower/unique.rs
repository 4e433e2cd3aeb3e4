//! Makes sure that an array which must have several distinct items cannot run out of values.
//!
//! The choices for an item are disjoint, so one with few values is just a counter with an upper bound.
//!
//! ```text
//! {"items": {"type": "boolean"}, "uniqueItems": true, "minItems": 3}
//!
//! at most 2 items are booleans, so the rule has no value
//! ```

use crate::json::algebra::{Algebra, ArrayRecord, Result, UnlocatedError};
use crate::json::automaton::{ArrayRule, Automaton, EnumerationError, RuleId, ValueEnumerator};
use crate::json::schema::term::LocationId;
use crate::support::{Count, saturate};

/// An array rule with `uniqueItems` and a lower bound that one item does not meet.
pub struct DistinctItems {
    pub rule: RuleId,
    at: LocationId,
    /// For each slot, how many earlier slots may share a value with it.
    overlapping: Vec<usize>,
}

impl DistinctItems {
    pub fn new(rule: RuleId, record: &ArrayRecord, algebra: &mut Algebra) -> Result<Self> {
        algebra.fuel.spend(record.prefix.len().saturating_pow(2))?;
        let at = algebra.at;
        let mut overlapping = |index: usize| {
            let earlier = (0..index).map(|other| record.item(other));
            earlier.filter(|&other| !algebra.are_disjoint(record.item(index), other)).count()
        };
        Ok(Self {
            rule,
            at,
            overlapping: (0..=record.prefix.len()).map(&mut overlapping).collect(),
        })
    }

    /// The rule, with a counter for each choice that can run out. `None` if it then has no value.
    pub fn with_counters(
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
        let last_needed =
            if rule.is_plain() { most_needed - 1 } else { rule.length.max.saturating_sub(1) };
        let only_length_binds = rule.is_plain();
        for (index, choices) in
            rule.slots.iter_mut().enumerate().filter(|(index, _)| *index as u64 <= last_needed)
        {
            let own = if index == tail {
                most_needed.saturating_sub(if only_length_binds { tail as u64 } else { 0 })
            } else {
                1
            };
            let needed = saturate(own).saturating_add(self.overlapping[index]);
            for choice in choices {
                algebra.fuel.spend(needed.saturating_mul(100))?;
                let values = match ValueEnumerator::new(children, algebra.fuel)
                    .values(choice.node, needed.saturating_sub(1))
                {
                    Err(EnumerationError::TooMany) => continue,
                    Err(EnumerationError::OutOfFuel) => return Err(UnlocatedError::OutOfFuel),
                    Ok(values) => values.len() as u64,
                };
                if self.overlapping[index] > 0 {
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
