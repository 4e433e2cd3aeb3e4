//! The `response_format` field of an OpenAI-style request.
//!
//! The schema inside is read where it stands: `#` means that schema, while the pointers in errors
//! lead from the field's root. Clients write unset fields as `null`, so those count as absent.

use crate::error::CompileError;
use crate::json::{Shape, Value};
use crate::limits::Budget;
use crate::schema::options::JsonOptions;
use crate::schema::{Places, Schema, SourceLimits};

/// Reads the field's value. `None` means that the output is not constrained.
pub fn read_response_format<'a>(
    text: &'a str,
    options: &'a JsonOptions,
    limits: SourceLimits,
    budget: &mut Budget,
) -> Result<Option<Schema<'a>>, CompileError> {
    let places = Places::parse(text, options, limits, budget)?;
    let format = places.root();
    if format.shape() == Shape::Null {
        return Ok(None);
    }
    let kind =
        field(format, "type")?.ok_or_else(|| format.invalid("response_format.type is required"))?;
    let schema = match kind.as_str() {
        Some("text") => return Ok(None),
        Some("json_object") => None,
        Some("json_schema") => named_schema(format)?.map(Value::index),
        _ => return Err(kind.expected(r#""text", "json_object" or "json_schema""#)),
    };
    match schema {
        Some(node) => Schema::read(places, node, options, budget).map(Some),
        None => Ok(Some(Schema::any_object(places))),
    }
}

fn named_schema(format: Value<'_>) -> Result<Option<Value<'_>>, CompileError> {
    let body = field(format, "json_schema")?
        .ok_or_else(|| format.invalid(r#"json_schema is required when type is "json_schema""#))?;
    let name = field(body, "name")?.ok_or_else(|| body.invalid("json_schema.name is required"))?;
    if name.as_str().is_none_or(str::is_empty) {
        return Err(name.invalid("json_schema.name must be a string that is not empty"));
    }
    field(body, "schema")
}

fn field<'j>(object: Value<'j>, key: &str) -> Result<Option<Value<'j>>, CompileError> {
    let value = object.members()?.get(key).copied();
    Ok(value.filter(|value| value.shape() != Shape::Null))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::term::{Kinds, Term};

    fn root_term(text: &str) -> Result<Option<Term>, CompileError> {
        let options = JsonOptions::default();
        let limits = SourceLimits { size: 1000, nesting: 10 };
        let schema = read_response_format(text, &options, limits, &mut Budget::new(10_000))?;
        Ok(schema.map(|schema| schema.terms.get(schema.root).clone()))
    }

    fn with_body(body: &str) -> String {
        format!(r#"{{"type":"json_schema","json_schema":{body}}}"#)
    }

    #[test]
    fn text_is_free_and_no_schema_means_any_object() {
        assert_eq!(root_term("null"), Ok(None));
        assert_eq!(root_term(r#"{"type":"text","json_schema":null}"#), Ok(None));
        for text in [
            r#"{"type":"json_object"}"#,
            &with_body(r#"{"name":"n"}"#),
            &with_body(r#"{"name":"n","schema":null}"#),
        ] {
            assert_eq!(root_term(text), Ok(Some(Term::Kinds(Kinds::OBJECT))), "{text}");
        }
    }

    #[test]
    fn references_start_at_the_schema() {
        for reference in ["#/$defs/a", "#a"] {
            let definitions = r#""$defs":{"a":{"$anchor":"a","type":"null"}}"#;
            let body = format!(r#"{{"name":"n","schema":{{"$ref":"{reference}",{definitions}}}}}"#);
            assert_eq!(root_term(&with_body(&body)), Ok(Some(Term::Kinds(Kinds::NULL))));
        }
    }

    #[test]
    fn errors_name_the_field_and_point_from_the_envelope() {
        for (text, pointer, mention) in [
            ("[]", "", "an object"),
            ("{}", "", "response_format.type"),
            (r#"{"type":"yaml"}"#, "/type", "yaml"),
            (&with_body("null"), "", "json_schema"),
            (&with_body(r#"{"name":null}"#), "/json_schema", "json_schema.name"),
            (&with_body(r#"{"name":""}"#), "/json_schema/name", "json_schema.name"),
            (
                &with_body(r#"{"name":"n","schema":{"type":"strng"}}"#),
                "/json_schema/schema/type",
                "strng",
            ),
            (
                &with_body(r##"{"name":"n","schema":{"$ref":"#/type"}}"##),
                "/json_schema/schema/$ref",
                "#/type",
            ),
        ] {
            let error = root_term(text).unwrap_err();
            assert_eq!(error.location().unwrap().pointer, pointer, "{error}");
            assert!(error.to_string().contains(mention), "{error}");
        }
    }
}
