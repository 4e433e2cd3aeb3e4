//! The text of a JSON number so far, reduced to what decides its value and its future.
//!
//! The leading digits are kept left-aligned in one machine integer, so comparing digit strings is
//! comparing integers. Only a numeral with more significant digits than that allocates.
//!
//! ```text
//! -12.50  -->  head 12500..0, length 4, significant 3, fraction 2, negative, phase Fraction
//! ```

use std::sync::Arc;

use dashu_int::UBig;

use super::Decimal;

/// The most digits that a numeral may keep, from its first nonzero digit or from its point on.
const MAX_DIGITS: u32 = 4_096;
/// How many digits an exponent may have after its leading zeros.
pub(super) const MAX_EXPONENT_DIGITS: u32 = 18;
/// Longer exponents stick at this value.
pub(super) const HUGE_EXPONENT: u64 = 10u64.pow(MAX_EXPONENT_DIGITS);
/// How many digits [`Numeral::head`] holds.
pub(super) const HEAD_DIGITS: usize = 38;

pub(super) static POWERS_OF_TEN: [u128; HEAD_DIGITS + 1] = {
    let mut powers = [1; HEAD_DIGITS + 1];
    let mut exponent = 1;
    while exponent <= HEAD_DIGITS {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Numeral {
    /// The first significant digits, padded with zeros on the right.
    pub(super) head: u128,
    /// All digits up to the last nonzero one, once `head` cannot hold them.
    pub(super) long: Option<Arc<UBig>>,
    /// The exponent's absolute value.
    pub(super) exponent: u64,
    /// Digits of the mantissa from the first nonzero one on.
    pub length: u16,
    /// The same, without trailing zeros.
    pub(super) significant: u16,
    /// Digits after the point.
    pub(super) fraction: u16,
    pub(super) exponent_length: u8,
    pub phase: Phase,
    pub is_negative: bool,
    pub(super) has_negative_exponent: bool,
    pub(super) keeps_digits: bool,
}

/// What was read last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Start,
    Minus,
    /// A whole part that is `0`, which no digit may follow.
    Zero,
    Whole,
    Point,
    Fraction,
    /// `e` or `E`.
    ExponentMark,
    ExponentSign,
    Exponent,
}

impl Numeral {
    /// The empty text. Unless it is to `keep_digits`, it never allocates and is never oversized,
    /// but has no value and suits only rules that need no digits.
    pub const fn new(keep_digits: bool) -> Self {
        Self {
            head: 0,
            long: None,
            exponent: 0,
            length: 0,
            significant: 0,
            fraction: 0,
            exponent_length: 0,
            phase: Phase::Start,
            is_negative: false,
            has_negative_exponent: false,
            keeps_digits: keep_digits,
        }
    }

    /// The text with one more byte, if JSON's grammar allows it.
    #[inline(always)]
    pub fn push(&self, byte: u8) -> Option<Self> {
        use Phase::*;
        let phase = match (self.phase, byte) {
            (Start | Minus, b'0') => Zero,
            (Start | Minus | Whole, b'0'..=b'9') => Whole,
            (Point | Fraction, b'0'..=b'9') => Fraction,
            (ExponentMark | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            (Start, b'-') => Minus,
            (Zero | Whole, b'.') => Point,
            (Zero | Whole | Fraction, b'e' | b'E') => ExponentMark,
            (ExponentMark, b'+' | b'-') => ExponentSign,
            _ => return None,
        };
        let mut next = Self { phase, ..self.clone() };
        match phase {
            _ if !self.keeps_digits => {}
            Whole | Fraction => {
                let digit = byte - b'0';
                next.fraction = self.fraction.saturating_add(u16::from(phase == Fraction));
                next.length = self.length.saturating_add(u16::from(digit > 0 || !self.is_zero()));
                if digit > 0 {
                    next.significant = next.length;
                    match HEAD_DIGITS.checked_sub(next.length.into()) {
                        Some(place) => next.head += u128::from(digit) * POWERS_OF_TEN[place],
                        None => next.long = Some(self.long_with(digit)),
                    }
                }
            }
            Exponent => {
                next.exponent = (self.exponent * 10 + u64::from(byte - b'0')).min(HUGE_EXPONENT);
                next.exponent_length = self.exponent_length.saturating_add(1);
            }
            Minus => next.is_negative = true,
            ExponentSign => next.has_negative_exponent = byte == b'-',
            Start | Zero | Point | ExponentMark => {}
        }
        Some(next)
    }

    #[cold]
    fn long_with(&self, digit: u8) -> Arc<UBig> {
        Arc::new(self.digits() * 10u8 + digit)
    }

    #[inline]
    pub fn is_complete(&self) -> bool {
        matches!(self.phase, Phase::Zero | Phase::Whole | Phase::Fraction | Phase::Exponent)
    }

    /// The value of a complete numeral that keeps its digits and is not oversized.
    pub fn value(&self) -> Decimal {
        self.mantissa().scaled(self.signed_exponent())
    }

    /// Whether the mantissa has passed 4,096 digits, or the exponent 18 after its leading zeros.
    #[inline]
    pub fn is_oversized(&self) -> bool {
        u32::from(self.length.max(self.fraction)) > MAX_DIGITS || self.exponent == HUGE_EXPONENT
    }

    /// How many more digits of the present run are sure not to make the numeral oversized.
    #[inline]
    pub(super) fn room(&self) -> u32 {
        if !self.keeps_digits {
            u32::MAX
        } else if self.phase >= Phase::ExponentMark {
            let used = self.exponent.checked_ilog10().map_or(0, |log| log + 1);
            MAX_EXPONENT_DIGITS.saturating_sub(used)
        } else {
            MAX_DIGITS.saturating_sub(self.length.max(self.fraction).into())
        }
    }

    /// Whether the mantissa has only zeros so far.
    pub fn is_zero(&self) -> bool {
        self.length == 0
    }

    /// The order of a nonzero mantissa, and the highest that a fraction of zeros can still reach.
    pub fn order(&self) -> i64 {
        i64::from(self.length) - i64::from(self.fraction)
    }

    pub(super) fn signed_exponent(&self) -> i64 {
        if self.has_negative_exponent { -(self.exponent as i64) } else { self.exponent as i64 }
    }

    pub(super) fn mantissa(&self) -> Decimal {
        Decimal::new(self.digits(), -i64::from(self.fraction)).negated_if(self.is_negative)
    }

    /// The mantissa's digits as one integer, with their trailing zeros.
    pub fn digits(&self) -> UBig {
        let length = usize::from(self.length);
        let (kept, kept_length) = match &self.long {
            Some(long) => (UBig::clone(long), self.significant.into()),
            None if length > HEAD_DIGITS => (self.head.into(), HEAD_DIGITS),
            None => return (self.head / POWERS_OF_TEN[HEAD_DIGITS - length]).into(),
        };
        kept * UBig::from(10u8).pow(length - kept_length)
    }
}
