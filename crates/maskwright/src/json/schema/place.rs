//! The documents of a schema, and places in them.
//!
//! A place carries what its surroundings tell about it: the draft, and the resource that `#` means
//! there. Both are inherited on the way down, so most schemas are read without building a URI.

use std::cell::OnceCell;

use super::keyword::{Draft, Keyword, Keywords};
use super::term::Origin;
use super::{Result, meta};
use crate::constraint::JsonOptions;
use crate::error::{Limit, Limits, Location};
use crate::support::Fuel;
use crate::support::json_tree::{Json, Value};

/// The main document, which is number 0, and the supplied ones, each parsed when first needed.
pub struct Places<'a> {
    main: Json<'a>,
    supplied: Vec<Supplied<'a>>,
    /// The meta-schemas, which are numbered after the supplied documents.
    standard: OnceCell<Vec<Supplied<'a>>>,
    limits: Limits,
    is_lenient: bool,
}

struct Supplied<'a> {
    uri: &'a str,
    text: &'a str,
    json: OnceCell<Json<'a>>,
}

impl<'a> Places<'a> {
    pub fn parse(
        text: &'a str,
        options: &'a JsonOptions,
        limits: &Limits,
        fuel: &mut Fuel,
    ) -> Result<Self> {
        let supplied = options.documents.iter().map(|(uri, text)| Supplied {
            uri,
            text,
            json: OnceCell::new(),
        });
        Ok(Self {
            main: parse(text, None, limits, fuel)?,
            supplied: supplied.collect(),
            standard: OnceCell::new(),
            limits: *limits,
            is_lenient: options.lenient,
        })
    }

    pub fn locate(&self, origin: Origin) -> Location {
        self.value(origin).map(Value::location).unwrap_or_default()
    }

    /// What is written at a place.
    pub fn value(&self, origin: Origin) -> Option<Value<'_>> {
        let json = match origin.document {
            0 => Some(&self.main),
            number => self.document(number).json.get(),
        };
        json.map(|json| json.value(origin.node))
    }

    /// The root of the main document.
    pub(super) fn main(&self, draft: Draft) -> Place<'_> {
        Place {
            value: self.main.root(),
            document: 0,
            resource: 0,
            draft,
            is_lenient: self.is_lenient,
        }
    }

    /// The number, URI and text of each supplied document.
    pub(super) fn supplied(&self) -> impl Iterator<Item = (u32, &'a str, &'a str)> {
        (1..).zip(&self.supplied).map(|(number, document)| (number, document.uri, document.text))
    }

    /// The root of a supplied document, which is in `draft` unless it names its own.
    pub(super) fn load(&self, document: u32, draft: Draft, fuel: &mut Fuel) -> Result<Place<'_>> {
        let supplied = self.document(document);
        let json = match supplied.json.get() {
            Some(json) => json,
            None => {
                let json = parse(supplied.text, Some(supplied.uri), &self.limits, fuel)?;
                supplied.json.get_or_init(|| json)
            }
        };
        Ok(Place { value: json.root(), document, resource: 0, draft, is_lenient: self.is_lenient })
    }

    /// The number of the standard meta-schema at `uri`.
    pub(super) fn standard(&self, uri: &str) -> Option<u32> {
        meta::find(uri).map(|index| (1 + self.supplied.len() + index) as u32)
    }

    fn document(&self, number: u32) -> &Supplied<'a> {
        let index = number as usize - 1;
        self.supplied.get(index).unwrap_or_else(|| {
            let unparsed = |(uri, text)| Supplied { uri, text, json: OnceCell::new() };
            let all = || meta::documents().map(unparsed).collect();
            &self.standard.get_or_init(all)[index - self.supplied.len()]
        })
    }
}

fn parse<'a>(
    text: &'a str,
    uri: Option<&'a str>,
    limits: &Limits,
    fuel: &mut Fuel,
) -> Result<Json<'a>> {
    let json = Json::parse(text, uri, limits)?;
    spend(fuel, text.len() / 4, json.root())?;
    Ok(json)
}

/// Pays for work on the value `at`.
#[inline]
pub(super) fn spend(fuel: &mut Fuel, units: usize, at: Value) -> Result<()> {
    fuel.spend(units).map_err(|_| at.past(Limit::CompileWork))
}

/// A document's number and a node's in it.
pub(super) type PlaceId = (u32, u32);

#[derive(Clone, Copy)]
pub(super) struct Place<'d> {
    pub value: Value<'d>,
    pub document: u32,
    /// The node of the nearest schema around that has a URI of its own.
    pub resource: u32,
    pub draft: Draft,
    pub is_lenient: bool,
}

impl<'d> Place<'d> {
    /// The place of a value inside this one.
    pub fn at(self, value: Value<'d>) -> Self {
        Self { value, ..self }
    }

    pub fn id(self) -> PlaceId {
        (self.document, self.value.index())
    }

    pub fn resource_id(self) -> PlaceId {
        (self.document, self.resource)
    }

    pub fn origin(self) -> Origin {
        Origin { document: self.document, node: self.value.index() }
    }

    pub fn is_resource(self) -> bool {
        self.resource == self.value.index()
    }

    /// Takes on this object's own draft and identifier, and returns the keywords that count in it.
    pub fn enter(&mut self) -> Result<Keywords<'d>> {
        let mut keywords = Keywords::of(self.value, self.is_lenient)?;
        if let Some(meta_schema) = keywords.get(Keyword::MetaSchema) {
            self.draft = Draft::named(meta_schema)?.unwrap_or(self.draft);
        }
        keywords.keep_those_of(self.draft);
        if self.draft.ref_hides_siblings()
            && keywords.get(Keyword::Ref).and_then(Value::as_str).is_some()
        {
            // A document keeps its name, or nothing could refer to its definitions.
            let is_named = self.is_resource();
            keywords.retain(|keyword| match keyword {
                Keyword::Id | Keyword::OldId => is_named,
                Keyword::Nullable => true,
                _ => keyword == Keyword::Ref,
            });
        }
        if keywords.id().is_some_and(|(uri, _)| !uri.is_empty()) {
            self.resource = self.value.index();
        }
        Ok(keywords)
    }
}
