//! The JSON documents of a schema, and the values in them.
//!
//! A [`Located`] value knows its draft and its *resource*: the nearest schema around it with an
//! `$id`, which is what `#` means there. Both are inherited on the way down, so most schemas are
//! translated without building a URI.
//!
//! ```text
//! {"$schema": ".../draft-07/schema", "items": {"$id": "row", "not": {}}}
//!
//! the value at /items/not:  draft 7, in the resource at /items
//! ```

use std::cell::OnceCell;

use super::keyword::{Draft, Keyword};
use super::keyword_list::Keywords;
use super::meta;
use super::term::{DocumentId, LocationId};
use crate::constraint::JsonOptions;
pub use crate::error::Result;
use crate::error::{Limit, Limits, Location};
use crate::support::Fuel;
use crate::support::json_tree::{Json, Value};

const MAIN: DocumentId = DocumentId(0);

/// The main document, then those that the caller supplied, and then the standard meta-schemas,
/// numbered in that order. All but the first are parsed when a reference first needs them.
pub struct Documents<'a> {
    main: Json<'a>,
    supplied: Vec<Supplied<'a>>,
    standard: OnceCell<Vec<Supplied<'a>>>,
    limits: Limits,
    is_lenient: bool,
}

struct Supplied<'a> {
    uri: &'a str,
    text: &'a str,
    json: OnceCell<Json<'a>>,
}

impl<'a> Documents<'a> {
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

    pub fn locate(&self, location: LocationId) -> Location {
        self.value(location).map(Value::location).unwrap_or_default()
    }

    /// `None` if its document was never parsed.
    pub fn value(&self, location: LocationId) -> Option<Value<'_>> {
        let json = match location.document {
            MAIN => Some(&self.main),
            id => self.document(id).json.get(),
        };
        json.map(|json| json.value(location.value))
    }

    /// The root of the main document.
    pub fn main(&self, draft: Draft) -> Located<'_> {
        Located {
            value: self.main.root(),
            document: MAIN,
            resource: 0,
            draft,
            is_lenient: self.is_lenient,
        }
    }

    /// The id, URI and text of each supplied document.
    pub fn supplied(&self) -> impl Iterator<Item = (DocumentId, &'a str, &'a str)> {
        (1..).zip(&self.supplied).map(|(id, it)| (DocumentId(id), it.uri, it.text))
    }

    /// The root of a supplied document, which is in `draft` unless it names its own.
    pub fn load(&self, document: DocumentId, draft: Draft, fuel: &mut Fuel) -> Result<Located<'_>> {
        let supplied = self.document(document);
        let json = match supplied.json.get() {
            Some(json) => json,
            None => {
                let json = parse(supplied.text, Some(supplied.uri), &self.limits, fuel)?;
                supplied.json.get_or_init(|| json)
            }
        };
        Ok(Located {
            value: json.root(),
            document,
            resource: 0,
            draft,
            is_lenient: self.is_lenient,
        })
    }

    /// The standard meta-schema at `uri`.
    pub fn standard(&self, uri: &str) -> Option<DocumentId> {
        meta::find(uri).map(|index| DocumentId::new(1 + self.supplied.len() + index))
    }

    fn document(&self, id: DocumentId) -> &Supplied<'a> {
        let index = id.index() - 1;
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
pub fn spend(fuel: &mut Fuel, units: usize, at: Value) -> Result<()> {
    fuel.spend(units).map_err(|_| at.past(Limit::CompileWork))
}

/// A JSON value in a schema, with what it inherits from the schemas around it.
#[derive(Clone, Copy)]
pub struct Located<'d> {
    pub value: Value<'d>,
    pub document: DocumentId,
    /// The index of the nearest schema around that has a URI of its own.
    pub resource: u32,
    pub draft: Draft,
    pub is_lenient: bool,
}

impl<'d> Located<'d> {
    /// A value inside this one, at any depth, with no `$id` or `$schema` between the two.
    pub fn child(self, value: Value<'d>) -> Self {
        Self { value, ..self }
    }

    pub fn id(self) -> LocationId {
        LocationId { document: self.document, value: self.value.index() }
    }

    pub fn resource_id(self) -> LocationId {
        LocationId { document: self.document, value: self.resource }
    }

    pub fn is_resource(self) -> bool {
        self.resource == self.value.index()
    }

    /// Applies this object's own `$schema` and `$id`, and returns the keywords that count in it.
    pub fn enter(&mut self) -> Result<Keywords<'d>> {
        let mut keywords = Keywords::of(self.value, self.is_lenient)?;
        if let Some(meta_schema) = keywords.get(Keyword::MetaSchema) {
            self.draft = Draft::named(meta_schema)?.unwrap_or(self.draft);
        }
        keywords.retain(|keyword| self.draft.knows(keyword));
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
