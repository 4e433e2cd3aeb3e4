//! Arguments in the `qwen_xml` style.

use maskwright::{Constraint, GrammarChecker, JsonOptions};

use super::{check, check_error};
use crate::support::tag_with_format;

fn arguments(schema: &str, any_order: bool) -> Constraint {
    let format =
        format!(r#"{{"json_schema": {schema}, "style": "qwen_xml", "any_order": {any_order}}}"#);
    tag_with_format(&format)
}

/// Spells `a=1 b=2` as parameters.
fn spelled(pairs: &str) -> String {
    let pairs = pairs.split(' ').filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| format!("<parameter={key}>\n{value}\n</parameter>\n")).collect()
}

#[track_caller]
fn check_pairs(constraint: &Constraint, accept: &[&str], reject: &[&str]) {
    accept.iter().for_each(|pairs| check(constraint, &[&spelled(pairs)], &[]));
    reject.iter().for_each(|pairs| check(constraint, &[], &[&spelled(pairs)]));
}

#[track_caller]
fn check_values(schema: &str, accept: &[&str], reject: &[&str]) {
    let constraint = arguments(&format!(r#"{{"properties": {{"v": {schema}}}}}"#), false);
    let wrapped = |value| format!("<parameter=v>{value}</parameter>");
    accept.iter().for_each(|value| check(&constraint, &[&wrapped(value)], &[]));
    reject.iter().for_each(|value| check(&constraint, &[], &[&wrapped(value)]));
}

#[test]
fn strings_are_raw_text() {
    check_values(r#"{"type": "string"}"#, &["", "\na \"b\" <c>\\\n"], &["a</parameter>b"]);
    let listed = r#"{"enum": ["a\"b", "\nc"]}"#;
    check_values(listed, &["a\"b", "\na\"b\n", "\n\nc\n"], &["\nc", " a\"b"]);
    let short = r#"{"type": "string", "minLength": 2, "maxLength": 20}"#;
    check_values(short, &["ab", "\néé\n", "\n\n\n\n"], &["a", "\na\n", "\na", "a</parameter>"]);
    check_values(r#"{"type": "string", "format": "date"}"#, &["2024-02-29"], &["2023-02-29"]);
    check_values(r#"{"type": "string", "not": {"const": "a"}}"#, &["ab", "\n\n"], &["a", "\na\n"]);
}

#[test]
fn other_values_are_json() {
    check_values(r#"{"type": "integer", "maximum": 9}"#, &["9", "\n-3\n"], &["10", "\"1\"", ""]);
    check_values(r#"{"enum": ["a", null, true]}"#, &["a", "null", "true"], &["\"a\"", "false"]);
    let tree = r##"{"type": "array", "items": {"anyOf": [{"type": "string"}, {"$ref": "#/properties/v"}]}}"##;
    check_values(tree, &[r#"["a", [["b"]]]"#], &["[a]", "[[1]]"]);
}

#[test]
fn keys_are_unique_and_the_required_ones_come() {
    let schema = r#"{"properties": {"b": {}, "a": {}, "c": {}}, "required": ["a"]}"#;
    let broken = ["", "b=1", "a=1 a=1", "a=1 d=1"];
    check_pairs(&arguments(schema, true), &["a=1", "c=1 a=1 b=1"], &broken);
    check_pairs(&arguments(schema, false), &["a=1 c=1", "b=1 a=1"], &["a=1 b=1", "b=1 c=1"]);
}

#[test]
fn many_parameters_come_in_any_order() {
    let properties: Vec<_> = (0..300).rev().map(|n| format!(r#""p{n}": {{}}"#)).collect();
    let schema = format!(r#"{{"properties": {{{}}}, "required": ["p7"]}}"#, properties.join(","));
    check_pairs(&arguments(&schema, true), &["p0=1 p7=1 p299=1"], &["p7=1 p7=1", "p8=1"]);
}

#[test]
fn conditions_across_keys_hold() {
    for any_order in [false, true] {
        let keys = r#""properties": {"a": {}, "b": {}, "c": {}}"#;
        let schema = format!(
            r#"{{{keys}, "dependentRequired": {{"a": ["c"]}}, "minProperties": 1, "maxProperties": 2}}"#
        );
        let broken = ["", "a=1", "a=1 b=1 c=1"];
        check_pairs(&arguments(&schema, any_order), &["a=1 c=1", "b=1"], &broken);
        let branch = |kind, value| {
            format!(
                r#"{{"properties": {{"k": {{"const": "{kind}"}}, "v": {{"type": "{value}"}}}}, "required": ["k"]}}"#
            )
        };
        let schema =
            format!(r#"{{"oneOf": [{}, {}]}}"#, branch("n", "number"), branch("b", "boolean"));
        check_pairs(&arguments(&schema, any_order), &["k=n v=1", "k=b v=true"], &["k=b v=1"]);
    }
}

#[test]
fn undeclared_keys_are_unique() {
    check_pairs(&arguments("true", false), &["", "x=1", "x=1 y=2 z=3"], &["x=1 x=2"]);
    check_pairs(&arguments(r#"{"minProperties": 2}"#, false), &["x=1 y=1"], &["x=1"]);
    let schema =
        r#"{"properties": {"a": {"type": "null"}}, "additionalProperties": {"type": "integer"}}"#;
    let broken = ["a=1", "b=null", "a=null a=null"];
    check_pairs(&arguments(schema, true), &["ab=1 a=null c=2"], &broken);
}

#[test]
fn what_cannot_be_written_is_refused() {
    for (schema, pointer) in [
        (r#"{"type": "object", "required": ["a>b"]}"#, ""),
        (
            r#"{"type": "object", "properties": {"a": {"const": "</parameter>"}}, "required": ["a"]}"#,
            "/properties/a/const",
        ),
    ] {
        let outcome = GrammarChecker::new().check(&arguments(schema, false));
        check_error(outcome, &format!("/format/json_schema{pointer}"), &["qwen_xml cannot write"]);
    }
    let optional = arguments(r#"{"properties": {"a>b": {}, "c": {}}}"#, false);
    let warnings = GrammarChecker::new().warnings(&optional).unwrap();
    assert!(matches!(&warnings[..], [only] if only.to_string().contains("a>b")), "{warnings:?}");
    check_pairs(&optional, &["c=1"], &["a>b=1"]);
}

#[test]
fn the_older_type_means_the_same() {
    let tag = r#"{"format": {"type": "qwen_xml_parameter", "json_schema": {"required": ["a"]}}}"#;
    check_pairs(&Constraint::structural_tag(tag, &JsonOptions::default()), &["a=1"], &[""]);
}
