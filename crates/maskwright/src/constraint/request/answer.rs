//! The fields that constrain a request's answer.

use super::dialects::{NAMED_SCHEMA, RESPONSE_FORMAT, Role};
use super::fields::Fields;
use super::{Result, check_list_size, conflict};
use crate::constraint::{Constraint, GrammarSyntax, JsonOptions, Whitespace};
use crate::error::Limits;
use crate::support::json_tree::{Field, is_same_name};

/// The least work that one choice takes to compile.
const CHOICE_WORK: u64 = 120;

pub struct Answer<'j> {
    pub field: Field<'j>,
    pub constraint: Constraint,
    pub scope: Scope,
}

/// How much of the output a field speaks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The answer, if there is one. A request may still demand a call.
    AnyAnswer,
    /// The answer, which must be possible.
    Answer,
    /// All of it, calls included.
    Everything,
}

pub fn read<'j>(
    body: &Fields<'j>,
    options: &JsonOptions,
    limits: &Limits,
) -> Result<Option<Answer<'j>>> {
    let mut options = options.clone();
    options.undeclared_keys &= !body.flag_or(Role::NoOtherKeys, false)?;
    if body.flag_or(Role::NoWhitespace, false)? && !options.whitespace.is_fixed() {
        options.whitespace = Whitespace::Compact;
    }
    let media = body.get(Role::MediaType)?;
    let is_refined = body.get(Role::ServerSchema)?.is_some();
    let mut found = match media {
        Some(media) => media_type(media, body.get(Role::Schema)?, &options)?,
        None => None,
    };
    for (role, field) in body.iter().filter(|&(role, _)| role != Role::Schema || media.is_none()) {
        let Some(answer) = read_field(role, field, &options, limits)? else { continue };
        match found {
            _ if is_refined
                && role == Role::ResponseFormat
                && answer.constraint == any_object(&options) => {}
            Some(first) => return Err(conflict(&first.field, &answer.field)),
            None => found = Some(answer),
        }
    }
    Ok(found)
}

/// `None` means that the field does not constrain the answer.
fn read_field<'j>(
    role: Role,
    field: &Field<'j>,
    options: &JsonOptions,
    limits: &Limits,
) -> Result<Option<Answer<'j>>> {
    let grammar = |syntax_of: fn(&str) -> GrammarSyntax| -> Result<_> {
        let text = field.text()?;
        Ok(Constraint::grammar_with_options(text, syntax_of(text), options).at(field.at()))
    };
    let (constraint, scope) = match role {
        Role::ResponseFormat => return response_format(field, options),
        Role::ServerSchema if is_empty(field) => (any_object(options), Scope::Answer),
        Role::Schema | Role::ServerSchema => (schema(field, options), Scope::Answer),
        Role::OllamaFormat => match field.value.as_str() {
            Some("json") => (any_object(options), Scope::AnyAnswer),
            _ if field.value.is_object() => (schema(field, options), Scope::AnyAnswer),
            _ => return Err(field.value.expected(r#""json" or a schema"#)),
        },
        Role::JsonObject if field.boolean()? => (any_object(options), Scope::Answer),
        Role::Regex => (Constraint::regex(field.text()?).at(field.at()), Scope::Answer),
        Role::Choice => {
            check_list_size(field, 0, CHOICE_WORK, limits)?;
            (Constraint::choice(field.filled_list(Field::text)?), Scope::Answer)
        }
        Role::Grammar => (grammar(GrammarSyntax::of)?, Scope::Answer),
        Role::LlamaGrammar => (grammar(gbnf_or_lark)?, Scope::Answer),
        Role::StructuralTag => (structural_tag(field, options), Scope::Everything),
        Role::LazyGrammar if field.boolean()? => {
            let reason = "a grammar that starts at a trigger is not enforced";
            return Err(field.unsupported(reason, "use a structural tag with triggers"));
        }
        Role::WhitespacePattern => {
            let hint = "leave it out: JsonOptions bounds runs of blanks by default";
            return Err(field.unsupported(format!("{} is not enforced", field.name()), hint));
        }
        _ => return Ok(None),
    };
    Ok(Some(Answer { field: field.clone(), constraint, scope }))
}

pub fn response_format<'j>(
    format: &Field<'j>,
    options: &JsonOptions,
) -> Result<Option<Answer<'j>>> {
    let kind = format.get("type")?;
    let kind = kind.ok_or_else(|| format.value.invalid("response_format.type is required"))?;
    let name = kind.value.as_str().unwrap_or_default();
    if name == "structural_tag" {
        let constraint = structural_tag(format, options);
        return Ok(Some(Answer { field: format.clone(), constraint, scope: Scope::Everything }));
    }
    if !matches!(name, "text" | "json_object" | "json_schema") {
        let kinds = r#""text", "json_object", "json_schema" or "structural_tag""#;
        return Err(kind.value.expected(kinds));
    }
    let fields = Fields::of(format, &RESPONSE_FORMAT)?;
    let (named, inline) = (fields.get(Role::NamedSchema)?, fields.get(Role::Schema)?);
    if named.is_none()
        && let Some(media) = fields.get(Role::MediaType)?
    {
        return media_type(media, inline, options);
    }
    let found = match (name, named, inline) {
        (_, Some(named), Some(inline)) => return Err(conflict(named, inline)),
        ("text", None, None) => return Ok(None),
        ("text", Some(schema), _) | ("text", _, Some(schema)) => {
            return Err(conflict(&kind, schema));
        }
        ("json_schema", None, None) => {
            let missing = r#"json_schema is required when type is "json_schema""#;
            return Err(format.value.invalid(missing));
        }
        // Cohere's clients give the schema itself.
        ("json_object", Some(named), _) if named.get("schema")?.is_none() => Some(named.clone()),
        (_, Some(named), _) => named_schema(named)?,
        (_, None, inline) => inline.cloned(),
    };
    let constraint = match found.filter(|found| name != "json_object" || !is_empty(found)) {
        Some(found) => schema(&found, options),
        None => any_object(options),
    };
    Ok(Some(Answer { field: format.clone(), constraint, scope: Scope::AnyAnswer }))
}

fn named_schema<'j>(named: &Field<'j>) -> Result<Option<Field<'j>>> {
    let fields = Fields::of(named, &NAMED_SCHEMA)?;
    let name = fields.get(Role::Name)?;
    let name = name.ok_or_else(|| named.value.invalid("json_schema.name is required"))?;
    if name.value.as_str().is_none_or(str::is_empty) {
        return Err(name.value.invalid("json_schema.name must be a string that is not empty"));
    }
    Ok(fields.get(Role::Schema)?.cloned())
}

/// Gemini's answer: a media type, and perhaps a schema.
fn media_type<'j>(
    field: &Field<'j>,
    given: Option<&Field<'j>>,
    options: &JsonOptions,
) -> Result<Option<Answer<'j>>> {
    let name = field.text()?;
    // Gemini also spells them as `APPLICATION_JSON`.
    let is = |media: &str| is_same_name(&name.replace('/', "_"), &media.replace('/', "_"));
    let constraint = match given {
        None if is("text/plain") => return Ok(None),
        None if is("application/json") => Constraint::json_schema("true", options),
        Some(given) if is("application/json") => schema(given, options),
        Some(given) if is("text/x.enum") => {
            Constraint::choice(given.need("enum")?.filled_list(Field::text)?)
        }
        Some(given) if is("text/plain") => return Err(conflict(field, given)),
        _ => {
            let hint = "use text/plain, application/json, or text/x.enum with a schema";
            return Err(field.unsupported(format!(r#""{name:.60}" is not enforced"#), hint));
        }
    };
    Ok(Some(Answer { field: field.clone(), constraint, scope: Scope::AnyAnswer }))
}

fn any_object(options: &JsonOptions) -> Constraint {
    Constraint::json_schema(r#"{"type": "object"}"#, options)
}

/// To llama.cpp, the empty schema is any object.
fn is_empty(schema: &Field) -> bool {
    schema.value.is_object() && schema.value.entries().next().is_none()
}

fn structural_tag(field: &Field, options: &JsonOptions) -> Constraint {
    Constraint::embedded(field, |tag| Constraint::structural_tag(tag, options))
}

fn schema(field: &Field, options: &JsonOptions) -> Constraint {
    Constraint::embedded(field, |schema| Constraint::json_schema(schema, options))
}

fn gbnf_or_lark(text: &str) -> GrammarSyntax {
    match GrammarSyntax::of(text) {
        GrammarSyntax::Lark => GrammarSyntax::Lark,
        _ => GrammarSyntax::Gbnf,
    }
}
