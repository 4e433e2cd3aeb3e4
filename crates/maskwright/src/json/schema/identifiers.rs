//! The index of every `$id` and anchor, built only for schemas whose references need it.
//!
//! Schemas under unknown keywords are indexed too, since OpenAPI keeps its own there. They come
//! last, and never take a name from a schema that the specification recognises.
//!
//! ```text
//! {"$id": "https://example.com/a", "$defs": {"x": {"$id": "b", "$anchor": "top"}}}
//!
//! https://example.com/a -> the root     https://example.com/b and b#top -> /$defs/x
//! ```

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::rc::Rc;

use fluent_uri::{Iri, IriRef};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rustc_hash::FxHashMap;

use super::documents::{Documents, Located, Result, spend};
use super::keyword::{Draft, Keyword};
use super::keyword_list::Keywords;
use super::meta;
use super::term::{DocumentId, LocationId};
use crate::support::Fuel;
use crate::support::json_tree::Value;

/// The base of a document that has no absolute URI.
pub const DEFAULT_BASE: &str = "maskwright:///";

/// The name under which `$recursiveAnchor` acts as a `$dynamicAnchor`.
pub const RECURSIVE_ANCHOR: &str = "";

pub struct Identifiers<'d, 'a> {
    documents: &'d Documents<'a>,
    /// The main document's draft, which the others inherit.
    draft: Draft,
    /// The supplied documents not yet indexed, by URI.
    unread: Vec<(Rc<str>, DocumentId)>,
    resources: FxHashMap<LocationId, Resource<'d>>,
    by_uri: FxHashMap<Rc<str>, Identified<'d>>,
    anchors: FxHashMap<LocationId, FxHashMap<&'d str, Identified<'d>>>,
    /// The dynamic anchors of each resource.
    dynamic_anchors: FxHashMap<LocationId, Vec<Binding<'d>>>,
    /// How many times each name is a dynamic anchor.
    dynamic_names: FxHashMap<&'d str, usize>,
}

#[derive(Clone)]
pub struct Resource<'d> {
    pub uri: Rc<str>,
    pub root: Located<'d>,
}

/// The schema that has some URI or anchor.
#[derive(Clone, Copy)]
pub struct Identified<'d> {
    pub located: Located<'d>,
    /// Whether a different schema has the same name.
    pub is_ambiguous: bool,
}

/// A dynamic anchor's name and schema.
pub type Binding<'d> = (&'d str, Located<'d>);

/// A value still to be indexed, and the resource around it.
type Visit<'d> = (Located<'d>, Resource<'d>);

impl<'d, 'a> Identifiers<'d, 'a> {
    pub fn new(
        documents: &'d Documents<'a>,
        mut main: Located<'d>,
        fuel: &mut Fuel,
    ) -> Result<Self> {
        main.enter()?;
        let mut identifiers = Self {
            documents,
            draft: main.draft,
            unread: supplied_by_uri(documents, main.value)?,
            resources: FxHashMap::default(),
            by_uri: FxHashMap::default(),
            anchors: FxHashMap::default(),
            dynamic_anchors: FxHashMap::default(),
            // A meta-schema is indexed only when a reference reaches it, too late to be counted.
            dynamic_names: FxHashMap::from_iter([(meta::DYNAMIC_ANCHOR, 1), (RECURSIVE_ANCHOR, 1)]),
        };
        identifiers.add_document(main, DEFAULT_BASE.into(), fuel)?;
        Ok(identifiers)
    }

    pub fn resource_around(&self, located: Located<'d>) -> Resource<'d> {
        // Only a pointer into data, such as an `enum`, leads to a resource that is not indexed.
        self.resources.get(&located.resource_id()).cloned().unwrap_or_else(|| Resource {
            uri: DEFAULT_BASE.into(),
            root: located.child(located.value.json().value(located.resource)),
        })
    }

    /// Looks in the documents at hand, then in the one supplied under `uri`, then inside the rest,
    /// and last among the standard meta-schemas.
    pub fn resource(&mut self, uri: &str, fuel: &mut Fuel) -> Result<Option<Identified<'d>>> {
        if !self.by_uri.contains_key(uri) {
            match self.unread.iter().position(|(name, _)| **name == *uri) {
                Some(position) => self.add_supplied(position, fuel)?,
                None => self.add_all_supplied(fuel)?,
            }
        }
        if !self.by_uri.contains_key(uri)
            && let Some(document) = self.documents.standard(uri)
        {
            let root = self.documents.load(document, self.draft, fuel)?;
            self.add_document(root, uri.into(), fuel)?;
        }
        Ok(self.by_uri.get(uri).copied())
    }

    pub fn anchor(&self, resource: Located<'d>, name: &str) -> Option<Identified<'d>> {
        self.anchors.get(&resource.id())?.get(name).copied()
    }

    /// The dynamic anchors of the resource around `located` that share their name with another. The
    /// rest can only ever resolve to themselves.
    pub fn overridable_anchors(
        &self,
        located: Located<'d>,
        fuel: &mut Fuel,
    ) -> Result<impl Iterator<Item = Binding<'d>>> {
        let anchors =
            self.dynamic_anchors.get(&located.resource_id()).map_or(&[][..], Vec::as_slice);
        spend(fuel, anchors.iter().map(|(name, _)| 4 + name.len() / 8).sum(), located.value)?;
        Ok(anchors.iter().copied().filter(|(name, _)| self.dynamic_names[name] > 1))
    }

    pub fn add_all_supplied(&mut self, fuel: &mut Fuel) -> Result<()> {
        while let Some(last) = self.unread.len().checked_sub(1) {
            self.add_supplied(last, fuel)?;
        }
        Ok(())
    }

    fn add_supplied(&mut self, position: usize, fuel: &mut Fuel) -> Result<()> {
        let (uri, document) = self.unread.swap_remove(position);
        let root = self.documents.load(document, self.draft, fuel)?;
        spend(fuel, self.unread.len(), root.value)?;
        self.add_document(root, uri, fuel)
    }

    fn add_document(&mut self, mut root: Located<'d>, uri: Rc<str>, fuel: &mut Fuel) -> Result<()> {
        root.enter()?;
        register(&mut self.by_uri, uri.clone(), root, false);
        let mut schemas: Vec<Visit<'d>> = vec![(root, Resource { uri, root })];
        let mut unrecognised: Vec<Visit<'d>> = Vec::new();
        let mut is_recognised = true;
        while let Some((mut located, outer)) = schemas.pop().or_else(|| {
            is_recognised = false;
            unrecognised.pop()
        }) {
            let Ok(keywords) = located.enter() else {
                // The error is reported only if a reference leads here, but its pointer cost a search.
                spend(fuel, located.value.index() as usize, located.value)?;
                continue;
            };
            let resource = self.add_names(located, &keywords, outer, is_recognised);
            let uri_cost = if located.is_resource() { 50 + resource.uri.len() } else { 0 };
            spend(fuel, 10 + 2 * keywords.cost + uri_cost, located.value)?;

            let visit = |value: Value<'d>| {
                (value.is_object() || value.is_array())
                    .then(|| (located.child(value), resource.clone()))
            };
            schemas.extend(located.value.items().filter_map(visit));
            for (name, value) in located.value.entries() {
                match member_kind(name) {
                    MemberKind::Data => {}
                    MemberKind::Schemas => schemas.extend(visit(value)),
                    MemberKind::SchemasByName => {
                        schemas.extend(value.entries().filter_map(|(_, schema)| visit(schema)))
                    }
                    MemberKind::Unknown => unrecognised.extend(visit(value)),
                }
            }
        }
        Ok(())
    }

    /// Records one schema's names, and returns the resource that it belongs to.
    fn add_names(
        &mut self,
        located: Located<'d>,
        keywords: &Keywords<'d>,
        mut resource: Resource<'d>,
        is_recognised: bool,
    ) -> Resource<'d> {
        let (id, id_fragment) = keywords.id().unwrap_or_default();
        if located.is_resource() {
            let uri = resolve_uri(&resource.uri, id);
            // An identifier that repeats the URI around it starts nothing new.
            if uri != resource.uri {
                register(&mut self.by_uri, uri.clone(), located, is_recognised);
                resource = Resource { uri, root: located };
            }
            self.resources.insert(located.id(), resource.clone());
        }
        let name_in = |keyword| keywords.get(keyword).and_then(Value::as_str);
        let dynamic = name_in(Keyword::DynamicAnchor).filter(|name| !name.is_empty());
        let old_anchor =
            Some(id_fragment).filter(|name| !name.is_empty() && !name.starts_with('/'));
        for name in [name_in(Keyword::Anchor), dynamic, old_anchor].into_iter().flatten() {
            register(
                self.anchors.entry(resource.root.id()).or_default(),
                name,
                located,
                is_recognised,
            );
        }
        let is_recursive = located.is_resource()
            && keywords.get(Keyword::RecursiveAnchor).is_some_and(Value::is_true);
        for name in dynamic.into_iter().chain(is_recursive.then_some(RECURSIVE_ANCHOR)) {
            self.dynamic_anchors.entry(located.resource_id()).or_default().push((name, located));
            *self.dynamic_names.entry(name).or_default() += 1;
        }
        resource
    }
}

/// Two spellings of one URI, such as `a.json` and `../a.json`, must not hide one of two documents.
fn supplied_by_uri(documents: &Documents, main: Value) -> Result<Vec<(Rc<str>, DocumentId)>> {
    let (mut by_uri, mut seen) = (Vec::new(), FxHashMap::default());
    for (id, spelling, text) in documents.supplied() {
        let uri = resolve_uri(DEFAULT_BASE, spelling.trim_end_matches('#'));
        if let Some((other, other_text)) = seen.insert(uri.clone(), (spelling, text))
            && other_text != text
        {
            let names = format!("\"{other}\" and \"{spelling}\"");
            return Err(main.invalid(format!("the supplied documents {names} have the same URI")));
        }
        by_uri.push((uri, id));
    }
    Ok(by_uri)
}

/// Gives a schema a name. The first to have it keeps it. If a later, different one `may_conflict`,
/// the name becomes ambiguous.
fn register<'d, K: Eq + Hash>(
    names: &mut FxHashMap<K, Identified<'d>>,
    name: K,
    located: Located<'d>,
    may_conflict: bool,
) {
    match names.entry(name) {
        Entry::Vacant(free) => {
            free.insert(Identified { located, is_ambiguous: false });
        }
        Entry::Occupied(mut taken) => {
            let holder = taken.get_mut();
            // A bundle may embed a copy of a supplied document, so only one document can clash.
            let may_clash = may_conflict && holder.located.document == located.document;
            holder.is_ambiguous |=
                may_clash && !holder.located.value.is_written_like(located.value);
        }
    }
}

/// Whether to look for identifiers in a member of a schema.
enum MemberKind {
    Data,
    /// A schema, or a list of them.
    Schemas,
    SchemasByName,
    Unknown,
}

fn member_kind(member: &str) -> MemberKind {
    use Keyword::*;
    match Keyword::named(member) {
        Some(Properties | PatternProperties | Dependencies | DependentSchemas) => {
            MemberKind::SchemasByName
        }
        Some(Enum | Const | Type | Required | DependentRequired) => MemberKind::Data,
        Some(_) => MemberKind::Schemas,
        None => match member {
            "$defs" | "definitions" => MemberKind::SchemasByName,
            "default" | "example" | "examples" => MemberKind::Data,
            _ => MemberKind::Unknown,
        },
    }
}

/// Resolves and normalises a reference without a fragment. One that cannot be resolved, such as a
/// path against a URN, stands for itself.
pub fn resolve_uri(base: &str, reference: &str) -> Rc<str> {
    /// What authors leave unescaped although a URI may not hold it.
    const ILLEGAL: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'\\')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    let resolve = || {
        let escaped = utf8_percent_encode(reference, ILLEGAL).to_string();
        let absolute =
            IriRef::parse(&*escaped).ok()?.resolve_against(&Iri::parse(base).ok()?).ok()?;
        Some(absolute.normalize().as_str().into())
    };
    match reference {
        "" => base.into(),
        _ => resolve().unwrap_or_else(|| reference.into()),
    }
}
