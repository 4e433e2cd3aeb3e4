//! Samples are valid by a judge that had no part in them, they vary, and they end.

use std::collections::HashSet;
use std::fs;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::{in_crate, report};

const COUNT: usize = 12;

fn samples(constraint: &str, options: &[&str]) -> Vec<String> {
    let count = COUNT.to_string();
    let arguments = [&["sample", "-", "--count", &count], options].concat();
    let report = report(&in_crate("tests/files"), &arguments, constraint);
    serde_json::from_value(report["samples"].clone())
        .unwrap_or_else(|_| panic!("{constraint}: {report}"))
}

fn file(name: &str) -> String {
    fs::read_to_string(in_crate("tests/files").join(name)).unwrap()
}

fn assert_valid(schema: &Value, options: &[&str]) {
    let validator = jsonschema::options().should_validate_formats(true).build(schema).unwrap();
    for sample in samples(&schema.to_string(), options) {
        assert!(validator.is_valid(&serde_json::from_str(&sample).unwrap()), "{schema}: {sample}");
        assert!(sample.len() < 10_000, "{schema} rambles: {sample}");
    }
}

#[test]
fn samples_of_awkward_schemas_are_valid_and_short() {
    let schemas = [
        r#"true"#,
        r#"{"type": "string", "minLength": 300, "maxLength": 301}"#,
        r#"{"type": "string", "pattern": "^[ぁ-ん]{3}\"\\\\\\n$"}"#,
        r#"{"type": "number", "exclusiveMinimum": 0.001, "exclusiveMaximum": 0.002}"#,
        r#"{"type": "integer", "minimum": 1e30, "multipleOf": 7}"#,
        r#"{"type": "array", "minItems": 60, "uniqueItems": true, "items": {"type": "string"}}"#,
        r#"{"type": "array", "contains": {"const": 7}, "minContains": 2, "items": {"type": "integer"}}"#,
        r#"{"type": "object", "minProperties": 5, "propertyNames": {"pattern": "^x-[a-z]+$"}}"#,
        r#"{"properties": {"a": {}, "b": {}}, "dependentRequired": {"a": ["c"]}, "not": {"required": ["b"]}}"#,
        r##"{"anyOf": [{"type": "array", "minItems": 3, "items": {"$ref": "#"}}, {"type": "null"}]}"##,
        r#"{"if": {"required": ["a"]}, "then": {"required": ["b"]}, "else": {"required": ["c"]}}"#,
    ];
    for schema in schemas {
        for options in
            [&[][..], &["--preset", "spec"], &["--layout", "4"], &["--layout", "compact"]]
        {
            assert_valid(&serde_json::from_str(schema).unwrap(), options);
        }
    }
}

#[test]
fn samples_of_regexes_match_and_are_printable() {
    let patterns = [
        r"[\w.%+-]+@[\w-]+\.[a-z]{2,}",
        r"[0-9a-f]{32}",
        r"(?s).{50,60}",
        r"(a|b)*a(a|b){8}",
        r"\p{Greek}+( \p{Greek}+)*",
        r"\$\d{1,3}(,\d{3})*\.\d\d",
        r"[^,]+,[^,]+,[^,]+",
    ];
    for pattern in patterns {
        let regex = Regex::new(&format!("^(?:{pattern})$")).unwrap();
        for sample in samples(pattern, &["--kind", "regex"]) {
            assert!(
                regex.is_match(&sample) && !sample.contains(char::is_control),
                "{pattern}: {sample:?}"
            );
        }
    }
}

#[test]
fn samples_of_grammars_and_requests_pass_and_vary() {
    let mut cases = vec![
        ("sums.gbnf", vec!["--kind", "gbnf"]),
        ("card.ebnf", vec!["--kind", "ebnf"]),
        ("query.lark", vec!["--kind", "lark"]),
    ];
    let request =
        |format| ("weather.request.json", vec!["--kind", "request", "--tool-format", format]);
    cases.extend(maskwright::ToolFormat::names().map(request));
    for (name, options) in cases {
        let samples = samples(&file(name), &options);
        assert!(HashSet::<&String>::from_iter(&samples).len() > COUNT / 2, "{samples:?}");
        if name.ends_with(".json") {
            assert!(samples.iter().any(|sample| sample.contains("get_weather")), "{samples:?}");
        }
        for sample in samples {
            let arguments = [&["check", name, "-", "--exact"], &options[..]].concat();
            let report = report(&in_crate("tests/files"), &arguments, &sample);
            assert_eq!(report["status"], "ok", "{sample}: {report}");
        }
    }
}

#[test]
fn nested_calls_end_in_every_format() {
    let arguments = json!({"required": ["tags", "address"], "properties": {
        "tags": {"type": "array", "minItems": 1, "items": {"enum": ["new", 7, null]}},
        "address": {"required": ["zip"], "properties": {"zip": {"type": "integer"}}},
    }});
    let tool = json!({"type": "function", "function": {"name": "ship", "parameters": arguments}});
    let request = json!({"tools": [tool], "tool_choice": "required"}).to_string();
    for format in maskwright::ToolFormat::names() {
        let arguments = ["sample", "-", "--kind", "request", "--tool-format", format, "-n", "2"];
        let report = report(&in_crate("tests/files"), &arguments, &request);
        for sample in [0, 1].map(|index| report["samples"][index].as_str().unwrap_or_default()) {
            assert!((1..20).contains(&sample.matches("address").count()), "{format}: {report}");
        }
    }
}

#[test]
fn optional_keys_and_lengths_vary_with_the_seed() {
    let draw = |seed| samples(&file("customer.json"), &["--ref", "address.json", "--seed", seed]);
    assert_eq!(draw("1"), draw("1"));
    assert_ne!(draw("1"), draw("2"));
    let documents =
        draw("1").into_iter().map(|sample| serde_json::from_str::<Value>(&sample).unwrap());
    let lengths = HashSet::<_>::from_iter(documents.map(|it| it["tags"].as_array().map(Vec::len)));
    assert!(lengths.contains(&None) && lengths.len() >= 3, "{lengths:?}");
}

#[test]
fn a_value_suits_its_key() {
    let cases = [
        ("name", "string", r"[A-Z]\w+ [A-Z][\w']+"),
        ("email", "string", r"\w+\.\w+@example\.com"),
        ("homeCity", "string", r"[A-Z][\w' ]+"),
        ("street_address", "string", r"\d+ [A-Z][\w' ]+"),
        ("country_code", "string", r"[A-Z]{2}"),
        ("time_zone", "string", r"\w+/.+"),
        ("phone_numbers", "string", r"\d{3}-555-01\d\d"),
        ("guid", "string", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
        ("created_at", "string", r"20\d\d-\d\d-\d\dT\d\d:\d\d:00Z"),
        ("updated_at", "string", r"20\d\d-\d\d-\d\dT\d\d:\d\d:00Z"),
        ("price", "number", r"\d{1,3}(\.\d\d?)?"),
        ("age", "integer", r"[1-8]\d"),
    ];
    let properties = cases.map(|(key, kind, _)| (key.into(), json!({"type": kind})));
    let schema =
        json!({"properties": Map::from_iter(properties), "required": cases.map(|it| it.0)});
    for sample in samples(&schema.to_string(), &[]) {
        let record: Value = serde_json::from_str(&sample).unwrap();
        let text = |key: &str| record[key].as_str().map_or(record[key].to_string(), String::from);
        for (key, _, pattern) in cases {
            assert!(Regex::new(&format!("^{pattern}$")).unwrap().is_match(&text(key)), "{sample}");
        }
        let login = text("name").to_lowercase().replace(' ', ".").replace('\'', "");
        assert_eq!(text("email"), login + "@example.com");
        assert!(text("created_at") < text("updated_at"), "{sample}");
    }
}

#[test]
fn words_stand_on_both_sides_of_an_escape() {
    for sample in samples(r#"{"type": "string", "pattern": "^.+\\\\.+$"}"#, &[]) {
        let text: String = serde_json::from_str(&sample).unwrap();
        assert!(
            text.split('\\').all(|word| word.len() > 2 && word.chars().all(char::is_alphabetic)),
            "{sample}"
        );
    }
}

#[test]
fn a_text_too_long_to_write_is_an_error() {
    let schema = r#"{"type": "string", "minLength": 1000000000}"#;
    assert_eq!(report(&in_crate("tests/files"), &["sample", "-"], schema)["status"], "error");
}
