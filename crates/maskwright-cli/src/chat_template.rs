//! Finds a model's tool format from the file that holds its chat template.

use std::path::Path;

use maskwright::ToolFormat;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::input;
use crate::source::Source;

/// The name of the format. The file is the template itself, or JSON with a `chat_template`.
pub fn format_name(path: &Path) -> Result<&'static str, Diagnostic> {
    let Source { name, text } = input::read(path)?;
    let config = serde_json::from_str::<Value>(&text);
    let template = match &config {
        Ok(config) => template_in(config).ok_or_else(|| {
            Diagnostic::new(format!("{name} holds no chat template"))
                .help("give the chat_template.jinja that is beside it")
        })?,
        Err(error) if path.extension().is_some_and(|it| it == "json") => {
            return Err(Diagnostic::new(format!("{name} is malformed JSON: {error}")));
        }
        Err(_) => &text,
    };
    ToolFormat::name_for_chat_template(template).ok_or_else(|| {
        Diagnostic::new(format!("no built-in tool format fits the chat template in {name}"))
            .help(format!("if one does, give --tool-format: {}", format_names()))
    })
}

pub fn format_names() -> String {
    Vec::from_iter(ToolFormat::names()).join(", ")
}

/// Of several named templates, `transformers` renders tools with `tool_use`, or else with `default`.
fn template_in(config: &Value) -> Option<&str> {
    let given = &config["chat_template"];
    let named = |name| given.as_array()?.iter().find(|it| it["name"] == name)?["template"].as_str();
    given.as_str().or_else(|| named("tool_use")).or_else(|| named("default"))
}
