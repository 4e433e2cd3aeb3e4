//! A schema as a formula: keywords joined by and, or and not, free of drafts and URIs.
//!
//! Terms are hash-consed, so equal subschemas are one term. As in JSON Schema, a term about one
//! type lets values of every other type pass.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::json::kinds::Kinds;
use crate::lexeme::number::Decimal;
use crate::lexeme::string::Format;
use crate::support::{Count, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

impl TermId {
    pub const ALWAYS: Self = Self(0);
    pub const NEVER: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// Every one holds. They stand in the order of the schema's text, which orders merged keys.
    All(Arc<[TermId]>),
    /// At least one holds.
    Any(Arc<[TermId]>),
    /// Exactly one holds.
    One(Arc<[TermId]>),
    Not(TermId),
    If {
        condition: TermId,
        then: TermId,
        otherwise: TermId,
    },
    /// The same values, as a test only: it neither closes an object nor orders its keys.
    Test(TermId),
    /// The term that [`Terms::define`] gives this number. All recursion goes through these.
    Reference(u32),

    /// The value has one of these kinds.
    Kinds(Kinds),
    /// The value is one of these strings, which are sorted and distinct. No other type passes.
    Strings(Arc<[Text]>),
    /// The value is one of these numbers. No other type passes. `plain` says that the schema wrote
    /// them all as bare digits.
    Numbers {
        values: Arc<[Decimal]>,
        plain: bool,
    },

    /// A number is whole. Draft 4 judges that `by_spelling`: there `1.0` is no integer.
    Integer {
        by_spelling: bool,
    },
    Minimum {
        bound: Decimal,
        exclusive: bool,
    },
    Maximum {
        bound: Decimal,
        exclusive: bool,
    },
    MultipleOf(Decimal),

    /// A string's length in code points.
    Length(Count),
    /// An ECMA-262 pattern, not yet parsed.
    Pattern(Text),
    Format(Format),

    /// The first items, where present, satisfy these.
    PrefixItems(Arc<[TermId]>),
    /// Every item from index `from` on satisfies `item`.
    Items {
        from: u32,
        item: TermId,
    },
    /// The number of items that satisfy `item`.
    Contains {
        item: TermId,
        count: Count,
    },
    ItemCount(Count),
    UniqueItems,

    /// These keys, where present, have such values. They stand in the order of the schema's text.
    Properties(Arc<[(Text, TermId)]>),
    /// Every key that matches `pattern` has such a value.
    PatternProperties {
        pattern: Text,
        value: TermId,
    },
    /// Every key that is none of `names` (sorted) and matches none of `patterns` has such a value.
    /// It is kept even when `value` always holds, since the author then asked for an open object.
    OtherProperties {
        names: Arc<[Text]>,
        patterns: Arc<[Text]>,
        value: TermId,
    },
    PropertyNames(TermId),
    Required(Arc<[Text]>),
    /// An object that has `key` satisfies `then`.
    Dependency {
        key: Text,
        then: TermId,
    },
    PropertyCount(Count),
}

/// Which place in the schema's source a term came from. The reader can turn it into a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub document: u32,
    pub node: u32,
}

/// Which equal terms are one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    All,
    /// Only those from one place, so that each term tells where it was written. An `enum` or a
    /// `const` that holds arrays or objects is then kept whole, as a [`Term::One`] of one part.
    ByPlace,
}

pub struct Terms {
    /// Each with the place that sets it apart from equal ones.
    terms: IndexSet<(Term, Origin), FxBuildHasher>,
    pub sharing: Sharing,
    /// Where each term first appeared.
    origins: Vec<Origin>,
    definitions: Vec<TermId>,
}

impl Terms {
    pub fn new(sharing: Sharing) -> Self {
        let mut terms = Self {
            terms: IndexSet::with_capacity_and_hasher(64, FxBuildHasher),
            sharing,
            origins: Vec::with_capacity(64),
            definitions: Vec::new(),
        };
        terms.add(Term::Kinds(Kinds::ALL), Origin::default());
        terms.add(Term::Kinds(Kinds::NONE), Origin::default());
        terms
    }

    pub fn add(&mut self, term: Term, origin: Origin) -> TermId {
        let place = if self.sharing == Sharing::All { Origin::default() } else { origin };
        let (index, is_new) = self.terms.insert_full((term, place));
        if is_new {
            self.origins.push(origin);
        }
        TermId(index as u32)
    }

    /// The conjunction of `parts`, flat and without repeats, so that recursive schemas have
    /// finitely many conjunctions.
    pub fn all(&mut self, parts: &[TermId], origin: Origin) -> TermId {
        let mut flat = IndexSet::with_capacity_and_hasher(parts.len(), FxBuildHasher);
        for &part in parts {
            match self.get(part) {
                _ if part == TermId::NEVER => return TermId::NEVER,
                _ if part == TermId::ALWAYS => {}
                Term::All(inner) => flat.extend(inner.iter().copied()),
                _ => drop(flat.insert(part)),
            }
        }
        match flat.len() {
            0 => TermId::ALWAYS,
            1 => flat[0],
            _ => self.add(Term::All(flat.into_iter().collect()), origin),
        }
    }

    pub fn not(&mut self, term: TermId) -> TermId {
        match *self.get(term) {
            Term::Kinds(kinds) => self.add(Term::Kinds(kinds.complement()), self.origin(term)),
            Term::Not(inner) => self.test(inner),
            Term::Test(inner) => self.not(inner),
            _ => self.add(Term::Not(term), self.origin(term)),
        }
    }

    pub fn test(&mut self, term: TermId) -> TermId {
        match self.get(term) {
            Term::Kinds(_) | Term::Strings(_) | Term::Not(_) | Term::Test(_) => term,
            _ => self.add(Term::Test(term), self.origin(term)),
        }
    }

    /// A new [`Term::Reference`], to be given its meaning by [`Terms::define`].
    pub fn declare(&mut self, origin: Origin) -> TermId {
        self.definitions.push(TermId::NEVER);
        self.add(Term::Reference(self.definitions.len() as u32 - 1), origin)
    }

    pub fn define(&mut self, reference: TermId, meaning: TermId) {
        if let Term::Reference(number) = *self.get(reference) {
            self.definitions[number as usize] = meaning;
        }
    }

    pub fn definition(&self, number: u32) -> TermId {
        self.definitions[number as usize]
    }

    pub fn get(&self, id: TermId) -> &Term {
        &self.terms[id.index()].0
    }

    pub fn origin(&self, id: TermId) -> Origin {
        self.origins[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = TermId> {
        (0..self.terms.len() as u32).map(TermId)
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }
}
