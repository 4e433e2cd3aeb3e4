//! `enum` and `const`. Scalars are gathered by type, and an array or object becomes the schema
//! that only it satisfies.

use rustc_hash::FxHashMap;

use super::Result;
use super::keyword::Keyword;
use super::reader::{Object, Reader, Site};
use super::term::{Sharing, Term, TermId};
use crate::json::kinds::Kinds;
use crate::support::json_tree::{Shape, Value};
use crate::support::{Count, Text};

impl<'d> Reader<'d, '_> {
    pub fn enumeration(
        &mut self,
        object: &Object<'d>,
        keyword: Keyword,
        site: Site<'d>,
    ) -> Result<TermId> {
        let kinds = self.nullable_kinds(object);
        let term = match keyword {
            Keyword::Const => self.literals([site.value()], kinds, site),
            _ if let Some(term) = self.enum_of_other_type(object, site)? => return Ok(term),
            _ if site.value().is_array() => self.literals(site.value().items(), kinds, site),
            _ => Err(site.value().expected("an array")),
        }?;
        let is_nested = |value: Value| value.is_array() || value.is_object();
        let is_kept_whole = self.terms.sharing == Sharing::ByPlace
            && match keyword {
                Keyword::Const => is_nested(site.value()),
                _ => site.value().items().any(is_nested),
            };
        Ok(if is_kept_whole { self.add(Term::One([term].into()), site) } else { term })
    }

    /// The term for a value that equals one of `values` or has one of `kinds`.
    pub fn literals(
        &mut self,
        values: impl IntoIterator<Item = Value<'d>>,
        mut kinds: Kinds,
        site: Site<'d>,
    ) -> Result<TermId> {
        let (mut strings, mut plain_numbers, mut other_numbers) =
            (Vec::new(), Vec::new(), Vec::new());
        let mut parts = Vec::new();
        for value in values {
            match value.shape() {
                Shape::Null => kinds = kinds.or(Kinds::NULL),
                Shape::Boolean(true) => kinds = kinds.or(Kinds::TRUE),
                Shape::Boolean(false) => kinds = kinds.or(Kinds::FALSE),
                Shape::String(text) => strings.push(text),
                Shape::Number(text) if text.contains(['.', 'e', 'E']) => {
                    other_numbers.push(self.number(site.at(value))?)
                }
                Shape::Number(_) => plain_numbers.push(self.number(site.at(value))?),
                Shape::Array | Shape::Object => parts.push(self.structure(site.at(value))?),
            }
        }
        if kinds != Kinds::NONE {
            parts.push(self.add(Term::Kinds(kinds), site));
        }
        if !strings.is_empty() {
            let strings = self.sorted(strings, site)?;
            parts.push(self.add(Term::Strings(strings), site));
        }
        for (mut values, plain) in [(plain_numbers, true), (other_numbers, false)] {
            if !values.is_empty() {
                values.sort_unstable();
                values.dedup();
                parts.push(self.add(Term::Numbers { values: values.into(), plain }, site));
            }
        }
        Ok(self.any(&parts, site))
    }

    /// Works from the innermost values outwards, so that depth costs no stack.
    fn structure(&mut self, top: Site<'d>) -> Result<TermId> {
        let mut values = vec![top.value()];
        let mut opened = 0;
        while let Some(&value) = values.get(opened) {
            values.extend(value.items().chain(value.entries().map(|(_, member)| member)));
            opened += 1;
        }
        self.spend(50 * values.len(), top)?;
        let mut terms = FxHashMap::default();
        for value in values.into_iter().rev() {
            let site = top.at(value);
            let term_of = |inner: Value| terms[&inner.index()];
            let term = match value.shape() {
                Shape::Array => self.exact_array(value.items().map(term_of).collect(), site),
                Shape::Object => {
                    let members = value.members()?.into_iter();
                    self.exact_object(
                        members.map(|(key, member)| (key.into(), term_of(member))).collect(),
                        site,
                    )
                }
                _ => self.literals([value], Kinds::NONE, site),
            }?;
            terms.insert(value.index(), term);
        }
        Ok(terms[&top.value().index()])
    }

    fn exact_array(&mut self, items: Vec<TermId>, site: Site) -> Result<TermId> {
        let length = items.len() as u64;
        let mut parts = vec![self.add(Term::Kinds(Kinds::ARRAY), site)];
        if length > 0 {
            parts.push(self.add(Term::PrefixItems(items.into()), site));
        }
        parts.push(self.add(Term::ItemCount(Count { min: length, max: length }), site));
        self.all(&parts, site)
    }

    fn exact_object(&mut self, members: Vec<(Text, TermId)>, site: Site) -> Result<TermId> {
        let names = self.sorted(members.iter().map(|(key, _)| &**key).collect(), site)?;
        let mut parts = vec![self.add(Term::Kinds(Kinds::OBJECT), site)];
        if !members.is_empty() {
            let keys = members.iter().map(|(key, _)| key.clone()).collect();
            parts.push(self.add(Term::Properties(members.into()), site));
            parts.push(self.add(Term::Required(keys), site));
        }
        parts.push(
            self.add(
                Term::OtherProperties { names, patterns: [].into(), value: TermId::NEVER },
                site,
            ),
        );
        self.all(&parts, site)
    }
}
