//! The `maskwright` command, for people who write schemas and grammars.
//!
//! The arguments name a [`ConstraintFile`], and maybe a [`Document`] and a [`Tokenizer`]. One of
//! `check`, `sample` and `trace` makes a [`Report`] of them, or fails with a [`Diagnostic`]. Only
//! the report prints, as text or as JSON.

#![forbid(unsafe_code)]

mod arguments;
mod chat_template;
mod check;
mod constraint_file;
mod diagnostic;
mod document;
mod input;
mod kind;
mod pointer;
mod reference;
mod report;
mod sample;
mod source;
mod tokenizer;
mod trace;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command, ConstraintArguments, Preset};
use self::constraint_file::ConstraintFile;
use self::diagnostic::Diagnostic;
use self::document::Document;
use self::input::is_standard_input;
use self::report::Report;
use self::tokenizer::Tokenizer;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let report = run(&arguments.command).unwrap_or_else(Report::failure);
    match report.print(arguments.json) {
        // A reader such as `head` may leave early. The verdict stands.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
            report::Status::Error.into()
        }
        _ => report.status.into(),
    }
}

fn run(command: &Command) -> Result<Report, Diagnostic> {
    let (arguments, document) = match command {
        Command::Check { constraint, document, .. } => (constraint, document.as_deref()),
        Command::Sample { constraint, .. } => (constraint, None),
        Command::Trace { constraint, document, .. } => (constraint, Some(&**document)),
    };
    let (constraint, tokenizer) = load(arguments, document)?;
    let preset = arguments.preset.unwrap_or(Preset::Default);
    match command {
        Command::Check { exact, .. } => {
            let document = document.map(|path| Document::read(path, &constraint, *exact));
            check::run(&constraint, tokenizer.as_ref(), arguments.preset, document.transpose()?)
        }
        Command::Sample { count, seed, .. } => {
            let grammar = constraint.compile(&constraint.compiler(tokenizer.as_ref())?, preset)?;
            sample::run(&constraint, &grammar, *count, *seed)
        }
        Command::Trace { document, exact, .. } => {
            let document = Document::read(document, &constraint, *exact)?;
            let tokenizer =
                tokenizer.map_or_else(|| Tokenizer::load(Path::new("o200k"), &[]), Ok)?;
            trace::run(&constraint, &tokenizer, preset, document)
        }
    }
}

fn load(
    arguments: &ConstraintArguments,
    document: Option<&Path>,
) -> Result<(ConstraintFile, Option<Tokenizer>), Diagnostic> {
    let paths = [Some(&*arguments.constraint), document, arguments.tokenizer.as_deref()];
    let references = arguments.references.iter().map(|reference| &*reference.file);
    let paths = paths.into_iter().flatten().chain(references);
    let paths = paths.chain(arguments.chat_template.as_deref());
    if paths.filter(|path| is_standard_input(path)).count() > 1 {
        return Err(Diagnostic::new(
            "only one argument can be -, since there is one standard input",
        ));
    }
    let constraint = ConstraintFile::read(arguments)?;
    let tokenizer = arguments.tokenizer.as_deref();
    let tokenizer = tokenizer.map(|path| Tokenizer::load(path, &arguments.special_tokens));
    Ok((constraint, tokenizer.transpose()?))
}
