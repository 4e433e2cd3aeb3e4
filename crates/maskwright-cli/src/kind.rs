//! What kind of constraint a file holds.

use std::path::Path;

use clap::ValueEnum;
use maskwright::{Constraint, RequestOptions};
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

pub const GIVE_KIND: &str = "give --kind: schema, regex, gbnf, ebnf, lark or request";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// A JSON Schema (.json, or no extension)
    Schema,
    /// A regex for the whole text (.regex, .re)
    Regex,
    /// llama.cpp's GBNF (.gbnf)
    Gbnf,
    /// xgrammar's EBNF (.ebnf)
    Ebnf,
    /// Lark as llguidance reads it (.lark)
    Lark,
    /// The body of a request (.request.json, .request)
    Request,
}

impl Kind {
    /// The kind of a file that the user gave no `--kind` for.
    pub fn of(path: &Path, source: &Source) -> Result<Self, Diagnostic> {
        let kind = Self::by_name(path)?;
        // As a schema, a request is all unknown keywords, and would pass any document.
        if kind == Self::Schema && is_request(&source.text) {
            let message = format!("{} looks like a request, not a schema", source.name);
            return Err(Diagnostic::new(message).help("give --kind request, or --kind schema"));
        }
        Ok(kind)
    }

    fn by_name(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match Vec::from_iter(name.split('.'))[..] {
            [.., "request", "json"] | [_, .., "request"] => Self::Request,
            [_] | [.., "json" | "schema"] => Self::Schema,
            [.., "regex" | "re"] => Self::Regex,
            [.., "gbnf"] => Self::Gbnf,
            [.., "ebnf"] => Self::Ebnf,
            [.., "lark"] => Self::Lark,
            _ => {
                let message = format!("cannot tell the kind of {} by its name", path.display());
                return Err(Diagnostic::new(message).help(GIVE_KIND));
            }
        })
    }

    pub fn is_json(self) -> bool {
        matches!(self, Self::Schema | Self::Request)
    }
}

fn is_request(text: &str) -> bool {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let has = |keys: &[&str]| keys.iter().any(|key| body.get(key).is_some());
    let asks_for_something = Constraint::from_request(text, &RequestOptions::default())
        .is_ok_and(|constraint| constraint != Constraint::anything());
    (asks_for_something || has(&["messages", "tools", "response_format", "structured_outputs"]))
        && !has(&[
            "$schema",
            "$ref",
            "type",
            "properties",
            "allOf",
            "anyOf",
            "oneOf",
            "items",
            "enum",
        ])
}
