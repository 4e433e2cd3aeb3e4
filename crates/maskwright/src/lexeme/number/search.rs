//! The general, exact search for a member with given digits.
//!
//! It tries one order after another. The loops look unbounded and are not: once the range and the
//! steps have cut the orders down, only finitely many values can be missing from those that remain.

use dashu_int::UBig;

use super::interval::{Cut, Edge, Interval};
use super::{Decimal, FAR, NumberSet, Numeral, Orders};

/// Whether a nonzero member that is not `taken` has one of `orders`, the numeral's sign, and
/// significant digits that begin with the numeral's.
#[cold]
pub fn has_extension(
    set: &NumberSet,
    numeral: &Numeral,
    orders: Orders,
    taken: &[Decimal],
) -> bool {
    let Some(orders) = orders_in_range(set, numeral.is_negative, orders) else {
        return false;
    };
    if *orders.end() == FAR {
        return true;
    }
    let (first, past, length) = match numeral.digits() {
        digits if digits.is_zero() => (UBig::ONE, UBig::from(10u8), 1),
        digits => (digits.clone(), digits + 1u8, i64::from(numeral.length)),
    };
    let (first, past) = (Decimal::new(first, -length), Decimal::new(past, -length));
    // The widest windows are the likeliest to hold a member.
    orders.rev().any(|order| {
        let cut = |end: &Decimal| Cut::At(end.clone().scaled(order), Edge::Below);
        let window = Interval { from: cut(&first), to: cut(&past) };
        set.has_member_in(&window.mirrored_if(numeral.is_negative), taken)
    })
}

/// Whether the numeral's nonzero mantissa, scaled to one of `orders`, is a member and not `taken`.
#[cold]
pub fn has_scaling(set: &NumberSet, numeral: &Numeral, orders: Orders, taken: &[Decimal]) -> bool {
    let digits = numeral.mantissa().scaled(-numeral.order());
    let is_free = |order| {
        let value = digits.clone().scaled(order);
        set.contains(&value) && taken.binary_search(&value).is_err()
    };
    if orders.start() == orders.end() {
        return is_free(*orders.start());
    }
    let Some(orders) = orders_in_range(set, numeral.is_negative, orders) else {
        return false;
    };
    // Ten times a multiple is a multiple, so each step splits the orders in two.
    let first_multiple = |step| digits.scale_to_multiple(step).unwrap_or(FAR);
    let least = set.step.iter().map(first_multiple).fold(*orders.start(), i64::max);
    let past = set.avoided_steps.iter().map(first_multiple).fold(orders.end() + 1, i64::min);
    (least..past).any(is_free)
}

/// Those of `orders` that the range and the step leave to members of one sign.
pub fn orders_in_range(set: &NumberSet, negative: bool, orders: Orders) -> Option<Orders> {
    let magnitudes = set.range.magnitudes(negative);
    let floors =
        magnitudes.from.value().filter(|from| !from.is_zero()).into_iter().chain(&set.step);
    let least = floors.map(Decimal::order).fold(*orders.start(), i64::max);
    let greatest = magnitudes.to.value().map_or(FAR, Decimal::order).min(*orders.end());
    (!magnitudes.is_empty()).then_some(least..=greatest)
}
