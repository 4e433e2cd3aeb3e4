//! The types of format, and the fields of each.

use super::Result;
use crate::support::json_tree::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatKind {
    ConstString,
    JsonSchema,
    QwenXmlParameter,
    Grammar,
    Regex,
    AnyText,
    Token,
    ExcludeToken,
    AnyTokens,
    Sequence,
    Or,
    Optional,
    Plus,
    Star,
    Repeat,
    Tag,
    TagsWithSeparator,
    TriggeredTags,
    TokenTriggeredTags,
    Dispatch,
    TokenDispatch,
}

const SCHEMA_FIELDS: &[&str] =
    &["json_schema", "style", "any_order", "max_whitespace_cnt", "excludes"];

#[rustfmt::skip]
const KINDS: &[(&str, FormatKind, &[&str])] = &[
    ("const_string", FormatKind::ConstString, &["value"]),
    ("json_schema", FormatKind::JsonSchema, SCHEMA_FIELDS),
    ("qwen_xml_parameter", FormatKind::QwenXmlParameter, SCHEMA_FIELDS),
    ("grammar", FormatKind::Grammar, &["grammar", "syntax"]),
    ("regex", FormatKind::Regex, &["pattern"]),
    ("any_text", FormatKind::AnyText, &["excludes", "max_tokens", "max_chars"]),
    ("token", FormatKind::Token, &["token"]),
    ("exclude_token", FormatKind::ExcludeToken, &["exclude_tokens"]),
    ("any_tokens", FormatKind::AnyTokens, &["exclude_tokens", "max_tokens"]),
    ("sequence", FormatKind::Sequence, &["elements"]),
    ("or", FormatKind::Or, &["elements"]),
    ("optional", FormatKind::Optional, &["content"]),
    ("plus", FormatKind::Plus, &["content"]),
    ("star", FormatKind::Star, &["content"]),
    ("repeat", FormatKind::Repeat, &["min", "max", "content"]),
    ("tag", FormatKind::Tag, &["begin", "content", "end"]),
    ("tags_with_separator", FormatKind::TagsWithSeparator,
        &["separator", "tags", "at_least_one", "stop_after_first"]),
    ("triggered_tags", FormatKind::TriggeredTags,
        &["triggers", "tags", "at_least_one", "stop_after_first", "excludes"]),
    ("token_triggered_tags", FormatKind::TokenTriggeredTags,
        &["trigger_tokens", "tags", "at_least_one", "stop_after_first", "exclude_tokens"]),
    ("dispatch", FormatKind::Dispatch, &["rules", "loop", "excludes"]),
    ("token_dispatch", FormatKind::TokenDispatch, &["rules", "loop", "exclude_tokens"]),
];

/// The fields that tell a format's type when `type` is left out.
const TELLING_FIELDS: &[(&str, &str)] = &[
    ("begin", "tag"),
    ("value", "const_string"),
    ("json_schema", "json_schema"),
    ("grammar", "grammar"),
    ("pattern", "regex"),
    ("token", "token"),
    ("min", "repeat"),
    ("separator", "tags_with_separator"),
    ("triggers", "triggered_tags"),
    ("trigger_tokens", "token_triggered_tags"),
];

impl FormatKind {
    /// A format's type. A field that the type lacks may be meant to constrain, so it is refused
    /// unless it is unset.
    pub fn of(format: &Field) -> Result<Self> {
        let name = type_name(format)?;
        let Some(&(_, kind, fields)) = KINDS.iter().find(|kind| kind.0 == name) else {
            let reason = format!(r#""{name:.60}" is not a type of format"#);
            return Err(format.need("type")?.value.invalid(reason));
        };
        format.refuse_unknown(name, |key| key == "type" || fields.contains(&key))?;
        Ok(kind)
    }
}

fn type_name<'j>(format: &Field<'j>) -> Result<&'j str> {
    if let Some(name) = format.get("type")? {
        return name.text();
    }
    for &(field, name) in TELLING_FIELDS {
        if format.get(field)?.is_some() {
            return Ok(name);
        }
    }
    Err(format.value.invalid("type is required"))
}
