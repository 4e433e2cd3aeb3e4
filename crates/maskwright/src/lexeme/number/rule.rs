//! Which texts can still become a member of a set.
//!
//! A rule turns a numeral into the orders that its completions can have, and asks the [`FastSet`]
//! for a member there. Only where that cannot tell does it run the general search.
//!
//! Under `Numbers::Any` an exponent can take a mantissa to every order. Under `Numbers::Bounded` a
//! mantissa must be a member as it stands, so its point fixes its order.

use std::fmt;

use super::fast::{FastAnswer, FastSet, Ranks};
use super::numeral::{HUGE_EXPONENT, MAX_EXPONENT_DIGITS, Phase};
use super::set::BareDigits;
use super::{Decimal, FAR, NumberSet, Numeral, Orders, bounded, search};

/// How numbers may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Numbers {
    /// Digit runs are bounded, integers are plain digits, an exponent follows only a mantissa that
    /// is itself valid, and the value stays finite and within bounds when read as `f64`. In a
    /// `time` or a `date-time`, a fraction of a second has at most nine digits.
    Bounded,
    /// Every spelling of a valid value.
    Any,
}

const ALL_DIGITS: u16 = (1 << 10) - 1;

/// A set of numbers together with the spellings that they may have.
///
/// In every method, `taken` holds the values that `uniqueItems` excludes here, sorted, or their
/// count.
#[derive(Clone, Debug)]
pub struct NumberRule {
    /// The values that have an allowed spelling.
    pub set: NumberSet,
    pub(super) fast: Option<FastSet>,
    pub(super) syntax: Syntax,
    /// Whether zero may be written without and with a minus.
    takes_zero: [bool; 2],
    /// Whether every JSON number passes.
    pub(super) takes_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    BareDigits,
    /// Runs of digits are bounded, and an exponent follows only a mantissa that is a member.
    Bounded {
        max_fraction: i64,
    },
    Free,
}

impl NumberRule {
    pub fn new(set: &NumberSet, spelling: Numbers) -> Self {
        let syntax = match (spelling, set.bare_digits) {
            (_, BareDigits::Required) | (Numbers::Bounded, BareDigits::Preferred) => {
                Syntax::BareDigits
            }
            (Numbers::Bounded, _) => Syntax::Bounded { max_fraction: bounded::max_fraction(set) },
            (Numbers::Any, _) => Syntax::Free,
        };
        let set = match spelling {
            Numbers::Bounded => bounded::narrow(set),
            Numbers::Any => set.clone(),
        };
        let has_zero = set.contains(&Decimal::ZERO);
        // No serialiser writes an integer as `-0`, and it would let `minimum: 0` begin with a
        // minus.
        let signs_zero = spelling == Numbers::Any || syntax != Syntax::BareDigits;
        Self {
            fast: FastSet::new(&set),
            syntax,
            takes_zero: [has_zero, has_zero && signs_zero],
            takes_all: set.is_all(),
            set,
        }
    }

    /// Whether the numerals that this rule judges must keep their digits.
    pub fn needs_digits(&self) -> bool {
        !self.takes_all
    }

    /// About how many bytes this keeps alive.
    pub fn memory(&self) -> usize {
        let listed = self.set.list.as_ref().map_or(0, |list| list.len());
        size_of::<Self>() + 2 * size_of::<Decimal>() * (1 + listed + 2 * self.set.gaps.len())
    }

    /// All values that have an allowed spelling, sorted, unless there are more than `at_most`.
    pub fn members(&self, at_most: usize) -> Option<Vec<Decimal>> {
        self.set.members(at_most)
    }

    /// Whether the text is complete, and an allowed spelling of a member.
    #[inline]
    pub fn accepts(&self, numeral: &Numeral, taken: &[Decimal]) -> bool {
        if self.takes_all && taken.is_empty() {
            return numeral.is_complete();
        }
        let exponent = numeral.signed_exponent();
        numeral.is_complete()
            && self.has_room(numeral, 0)
            && (numeral.phase < Phase::ExponentMark || self.allows_exponent(numeral, taken))
            && self.has_scaling(numeral, exponent..=exponent, taken)
    }

    /// Whether the text begins one that [`NumberRule::accepts`].
    #[inline]
    pub fn viable(&self, numeral: &Numeral, taken: &[Decimal]) -> bool {
        match numeral.phase {
            _ if self.takes_all && taken.is_empty() => true,
            _ if !self.has_room(numeral, 0) => false,
            Phase::ExponentMark | Phase::ExponentSign | Phase::Exponent => {
                self.allows_exponent(numeral, taken) && self.has_exponent(numeral, taken)
            }
            _ => {
                numeral.is_zero() && self.has_zero(numeral, taken)
                    || self.has_extension(numeral, taken)
            }
        }
    }

    /// True only if the text stays viable, and does not become oversized, whichever digits follow,
    /// up to `count` of them.
    #[inline]
    pub fn takes_any_digits(&self, numeral: &Numeral, count: u32, taken: usize) -> bool {
        let more = i64::from(count);
        match (numeral.phase, &self.fast) {
            (Phase::Start | Phase::Minus | Phase::Zero, _) | (_, None) => false,
            _ if count > numeral.room() => false,
            _ if self.takes_all && taken == 0 => true,
            _ if !self.has_room(numeral, more) => false,
            (Phase::ExponentMark | Phase::ExponentSign | Phase::Exponent, Some(fast)) => {
                taken == 0 && self.takes_any_exponent(fast, numeral, count)
            }
            (_, Some(fast)) if numeral.is_zero() => (0..=more).all(|zeros| {
                let order = numeral.order() - zeros;
                let orders = if self.syntax == Syntax::Free { -FAR..=FAR } else { order..=order };
                fast.cover(numeral, (more - zeros).max(1), &orders, taken)
            }),
            (_, Some(fast)) => {
                let length = i64::from(numeral.length) + more;
                fast.cover(numeral, length, &self.orders(numeral, more), taken)
            }
        }
    }

    /// Bit `d` is set exactly when the text followed by the digit `d` is viable.
    #[inline]
    pub fn next_digits(&self, numeral: &Numeral, taken: &[Decimal]) -> u16 {
        let mut candidates = 10;
        if let Some(fast) = &self.fast
            && numeral.phase < Phase::ExponentMark
            && !numeral.is_zero()
        {
            let (ranks, orders) = (Ranks::extending(numeral), self.orders(numeral, 1));
            if !fast.meet(numeral, ranks, numeral.significant, &orders) {
                return 0;
            }
            if !fast.meet(numeral, ranks, numeral.length.saturating_add(1), &orders) {
                candidates = 1;
            }
        }
        if candidates == 10 && self.takes_any_digits(numeral, 1, taken.len()) {
            return ALL_DIGITS;
        }
        self.try_digits(numeral, candidates, taken)
    }

    /// Which of the first `count` digits may follow.
    fn try_digits(&self, numeral: &Numeral, count: u8, taken: &[Decimal]) -> u16 {
        (0..count).fold(0, |digits, digit| {
            let follows = numeral.push(b'0' + digit).is_some_and(|next| self.viable(&next, taken));
            digits | u16::from(follows) << digit
        })
    }

    /// Whether the syntax allows the text, and `more` digits in its present run. The range bounds
    /// the whole part.
    #[inline]
    fn has_room(&self, numeral: &Numeral, more: i64) -> bool {
        match (self.syntax, numeral.phase) {
            (Syntax::Free, _) | (_, Phase::Start | Phase::Minus | Phase::Zero | Phase::Whole) => {
                true
            }
            (Syntax::BareDigits, _) => false,
            (Syntax::Bounded { max_fraction }, Phase::Point | Phase::Fraction) => {
                i64::from(numeral.fraction) + more <= max_fraction
            }
            (Syntax::Bounded { max_fraction }, _) => {
                i64::from(numeral.fraction) <= max_fraction
                    && i64::from(numeral.exponent_length) + more
                        <= i64::from(bounded::max_exponent_length(numeral))
            }
        }
    }

    /// The orders of the members that an unfinished mantissa can become, with at least `more`
    /// further digits in its present run.
    #[inline]
    pub fn orders(&self, numeral: &Numeral, more: i64) -> Orders {
        let order = numeral.order();
        match numeral.phase {
            _ if self.syntax == Syntax::Free => -FAR..=FAR,
            Phase::Start | Phase::Minus => -FAR..=FAR,
            Phase::Whole => order + more..=FAR,
            _ if numeral.is_zero() => -FAR..=order,
            _ => order..=order,
        }
    }

    fn allows_exponent(&self, numeral: &Numeral, taken: &[Decimal]) -> bool {
        self.syntax == Syntax::Free || self.has_scaling(numeral, 0..=0, taken)
    }

    /// Whether some exponent that begins like the numeral's makes its mantissa a member.
    fn has_exponent(&self, numeral: &Numeral, taken: &[Decimal]) -> bool {
        let spare_digits = match self.syntax {
            Syntax::Free => MAX_EXPONENT_DIGITS,
            _ => bounded::max_exponent_length(numeral) - u32::from(numeral.exponent_length),
        };
        // After only zeros, the longest completions have every value that shorter ones have.
        let fewest = if numeral.exponent == 0 { spare_digits } else { 0 };
        (fewest..=spare_digits).map_while(|more| exponents(numeral, more)).any(
            |(least, greatest)| {
                let exponents = match numeral.phase {
                    Phase::ExponentMark => -greatest..=greatest,
                    _ if numeral.has_negative_exponent => -greatest..=-least,
                    _ => least..=greatest,
                };
                self.has_scaling(numeral, exponents, taken)
            },
        )
    }

    /// In one exact interval, all exponents between two valid ones are valid.
    fn takes_any_exponent(&self, fast: &FastSet, numeral: &Numeral, count: u32) -> bool {
        let sign = if numeral.has_negative_exponent { -1 } else { 1 };
        let is_valid =
            |exponent: i64| self.has_scaling(numeral, sign * exponent..=sign * exponent, &[]);
        fast.only_interval(numeral).is_some()
            && self.allows_exponent(numeral, &[])
            && exponents(numeral, count)
                .is_some_and(|(least, greatest)| is_valid(greatest) && is_valid(least))
    }

    #[inline]
    fn has_zero(&self, numeral: &Numeral, taken: &[Decimal]) -> bool {
        self.takes_zero[usize::from(numeral.is_negative)]
            && taken.binary_search(&Decimal::ZERO).is_err()
    }

    /// Whether an unfinished mantissa can become a nonzero member.
    #[inline]
    fn has_extension(&self, numeral: &Numeral, taken: &[Decimal]) -> bool {
        let orders = self.orders(numeral, 0);
        let is_dense = |fast: &FastSet| {
            fast.cover(numeral, numeral.length.max(1).into(), &orders, taken.len())
        };
        match self.ask_fast_set(numeral, Ranks::extending(numeral), &orders, taken) {
            FastAnswer::Unknown if self.fast.as_ref().is_some_and(is_dense) => true,
            FastAnswer::Unknown => search::has_extension(&self.set, numeral, orders, taken),
            answer => answer == FastAnswer::Yes,
        }
    }

    /// Whether the mantissa as it stands is a member with one of these exponents.
    #[inline]
    fn has_scaling(&self, numeral: &Numeral, exponents: Orders, taken: &[Decimal]) -> bool {
        if numeral.is_zero() {
            return self.has_zero(numeral, taken);
        }
        let orders = numeral.order() + exponents.start()..=numeral.order() + exponents.end();
        match self.ask_fast_set(numeral, Ranks::exactly(numeral), &orders, taken) {
            FastAnswer::Unknown => search::has_scaling(&self.set, numeral, orders, taken),
            answer => answer == FastAnswer::Yes,
        }
    }

    /// Whether a member that is not taken has one of `ranks` and one of `orders`, if the fast path
    /// can tell.
    #[inline]
    fn ask_fast_set(
        &self,
        numeral: &Numeral,
        ranks: Ranks,
        orders: &Orders,
        taken: &[Decimal],
    ) -> FastAnswer {
        let Some(fast) = &self.fast else { return FastAnswer::Unknown };
        if !fast.meet(numeral, ranks, numeral.significant.max(1), orders) {
            return FastAnswer::No;
        }
        let found =
            if fast.is_exact { FastAnswer::Yes } else { fast.divide(numeral, ranks, orders) };
        // The member that it found may be one that is taken.
        if found == FastAnswer::Yes && !taken.is_empty() { FastAnswer::Unknown } else { found }
    }
}

/// As in `[1, 20] in steps of 1`. These are the values that [`Numbers`] has left.
impl fmt::Display for NumberRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NumberSet { range, step, avoided_steps, gaps, list, .. } = &self.set;
        if let Some(list) = list {
            return write!(f, "one of {} in {range}", list.len());
        }
        write!(f, "{range}")?;
        step.iter().try_for_each(|step| write!(f, " in steps of {step}"))?;
        avoided_steps.iter().try_for_each(|step| write!(f, ", no multiple of {step}"))?;
        if gaps.is_empty() { Ok(()) } else { write!(f, ", gaps: {}", gaps.len()) }
    }
}

/// The least and the greatest absolute value of the exponent after exactly `more` further digits,
/// unless all of them are too long to keep.
fn exponents(numeral: &Numeral, more: u32) -> Option<(i64, i64)> {
    let count = 10u64.checked_pow(more).filter(|&count| count <= HUGE_EXPONENT)?;
    let least = numeral.exponent.checked_mul(count).filter(|&least| least <= HUGE_EXPONENT)?;
    Some((least as i64, (least + count - 1) as i64))
}
