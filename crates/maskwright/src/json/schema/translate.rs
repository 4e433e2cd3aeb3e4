//! What each keyword means, as a term.
//!
//! An object's term is the conjunction of its keywords' terms. A keyword that only qualifies
//! another, as `then` does `if`, is translated with that other one. A keyword that asks for nothing
//! gives [`TermId::ALWAYS`].
//!
//! ```text
//! {"minLength": 1, "maxLength": 2, "uniqueItems": false}   ->   Length 1..=2
//! ```

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::documents::Result;
use super::evaluation::Children;
use super::keyword::Keyword;
use super::term::{Term, TermId};
use super::traversal::{SchemaObject, Scoped, Translator};
use super::types::integer;
use crate::error::{Limit, WarningKind};
use crate::lexeme::number::Decimal;
use crate::lexeme::string::Format;
use crate::support::json_tree::{Shape, Value};
use crate::support::{Count, Text};

/// OpenAPI's and Gemini's formats that ask for nothing.
const UNCONSTRAINED_FORMATS: [&str; 5] = ["float", "double", "password", "binary", "enum"];

impl<'d> Translator<'d, '_> {
    pub fn translate(&mut self, object: &SchemaObject<'d>) -> Result<TermId> {
        let mut parts = SmallVec::<[TermId; 8]>::new();
        for (keyword, value) in object.keywords.iter() {
            parts.push(self.keyword(object, keyword, object.at.child(value))?);
        }
        // These depend on all the others, and must not decide the order of keys.
        for children in [Children::Properties, Children::Items] {
            if let Some(at) = object.get(children.keyword()) {
                parts.push(self.unevaluated(object, children, at)?);
            }
        }
        parts.retain(|part| *part != TermId::ALWAYS);
        let term = self.all(&parts, object.at)?;
        self.or_null(object, term)
    }

    /// This recurses, so each arm calls a function of its own to keep the stack frame small.
    fn keyword(
        &mut self,
        object: &SchemaObject<'d>,
        keyword: Keyword,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        use Keyword::*;
        match keyword {
            Ref | DynamicRef | RecursiveRef => self.referenced_schema(keyword, at),
            AllOf | AnyOf | OneOf => self.combination(keyword, at),
            Not => self.negation(at),
            If => self.conditional(object, at),

            Type => self.types(object, at),
            Enum | Const => self.enumeration(object, keyword, at),
            Format => self.format(at),

            Minimum | ExclusiveMinimum => {
                self.bound(object, [Minimum, ExclusiveMinimum], keyword, at)
            }
            Maximum | ExclusiveMaximum => {
                self.bound(object, [Maximum, ExclusiveMaximum], keyword, at)
            }
            MultipleOf => self.multiple_of(at),

            MinLength | MaxLength => self.size(object, [MinLength, MaxLength], Term::Length, at),
            Pattern => self.pattern(at),

            PrefixItems | Items | AdditionalItems => self.items(object, keyword, at),
            Contains => self.contains(object, at),
            MinItems | MaxItems => self.size(object, [MinItems, MaxItems], Term::ItemCount, at),
            UniqueItems => self.unique_items(at),

            Properties => self.properties(object, at),
            PatternProperties => self.pattern_properties(at),
            AdditionalProperties => self.additional_properties(object, at),
            PropertyNames => self.property_names(at),
            Required
                if at.located.is_lenient && matches!(at.value().shape(), Shape::Boolean(_)) =>
            {
                self.required_flag(at)
            }
            Required => self.required(at),
            Dependencies | DependentRequired | DependentSchemas => self.dependencies(keyword, at),
            MinProperties | MaxProperties => {
                self.size(object, [MinProperties, MaxProperties], Term::PropertyCount, at)
            }

            MetaSchema | Id | Anchor | DynamicAnchor => string(at.value()).map(|_| TermId::ALWAYS),
            OldId
            | RecursiveAnchor
            | Nullable
            | PropertyOrdering
            | Then
            | Else
            | MinContains
            | MaxContains
            | UnevaluatedItems
            | UnevaluatedProperties => Ok(TermId::ALWAYS),
        }
    }

    fn subschemas(&mut self, list: Scoped<'d>) -> Result<Vec<TermId>> {
        if !list.value().is_array() {
            return Err(list.value().expected("an array of schemas"));
        }
        let mut terms = Vec::new();
        for schema in list.value().items() {
            terms.push(self.subschema(list.child(schema))?);
        }
        Ok(terms)
    }

    fn combination(&mut self, keyword: Keyword, at: Scoped<'d>) -> Result<TermId> {
        let parts = self.subschemas(at)?;
        match (keyword, parts.len()) {
            (Keyword::AllOf, _) | (_, 1) => self.all(&parts, at),
            (_, 0) => Err(at.value().expected("at least one schema")),
            (Keyword::AnyOf, _) => Ok(self.any(&parts, at)),
            _ => Ok(self.add(Term::One(parts.into()), at)),
        }
    }

    fn negation(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let inner = self.subschema(at)?;
        Ok(match self.terms.get(inner) {
            &Term::Kinds(kinds) => self.add(Term::Kinds(kinds.complement()), at),
            Term::Not(_) | Term::Test(_) => self.terms.not(inner),
            _ => self.add(Term::Not(inner), at),
        })
    }

    fn conditional(&mut self, object: &SchemaObject<'d>, at: Scoped<'d>) -> Result<TermId> {
        let condition = self.subschema(at)?;
        let mut branch =
            |keyword| object.get(keyword).map_or(Ok(TermId::ALWAYS), |at| self.subschema(at));
        let (then, otherwise) = (branch(Keyword::Then)?, branch(Keyword::Else)?);
        Ok(match condition {
            TermId::NEVER => otherwise,
            _ if condition == TermId::ALWAYS || then == otherwise => then,
            _ => self.add(Term::If { condition, then, otherwise }, at),
        })
    }

    fn format(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let (min, max) = match string(at.value())? {
            "int32" if self.openapi => (i32::MIN.into(), i32::MAX.into()),
            "int64" if self.openapi => (i64::MIN, i64::MAX),
            name if UNCONSTRAINED_FORMATS.contains(&name) => return Ok(TermId::ALWAYS),
            name => {
                let format =
                    Format::named(name).filter(|format| self.openapi || *format != Format::Byte);
                if let Some(format) = format {
                    return Ok(self.add(Term::Format(format), at));
                }
                let message =
                    format!(r#"the format "{name:.60}" is not known, so it is not enforced"#);
                return self.warn(WarningKind::UnknownFormat, at, message).map(|()| TermId::ALWAYS);
            }
        };
        let minimum = Term::Minimum { bound: min.into(), exclusive: false };
        let maximum = Term::Maximum { bound: max.into(), exclusive: false };
        let parts = [integer(at), minimum, maximum].map(|term| self.add(term, at));
        self.all(&parts, at)
    }

    /// The exclusive keyword is a bound of its own, or as in draft 4 a flag on the plain one.
    fn bound(
        &mut self,
        object: &SchemaObject<'d>,
        [plain, strict]: [Keyword; 2],
        keyword: Keyword,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        let value = at.value();
        if let (true, Shape::Boolean(is_set)) = (keyword == strict, value.shape()) {
            if is_set && !object.keywords.has(plain) {
                return Err(value.invalid("there is no bound beside it to make exclusive"));
            }
            return Ok(TermId::ALWAYS);
        }
        let bound = self.number(at)?;
        let exclusive =
            keyword == strict || object.keywords.get(strict).is_some_and(Value::is_true);
        let term = match plain {
            Keyword::Minimum => Term::Minimum { bound, exclusive },
            _ => Term::Maximum { bound, exclusive },
        };
        Ok(self.add(term, at))
    }

    fn multiple_of(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let step = self.number(at)?;
        if step.is_negative() || step.is_zero() {
            return Err(at.value().expected("a number above zero"));
        }
        Ok(self.add(Term::MultipleOf(step), at))
    }

    pub fn number(&mut self, at: Scoped<'d>) -> Result<Decimal> {
        let Shape::Number(text) = at.value().shape() else {
            return Err(at.value().expected("a number"));
        };
        self.spend(10 + text.len(), at)?;
        Decimal::parse(text).ok_or_else(|| at.value().past(Limit::NumberSize))
    }

    /// Both keywords of a pair give the same term, which the conjunction then keeps once.
    fn size(
        &mut self,
        object: &SchemaObject<'d>,
        pair: [Keyword; 2],
        term: fn(Count) -> Term,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        Ok(match count(object, pair, 0)? {
            Count::ANY => TermId::ALWAYS,
            count => self.add(term(count), at),
        })
    }

    fn pattern(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let pattern = self.text(string(at.value())?, at)?;
        Ok(self.add(Term::Pattern(pattern), at))
    }

    fn items(
        &mut self,
        object: &SchemaObject<'d>,
        keyword: Keyword,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        let tuple = object.keywords.tuple();
        if object.keywords.rest_of_items() == Some(keyword) {
            let from = tuple.map_or(0, |tuple| tuple.items().count() as u32);
            let item = self.subschema(at)?;
            return Ok(self.items_from(from, item, at));
        }
        if keyword == Keyword::AdditionalItems {
            return Ok(TermId::ALWAYS);
        }
        if keyword == Keyword::Items && object.keywords.has(Keyword::PrefixItems) {
            return Err(at.value().expected("one schema for the items after prefixItems"));
        }
        let items = self.subschemas(at)?;
        if items.iter().all(|&item| item == TermId::ALWAYS) {
            return Ok(TermId::ALWAYS);
        }
        Ok(self.add(Term::PrefixItems(items.into()), at))
    }

    pub fn items_from(&mut self, from: u32, item: TermId, at: Scoped) -> TermId {
        match item {
            TermId::ALWAYS => item,
            _ => self.add(Term::Items { from, item }, at),
        }
    }

    fn contains(&mut self, object: &SchemaObject<'d>, at: Scoped<'d>) -> Result<TermId> {
        let item = self.subschema(at)?;
        Ok(match count(object, [Keyword::MinContains, Keyword::MaxContains], 1)? {
            Count::ANY => TermId::ALWAYS,
            count => self.add(Term::Contains { item, count }, at),
        })
    }

    fn unique_items(&mut self, at: Scoped<'d>) -> Result<TermId> {
        match at.value().shape() {
            Shape::Boolean(true) => Ok(self.add(Term::UniqueItems, at)),
            Shape::Boolean(false) => Ok(TermId::ALWAYS),
            _ => Err(at.value().expected("a boolean")),
        }
    }

    fn properties(&mut self, object: &SchemaObject<'d>, at: Scoped<'d>) -> Result<TermId> {
        let mut members = at.value().members()?;
        if members.is_empty() {
            return Ok(TermId::ALWAYS);
        }
        self.order_properties(object, &mut members)?;
        let mut properties = Vec::with_capacity(members.len());
        for (key, &schema) in &members {
            properties.push((self.text(key, at)?, self.subschema(at.child(schema))?));
        }
        let properties = self.add(Term::Properties(properties.into()), at);
        match self.flagged_as_required(&members, at)? {
            TermId::ALWAYS => Ok(properties),
            required => self.all(&[properties, required], at),
        }
    }

    fn pattern_properties(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let mut parts = Vec::new();
        for (pattern, schema) in at.value().members()? {
            let (pattern, value) = (self.text(pattern, at)?, self.subschema(at.child(schema))?);
            parts.push(self.add(Term::PatternProperties { pattern, value }, at.child(schema)));
        }
        self.all(&parts, at)
    }

    fn additional_properties(
        &mut self,
        object: &SchemaObject<'d>,
        at: Scoped<'d>,
    ) -> Result<TermId> {
        let value = self.subschema(at)?;
        let names = self.sorted(object.keys_of(Keyword::Properties).collect(), at)?;
        let patterns = self.sorted(object.keys_of(Keyword::PatternProperties).collect(), at)?;
        Ok(self.add(Term::OtherProperties { names, patterns, value }, at))
    }

    fn property_names(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let name = self.subschema(at)?;
        Ok(self.add(Term::PropertyNames(name), at))
    }

    fn required(&mut self, at: Scoped<'d>) -> Result<TermId> {
        if !at.value().is_array() {
            return Err(at.value().expected("an array of property names"));
        }
        let mut keys =
            IndexSet::with_capacity_and_hasher(at.value().items().count(), FxBuildHasher);
        for key in at.value().items() {
            keys.insert(string(key)?);
        }
        if keys.is_empty() {
            return Ok(TermId::ALWAYS);
        }
        self.spend(keys.iter().map(|key| text_cost(key)).sum(), at)?;
        Ok(self.add(Term::Required(keys.into_iter().map(Text::from).collect()), at))
    }

    fn dependencies(&mut self, keyword: Keyword, at: Scoped<'d>) -> Result<TermId> {
        let mut parts = Vec::new();
        for (key, value) in at.value().members()? {
            let is_list = keyword == Keyword::DependentRequired
                || (keyword == Keyword::Dependencies && value.is_array());
            let at = at.child(value);
            let then = if is_list { self.required(at) } else { self.subschema(at) }?;
            // Even one that asks for nothing declares its key.
            let key = self.text(key, at)?;
            parts.push(self.add(Term::Dependency { key, then }, at));
        }
        self.all(&parts, at)
    }

    pub fn text(&mut self, text: &str, at: Scoped) -> Result<Text> {
        self.spend(text_cost(text), at)?;
        Ok(text.into())
    }

    /// The texts in order, without repeats.
    pub fn sorted(&mut self, mut texts: Vec<&str>, at: Scoped) -> Result<Arc<[Text]>> {
        self.spend(texts.iter().map(|text| text_cost(text)).sum(), at)?;
        texts.sort_unstable();
        texts.dedup();
        Ok(texts.into_iter().map(Text::from).collect())
    }
}

fn text_cost(text: &str) -> usize {
    8 + text.len() / 8
}

fn string(value: Value<'_>) -> Result<&str> {
    value.as_str().ok_or_else(|| value.expected("a string"))
}

fn count(object: &SchemaObject, [min, max]: [Keyword; 2], default_min: u64) -> Result<Count> {
    Ok(Count {
        min: object.keywords.get(min).map_or(Ok(default_min), natural)?,
        max: object.keywords.get(max).map_or(Ok(u64::MAX), natural)?,
    })
}

fn natural(value: Value) -> Result<u64> {
    if let Shape::Number(text) = value.shape() {
        let number = Decimal::parse(text).ok_or_else(|| value.past(Limit::NumberSize))?;
        if number.is_integer() && !number.is_negative() {
            return Ok(number.to_u64_saturating());
        }
    }
    Err(value.expected("a whole number that is not negative"))
}
