//! The tools that a request offers.

use super::dialects::{CUSTOM_TOOL, INPUT_FORMAT, Role, TOOL};
use super::fields::Fields;
use super::{Result, check_list_size, conflict};
use crate::constraint::tools::{Declaration, Takes, Tool};
use crate::constraint::{Constraint, GrammarSyntax, JsonOptions};
use crate::error::{CompileError, Limits, Location, Warning, WarningKind};
use crate::support::Weigh;
use crate::support::json_tree::Field;

/// The least work that one tool takes to compile.
const TOOL_WORK: u64 = 700;

#[derive(Default)]
pub struct Offer<'j> {
    /// The first list that is not empty.
    pub at: Location,
    pub tools: Vec<Tool>,
    pub left_out: Vec<LeftOut<'j>>,
}

/// A tool whose calls cannot be checked, such as one that the provider hosts.
pub struct LeftOut<'j> {
    field: Field<'j>,
    pub name: Option<&'j str>,
    reason: String,
}

pub enum Kind<'j> {
    Function,
    Custom,
    /// With its `type`.
    Other(Field<'j>),
}

/// Reads what a tool is called with, and the location of the field that says so.
type ReadTakes = fn(&Fields) -> Result<(Takes, Option<Location>)>;

impl<'j> Offer<'j> {
    pub fn read(body: &Fields<'j>, options: &JsonOptions, limits: &Limits) -> Result<Self> {
        let (mut offer, work) = (Self::default(), TOOL_WORK + options.bytes() as u64 / 8);
        for (role, field) in body.iter() {
            match role {
                Role::Tools | Role::Functions => offer.add_list(field, work, limits, false)?,
                Role::ToolChange if field.value.is_object() => {
                    let reason = "a message adds or removes a tool";
                    return Err(field.unsupported(reason, "list the current tools in tools"));
                }
                _ => {}
            }
        }
        Ok(offer)
    }

    pub fn read_one(tool: &Field<'j>, limits: &Limits) -> Result<Tool> {
        let mut offer = Self::default();
        offer.add_tool(tool, TOOL_WORK, limits, false)?;
        match (offer.left_out.first(), <[Tool; 1]>::try_from(offer.tools)) {
            (Some(left_out), _) => Err(left_out.refusal()),
            (None, Ok([tool])) => Ok(tool),
            (None, Err(_)) => Err(tool.value.expected("one tool")),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.left_out.is_empty()
    }

    fn add_list(
        &mut self,
        list: &Field<'j>,
        work: u64,
        limits: &Limits,
        is_inner: bool,
    ) -> Result<()> {
        check_list_size(list, self.tools.len() + self.left_out.len(), work, limits)?;
        if self.is_empty() {
            self.at = list.at();
        }
        list.list(|tool| self.add_tool(tool, work, limits, is_inner)).map(drop)
    }

    fn add_tool(
        &mut self,
        tool: &Field<'j>,
        work: u64,
        limits: &Limits,
        is_inner: bool,
    ) -> Result<()> {
        let (fields, takes): (_, ReadTakes) = match kind(tool)? {
            Kind::Function => (Fields::of(tool, &TOOL)?, arguments),
            Kind::Custom => (Fields::of(tool, &CUSTOM_TOOL)?, input),
            Kind::Other(kind) => {
                self.left_out.push(LeftOut::of_type(tool, kind)?);
                return Ok(());
            }
        };
        let mut is_group = false;
        for (role, field) in fields.iter() {
            match role {
                Role::Tools if is_inner => return Err(field.value.expected("a function")),
                Role::Tools => self.add_list(field, work, limits, true)?,
                Role::Hosted => self.leave_out(field, None, "a hosted tool has no schema"),
                _ => continue,
            }
            is_group = true;
        }
        match fields.get(Role::Name)? {
            Some(name) => self.add_named(tool, name, &fields, takes),
            None if is_group => Ok(()),
            None => Err(named(tool)?.value.invalid("name is required")),
        }
    }

    fn add_named(
        &mut self,
        tool: &Field<'j>,
        name: &Field<'j>,
        fields: &Fields<'j>,
        takes: ReadTakes,
    ) -> Result<()> {
        if let Some(callers) = fields.get(Role::Callers)?
            && !callers.list(Field::text)?.contains(&"direct")
        {
            self.leave_out(callers, Some(name.text()?), "only code may call this tool");
            return Ok(());
        }
        let (takes, at) = takes(fields)?;
        let at = Declaration { name: name.at(), parameters: at.unwrap_or_else(|| tool.at()) };
        self.tools.push(Tool { name: name.text()?.into(), takes, at: Some(at) });
        Ok(())
    }

    fn leave_out(&mut self, field: &Field<'j>, name: Option<&'j str>, reason: &str) {
        self.left_out.push(LeftOut { field: field.clone(), name, reason: reason.into() });
    }
}

impl<'j> LeftOut<'j> {
    pub fn of_type(tool: &Field<'j>, kind: Field<'j>) -> Result<Self> {
        let reason = format!(r#"a tool of the type "{:.60}" has no schema"#, kind.text()?);
        let name = tool.get("name")?.and_then(|name| name.value.as_str());
        Ok(Self { field: kind, name, reason })
    }

    pub fn warning(&self) -> Warning {
        let message = format!("{}, so it is left out", self.reason);
        Warning::new(WarningKind::ToolLeftOut, self.field.at(), message)
    }

    /// The error, if it must be called.
    pub fn refusal(&self) -> CompileError {
        self.field.unsupported(&self.reason, "declare it as a function")
    }
}

fn arguments(fields: &Fields) -> Result<(Takes, Option<Location>)> {
    let schema = fields.get(Role::Schema)?;
    Ok((Takes::Arguments(schema.map(|schema| schema.embedded().into())), schema.map(Field::at)))
}

fn input(fields: &Fields) -> Result<(Takes, Option<Location>)> {
    let free_text = (Takes::Input(Constraint::anything()), None);
    let Some(format) = fields.get(Role::InputFormat)? else { return Ok(free_text) };
    let (kind, fields) = (format.need("type")?, Fields::of(format, &INPUT_FORMAT)?);
    match (kind.text()?, fields.iter().next()) {
        ("text", None) => return Ok(free_text),
        ("text", Some((_, other))) => return Err(conflict(&kind, other)),
        ("grammar", _) => {}
        _ => return Err(kind.value.expected(r#""text" or "grammar""#)),
    }
    let owner = format.get("grammar")?.unwrap_or_else(|| format.clone());
    let need = |role, name: &str| {
        fields.get(role)?.ok_or_else(|| owner.value.invalid(format!("{name} is required")))
    };
    let (syntax, definition) =
        (need(Role::Syntax, "syntax")?, need(Role::Definition, "definition")?);
    let input = match syntax.text()? {
        "lark" => Constraint::grammar(definition.text()?, GrammarSyntax::Lark),
        "regex" => Constraint::regex(definition.text()?),
        _ => return Err(syntax.value.expected(r#""lark" or "regex""#)),
    };
    Ok((Takes::Input(input), Some(definition.at())))
}

pub fn kind<'j>(tool: &Field<'j>) -> Result<Kind<'j>> {
    let Some(kind) = tool.get("type")? else { return Ok(Kind::Function) };
    match kind.text()? {
        "function" => Ok(Kind::Function),
        // To OpenAI a custom tool takes a text, and to Anthropic it is a function.
        "custom" if tool.get("input_schema")?.is_some() => Ok(Kind::Function),
        _ if tool.get("function")?.is_some() => Err(kind.value.expected(r#""function""#)),
        "custom" => Ok(Kind::Custom),
        _ => Ok(Kind::Other(kind)),
    }
}

/// The object that names a tool. Chat completions nest it, and the other APIs do not.
pub fn named<'j>(tool: &Field<'j>) -> Result<Field<'j>> {
    Ok(tool.get("function")?.or(tool.get("custom")?).unwrap_or_else(|| tool.clone()))
}
