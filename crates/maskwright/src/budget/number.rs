//! A short way to finish a numeral: find an order that has a member, and then its digits.

use dashu_int::UBig;

use crate::lexeme::number::{
    Cut, Decimal, Edge, Interval, NumberRule, NumberSet, Numeral, Phase, orders_in_range,
};

/// No two numbers of a schema are more orders apart, nor is a completion longer.
const SPAN: i64 = 4_096;
/// Room for a sign, a point, an exponent, and digits that avoid taken values.
const SPARE: u64 = 8;
/// A bound below this order only stands for an open end at zero.
const TINY: i64 = -300;
/// A rule that [counts freely](NumberRule::counts_freely) has so many values.
pub const FREE_VALUES: u64 = 1000;
/// Few tokens have more digits than this after their first.
pub const FEW_DIGITS: usize = 2;

impl NumberRule {
    /// What to add to a viable numeral so that it is accepted.
    pub fn completion(&self, numeral: &Numeral, taken: &[Decimal]) -> Option<String> {
        if self.accepts(numeral, taken) {
            return Some(String::new());
        }
        if let Some(digit) = self.last_digit(numeral, taken) {
            return Some(digit.into());
        }
        match numeral.phase {
            Phase::ExponentMark | Phase::ExponentSign | Phase::Exponent => {
                let mut steps = "9876543210-".chars().map(|c| (c, numeral.push(c as u8)));
                let (c, next) = steps.find_map(|(c, next)| {
                    Some((c, next.filter(|next| !next.is_oversized() && self.viable(next, taken))?))
                })?;
                Some(format!("{c}{}", self.completion(&next, taken)?))
            }
            Phase::Start => {
                let negative = numeral.push(b'-').and_then(|minus| self.completion(&minus, taken));
                let negative = negative.map(|digits| format!("-{digits}"));
                let positive = self.mantissa_completion(numeral, taken);
                positive.into_iter().chain(negative).min_by_key(String::len)
            }
            _ => self.mantissa_completion(numeral, taken),
        }
    }

    /// A bound on the length of an [completion](Self::completion).
    pub fn longest_completion(&self) -> u64 {
        let width = |value: &Decimal| (value.order().max(1) - value.place().min(0)) as u64;
        // A bound that keeps numbers away from zero may need its digits, and another its zeros.
        let of_bound = |cut: &Cut, is_lower: bool| match cut.value() {
            Some(bound) if bound.is_negative() == is_lower => (-bound.order()).max(0) as u64,
            Some(bound) if bound.order() < TINY => bound.length() as u64,
            bound => bound.map_or(0, width),
        };
        let set = &self.set;
        let listed = set.list.iter().flat_map(|list| list.iter());
        let gaps = set.gaps.iter().filter_map(|gap| gap.to.value());
        let steps = set.step.iter().filter(|step| !step.is_power_of_ten() || step.order() > 1);
        let bounds = of_bound(&set.range.from, true).max(of_bound(&set.range.to, false));
        listed.chain(gaps).map(width).fold(bounds, u64::max)
            + steps.chain(&set.avoided_steps).map(width).sum::<u64>()
            + SPARE
    }

    /// A bound on the length of a whole number that must differ from some others.
    pub fn longest_member(&self) -> u64 {
        let ends = [&self.set.range.from, &self.set.range.to].map(Cut::value);
        let orders = ends.map(|end| end.map_or(i64::MAX, |value| value.order().max(0) + 1));
        let is_whole = self.set.step.as_ref().is_some_and(Decimal::is_integer);
        self.longest_completion().min(if is_whole {
            orders[0].max(orders[1]) as u64 + 1
        } else {
            u64::MAX
        })
    }

    /// Whether its shortest member is followed by [`FREE_VALUES`] whole numbers.
    pub fn counts_freely(&self) -> bool {
        let shortest =
            self.completion(&Numeral::new(true), &[]).and_then(|it| it.parse::<u32>().ok());
        let last = shortest.map(|first| u64::from(first) + FREE_VALUES);
        self.is_interval() && last.is_some_and(|last| self.set.contains(&last.into()))
    }

    /// Whether the numeral is accepted, and stays so with any [`FEW_DIGITS`] more.
    pub fn stays_accepted(&self, numeral: &Numeral) -> bool {
        let longest = (0..FEW_DIGITS).try_fold(numeral.clone(), |it, _| it.push(b'9'));
        let accepts = |it: &Numeral| it.phase == Phase::Whole && self.accepts(it, &[]);
        self.is_interval() && accepts(numeral) && longest.as_ref().is_some_and(accepts)
    }

    /// Whether it has every whole number between any two of its own.
    fn is_interval(&self) -> bool {
        let NumberSet { list, gaps, step, avoided_steps, .. } = &self.set;
        let is_fine = |step: &Decimal| step.is_power_of_ten() && step.order() <= 1;
        list.is_none() && gaps.is_empty() && avoided_steps.is_empty() && step.iter().all(is_fine)
    }

    fn last_digit(&self, numeral: &Numeral, taken: &[Decimal]) -> Option<char> {
        ('0'..='9').find(|&c| numeral.push(c as u8).is_some_and(|next| self.accepts(&next, taken)))
    }

    fn mantissa_completion(&self, numeral: &Numeral, taken: &[Decimal]) -> Option<String> {
        let (orders, is_negative) = (self.orders(numeral, 0), numeral.is_negative);
        let orders = orders_in_range(&self.set, is_negative, orders).filter(|o| !o.is_empty())?;
        // The numbers that start with `length` digits, at an order.
        let window = |digits: &UBig, length: i64, order: i64| {
            let cut = |digits: UBig| Cut::At(Decimal::new(digits, order - length), Edge::Below);
            let magnitudes = match length {
                0 => Interval { from: least_at(order), to: least_at(order + 1) },
                _ => Interval { from: cut(digits.clone()), to: cut(digits + 1u8) },
            };
            magnitudes.mirrored_if(is_negative)
        };
        let has_member = |window: &Interval| self.set.has_member_in(window, taken);
        let taken_in = |Interval { from, to }: &Interval| {
            let before = |cut: &Cut| taken.partition_point(|value| !cut.is_below(value));
            before(to) - before(from)
        };
        let (mut digits, mut length) = (numeral.digits(), i64::from(numeral.length));
        let natural = if numeral.phase <= Phase::Minus { 1 } else { numeral.order() };
        let nearest = natural.clamp(*orders.start(), *orders.end());
        let order = (0..SPAN)
            .flat_map(|distance| [nearest + distance, nearest - distance - 1])
            .find(|order| orders.contains(order) && has_member(&window(&digits, length, *order)))?;

        let is_member = |digits: &UBig, length: i64| {
            let value = Decimal::new(digits.clone(), order - length).negated_if(is_negative);
            !value.is_zero() && self.set.contains(&value) && taken.binary_search(&value).is_err()
        };
        let mut more = String::new();
        while !is_member(&digits, length) && length < SPAN {
            length += 1;
            let next = (u8::from(length == 1)..10).map(|digit| (digit, &digits * 10u8 + digit));
            let last = next.clone().find(|(_, digits)| is_member(digits, length));
            // The emptiest window keeps a run of unique numbers short.
            let (digit, longer) = last.or_else(|| {
                let windows = next.rev().map(|next| (window(&next.1, length, order), next));
                let inhabited = windows.filter(|(window, _)| has_member(window));
                Some(inhabited.min_by_key(|(window, _)| taken_in(window))?.1)
            })?;
            more.push((b'0' + digit).into());
            digits = longer;
        }
        Some(spell(numeral, more, order))
    }
}

fn least_at(order: i64) -> Cut {
    Cut::At(Decimal::power_of_ten(order - 1), Edge::Below)
}

/// The text that adds the significant digits `more` to the numeral, and gives it this order.
fn spell(numeral: &Numeral, more: String, order: i64) -> String {
    let zeros = |count: i64| "0".repeat(count.max(0) as usize);
    let lack = order - numeral.order();
    let (whole, fraction, exponent) = match numeral.phase {
        Phase::Start | Phase::Minus if order <= 0 => (zeros(1), zeros(-order) + &more, 0),
        Phase::Start | Phase::Minus | Phase::Whole => {
            let mut whole = zeros(lack - more.len() as i64);
            whole.insert_str(0, &more);
            let fraction = whole.split_off(lack.max(0) as usize);
            (whole, fraction, lack.min(0))
        }
        _ if numeral.is_zero() => (String::new(), zeros(-lack) + &more, lack.max(0)),
        Phase::Point if more.is_empty() => (String::new(), zeros(1), lack),
        _ => (String::new(), more, lack),
    };
    let point = if fraction.is_empty() || numeral.phase >= Phase::Point { "" } else { "." };
    let exponent = if exponent == 0 { String::new() } else { format!("e{exponent}") };
    format!("{whole}{point}{fraction}{exponent}")
}
