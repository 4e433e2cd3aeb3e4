//! Counts work against a limit.

use super::Cancellation;
use crate::error::{CompileError, Limit, Location};

/// A compile looks at its cancellation after this much work.
const WORK_PER_LOOK: u64 = 10_000;

/// Work that may still be done. A unit is about 10 ns of computing or 8 bytes of memory kept.
#[derive(Debug)]
pub struct Fuel {
    /// What can be spent before the next look at the cancellation, and the rest.
    at_hand: u64,
    reserve: u64,
    cancellation: Cancellation,
}

/// The [`Fuel`] ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfFuel;

/// For work that has no location of its own. The part that asked for it then gives the error one.
impl From<OutOfFuel> for CompileError {
    fn from(_: OutOfFuel) -> Self {
        Self::LimitExceeded { limit: Limit::CompileWork, at: Location::default() }
    }
}

impl Fuel {
    #[inline]
    pub fn new(units: u64) -> Self {
        Self { at_hand: units, reserve: 0, cancellation: Cancellation::NEVER }
    }

    /// Fuel that soon runs out, for good, once `cancellation` is thrown.
    pub fn cancellable(units: u64, cancellation: &Cancellation) -> Self {
        Self { at_hand: 0, reserve: units, cancellation: cancellation.clone() }
    }

    pub fn left(&self) -> u64 {
        self.at_hand + self.reserve
    }

    #[inline]
    pub fn spend(&mut self, units: usize) -> Result<(), OutOfFuel> {
        match self.at_hand.checked_sub(units as u64) {
            Some(at_hand) => self.at_hand = at_hand,
            None => self.spend_reserve(units as u64)?,
        }
        Ok(())
    }

    #[cold]
    fn spend_reserve(&mut self, units: u64) -> Result<(), OutOfFuel> {
        if self.cancellation.is_cancelled() {
            (self.at_hand, self.reserve) = (0, 0);
        }
        let left = self.left().checked_sub(units).ok_or(OutOfFuel)?;
        self.at_hand = left.min(WORK_PER_LOOK);
        self.reserve = left - self.at_hand;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancellable_fuel_holds_exactly_its_units() {
        let mut fuel = Fuel::cancellable(7 * WORK_PER_LOOK, &Cancellation::new());
        let payments = std::iter::from_fn(|| fuel.spend(7).ok()).count();
        assert_eq!((payments as u64, fuel.left()), (WORK_PER_LOOK, 0));
    }

    #[test]
    fn cancelled_fuel_runs_out_by_its_next_look() {
        let cancellation = Cancellation::new();
        let mut fuel = Fuel::cancellable(u64::MAX, &cancellation);
        assert_eq!(fuel.spend(1), Ok(()));
        cancellation.cancel();
        assert_eq!(fuel.spend(WORK_PER_LOOK as usize + 1), Err(OutOfFuel));
        assert_eq!(fuel.left(), 0);
    }
}
