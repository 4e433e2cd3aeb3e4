//! Words a compile error for the command's user, whose remedies are flags.

use maskwright::CompileError;

use super::ConstraintFile;
use crate::chat_template::format_names;
use crate::diagnostic::Diagnostic;
use crate::kind::GIVE_KIND;
use crate::source::offset_of;

impl ConstraintFile {
    pub(super) fn diagnose(&self, error: &CompileError) -> Diagnostic {
        let diagnostic = match error {
            CompileError::Syntax { document, line, column, reason } => {
                let source = self.source_of(document.as_deref());
                // Past the last character, no line is left to show.
                let at = offset_of(&source.text, (*line as u32, *column as u32))
                    .min(source.text.trim_end().len());
                let error = Diagnostic::new(format!("malformed JSON: {reason}"));
                let error = error.at(source, at..at, "");
                let is_other_kind =
                    !source.text.trim_start().starts_with('{') && document.is_none();
                return if is_other_kind { error.help(GIVE_KIND) } else { error };
            }
            CompileError::Invalid { reason, .. } => Diagnostic::new(reason),
            CompileError::DanglingReference { reference, reason, .. } => {
                let error = Diagnostic::new(format!("\"{reference}\" leads nowhere: {reason}"));
                let is_remote = self.kind.is_json()
                    && reference.contains(['/', '.'])
                    && !reference.starts_with('#');
                if is_remote {
                    error.help("supply another document with --ref [URI=]FILE")
                } else {
                    error
                }
            }
            CompileError::Unsupported { reason, hint, .. } if hint.contains("tool_format") => {
                let help = format!("give --chat-template, or --tool-format: {}", format_names());
                Diagnostic::new(reason).help(help)
            }
            CompileError::Unsupported { reason, hint, .. } => {
                Diagnostic::new(format!("cannot enforce this: {reason}")).help(hint)
            }
            CompileError::Unsatisfiable { .. } => {
                Diagnostic::new("nothing satisfies the constraint")
            }
            CompileError::EndlessRule { name, .. } => Diagnostic::new(format!(
                "nothing satisfies the grammar: the rule \"{name}\" is endless"
            )),
            CompileError::LimitExceeded { limit, .. } => {
                Diagnostic::new(format!("the constraint is past the {limit} limit"))
            }
            _ => Diagnostic::new(error),
        };
        match error.location() {
            Some(location) => self.point(diagnostic, location, ""),
            None => diagnostic,
        }
    }
}
