//! What a request lets the model do with its tools, and how that combines with its answer.

use rustc_hash::FxHashSet;

use super::answer::{Answer, Scope};
use super::dialects::{Role, TOOL_CHOICE};
use super::fields::Fields;
use super::offer::{Kind, LeftOut, Offer, kind, named};
use super::{RequestOptions, Result, conflict};
use crate::constraint::Constraint;
use crate::constraint::tools::{NO_TOOLS, ToolCalls, ToolChoice, unknown_tool};
use crate::error::{CompileError, Limits};
use crate::support::json_tree::Field;

/// What `tool_choice` says.
#[derive(Default)]
struct Choice<'j> {
    mode: ToolChoice,
    /// The names of the tools that may be called, if not all may.
    allowed: Option<Vec<Field<'j>>>,
    is_single: bool,
}

/// The constraint on calls and answer together. `None` means that there is none.
pub fn read(
    body: &Fields,
    answer: Option<Answer>,
    options: &RequestOptions,
    limits: &Limits,
) -> Result<Option<Constraint>> {
    let field = body.get(Role::ToolChoice)?;
    let mut choice = field.map(Choice::read).transpose()?.unwrap_or_default();
    let demand =
        field.filter(|_| matches!(choice.mode, ToolChoice::Required | ToolChoice::Function(_)));
    if let Some((answer, demand)) = answer.as_ref().zip(demand)
        && answer.scope != Scope::AnyAnswer
    {
        return Err(conflict(&answer.field, demand));
    }
    let has_functions = body.all(Role::Functions).any(|list| list.value.items().next().is_some());
    let is_parallel = body.flag_or(Role::Parallel, !has_functions)?;
    let mut offer = match answer.as_ref().map(|answer| answer.scope) {
        Some(Scope::Everything) => return Ok(answer.map(|answer| answer.constraint)),
        _ => Offer::read(body, &options.json, limits)?,
    };
    let answer = answer.map(|answer| answer.constraint);
    if offer.is_empty() {
        return match (demand, &options.tool_format) {
            (Some(demand), _) => Err(demand.value.invalid(NO_TOOLS)),
            (None, Some(format)) => format.answer_alone(answer),
            (None, None) => Ok(answer),
        };
    }
    choice.apply(&mut offer, demand)?;
    let constraint = match &options.tool_format {
        Some(format) => {
            let (tools, parallel) = (offer.tools, is_parallel && !choice.is_single);
            let calls = ToolCalls { tools, choice: choice.mode, parallel, answer };
            calls.constraint(format, &options.json)?
        }
        None if choice.mode == ToolChoice::None || offer.tools.is_empty() => {
            answer.unwrap_or_else(Constraint::anything)
        }
        None => {
            return Err(CompileError::Unsupported {
                at: offer.at,
                reason: "the model's format for tool calls is not known".into(),
                hint: "set tool_format in the request options".into(),
            });
        }
    };
    Ok(Some(constraint.with_warnings(offer.left_out.iter().map(LeftOut::warning).collect())))
}

impl<'j> Choice<'j> {
    fn read(field: &Field<'j>) -> Result<Self> {
        if !field.value.is_object() {
            return Ok(Self { mode: mode(field)?, ..Self::default() });
        }
        let kind = field.get("type")?;
        let typed_mode = match &kind {
            Some(kind)
                if matches!(kind.text()?, "function" | "custom" | "tool" | "allowed_tools") =>
            {
                None
            }
            Some(kind) => match mode(kind) {
                Ok(mode) => Some(mode),
                Err(_) => return Err(LeftOut::of_type(field, kind.clone())?.refusal()),
            },
            None => None,
        };
        let fields = Fields::of(field, &TOOL_CHOICE)?;
        let mode = match (typed_mode, fields.get(Role::Name)?, fields.get(Role::Mode)?) {
            (None, Some(name), None) => ToolChoice::Function(name.text()?.into()),
            (None, None, Some(given)) => mode(given)?,
            (Some(mode), None, None) => mode,
            (None, None, None) => match &kind {
                None => ToolChoice::Auto,
                Some(kind) if kind.text()? == "allowed_tools" => {
                    return Err(field.value.invalid("mode is required"));
                }
                Some(_) => return Err(field.value.invalid("name is required")),
            },
            (_, Some(name), Some(mode)) => return Err(conflict(name, mode)),
            (_, Some(other), _) | (_, _, Some(other)) => {
                return Err(conflict(kind.as_ref().unwrap_or(field), other));
            }
        };
        let allowed = match (fields.get(Role::AllowedTools)?, fields.get(Role::AllowedNames)?) {
            (Some(tools), _) => Some(tools.list(tool_name)?.into_iter().flatten().collect()),
            // To Gemini, an empty list is an unset one.
            (_, Some(names)) => {
                Some(names.list(|name| Ok(name.clone()))?).filter(|n| !n.is_empty())
            }
            _ => None,
        };
        Ok(Self { mode, allowed, is_single: fields.flag_or(Role::NotParallel, false)? })
    }

    /// Drops the tools that may not be called. If the field `demand` asks for a call, one must be left.
    fn apply(&mut self, offer: &mut Offer, demand: Option<&Field>) -> Result<()> {
        if let Some(allowed) = &self.allowed {
            let tools = offer.tools.iter().map(|tool| tool.name.as_str());
            let known = tools.chain(offer.left_out.iter().filter_map(|tool| tool.name));
            let (known, mut names) = (FxHashSet::from_iter(known), FxHashSet::default());
            for name in allowed {
                if !known.contains(name.text()?) {
                    return Err(name.value.invalid(unknown_tool(name.text()?)));
                }
                names.insert(name.text()?);
            }
            offer.tools.retain(|tool| names.contains(tool.name.as_str()));
        }
        let Some(demand) = demand else {
            // The prompt still offers the tools, so a call must be barred and not left unchecked.
            if offer.tools.is_empty() {
                self.mode = ToolChoice::None;
            }
            return Ok(());
        };
        let wanted = match &self.mode {
            ToolChoice::Function(name) => Some(name.as_str()),
            _ => None,
        };
        if offer.tools.iter().any(|tool| wanted.is_none_or(|name| name == tool.name)) {
            return Ok(());
        }
        Err(match offer.left_out.iter().find(|tool| wanted.is_none() || wanted == tool.name) {
            Some(tool) => tool.refusal(),
            None => demand.value.invalid(wanted.map_or(NO_TOOLS.into(), unknown_tool)),
        })
    }
}

/// The name of an item of `allowed_tools`, if it is a function or a custom tool.
fn tool_name<'j>(tool: &Field<'j>) -> Result<Option<Field<'j>>> {
    if tool.value.as_str().is_some() {
        return Ok(Some(tool.clone()));
    }
    match kind(tool)? {
        Kind::Other(_) => Ok(None),
        Kind::Function | Kind::Custom => named(tool)?.need("name").map(Some),
    }
}

/// A mode in OpenAI's, Anthropic's or Gemini's words.
fn mode(field: &Field) -> Result<ToolChoice> {
    match field.value.as_str().unwrap_or_default().to_ascii_lowercase().as_str() {
        "auto" | "validated" | "mode_unspecified" => Ok(ToolChoice::Auto),
        "none" => Ok(ToolChoice::None),
        "required" | "any" => Ok(ToolChoice::Required),
        _ => Err(field.value.expected(r#""auto", "none", "required" or a function"#)),
    }
}
