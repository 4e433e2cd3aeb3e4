//! From an array record to its rule.

use super::choices::{Marking, split};
use super::nodes::Builder;
use super::unique::Demand;
use crate::json::algebra::{Algebra, ArrayRecord, Result, Uniqueness};
use crate::json::automaton::{ArrayRule, Repeats, RuleId};

impl Builder<'_> {
    pub fn add_array(&mut self, record: &ArrayRecord, algebra: &mut Algebra) -> Result<()> {
        let at = algebra.at;
        let repeats = match record.uniqueness {
            Uniqueness::AllDistinct if record.length.max > 1 => Repeats::Forbidden,
            Uniqueness::SomeEqual => Repeats::Required,
            _ => Repeats::Allowed,
        };
        let mut slots = Vec::new();
        for index in 0..=record.prefix.len() {
            let tallies =
                record.counters.iter().enumerate().filter(|(_, counter)| counter.from <= index);
            let wishes: Vec<_> = tallies.map(|(mark, counter)| (counter.item, mark)).collect();
            let cells = split(record.item(index), &wishes, Marking::Exactly, usize::MAX, algebra)?;
            slots.push(self.choices(cells));
        }
        algebra.at = at;
        let counters = record.counters.iter().map(|counter| counter.count).collect();
        if repeats == Repeats::Forbidden && (record.length.min > 1 || !record.counters.is_empty()) {
            self.demands.push(Demand::new(
                RuleId::new(self.automaton.arrays.len()),
                record,
                algebra,
            )?);
        }
        self.automaton.arrays.push(ArrayRule { slots, length: record.length, counters, repeats });
        Ok(())
    }
}
