//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use maskwright::{ToolFormat, Whitespace};

use crate::kind::Kind;
use crate::reference::Reference;

const EXIT_CODES: &str = "Exits with 0 for a pass, 1 for a rejected document, and 2 when it could \
    not run or the constraint does not compile.";

/// Checks, samples and traces JSON Schemas, regexes, grammars and requests for language models
#[derive(Parser)]
#[command(name = "maskwright", version, after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object, for scripts
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Tell whether a constraint compiles, and whether a document passes it
    #[command(after_help = EXIT_CODES)]
    Check {
        #[command(flatten)]
        constraint: ConstraintArguments,
        /// The document's file, or - for standard input
        document: Option<PathBuf>,
        /// Leave the document's line ends as they are
        #[arg(long, requires = "document")]
        exact: bool,
    },
    /// Print random valid outputs that look like data, with no model
    Sample {
        #[command(flatten)]
        constraint: ConstraintArguments,
        /// How many to print
        #[arg(short = 'n', long, default_value_t = 1)]
        count: usize,
        /// The same seed gives the same outputs
        #[arg(short, long, default_value_t = 0)]
        seed: u64,
    },
    /// Show a document token by token: how many were allowed, what was forced, and what was rejected
    #[command(after_help = EXIT_CODES)]
    Trace {
        #[command(flatten)]
        constraint: ConstraintArguments,
        /// The document's file, or - for standard input
        document: PathBuf,
        /// Leave the document's line ends as they are
        #[arg(long)]
        exact: bool,
    },
}

#[derive(Args)]
pub struct ConstraintArguments {
    /// The constraint's file, or - for standard input
    pub constraint: PathBuf,
    /// What the constraint is [default: by the file's extension]
    #[arg(short, long)]
    pub kind: Option<Kind>,
    /// Which spellings of valid JSON pass [default: any for check, else "default"]
    #[arg(long)]
    pub preset: Option<Preset>,
    /// Fix JSON's blanks: compact, one-line, or the number of spaces to indent by
    #[arg(long, value_parser = layout)]
    pub layout: Option<Whitespace>,
    /// Supply a schema that a $ref leads to. It goes by its $id, and by URI or else its path
    #[arg(long = "ref", value_name = "[URI=]FILE")]
    pub references: Vec<Reference>,
    /// How the model writes tool calls, for a request with tools
    #[arg(long, value_name = "FORMAT", value_parser = tool_format())]
    pub tool_format: Option<ToolFormat>,
    /// Find the tool format from the model's chat template: a .jinja file or a tokenizer_config.json
    #[arg(long, value_name = "FILE", conflicts_with = "tool_format")]
    pub chat_template: Option<PathBuf>,
    /// A tokenizer.json, a tekken.json, a tiktoken file, o200k or cl100k [default for trace: o200k]
    #[arg(short, long, value_name = "FILE")]
    pub tokenizer: Option<PathBuf>,
    /// A special token of a tiktoken file, which lists none
    #[arg(long = "special-token", value_name = "NAME=ID", value_parser = special_token)]
    #[arg(requires = "tokenizer")]
    pub special_tokens: Vec<(String, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Preset {
    /// What a model may write: required keys in order, no undeclared keys, bounded blanks
    Default,
    /// Every valid document, by the specification alone
    Spec,
    /// Whatever either of them takes, which is what `check` calls valid.
    #[value(skip)]
    Either,
}

fn layout(text: &str) -> Result<Whitespace, &'static str> {
    match text {
        "compact" => Ok(Whitespace::Compact),
        "one-line" => Ok(Whitespace::OneLine),
        spaces => spaces
            .parse()
            .map(Whitespace::Indent)
            .map_err(|_| "expected compact, one-line, or a number of spaces up to 255"),
    }
}

fn special_token(text: &str) -> Result<(String, u32), &'static str> {
    let token = text.rsplit_once('=').filter(|(name, _)| !name.is_empty());
    let token = token.and_then(|(name, id)| Some((name.into(), id.parse().ok()?)));
    token.ok_or("expected a name, = and an id")
}

fn tool_format() -> impl TypedValueParser<Value = ToolFormat> {
    PossibleValuesParser::new(ToolFormat::names()).try_map(|name| name.parse::<ToolFormat>())
}
