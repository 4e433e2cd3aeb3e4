//! Normalises a term: for each kind of value, a union of records that are closed under
//! intersection and complement.
//!
//! A record speaks of its children as terms, which are normalised when they are needed. So this
//! module never descends into items or keys' values, and recursion in a schema costs it nothing.

mod arrays;
mod clauses;
mod facts;
mod fault;
mod languages;
mod numbers;
mod objects;
mod overlap;
mod probe;
mod strings;
mod union;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::arrays::ArrayRecord;
pub use self::clauses::{Clause, Keys, Literal};
use self::facts::Facts;
pub use self::fault::Fault;
use self::languages::Paid;
pub use self::objects::ObjectRecord;
pub use self::strings::{StringRecord, Strings, sorted};
use self::union::Memo;
use crate::json::schema::term::{Origin, Term, TermId, Terms};
use crate::lexeme::number::NumberSet;
use crate::lexeme::string::Languages;
use crate::support::Fuel;

pub type Result<T> = std::result::Result<T, Fault>;

pub struct Algebra<'a> {
    pub terms: Terms,
    pub languages: &'a Languages,
    pub fuel: &'a mut Fuel,
    /// The place being worked on, where a [`Fault`] is reported.
    pub at: Origin,
    /// The clauses of each [`Literal::All`]. They mention only earlier ones.
    pub conjunctions: IndexSet<Vec<Clause>, FxBuildHasher>,
    facts: Vec<Option<Facts>>,
    /// How many applicators deep the current union is.
    depth: usize,
    /// Whether to [`probe`], how many probes are under way, and what earlier ones found.
    is_probing: bool,
    probes: usize,
    meetings: FxHashMap<(TermId, TermId), bool>,
    paid: Paid,
    numbers: Memo<NumberSet>,
    strings: Memo<StringRecord>,
    arrays: Memo<ArrayRecord>,
    objects: Memo<ObjectRecord>,
}

impl<'a> Algebra<'a> {
    pub fn new(terms: Terms, languages: &'a Languages, fuel: &'a mut Fuel) -> Self {
        Self {
            terms,
            languages,
            fuel,
            at: Origin::default(),
            conjunctions: IndexSet::default(),
            facts: Vec::new(),
            depth: 0,
            is_probing: false,
            probes: 0,
            meetings: FxHashMap::default(),
            paid: Paid::default(),
            numbers: Memo::default(),
            strings: Memo::default(),
            arrays: Memo::default(),
            objects: Memo::default(),
        }
    }

    /// The conjunction of two terms.
    pub fn both(&mut self, a: TermId, b: TermId) -> TermId {
        match (a, b) {
            (TermId::ALWAYS, other) | (other, TermId::ALWAYS) => other,
            _ if a == b => a,
            _ if self.are_disjoint(a, b) => TermId::NEVER,
            // A tag would otherwise gather the negation of every other tag.
            _ if self.implies_negation(a, b) => a,
            _ => {
                let mut parts = self.parts(&a).to_vec();
                if self.is_probing {
                    parts.retain(|&part| !self.implies_negation(b, part));
                }
                parts.extend(self.parts(&b));
                // Tests and negations order no keys. Sorted, they give one term however they meet.
                parts.sort_by_key(|&part| match self.terms.get(part) {
                    Term::Test(_) => Some((false, part)),
                    Term::Not(_) => Some((true, part)),
                    _ => None,
                });
                // Common terms such as a `type` are shared and old, so the newer place says more.
                self.terms.all(&parts, self.terms.origin(a.max(b)))
            }
        }
    }

    fn implies_negation(&mut self, a: TermId, b: TermId) -> bool {
        matches!(self.terms.get(b), Term::Not(_)) && self.implies(a, b)
    }

    /// Pays for work that has no way to fail. If it cannot, the next payment fails.
    fn can_afford(&mut self, units: usize) -> bool {
        let left = usize::try_from(self.fuel.left()).unwrap_or(usize::MAX);
        self.fuel.spend(units.min(left)).is_ok() && units <= left
    }

    /// The term as one of [`Term::All`]'s parts would see it.
    fn parts<'t>(&'t self, id: &'t TermId) -> &'t [TermId] {
        match self.terms.get(*id) {
            Term::All(parts) => parts,
            _ => std::slice::from_ref(id),
        }
    }
}
