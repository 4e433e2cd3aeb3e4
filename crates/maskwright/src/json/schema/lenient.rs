//! Reads what clients send that is not JSON Schema, but can mean only one thing.
//!
//! Most of it is mended in the list of keywords, so that the rest of the reader never sees it:
//! `{"max_length": "9", "enum": null}` has the one keyword `maxLength`, with the number 9.

use super::keyword::{Keyword, Keywords};
use super::reader::{Object, Reader, Site};
use super::term::{Term, TermId};
use super::{Result, types};
use crate::error::WarningKind;
use crate::support::Text;
use crate::support::json_tree::{Members, Shape, Value, is_same_name};

/// Members that hold the real schema: in response formats, tools and whole requests.
#[rustfmt::skip]
const WRAPPING_FIELDS: &[&str] = &[
    "schema", "json_schema", "format", "response_format", "output_format", "output_config", "text",
    "response_schema", "response_json_schema", "generation_config", "config", "sampling_params",
    "extra_body", "guided_json", "guided_choice", "structured_outputs", "json", "choice",
    "function", "functions", "function_declarations", "tools", "parameters", "input_schema",
    "parameters_json_schema",
];

/// What a member of a schema is taken for.
pub enum Reading<'d> {
    AsWritten,
    Unset,
    /// It is another name for the keyword, or its value is in quotes.
    As(Keyword, Value<'d>),
}

/// Reads the member `name` of `object`. If it is a `keyword` by the letter, that is given.
#[inline]
pub fn read<'d>(
    object: Value<'d>,
    name: &str,
    keyword: Option<Keyword>,
    value: Value<'d>,
) -> Reading<'d> {
    use Keyword::*;
    let Some(keyword) = keyword else {
        return gemini_keyword(name, value)
            .filter(|keyword| {
                !neighbours(object).any(|(other, is_set)| other == *keyword && is_set)
            })
            .map_or(Reading::AsWritten, |keyword| Reading::As(keyword, unquoted(keyword, value)));
    };
    match (keyword, value.shape()) {
        // YAML and Python turn the name of the type into its value.
        (Type, Shape::Null) if object.entries().nth(1).is_none() => Reading::AsWritten,
        (Const, Shape::Null) if !lists_unset_keywords(object) => Reading::AsWritten,
        (_, Shape::Null) => Reading::Unset,
        // PHP writes an empty object so.
        (Properties, Shape::Array) if value.items().next().is_none() => Reading::Unset,
        (_, Shape::String(_)) if unquoted(keyword, value).as_str().is_none() => {
            Reading::As(keyword, value.unquoted())
        }
        _ => Reading::AsWritten,
    }
}

/// Google's SDKs send these names. Elsewhere they may be annotations, so the value must fit too.
fn gemini_keyword(name: &str, value: Value) -> Option<Keyword> {
    use Keyword::*;
    let is_count =
        || matches!(value.unquoted().shape(), Shape::Number(n) if n.parse::<u64>().is_ok());
    let is_schema = |value: Value| matches!(value.shape(), Shape::Object | Shape::Boolean(_));
    let (keyword, fits) = match name {
        "min_length" => (MinLength, is_count()),
        "max_length" => (MaxLength, is_count()),
        "min_items" => (MinItems, is_count()),
        "max_items" => (MaxItems, is_count()),
        "min_properties" => (MinProperties, is_count()),
        "max_properties" => (MaxProperties, is_count()),
        "additional_properties" => (AdditionalProperties, is_schema(value)),
        "any_of" => (AnyOf, value.items().next().is_some_and(is_schema)),
        "propertyOrdering" | "property_ordering" => (PropertyOrdering, value.is_array()),
        "ref" => (Ref, value.as_str().is_some_and(|target| target.starts_with("#/defs/"))),
        _ => return None,
    };
    fits.then_some(keyword)
}

/// The value without its quotes, if the keyword takes a number or a flag.
fn unquoted(keyword: Keyword, value: Value<'_>) -> Value<'_> {
    use Keyword::*;
    let is_wanted = match value.unquoted().shape() {
        Shape::Number(_) => matches!(
            keyword,
            Minimum
                | Maximum
                | ExclusiveMinimum
                | ExclusiveMaximum
                | MultipleOf
                | MinLength
                | MaxLength
                | MinItems
                | MaxItems
                | MinContains
                | MaxContains
                | MinProperties
                | MaxProperties
        ),
        Shape::Boolean(_) => matches!(
            keyword,
            ExclusiveMinimum
                | ExclusiveMaximum
                | UniqueItems
                | Nullable
                | Required
                | AdditionalProperties
                | AdditionalItems
        ),
        _ => false,
    };
    if is_wanted { value.unquoted() } else { value }
}

/// Whether a typed client wrote the object, with `null` for each keyword that it does not use.
fn lists_unset_keywords(object: Value) -> bool {
    neighbours(object).any(|(keyword, is_set)| keyword != Keyword::Const && !is_set)
}

/// The keywords among an object's first members, each with whether it is set. Any member may ask
/// for them, so looking at all would take quadratic time.
fn neighbours(object: Value) -> impl Iterator<Item = (Keyword, bool)> {
    let first = object.entries().take(64);
    first.filter_map(|(name, value)| Some((Keyword::named(name)?, value.shape() != Shape::Null)))
}

fn member<'d>(object: Value<'d>, name: &str) -> Option<Value<'d>> {
    let is_set = |value: Value| value.shape() != Shape::Null;
    object.entries().find_map(|(key, value)| (key == name && is_set(value)).then_some(value))
}

/// Refuses a wrapper or a tool in place of its schema, which by the letter allows any value.
pub fn refuse_wrapper(root: Value, keywords: &Keywords) -> Result<()> {
    use Keyword::*;
    let says_little = |(keyword, value): (Keyword, Value)| match keyword {
        MetaSchema | Id | OldId | Required | AdditionalProperties => true,
        Format => value.is_object(),
        Type => value.as_str().is_some_and(|name| {
            matches!(types::Type::standard(name), None | Some(types::Type::Object))
        }),
        _ => false,
    };
    if !keywords.iter().all(says_little) {
        return Ok(());
    }
    let is_json = |value: Value| {
        let is_text = value.as_str().is_some_and(|text| text.trim_start().starts_with('{'));
        value.is_object() || value.is_array() || is_text
    };
    let is_wrapping = |name| WRAPPING_FIELDS.iter().any(|field| is_same_name(name, field));
    let wrapped = root.entries().find(|&(name, value)| is_json(value) && is_wrapping(name));
    if let Some((name, value)) = wrapped {
        let reason = format!(
            r#"this is a wrapper or a tool, not a schema: give the schema in "{name:.60}""#
        );
        return Err(value.invalid(reason));
    }
    match member(root, "name").filter(|_| keywords.iter().next().is_none()) {
        Some(name) => Err(name.invalid("this is a wrapper or a tool, with a name and no schema")),
        None => Ok(()),
    }
}

impl<'d> Reader<'d, '_> {
    /// Puts the properties that `propertyOrdering` lists first, in its order.
    pub fn order_properties(
        &mut self,
        object: &Object<'d>,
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

    /// The flag counts in the `properties` around it, so here it only gives a warning.
    pub fn required_flag(&mut self, site: Site<'d>) -> Result<TermId> {
        let message = match site.value().is_true() {
            true => "required is read as in draft 3: it counts only directly on a property",
            false => "required is read as in draft 3: it asks for nothing",
        };
        self.warn(WarningKind::Reinterpreted, site, message.into()).map(|()| TermId::ALWAYS)
    }

    /// The keys whose own schemas say `"required": true`, as in draft 3.
    pub fn flagged_as_required(&mut self, members: &Members<'d>, site: Site<'d>) -> Result<TermId> {
        let mut keys = Vec::<Text>::new();
        for (key, &schema) in members.iter().filter(|_| site.place.is_lenient) {
            if member(schema, "required").is_some_and(|flag| flag.unquoted().is_true()) {
                keys.push(self.text(key, site)?);
            }
        }
        Ok(if keys.is_empty() {
            TermId::ALWAYS
        } else {
            self.add(Term::Required(keys.into()), site)
        })
    }
}
