//! Where a reference leads.
//!
//! The usual `#/$defs/name` is followed from the document's root, with no URI and no index. Dynamic
//! references are resolved here too, at compile time. Their target depends on which anchors were
//! met first on the way to them, so a schema is translated once for each such [`DynamicScope`].
//!
//! ```text
//! list:   {"items": {"$dynamicRef": "#item"}, "$defs": {"i": {"$dynamicAnchor": "item"}}}
//! nulls:  {"$ref": "list", "$defs": {"i": {"$dynamicAnchor": "item", "type": "null"}}}
//!
//! #item leads to list#/$defs/i, but to nulls#/$defs/i where list is reached through nulls
//! ```

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::documents::{Documents, Located, Result, spend};
use super::identifiers::{
    Binding, DEFAULT_BASE, Identified, Identifiers, RECURSIVE_ANCHOR, resolve_uri,
};
use super::keyword::{Draft, Keyword};
use super::term::{DocumentId, LocationId};
use crate::error::CompileError;
use crate::support::Fuel;
use crate::support::json_tree::{Members, Value};

/// For each name of a dynamic anchor, the outermost schema that had it on the way to a value. It is
/// interned by the [`Resolver`], and the default one is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct DynamicScope(u32);

pub struct Resolver<'d, 'a> {
    documents: &'d Documents<'a>,
    main: Located<'d>,
    identifiers: Option<Identifiers<'d, 'a>>,
    /// The objects that pointers have passed through, indexed by key: `$defs` can have thousands.
    objects: FxHashMap<LocationId, (Located<'d>, Members<'d>)>,
    /// Whether each document met so far may have dynamic anchors.
    is_dynamic: FxHashMap<DocumentId, bool>,
    /// The bindings of each scope but the empty one, sorted by name.
    scopes: IndexMap<Vec<(&'d str, LocationId)>, Vec<Binding<'d>>, FxBuildHasher>,
}

impl<'d, 'a> Resolver<'d, 'a> {
    pub fn new(documents: &'d Documents<'a>, main: Located<'d>) -> Self {
        Self {
            documents,
            main,
            identifiers: None,
            objects: FxHashMap::default(),
            is_dynamic: FxHashMap::default(),
            scopes: IndexMap::default(),
        }
    }

    /// The target of the `$ref`, `$dynamicRef` or `$recursiveRef` whose value is at `from`.
    pub fn resolve(
        &mut self,
        keyword: Keyword,
        from: Located<'d>,
        scope: DynamicScope,
        fuel: &mut Fuel,
    ) -> Result<Located<'d>> {
        let reference =
            from.value.as_str().ok_or_else(|| from.value.expected("a URI reference"))?;
        spend(fuel, 10 + reference.len() / 2, from.value)?;
        let (uri, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let resource = self.resource(uri, from, fuel)?;
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            self.pointer(resource, &fragment, from, fuel)?
        } else {
            let anchor = self.identifiers(fuel)?.anchor(resource, &fragment);
            only(anchor, from, || format!("the anchor \"{fragment}\""))?
        };
        let name = match keyword {
            Keyword::RecursiveRef => RECURSIVE_ANCHOR,
            Keyword::DynamicRef if !fragment.is_empty() => &fragment,
            _ => return Ok(target),
        };
        // The scope has a say only if the first target is itself a dynamic anchor of that name.
        let mut entered = target;
        spend(fuel, entered.enter()?.cost, from.value)?;
        let is_anchor = self
            .identifiers(fuel)?
            .overridable_anchors(entered, fuel)?
            .any(|(other, located)| other == name && located.id() == target.id());
        let outermost = self.bindings(scope).iter().find(|(bound, _)| is_anchor && *bound == name);
        Ok(outermost.map_or(target, |&(_, located)| located))
    }

    /// The scope after passing into the resource around `located`.
    pub fn extend_scope(
        &mut self,
        scope: DynamicScope,
        located: Located<'d>,
        fuel: &mut Fuel,
    ) -> Result<DynamicScope> {
        let is_anchor = |text: &[u8]| matches!(text, b"$dynamicAnchor" | b"$recursiveAnchor");
        let is_dynamic = self.is_dynamic.entry(located.document);
        if !*is_dynamic.or_insert_with(|| located.value.json().has_string(is_anchor)) {
            return Ok(scope);
        }
        let mut bindings = self.bindings(scope).to_vec();
        let identifiers = self.identifiers(fuel)?;
        // Whether an anchor can be overridden depends on the anchors of all documents.
        identifiers.add_all_supplied(fuel)?;
        bindings.extend(identifiers.overridable_anchors(located, fuel)?);
        spend(fuel, 10 * bindings.len(), located.value)?;
        if bindings.is_empty() {
            return Ok(scope);
        }
        // The sort is stable, so the outer binding of a name stays.
        bindings.sort_by_key(|&(name, _)| name);
        bindings.dedup_by_key(|&mut (name, _)| name);
        let key = bindings.iter().map(|&(name, located)| (name, located.id())).collect();
        Ok(DynamicScope(self.scopes.insert_full(key, bindings).0 as u32 + 1))
    }

    fn bindings(&self, scope: DynamicScope) -> &[Binding<'d>] {
        scope.0.checked_sub(1).map_or(&[], |index| &self.scopes[index as usize])
    }

    fn resource(&mut self, uri: &str, from: Located<'d>, fuel: &mut Fuel) -> Result<Located<'d>> {
        if uri.is_empty() && from.resource_id() == self.main.id() {
            return Ok(self.main);
        }
        let identifiers = self.identifiers(fuel)?;
        let base = identifiers.resource_around(from);
        if uri.is_empty() {
            return Ok(base.root);
        }
        spend(fuel, 50 + base.uri.len(), from.value)?;
        let uri = resolve_uri(&base.uri, uri);
        only(identifiers.resource(&uri, fuel)?, from, || {
            let uri = uri.strip_prefix(DEFAULT_BASE).unwrap_or(&uri);
            format!("the URI \"{uri}\" (other documents must be supplied: none is fetched)")
        })
    }

    fn pointer(
        &mut self,
        resource: Located<'d>,
        pointer: &str,
        from: Located<'d>,
        fuel: &mut Fuel,
    ) -> Result<Located<'d>> {
        let (located, token) = match self.follow(resource, pointer, fuel)? {
            PointerEnd::Found(target) => return Ok(target),
            PointerEnd::Missing(located, token) => (located, token),
        };
        // Generators of draft 4 give every subschema an `id`, and still mean the document by `#`.
        let is_local = from.value.as_str().is_some_and(|reference| reference.starts_with('#'));
        if is_local
            && from.draft == Draft::V4
            && from.document == self.main.document
            && let PointerEnd::Found(target) = self.follow(self.main, pointer, fuel)?
        {
            return Ok(target);
        }
        Err(dangling(from.value, format!("{} has no \"{token}\"", located.value.location())))
    }

    fn follow<'p>(
        &mut self,
        mut located: Located<'d>,
        pointer: &'p str,
        fuel: &mut Fuel,
    ) -> Result<PointerEnd<'d, 'p>> {
        for token in pointer.split('/').skip(1) {
            let token = unescape(token);
            let child = if located.value.is_object() {
                self.member(located, &token, fuel)?
            } else {
                item(located, &token, fuel)?
            };
            match child {
                Some(child) => located = child,
                None => return Ok(PointerEnd::Missing(located, token)),
            }
        }
        Ok(PointerEnd::Found(located))
    }

    fn member(
        &mut self,
        mut object: Located<'d>,
        key: &str,
        fuel: &mut Fuel,
    ) -> Result<Option<Located<'d>>> {
        let (object, members) = match self.objects.entry(object.id()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                spend(fuel, 2 * object.enter()?.cost, object.value)?;
                entry.insert((object, object.value.members()?))
            }
        };
        Ok(members.get(key).map(|&value| object.child(value)))
    }

    fn identifiers(&mut self, fuel: &mut Fuel) -> Result<&mut Identifiers<'d, 'a>> {
        match &mut self.identifiers {
            Some(identifiers) => Ok(identifiers),
            unbuilt => Ok(unbuilt.insert(Identifiers::new(self.documents, self.main, fuel)?)),
        }
    }
}

/// Where a JSON Pointer ends.
enum PointerEnd<'d, 'p> {
    Found(Located<'d>),
    /// The last value reached, and the token that it lacks.
    Missing(Located<'d>, Cow<'p, str>),
}

fn unescape(token: &str) -> Cow<'_, str> {
    if token.contains('~') {
        token.replace("~1", "/").replace("~0", "~").into()
    } else {
        token.into()
    }
}

fn item<'d>(array: Located<'d>, token: &str, fuel: &mut Fuel) -> Result<Option<Located<'d>>> {
    let position = token.parse::<usize>().ok().filter(|position| position.to_string() == token);
    let item = position.and_then(|position| array.value.items().enumerate().nth(position));
    let Some((position, item)) = item else {
        return Ok(None);
    };
    spend(fuel, position / 2, item)?;
    Ok(Some(array.child(item)))
}

/// The schema that has an identifier, or an error if none or several have it.
fn only<'d>(
    named: Option<Identified<'d>>,
    from: Located,
    name: impl Fn() -> String,
) -> Result<Located<'d>> {
    match named {
        None => Err(dangling(from.value, format!("no schema has {}", name()))),
        Some(named) if named.is_ambiguous => Err(from
            .value
            .invalid("the reference is ambiguous: different schemas have that identifier")),
        Some(named) => Ok(named.located),
    }
}

fn dangling(reference: Value, reason: String) -> CompileError {
    CompileError::DanglingReference {
        at: reference.location(),
        reference: reference.as_str().unwrap_or_default().to_owned(),
        reason,
    }
}
