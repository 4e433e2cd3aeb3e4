//! Bounds on what one constraint may cost. They count work, never seconds, so that a verdict does
//! not depend on the machine's load.

use std::fmt;

use crate::cancellation::Cancellation;
use crate::json::SourceLimits;

/// A compile looks at its cancellation after this much work.
const WORK_PER_LOOK: u64 = 10_000;

/// How many searches' work one mask or one token may take. What comes from a cache is charged too,
/// so that the verdict does not depend on it.
pub(crate) const SEARCHES_PER_STEP: u64 = 50;

/// What one constraint may cost. Past a limit, the answer is an error that names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in a constraint's text.
    pub source_size: usize,
    /// Levels of JSON nesting in a constraint's text. Raising it needs a larger stack.
    pub source_nesting: usize,
    /// Work to compile a constraint. A unit is about 10 ns, or 8 bytes of memory.
    pub compile_work: u64,
    /// Bytes that a compiled constraint keeps alive.
    pub automaton_memory: usize,
    /// Work for each search that one byte of output needs, in the same units. One mask or
    /// one token may take 50 times as much.
    pub step_work: u64,
    /// Levels of nesting in the output.
    pub output_depth: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_size: 16 << 20,
            source_nesting: 1000,
            compile_work: 50_000_000,
            automaton_memory: 64 << 20,
            step_work: 500_000,
            output_depth: 10_000,
        }
    }
}

impl Limits {
    pub(crate) fn of_source(&self) -> SourceLimits {
        SourceLimits { size: self.source_size, nesting: self.source_nesting }
    }
}

/// A bound that a constraint or an output ran into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in a constraint's text.
    SourceSize,
    /// Levels of nesting in a constraint's text.
    SourceNesting,
    /// Work to compile a constraint.
    CompileWork,
    /// Bytes that a compiled constraint keeps alive.
    AutomatonMemory,
    /// Digits or exponent of one number.
    NumberSize,
    /// Work to decide one byte of output, or one mask.
    StepWork,
    /// Levels of nesting in the output.
    OutputDepth,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SourceSize => "source size",
            Self::SourceNesting => "source nesting",
            Self::CompileWork => "compile work",
            Self::AutomatonMemory => "automaton memory",
            Self::NumberSize => "number size",
            Self::StepWork => "step work",
            Self::OutputDepth => "output depth",
        })
    }
}

/// Why a step fails: by a limit, or else by the constraint.
pub(crate) type Refusal = Option<Limit>;

/// Work that may still be done. A unit is about 10 ns of computing or 8 bytes of memory kept.
#[derive(Debug)]
pub(crate) struct Budget {
    /// What can be spent before the next look at the cancellation, and the rest.
    at_hand: u64,
    reserve: u64,
    cancellation: Cancellation,
}

/// A [`Budget`] ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OverBudget;

impl Budget {
    #[inline]
    pub fn new(units: u64) -> Self {
        Self { at_hand: units, reserve: 0, cancellation: Cancellation::NEVER }
    }

    /// A budget that soon runs out, for good, once `cancellation` is thrown.
    pub fn cancellable(units: u64, cancellation: &Cancellation) -> Self {
        Self { at_hand: 0, reserve: units, cancellation: cancellation.clone() }
    }

    pub fn left(&self) -> u64 {
        self.at_hand + self.reserve
    }

    #[inline]
    pub fn spend(&mut self, units: usize) -> Result<(), OverBudget> {
        match self.at_hand.checked_sub(units as u64) {
            Some(at_hand) => self.at_hand = at_hand,
            None => self.spend_reserve(units as u64)?,
        }
        Ok(())
    }

    #[cold]
    fn spend_reserve(&mut self, units: u64) -> Result<(), OverBudget> {
        if self.cancellation.is_cancelled() {
            (self.at_hand, self.reserve) = (0, 0);
        }
        let left = self.left().checked_sub(units).ok_or(OverBudget)?;
        self.at_hand = left.min(WORK_PER_LOOK);
        self.reserve = left - self.at_hand;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancellable_budget_holds_exactly_its_units() {
        let mut budget = Budget::cancellable(7 * WORK_PER_LOOK, &Cancellation::new());
        let payments = std::iter::from_fn(|| budget.spend(7).ok()).count();
        assert_eq!((payments as u64, budget.left()), (WORK_PER_LOOK, 0));
    }

    #[test]
    fn a_cancelled_budget_runs_out_by_its_next_look() {
        let cancellation = Cancellation::new();
        let mut budget = Budget::cancellable(u64::MAX, &cancellation);
        assert_eq!(budget.spend(1), Ok(()));
        cancellation.cancel();
        assert_eq!(budget.spend(WORK_PER_LOOK as usize + 1), Err(OverBudget));
        assert_eq!(budget.left(), 0);
    }
}
