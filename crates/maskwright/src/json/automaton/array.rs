//! Which items an array may still take, so that its length and its counters can all be met.

use rustc_hash::FxHashSet;

use super::{Choice, Choices, Progress};
use crate::support::{Bits, Count, Fuel, OutOfFuel};

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayRule {
    /// The choices for each leading item, then for all later ones. Those of one slot are disjoint.
    pub slots: Vec<Choices>,
    pub length: Count,
    /// How many items may carry each mark.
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

/// The mark of [`Progress`] that records a repeat.
const REPEATED: usize = 0;

impl ArrayRule {
    pub fn start(&self) -> Progress {
        Progress { tallies: vec![0; self.counters.len()].into(), ..Progress::default() }
    }

    pub fn prefix_len(&self) -> u64 {
        self.slots.len() as u64 - 1
    }

    /// The choices for the next item, whether or not the counters can be met after them.
    #[inline]
    pub fn choices(&self, progress: &Progress) -> &[Choice] {
        if progress.count >= self.length.max {
            return &[];
        }
        &self.slots[progress.count.min(self.prefix_len()) as usize]
    }

    /// The progress after one more item, which carries `marks`.
    #[inline]
    pub fn after(&self, progress: &Progress, marks: &Bits, is_repeat: bool) -> Progress {
        let mut next = self.after_many(progress, marks, 1);
        if is_repeat {
            self.note_repeat(&mut next);
        }
        next
    }

    #[inline]
    pub fn note_repeat(&self, progress: &mut Progress) {
        if self.repeats == Repeats::Required {
            progress.marks.insert(REPEATED);
        }
    }

    pub fn can_close(&self, progress: &Progress) -> bool {
        self.is_met(progress)
            && (self.repeats != Repeats::Required || progress.marks.contains(REPEATED))
    }

    /// Whether some further items complete the array. Only choices that `is_live` passes count.
    pub fn is_feasible(
        &self,
        progress: &Progress,
        is_live: impl Fn(&Choice) -> bool,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        let mut trials = vec![progress.clone()];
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
            // Tail items can be reordered, so it is enough to serve one lack at a time.
            let lack = self.lacks(&trial).enumerate().find(|&(_, lack)| lack > 0 && in_tail);
            for choice in self.choices(&trial).iter().filter(|choice| is_live(choice)) {
                fuel.spend(10)?;
                if lack.is_some_and(|(counter, _)| !choice.marks.contains(counter)) {
                    continue;
                }
                trials.push(self.after_many(&trial, &choice.marks, 1));
                if in_tail {
                    let leap = lack.map_or_else(|| self.length.min - trial.count, |(_, lack)| lack);
                    trials.push(self.after_many(&trial, &choice.marks, leap));
                }
            }
        }
        Ok(false)
    }

    pub fn memory(&self) -> usize {
        let choices = self.slots.iter().map(|slot| 1 + slot.len()).sum::<usize>();
        size_of::<Self>() + choices * size_of::<Choice>()
    }

    #[inline]
    fn after_many(&self, progress: &Progress, marks: &Bits, items: u64) -> Progress {
        let add = |count: u64, range: Count, settled: u64| match range.max {
            u64::MAX => count.saturating_add(items).min(settled),
            _ => count.saturating_add(items),
        };
        let mut next = progress.clone();
        next.count = add(next.count, self.length, self.length.min.max(self.prefix_len()));
        for mark in marks.iter() {
            let counter = self.counters[mark];
            next.tallies[mark] = add(next.tallies[mark], counter, counter.min);
        }
        next
    }

    fn lacks(&self, progress: &Progress) -> impl Iterator<Item = u64> {
        let counters = self.counters.iter().zip(&progress.tallies);
        counters.map(|(counter, &tally)| counter.min.saturating_sub(tally))
    }

    fn is_met(&self, progress: &Progress) -> bool {
        progress.count >= self.length.min && self.lacks(progress).all(|lack| lack == 0)
    }

    fn is_hopeless(&self, progress: &Progress) -> bool {
        let Some(room) = self.length.max.checked_sub(progress.count) else {
            return true;
        };
        self.lacks(progress).any(|lack| lack > room)
            || self.counters.iter().zip(&progress.tallies).any(|(counter, &n)| n > counter.max)
    }
}
