//! The normal form. A *record* is a conjunction of keywords about one kind of value, with a field for
//! each thing that they can say. That of numbers is `lexeme::number::NumberSet`.
//!
//! ```text
//! {"items": A, "minItems": 1, "allOf": [{"items": B, "maxItems": 3}]}
//!
//! ArrayRecord { rest: All [A, B], length: 1..=3, .. }
//! ```

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::json::schema::term::TermId;
use crate::lexeme::string::Dfa;
use crate::support::{Count, Text, index};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StringRecord {
    /// These strings, sorted. Never empty.
    Words(Arc<[Text]>),
    /// All of `strings` but these, sorted.
    Except(Strings, Vec<Text>),
}

/// A regular set of strings, with bounds on their length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strings {
    /// `None` takes any text.
    pub(super) dfa: Option<Arc<Dfa>>,
    pub(super) length: Count,
    /// Whether a format makes them times of day, with or without a date.
    pub(super) is_time: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayRecord {
    /// What each leading item satisfies, where present.
    pub prefix: Vec<TermId>,
    /// What all later items satisfy.
    pub rest: TermId,
    pub length: Count,
    pub counters: Vec<Counter>,
    pub uniqueness: Uniqueness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniqueness {
    Any,
    /// `uniqueItems`.
    AllDistinct,
    /// Its negation.
    SomeEqual,
}

/// A bound on how many items from index `from` on satisfy `item`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Counter {
    pub from: usize,
    pub item: TermId,
    pub count: Count,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectRecord {
    pub members: IndexMap<Text, Property, FxBuildHasher>,
    /// Every key in each set has such a value, whether or not it is also in `members`.
    pub others: Vec<(Keys, TermId)>,
    /// What every key satisfies.
    pub names: TermId,
    pub size: Count,
    /// In each, at least one literal holds.
    pub clauses: Vec<Clause>,
    pub intent: Intent,
}

/// What is known of one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Property {
    /// What its value satisfies, where present.
    pub value: TermId,
    pub is_present: bool,
    /// Whether a `required` outside all conditions lists it. Under `PropertyOrder::AfterRequired`,
    /// the keys that are declared after it cannot come before it.
    pub is_barrier: bool,
    /// Whether the schema names it other than in a negation.
    pub is_declared: bool,
    /// Its position among the keys of `properties`.
    pub rank: Option<u32>,
}

/// What decides whether an object is *closed*: generated without undeclared keys. It never affects
/// validity, so negation ignores it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Intent {
    /// Whether it has `properties`.
    pub lists_properties: bool,
    /// Whether it has `additionalProperties`, `unevaluatedProperties` or `propertyNames`.
    pub constrains_others: bool,
    /// The terms of `patternProperties`' patterns.
    pub patterns: Vec<TermId>,
}

impl Property {
    pub const UNKNOWN: Self = Self {
        value: TermId::ALWAYS,
        is_present: false,
        is_barrier: false,
        is_declared: false,
        rank: None,
    };
}

impl Hash for ObjectRecord {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // A sum, since maps with the same entries are equal in any order.
        let members = self.members.iter().map(|entry| FxBuildHasher.hash_one(entry));
        (members.fold(0, u64::wrapping_add), &self.others, &self.clauses, self.size).hash(state);
    }
}

/// A disjunction of conditions on keys.
pub type Clause = Vec<Literal>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Lacks(Text),
    /// The key is present, with such a value.
    Has(Text, TermId),
    /// One of the keys is present, with such a value.
    HasOneOf(Keys, TermId),
    /// Every clause holds in this one of `Algebra::conjunctions`.
    All(ClauseListId),
}

index!(ClauseListId, "c");

/// The keys that satisfy `term`, less `except`, which is sorted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keys {
    pub except: Arc<[Text]>,
    pub term: TermId,
}

impl Hash for Keys {
    /// Leaves out most names: records share the list, so no fuel is charged for its length.
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.except.len(), self.except.first(), self.term).hash(state);
    }
}
