//! Interprets what clients send that is not JSON Schema, but can mean only one thing.
//!
//! It is repaired while an object's keywords are gathered, so the translation never sees it.
//!
//! ```text
//! {"max_length": "9", "enum": null}   ->   the one keyword maxLength, with the number 9
//! ```

use super::keyword::Keyword;
use crate::support::json_tree::{Shape, Value};

/// What a member of a schema is taken for.
pub enum Interpretation<'d> {
    AsWritten,
    Unset,
    /// It is another name for the keyword, or its value is in quotes.
    As(Keyword, Value<'d>),
}

/// Interprets one member of `object`. `keyword` is what its `name` means to the specification.
#[inline]
pub fn interpret<'d>(
    object: Value<'d>,
    name: &str,
    keyword: Option<Keyword>,
    value: Value<'d>,
) -> Interpretation<'d> {
    use Keyword::*;
    let Some(keyword) = keyword else {
        return gemini_keyword(name, value)
            .filter(|keyword| {
                !neighbours(object).any(|(other, is_set)| other == *keyword && is_set)
            })
            .map_or(Interpretation::AsWritten, |keyword| {
                Interpretation::As(keyword, unquoted(keyword, value))
            });
    };
    match (keyword, value.shape()) {
        // YAML and Python turn `"type": "null"` into `"type": null`.
        (Type, Shape::Null) if object.entries().nth(1).is_none() => Interpretation::AsWritten,
        (Const, Shape::Null) if !lists_unset_keywords(object) => Interpretation::AsWritten,
        (_, Shape::Null) => Interpretation::Unset,
        // PHP writes an empty object as `[]`.
        (Properties, Shape::Array) if value.items().next().is_none() => Interpretation::Unset,
        (_, Shape::String(_)) if unquoted(keyword, value).as_str().is_none() => {
            Interpretation::As(keyword, value.unquoted())
        }
        _ => Interpretation::AsWritten,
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

/// The member of this name, unless it is `null`.
pub fn member<'d>(object: Value<'d>, name: &str) -> Option<Value<'d>> {
    let is_set = |value: Value| value.shape() != Shape::Null;
    object.entries().find_map(|(key, value)| (key == name && is_set(value)).then_some(value))
}
