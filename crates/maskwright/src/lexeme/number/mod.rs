//! JSON numbers, compared as exact decimals and never as floats.
//!
//! A [`NumberSet`] says which values a schema allows, and a [`Numeral`] is the text written so far.
//! A [`NumberRule`] joins the two, and says whether the text can still become a member.
//!
//! A numeral has fixed its sign and its leading digits, but more digits or an exponent may still
//! change its *order* of magnitude: `0.25 * 10^n` has order `n`. So every question comes down to
//! one: has the set a member with these leading digits, at one of these orders?
//!
//! ```text
//! integers from 100 to 250    `2`    viable: 200 starts with 2
//!                             `25`   viable: 250 starts with 25
//!                             `26`   not viable: 26 is too small, and 260 too large
//!                             `250`  accepted
//! ```
//!
//! [`fast`] answers that for the usual sets in a few comparisons, and [`search`] for any set in big
//! integers.

mod bounded;
mod decimal;
mod fast;
mod interval;
mod key;
mod numeral;
mod rule;
mod search;
mod set;
#[cfg(test)]
mod tests;

pub use decimal::Decimal;
pub use interval::{Cut, Edge, Interval};
pub use key::pack;
pub use numeral::{Numeral, Phase};
pub use rule::{NumberRule, Numbers};
pub use search::orders_in_range;
pub use set::NumberSet;

/// A range of orders of magnitude, as [`Decimal::order`] counts them.
type Orders = std::ops::RangeInclusive<i64>;

/// Stands for an infinite order: beyond every numeral's, yet safe to add to and to subtract.
const FAR: i64 = 4_000_000_000_000_000_000;
