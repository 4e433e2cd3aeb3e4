//! [`Algebra`]: the terms, the fuel and the memos that all operations share. The other files add its
//! methods, which are mutually recursive.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::languages::LanguageMemo;
use super::record::{ArrayRecord, Clause, ObjectRecord, StringRecord};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{LocationId, Term, TermId, Terms};
use crate::lexeme::number::NumberSet;
use crate::support::{Fuel, saturate};

pub struct Algebra<'a> {
    pub terms: Terms,
    pub languages: LanguageMemo<'a>,
    pub fuel: &'a mut Fuel,
    /// The location being worked on, at which an error is reported.
    pub at: LocationId,
    /// The clauses of each `Literal::All`. They mention only earlier ones.
    pub conjunctions: IndexSet<Vec<Clause>, FxBuildHasher>,
    pub(super) summaries: Vec<Option<Summary>>,
    /// How many applicators, such as `allOf` and `not`, are open around the current term.
    pub(super) depth: usize,
    /// Whether to make deep checks, how many are under way, and what earlier ones found.
    pub(super) checks_deeply: bool,
    pub(super) open_checks: usize,
    pub(super) intersections: FxHashMap<(TermId, TermId), bool>,
    pub(super) numbers: UnionMemo<NumberSet>,
    pub(super) strings: UnionMemo<StringRecord>,
    pub(super) arrays: UnionMemo<ArrayRecord>,
    pub(super) objects: UnionMemo<ObjectRecord>,
}

/// Cheap bounds, from above and from below, on the values that pass a term.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// The kinds of which some value may pass. Exact for `null`, `true` and `false`.
    pub may: Kinds,
    /// Kinds of which every value passes.
    pub must: Kinds,
    /// Whether it names keys, which matters for closing an object even if all objects pass.
    pub names_keys: bool,
    /// A [`Term::Strings`] that lists every string that passes, and likewise for numbers.
    pub(super) strings: Option<TermId>,
    pub(super) numbers: Option<TermId>,
}

/// The polarity with which a term is normalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Plain,
    /// It holds, but only as a condition: see [`Term::Test`].
    Test,
    Negated,
}

pub type UnionMemo<R> = FxHashMap<(TermId, Mode), Vec<R>>;

impl Mode {
    /// The term that a child must satisfy where its parent's keyword is in this mode.
    pub fn of_child(self, child: TermId, algebra: &mut Algebra) -> TermId {
        match self {
            Self::Plain => child,
            Self::Test => algebra.terms.test(child),
            Self::Negated => algebra.terms.not(child),
        }
    }
}

impl<'a> Algebra<'a> {
    pub fn new(terms: Terms, languages: LanguageMemo<'a>, fuel: &'a mut Fuel) -> Self {
        Self {
            terms,
            languages,
            fuel,
            at: LocationId::default(),
            conjunctions: IndexSet::default(),
            summaries: Vec::new(),
            depth: 0,
            checks_deeply: false,
            open_checks: 0,
            intersections: FxHashMap::default(),

            numbers: UnionMemo::default(),
            strings: UnionMemo::default(),
            arrays: UnionMemo::default(),
            objects: UnionMemo::default(),
        }
    }

    /// The conjunction of two terms.
    pub fn both(&mut self, a: TermId, b: TermId) -> TermId {
        match (a, b) {
            (TermId::ALWAYS, other) | (other, TermId::ALWAYS) => other,
            _ if a == b => a,
            _ if self.are_disjoint(a, b) => TermId::NEVER,
            // In a tagged `oneOf`, each tag would otherwise gather the negations of all others.
            _ if self.implies_negation(a, b) => a,
            _ => {
                let mut parts = self.parts(&a).to_vec();
                if self.checks_deeply {
                    parts.retain(|&part| !self.implies_negation(b, part));
                }
                parts.extend(self.parts(&b));
                // Only plain parts order an object's keys. The others are sorted, so that the same
                // parts in any order give the same term.
                parts.sort_by_key(|&part| match self.terms.get(part) {
                    Term::Test(_) => Some((false, part)),
                    Term::Not(_) => Some((true, part)),
                    _ => None,
                });
                // Common terms such as a `type` are shared and old, so the newer one's location
                // is more likely to be where the user should look.
                self.terms.all(&parts, self.terms.location(a.max(b)))
            }
        }
    }

    fn implies_negation(&mut self, a: TermId, b: TermId) -> bool {
        matches!(self.terms.get(b), Term::Not(_)) && self.implies(a, b)
    }

    /// Spends fuel for a caller that cannot return an error. If there is too little it spends all,
    /// so that the next payment fails.
    pub(super) fn try_spend(&mut self, units: usize) -> bool {
        let left = saturate(self.fuel.left());
        self.fuel.spend(units.min(left)).is_ok() && units <= left
    }

    /// The parts of a conjunction, or else the term alone.
    pub(super) fn parts<'t>(&'t self, id: &'t TermId) -> &'t [TermId] {
        match self.terms.get(*id) {
            Term::All(parts) => parts,
            _ => std::slice::from_ref(id),
        }
    }
}
