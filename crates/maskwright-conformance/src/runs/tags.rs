//! Checks and compiles the constraints that serving engines build for their model families.

use std::path::Path;

use maskwright::{
    Constraint, GrammarChecker, GrammarCompiler, GrammarMatcher, GrammarSyntax, JsonOptions,
};
use rayon::prelude::*;
use serde_json::Value;

use super::Fallible;
use super::corpus::{files, name_of, read_lines};
use super::markers::{Markers, Tokenizer};
use super::report::{Outcome, summarise};

/// Some tags name a token by its id in gpt-oss's vocabulary.
const RESERVED: std::ops::Range<u32> = 200_000..200_064;

pub fn run(folder: &Path) -> Fallible<bool> {
    let compiler = |markers| -> Fallible<_> {
        let reserved = RESERVED.map(|id| (format!("<|reserved_{id}|>"), id));
        let vocabulary = Tokenizer::new(markers).vocabulary().named_special_tokens(reserved);
        Ok(GrammarCompiler::new(vocabulary.build()?))
    };
    let compilers = [compiler(Markers::Added)?, compiler(Markers::Special)?];
    let (checker, mut reports) = (GrammarChecker::new(), Vec::new());
    for path in files(folder, "jsonl")? {
        reports.par_extend(read_lines(&path)?.par_iter().map(|case| {
            let name = format!("{} {}", name_of(&path), case["name"]);
            match check(case, &checker, &compilers) {
                Ok(()) => (name, Outcome::Passed, String::new()),
                Err(error) => (name, Outcome::Refused, error.to_string()),
            }
        }));
    }
    Ok(summarise("tags", &reports))
}

/// Checks `{kind, source}`.
fn check(case: &Value, checker: &GrammarChecker, compilers: &[GrammarCompiler]) -> Fallible {
    let (source, options) = (&case["source"], JsonOptions::default());
    let constraint = match (case["kind"].as_str(), source.as_str()) {
        (Some("structural_tag"), _) => Constraint::structural_tag(&source.to_string(), &options),
        (Some("schema"), _) => Constraint::json_schema(&source.to_string(), &options),
        (Some("ebnf"), Some(text)) => Constraint::grammar(text, GrammarSyntax::Ebnf),
        _ => return Err(format!("its kind is {}", case["kind"]).into()),
    };
    checker.check(&constraint)?;
    for compiler in compilers {
        let mut mask = vec![0; compiler.vocabulary().mask_words()];
        GrammarMatcher::new(&compiler.compile(&constraint)?).fill_next_token_bitmask(&mut mask)?;
        if mask.iter().all(|&word| word == 0) {
            return Err("the first mask is empty".into());
        }
    }
    Ok(())
}
