//! A schema as a formula: keywords joined by and, or and not, free of drafts and URIs.
//!
//! Terms are hash-consed, so equal subschemas have one [`TermId`] and are compiled once. As in JSON
//! Schema, a term about one kind of value lets all other kinds pass: `"a"` satisfies `Minimum`.
//!
//! ```text
//! {"items": {"minimum": 1}, "not": {"minimum": 1}}
//!
//! t2 = Minimum 1    t3 = Items t2    t4 = Not t2    t5 = All [t3, t4]
//! ```

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use crate::json::kinds::Kinds;
use crate::lexeme::number::Decimal;
use crate::lexeme::string::Format;
use crate::support::{Count, Text, index};

index!(TermId, "t");
index!(DefinitionId, "d");
index!(DocumentId, "doc");

impl TermId {
    pub const ALWAYS: Self = Self(0);
    pub const NEVER: Self = Self(1);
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
    /// The same values, used only as a condition, as under `if` or two `not`s. Its `properties`
    /// neither close an object nor order its keys.
    Test(TermId),
    /// The same values, as one `enum` or `const` that holds arrays or objects. Only
    /// [`Sharing::ByLocation`] makes it, so that an explanation blames the keyword as a whole.
    Enum(TermId),
    /// Stands for a term that [`Terms::define`] supplies later. All recursion goes through these.
    Reference(DefinitionId),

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

    /// A number is whole. Draft 4 decides that `by_spelling`: there `1.0` is no integer.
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

impl Term {
    /// The kind of value that a keyword constrains. All kinds, for a term that joins others.
    pub fn subject(&self) -> Kinds {
        use Term::*;
        match self {
            Numbers { .. } | Integer { .. } | Minimum { .. } | Maximum { .. } | MultipleOf(_) => {
                self::Kinds::NUMBER
            }
            Strings(_) | Length(_) | Pattern(_) | Format(_) => self::Kinds::STRING,
            PrefixItems(_) | Items { .. } | Contains { .. } | ItemCount(_) | UniqueItems => {
                self::Kinds::ARRAY
            }
            Properties(_)
            | PatternProperties { .. }
            | OtherProperties { .. }
            | PropertyNames(_)
            | Required(_)
            | Dependency { .. }
            | PropertyCount(_) => self::Kinds::OBJECT,
            All(_) | Any(_) | One(_) | Not(_) | If { .. } => self::Kinds::ALL,
            Test(_) | Enum(_) | Reference(_) | Kinds(_) => self::Kinds::ALL,
        }
    }
}

/// A value in one of a schema's documents. Its JSON Pointer takes a search, so
/// `Documents::locate` works that out only for an error or a warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocationId {
    pub document: DocumentId,
    /// Its index in the document's JSON tree, which follows the order of the text.
    pub value: u32,
}

/// Which equal terms get the same id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// All of them, for compiling.
    All,
    /// Only those from one location, so that an explanation can tell where each was written.
    ByLocation,
}

pub struct Terms {
    /// Each with its location under [`Sharing::ByLocation`], and else with the default one.
    terms: IndexSet<(Term, LocationId), FxBuildHasher>,
    pub sharing: Sharing,
    /// Where each term first appeared.
    locations: Vec<LocationId>,
    definitions: Vec<TermId>,
}

impl Terms {
    pub fn new(sharing: Sharing) -> Self {
        let mut terms = Self {
            terms: IndexSet::with_capacity_and_hasher(64, FxBuildHasher),
            sharing,
            locations: Vec::with_capacity(64),
            definitions: Vec::new(),
        };
        terms.add(Term::Kinds(Kinds::ALL), LocationId::default());
        terms.add(Term::Kinds(Kinds::NONE), LocationId::default());
        terms
    }

    pub fn add(&mut self, term: Term, location: LocationId) -> TermId {
        let key = if self.sharing == Sharing::All { LocationId::default() } else { location };
        let (index, is_new) = self.terms.insert_full((term, key));
        if is_new {
            self.locations.push(location);
        }
        TermId::new(index)
    }

    /// The conjunction of `parts`, flat and without repeats, so that recursive schemas have
    /// finitely many conjunctions.
    pub fn all(&mut self, parts: &[TermId], location: LocationId) -> TermId {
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
            _ => self.add(Term::All(flat.into_iter().collect()), location),
        }
    }

    /// The negation. A double negation gives a [`Term::Test`], not the term itself.
    pub fn not(&mut self, term: TermId) -> TermId {
        match *self.get(term) {
            Term::Kinds(kinds) => self.add(Term::Kinds(kinds.complement()), self.location(term)),
            Term::Not(inner) => self.test(inner),
            Term::Test(inner) => self.not(inner),
            _ => self.add(Term::Not(term), self.location(term)),
        }
    }

    /// The term as a [`Term::Test`], unless it cannot affect keys anyway.
    pub fn test(&mut self, term: TermId) -> TermId {
        match self.get(term) {
            Term::Kinds(_) | Term::Strings(_) | Term::Not(_) | Term::Test(_) => term,
            _ => self.add(Term::Test(term), self.location(term)),
        }
    }

    /// A new [`Term::Reference`], to be given its meaning by [`Terms::define`].
    pub fn declare(&mut self, location: LocationId) -> TermId {
        let definition = DefinitionId::new(self.definitions.len());
        self.definitions.push(TermId::NEVER);
        self.add(Term::Reference(definition), location)
    }

    pub fn define(&mut self, reference: TermId, meaning: TermId) {
        if let Term::Reference(definition) = *self.get(reference) {
            self.definitions[definition.index()] = meaning;
        }
    }

    pub fn definition(&self, id: DefinitionId) -> TermId {
        self.definitions[id.index()]
    }

    /// The terms that an applicator, such as `allOf` or `$ref`, applies to the same value.
    pub fn operands(&self, id: TermId) -> SmallVec<[TermId; 8]> {
        match *self.get(id) {
            Term::All(ref parts) | Term::Any(ref parts) | Term::One(ref parts) => {
                SmallVec::from_slice(parts)
            }
            Term::Not(inner) | Term::Test(inner) | Term::Enum(inner) => smallvec![inner],
            Term::If { condition, then, otherwise } => smallvec![condition, then, otherwise],
            Term::Reference(definition) => smallvec![self.definition(definition)],
            _ => SmallVec::new(),
        }
    }

    pub fn get(&self, id: TermId) -> &Term {
        &self.terms[id.index()].0
    }

    pub fn location(&self, id: TermId) -> LocationId {
        self.locations[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = TermId> {
        (0..self.terms.len()).map(TermId::new)
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }
}
