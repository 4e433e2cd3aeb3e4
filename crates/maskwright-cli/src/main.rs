//! The `maskwright` command, for people who write schemas and grammars.

#![forbid(unsafe_code)]

mod arguments;
mod check;
mod diagnostic;
mod document;
mod kind;
mod pointer;
mod reference;
mod report;
mod sample;
mod source;
mod subject;
mod tokenizer;
mod trace;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command, ConstraintArguments, Preset};
use self::diagnostic::Diagnostic;
use self::document::Document;
use self::report::Report;
use self::source::is_standard_input;
use self::subject::Subject;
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
    let (constraint, document) = match command {
        Command::Check { constraint, document, .. } => (constraint, document.as_deref()),
        Command::Sample { constraint, .. } => (constraint, None),
        Command::Trace { constraint, document, .. } => (constraint, Some(&**document)),
    };
    let (subject, tokenizer) = load(constraint, document)?;
    let preset = constraint.preset.unwrap_or(Preset::Default);
    let mut report = match command {
        Command::Check { exact, .. } => {
            let document = document.map(|path| Document::read(path, &subject, *exact));
            check::run(&subject, tokenizer.as_ref(), constraint.preset, document.transpose()?)
        }
        Command::Sample { count, seed, .. } => {
            sample::run(&subject, tokenizer.as_ref(), preset, *count, *seed)
        }
        Command::Trace { document, exact, .. } => {
            let document = Document::read(document, &subject, *exact)?;
            let tokenizer =
                tokenizer.map_or_else(|| Tokenizer::load(Path::new("o200k"), &[]), Ok)?;
            trace::run(&subject, &tokenizer, preset, document)
        }
    }?;
    subject.warnings(preset).for_each(|warning| report.warn(&warning));
    Ok(report)
}

fn load(
    arguments: &ConstraintArguments,
    document: Option<&Path>,
) -> Result<(Subject, Option<Tokenizer>), Diagnostic> {
    let paths = [Some(&*arguments.constraint), document, arguments.tokenizer.as_deref()];
    let references = arguments.references.iter().map(|reference| &*reference.file);
    let paths = paths.into_iter().flatten().chain(references);
    if paths.filter(|path| is_standard_input(path)).count() > 1 {
        return Err(Diagnostic::new(
            "only one argument can be -, since there is one standard input",
        ));
    }
    let subject = Subject::read(arguments)?;
    let tokenizer = arguments.tokenizer.as_deref();
    let tokenizer = tokenizer.map(|path| Tokenizer::load(path, &arguments.special_tokens));
    Ok((subject, tokenizer.transpose()?))
}
