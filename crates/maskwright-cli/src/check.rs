//! `maskwright check`: does it compile, and does the document pass?

use crate::arguments::Preset;
use crate::diagnostic::Diagnostic;
use crate::document::Document;
use crate::report::Report;
use crate::subject::Subject;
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
    let (name, for_models) = (&subject.source.name, preset.unwrap_or(Preset::Default));
    let Some(document) = document else {
        match tokenizer {
            Some(_) => drop(subject.compile(&subject.compiler(tokenizer)?, for_models)?),
            None => subject.check(for_models)?,
        }
        report.pass(&format!("{name} compiles"));
        subject.note_if_unconstrained().inspect(|note| report.note(note));
        return Ok(report);
    };
    let compiler = subject.compiler(tokenizer)?;
    let judge = |preset| document.judge(&subject.compile(&compiler, preset)?, tokenizer);
    let verdict = judge(preset.unwrap_or(Preset::Either))?;
    if let Some(rejection) = verdict.rejection(subject) {
        report.reject(&rejection);
        return Ok(report);
    }
    report.pass(&format!("{} passes {name}", verdict.source.name));
    if let Some(note) = subject.note_if_unconstrained() {
        report.note(&note);
    } else if preset.is_none()
        && subject.kind.is_json()
        && let Some(rejection) = judge(for_models)?.rejection(subject)
    {
        report.note(&rejection.prefixed("a model could not write it under the default preset: "));
    }
    Ok(report)
}
