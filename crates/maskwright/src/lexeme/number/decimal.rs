//! Exact decimal numbers.
//!
//! A value is `coefficient * 10^exponent`, and the coefficient never ends in a zero, so each value
//! has one representation. Comparison looks at orders of magnitude first and so never expands a
//! huge exponent.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Neg;

use dashu_int::ops::{BitTest, DivEuclid, Gcd, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};

/// The most significant digits that a number in a schema may have.
const MAX_SCHEMA_DIGITS: usize = 1_000;
/// A number in a schema is zero or lies between ten to the minus and ten to the plus this.
const MAX_SCHEMA_EXPONENT: i64 = 1_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Decimal {
    coefficient: IBig,
    exponent: i64,
    /// How many digits the coefficient has; none if it is zero.
    length: u32,
}

impl Decimal {
    pub const ZERO: Self = Self { coefficient: IBig::ZERO, exponent: 0, length: 0 };
    pub const ONE: Self = Self { coefficient: IBig::ONE, exponent: 0, length: 1 };

    /// Reads a number of a schema. `None` if the text is no JSON number, has more than 1,000
    /// significant digits, or needs an exponent beyond ±1,000 in scientific notation.
    pub fn parse(json_number: &str) -> Option<Self> {
        let unsigned = json_number.strip_prefix('-').unwrap_or(json_number);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let is_run = |run: &str| !run.is_empty() && run.bytes().all(|byte| byte.is_ascii_digit());
        let is_number = is_run(whole)
            && (whole == "0" || !whole.starts_with('0'))
            && is_run(fraction)
            && is_run(exponent.strip_prefix(['+', '-']).unwrap_or(exponent));
        if !is_number {
            return None;
        }

        let digits = whole.bytes().chain(fraction.bytes());
        let trailing_zeros = digits.clone().rev().take_while(|&byte| byte == b'0').count();
        let end = whole.len() + fraction.len() - trailing_zeros;
        if end == 0 {
            return Some(Self::ZERO);
        }
        let start = digits.clone().take_while(|&byte| byte == b'0').count();
        let leading_place = whole.len() as i64 - start as i64 - 1;
        let scientific = exponent.parse::<i64>().ok()?.checked_add(leading_place)?;
        let length = end - start;
        if length > MAX_SCHEMA_DIGITS
            || !(-MAX_SCHEMA_EXPONENT..=MAX_SCHEMA_EXPONENT).contains(&scientific)
        {
            return None;
        }
        let significant = digits.take(end).skip(start).map(|byte| byte - b'0');
        // A machine word is much quicker, and holds nearly every number.
        let coefficient = if length <= u64::MAX.ilog10() as usize {
            significant.fold(0, |sum, digit| sum * 10 + u64::from(digit)).into()
        } else {
            significant.fold(IBig::ZERO, |sum, digit| sum * 10u8 + digit)
        };
        let is_negative = unsigned.len() < json_number.len();
        Some(Self {
            coefficient: if is_negative { -coefficient } else { coefficient },
            exponent: scientific + 1 - length as i64,
            length: length as u32,
        })
    }

    /// The value `coefficient * 10^exponent`.
    pub fn new(coefficient: impl Into<IBig>, mut exponent: i64) -> Self {
        let mut coefficient = coefficient.into();
        if coefficient.is_zero() {
            return Self::ZERO;
        }
        for (power, zeros) in [(10i64.pow(16), 16), (10, 1)] {
            while coefficient.trailing_zeros() >= Some(zeros) && &coefficient % power == 0 {
                coefficient /= power;
                exponent += zeros as i64;
            }
        }
        let magnitude = (&coefficient).unsigned_abs();
        let length = match u64::try_from(&magnitude) {
            Ok(small) => small.ilog10() + 1,
            Err(_) => magnitude.ilog(&UBig::from(10u8)) as u32 + 1,
        };
        Self { coefficient, exponent, length }
    }

    pub fn is_integer(&self) -> bool {
        self.exponent >= 0
    }

    pub fn is_negative(&self) -> bool {
        self.coefficient.sign() == Sign::Negative
    }

    pub fn is_zero(&self) -> bool {
        self.length == 0
    }

    /// The whole part, clamped to the range of `u64`.
    pub fn to_u64_saturating(&self) -> u64 {
        match self.order() {
            _ if self.is_negative() => 0,
            ..=0 => 0,
            1..=20 => u64::try_from(self.in_units(0)).unwrap_or(u64::MAX),
            _ => u64::MAX,
        }
    }

    /// The `n` with `10^(n-1) <= |self| < 10^n`. It means nothing for zero.
    pub fn order(&self) -> i64 {
        self.exponent + i64::from(self.length)
    }

    /// The power of ten that the last nonzero digit stands for.
    pub fn place(&self) -> i64 {
        self.exponent
    }

    /// How many significant digits there are.
    pub fn length(&self) -> usize {
        self.length as usize
    }

    /// The significant digits as a number, if they fit.
    pub(super) fn digits(&self) -> Option<u128> {
        (&self.coefficient).unsigned_abs().try_into().ok()
    }

    pub fn power_of_ten(exponent: i64) -> Self {
        Self::ONE.scaled(exponent)
    }

    pub fn is_power_of_ten(&self) -> bool {
        self.coefficient.is_one()
    }

    /// The value times `10^exponent`.
    pub(super) fn scaled(mut self, exponent: i64) -> Self {
        if !self.is_zero() {
            self.exponent += exponent;
        }
        self
    }

    pub fn negated_if(self, negate: bool) -> Self {
        if negate { -self } else { self }
    }

    /// The nearest `f64`, as a reader of JSON finds it.
    pub(super) fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// Here and below, `step` is positive.
    pub(super) fn is_multiple_of(&self, step: &Self) -> bool {
        match self.exponent - step.exponent {
            _ if self.is_zero() => true,
            ..0 => false,
            _ if step.is_power_of_ten() => true,
            zeros => {
                // Zeros bring only twos and fives, and the step has fewer of either than bits.
                let useful = zeros.min(step.coefficient.bit_len() as i64);
                (&self.coefficient * power_of_ten(useful) % &step.coefficient).is_zero()
            }
        }
    }

    /// The least `n` for which this nonzero value times `10^n` is a multiple of `step`.
    pub(super) fn scale_to_multiple(&self, step: &Self) -> Option<i64> {
        let common = (&self.coefficient).gcd(&step.coefficient);
        let mut missing = (&step.coefficient).unsigned_abs() / common;
        let zeros = missing.remove_word(2)?.max(missing.remove_word(5)?);
        missing.is_one().then(|| step.exponent - self.exponent + zeros as i64)
    }

    /// How many whole steps lead from zero to the value, rounded down.
    pub(super) fn count_steps(&self, step: &Self) -> IBig {
        let place = self.exponent.min(step.exponent);
        self.in_units(place).div_euclid(step.in_units(place))
    }

    /// The least multiple of `step` that is greater than the value.
    pub(super) fn next_multiple(&self, step: &Self) -> Self {
        Self::new((self.count_steps(step) + 1u8) * &step.coefficient, step.exponent)
    }

    /// The least common multiple of two steps.
    pub(super) fn common_multiple(&self, other: &Self) -> Self {
        let place = self.exponent.min(other.exponent);
        let (left, right) = (self.in_units(place), other.in_units(place));
        Self::new(&left / (&left).gcd(&right) * right, place)
    }

    /// The value in units of `10^place`, rounded toward zero. The caller keeps `place` from lying
    /// far below the value.
    fn in_units(&self, place: i64) -> IBig {
        match self.exponent - place {
            0 => self.coefficient.clone(),
            _ if self.is_zero() || self.order() <= place => IBig::ZERO,
            shift @ 1.. => &self.coefficient * power_of_ten(shift),
            shift => &self.coefficient / power_of_ten(-shift),
        }
    }
}

fn power_of_ten(exponent: i64) -> IBig {
    match exponent {
        0..=19 => 10u64.pow(exponent as u32).into(),
        _ => IBig::from(10).pow(exponent as usize),
    }
}

impl Neg for Decimal {
    type Output = Self;

    fn neg(self) -> Self {
        Self { coefficient: -self.coefficient, ..self }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let sign = |value: &Self| (value.is_negative(), value.is_zero());
        if self.exponent == other.exponent || sign(self) != sign(other) {
            return self.coefficient.cmp(&other.coefficient);
        }
        match self.order().cmp(&other.order()) {
            Ordering::Equal => {
                let place = self.exponent.min(other.exponent);
                self.in_units(place).cmp(&other.in_units(place))
            }
            by_size if self.is_negative() => by_size.reverse(),
            by_size => by_size,
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<i64> for Decimal {
    fn from(value: i64) -> Self {
        Self::new(value, 0)
    }
}

impl From<u64> for Decimal {
    fn from(value: u64) -> Self {
        Self::new(value, 0)
    }
}

/// Writes a JSON number, with an exponent only where it saves many zeros.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative() { "-" } else { "" };
        let digits = (&self.coefficient).unsigned_abs().to_string();
        match (self.exponent, self.order()) {
            (zeros @ 0..=20, _) => write!(f, "{sign}{digits}{}", "0".repeat(zeros as usize)),
            (..0, order @ 1..) => {
                let (whole, fraction) = digits.split_at(order as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
            (..0, order @ -20..) => write!(f, "{sign}0.{}{digits}", "0".repeat(-order as usize)),
            (exponent, _) => write!(f, "{sign}{digits}e{exponent}"),
        }
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;
    use crate::lexeme::number::tests::decimal;

    #[test]
    fn equal_values_are_equal_and_print_alike() {
        for spellings in [
            ["0", "-0.0", "0e99999999999999999999"],
            ["-12", "-120e-1", "-0.012E+003"],
            ["0.00125", "125e-5", "0.001250"],
            ["1.5", "15e-1", "1.50"],
            ["1e300", "10e299", "0.1e301"],
        ] {
            for text in spellings {
                assert_eq!(decimal(text), decimal(spellings[0]));
                assert_eq!(decimal(text).to_string(), spellings[0]);
            }
        }
        assert_eq!(Decimal::from(-1200i64), decimal("-12e2"));
    }

    #[test]
    fn digits_on_either_side_of_a_machine_word_are_exact() {
        for nines in [10u128.pow(19) - 1, 10u128.pow(20) - 1] {
            assert_eq!(decimal(&nines.to_string()), Decimal::new(nines, 0));
        }
    }

    #[test]
    fn malformed_and_oversized_text_is_refused() {
        let long = "1".repeat(1001);
        for text in ["", "-", "01", "1.", ".5", "1e", "+1", "1e1001", "1e-1001", &long] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
    }

    #[test]
    fn huge_exponents_are_never_expanded() {
        let (tiny, huge) = (Decimal::new(3, -1 << 59), Decimal::new(3, 1 << 59));
        let values = [-huge.clone(), decimal("-1.5"), Decimal::ZERO, tiny, decimal("1.25"), huge];
        assert!(values.is_sorted_by(|left, right| left < right));
        let multiples = values.each_ref().map(|value| value.is_multiple_of(&decimal("0.75")));
        assert_eq!(multiples, [true, true, true, false, false, true]);
        assert_eq!(values.map(|value| value.to_u64_saturating()), [0, 0, 0, 0, 1, u64::MAX]);
    }
}
