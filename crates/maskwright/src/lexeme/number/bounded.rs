//! What `Numbers::Bounded` leaves of a set: finitely many values, which a program that reads them
//! as `f64` also finds valid.
//!
//! The narrowing is itself a [`NumberSet`], with a finite range and a step. So every member can be
//! written out without an exponent in a bounded number of digits, and the search that rules out
//! dead ends needs to know nothing about floats.

use dashu_int::IBig;

use super::interval::{Cut, Edge, Interval};
use super::set::BareDigits;
use super::{Decimal, NumberSet, Numeral};

/// Places after the point that the least `f64` needs for its 17 digits.
const F64_PLACES: i64 = 340;
/// Digits to which the border between two floats is rounded. Their own 17 stay clear of it.
const BORDER_DIGITS: i64 = 20;
/// How many orders past its own numbers a set may reach if no `f64` is a member.
const SPARE_ORDERS: i64 = 20;

/// How many digits may follow the point. One more than any of the set's own numbers has leaves a
/// value between any two of them.
pub fn max_fraction(set: &NumberSet) -> i64 {
    own_numbers(set).map(|value| 1 - value.place()).fold(F64_PLACES, i64::max)
}

/// How many digits may follow this mantissa's `e`. Serialisers need three only in scientific
/// notation. Allowing two elsewhere keeps `12` and `345` equally far from overflow, so that they
/// share a mask.
pub fn max_exponent_length(numeral: &Numeral) -> u32 {
    if numeral.order() <= 1 { 3 } else { 2 }
}

/// The strictest narrowing that leaves `set` a member.
pub fn narrow(set: &NumberSet) -> NumberSet {
    let mut narrowed = set.clone();
    narrowed.step.get_or_insert_with(|| Decimal::power_of_ten(-max_fraction(set)));
    let is_inhabited = |set: &NumberSet| set.has_member_in(&Interval::ALL, &[]);
    // Just above `f64::MAX`, and still read as it.
    let greatest_finite = Decimal::new(17_976_931_348_623_158u64, 292);

    if set.bare_digits == BareDigits::Optional {
        let finite = Interval::closed(-greatest_finite.clone(), greatest_finite);
        // Rounding keeps order, so inclusive bounds survive it as they are.
        narrowed.range =
            Interval { from: raise(&set.range.from), to: lower(&set.range.to) }.and(&finite);
        for gap in &mut narrowed.gaps {
            *gap = Interval { from: lower(&gap.from), to: raise(&gap.to) };
        }
        if is_inhabited(&narrowed) {
            return narrowed;
        }
        narrowed.gaps.clone_from(&set.gaps);
        narrowed.range = set.range.and(&finite);
    } else {
        narrowed.range = close_open_ends(&set.range, greatest_finite);
    }
    if !is_inhabited(&narrowed) {
        let order = own_numbers(set).map(Decimal::order).fold(0, i64::max);
        narrowed.range = close_open_ends(&set.range, Decimal::power_of_ten(order + SPARE_ORDERS));
    }
    narrowed
}

fn own_numbers(set: &NumberSet) -> impl Iterator<Item = &Decimal> {
    set.bounds_and_steps().chain(set.gaps.iter().filter_map(Interval::as_point))
}

fn close_open_ends(range: &Interval, magnitude: Decimal) -> Interval {
    let limits = Interval::closed(-magnitude.clone(), magnitude);
    Interval {
        from: if range.from == Cut::Bottom { limits.from } else { range.from.clone() },
        to: if range.to == Cut::Top { limits.to } else { range.to.clone() },
    }
}

/// Moves a cut just above a number up, past all numbers that read as the same `f64`.
fn raise(cut: &Cut) -> Cut {
    let raised = match cut {
        Cut::At(value, Edge::Above) => next_float(value),
        _ => None,
    };
    raised.map_or_else(|| cut.clone(), |value| Cut::At(value, Edge::Below))
}

/// Moves a cut just below a number down in the same way.
fn lower(cut: &Cut) -> Cut {
    raise(&cut.clone().mirrored()).mirrored()
}

/// About the least number that reads as a greater `f64` than `value` does.
fn next_float(value: &Decimal) -> Option<Decimal> {
    let float = Some(value.to_f64()).filter(|float| float.is_finite())?;
    let border =
        if float < 0.0 { -halfway_up((-float).next_down()) } else { halfway_up(float.abs()) };
    Some(border.next_multiple(&Decimal::power_of_ten(border.order() - BORDER_DIGITS)))
}

/// The number halfway between a float without a sign and the next one.
fn halfway_up(float: f64) -> Decimal {
    let (biased, fraction) = (float.to_bits() >> 52, float.to_bits() & ((1 << 52) - 1));
    let units = if biased == 0 { fraction } else { fraction | 1 << 52 };
    let halves = IBig::from(2 * units + 1);
    match biased.max(1) as i64 - 1076 {
        twos @ 0.. => Decimal::new(halves << twos as usize, 0),
        twos => Decimal::new(halves * IBig::from(5).pow(-twos as usize), twos),
    }
}
