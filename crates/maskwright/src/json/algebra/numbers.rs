//! The keywords about numbers. Each is a [`NumberSet`], and so is its negation.
//!
//! ```text
//! {"not": {"minimum": 3}}   ->   the numbers below 3
//! ```

use super::context::{Algebra, Mode, UnionMemo};
use super::error::Result;
use super::union::Record;
use crate::json::kinds::Kinds;
use crate::json::schema::term::Term;
use crate::lexeme::number::{Decimal, NumberSet};

impl Record for NumberSet {
    const KIND: Kinds = Kinds::NUMBER;

    fn all() -> Self {
        Self::all()
    }

    fn memo<'m>(algebra: &'m mut Algebra) -> &'m mut UnionMemo<Self> {
        &mut algebra.numbers
    }

    fn of_keyword(keyword: &Term, mode: Mode, _: &mut Algebra) -> Result<Vec<Self>> {
        let set = match (keyword.clone(), mode == Mode::Negated) {
            (Term::Numbers { values, plain }, false) => {
                return Ok(Vec::from_iter(Self::one_of(&values, plain)));
            }
            (Term::Numbers { values, .. }, true) => Self::none_of(&values),
            (Term::Integer { by_spelling }, false) => Self::integers(by_spelling),
            (Term::Integer { .. }, true) => Self::not_multiple_of(Decimal::ONE),
            (Term::Minimum { bound, exclusive }, false) => Self::at_least(bound, exclusive),
            (Term::Minimum { bound, exclusive }, true) => Self::at_most(bound, !exclusive),
            (Term::Maximum { bound, exclusive }, false) => Self::at_most(bound, exclusive),
            (Term::Maximum { bound, exclusive }, true) => Self::at_least(bound, !exclusive),
            (Term::MultipleOf(step), false) => Self::multiple_of(step),
            (Term::MultipleOf(step), true) => Self::not_multiple_of(step),
            _ => unreachable!("each keyword about this kind needs an arm"),
        };
        Ok(vec![set])
    }

    fn and(self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>> {
        Ok(self.intersect(other, algebra.fuel)?)
    }

    fn weight(&self) -> usize {
        40 + 4 * self.as_list().map_or(0, |(values, _)| values.len())
    }

    fn merge(union: Vec<Self>, _: &mut Algebra) -> Vec<Self> {
        if union.iter().any(Self::is_all) {
            return vec![Self::all()];
        }
        let (lists, mut merged): (Vec<_>, Vec<_>) =
            union.into_iter().partition(|set| set.as_list().is_some());
        for spelling in [true, false] {
            let alike =
                lists.iter().filter_map(Self::as_list).filter(|&(_, plain)| plain == spelling);
            let values: Vec<_> = alike.flat_map(|(values, _)| values).cloned().collect();
            merged.extend(Self::one_of(&values, spelling));
        }
        merged
    }
}
