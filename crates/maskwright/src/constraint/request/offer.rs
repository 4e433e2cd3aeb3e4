//! The tools that a request offers.

use super::dialects::{Role, TOOL};
use super::fields::Fields;
use super::{Result, check_list_size};
use crate::constraint::JsonOptions;
use crate::constraint::tools::{Declaration, Takes, Tool};
use crate::error::{CompileError, Limits, Location, Warning, WarningKind};
use crate::support::Weigh;
use crate::support::json_tree::Field;

/// The least work that one tool takes to compile.
const TOOL_WORK: u64 = 700;

#[derive(Default)]
pub struct Offer<'j> {
    /// The first list that is not empty.
    pub at: Location,
    pub functions: Vec<Tool>,
    pub left_out: Vec<LeftOut<'j>>,
}

/// A tool whose calls cannot be checked, such as one that the provider hosts.
pub struct LeftOut<'j> {
    field: Field<'j>,
    pub name: Option<&'j str>,
    reason: String,
}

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

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.left_out.is_empty()
    }

    fn add_list(
        &mut self,
        list: &Field<'j>,
        work: u64,
        limits: &Limits,
        is_inner: bool,
    ) -> Result<()> {
        check_list_size(list, self.functions.len() + self.left_out.len(), work, limits)?;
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
        if let Some(kind) = other_type(tool)? {
            self.left_out.push(LeftOut::of_type(tool, kind)?);
            return Ok(());
        }
        let fields = Fields::of(tool, &TOOL)?;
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
            Some(name) => self.add_function(tool, name, &fields),
            None if is_group => Ok(()),
            None => Err(function(tool)?.value.invalid("name is required")),
        }
    }

    fn add_function(
        &mut self,
        tool: &Field<'j>,
        name: &Field<'j>,
        fields: &Fields<'j>,
    ) -> Result<()> {
        if let Some(callers) = fields.get(Role::Callers)?
            && !callers.list(Field::text)?.contains(&"direct")
        {
            self.leave_out(callers, Some(name.text()?), "only code may call this tool");
            return Ok(());
        }
        let schema = fields.get(Role::Schema)?;
        let at = Declaration { name: name.at(), parameters: schema.unwrap_or(tool).at() };
        let takes = Takes::Arguments(schema.map(|schema| schema.embedded().into()));
        self.functions.push(Tool { name: name.text()?.into(), takes, at: Some(at) });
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

/// The `type` of a tool that is not a function.
pub fn other_type<'j>(tool: &Field<'j>) -> Result<Option<Field<'j>>> {
    let Some(kind) = tool.get("type")? else { return Ok(None) };
    match kind.text()? {
        "function" => Ok(None),
        // To OpenAI a custom tool takes free text, and to Anthropic it is a function.
        "custom" if tool.get("input_schema")?.is_some() => Ok(None),
        _ if tool.get("function")?.is_some() => Err(kind.value.expected(r#""function""#)),
        _ => Ok(Some(kind)),
    }
}

/// The object that names a function. Chat completions nest it, and the other APIs do not.
pub fn function<'j>(tool: &Field<'j>) -> Result<Field<'j>> {
    Ok(tool.get("function")?.unwrap_or_else(|| tool.clone()))
}
