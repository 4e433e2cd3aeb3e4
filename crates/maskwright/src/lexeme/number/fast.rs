//! The fast path of the search for a member: a set's intervals as machine integers.
//!
//! A magnitude is an order and a *rank*, which sorts digit strings. Twice the first 38 digits is
//! the rank of a number that ends there, and the odd rank above it stands for all that go on. So
//! longer numerals and exclusive bounds compare exactly too.
//!
//! ```text
//! 250 is order 3, rank 2 * 25000..0      the text `25` can reach the ranks below 2 * 26000..0
//! ```
//!
//! A step that is a power of ten only limits how far the last nonzero digit may lie from the first,
//! so for such sets the answers are exact. With other steps the intervals can still say no, can say
//! yes where the digits leave too many values to miss every member, and settle most of the rest by
//! one remainder.

use smallvec::SmallVec;

use super::interval::{Cut, Edge, Interval};
use super::numeral::{HEAD_DIGITS, POWERS_OF_TEN};
use super::{Decimal, FAR, NumberSet, Numeral, Orders};

#[derive(Clone, Debug)]
pub struct FastSet {
    /// The magnitudes of the positive and of the negative pieces, in ascending order.
    sides: [SmallVec<[FastInterval; 1]>; 2],
    /// No member has a nonzero digit below this place.
    pub finest_place: i64,
    /// Within an interval, a window as wide as one unit of this place holds a member.
    dense_place: i64,
    /// Whether every number in an interval that keeps to `finest_place` is a member.
    pub is_exact: bool,
    /// The step in units of `finest_place`, if it is small and the set avoids no other.
    small_step: Option<u64>,
}

/// The least and the greatest magnitude of a piece.
#[derive(Clone, Copy, Debug)]
pub struct FastInterval {
    pub low: Magnitude,
    pub high: Magnitude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Magnitude {
    pub order: i64,
    pub rank: u128,
}

/// The ranks of all digit strings that begin alike.
#[derive(Clone, Copy)]
pub struct Ranks {
    pub first: u128,
    pub last: u128,
}

/// Whether a set has some member, as far as machine integers can tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FastAnswer {
    Yes,
    No,
    Unknown,
}

impl FastSet {
    /// `None` if the end of a piece has more digits than a rank holds.
    pub fn new(set: &NumberSet) -> Option<Self> {
        let unit = set.step.as_ref().map(|step| Decimal::power_of_ten(step.place()));
        let mut sides = [SmallVec::new(), SmallVec::new()];
        for piece in set.pieces(&Interval::ALL) {
            for (side, negative) in sides.iter_mut().zip([false, true]) {
                let magnitudes = round_up_start(piece.magnitudes(negative), unit.as_ref());
                if !magnitudes.is_empty() {
                    side.push(FastInterval::new(&magnitudes, unit.as_ref())?);
                }
            }
        }
        sides[1].reverse();

        // Three doublings are less than a factor of ten.
        let sparse_places = set.sparseness().div_ceil(3) as i64;
        let step_places = |step: &Decimal| step.order() - i64::from(step.is_power_of_ten());
        Some(Self {
            sides,
            finest_place: unit.as_ref().map_or(-FAR, Decimal::place),
            dense_place: set.step.as_ref().map_or(-FAR, step_places) + sparse_places,
            is_exact: set.step == unit && set.avoided_steps.is_empty(),
            small_step: set
                .step
                .as_ref()
                .filter(|_| set.avoided_steps.is_empty())
                .and_then(|step| step.digits()?.try_into().ok()),
        })
    }

    /// False only if no member has one of `ranks`, one of `orders`, the numeral's sign and at least
    /// `significant` digits. Exact intervals make no mistake the other way either.
    #[inline]
    pub fn meet(&self, numeral: &Numeral, ranks: Ranks, significant: u16, orders: &Orders) -> bool {
        let least = (self.finest_place + i64::from(significant)).max(*orders.start());
        self.find(numeral, ranks.last, ranks.first, least, *orders.end())
    }

    /// True only if the numeral's digits, however they go on to `length` digits, begin more than
    /// `taken` members that have one of `orders` and the numeral's sign.
    #[inline]
    pub fn cover(&self, numeral: &Numeral, length: i64, orders: &Orders, taken: usize) -> bool {
        let ranks = Ranks::extending(numeral);
        let spare_places = taken.checked_ilog10().map_or(0, |log| log + 1);
        let least = (self.dense_place + length + i64::from(spare_places)).max(*orders.start());
        self.find(numeral, ranks.first, ranks.last, least, *orders.end())
    }

    /// Settles by one remainder whether a member has `ranks` and one of `orders`, given that they
    /// [`meet`](Self::meet) an interval. The highest order decides, as ten times a multiple is one
    /// too.
    pub fn divide(&self, numeral: &Numeral, ranks: Ranks, orders: &Orders) -> FastAnswer {
        let ([interval], Some(step)) = (self.side(numeral), self.small_step) else {
            return FastAnswer::Unknown;
        };
        let order =
            (interval.high.order - i64::from(ranks.first > interval.high.rank)).min(*orders.end());
        let places = order - self.finest_place;
        if numeral.is_zero() || !(0..HEAD_DIGITS as i64).contains(&places) {
            return FastAnswer::Unknown;
        }
        let unit = POWERS_OF_TEN[HEAD_DIGITS - places as usize];
        let remainder = numeral.head / unit % u128::from(step);
        let units_to_multiple = if remainder == 0 { 0 } else { u128::from(step) - remainder };
        if units_to_multiple.saturating_mul(2 * unit) > ranks.last - ranks.first {
            return FastAnswer::No;
        }
        let multiple = Magnitude { order, rank: ranks.first + units_to_multiple * 2 * unit };
        let is_inside = interval.low <= multiple && multiple <= interval.high;
        if is_inside { FastAnswer::Yes } else { FastAnswer::Unknown }
    }

    /// The interval of a side that has only one, if that tells the members exactly.
    pub fn only_interval(&self, numeral: &Numeral) -> Option<&FastInterval> {
        match self.side(numeral) {
            [interval] if self.is_exact => Some(interval),
            _ => None,
        }
    }

    #[inline]
    fn side(&self, numeral: &Numeral) -> &[FastInterval] {
        &self.sides[usize::from(numeral.is_negative)]
    }

    /// Whether, at one order from `order` to `last_order`, some interval begins at or before the
    /// rank `begun` and ends at or after the rank `lasting`.
    #[inline]
    fn find(
        &self,
        numeral: &Numeral,
        begun: u128,
        lasting: u128,
        mut order: i64,
        last_order: i64,
    ) -> bool {
        let first_order =
            |interval: &FastInterval| interval.low.order + i64::from(begun < interval.low.rank);
        let mut intervals = self.side(numeral);
        // Intervals and orders leapfrog: each round skips the intervals that end before this
        // order's window, and then the orders whose window comes before the next interval.
        while intervals.len() > 1 && order <= last_order {
            let end = Magnitude { order, rank: lasting };
            intervals = &intervals[intervals.partition_point(|interval| interval.high < end)..];
            match intervals.first().map(first_order) {
                Some(later) if later > order => order = later,
                found => return found.is_some(),
            }
        }
        intervals.first().is_some_and(|interval| {
            let final_order = interval.high.order - i64::from(lasting > interval.high.rank);
            order.max(first_order(interval)) <= last_order.min(final_order)
        })
    }
}

/// Starts a piece at a multiple of `unit`, so that a window that holds its start holds a member.
fn round_up_start(mut piece: Interval, unit: Option<&Decimal>) -> Interval {
    if let Some(unit) = unit.filter(|_| !piece.is_empty()) {
        let is_from_zero = piece.from.value().is_some_and(Decimal::is_zero);
        let first = if is_from_zero { Some(unit.clone()) } else { piece.from.next_multiple(unit) };
        piece.from = first.map_or(Cut::Top, |first| Cut::At(first, Edge::Below));
    }
    piece
}

impl FastInterval {
    fn new(piece: &Interval, unit: Option<&Decimal>) -> Option<Self> {
        let low = match &piece.from {
            // A bound that every nonzero candidate passes would only tell numerals apart in keys.
            Cut::At(value, edge) if !value.is_zero() && Some(value) != unit => {
                let at = Magnitude::new(value)?;
                Magnitude { rank: at.rank + u128::from(*edge == Edge::Above), ..at }
            }
            _ => Magnitude { order: -FAR, rank: 0 },
        };
        let high = match &piece.to {
            Cut::At(value, edge) => {
                let at = Magnitude::new(value)?;
                Magnitude { rank: at.rank - u128::from(*edge == Edge::Below), ..at }
            }
            _ => Magnitude { order: FAR, rank: u128::MAX },
        };
        Some(Self { low, high })
    }
}

impl Magnitude {
    fn new(value: &Decimal) -> Option<Self> {
        let padding = POWERS_OF_TEN[HEAD_DIGITS.checked_sub(value.length())?];
        Some(Self { order: value.order(), rank: 2 * value.digits()? * padding })
    }
}

impl Ranks {
    /// The rank of the numeral's digits as they stand.
    #[inline]
    pub fn exactly(numeral: &Numeral) -> Self {
        let rank = 2 * numeral.head + u128::from(numeral.long.is_some());
        Self { first: rank, last: rank }
    }

    /// The ranks of the numeral's digits followed by any others.
    #[inline]
    pub fn extending(numeral: &Numeral) -> Self {
        let width = POWERS_OF_TEN[HEAD_DIGITS.saturating_sub(numeral.length.into())];
        let first = if numeral.is_zero() {
            2 * POWERS_OF_TEN[HEAD_DIGITS - 1]
        } else {
            Self::exactly(numeral).first
        };
        Self { first, last: 2 * (numeral.head + width) - 1 }
    }
}
