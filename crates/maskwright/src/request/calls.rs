//! A request's tool fields, and how they combine with its answer.

use rustc_hash::FxHashSet;

use super::answer::{Answer, Scope};
use super::{RequestOptions, Result, conflict};
use crate::constraint::Constraint;
use crate::json::Field;
use crate::tools::{NO_TOOLS, Tool, ToolCalls, ToolChoice, unknown_tool};

/// The fields of a body that [`read`] looks at.
pub const FIELDS: [&str; 3] = ["tools", "tool_choice", "parallel_tool_calls"];

/// The constraint on calls and answer together. `None` means that there is none.
pub fn read(
    body: &Field,
    answer: Option<Answer>,
    options: &RequestOptions,
) -> Result<Option<Constraint>> {
    let scope = answer.as_ref().map(|answer| answer.scope);
    let mut tools = match scope {
        Some(Scope::Everything) => Vec::new(),
        _ => body.read("tools", |tools| tools.list(tool))?.unwrap_or_default(),
    };
    let choice = body.read("tool_choice", |field| choice(field, &mut tools, scope))?;
    let choice = choice.unwrap_or_default();
    let must_call = matches!(choice, ToolChoice::Required | ToolChoice::Function(_));
    if let Some(answer) = answer.as_ref().filter(|a| must_call && a.scope != Scope::AnyAnswer) {
        return Err(conflict(&answer.field, &body.need("tool_choice")?));
    }
    let answer = answer.map(|answer| answer.constraint);
    let parallel = body.read("parallel_tool_calls", Field::boolean)?.unwrap_or(true);
    match &options.tool_format {
        _ if tools.is_empty() && !must_call => Ok(answer),
        Some(format) => ToolCalls { tools, choice, parallel, answer }
            .constraint(format, &options.json)
            .map(Some),
        None if choice == ToolChoice::None => Ok(answer),
        None if tools.is_empty() => Err(body.need("tool_choice")?.value.invalid(NO_TOOLS)),
        None => Err(body.need("tools")?.unsupported(
            "the model's format for tool calls is not known",
            "set tool_format in the request options",
        )),
    }
}

fn tool(tool: &Field) -> Result<Tool> {
    let function = function(tool)?;
    Ok(Tool {
        name: function.need("name")?.text()?.into(),
        parameters: function.get("parameters")?.map(|schema| schema.value.source().into()),
        at: Some(function.at()),
    })
}

/// The object that names a function. Chat completions nest it, and responses do not.
fn function<'j>(tool: &Field<'j>) -> Result<Field<'j>> {
    if let Some(kind) = tool.get("type")?
        && kind.text()? != "function"
    {
        let reason = format!(r#"a tool of the type "{:.60}" has no schema"#, kind.text()?);
        return Err(kind.unsupported(reason, "declare it as a function"));
    }
    Ok(tool.get("function")?.unwrap_or_else(|| tool.clone()))
}

/// Reads `tool_choice`, and drops the tools that it does not allow.
fn choice(field: &Field, tools: &mut Vec<Tool>, scope: Option<Scope>) -> Result<ToolChoice> {
    if !field.value.is_object() {
        return mode(field);
    }
    if field.read("type", Field::text)? != Some("allowed_tools") {
        return Ok(ToolChoice::Function(function(field)?.need("name")?.text()?.into()));
    }
    let allowed = field.get("allowed_tools")?.unwrap_or_else(|| field.clone());
    let mode = mode(&allowed.need("mode")?)?;
    if scope != Some(Scope::Everything) {
        let known: FxHashSet<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let names = allowed.need("tools")?.list(|tool| {
            let name = function(tool)?.need("name")?;
            let text = name.text()?;
            if known.contains(text) {
                Ok(text)
            } else {
                Err(name.value.invalid(unknown_tool(text)))
            }
        })?;
        // The prompt still offers the tools, so a call must be barred and not left unchecked.
        if names.is_empty() && mode == ToolChoice::Auto {
            return Ok(ToolChoice::None);
        }
        let names = FxHashSet::from_iter(names);
        tools.retain(|tool| names.contains(tool.name.as_str()));
    }
    Ok(mode)
}

fn mode(field: &Field) -> Result<ToolChoice> {
    match field.value.as_str() {
        Some("auto") => Ok(ToolChoice::Auto),
        Some("none") => Ok(ToolChoice::None),
        Some("required") => Ok(ToolChoice::Required),
        _ => Err(field.value.expected(r#""auto", "none", "required" or a function"#)),
    }
}
