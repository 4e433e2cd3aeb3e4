//! The keywords about arrays.

use super::union::{Memo, Mode, Record};
use super::{Algebra, Result};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::support::Count;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayRecord {
    /// What each leading item satisfies, where present.
    pub prefix: Vec<TermId>,
    /// What all later items satisfy.
    pub rest: TermId,
    pub length: Count,
    pub tallies: Vec<Tally>,
    /// Whether the items must all differ, or must not.
    pub is_unique: Option<bool>,
}

/// How many items from index `from` on satisfy `item`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tally {
    pub from: usize,
    pub item: TermId,
    pub count: Count,
}

impl ArrayRecord {
    pub fn item(&self, index: usize) -> TermId {
        self.prefix.get(index).copied().unwrap_or(self.rest)
    }

    fn with_tally(from: usize, item: TermId, count: Count) -> Self {
        let prefix = vec![TermId::ALWAYS; from];
        Self { prefix, tallies: vec![Tally { from, item, count }], ..Self::all() }
    }

    /// Tightens the length by the items that cannot be there, and drops tallies that say nothing.
    fn simplified(mut self, algebra: &mut Algebra) -> Option<Self> {
        if let Some(index) =
            (0..=self.prefix.len()).find(|&index| self.item(index) == TermId::NEVER)
        {
            self.length.max = self.length.max.min(index as u64);
        }
        if self.is_unique == Some(false) {
            self.length.min = self.length.min.max(2);
        }
        let mut tallies = std::mem::take(&mut self.tallies);
        tallies.retain(|tally| tally.count != Count::ANY);
        for tally in tallies.iter().filter(|tally| tally.count.min > 0) {
            self.length.min =
                self.length.min.max(tally.count.min.saturating_add(tally.from as u64));
            let mut places = tally.from..=self.prefix.len();
            if places.all(|index| algebra.are_disjoint(self.item(index), tally.item)) {
                return None;
            }
        }
        let is_empty = self.length.is_empty() || tallies.iter().any(|tally| tally.count.is_empty());
        (!is_empty).then_some(Self { tallies, ..self })
    }
}

impl Record for ArrayRecord {
    const KIND: Kinds = Kinds::ARRAY;

    fn all() -> Self {
        Self {
            prefix: Vec::new(),
            rest: TermId::ALWAYS,
            length: Count::ANY,
            tallies: Vec::new(),
            is_unique: None,
        }
    }

    fn memo<'m>(algebra: &'m mut Algebra) -> &'m mut Memo<Self> {
        &mut algebra.arrays
    }

    fn of_keyword(keyword: &Term, mode: Mode, algebra: &mut Algebra) -> Result<Vec<Self>> {
        let is_negated = mode == Mode::Negated;
        let at_least = |min: usize| Count { min: min as u64, ..Count::ANY };
        let counts =
            |count: Count| if is_negated { count.complement().collect() } else { vec![count] };
        let union = match *keyword {
            Term::PrefixItems(ref items) if is_negated => {
                algebra.fuel.spend(items.len() * items.len() / 4)?;
                let broken = |(index, &item): (usize, &TermId)| {
                    let mut prefix = vec![TermId::ALWAYS; index];
                    prefix.push(algebra.terms.not(item));
                    Self { prefix, length: at_least(index + 1), ..Self::all() }
                };
                items.iter().enumerate().map(broken).collect()
            }
            Term::PrefixItems(ref items) => {
                vec![Self {
                    prefix: items.iter().map(|&item| mode.of_child(item, algebra)).collect(),
                    ..Self::all()
                }]
            }
            Term::Items { from, item } if is_negated => {
                vec![Self::with_tally(from as usize, algebra.terms.not(item), at_least(1))]
            }
            Term::Items { from, item } => {
                vec![Self {
                    prefix: vec![TermId::ALWAYS; from as usize],
                    rest: mode.of_child(item, algebra),
                    ..Self::all()
                }]
            }
            Term::Contains { item, count } => {
                let item = if mode == Mode::Plain { item } else { algebra.terms.test(item) };
                let record = |count: Count| match count.max {
                    0 if count.min == 0 => Self { rest: algebra.terms.not(item), ..Self::all() },
                    _ => Self::with_tally(0, item, count),
                };
                counts(count).into_iter().map(record).collect()
            }
            Term::ItemCount(count) => {
                counts(count).into_iter().map(|length| Self { length, ..Self::all() }).collect()
            }
            Term::UniqueItems => vec![Self { is_unique: Some(!is_negated), ..Self::all() }],
            _ => unreachable!("facts settle the keywords about other kinds"),
        };
        Ok(union.into_iter().filter_map(|record: Self| record.simplified(algebra)).collect())
    }

    fn and(mut self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>> {
        if self.is_unique.zip(other.is_unique).is_some_and(|(a, b)| a != b) {
            return Ok(None);
        }
        let positions = 0..self.prefix.len().max(other.prefix.len());
        self.prefix =
            positions.map(|index| algebra.both(self.item(index), other.item(index))).collect();
        self.rest = algebra.both(self.rest, other.rest);
        self.length = self.length.and(other.length);
        self.is_unique = self.is_unique.or(other.is_unique);
        for &tally in &other.tallies {
            match self
                .tallies
                .iter_mut()
                .find(|own| (own.from, own.item) == (tally.from, tally.item))
            {
                Some(own) => own.count = own.count.and(tally.count),
                None => self.tallies.push(tally),
            }
        }
        Ok(self.simplified(algebra))
    }

    fn weight(&self) -> usize {
        12 + 2 * self.prefix.len() + 16 * self.tallies.len()
    }
}
