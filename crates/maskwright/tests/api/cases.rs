//! The model-written cases in `tests/cases`.

use maskwright::{CompiledGrammar, GrammarChecker, JsonOptions};
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::support::{COMPILER, compile, completes, presets};

/// The text of the first field with this name. A `Value` would sort its keys and round its numbers.
fn field<'a>(line: &'a str, name: &str) -> &'a str {
    let (_, rest) = line.split_once(&format!("\"{name}\":")).unwrap();
    let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
    values.next().unwrap().unwrap();
    &rest[..values.byte_offset()]
}

fn check_texts(grammar: &CompiledGrammar, case: &Value) {
    for (list, verdict) in [("accept", true), ("reject", false)] {
        for text in case[list].as_array().unwrap() {
            let outcome = completes(grammar, text.as_str().unwrap());
            assert_eq!(outcome, verdict, "{}: {text}", case["id"]);
        }
    }
}

#[test]
fn schema_cases_hold_under_both_presets() {
    for line in include_str!("../cases/json-schema.jsonl").lines() {
        let case = serde_json::from_str(line).unwrap();
        for options in presets() {
            check_texts(&compile(field(line, "schema"), &options), &case);
        }
    }
}

#[test]
fn requests_compile_or_say_what_is_wrong() {
    let options = JsonOptions::default();
    for line in include_str!("../cases/requests.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let format = field(line, "response_format");
        let outcome = COMPILER.compile_response_format(format, &options);
        let verdict = GrammarChecker::new().check_response_format(format, &options);
        assert_eq!(verdict.as_ref().err(), outcome.as_ref().err());
        match case["error_mentions"].as_str() {
            None => check_texts(&outcome.unwrap(), &case),
            Some(mention) => {
                let message = outcome.unwrap_err().to_string();
                assert!(message.contains(mention), "{}: {message}", case["id"]);
            }
        }
    }
}
