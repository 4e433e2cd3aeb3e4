//! From the command line to a constraint, and a prompt that explains it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use maskwright::{
    Constraint, GrammarSyntax, Reasoning, ReasoningStart, RequestOptions, ToolFormat,
};
use maskwright_generate::{Layout, decode_text, prompt};
use serde_json::{Value, json};

/// Its `null`s and its "unknown" let the model leave open what the message does not say.
const TICKET_SCHEMA: &str = include_str!("../ticket.schema.json");

const TICKET_QUESTION: &str = "Extract a support ticket from this message: \"Hi, I am Dana Reyes \
    (dana@example.com), and the lamp in my order 48213 arrived damaged.\"";

/// The fields of a request, other than its tools, that say what an answer looks like.
const ANSWER_FIELDS: [&str; 7] = [
    "response_format",
    "structured_outputs",
    "structural_tag",
    "guided_json",
    "guided_regex",
    "guided_choice",
    "guided_grammar",
];

/// What the model is asked, and what it may write.
pub struct Task {
    pub constraint: Constraint,
    /// Explains the constraint, ahead of the question.
    pub instructions: String,
    pub question: String,
}

#[derive(Args)]
pub struct TaskArgs {
    /// What to ask the model, which is also shown the constraint [default: the last user message
    /// of --request, or else to extract a support ticket]
    #[arg(long)]
    prompt: Option<String>,
    #[command(flatten)]
    kind: Kind,
    /// The notation of --grammar [default: ebnf if its first rule has "::=", or else lark]
    #[arg(long, requires = "grammar", conflicts_with_all = kinds_but("grammar"))]
    #[arg(help_heading = "Constraint options")]
    syntax: Option<Syntax>,
    /// Where JSON has its blanks. Under a fixed layout, keys and punctuation cost no model step
    #[arg(long, default_value = "one-line", help_heading = "Constraint options")]
    layout: Layout,
    /// How the model writes calls, for --tools and --request
    #[arg(long, value_name = "FORMAT", default_value = "hermes")]
    #[arg(value_parser = PossibleValuesParser::new(ToolFormat::names()))]
    #[arg(help_heading = "Constraint options")]
    tool_format: String,
    /// For --tools: auto, none, required or a tool's name [default: auto]
    #[arg(long, value_name = "CHOICE", requires = "tools", conflicts_with_all = kinds_but("tools"))]
    #[arg(help_heading = "Constraint options")]
    tool_choice: Option<String>,
    /// Let the model reason first, until it writes this [default: </think>]
    #[arg(long, value_name = "MARKER", help_heading = "Reasoning")]
    reasoning_end: Option<String>,
    /// Let the model reason first, for at most this many tokens
    #[arg(long, value_name = "TOKENS", help_heading = "Reasoning")]
    max_reasoning_tokens: Option<u32>,
}

#[derive(Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Constraint (one at most)")]
struct Kind {
    /// A JSON Schema [default: a support ticket]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// A regex that the whole answer matches
    #[arg(long, allow_hyphen_values = true)]
    regex: Option<String>,
    /// A text that the answer may be. Repeat the flag for each
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    choice: Vec<String>,
    /// A context-free grammar
    #[arg(long, value_name = "FILE")]
    grammar: Option<PathBuf>,
    /// A structural tag, in xgrammar's JSON
    #[arg(long, value_name = "FILE")]
    structural_tag: Option<PathBuf>,
    /// A JSON array of tools, as in a request's `tools` field
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The JSON body of a request
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Gbnf,
    Ebnf,
    Lark,
}

impl TaskArgs {
    pub fn read(&self) -> Result<Task> {
        let mut task = self.answer()?;
        if self.reasoning_end.is_some() || self.max_reasoning_tokens.is_some() {
            // The instructions below open it, and name only the marker that closes it.
            let mut reasoning = Reasoning::default().start(ReasoningStart::InPrompt);
            reasoning.end = self.reasoning_end.clone().unwrap_or(reasoning.end);
            reasoning.max_tokens = self.max_reasoning_tokens;
            task.constraint = reasoning.then(task.constraint);
            task.instructions +=
                &format!("Think first, then write {} and answer.\n\n", reasoning.end);
        }
        task.question = self.prompt.clone().unwrap_or(task.question);
        Ok(task)
    }

    fn answer(&self) -> Result<Task> {
        let Kind { schema, regex, choice, grammar, structural_tag, tools, request } = &self.kind;
        let options = &self.layout.json_options();
        let (constraint, instructions) = if let Some(regex) = regex {
            (Constraint::regex(regex), prompt::show("Your answer must match this regex", regex))
        } else if !choice.is_empty() {
            (
                Constraint::choice(choice),
                prompt::show("Answer with one of these", &choice.join("\n")),
            )
        } else if let Some(grammar) = read(grammar)? {
            let constraint =
                Constraint::grammar_with_options(&grammar, self.syntax_of(&grammar), options);
            (constraint, prompt::show("Your answer must follow this grammar", &grammar))
        } else if let Some(tag) = read(structural_tag)? {
            let constraint = Constraint::structural_tag(&tag, options);
            (constraint, prompt::show("Your answer must have this structure", &tag))
        } else if let Some(tools) = read(tools)? {
            return self.request(&self.body_with(&tools)?);
        } else if let Some(body) = read(request)? {
            return self.request(&body);
        } else {
            let schema = read(schema)?.unwrap_or_else(|| TICKET_SCHEMA.into());
            (Constraint::json_schema(&schema, options), prompt::schema(&schema))
        };
        Ok(Task { constraint, instructions, question: TICKET_QUESTION.into() })
    }

    fn syntax_of(&self, grammar: &str) -> GrammarSyntax {
        match self.syntax {
            Some(Syntax::Gbnf) => GrammarSyntax::Gbnf,
            Some(Syntax::Ebnf) => GrammarSyntax::Ebnf,
            Some(Syntax::Lark) => GrammarSyntax::Lark,
            None => GrammarSyntax::of(grammar),
        }
    }

    /// The tools go in as text, which keeps the order of their properties.
    fn body_with(&self, tools: &str) -> Result<String> {
        let list: Value = serde_json::from_str(tools).context("the tools are not JSON")?;
        ensure!(list.is_array(), "the tools must be a JSON array");
        let choice = match self.tool_choice.as_deref().unwrap_or("auto") {
            mode @ ("auto" | "none" | "required") => json!(mode),
            name => json!({"type": "function", "function": {"name": name}}),
        };
        Ok(format!(r#"{{"tools": {tools}, "tool_choice": {choice}}}"#))
    }

    fn request(&self, body: &str) -> Result<Task> {
        let format = ToolFormat::named(&self.tool_format).context("unknown tool format")?;
        let mut options = RequestOptions::default();
        options.json = self.layout.json_options();
        options.tool_format = Some(format.clone());
        let constraint = Constraint::from_request(body, &options).context("invalid request")?;

        let body: Value = serde_json::from_str(body)?;
        let mut instructions = String::new();
        let tools = Vec::from_iter(items(&body["tools"]).map(|tool| tool.to_string()));
        if !tools.is_empty() && body["tool_choice"] != "none" {
            instructions += &prompt::tools(&tools.join("\n"), &format);
        }
        for field in ANSWER_FIELDS.into_iter().filter(|&field| !body[field].is_null()) {
            let instruction = format!("Your answer must follow this {field}");
            instructions += &prompt::show(&instruction, &body[field].to_string());
        }
        let question = last_user_message(&body).unwrap_or_else(|| TICKET_QUESTION.into());
        Ok(Task { constraint, instructions, question })
    }
}

/// Clap waives a required flag that conflicts with a given one, so an option that needs one kind
/// must also refuse the others.
fn kinds_but(kind: &str) -> impl Iterator<Item = &'static str> {
    let kinds = ["schema", "regex", "choice", "grammar", "structural_tag", "tools", "request"];
    kinds.into_iter().filter(move |&other| other != kind)
}

/// A message's content is a text, or a list of parts.
fn last_user_message(body: &Value) -> Option<String> {
    let content = &items(&body["messages"]).rfind(|message| message["role"] == "user")?["content"];
    let parts = items(content).filter_map(|part| part["text"].as_str());
    Some(Vec::from_iter(content.as_str().into_iter().chain(parts)).join("\n"))
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn read(path: &Option<PathBuf>) -> Result<Option<String>> {
    let text = |path: &Path| decode_text(&fs::read(path)?);
    path.as_deref()
        .map(|path| text(path).with_context(|| format!("cannot read {}", path.display())))
        .transpose()
}
