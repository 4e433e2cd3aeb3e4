//! Checks that the instances labelled valid, and only those, are accepted.

use std::path::{Path, PathBuf};

use maskwright::{CompileError, GrammarCompiler, JsonOptions};
use maskwright_conformance::{Validator, completes, vocabularies};
use serde_json::Value;

use super::Fallible;
use super::corpus::{Corpus, files, name_of, read};
use super::report::{Outcome, Report, summarise};

pub fn check_maskbench(corpus: &Corpus) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let reports = corpus.map(|name, group| {
        let (name, outcome, details) = check_group(&compiler, name, group);
        let schema = group["schema"].to_string();
        // The other runs skip a schema that either preset refuses, so both must be judged here.
        let refusal = |options| compiler.compile_json_schema(&schema, &options).err();
        match refusal(JsonOptions::default()).filter(|_| refusal(JsonOptions::spec()).is_none()) {
            Some(error) if outcome == Outcome::Passed => {
                (name, Outcome::Refused, format!("under default(): {error}"))
            }
            _ => (name, outcome, details),
        }
    })?;
    Ok(summarise("maskbench", &reports))
}

/// The suite also has folders for draft 3, which is refused, and for the next draft.
const DRAFTS: [(&str, &str); 5] = [
    ("draft4", "http://json-schema.org/draft-04/schema#"),
    ("draft6", "http://json-schema.org/draft-06/schema#"),
    ("draft7", "http://json-schema.org/draft-07/schema#"),
    ("draft2019-09", "https://json-schema.org/draft/2019-09/schema"),
    ("draft2020-12", "https://json-schema.org/draft/2020-12/schema"),
];

pub fn check_suite(folder: &Path) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let (tests, mut verdicts) = (folder.join("tests"), Vec::new());
    for (draft, meta_schema) in DRAFTS {
        if tests.join(draft).is_dir() {
            let reports = check_draft(&compiler, &tests.join(draft), meta_schema)?;
            verdicts.push(summarise(draft, &reports));
        } else {
            println!("{draft}: NOT RUN, since {} lacks it", tests.display());
        }
    }
    if verdicts.is_empty() {
        return Err(format!("{} holds no draft's folder, such as draft7", tests.display()).into());
    }
    Ok(!verdicts.contains(&false))
}

fn check_draft(
    compiler: &GrammarCompiler,
    folder: &Path,
    meta_schema: &str,
) -> Fallible<Vec<Report>> {
    let mut reports = Vec::new();
    let is_left_out = |path: &PathBuf| {
        ["format.json", "vocabulary.json", "refRemote.json"].contains(&&*name_of(path))
    };
    for path in files(folder, "json")?.iter().filter(|path| !is_left_out(path)) {
        for mut group in serde_json::from_value::<Vec<Value>>(read(path)?)? {
            if let Value::Object(keywords) = &mut group["schema"] {
                keywords.entry("$schema").or_insert(meta_schema.into());
            }
            let name = format!("{} {}", name_of(path), group["description"]);
            let (name, outcome, details) = check_group(compiler, name, &group);
            let needs_remote_file =
                outcome == Outcome::Refused && details.contains("localhost:1234");
            reports.extend((!needs_remote_file).then_some((name, outcome, details)));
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
