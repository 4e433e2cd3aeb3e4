//! The fields that constrain a request's answer.

use super::{Result, conflict};
use crate::constraint::{Constraint, GrammarSyntax};
use crate::json::{Field, JsonOptions, Whitespace};

const ANY_OBJECT: &str = r#"{"type": "object"}"#;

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

/// Reads one field. `None` means that it does not constrain.
type Reader = for<'j> fn(&Field<'j>, &JsonOptions) -> Result<Option<Answer<'j>>>;

const IN_BODY: [(&str, Reader); 7] = [
    ("response_format", response_format),
    ("guided_json", schema),
    ("guided_regex", regex),
    ("guided_choice", choice),
    ("guided_grammar", grammar),
    ("guided_whitespace_pattern", whitespace),
    ("structural_tag", structural_tag),
];

const IN_STRUCTURED_OUTPUTS: [(&str, Reader); 7] = [
    ("json", schema),
    ("json_object", json_object),
    ("regex", regex),
    ("choice", choice),
    ("grammar", grammar),
    ("structural_tag", structural_tag),
    ("whitespace_pattern", whitespace),
];

/// Whether [`read`] looks at this field of a body.
pub fn reads(key: &str) -> bool {
    key == "structured_outputs" || IN_BODY.iter().any(|field| field.0 == key)
}

pub fn read<'j>(body: &Field<'j>, options: &JsonOptions) -> Result<Option<Answer<'j>>> {
    let mut options = options.clone();
    let outputs = body.get("structured_outputs")?;
    let mut holders = vec![(body, &IN_BODY[..])];
    if let Some(outputs) = &outputs {
        options.undeclared_keys &= !outputs.has("disable_additional_properties")?;
        if outputs.has("disable_any_whitespace")? && !options.whitespace.is_fixed() {
            options.whitespace = Whitespace::Compact;
        }
        holders.push((outputs, &IN_STRUCTURED_OUTPUTS));
    }
    let mut answers = Vec::new();
    for (holder, readers) in holders {
        for (key, read) in readers {
            answers.extend(holder.read(key, |field| read(field, &options))?.flatten());
        }
    }
    match &answers[..] {
        [first, second, ..] => Err(conflict(&first.field, &second.field)),
        _ => Ok(answers.pop()),
    }
}

pub fn response_format<'j>(
    format: &Field<'j>,
    options: &JsonOptions,
) -> Result<Option<Answer<'j>>> {
    let kind = format.get("type")?;
    let kind = kind.ok_or_else(|| format.value.invalid("response_format.type is required"))?;
    let schema = match kind.value.as_str() {
        Some("text") => return Ok(None),
        Some("structural_tag") => return structural_tag(format, options),
        // llama.cpp's clients put their schema here.
        Some("json_object") => format.get("schema")?,
        Some("json_schema") => named_schema(format)?,
        _ => {
            let kinds = r#""text", "json_object", "json_schema" or "structural_tag""#;
            return Err(kind.value.expected(kinds));
        }
    };
    let constraint = match schema {
        Some(schema) => Constraint::json_schema(&schema.value.source(), options).at(schema.at()),
        None => Constraint::json_schema(ANY_OBJECT, options),
    };
    Ok(Some(Answer { field: format.clone(), constraint, scope: Scope::AnyAnswer }))
}

fn named_schema<'j>(format: &Field<'j>) -> Result<Option<Field<'j>>> {
    let missing = r#"json_schema is required when type is "json_schema""#;
    let body = format.get("json_schema")?.ok_or_else(|| format.value.invalid(missing))?;
    let name =
        body.get("name")?.ok_or_else(|| body.value.invalid("json_schema.name is required"))?;
    if name.value.as_str().is_none_or(str::is_empty) {
        return Err(name.value.invalid("json_schema.name must be a string that is not empty"));
    }
    body.get("schema")
}

fn structural_tag<'j>(field: &Field<'j>, options: &JsonOptions) -> Result<Option<Answer<'j>>> {
    let constraint = Constraint::embedded(field, |tag| Constraint::structural_tag(tag, options));
    Ok(Some(Answer { field: field.clone(), constraint, scope: Scope::Everything }))
}

fn schema<'j>(field: &Field<'j>, options: &JsonOptions) -> Result<Option<Answer<'j>>> {
    Ok(answer(
        field,
        Constraint::embedded(field, |schema| Constraint::json_schema(schema, options)),
    ))
}

fn json_object<'j>(field: &Field<'j>, options: &JsonOptions) -> Result<Option<Answer<'j>>> {
    let is_set = field.boolean()?;
    Ok(answer(field, Constraint::json_schema(ANY_OBJECT, options)).filter(|_| is_set))
}

fn regex<'j>(field: &Field<'j>, _: &JsonOptions) -> Result<Option<Answer<'j>>> {
    Ok(answer(field, Constraint::regex(field.text()?).at(field.at())))
}

fn choice<'j>(field: &Field<'j>, _: &JsonOptions) -> Result<Option<Answer<'j>>> {
    Ok(answer(field, Constraint::choice(field.filled_list(Field::text)?)))
}

fn grammar<'j>(field: &Field<'j>, options: &JsonOptions) -> Result<Option<Answer<'j>>> {
    let text = field.text()?;
    let grammar = Constraint::grammar_with_options(text, GrammarSyntax::of(text), options);
    Ok(answer(field, grammar.at(field.at())))
}

fn whitespace<'j>(field: &Field<'j>, _: &JsonOptions) -> Result<Option<Answer<'j>>> {
    let hint = "leave it out: JsonOptions bounds runs of blanks by default";
    Err(field.unsupported(format!("{} is not enforced", field.name()), hint))
}

fn answer<'j>(field: &Field<'j>, constraint: Constraint) -> Option<Answer<'j>> {
    Some(Answer { field: field.clone(), constraint, scope: Scope::Answer })
}
