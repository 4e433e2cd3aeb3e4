//! The part of a memo key that stands for a numeral.
//!
//! There are too many numerals for each to have its own mask, so the key holds only what one more
//! token can tell apart: among all integers, `12` and `34` have one key.
//!
//! Within one exact interval, a numeral's digits matter only through how they compare with the
//! interval's ends, and its size only through its distances from the limits. A distance that no
//! continuation can use up is as good as any other. For every other set, the key is the numeral
//! itself.

use super::fast::{FastInterval, Ranks};
use super::numeral::Phase;
use super::rule::Syntax;
use super::{FAR, NumberRule, Numeral, bounded};

impl NumberRule {
    /// Appends words such that numerals with the same words are alike in being viable, accepted
    /// and oversized, after any `reach` bytes or fewer and with nothing taken. No key begins
    /// another.
    pub fn write_key(&self, numeral: &Numeral, reach: u32, key: &mut Vec<u32>) {
        let fast = self.fast.as_ref().filter(|_| !numeral.is_zero());
        let interval =
            fast.and_then(|fast| Some((fast.only_interval(numeral)?, fast.finest_place)));
        // These flags fix which words follow.
        let flags =
            [numeral.keeps_digits, numeral.is_oversized(), !self.takes_all && interval.is_some()];
        key.push(pack(numeral.phase as u32, flags));
        key.push(numeral.room().min(reach));
        if self.takes_all {
            return;
        }

        key.push(pack(0, [numeral.is_negative, numeral.has_negative_exponent]));
        if numeral.phase == Phase::Exponent {
            let length = if self.syntax == Syntax::Free { 0 } else { numeral.exponent_length };
            key.extend([numeral.exponent as u32, (numeral.exponent >> 32) as u32, length.into()]);
        }
        match interval {
            Some((interval, finest_place)) => {
                self.write_distances(numeral, interval, finest_place, reach.into(), key)
            }
            None => write_mantissa(numeral, key),
        }
    }

    fn write_distances(
        &self,
        numeral: &Numeral,
        interval: &FastInterval,
        finest_place: i64,
        reach: i64,
        key: &mut Vec<u32>,
    ) {
        let (order, fraction) = (numeral.order(), i64::from(numeral.fraction));
        // How far an exponent can move the point, and how many digits may still follow the point.
        let (shift, fraction_room) = match self.syntax {
            Syntax::BareDigits => (0, 0),
            Syntax::Bounded { max_fraction } => {
                (10i64.pow(bounded::max_exponent_length(numeral)) - 1, max_fraction - fraction)
            }
            Syntax::Free => (FAR / 2, 0),
        };

        let Ranks { first, last } = Ranks::extending(numeral);
        let mut write_bound = |distance: i64, usable: i64, least_rank_past: u128| {
            if distance > usable {
                return key.extend([0, 0]);
            }
            // Digits that the bound begins with are told by their count.
            let sides = [first >= least_rank_past, last < least_rank_past];
            let tied = if sides == [false; 2] { numeral.length.into() } else { 0 };
            key.extend([pack(tied + 1, sides), distance as u32]);
        };
        // Further digits only raise the order. A coarse step or the lower bound may call for more
        // of them than the reach holds.
        let growth = reach + finest_place.max(0) + (interval.low.order - order).max(0);
        write_bound(order - interval.low.order, shift, interval.low.rank);
        write_bound(
            interval.high.order - order,
            shift + growth,
            interval.high.rank.saturating_add(1),
        );

        let distances = [
            shift,
            (order - i64::from(numeral.significant) - finest_place).min(shift),
            (-fraction - finest_place).min(shift + reach),
            fraction_room.min(reach),
        ];
        // Distances are either small or cut off at a limit that is the same for the whole rule.
        key.extend(distances.map(|distance| distance.min(i32::MAX.into()) as u32));
    }
}

fn write_mantissa(numeral: &Numeral, key: &mut Vec<u32>) {
    let long = numeral.long.as_ref().map(|long| long.to_le_bytes()).unwrap_or_default();
    key.extend([
        u32::from(numeral.length) << 16 | u32::from(numeral.fraction),
        numeral.significant.into(),
    ]);
    key.extend([0, 32, 64, 96].map(|shift| (numeral.head >> shift) as u32));
    key.push(long.len() as u32);
    key.extend(
        long.chunks(4).map(|bytes| bytes.iter().fold(0, |word, &byte| word << 8 | u32::from(byte))),
    );
}

/// One word of a key: a number, shifted left to make room for a bit for each flag.
#[inline]
pub fn pack<const N: usize>(word: u32, flags: [bool; N]) -> u32 {
    flags.into_iter().fold(word, |word, flag| word << 1 | u32::from(flag))
}
