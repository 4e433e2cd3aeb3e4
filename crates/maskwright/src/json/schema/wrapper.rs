//! Refuses a request, a response format or a tool that was passed in place of its schema.
//!
//! None of its members is a keyword, so to the specification it allows any value, and the caller
//! would get no constraint and no error.
//!
//! ```text
//! {"name": "person", "schema": {"type": "object"}}   ->   an error at /schema
//! ```

use super::documents::Result;
use super::keyword::Keyword;
use super::keyword_list::Keywords;
use super::lenient::member;
use super::types;
use crate::support::json_tree::{Value, is_same_name};

/// Members that hold the real schema: in response formats, tools and whole requests. This is not
/// every field of `constraint::request` that leads to a schema, which would add such common words
/// as `input` and `messages`.
#[rustfmt::skip]
const WRAPPING_FIELDS: &[&str] = &[
    "schema", "json_schema", "format", "response_format", "output_format", "output_config", "text",
    "response_schema", "response_json_schema", "generation_config", "config", "sampling_params",
    "extra_body", "guided_json", "guided_choice", "structured_outputs", "json", "choice",
    "function", "functions", "function_declarations", "tools", "parameters", "input_schema",
    "parameters_json_schema", "guided_decoding", "structural_tag",
];

pub fn refuse(root: Value) -> Result<()> {
    use Keyword::*;
    let keywords = Keywords::of(root, true)?;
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
