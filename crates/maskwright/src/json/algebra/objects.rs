//! The keywords about objects.
//!
//! A keyword that holds fills in fields of the record. One that fails says that *some* key is
//! missing or wrong, which is a clause:
//!
//! ```text
//! {"required": ["a", "b"]}            ->   members: a and b are present
//! {"not": {"required": ["a", "b"]}}   ->   clauses: [Lacks a, or Lacks b]
//! ```

use std::iter::repeat_n;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::context::{Algebra, Mode, UnionMemo};
use super::error::Result;
use super::record::{Clause, Intent, Keys, Literal, ObjectRecord, Property};
use super::union::Record;
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::support::{Count, Text};

/// Among more records than this, a `oneOf` makes deep checks before it negates any branch.
const FEW_RECORDS: usize = 8;

impl ObjectRecord {
    /// Whether to leave out undeclared keys, where the options ask for that.
    pub fn is_closable(&self) -> bool {
        self.intent.lists_properties && !self.intent.constrains_others
    }

    pub fn member(&mut self, key: &Text) -> &mut Property {
        self.members.entry(key.clone()).or_insert(Property::UNKNOWN)
    }

    /// Declares the keys that `other` declares, after this record's own.
    pub fn declare_like(&mut self, other: &Self) {
        let first_rank = self.next_rank();
        for (key, theirs) in other.members.iter().filter(|(_, member)| member.is_declared) {
            let own = self.member(key);
            own.is_declared = true;
            own.rank = own.rank.or(theirs.rank.map(|rank| first_rank + rank));
        }
        extend_with_new(&mut self.intent.patterns, &other.intent.patterns);
    }

    /// Whether it is known that a key which this record needs breaks `other`.
    pub(super) fn excludes(&self, other: &Self, algebra: &mut Algebra) -> bool {
        let mut present = self.members.iter().filter(|(_, member)| member.is_present);
        present.any(|(key, member)| other.rules_out(key, member.value, algebra))
    }

    /// Whether it is known that `key` cannot have a value that satisfies `value`.
    pub(super) fn rules_out(&self, key: &Text, value: TermId, algebra: &mut Algebra) -> bool {
        let own = self.members.get(key).map_or(TermId::ALWAYS, |member| member.value);
        let others =
            self.others.iter().filter(|(keys, _)| keys.surely_has(key)).map(|&(_, value)| value);
        others.chain([own]).any(|own| algebra.are_disjoint(own, value))
    }

    fn next_rank(&self) -> u32 {
        self.members.values().filter_map(|member| member.rank).max().map_or(0, |last| last + 1)
    }

    fn with_members(members: impl Iterator<Item = (Text, Property)>) -> Self {
        Self { members: members.collect(), ..Self::all() }
    }

    pub(super) fn of_clause(clause: Clause) -> Self {
        Self { clauses: vec![clause], ..Self::all() }
    }

    fn affirmed(keyword: &Term, mode: Mode, algebra: &mut Algebra) -> Result<Vec<Self>> {
        let is_plain = mode == Mode::Plain;
        let declared = Property { is_declared: true, ..Property::UNKNOWN };
        let mut record = Self::all();
        match *keyword {
            Term::Properties(ref properties) => {
                record =
                    Self::with_members((0..).zip(properties.iter()).map(|(rank, (key, value))| {
                        let value = mode.of_child(*value, algebra);
                        (
                            key.clone(),
                            Property { value, rank: is_plain.then_some(rank), ..declared },
                        )
                    }));
                record.intent.lists_properties = is_plain;
            }
            Term::Required(ref keys) => {
                let member = Property { is_present: true, is_barrier: is_plain, ..declared };
                record = Self::with_members(keys.iter().map(|key| (key.clone(), member)));
            }
            Term::PatternProperties { value, .. } | Term::OtherProperties { value, .. } => {
                let keys = Keys::of(keyword, algebra);
                match keyword {
                    Term::PatternProperties { .. } => record.intent.patterns.push(keys.term),
                    _ => record.intent.constrains_others = is_plain,
                }
                if value != TermId::ALWAYS {
                    record.others.push((keys, mode.of_child(value, algebra)));
                }
            }
            Term::PropertyNames(names) => {
                (record.names, record.intent.constrains_others) = (names, is_plain)
            }
            Term::PropertyCount(size) if size.is_empty() => return Ok(Vec::new()),
            Term::PropertyCount(size) => record.size = size,
            Term::Dependency { ref key, then } => {
                return Self::dependency(key, then, mode, algebra);
            }
            _ => unreachable!("each keyword about this kind needs an arm"),
        }
        Ok(vec![record])
    }

    fn dependency(
        key: &Text,
        then: TermId,
        mode: Mode,
        algebra: &mut Algebra,
    ) -> Result<Vec<Self>> {
        let with_key = |member: Property| {
            Self::with_members(
                [(key.clone(), Property { is_declared: mode != Mode::Negated, ..member })]
                    .into_iter(),
            )
        };
        let present = with_key(Property { is_present: true, ..Property::UNKNOWN });
        let absent = with_key(Property { value: TermId::NEVER, ..Property::UNKNOWN });
        let mut union = algebra.union_in::<Self>(then, mode)?;
        if mode == Mode::Negated {
            return algebra.product(union, &[present]);
        }
        // As clauses, twenty dependencies are twenty clauses and not a million records.
        union.push(absent.clone());
        if let Some(folded) = Self::fold(&union, algebra) {
            return Ok(vec![folded]);
        }
        union.pop();
        let mut union = algebra.product(union, &[present])?;
        union.push(absent);
        Ok(union)
    }

    fn negated(keyword: &Term, algebra: &mut Algebra) -> Result<Vec<Self>> {
        let clause = match *keyword {
            Term::Properties(ref properties) => properties
                .iter()
                .map(|(key, value)| Literal::Has(key.clone(), algebra.terms.not(*value)))
                .collect(),
            Term::Required(ref keys) => keys.iter().cloned().map(Literal::Lacks).collect(),
            Term::PatternProperties { value, .. } | Term::OtherProperties { value, .. } => {
                vec![Literal::HasOneOf(Keys::of(keyword, algebra), algebra.terms.not(value))]
            }
            Term::PropertyNames(names) => {
                let keys = Keys { except: Arc::default(), term: algebra.terms.not(names) };
                vec![Literal::HasOneOf(keys, TermId::ALWAYS)]
            }
            Term::PropertyCount(size) => {
                return Ok(size.complement().map(|size| Self { size, ..Self::all() }).collect());
            }
            Term::Dependency { ref key, then } => {
                return Self::dependency(key, then, Mode::Negated, algebra);
            }
            _ => unreachable!("each keyword about this kind needs an arm"),
        };
        Ok(Vec::from_iter(Self::of_clause(clause).simplified(algebra)))
    }
}

impl Record for ObjectRecord {
    const KIND: Kinds = Kinds::OBJECT;

    fn all() -> Self {
        Self {
            members: IndexMap::default(),
            others: Vec::new(),
            names: TermId::ALWAYS,
            size: Count::ANY,
            clauses: Vec::new(),
            intent: Intent::default(),
        }
    }

    fn memo<'m>(algebra: &'m mut Algebra) -> &'m mut UnionMemo<Self> {
        &mut algebra.objects
    }

    fn of_keyword(keyword: &Term, mode: Mode, algebra: &mut Algebra) -> Result<Vec<Self>> {
        match mode {
            Mode::Negated => Self::negated(keyword, algebra),
            _ => Self::affirmed(keyword, mode, algebra),
        }
    }

    fn and(mut self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>> {
        let first_rank = self.next_rank();
        for (key, theirs) in &other.members {
            let own = self.member(key);
            own.value = algebra.both(own.value, theirs.value);
            own.is_present |= theirs.is_present;
            if own.is_present && own.value == TermId::NEVER {
                return Ok(None);
            }
            own.is_barrier |= theirs.is_barrier;
            own.is_declared |= theirs.is_declared;
            own.rank = own.rank.or(theirs.rank.map(|rank| first_rank + rank));
        }
        extend_with_new(&mut self.others, &other.others);
        extend_with_new(&mut self.clauses, &other.clauses);
        extend_with_new(&mut self.intent.patterns, &other.intent.patterns);
        self.names = algebra.both(self.names, other.names);
        self.size = self.size.and(other.size);
        self.intent.lists_properties |= other.intent.lists_properties;
        self.intent.constrains_others |= other.intent.constrains_others;
        algebra.fuel.spend(self.weight() / 2)?;
        Ok(self.simplified(algebra))
    }

    fn weight(&self) -> usize {
        let literals: usize = self.clauses.iter().map(Vec::len).sum();
        30 + 6 * (self.members.len() + self.others.len() + literals)
    }

    /// Conditions of one clause each, such as `required` under `anyOf`, become one clause.
    fn merge(union: Vec<Self>, algebra: &mut Algebra) -> Vec<Self> {
        let is_one_clause = |record: &Self| {
            record.intent == Intent::default()
                && record.as_clauses().is_some_and(|clauses| clauses.len() <= 1)
        };
        if union.iter().filter(|record| is_one_clause(record)).count() < 2 {
            return union;
        }
        let (conditions, mut merged): (Vec<_>, Vec<_>) = union.into_iter().partition(is_one_clause);
        match Self::fold(&conditions, algebra) {
            Some(folded) => merged.push(folded),
            None => merged.extend(conditions),
        }
        merged
    }

    fn fold(union: &[Self], algebra: &mut Algebra) -> Option<Self> {
        Self::fold_into_clauses(union, algebra)?.simplified(algebra)
    }

    /// Groups the records by the fields that clauses cannot express, and folds each group.
    fn fold_parts(union: Vec<Self>, algebra: &mut Algebra) -> Vec<Self> {
        let mut parts = IndexMap::<_, Vec<Self>, FxBuildHasher>::default();
        for mut record in union {
            let others = std::mem::take(&mut record.others);
            let rest = (others, record.names, record.size);
            (record.names, record.size) = (TermId::ALWAYS, Count::ANY);
            parts.entry(rest).or_default().push(record);
        }
        let mut union = Vec::new();
        for ((others, names, size), part) in parts {
            let folded = (part.len() > 1).then(|| Self::fold(&part, algebra)).flatten();
            let whole = |record| Self { others: others.clone(), names, size, ..record };
            union.extend(folded.map_or(part, |folded| vec![folded]).into_iter().map(whole));
        }
        union
    }

    fn is_nested(&self) -> bool {
        self.clauses.iter().flatten().any(|literal| matches!(literal, Literal::All(_)))
    }

    fn overlaps(
        _: &[TermId],
        unions: &[Vec<Self>],
        algebra: &mut Algebra,
    ) -> Result<Vec<Vec<usize>>> {
        let records = Vec::from_iter(unions.iter().flatten());
        let branches = unions.iter().enumerate().flat_map(|(at, union)| repeat_n(at, union.len()));
        let branches = Vec::from_iter(branches);
        let mut overlaps = vec![Vec::new(); unions.len()];
        let find = |algebra: &mut Algebra| algebra.overlapping_objects(&records);
        let found = if records.len() > FEW_RECORDS {
            algebra.with_deep_checks(find)
        } else {
            find(algebra)
        };
        for (&branch, others) in branches.iter().zip(found?) {
            let others = others.into_iter().map(|other| branches[other]);
            overlaps[branch].extend(others.filter(|&other| other != branch));
        }
        for others in &mut overlaps {
            others.sort_unstable();
            others.dedup();
        }
        Ok(overlaps)
    }
}

fn extend_with_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    let known = list.len();
    for item in more {
        if !list[..known].contains(item) {
            list.push(item.clone());
        }
    }
}
