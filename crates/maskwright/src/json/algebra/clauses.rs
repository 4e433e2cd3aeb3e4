//! Folds a union of object records into one record with clauses.
//!
//! Intersecting unions multiplies their records, so twenty independent conditions on an object's
//! keys would make a million. Intersecting clauses only lists them, and the automaton checks them as
//! the keys arrive.
//!
//! ```text
//! {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}   ->   clauses: [Has a, or Has b]
//! ```

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Algebra;
use super::record::{Clause, ClauseListId, Keys, Literal, ObjectRecord, Property};
use super::union::Record;
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::support::{Count, Text};

/// How many clauses a union may be distributed into, beyond those that its records have.
const MOST_CLAUSES: usize = 256;

/// How many sets of arrays or objects a nested formula may ask of one key. Such sets seldom exclude
/// each other, so each doubles the key's choices.
const MOST_VALUES: usize = 6;

impl Keys {
    /// The keys that a [`Term::PatternProperties`] or a [`Term::OtherProperties`] is about.
    pub(super) fn of(keyword: &Term, algebra: &mut Algebra) -> Self {
        let (terms, at) = (&mut algebra.terms, algebra.at);
        match keyword {
            Term::PatternProperties { pattern, .. } => {
                Self { except: Arc::default(), term: terms.add(Term::Pattern(pattern.clone()), at) }
            }
            Term::OtherProperties { names, patterns, .. } => {
                let mut unmatched = |pattern: &Text| {
                    let matched = terms.add(Term::Pattern(pattern.clone()), at);
                    terms.not(matched)
                };
                let parts: Vec<_> = patterns.iter().map(&mut unmatched).collect();
                Self { except: names.clone(), term: terms.all(&parts, at) }
            }
            _ => unreachable!("only these keywords are about several keys"),
        }
    }

    /// Whether `key` is one of them, as far as that can be told without a pattern.
    pub(super) fn surely_has(&self, key: &Text) -> bool {
        self.term == TermId::ALWAYS && self.except.binary_search(key).is_err()
    }
}

impl ObjectRecord {
    /// Drops what the members already decide from the clauses, and turns clauses of one literal
    /// into members. `None` if that shows a contradiction.
    pub(super) fn simplified(mut self, algebra: &mut Algebra) -> Option<Self> {
        let mut is_settled = self.clauses.is_empty();
        while !std::mem::replace(&mut is_settled, true) {
            for mut clause in std::mem::take(&mut self.clauses) {
                if clause.iter().any(|literal| self.ensures(literal, algebra)) {
                    continue;
                }
                clause.retain(|literal| !self.prevents(literal, algebra));
                match &clause[..] {
                    [] => return None,
                    [Literal::Lacks(key)] => self.member(key).value = TermId::NEVER,
                    [Literal::Has(key, value)] => {
                        let member = self.member(key);
                        (member.value, member.is_present) =
                            (algebra.both(member.value, *value), true);
                    }
                    _ => {
                        self.clauses.push(clause);
                        continue;
                    }
                }
                is_settled = false;
            }
        }
        let present = self.members.values().filter(|member| member.is_present).count();
        let is_empty =
            self.size.is_empty() || present as u64 > self.size.max || self.excludes(&self, algebra);
        (!is_empty).then_some(self)
    }

    /// The record as clauses alone, if they can say all that it does.
    pub(super) fn as_clauses(&self) -> Option<Vec<Clause>> {
        if !self.others.is_empty() || self.names != TermId::ALWAYS || self.size != Count::ANY {
            return None;
        }
        let of_members = self.members.iter().filter_map(|(key, member)| {
            let (lacks, has) =
                (Literal::Lacks(key.clone()), Literal::Has(key.clone(), member.value));
            match (member.is_present, member.value) {
                (true, _) => Some(vec![has]),
                (false, TermId::ALWAYS) => None,
                (false, TermId::NEVER) => Some(vec![lacks]),
                (false, _) => Some(vec![lacks, has]),
            }
        });
        Some(of_members.chain(self.clauses.iter().cloned()).collect())
    }

    /// The union as one record: flat clauses if they are few, and else a nested formula.
    pub(super) fn fold_into_clauses(union: &[Self], algebra: &mut Algebra) -> Option<Self> {
        let factors = union.iter().map(Self::as_clauses).collect::<Option<Vec<_>>>()?;
        let is_flat = !union.iter().any(Self::is_nested);
        let flat = is_flat.then(|| distribute(&factors)).flatten();
        let clauses = flat.or_else(|| Some(vec![nest(factors, algebra)?]))?;
        let mut folded = Self { clauses, ..Self::all() };
        union.iter().for_each(|record| folded.declare_like(record));
        folded.intent.lists_properties = union.iter().all(|record| record.intent.lists_properties);
        folded.intent.constrains_others =
            union.iter().any(|record| record.intent.constrains_others);
        Some(folded)
    }

    fn ensures(&self, literal: &Literal, algebra: &mut Algebra) -> bool {
        let mut holds =
            |member: &Property, value| member.is_present && algebra.implies(member.value, value);
        match literal {
            Literal::Lacks(key) => self.rules_out(key, TermId::ALWAYS, algebra),
            Literal::Has(key, value) => {
                self.members.get(key).is_some_and(|member| holds(member, *value))
            }
            Literal::HasOneOf(keys, value) => self
                .members
                .iter()
                .any(|(key, member)| holds(member, *value) && keys.surely_has(key)),
            Literal::All(_) => false,
        }
    }

    fn prevents(&self, literal: &Literal, algebra: &mut Algebra) -> bool {
        match literal {
            Literal::Lacks(key) => self.members.get(key).is_some_and(|member| member.is_present),
            Literal::Has(key, value) => self.rules_out(key, *value, algebra),
            Literal::HasOneOf(_, value) => *value == TermId::NEVER,
            Literal::All(_) => false,
        }
    }
}

/// Distributes "or" over each factor's clauses, unless that gives too many.
fn distribute(factors: &[Vec<Clause>]) -> Option<Vec<Clause>> {
    let product = factors.iter().map(Vec::len).fold(1, usize::saturating_mul);
    if product > MOST_CLAUSES + factors.iter().map(Vec::len).max()? {
        return None;
    }
    let clause = |mut choice: usize| {
        let chosen = factors.iter().flat_map(|clauses| {
            let index = choice % clauses.len();
            choice /= clauses.len();
            &clauses[index]
        });
        chosen.cloned().collect()
    };
    Some((0..product).map(clause).collect())
}

/// One clause with a literal for each factor, unless that asks too much of one key.
fn nest(factors: Vec<Vec<Clause>>, algebra: &mut Algebra) -> Option<Clause> {
    let literals = || factors.iter().flatten().flatten();
    algebra.try_spend(10 * literals().count()).then_some(())?;
    let mut values = FxHashMap::<&Text, FxHashSet<TermId>>::default();
    for literal in literals() {
        if let Literal::Has(key, value) = literal
            && let summary = algebra.summary(*value)
            && summary.may.and(summary.must.complement()).has(Kinds::ARRAY.or(Kinds::OBJECT))
        {
            values.entry(key).or_default().insert(*value);
        }
    }
    if factors.is_empty() || values.values().any(|values| values.len() > MOST_VALUES) {
        return None;
    }
    let literal =
        |clauses| Literal::All(ClauseListId::new(algebra.conjunctions.insert_full(clauses).0));
    Some(factors.into_iter().map(literal).collect())
}
