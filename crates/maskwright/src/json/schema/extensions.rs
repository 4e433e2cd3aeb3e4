//! Keywords from outside drafts 4 to 2020-12: OpenAPI's `nullable`, Gemini's `propertyOrdering` and
//! draft 3's `"required": true`. Each changes the term of a standard keyword near it.
//!
//! ```text
//! {"type": "string", "nullable": true}       ->  {"type": ["string", "null"]}
//! {"properties": {"a": {"required": true}}}  ->  {"properties": {"a": {}}, "required": ["a"]}
//! ```

use super::documents::Result;
use super::keyword::Keyword;
use super::lenient::member;
use super::term::{Term, TermId};
use super::traversal::{SchemaObject, Scoped, Translator};
use crate::error::WarningKind;
use crate::json::kinds::Kinds;
use crate::support::Text;
use crate::support::json_tree::{Members, Value};

impl<'d> Translator<'d, '_> {
    /// The kinds that OpenAPI's `nullable` adds to `type`, and to an `enum` or `const` beside it.
    pub fn nullable_kinds(&self, object: &SchemaObject) -> Kinds {
        let is_asked = self.nullable(object).is_some() && object.keywords.has(Keyword::Type);
        if is_asked { Kinds::NULL } else { Kinds::NONE }
    }

    fn nullable<'o>(&self, object: &SchemaObject<'o>) -> Option<Scoped<'o>> {
        object.get(Keyword::Nullable).filter(|flag| self.openapi && flag.value().is_true())
    }

    /// Generators write a reference that may be null as `nullable` beside it, or beside an `allOf`.
    pub fn or_null(&mut self, object: &SchemaObject<'d>, term: TermId) -> Result<TermId> {
        use Keyword::*;
        let Some(at) = self.nullable(object) else { return Ok(term) };
        let Some(other) = [Ref, AllOf, AnyOf, OneOf].into_iter().find(|&k| object.keywords.has(k))
        else {
            return Ok(term);
        };
        let message = format!("nullable beside {} is read as allowing null", other.name());
        self.warn(WarningKind::Reinterpreted, at, message)?;
        let null = self.add(Term::Kinds(Kinds::NULL), at);
        Ok(self.any(&[term, null], at))
    }

    /// Puts the properties that `propertyOrdering` lists first, in its order.
    pub fn order_properties(
        &mut self,
        object: &SchemaObject<'d>,
        members: &mut Members<'d>,
    ) -> Result<()> {
        let Some(ordering) = object.get(Keyword::PropertyOrdering) else { return Ok(()) };
        self.spend(10 * members.len() + ordering.value().size(), ordering)?;
        let listed = ordering.value().items().filter_map(Value::as_str);
        let mut ordered: Members =
            listed.filter_map(|key| Some((key, *members.get(key)?))).collect();
        ordered.extend(members.drain(..));
        *members = ordered;
        Ok(())
    }

    /// Only warns of `"required": true` or `false`. [`Self::flagged_as_required`] enforces it.
    pub fn required_flag(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let message = match at.value().is_true() {
            true => "required is read as in draft 3: it counts only directly on a property",
            false => "required is read as in draft 3: it asks for nothing",
        };
        self.warn(WarningKind::Reinterpreted, at, message.into()).map(|()| TermId::ALWAYS)
    }

    /// The keys whose own schemas say `"required": true`, as in draft 3.
    pub fn flagged_as_required(&mut self, members: &Members<'d>, at: Scoped<'d>) -> Result<TermId> {
        let mut keys = Vec::<Text>::new();
        for (key, &schema) in members.iter().filter(|_| at.located.is_lenient) {
            if member(schema, "required").is_some_and(|flag| flag.unquoted().is_true()) {
                keys.push(self.text(key, at)?);
            }
        }
        Ok(if keys.is_empty() { TermId::ALWAYS } else { self.add(Term::Required(keys.into()), at) })
    }
}
