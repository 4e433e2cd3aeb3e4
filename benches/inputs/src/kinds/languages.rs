//! The grammars of programming languages, with real texts.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use harness::Source;
use serde::Deserialize;

use super::JAVA;
use super::long::Join;

const LANGUAGES: [(&str, Option<Join>); 3] =
    [(JAVA, Some(join_java)), ("Go", Some(join_go)), ("SQL", None)];

pub struct Language {
    pub name: &'static str,
    pub source: Source,
    /// The valid ones, in the file's order.
    pub texts: Vec<String>,
    pub join: Option<Join>,
}

#[derive(Deserialize)]
struct Entry {
    valid: bool,
    text: String,
}

pub fn read(folder: &Path) -> Result<Vec<Language>> {
    let mut languages = Vec::new();
    for (name, join) in LANGUAGES {
        let [lark, jsonl] = ["lark", "jsonl"].map(|end| format!("{}.{end}", name.to_lowercase()));
        let files = super::read(folder, &lark)?.zip(super::read(folder, &jsonl)?);
        let Some((grammar, lines)) = files else { continue };
        let entries: Result<Vec<Entry>, _> = lines.lines().map(serde_json::from_str).collect();
        let entries = entries.with_context(|| format!("cannot read {jsonl}"))?;
        let texts = entries.into_iter().filter(|entry| entry.valid).map(|entry| entry.text);
        let source = Source::Lark(grammar);
        languages.push(Language { name, source, texts: texts.collect(), join });
    }
    Ok(languages)
}

/// Each import once, and then the classes.
fn join_java(texts: &[String]) -> String {
    let lines = texts.iter().flat_map(|text| text.lines());
    let (imports, classes): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("import "));
    Vec::from_iter(BTreeSet::from_iter(imports).into_iter().chain(classes)).join("\n")
}

/// The first text's header, and then the functions.
fn join_go(texts: &[String]) -> String {
    let functions = texts.iter().skip(1).filter_map(|text| Some(&text[text.find("\nfunc ")?..]));
    texts.iter().take(1).map(String::as_str).chain(functions).collect()
}
