//! The model-written cases in `tests/cases`.

use maskwright::{CompiledGrammar, Constraint, RequestOptions, ToolFormat};
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};
#[cfg(target_family = "wasm")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::*;

/// The text of the first field with this name. A `Value` would sort its keys and round its numbers.
pub fn field<'a>(line: &'a str, name: &str) -> &'a str {
    let (_, rest) = line.split_once(&format!("\"{name}\":")).unwrap();
    let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
    values.next().unwrap().unwrap();
    &rest[..values.byte_offset()]
}

pub fn check_texts(grammar: &CompiledGrammar, case: &Value) {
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
fn inputs_as_clients_send_them_hold_under_the_default_preset() {
    let files = [
        include_str!("../cases/inputs.jsonl"),
        include_str!("../cases/tools.jsonl"),
        include_str!("../cases/grammars.jsonl"),
    ];
    for line in files.into_iter().flat_map(str::lines) {
        let case: Value = serde_json::from_str(line).unwrap();
        let mut options = RequestOptions::default();
        options.tool_format = case["tool_format"].as_str().and_then(ToolFormat::named);
        let outcome = match case["kind"].as_str().unwrap() {
            "regex" => COMPILER.compile(&Constraint::regex(case["source"].as_str().unwrap())),
            "lark" => COMPILER.compile(&lark(case["source"].as_str().unwrap())),
            "ebnf" => COMPILER.compile(&ebnf(case["source"].as_str().unwrap())),
            "schema" => COMPILER.compile_json_schema(field(line, "source"), &options.json),
            _ => COMPILER.compile_request(field(line, "source"), &options),
        };
        match outcome {
            Ok(grammar) => check_texts(&grammar, &case),
            Err(error) => {
                let is_placed = error.location().is_some_and(|at| !at.pointer.is_empty());
                assert!(case["may_refuse"] == true && is_placed, "{}: {error}", case["id"]);
            }
        }
    }
}
