//! Where a reference leads.
//!
//! The usual `#/$defs/name` is followed from the document's root, with no URI and no index. Dynamic
//! references are resolved here too, once and for all: what they depend on is which anchors were met
//! first on the way to them, and a schema is read once for each such [`Scope`].

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Result;
use super::identifiers::{
    Binding, DEFAULT_BASE, Identifiers, Named, RECURSIVE_ANCHOR, resolve_uri,
};
use super::keyword::{Draft, Keyword};
use super::place::{Place, PlaceId, Places, spend};
use crate::error::CompileError;
use crate::support::Fuel;
use crate::support::json_tree::{Members, Value};

/// The outermost schema for each dynamic anchor's name, on the way to a schema.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope(u32);

pub struct Resolver<'d, 'a> {
    places: &'d Places<'a>,
    main: Place<'d>,
    identifiers: Option<Identifiers<'d, 'a>>,
    /// The objects that pointers have passed through, entered, with their members.
    listings: FxHashMap<PlaceId, (Place<'d>, Members<'d>)>,
    /// Whether each document met so far may have dynamic anchors.
    is_dynamic: FxHashMap<u32, bool>,
    /// The bindings of each scope but the empty one, sorted by name.
    scopes: IndexMap<Vec<(&'d str, PlaceId)>, Vec<Binding<'d>>, FxBuildHasher>,
}

impl<'d, 'a> Resolver<'d, 'a> {
    pub fn new(places: &'d Places<'a>, main: Place<'d>) -> Self {
        Self {
            places,
            main,
            identifiers: None,
            listings: FxHashMap::default(),
            is_dynamic: FxHashMap::default(),
            scopes: IndexMap::default(),
        }
    }

    /// The target of the `$ref`, `$dynamicRef` or `$recursiveRef` whose value is at `from`.
    pub fn resolve(
        &mut self,
        keyword: Keyword,
        from: Place<'d>,
        scope: Scope,
        fuel: &mut Fuel,
    ) -> Result<Place<'d>> {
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
            .contested_anchors(entered, fuel)?
            .any(|(other, place)| other == name && place.id() == target.id());
        let outermost = self.bindings(scope).iter().find(|(bound, _)| is_anchor && *bound == name);
        Ok(outermost.map_or(target, |&(_, place)| place))
    }

    /// The scope after passing into the resource around `place`.
    pub fn widen(&mut self, scope: Scope, place: Place<'d>, fuel: &mut Fuel) -> Result<Scope> {
        let is_anchor = |text: &[u8]| matches!(text, b"$dynamicAnchor" | b"$recursiveAnchor");
        let is_dynamic = self.is_dynamic.entry(place.document);
        if !*is_dynamic.or_insert_with(|| place.value.json().has_string(is_anchor)) {
            return Ok(scope);
        }
        let mut bindings = self.bindings(scope).to_vec();
        let identifiers = self.identifiers(fuel)?;
        // Any document may contest a name.
        identifiers.add_all_supplied(fuel)?;
        bindings.extend(identifiers.contested_anchors(place, fuel)?);
        spend(fuel, 10 * bindings.len(), place.value)?;
        if bindings.is_empty() {
            return Ok(scope);
        }
        // The sort is stable, so the outer binding of a name stays.
        bindings.sort_by_key(|&(name, _)| name);
        bindings.dedup_by_key(|&mut (name, _)| name);
        let key = bindings.iter().map(|&(name, place)| (name, place.id())).collect();
        Ok(Scope(self.scopes.insert_full(key, bindings).0 as u32 + 1))
    }

    fn bindings(&self, scope: Scope) -> &[Binding<'d>] {
        scope.0.checked_sub(1).map_or(&[], |index| &self.scopes[index as usize])
    }

    fn resource(&mut self, uri: &str, from: Place<'d>, fuel: &mut Fuel) -> Result<Place<'d>> {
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
        resource: Place<'d>,
        pointer: &str,
        from: Place<'d>,
        fuel: &mut Fuel,
    ) -> Result<Place<'d>> {
        let (place, token) = match self.follow(resource, pointer, fuel)? {
            Trail::Found(target) => return Ok(target),
            Trail::Lost(place, token) => (place, token),
        };
        // Generators of draft 4 give every subschema an `id`, and still mean the document by `#`.
        let is_local = from.value.as_str().is_some_and(|reference| reference.starts_with('#'));
        if is_local
            && from.draft == Draft::V4
            && from.document == self.main.document
            && let Trail::Found(target) = self.follow(self.main, pointer, fuel)?
        {
            return Ok(target);
        }
        Err(dangling(from.value, format!("{} has no \"{token}\"", place.value.location())))
    }

    fn follow<'p>(
        &mut self,
        mut place: Place<'d>,
        pointer: &'p str,
        fuel: &mut Fuel,
    ) -> Result<Trail<'d, 'p>> {
        for token in pointer.split('/').skip(1) {
            let token = unescape(token);
            let child = if place.value.is_object() {
                self.member(place, &token, fuel)?
            } else {
                item(place, &token, fuel)?
            };
            match child {
                Some(child) => place = child,
                None => return Ok(Trail::Lost(place, token)),
            }
        }
        Ok(Trail::Found(place))
    }

    fn member(
        &mut self,
        mut object: Place<'d>,
        key: &str,
        fuel: &mut Fuel,
    ) -> Result<Option<Place<'d>>> {
        let (object, members) = match self.listings.entry(object.id()) {
            Entry::Occupied(listing) => listing.into_mut(),
            Entry::Vacant(listing) => {
                spend(fuel, 2 * object.enter()?.cost, object.value)?;
                listing.insert((object, object.value.members()?))
            }
        };
        Ok(members.get(key).map(|&value| object.at(value)))
    }

    fn identifiers(&mut self, fuel: &mut Fuel) -> Result<&mut Identifiers<'d, 'a>> {
        match &mut self.identifiers {
            Some(identifiers) => Ok(identifiers),
            unbuilt => Ok(unbuilt.insert(Identifiers::new(self.places, self.main, fuel)?)),
        }
    }
}

/// Where a JSON Pointer ends.
enum Trail<'d, 'p> {
    Found(Place<'d>),
    /// The last place reached, and the token that it lacks.
    Lost(Place<'d>, Cow<'p, str>),
}

fn unescape(token: &str) -> Cow<'_, str> {
    if token.contains('~') {
        token.replace("~1", "/").replace("~0", "~").into()
    } else {
        token.into()
    }
}

fn item<'d>(array: Place<'d>, token: &str, fuel: &mut Fuel) -> Result<Option<Place<'d>>> {
    let position = token.parse::<usize>().ok().filter(|position| position.to_string() == token);
    let item = position.and_then(|position| array.value.items().enumerate().nth(position));
    let Some((position, item)) = item else {
        return Ok(None);
    };
    spend(fuel, position / 2, item)?;
    Ok(Some(array.at(item)))
}

/// The one schema that has a name.
fn only<'d>(named: Option<Named<'d>>, from: Place, name: impl Fn() -> String) -> Result<Place<'d>> {
    match named {
        None => Err(dangling(from.value, format!("no schema has {}", name()))),
        Some(named) if named.is_ambiguous => Err(from
            .value
            .invalid("the reference is ambiguous: different schemas have that identifier")),
        Some(named) => Ok(named.place),
    }
}

fn dangling(reference: Value, reason: String) -> CompileError {
    CompileError::DanglingReference {
        at: reference.location(),
        reference: reference.as_str().unwrap_or_default().to_owned(),
        reason,
    }
}
