//! What each keyword means, as a term.
//!
//! A keyword that only qualifies another, as `then` does `if`, is read with that other one. A
//! keyword that asks for nothing gives [`TermId::ALWAYS`].

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Result;
use super::evaluation::Subject;
use super::keyword::Keyword;
use super::reader::{Object, Reader, Site};
use super::term::{Term, TermId};
use super::types::integer;
use crate::error::{Limit, WarningKind};
use crate::json::kinds::Kinds;
use crate::lexeme::number::Decimal;
use crate::lexeme::string::Format;
use crate::support::json_tree::{Shape, Value};
use crate::support::{Count, Text};

/// OpenAPI's and Gemini's formats that ask for nothing.
const IDLE_FORMATS: [&str; 5] = ["float", "double", "password", "binary", "enum"];

impl<'d> Reader<'d, '_> {
    pub fn translate(&mut self, object: &Object<'d>) -> Result<TermId> {
        let mut parts = SmallVec::<[TermId; 8]>::new();
        for (keyword, value) in object.keywords.iter() {
            parts.push(self.keyword(object, keyword, object.site.at(value))?);
        }
        // These depend on all the others, and must not decide the order of keys.
        for subject in [Subject::Properties, Subject::Items] {
            if let Some(site) = object.get(subject.keyword()) {
                parts.push(self.unevaluated(object, subject, site)?);
            }
        }
        parts.retain(|part| *part != TermId::ALWAYS);
        let term = self.all(&parts, object.site)?;
        self.or_null(object, term)
    }

    /// This is on the path of recursion, so each arm leaves its work, and its stack, to a function.
    fn keyword(&mut self, object: &Object<'d>, keyword: Keyword, site: Site<'d>) -> Result<TermId> {
        use Keyword::*;
        match keyword {
            Ref | DynamicRef | RecursiveRef => self.referenced_schema(keyword, site),
            AllOf | AnyOf | OneOf => self.combination(keyword, site),
            Not => self.negation(site),
            If => self.conditional(object, site),

            Type => self.types(object, site),
            Enum | Const => self.enumeration(object, keyword, site),
            Format => self.format(site),

            Minimum | ExclusiveMinimum => {
                self.bound(object, [Minimum, ExclusiveMinimum], keyword, site)
            }
            Maximum | ExclusiveMaximum => {
                self.bound(object, [Maximum, ExclusiveMaximum], keyword, site)
            }
            MultipleOf => self.multiple_of(site),

            MinLength | MaxLength => self.size(object, [MinLength, MaxLength], Term::Length, site),
            Pattern => self.pattern(site),

            PrefixItems | Items | AdditionalItems => self.items(object, keyword, site),
            Contains => self.contains(object, site),
            MinItems | MaxItems => self.size(object, [MinItems, MaxItems], Term::ItemCount, site),
            UniqueItems => self.unique_items(site),

            Properties => self.properties(object, site),
            PatternProperties => self.pattern_properties(site),
            AdditionalProperties => self.additional_properties(object, site),
            PropertyNames => self.property_names(site),
            Required
                if site.place.is_lenient && matches!(site.value().shape(), Shape::Boolean(_)) =>
            {
                self.required_flag(site)
            }
            Required => self.required(site),
            Dependencies | DependentRequired | DependentSchemas => self.dependencies(keyword, site),
            MinProperties | MaxProperties => {
                self.size(object, [MinProperties, MaxProperties], Term::PropertyCount, site)
            }

            MetaSchema | Id | Anchor | DynamicAnchor => {
                string(site.value()).map(|_| TermId::ALWAYS)
            }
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

    fn subschemas(&mut self, list: Site<'d>) -> Result<Vec<TermId>> {
        if !list.value().is_array() {
            return Err(list.value().expected("an array of schemas"));
        }
        let mut terms = Vec::new();
        for schema in list.value().items() {
            terms.push(self.subschema(list.at(schema))?);
        }
        Ok(terms)
    }

    fn combination(&mut self, keyword: Keyword, site: Site<'d>) -> Result<TermId> {
        let parts = self.subschemas(site)?;
        match (keyword, parts.len()) {
            (Keyword::AllOf, _) | (_, 1) => self.all(&parts, site),
            (_, 0) => Err(site.value().expected("at least one schema")),
            (Keyword::AnyOf, _) => Ok(self.any(&parts, site)),
            _ => Ok(self.add(Term::One(parts.into()), site)),
        }
    }

    fn negation(&mut self, site: Site<'d>) -> Result<TermId> {
        let inner = self.subschema(site)?;
        Ok(match self.terms.get(inner) {
            &Term::Kinds(kinds) => self.add(Term::Kinds(kinds.complement()), site),
            Term::Not(_) | Term::Test(_) => self.terms.not(inner),
            _ => self.add(Term::Not(inner), site),
        })
    }

    fn conditional(&mut self, object: &Object<'d>, site: Site<'d>) -> Result<TermId> {
        let condition = self.subschema(site)?;
        let mut branch =
            |keyword| object.get(keyword).map_or(Ok(TermId::ALWAYS), |site| self.subschema(site));
        let (then, otherwise) = (branch(Keyword::Then)?, branch(Keyword::Else)?);
        Ok(match condition {
            TermId::NEVER => otherwise,
            _ if condition == TermId::ALWAYS || then == otherwise => then,
            _ => self.add(Term::If { condition, then, otherwise }, site),
        })
    }

    /// The kinds that OpenAPI's `nullable` adds to `type`, and to an `enum` or `const` beside it.
    pub fn nullable_kinds(&self, object: &Object) -> Kinds {
        let is_asked = self.nullable(object).is_some() && object.keywords.has(Keyword::Type);
        if is_asked { Kinds::NULL } else { Kinds::NONE }
    }

    fn nullable<'o>(&self, object: &Object<'o>) -> Option<Site<'o>> {
        object.get(Keyword::Nullable).filter(|flag| self.openapi && flag.value().is_true())
    }

    /// Generators write a reference that may be null as `nullable` beside it, or beside an `allOf`.
    fn or_null(&mut self, object: &Object<'d>, term: TermId) -> Result<TermId> {
        use Keyword::*;
        let Some(site) = self.nullable(object) else { return Ok(term) };
        let Some(other) = [Ref, AllOf, AnyOf, OneOf].into_iter().find(|&k| object.keywords.has(k))
        else {
            return Ok(term);
        };
        let message = format!("nullable beside {} is read as allowing null", other.name());
        self.warn(WarningKind::Reinterpreted, site, message)?;
        let null = self.add(Term::Kinds(Kinds::NULL), site);
        Ok(self.any(&[term, null], site))
    }

    fn format(&mut self, site: Site<'d>) -> Result<TermId> {
        let (min, max) = match string(site.value())? {
            "int32" if self.openapi => (i32::MIN.into(), i32::MAX.into()),
            "int64" if self.openapi => (i64::MIN, i64::MAX),
            name if IDLE_FORMATS.contains(&name) => return Ok(TermId::ALWAYS),
            name => {
                let format =
                    Format::named(name).filter(|format| self.openapi || *format != Format::Byte);
                if let Some(format) = format {
                    return Ok(self.add(Term::Format(format), site));
                }
                let message =
                    format!(r#"the format "{name:.60}" is not known, so it is not enforced"#);
                return self
                    .warn(WarningKind::UnknownFormat, site, message)
                    .map(|()| TermId::ALWAYS);
            }
        };
        let minimum = Term::Minimum { bound: min.into(), exclusive: false };
        let maximum = Term::Maximum { bound: max.into(), exclusive: false };
        let parts = [integer(site), minimum, maximum].map(|term| self.add(term, site));
        self.all(&parts, site)
    }

    /// The exclusive keyword is a bound of its own, or as in draft 4 a flag on the plain one.
    fn bound(
        &mut self,
        object: &Object<'d>,
        [plain, strict]: [Keyword; 2],
        keyword: Keyword,
        site: Site<'d>,
    ) -> Result<TermId> {
        let value = site.value();
        if let (true, Shape::Boolean(is_set)) = (keyword == strict, value.shape()) {
            if is_set && !object.keywords.has(plain) {
                return Err(value.invalid("there is no bound beside it to make exclusive"));
            }
            return Ok(TermId::ALWAYS);
        }
        let bound = self.number(site)?;
        let exclusive =
            keyword == strict || object.keywords.get(strict).is_some_and(Value::is_true);
        let term = match plain {
            Keyword::Minimum => Term::Minimum { bound, exclusive },
            _ => Term::Maximum { bound, exclusive },
        };
        Ok(self.add(term, site))
    }

    fn multiple_of(&mut self, site: Site<'d>) -> Result<TermId> {
        let step = self.number(site)?;
        if step.is_negative() || step.is_zero() {
            return Err(site.value().expected("a number above zero"));
        }
        Ok(self.add(Term::MultipleOf(step), site))
    }

    pub fn number(&mut self, site: Site<'d>) -> Result<Decimal> {
        let Shape::Number(text) = site.value().shape() else {
            return Err(site.value().expected("a number"));
        };
        self.spend(10 + text.len(), site)?;
        Decimal::parse(text).ok_or_else(|| site.value().past(Limit::NumberSize))
    }

    /// Both keywords of a pair give the same term, which the conjunction then keeps once.
    fn size(
        &mut self,
        object: &Object<'d>,
        pair: [Keyword; 2],
        term: fn(Count) -> Term,
        site: Site<'d>,
    ) -> Result<TermId> {
        Ok(match count(object, pair, 0)? {
            Count::ANY => TermId::ALWAYS,
            count => self.add(term(count), site),
        })
    }

    fn pattern(&mut self, site: Site<'d>) -> Result<TermId> {
        let pattern = self.text(string(site.value())?, site)?;
        Ok(self.add(Term::Pattern(pattern), site))
    }

    fn items(&mut self, object: &Object<'d>, keyword: Keyword, site: Site<'d>) -> Result<TermId> {
        let tuple = object.keywords.tuple();
        if object.keywords.rest_of_items() == Some(keyword) {
            let from = tuple.map_or(0, |tuple| tuple.items().count() as u32);
            let item = self.subschema(site)?;
            return Ok(self.items_from(from, item, site));
        }
        if keyword == Keyword::AdditionalItems {
            return Ok(TermId::ALWAYS);
        }
        if keyword == Keyword::Items && object.keywords.has(Keyword::PrefixItems) {
            return Err(site.value().expected("one schema for the items after prefixItems"));
        }
        let items = self.subschemas(site)?;
        if items.iter().all(|&item| item == TermId::ALWAYS) {
            return Ok(TermId::ALWAYS);
        }
        Ok(self.add(Term::PrefixItems(items.into()), site))
    }

    pub fn items_from(&mut self, from: u32, item: TermId, site: Site) -> TermId {
        match item {
            TermId::ALWAYS => item,
            _ => self.add(Term::Items { from, item }, site),
        }
    }

    fn contains(&mut self, object: &Object<'d>, site: Site<'d>) -> Result<TermId> {
        let item = self.subschema(site)?;
        Ok(match count(object, [Keyword::MinContains, Keyword::MaxContains], 1)? {
            Count::ANY => TermId::ALWAYS,
            count => self.add(Term::Contains { item, count }, site),
        })
    }

    fn unique_items(&mut self, site: Site<'d>) -> Result<TermId> {
        match site.value().shape() {
            Shape::Boolean(true) => Ok(self.add(Term::UniqueItems, site)),
            Shape::Boolean(false) => Ok(TermId::ALWAYS),
            _ => Err(site.value().expected("a boolean")),
        }
    }

    fn properties(&mut self, object: &Object<'d>, site: Site<'d>) -> Result<TermId> {
        let mut members = site.value().members()?;
        if members.is_empty() {
            return Ok(TermId::ALWAYS);
        }
        self.order_properties(object, &mut members)?;
        let mut properties = Vec::with_capacity(members.len());
        for (key, &schema) in &members {
            properties.push((self.text(key, site)?, self.subschema(site.at(schema))?));
        }
        let properties = self.add(Term::Properties(properties.into()), site);
        match self.flagged_as_required(&members, site)? {
            TermId::ALWAYS => Ok(properties),
            required => self.all(&[properties, required], site),
        }
    }

    fn pattern_properties(&mut self, site: Site<'d>) -> Result<TermId> {
        let mut parts = Vec::new();
        for (pattern, schema) in site.value().members()? {
            let (pattern, value) = (self.text(pattern, site)?, self.subschema(site.at(schema))?);
            parts.push(self.add(Term::PatternProperties { pattern, value }, site.at(schema)));
        }
        self.all(&parts, site)
    }

    fn additional_properties(&mut self, object: &Object<'d>, site: Site<'d>) -> Result<TermId> {
        let value = self.subschema(site)?;
        let names = self.sorted(object.keys_of(Keyword::Properties).collect(), site)?;
        let patterns = self.sorted(object.keys_of(Keyword::PatternProperties).collect(), site)?;
        Ok(self.add(Term::OtherProperties { names, patterns, value }, site))
    }

    fn property_names(&mut self, site: Site<'d>) -> Result<TermId> {
        let name = self.subschema(site)?;
        Ok(self.add(Term::PropertyNames(name), site))
    }

    fn required(&mut self, site: Site<'d>) -> Result<TermId> {
        if !site.value().is_array() {
            return Err(site.value().expected("an array of property names"));
        }
        let mut keys =
            IndexSet::with_capacity_and_hasher(site.value().items().count(), FxBuildHasher);
        for key in site.value().items() {
            keys.insert(string(key)?);
        }
        if keys.is_empty() {
            return Ok(TermId::ALWAYS);
        }
        self.spend(keys.iter().map(|key| text_cost(key)).sum(), site)?;
        Ok(self.add(Term::Required(keys.into_iter().map(Text::from).collect()), site))
    }

    fn dependencies(&mut self, keyword: Keyword, site: Site<'d>) -> Result<TermId> {
        let mut parts = Vec::new();
        for (key, value) in site.value().members()? {
            let is_list = keyword == Keyword::DependentRequired
                || (keyword == Keyword::Dependencies && value.is_array());
            let site = site.at(value);
            let then = if is_list { self.required(site) } else { self.subschema(site) }?;
            // Even one that asks for nothing declares its key.
            let key = self.text(key, site)?;
            parts.push(self.add(Term::Dependency { key, then }, site));
        }
        self.all(&parts, site)
    }

    pub fn text(&mut self, text: &str, site: Site) -> Result<Text> {
        self.spend(text_cost(text), site)?;
        Ok(text.into())
    }

    /// The texts in order, without repeats.
    pub fn sorted(&mut self, mut texts: Vec<&str>, site: Site) -> Result<Arc<[Text]>> {
        self.spend(texts.iter().map(|text| text_cost(text)).sum(), site)?;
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

fn count(object: &Object, [min, max]: [Keyword; 2], default_min: u64) -> Result<Count> {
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
