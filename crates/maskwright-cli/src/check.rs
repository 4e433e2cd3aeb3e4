//! `maskwright check`: does it compile, and does the document pass?

use maskwright::CompiledGrammar;

use crate::arguments::Preset;
use crate::constraint_file::ConstraintFile;
use crate::diagnostic::Diagnostic;
use crate::document::Document;
use crate::report::Report;
use crate::tokenizer::Tokenizer;

/// With no preset, a valid document passes however it is spelled, so that "rejected" means invalid.
/// A note then tells if a model could not have written it.
pub fn run(
    constraint: &ConstraintFile,
    tokenizer: Option<&Tokenizer>,
    preset: Option<Preset>,
    document: Option<Document>,
) -> Result<Report, Diagnostic> {
    let (name, for_models) = (&constraint.source.name, preset.unwrap_or(Preset::Default));
    let format = constraint.found_format.map(|it| format!(", with the tool format {it}"));
    let format = format.unwrap_or_default();
    let Some(document) = document else {
        let mut report = constraint.report(&match tokenizer {
            Some(_) => {
                constraint.compile(&constraint.compiler(tokenizer)?, for_models)?.warnings().into()
            }
            None => constraint.check(for_models)?,
        });
        report.pass(&format!("{name} compiles{format}"));
        constraint.note_if_unconstrained().inspect(|note| report.note(note));
        return Ok(report);
    };
    let compiler = constraint.compiler(tokenizer)?;
    let grammar = constraint.compile(&compiler, preset.unwrap_or(Preset::Either))?;
    let verdict = document.judge(&grammar, tokenizer)?;
    // The warnings are about what a model gets. Where that is the same grammar, it is in the cache.
    let model_grammar = constraint.compile(&compiler, for_models);
    let mut report =
        constraint.report(model_grammar.as_ref().map_or(&[], CompiledGrammar::warnings));
    if let Some(rejection) = verdict.rejection(constraint) {
        report.reject(&rejection);
        return Ok(report);
    }
    report.pass(&format!("{} passes {name}{format}", verdict.source.name));
    if let Some(note) = constraint.note_if_unconstrained() {
        report.note(&note);
    } else if preset.is_none()
        && constraint.kind.is_json()
        && let Some(rejection) = document.judge(&model_grammar?, tokenizer)?.rejection(constraint)
    {
        report.note(&rejection.prefixed("a model could not write it under the default preset: "));
    }
    Ok(report)
}
