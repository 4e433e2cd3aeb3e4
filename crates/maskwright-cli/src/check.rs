//! `maskwright check`: does it compile, and does the document pass?

use maskwright::Constraint;

use crate::arguments::Preset;
use crate::constraint::Subject;
use crate::diagnostic::Diagnostic;
use crate::document::Document;
use crate::report::Report;
use crate::tokenizer::Tokenizer;

/// With no preset, a valid document passes however it is spelled, so that "rejected" means invalid.
/// A note then tells if a model could not have written it.
pub fn run(
    subject: &Subject,
    tokenizer: Option<&Tokenizer>,
    preset: Option<Preset>,
    document: Option<Document>,
) -> Result<Report, Diagnostic> {
    let mut report = Report::new();
    let (name, for_models) = (&subject.source.name, preset.or(Some(Preset::Default)));
    let Some(document) = document else {
        match tokenizer {
            Some(_) => drop(subject.compile(&subject.compiler(tokenizer)?, for_models)?),
            None => subject.check(for_models)?,
        }
        report.pass(&format!("{name} compiles"));
        note_if_unconstrained(subject, &mut report);
        return Ok(report);
    };
    let compiler = subject.compiler(tokenizer)?;
    let verdict = document.judge(&subject.compile(&compiler, preset)?, tokenizer)?;
    if let Some(rejection) = verdict.rejection(subject) {
        report.reject(&rejection);
        return Ok(report);
    }
    report.pass(&format!("{} passes {name}", verdict.source.name));
    note_if_unconstrained(subject, &mut report);
    if preset.is_none() && subject.kind.is_json() {
        let strict = document.judge(&subject.compile(&compiler, for_models)?, tokenizer)?;
        if let Some(rejection) = strict.rejection(subject) {
            report
                .note(&rejection.prefixed("a model could not write it under the default preset: "));
        }
    }
    Ok(report)
}

fn note_if_unconstrained(subject: &Subject, report: &mut Report) {
    if subject.constraint(None).is_ok_and(|constraint| constraint == Constraint::anything()) {
        report.note(&Diagnostic::new("the request constrains nothing, so any text passes"));
    }
}
