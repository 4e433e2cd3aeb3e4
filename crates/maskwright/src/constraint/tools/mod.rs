//! Tool calls, and the reasoning that may come before them.
//!
//! A [`ToolFormat`] is data: the strings that a family of models writes around a call's name and
//! arguments. [`ToolCalls::constraint`] lays a list of tools out between those strings.
//!
//! ```text
//! tools `f` and `g`, ToolFormat::mistral_args(), one call required
//!     --> Sequence(Marker("[TOOL_CALLS]"),
//!                  OneOf(Sequence(Text("f"), Marker("[ARGS]"), Arguments(f's schema)),
//!                        Sequence(Text("g"), Marker("[ARGS]"), Arguments(g's schema))),
//!                  Whitespace)
//! ```

mod format;
mod reasoning;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

pub use self::format::ToolFormat;
pub use self::reasoning::{Reasoning, ReasoningStart};
use crate::constraint::{Constraint, FreeText, JsonOptions, Part};
use crate::error::{CompileError, Location, Result, Warning, WarningKind};

/// The longest run of whitespace between the parts of a call, or after reasoning.
pub const LONGEST_GAP: u32 = 12;

pub const NO_TOOLS: &str = "tool_choice asks for a call, but tools has none";

const NO_ARGUMENTS: &str = r#"{"type": "object", "additionalProperties": false}"#;

/// A function that the model may call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub(crate) name: String,
    pub(crate) parameters: Option<String>,
    pub(crate) at: Option<Declaration>,
}

/// Where a request has a tool's fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub name: Location,
    pub parameters: Location,
}

/// Whether the model calls a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// It calls or answers, as it likes.
    #[default]
    Auto,
    /// It answers.
    None,
    /// It calls, and writes nothing else.
    Required,
    /// It calls this tool once, and writes nothing else.
    Function(String),
}

/// The tools on offer, and what the model may do with them.
///
/// ```
/// # use maskwright::{GrammarCompiler, GrammarMatcher, Vocabulary};
/// use maskwright::{JsonOptions, Tool, ToolCalls, ToolChoice, ToolFormat};
///
/// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
/// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
/// let calls = ToolCalls::new([Tool::new("now", None)]).choice(ToolChoice::Required);
/// let grammar = compiler.compile(&calls.constraint(&ToolFormat::hermes(), &JsonOptions::default())?)?;
/// let mut matcher = GrammarMatcher::new(&grammar);
/// matcher.accept_bytes(br#"<tool_call>{"name": "now", "arguments": {}}</tool_call>"#)?;
/// assert!(matcher.can_stop());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCalls {
    /// The tools. Of several with one name, the first counts.
    pub tools: Vec<Tool>,
    /// Whether the model calls one.
    pub choice: ToolChoice,
    /// Whether it may make several calls.
    pub parallel: bool,
    /// What it writes if it makes no call. With `None`, that is free text, which may also stand
    /// before calls.
    pub answer: Option<Constraint>,
}

setters!(ToolCalls { choice: ToolChoice, parallel: bool, answer: Constraint });

impl Tool {
    /// A tool whose arguments satisfy a JSON Schema. With `None`, it takes no arguments.
    pub fn new(name: &str, parameters: Option<&str>) -> Self {
        Self { name: name.into(), parameters: parameters.map(Into::into), at: None }
    }

    fn has_schema_of(&self, other: &Self) -> bool {
        let parsed = |tool: &Self| tool.parameters.as_ref()?.parse::<serde_json::Value>().ok();
        self.parameters == other.parameters
            || parsed(self).is_some_and(|it| Some(it) == parsed(other))
    }

    /// Where its fields stand, if it is the tool at `index`.
    fn declaration(&self, index: usize) -> Declaration {
        self.at.clone().unwrap_or_else(|| Declaration {
            name: location(format!("/tools/{index}/name")),
            parameters: location(format!("/tools/{index}/parameters")),
        })
    }
}

impl ToolCalls {
    /// Any number of calls of these tools, amid free text.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Self {
        let tools = tools.into_iter().collect();
        Self { tools, choice: ToolChoice::Auto, parallel: true, answer: None }
    }

    /// The constraint for a model that writes calls in `format`. Errors point into an imagined
    /// request: `/tools/2/parameters/type`.
    pub fn constraint(&self, format: &ToolFormat, options: &JsonOptions) -> Result<Constraint> {
        if format.openers.is_empty() || format.openers.iter().any(String::is_empty) {
            return Err(invalid("", "a tool format needs openers, none of them empty".into()));
        }
        let layout = CallLayout { format, whitespace: Part::Whitespace(LONGEST_GAP).into() };
        let mut warnings = Vec::new();
        let chosen = self.chosen(&mut warnings)?;
        if chosen.is_empty() {
            return Ok(self.answer.clone().unwrap_or_else(|| layout.text(None)));
        }
        let call = layout.call(&chosen, options);
        let is_parallel = self.parallel && !matches!(self.choice, ToolChoice::Function(_));
        let only_calls = |call| {
            let opener = Constraint::one_of(format.openers.iter().map(|o| Constraint::literal(o)));
            Constraint::sequence([opener, layout.run(call, is_parallel), layout.whitespace.clone()])
        };
        let whole = match (&self.choice, &self.answer) {
            (ToolChoice::Auto, None) => layout.amid_text(call, is_parallel),
            (ToolChoice::Auto, Some(answer)) => {
                Constraint::one_of([only_calls(call), answer.clone()])
            }
            _ => only_calls(call),
        };
        Ok(whole.with_warnings(warnings))
    }

    /// The tools that may be called, each with its index.
    fn chosen(&self, warnings: &mut Vec<Warning>) -> Result<Vec<(usize, &Tool)>> {
        let (mut chosen, mut by_name) = (Vec::new(), FxHashMap::default());
        for (index, tool) in self.tools.iter().enumerate() {
            let fault = |reason| CompileError::Invalid { at: tool.declaration(index).name, reason };
            let is_named = match &self.choice {
                _ if tool.name.is_empty() => {
                    return Err(fault("a tool's name must not be empty".into()));
                }
                ToolChoice::None => continue,
                ToolChoice::Function(name) if *name != tool.name => continue,
                choice => matches!(choice, ToolChoice::Function(_)),
            };
            match by_name.entry(&tool.name) {
                Entry::Vacant(entry) => chosen.push((index, *entry.insert(tool))),
                Entry::Occupied(first) => {
                    let repeat = format!(r#"two tools are named "{:.60}""#, tool.name);
                    if is_named && !first.get().has_schema_of(tool) {
                        return Err(fault(format!("{repeat}, and one of them must be called")));
                    }
                    let (at, message) = (
                        tool.declaration(index).name,
                        format!("{repeat}, so this one is left out"),
                    );
                    warnings.push(Warning::new(WarningKind::ToolLeftOut, at, message));
                }
            }
        }
        match &self.choice {
            ToolChoice::Required if chosen.is_empty() => {
                Err(invalid("/tool_choice", NO_TOOLS.into()))
            }
            ToolChoice::Function(name) if chosen.is_empty() => {
                Err(invalid("/tool_choice", unknown_tool(name)))
            }
            _ => Ok(chosen),
        }
    }
}

/// Lays out calls in one format.
struct CallLayout<'a> {
    format: &'a ToolFormat,
    whitespace: Constraint,
}

impl CallLayout<'_> {
    /// One call of any of the tools.
    fn call(&self, tools: &[(usize, &Tool)], options: &JsonOptions) -> Constraint {
        let format = self.format;
        let before_arguments = self.fixed(&format.before_arguments);
        let named = tools.iter().map(|&(index, tool)| {
            let quoted = serde_json::Value::from(tool.name.as_str()).to_string();
            let name = if format.escapes_name { &quoted[1..quoted.len() - 1] } else { &tool.name };
            let schema = tool.parameters.as_deref().unwrap_or(NO_ARGUMENTS);
            let owner = Some(tool.name.as_str().into());
            let arguments =
                Part::Arguments(schema.into(), format.arguments, options.clone(), owner);
            let arguments = Constraint::from(arguments).at(tool.declaration(index).parameters);
            Constraint::sequence([
                Part::Text(name.into()).into(),
                before_arguments.clone(),
                Part::Tool(arguments).into(),
            ])
        });
        let mut parts = vec![self.fixed(&format.before_name), Constraint::one_of(named)];
        if format.call_ids {
            let id = [self.fixed(r#", "id": "#), Constraint::regex(r#""[0-9A-Za-z]{9}""#)];
            parts.push(Constraint::sequence(id).repeat(0..=1));
        }
        parts.push(self.fixed(&format.after_arguments));
        Constraint::sequence(parts)
    }

    /// What follows an opener.
    fn run(&self, call: Constraint, has_several: bool) -> Constraint {
        let ToolFormat { before_calls, separator, after_calls, .. } = self.format;
        let calls = if has_several { call.separated_by(self.fixed(separator)) } else { call };
        Constraint::sequence([self.fixed(before_calls), calls, self.fixed(after_calls)])
    }

    fn amid_text(&self, call: Constraint, is_parallel: bool) -> Constraint {
        let format = self.format;
        let opened = Constraint::one_of(format.openers.iter().map(|opener| {
            Constraint::sequence([self.text(Some(opener)), Constraint::literal(opener)])
        }));
        if !format.text_after_calls {
            let calls = [opened, self.run(call, is_parallel), self.whitespace.clone()];
            return Constraint::one_of([Constraint::sequence(calls), self.text(None)]);
        }
        // A separator that opens a new run is free text too, and would give calls two parses.
        let reopens = format.after_calls.is_empty()
            && format.openers.iter().any(|opener| format.separator.ends_with(opener));
        let run = Constraint::sequence([opened, self.run(call, is_parallel && !reopens)]);
        let most = if is_parallel { u64::MAX } else { 1 };
        Constraint::sequence([run.repeat(0..=most), self.text(None)])
    }

    /// Free text that opens no call.
    fn text(&self, before: Option<&str>) -> Constraint {
        let stops = self.format.openers.iter().map(|opener| opener.as_str().into()).collect();
        Part::FreeText(FreeText { stops, before: before.map(Into::into), ..FreeText::default() })
            .into()
    }

    /// One of the format's strings.
    fn fixed(&self, text: &str) -> Constraint {
        let is_loose = |c: char| self.format.loose_blanks && c.is_ascii_whitespace();
        let mut parts = Vec::new();
        for (index, piece) in text.split(is_loose).enumerate() {
            if index > 0 && parts.last() != Some(&self.whitespace) {
                parts.push(self.whitespace.clone());
            }
            parts.extend((!piece.is_empty()).then(|| Constraint::literal(piece)));
        }
        Constraint::sequence(parts)
    }
}

pub fn unknown_tool(name: &str) -> String {
    format!(r#"tool_choice names "{name:.60}", which is not in tools"#)
}

fn invalid(pointer: &str, reason: String) -> CompileError {
    CompileError::Invalid { at: location(pointer.into()), reason }
}

fn location(pointer: String) -> Location {
    Location { pointer, ..Location::default() }
}
