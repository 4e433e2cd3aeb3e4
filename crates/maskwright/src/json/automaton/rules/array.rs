//! Which items an array may still take, so that its length and its counters can all be met.
//!
//! A *counter* counts the items that satisfy a condition, as `contains` does.
//!
//! ```text
//! "maxItems": 2, "contains": {"const": 1}    after `[5,` the counter is 0, so only 1 may come
//! ```

use rustc_hash::FxHashSet;

use super::{Registers, SlotChoice, SlotChoices};
use crate::support::{Bits, Count, Fuel, OutOfFuel};

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayRule {
    /// The choices for each leading item, then for all later ones. Those of one slot are disjoint.
    pub slots: Vec<SlotChoices>,
    pub length: Count,
    /// The bounds on each counter.
    pub counters: Vec<Count>,
    pub repeats: Repeats,
}

/// Whether two items may be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Repeats {
    #[default]
    Allowed,
    Forbidden,
    /// Only for rules that can always take two more equal items.
    Required,
}

/// The bit of [`Registers::satisfied`] that records a repeat.
const REPEATED: usize = 0;

impl ArrayRule {
    pub fn start(&self) -> Registers {
        Registers { counters: vec![0; self.counters.len()].into(), ..Registers::default() }
    }

    /// Whether no search is needed: only the length decides how the array can go on.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.counters.is_empty()
    }

    pub fn prefix_len(&self) -> u64 {
        self.slots.len() as u64 - 1
    }

    /// The choices for the next item, whether or not the counters can be met after them.
    #[inline]
    pub fn choices(&self, registers: &Registers) -> &[SlotChoice] {
        if registers.count >= self.length.max {
            return &[];
        }
        &self.slots[registers.count.min(self.prefix_len()) as usize]
    }

    /// The registers after one more item, which counts for the counters in `satisfies`.
    #[inline]
    pub fn after(&self, registers: &Registers, satisfies: &Bits, is_repeat: bool) -> Registers {
        let mut next = self.after_many(registers, satisfies, 1);
        if is_repeat {
            self.note_repeat(&mut next);
        }
        next
    }

    #[inline]
    pub fn note_repeat(&self, registers: &mut Registers) {
        if self.repeats == Repeats::Required {
            registers.satisfied.insert(REPEATED);
        }
    }

    pub fn can_close(&self, registers: &Registers) -> bool {
        self.is_met(registers)
            && (self.repeats != Repeats::Required || registers.satisfied.contains(REPEATED))
    }

    /// Whether some further items complete the array, by a depth-first search. Only choices that
    /// `is_live` passes count.
    pub fn is_feasible(
        &self,
        registers: &Registers,
        is_live: impl Fn(&SlotChoice) -> bool,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        let mut trials = vec![registers.clone()];
        let mut tried = FxHashSet::default();
        while let Some(trial) = trials.pop() {
            fuel.spend(10 + self.counters.len())?;
            if self.is_hopeless(&trial) || !tried.insert(trial.clone()) {
                continue;
            }
            if self.is_met(&trial) {
                return Ok(true);
            }
            let in_tail = trial.count >= self.prefix_len();
            // Items after the prefix can be reordered, so it is enough to fill one counter at a
            // time.
            let missing =
                self.shortfalls(&trial).enumerate().find(|&(_, missing)| missing > 0 && in_tail);
            for choice in self.choices(&trial).iter().filter(|choice| is_live(choice)) {
                fuel.spend(10)?;
                if missing.is_some_and(|(counter, _)| !choice.satisfies.contains(counter)) {
                    continue;
                }
                trials.push(self.after_many(&trial, &choice.satisfies, 1));
                if in_tail {
                    let leap = missing
                        .map_or_else(|| self.length.min - trial.count, |(_, missing)| missing);
                    trials.push(self.after_many(&trial, &choice.satisfies, leap));
                }
            }
        }
        Ok(false)
    }

    pub fn memory(&self) -> usize {
        let choices = self.slots.iter().map(|slot| 1 + slot.len()).sum::<usize>();
        size_of::<Self>() + choices * size_of::<SlotChoice>()
    }

    /// A count with no upper bound stops at the last value that matters, so that more states are
    /// equal.
    #[inline]
    fn after_many(&self, registers: &Registers, satisfies: &Bits, items: u64) -> Registers {
        let add = |count: u64, range: Count, settled: u64| match range.max {
            u64::MAX => count.saturating_add(items).min(settled),
            _ => count.saturating_add(items),
        };
        let mut next = registers.clone();
        next.count = add(next.count, self.length, self.length.min.max(self.prefix_len()));
        for index in satisfies.iter() {
            let counter = self.counters[index];
            next.counters[index] = add(next.counters[index], counter, counter.min);
        }
        next
    }

    /// How far each counter is below its minimum.
    fn shortfalls(&self, registers: &Registers) -> impl Iterator<Item = u64> {
        let counters = self.counters.iter().zip(&registers.counters);
        counters.map(|(bounds, &count)| bounds.min.saturating_sub(count))
    }

    fn is_met(&self, registers: &Registers) -> bool {
        registers.count >= self.length.min && self.shortfalls(registers).all(|missing| missing == 0)
    }

    fn is_hopeless(&self, registers: &Registers) -> bool {
        let Some(room) = self.length.max.checked_sub(registers.count) else {
            return true;
        };
        self.shortfalls(registers).any(|missing| missing > room)
            || self.counters.iter().zip(&registers.counters).any(|(counter, &n)| n > counter.max)
    }
}
