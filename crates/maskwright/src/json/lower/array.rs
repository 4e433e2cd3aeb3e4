//! From an array record to its rule: a slot for each item of the prefix, and one for all the rest.

use super::choices::{CellOverlap, split};
use super::nodes::Lowering;
use super::unique::DistinctItems;
use crate::json::algebra::{Algebra, ArrayRecord, Result, Uniqueness};
use crate::json::automaton::{ArrayRule, Repeats, RuleId};

impl Lowering<'_> {
    pub fn add_array(&mut self, record: &ArrayRecord, algebra: &mut Algebra) -> Result<()> {
        let at = algebra.at;
        let repeats = match record.uniqueness {
            Uniqueness::AllDistinct if record.length.max > 1 => Repeats::Forbidden,
            Uniqueness::SomeEqual => Repeats::Required,
            _ => Repeats::Allowed,
        };
        let mut slots = Vec::new();
        for index in 0..=record.prefix.len() {
            let counters =
                record.counters.iter().enumerate().filter(|(_, counter)| counter.from <= index);
            let conditions: Vec<_> = counters.map(|(id, counter)| (counter.item, id)).collect();
            let cells = split(
                record.item(index),
                &conditions,
                CellOverlap::Forbidden,
                usize::MAX,
                algebra,
            )?;
            slots.push(self.choices(cells));
        }
        algebra.at = at;
        let counters = record.counters.iter().map(|counter| counter.count).collect();
        if repeats == Repeats::Forbidden && (record.length.min > 1 || !record.counters.is_empty()) {
            let rule = RuleId::new(self.automaton.arrays.len());
            self.distinct_items.push(DistinctItems::new(rule, record, algebra)?);
        }
        self.automaton.arrays.push(ArrayRule { slots, length: record.length, counters, repeats });
        Ok(())
    }
}
