//! Tool calls, and the reasoning that may come before them.
//!
//! A [`ToolFormat`] is data: the strings that a family of models writes around a call's name and
//! arguments. [`ToolCalls::constraint`] lays a list of tools out between those strings, and
//! gives each part the role in which it is read back.
//!
//! ```text
//! tools `f` and `g`, a format like Mistral's, one call required
//!     --> Sequence(Marker("[TOOL_CALLS]"),
//!                  OneOf(Sequence(Text("f"), Marker("[ARGS]"), Arguments(f's schema)),
//!                        Sequence(Text("g"), Marker("[ARGS]"), Arguments(g's schema))),
//!                  Whitespace)
//! ```

mod families;
mod format;
mod layout;
mod notation;
mod reasoning;
mod template;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

pub use self::format::ToolFormat;
use self::layout::Layout;
pub use self::reasoning::{Reasoning, ReasoningStart};
use crate::constraint::{Arguments, Constraint, JsonOptions, Owner, Part, PropertyOrder, Turn};
use crate::error::{CompileError, Location, Result, Warning, WarningKind};

/// The longest run of whitespace between the parts of a call, or after reasoning.
pub const LONGEST_GAP: u32 = 12;

pub const NO_TOOLS: &str = "tool_choice asks for a call, but tools has none";

const NO_ARGUMENTS: &str = r#"{"type": "object", "additionalProperties": false}"#;

/// Engines show a custom tool to the model as a function with these parameters.
const ONE_INPUT: &str = r#"{"type": "object", "properties": {"input": {"type": "string"}},
    "required": ["input"], "additionalProperties": false}"#;

/// A function or a custom tool that the model may call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub(crate) name: String,
    pub(crate) takes: Takes,
    pub(crate) at: Option<Declaration>,
}

/// What a tool is called with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Takes {
    /// Arguments that satisfy this schema, or none.
    Arguments(Option<String>),
    /// A text that satisfies this constraint.
    Input(Constraint),
}

/// Where a request has a tool's fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub name: Location,
    /// Its schema, or the grammar of its input.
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
        Self { name: name.into(), takes: Takes::Arguments(parameters.map(Into::into)), at: None }
    }

    /// A custom tool, which takes one text: any with `None`, or else one that satisfies a
    /// [regex](Constraint::regex) or a [grammar](Constraint::grammar).
    ///
    /// The model writes it as the call of a function with one string, `input`, which is how engines
    /// show it such a tool. [`ToolCall::input`](crate::ToolCall::input) is the text, unescaped.
    pub fn custom(name: &str, input: Option<Constraint>) -> Self {
        let takes = Takes::Input(input.unwrap_or_else(Constraint::anything));
        Self { name: name.into(), takes, at: None }
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.takes, Takes::Input(_))
    }

    fn arguments(&self, format: &ToolFormat, options: &JsonOptions) -> Constraint {
        // Lists of tools are often sorted from A to Z, and each model has an order of its own.
        let property_order = match options.property_order {
            PropertyOrder::AfterRequired => PropertyOrder::Any,
            order => order,
        };
        let (schema, input) = match &self.takes {
            Takes::Arguments(schema) => (schema.as_deref().unwrap_or(NO_ARGUMENTS), None),
            Takes::Input(input) => (ONE_INPUT, Some(input.clone())),
        };
        Part::Arguments(Arguments {
            schema: schema.into(),
            input,
            options: JsonOptions { property_order, ..options.clone() },
            style: format.arguments,
            excludes: format.excludes.iter().map(|text| text.as_str().into()).collect(),
            owner: Owner::Tool(self.name.as_str().into()),
        })
        .into()
    }

    fn has_schema_of(&self, other: &Self) -> bool {
        let parsed = |tool: &Self| match &tool.takes {
            Takes::Arguments(schema) => schema.as_ref()?.parse::<serde_json::Value>().ok(),
            Takes::Input(_) => None,
        };
        self.takes == other.takes || parsed(self).is_some_and(|it| Some(it) == parsed(other))
    }

    /// Where its fields stand, if it is the tool at `index`.
    fn declaration(&self, index: usize) -> Declaration {
        let field = if self.is_custom() { "input" } else { "parameters" };
        self.at.clone().unwrap_or_else(|| Declaration {
            name: location(format!("/tools/{index}/name")),
            parameters: location(format!("/tools/{index}/{field}")),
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
    /// request: `/tools/2/parameters/type`, or `/tools/2/input` for a custom tool.
    pub fn constraint(&self, format: &ToolFormat, options: &JsonOptions) -> Result<Constraint> {
        let layout = Layout::new(format).map_err(|reason| invalid("", reason))?;
        let mut warnings = Vec::new();
        let chosen = self.chosen(&mut warnings)?;
        if chosen.is_empty() {
            let answer = layout.answer(self.answer.clone());
            return Ok(if format.reasoning.is_some() { layout.turn(answer) } else { answer });
        }
        let answer = layout.answer(self.answer.as_ref().map(|it| layout.beside_calls(it)));
        let arguments = chosen.iter().map(|&(index, tool)| {
            (tool, tool.arguments(format, options).at(tool.declaration(index).parameters))
        });
        let is_parallel = self.parallel && !matches!(self.choice, ToolChoice::Function(_));
        let calls = layout.calls(arguments, is_parallel);
        let whole = match (&self.choice, &self.answer) {
            (ToolChoice::Auto, None) if !format.calls_stand_alone => calls.amid_text(answer),
            (ToolChoice::Auto, _) => Constraint::one_of([calls.alone(), answer]),
            _ => calls.alone(),
        };
        Ok(layout.turn(whole.with_warnings(warnings)))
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

impl ToolFormat {
    /// The constraint for a request that offers no tools. `None` means that there is none.
    pub(crate) fn answer_alone(&self, answer: Option<Constraint>) -> Result<Option<Constraint>> {
        let is_wrapped = !self.before_answer.is_empty() || !self.after_answer.is_empty();
        if is_wrapped {
            let calls = ToolCalls { answer, ..ToolCalls::new([]) };
            return calls.constraint(self, &JsonOptions::default()).map(Some);
        }
        let Some(reasoning) = self.reasoning.clone() else { return Ok(answer) };
        let (reasoning, answer) = (Some(reasoning), answer.unwrap_or_else(Constraint::anything));
        Ok(Some(Part::Turn(Turn { reasoning, is_default: true, openers: vec![], answer }).into()))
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
