//! Normalises `allOf`, `anyOf`, `oneOf`, `not` and `if`, once for all kinds of [`Record`].
//!
//! A union is a `Vec` of records: "or" concatenates two, and "and" intersects each pair. Negation is
//! pushed down to single keywords, so no union is ever complemented as a whole.
//!
//! ```text
//! Not (All [Minimum 1, Maximum 5])   ->   numbers: [below 1, above 5]
//! ```

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::context::{Algebra, Mode, UnionMemo};
use super::error::{Result, UnlocatedError};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};

/// How many applicators and references may be nested around one value. It bounds the stack.
const APPLICATOR_DEPTH: usize = 128;

/// A product with more records than this is kept as clauses instead, where it can be.
const WIDE_PRODUCT: usize = 16;

#[derive(PartialEq, Eq)]
enum Passing {
    All,
    None,
    Unknown,
}

/// A conjunction of constraints on one kind of value.
pub trait Record: Clone + Eq + Hash {
    const KIND: Kinds;

    /// The record that every value of the kind satisfies.
    fn all() -> Self;

    fn memo<'m>(algebra: &'m mut Algebra) -> &'m mut UnionMemo<Self>;

    /// The union for a keyword about this kind, or for its negation.
    fn of_keyword(keyword: &Term, mode: Mode, algebra: &mut Algebra) -> Result<Vec<Self>>;

    /// The intersection. `None` means that it is empty, but an empty one may go unnoticed.
    fn and(self, other: &Self, algebra: &mut Algebra) -> Result<Option<Self>>;

    /// The cost of a copy, in units of fuel.
    fn weight(&self) -> usize;

    /// Merges the records of a union that one record can stand for.
    fn merge(union: Vec<Self>, _: &mut Algebra) -> Vec<Self> {
        union
    }

    /// The union as one record, at the price of a search while matching.
    fn fold(_union: &[Self], _: &mut Algebra) -> Option<Self> {
        None
    }

    /// The union in fewer records, by a [fold](Self::fold) of each part that allows one.
    fn fold_parts(union: Vec<Self>, _: &mut Algebra) -> Vec<Self> {
        union
    }

    /// Whether it came of a [fold](Self::fold) into a nested formula, which is cheap to fold again.
    fn is_nested(&self) -> bool {
        false
    }

    /// For each branch, the others that it may share a value with.
    fn overlaps(
        branches: &[TermId],
        _unions: &[Vec<Self>],
        algebra: &mut Algebra,
    ) -> Result<Vec<Vec<usize>>> {
        algebra.overlapping_terms(Self::KIND, branches)
    }
}

impl Algebra<'_> {
    /// The values of `R`'s kind that pass a term.
    pub fn union<R: Record>(&mut self, id: TermId) -> Result<Vec<R>> {
        self.union_in(id, Mode::Plain)
    }

    pub(super) fn union_in<R: Record>(&mut self, id: TermId, mode: Mode) -> Result<Vec<R>> {
        match self.passing::<R>(id, mode) {
            Passing::All => return Ok(vec![R::all()]),
            Passing::None => return Ok(Vec::new()),
            Passing::Unknown => self.at = self.terms.location(id),
        }
        if self.depth == APPLICATOR_DEPTH {
            return Err(UnlocatedError::TooDeep);
        }
        let term = self.terms.get(id).clone();
        // The caller of the outermost union keeps its own memo.
        let is_list = matches!(term, Term::All(_) | Term::Any(_) | Term::One(_));
        let is_conditional = matches!(term, Term::If { .. } | Term::Dependency { .. });
        let is_memoised = self.depth > 0 && (is_list || is_conditional);
        if is_memoised && let Some(union) = R::memo(self).get(&(id, mode)).cloned() {
            self.fuel.spend(union.iter().map(R::weight).sum())?;
            return Ok(union);
        }
        self.depth += 1;
        let union = self.normalise::<R>(&term, mode)?;
        self.depth -= 1;
        self.at = self.terms.location(id);
        self.fuel.spend(union.iter().map(R::weight).sum::<usize>() + 10)?;
        if is_memoised {
            R::memo(self).insert((id, mode), union.clone());
        }
        Ok(union)
    }

    /// The intersection of two unions.
    pub(super) fn product<R: Record>(&mut self, left: Vec<R>, right: &[R]) -> Result<Vec<R>> {
        let Some((last, others)) = right.split_last() else {
            return Ok(Vec::new());
        };
        let mut product = Vec::with_capacity(left.len());
        for record in left {
            for other in others {
                self.fuel.spend(record.weight() + other.weight())?;
                product.extend(record.clone().and(other, self)?);
            }
            self.fuel.spend(last.weight())?;
            product.extend(record.and(last, self)?);
        }
        Ok(without_repeats(product))
    }

    /// Which values of `R`'s kind pass, as far as the term's summary tells.
    fn passing<R: Record>(&mut self, id: TermId, mode: Mode) -> Passing {
        let summary = self.summary(id);
        let (may, must) = (summary.may.has(R::KIND), summary.must.has(R::KIND));
        // Every object may pass, and still the record has to note which keys are declared.
        let declares_keys = R::KIND == Kinds::OBJECT && summary.names_keys;
        match mode {
            Mode::Negated if !may => Passing::All,
            Mode::Negated if must => Passing::None,
            _ if !may => Passing::None,
            _ if must && !declares_keys => Passing::All,
            _ => Passing::Unknown,
        }
    }

    fn normalise<R: Record>(&mut self, term: &Term, mode: Mode) -> Result<Vec<R>> {
        let is_negated = mode == Mode::Negated;
        match *term {
            Term::All(ref parts) | Term::Any(ref parts) => {
                match matches!(term, Term::All(_)) != is_negated {
                    true => self.all_of(None, parts.iter().map(|&part| (part, mode))),
                    false => self.any_of(parts, mode),
                }
            }
            Term::One(ref branches) => self.one_of(branches, mode),
            Term::Not(inner) => {
                self.union_in(inner, if is_negated { Mode::Test } else { Mode::Negated })
            }
            Term::Test(inner) => self.union_in(inner, if is_negated { mode } else { Mode::Test }),
            Term::Enum(inner) => self.union_in(inner, mode),
            Term::Reference(definition) => self.union_in(self.terms.definition(definition), mode),
            Term::If { condition, then, otherwise } => {
                let mut union = self.all_of(None, [(condition, Mode::Test), (then, mode)])?;
                union.extend(self.all_of(None, [(condition, Mode::Negated), (otherwise, mode)])?);
                Ok(union)
            }
            _ => R::of_keyword(term, mode, self),
        }
    }

    /// The intersection of `parts`, and of `union` if there is one.
    fn all_of<R: Record>(
        &mut self,
        mut union: Option<Vec<R>>,
        parts: impl IntoIterator<Item = (TermId, Mode)>,
    ) -> Result<Vec<R>> {
        let at = self.at;
        for (part, mode) in parts {
            if self.passing::<R>(part, mode) == Passing::All
                || union.as_ref().is_some_and(Vec::is_empty)
            {
                continue;
            }
            let factor = self.union_in(part, mode)?;
            self.at = at;
            union = Some(match union {
                Some(union) => self.narrow_product(union, &factor)?,
                None => factor,
            });
        }
        Ok(union.unwrap_or_else(|| vec![R::all()]))
    }

    /// A product that folds its right side where independent conditions would multiply.
    fn narrow_product<R: Record>(&mut self, left: Vec<R>, right: &[R]) -> Result<Vec<R>> {
        if left.len() < 2 || right.len() < 2 || left.len() * right.len() <= WIDE_PRODUCT {
            return self.product(left, right);
        }
        let narrow = (left.len() + right.len()).max(WIDE_PRODUCT);
        let mut product = self.product(left.clone(), right)?;
        // Conditions on one child often exclude each other in ways that summaries do not show.
        if product.len() > narrow
            && R::KIND.has(Kinds::ARRAY.or(Kinds::OBJECT))
            && !self.checks_deeply
        {
            product = self.with_deep_checks(|algebra| algebra.product(left.clone(), right))?;
        }
        if product.len() > narrow
            && let Some(folded) = R::fold(right, self)
        {
            return self.product(left, &[folded]);
        }
        Ok(product)
    }

    fn any_of<R: Record>(&mut self, parts: &[TermId], mode: Mode) -> Result<Vec<R>> {
        let mut union = Vec::new();
        for &part in parts {
            union.extend(self.union_in(part, mode)?);
        }
        Ok(R::merge(without_repeats(union), self))
    }

    /// Negates only the branches that may overlap.
    fn one_of<R: Record>(&mut self, branches: &[TermId], mode: Mode) -> Result<Vec<R>> {
        let at = self.at;
        let held = if mode == Mode::Plain { mode } else { Mode::Test };
        let unions = branches.iter().map(|&branch| self.union_in(branch, held));
        let unions = unions.collect::<Result<Vec<Vec<R>>>>()?;
        self.at = at;
        let overlaps = R::overlaps(branches, &unions, self)?;
        let is_disjoint = overlaps.iter().all(Vec::is_empty);
        let records: usize = unions.iter().map(Vec::len).sum();
        let mut union = Vec::new();
        if mode == Mode::Negated {
            union = self.all_of(None, branches.iter().map(|&branch| (branch, mode)))?;
            for (index, others) in overlaps.iter().enumerate() {
                for &other in others.iter().filter(|&&other| other > index) {
                    union.extend(self.product(unions[index].clone(), &unions[other])?);
                }
            }
        } else {
            for (branch, others) in unions.into_iter().zip(overlaps) {
                let others = others.into_iter().map(|other| (branches[other], Mode::Negated));
                union.extend(self.all_of(Some(branch), others)?);
            }
        }
        let union = R::merge(without_repeats(union), self);
        if is_disjoint {
            return Ok(union);
        }
        // A `oneOf` inside another counts the matches modulo two, so each level doubles the records.
        let has_exploded = union.len() > WIDE_PRODUCT && 2 * union.len() > 3 * records;
        let (folding, mut kept): (Vec<R>, Vec<R>) =
            union.into_iter().partition(|record| has_exploded || record.is_nested());
        kept.extend(R::fold_parts(folding, self));
        Ok(kept)
    }
}

fn without_repeats<R: Record>(mut union: Vec<R>) -> Vec<R> {
    if union.len() > 1 {
        let mut seen = FxHashSet::default();
        let mut is_first =
            union.iter().map(|record| seen.insert(record)).collect::<Vec<_>>().into_iter();
        union.retain(|_| is_first.next() == Some(true));
    }
    union
}
