//! Compiles the Berkeley Function Calling Leaderboard's requests of one call, as they are published.

use std::path::Path;

use maskwright::{GrammarChecker, RequestOptions, ToolFormat};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Fallible;
use super::corpus::read_lines;
use super::report::{Outcome, Report, summarise};

const SETS: [&str; 4] = ["simple_python", "multiple", "live_simple", "live_multiple"];

pub fn run(folder: &Path) -> Fallible<bool> {
    let (checker, mut cases) = (GrammarChecker::new(), Vec::new());
    for path in SETS.map(|set| folder.join(format!("BFCL_v4_{set}.json"))) {
        cases.extend(read_lines(&path)?);
    }
    let reports: Vec<_> = cases.par_iter().map(|case| check(case, &checker)).collect();
    Ok(summarise("bfcl", &reports))
}

/// Each tool is named in turn, so that one which is left out counts as refused.
fn check(case: &Value, checker: &GrammarChecker) -> Report {
    let (id, tools) = (case["id"].to_string(), &case["function"]);
    let named = tools.as_array().into_iter().flatten().map(|tool| json!({"name": tool["name"]}));
    for choice in named.chain([json!("auto")]) {
        let body = json!({"tools": tools, "tool_choice": choice}).to_string();
        for format in ToolFormat::names() {
            let mut options = RequestOptions::default();
            options.tool_format = ToolFormat::named(format);
            if let Err(error) = checker.check_request(&body, &options) {
                return (id, Outcome::Refused, format!("{format}: {error}"));
            }
        }
    }
    (id, Outcome::Passed, String::new())
}
