//! Checks that the instances labelled valid, and only those, are accepted.

use std::path::{Path, PathBuf};

use maskwright::{CompileError, GrammarCompiler, JsonOptions};
use maskwright_conformance::{Validator, completes, vocabularies};
use serde_json::Value;

use super::corpus::{Corpus, Fallible, entries, name_of, read};
use super::report::{Outcome, Report, summarise};

pub fn check_maskbench(corpus: &Corpus) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    Ok(summarise(
        "MaskBench",
        &corpus.map(|name, group| check_group(&compiler, name, group))?,
        0.99,
    ))
}

pub fn check_suite(folder: &Path) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let mut has_passed = true;
    for draft in entries(&folder.join("tests"))? {
        has_passed &= summarise(&name_of(&draft), &check_draft(&compiler, &draft)?, 0.95);
    }
    Ok(has_passed)
}

fn check_draft(compiler: &GrammarCompiler, folder: &Path) -> Fallible<Vec<Report>> {
    let meta_schema = match name_of(folder).trim_start_matches("draft") {
        number if number.len() == 1 => format!("http://json-schema.org/draft-0{number}/schema#"),
        date => format!("https://json-schema.org/draft/{date}/schema"),
    };
    let mut reports = Vec::new();
    let is_left_out = |path: &PathBuf| {
        ["optional", "format.json", "vocabulary.json", "refRemote.json"].contains(&&*name_of(path))
    };
    for path in entries(folder)?.iter().filter(|path| !is_left_out(path)) {
        for mut group in serde_json::from_value::<Vec<Value>>(read(path)?)? {
            if let Value::Object(keywords) = &mut group["schema"] {
                keywords.entry("$schema").or_insert(meta_schema.as_str().into());
            }
            let report = check_group(
                compiler,
                format!("{} {}", name_of(path), group["description"]),
                &group,
            );
            let needs_remote_file =
                report.1 == Outcome::Refused && report.2.contains("localhost:1234");
            reports.extend((!needs_remote_file).then_some(report));
        }
    }
    Ok(reports)
}

/// Checks `{schema, tests: [{valid, data}]}`.
fn check_group(compiler: &GrammarCompiler, name: String, group: &Value) -> Report {
    let tests = group["tests"].as_array().map_or(&[][..], Vec::as_slice);
    let grammar =
        match compiler.compile_json_schema(&group["schema"].to_string(), &JsonOptions::spec()) {
            Ok(grammar) => grammar,
            Err(CompileError::Unsatisfiable { .. })
                if tests.iter().all(|test| test["valid"] == false) =>
            {
                return (name, Outcome::Passed, String::new());
            }
            Err(error) => return (name, Outcome::Refused, error.to_string()),
        };
    let judge = |(index, test): (usize, &Value)| {
        let is_accepted = completes(&grammar, &test["data"].to_string());
        let outcome = if test["valid"] == is_accepted {
            Outcome::Passed
        } else if Validator::new(&group["schema"])
            .is_some_and(|validator| validator.accepts(&test["data"]) == is_accepted)
        {
            Outcome::Mislabelled
        } else if is_accepted {
            Outcome::Unsound
        } else {
            Outcome::RejectedValid
        };
        (outcome, format!("test {index}, labelled valid: {}", test["valid"]))
    };
    let (outcome, details) =
        tests.iter().enumerate().map(judge).max().unwrap_or((Outcome::Passed, String::new()));
    (name, outcome, details)
}
