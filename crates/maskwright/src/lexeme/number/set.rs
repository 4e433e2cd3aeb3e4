//! The numbers that one conjunction of keywords allows.
//!
//! A set is a union of intervals, its *pieces*, of which only the multiples of a step count. The
//! pieces are the points of an `enum`, or what the excluded values leave of a range.
//!
//! ```text
//! minimum 0, maximum 10, multipleOf 2, not 4  -->  pieces [0, 4) and (4, 10], step 2
//! ```

use std::sync::Arc;

use dashu_int::IBig;

use super::Decimal;
use super::interval::{Cut, Edge, Interval};
use crate::support::{Fuel, OutOfFuel};

/// The most digits that a common multiple of steps may have, and the highest order.
const MAX_STEP_DIGITS: usize = 2_000;
/// The most steps that a set may avoid. It bounds the runs of multiples that a search passes over.
const MAX_AVOIDED_STEPS: usize = 64;

/// A non-empty set of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NumberSet {
    pub range: Interval,
    /// Every member is a multiple of this. A list has the place of its finest digit here.
    pub step: Option<Decimal>,
    /// No member is a multiple of any of these. Sorted; none divides `step`.
    pub avoided_steps: Vec<Decimal>,
    /// Stretches of the range that are left out, sorted by both of their ends.
    pub gaps: Vec<Interval>,
    /// The only candidates, sorted. A list has no gaps and avoids no steps.
    pub list: Option<Arc<[Decimal]>>,
    pub(super) bare_digits: BareDigits,
}

/// Whether members are written with neither fraction nor exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum BareDigits {
    Optional,
    /// Other spellings are valid, but not generated under `Numbers::Bounded`.
    Preferred,
    Required,
}

impl NumberSet {
    pub const fn all() -> Self {
        Self {
            range: Interval::ALL,
            step: None,
            avoided_steps: Vec::new(),
            gaps: Vec::new(),
            list: None,
            bare_digits: BareDigits::Optional,
        }
    }

    /// Draft 4 judges `by_spelling`: there `1.0` and `1e2` are no integers.
    pub fn integers(by_spelling: bool) -> Self {
        let bare_digits = if by_spelling { BareDigits::Required } else { BareDigits::Preferred };
        Self { step: Some(Decimal::ONE), bare_digits, ..Self::all() }
    }

    pub fn at_least(bound: Decimal, exclusive: bool) -> Self {
        let from = Cut::At(bound, if exclusive { Edge::Above } else { Edge::Below });
        Self { range: Interval { from, to: Cut::Top }, ..Self::all() }
    }

    pub fn at_most(bound: Decimal, exclusive: bool) -> Self {
        let to = Cut::At(bound, if exclusive { Edge::Below } else { Edge::Above });
        Self { range: Interval { from: Cut::Bottom, to }, ..Self::all() }
    }

    /// Here and below, `step` is positive.
    pub fn multiple_of(step: Decimal) -> Self {
        Self { step: Some(step), ..Self::all() }
    }

    pub fn not_multiple_of(step: Decimal) -> Self {
        Self { avoided_steps: vec![step], ..Self::all() }
    }

    /// `plain` says that the schema wrote all the values as bare digits.
    pub fn one_of(values: &[Decimal], plain: bool) -> Option<Self> {
        let plain = plain && values.iter().all(Decimal::is_integer);
        let bare_digits = if plain { BareDigits::Preferred } else { BareDigits::Optional };
        Self::from_list(sorted(values.iter().cloned()), bare_digits)
    }

    pub fn none_of(values: &[Decimal]) -> Self {
        Self { gaps: sorted(values.iter().map(Interval::point)), ..Self::all() }
    }

    fn from_list(values: Vec<Decimal>, bare_digits: BareDigits) -> Option<Self> {
        Some(Self {
            range: Interval::closed(values.first()?.clone(), values.last()?.clone()),
            step: values.iter().map(Decimal::place).min().map(Decimal::power_of_ten),
            list: Some(values.into()),
            bare_digits,
            ..Self::all()
        })
    }

    /// The numbers in both sets, or `None` if there are none.
    pub fn intersect(&self, other: &Self, fuel: &mut Fuel) -> Result<Option<Self>, OutOfFuel> {
        let bare_digits = self.bare_digits.max(other.bare_digits);
        let avoided = self.avoided_steps.len() + other.avoided_steps.len();
        let cost_of_test = (1 + avoided) * (self.cost_of_division() + other.cost_of_division());

        let lists = [(self, other), (other, self)].into_iter();
        let lists = lists.filter_map(|(set, filter)| Some((set.list.as_ref()?, filter)));
        if let Some((list, filter)) = lists.min_by_key(|(list, _)| list.len()) {
            let digits: usize = list.iter().map(Decimal::length).sum();
            fuel.spend((list.len() + digits / 32).saturating_mul(cost_of_test))?;
            let values = list.iter().filter(|value| filter.contains(value)).cloned();
            return Ok(Self::from_list(values.collect(), bare_digits));
        }

        let tests = 1 + self.gaps.len() + other.gaps.len() + avoided;
        fuel.spend(tests.saturating_mul(cost_of_test))?;
        let range = self.range.and(&other.range);
        let step = match (&self.step, &other.step) {
            (Some(left), Some(right)) => Some(left.common_multiple(right)),
            (left, right) => left.clone().or_else(|| right.clone()),
        };
        let avoided_steps = sorted(self.avoided_steps.iter().chain(&other.avoided_steps).cloned());
        if let Some(step) = &step {
            if step.length().max(step.order().max(0) as usize) > MAX_STEP_DIGITS {
                return Err(OutOfFuel);
            }
            if avoided_steps.iter().any(|avoided| step.is_multiple_of(avoided)) {
                return Ok(None);
            }
        }
        if avoided_steps.len() > MAX_AVOIDED_STEPS {
            return Err(OutOfFuel);
        }
        let gaps = self.gaps.iter().chain(&other.gaps);
        let gaps = sorted(gaps.filter(|gap| !gap.and(&range).is_empty()).cloned());
        let both = Self { range, step, avoided_steps, gaps, list: None, bare_digits };
        Ok(both.has_member_in(&Interval::ALL, &[]).then_some(both))
    }

    /// The fuel for one division among the set's numbers: quadratic in the digits they span.
    fn cost_of_division(&self) -> usize {
        let extent = |value: &Decimal| value.order().abs().max(value.place().abs()) as usize;
        let words = self.bounds_and_steps().map(extent).max().unwrap_or(0) / 19;
        (2 + words) * (2 + words / 8)
    }

    pub fn is_all(&self) -> bool {
        *self == Self::all()
    }

    pub fn contains(&self, value: &Decimal) -> bool {
        let gaps_passed = self.gaps.partition_point(|gap| gap.to.is_below(value));
        self.range.contains(value)
            && self.list.as_ref().is_none_or(|list| list.binary_search(value).is_ok())
            && self.gaps.get(gaps_passed).is_none_or(|gap| !gap.from.is_below(value))
            && self.step.as_ref().is_none_or(|step| value.is_multiple_of(step))
            && !self.avoids(value)
    }

    /// The arguments with which [`NumberSet::one_of`] makes this set. Draft 4's integers have none,
    /// since they restrict the spelling in a way that `one_of` cannot.
    pub fn as_list(&self) -> Option<(&[Decimal], bool)> {
        let list = self.list.as_deref().filter(|_| self.bare_digits != BareDigits::Required)?;
        Some((list, self.bare_digits == BareDigits::Preferred))
    }

    pub(super) fn bounds_and_steps(&self) -> impl Iterator<Item = &Decimal> {
        let bounds = self.range.from.value().into_iter().chain(self.range.to.value());
        bounds.chain(&self.step).chain(&self.avoided_steps)
    }

    /// The non-empty parts of pieces within `window`, in ascending order.
    pub(super) fn pieces(&self, window: &Interval) -> impl Iterator<Item = Interval> + use<'_> {
        let mut rest = self.range.and(window);
        let list = self.list.as_deref().unwrap_or_default();
        let mut list = list[list.partition_point(|value| !rest.from.is_below(value))..].iter();
        let mut gaps = self.gaps[self.gaps.partition_point(|gap| gap.to <= rest.from)..].iter();
        let pieces = std::iter::from_fn(move || {
            if self.list.is_some() {
                return list.next().filter(|value| !rest.to.is_below(value)).map(Interval::point);
            }
            if rest.is_empty() {
                return None;
            }
            let (to, resume) =
                gaps.next().map_or((&Cut::Top, &Cut::Top), |gap| (&gap.from, &gap.to));
            let from = std::mem::replace(&mut rest.from, resume.clone());
            Some(Interval { from, to: to.min(&rest.to).clone() })
        });
        pieces.filter(|piece| !piece.is_empty())
    }

    /// Whether `window` holds a member that is not among the sorted values of `taken`.
    pub fn has_member_in(&self, window: &Interval, taken: &[Decimal]) -> bool {
        let is_free = |value: &Decimal| !self.avoids(value) && taken.binary_search(value).is_err();
        self.pieces(window).any(|piece| match &self.step {
            _ if piece.from == Cut::Bottom || piece.to == Cut::Top => true,
            Some(step) => piece.multiples(step).any(|value| is_free(&value)),
            None => piece.as_point().is_none_or(is_free),
        })
    }

    /// All members in ascending order, unless there are more than `at_most`.
    pub(super) fn members(&self, at_most: usize) -> Option<Vec<Decimal>> {
        let too_many_steps = (IBig::from(at_most) + 1u8) << self.sparseness();
        let mut members = Vec::new();
        for piece in self.pieces(&Interval::ALL) {
            if let Some(step) = &self.step {
                let (from, to) = (piece.from.value()?, piece.to.value()?);
                if to.count_steps(step) - from.count_steps(step) > too_many_steps {
                    return None;
                }
                let room = (at_most - members.len()).saturating_add(1);
                members
                    .extend(piece.multiples(step).filter(|value| !self.avoids(value)).take(room));
            } else {
                members.extend(Some(piece.as_point()?.clone()).filter(|value| !self.avoids(value)));
            }
            if members.len() > at_most {
                return None;
            }
        }
        Some(members)
    }

    /// Of any `2^sparseness` multiples of the step in a row, one is not avoided. This is Kanold's
    /// bound on runs of integers that share a factor with a product of so many primes.
    pub(super) fn sparseness(&self) -> usize {
        self.avoided_steps.len()
    }

    fn avoids(&self, value: &Decimal) -> bool {
        self.avoided_steps.iter().any(|step| value.is_multiple_of(step))
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items.dedup();
    items
}
