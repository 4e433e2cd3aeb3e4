//! `enum` and `const`. Scalars are gathered by kind, and an array or object becomes the schema that
//! only it satisfies, so that no later stage has to compare nested values.
//!
//! ```text
//! {"enum": ["b", null, "a"]}   ->   Any [Kinds null, Strings ["a", "b"]]
//! {"const": [true]}            ->   All [Kinds array, PrefixItems [Kinds true], ItemCount 1..=1]
//! ```

use rustc_hash::FxHashMap;

use super::documents::Result;
use super::keyword::Keyword;
use super::term::{Sharing, Term, TermId};
use super::traversal::{SchemaObject, Scoped, Translator};
use crate::json::kinds::Kinds;
use crate::support::json_tree::{Shape, Value};
use crate::support::{Count, Text};

impl<'d> Translator<'d, '_> {
    pub fn enumeration(
        &mut self,
        object: &SchemaObject<'d>,
        keyword: Keyword,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        let kinds = self.nullable_kinds(object);
        if keyword != Keyword::Const
            && let Some(term) = self.enum_of_other_type(object, at)?
        {
            return Ok(term);
        }
        let term = match keyword {
            Keyword::Const => self.literals([at.value()], kinds, at),
            _ if at.value().is_array() => self.literals(at.value().items(), kinds, at),
            _ => Err(at.value().expected("an array")),
        }?;
        let is_nested = |value: Value| value.is_array() || value.is_object();
        let is_kept_whole = self.terms.sharing == Sharing::ByLocation
            && match keyword {
                Keyword::Const => is_nested(at.value()),
                _ => at.value().items().any(is_nested),
            };
        Ok(if is_kept_whole { self.add(Term::Enum(term), at) } else { term })
    }

    /// The term for a value that equals one of `values` or has one of `kinds`.
    pub fn literals(
        &mut self,
        values: impl IntoIterator<Item = Value<'d>>,
        mut kinds: Kinds,
        at: Scoped<'d>,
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
                    other_numbers.push(self.number(at.child(value))?)
                }
                Shape::Number(_) => plain_numbers.push(self.number(at.child(value))?),
                Shape::Array | Shape::Object => parts.push(self.structure(at.child(value))?),
            }
        }
        if kinds != Kinds::NONE {
            parts.push(self.add(Term::Kinds(kinds), at));
        }
        if !strings.is_empty() {
            let strings = self.sorted(strings, at)?;
            parts.push(self.add(Term::Strings(strings), at));
        }
        for (mut values, plain) in [(plain_numbers, true), (other_numbers, false)] {
            if !values.is_empty() {
                values.sort_unstable();
                values.dedup();
                parts.push(self.add(Term::Numbers { values: values.into(), plain }, at));
            }
        }
        Ok(self.any(&parts, at))
    }

    /// Works from the innermost values outwards, so that depth costs no stack.
    fn structure(&mut self, top: Scoped<'d>) -> Result<TermId> {
        let mut values = vec![top.value()];
        let mut opened = 0;
        while let Some(&value) = values.get(opened) {
            values.extend(value.items().chain(value.entries().map(|(_, member)| member)));
            opened += 1;
        }
        self.spend(50 * values.len(), top)?;
        let mut terms = FxHashMap::default();
        for value in values.into_iter().rev() {
            let at = top.child(value);
            let term_of = |inner: Value| terms[&inner.index()];
            let term = match value.shape() {
                Shape::Array => self.exact_array(value.items().map(term_of).collect(), at),
                Shape::Object => {
                    let members = value.members()?.into_iter();
                    self.exact_object(
                        members.map(|(key, member)| (key.into(), term_of(member))).collect(),
                        at,
                    )
                }
                _ => self.literals([value], Kinds::NONE, at),
            }?;
            terms.insert(value.index(), term);
        }
        Ok(terms[&top.value().index()])
    }

    fn exact_array(&mut self, items: Vec<TermId>, at: Scoped) -> Result<TermId> {
        let length = items.len() as u64;
        let mut parts = vec![self.add(Term::Kinds(Kinds::ARRAY), at)];
        if length > 0 {
            parts.push(self.add(Term::PrefixItems(items.into()), at));
        }
        parts.push(self.add(Term::ItemCount(Count { min: length, max: length }), at));
        self.all(&parts, at)
    }

    fn exact_object(&mut self, members: Vec<(Text, TermId)>, at: Scoped) -> Result<TermId> {
        let names = self.sorted(members.iter().map(|(key, _)| &**key).collect(), at)?;
        let mut parts = vec![self.add(Term::Kinds(Kinds::OBJECT), at)];
        if !members.is_empty() {
            let keys = members.iter().map(|(key, _)| key.clone()).collect();
            parts.push(self.add(Term::Properties(members.into()), at));
            parts.push(self.add(Term::Required(keys), at));
        }
        let no_others = Term::OtherProperties { names, patterns: [].into(), value: TermId::NEVER };
        parts.push(self.add(no_others, at));
        self.all(&parts, at)
    }
}
