//! The keywords about arrays.
//!
//! `contains` is a counter of the items that satisfy a term, and so is a negated `items`:
//!
//! ```text
//! {"not": {"items": A}}   ->   ArrayRecord { counters: [at least 1 item satisfies Not A], .. }
//! ```

use super::context::{Algebra, Mode, UnionMemo};
use super::error::Result;
use super::record::{ArrayRecord, Counter, Uniqueness};
use super::union::Record;
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::support::Count;

impl ArrayRecord {
    pub fn item(&self, index: usize) -> TermId {
        self.prefix.get(index).copied().unwrap_or(self.rest)
    }

    fn with_counter(from: usize, item: TermId, count: Count) -> Self {
        let prefix = vec![TermId::ALWAYS; from];
        Self { prefix, counters: vec![Counter { from, item, count }], ..Self::all() }
    }

    /// Tightens the length by the items that cannot be there, and drops counters that say nothing.
    /// `None` if that shows a contradiction.
    fn simplified(mut self, algebra: &mut Algebra) -> Option<Self> {
        if let Some(index) =
            (0..=self.prefix.len()).find(|&index| self.item(index) == TermId::NEVER)
        {
            self.length.max = self.length.max.min(index as u64);
        }
        if self.uniqueness == Uniqueness::SomeEqual {
            self.length.min = self.length.min.max(2);
        }
        let mut counters = std::mem::take(&mut self.counters);
        counters.retain(|counter| counter.count != Count::ANY);
        for counter in counters.iter().filter(|counter| counter.count.min > 0) {
            self.length.min =
                self.length.min.max(counter.count.min.saturating_add(counter.from as u64));
            let mut indices = counter.from..=self.prefix.len();
            if indices.all(|index| algebra.are_disjoint(self.item(index), counter.item)) {
                return None;
            }
        }
        let is_empty =
            self.length.is_empty() || counters.iter().any(|counter| counter.count.is_empty());
        (!is_empty).then_some(Self { counters, ..self })
    }
}

impl Record for ArrayRecord {
    const KIND: Kinds = Kinds::ARRAY;

    fn all() -> Self {
        Self {
            prefix: Vec::new(),
            rest: TermId::ALWAYS,
            length: Count::ANY,
            counters: Vec::new(),
            uniqueness: Uniqueness::Any,
        }
    }

    fn memo<'m>(algebra: &'m mut Algebra) -> &'m mut UnionMemo<Self> {
        &mut algebra.arrays
    }

    fn of_keyword(keyword: &Term, mode: Mode, algebra: &mut Algebra) -> Result<Vec<Self>> {
        let is_negated = mode == Mode::Negated;
        let at_least = |min: usize| Count { min: min as u64, ..Count::ANY };
        let counts =
            |count: Count| if is_negated { count.complement().collect() } else { vec![count] };
        let union = match *keyword {
            Term::PrefixItems(ref items) if is_negated => {
                algebra.fuel.spend(items.len().saturating_mul(items.len()) / 4)?;
                let broken = |(index, &item): (usize, &TermId)| {
                    let mut prefix = vec![TermId::ALWAYS; index];
                    prefix.push(algebra.terms.not(item));
                    Self { prefix, length: at_least(index + 1), ..Self::all() }
                };
                items.iter().enumerate().map(broken).collect()
            }
            Term::PrefixItems(ref items) => {
                let prefix = items.iter().map(|&item| mode.of_child(item, algebra)).collect();
                vec![Self { prefix, ..Self::all() }]
            }
            Term::Items { from, item } if is_negated => {
                vec![Self::with_counter(from as usize, algebra.terms.not(item), at_least(1))]
            }
            Term::Items { from, item } => {
                let prefix = vec![TermId::ALWAYS; from as usize];
                vec![Self { prefix, rest: mode.of_child(item, algebra), ..Self::all() }]
            }
            Term::Contains { item, count } => {
                let item = if mode == Mode::Plain { item } else { algebra.terms.test(item) };
                let record = |count: Count| match count.max {
                    0 if count.min == 0 => Self { rest: algebra.terms.not(item), ..Self::all() },
                    _ => Self::with_counter(0, item, count),
                };
                counts(count).into_iter().map(record).collect()
            }
            Term::ItemCount(count) => {
                counts(count).into_iter().map(|length| Self { length, ..Self::all() }).collect()
            }
            Term::UniqueItems => {
                let uniqueness =
                    if is_negated { Uniqueness::SomeEqual } else { Uniqueness::AllDistinct };
                vec![Self { uniqueness, ..Self::all() }]
            }
            _ => unreachable!("each keyword about this kind needs an arm"),
        };
        Ok(union.into_iter().filter_map(|record: Self| record.simplified(algebra)).collect())
    }

    fn and(mut self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>> {
        self.uniqueness = match (self.uniqueness, other.uniqueness) {
            (Uniqueness::Any, only) | (only, Uniqueness::Any) => only,
            (a, b) if a == b => a,
            _ => return Ok(None),
        };
        let positions = 0..self.prefix.len().max(other.prefix.len());
        self.prefix =
            positions.map(|index| algebra.both(self.item(index), other.item(index))).collect();
        self.rest = algebra.both(self.rest, other.rest);
        self.length = self.length.and(other.length);

        for &counter in &other.counters {
            let is_same = |own: &&mut Counter| (own.from, own.item) == (counter.from, counter.item);
            match self.counters.iter_mut().find(is_same) {
                Some(own) => own.count = own.count.and(counter.count),
                None => self.counters.push(counter),
            }
        }
        Ok(self.simplified(algebra))
    }

    fn weight(&self) -> usize {
        12 + 2 * self.prefix.len() + 16 * self.counters.len()
    }
}
