//! The three orders of keys.

use maskwright::{JsonOptions, PropertyOrder};

use crate::support::*;

/// Each case is a string of one-letter keys, in the order of the output.
#[track_caller]
fn check_order(schema: &str, order: PropertyOrder, accepted: &[&str], rejected: &[&str]) {
    let options = JsonOptions::default().property_order(order);
    let object = |keys: &str| {
        format!("{{{}}}", Vec::from_iter(keys.chars().map(|key| format!("\"{key}\":1"))).join(","))
    };
    accepted.iter().for_each(|keys| check(schema, &options, &[&object(keys)], &[]));
    rejected.iter().for_each(|keys| check(schema, &options, &[], &[&object(keys)]));
}

const MIXED: &str =
    r#"{"properties": {"d": {}, "c": {}, "b": {}, "a": {}}, "required": ["a", "c"]}"#;

#[test]
fn a_key_waits_for_the_required_keys_before_it() {
    let rejected = ["ac", "bca", "c", "cca", "dcad"];
    check_order(MIXED, PropertyOrder::AfterRequired, &["dcba", "ca", "cabd"], &rejected);
}

#[test]
fn declared_order_loses_a_skipped_key() {
    let rejected = ["cab", "cda", "ac", "da"];
    check_order(MIXED, PropertyOrder::Declared, &["dcba", "ca", "cba"], &rejected);
}

#[test]
fn any_order_still_wants_required_and_unique_keys() {
    check_order(MIXED, PropertyOrder::Any, &["abcd", "ac", "bdca"], &["abd", "aca"]);
}

#[test]
fn merged_keys_follow_the_text_with_references_in_place() {
    let schema = r##"{
        "$defs": {"last": {"properties": {"a": {}, "c": {}}}, "first": {"properties": {"c": {}}}},
        "$ref": "#/$defs/first",
        "properties": {"b": {}},
        "allOf": [{"$ref": "#/$defs/last"}],
        "required": ["a", "b", "c"]
    }"##;
    for order in [PropertyOrder::AfterRequired, PropertyOrder::Declared] {
        check_order(schema, order, &["cba"], &["abc", "bca", "cab"]);
    }
}

#[test]
fn a_key_outside_properties_goes_by_its_first_mention() {
    let schema = r#"{
        "if": {"properties": {"t": {"const": 1}}, "required": ["t"]},
        "then": {"properties": {"v": {}}, "required": ["v", "w"]}
    }"#;
    for order in [PropertyOrder::AfterRequired, PropertyOrder::Declared] {
        check_order(schema, order, &["tvw"], &["t", "twv"]);
    }
}

#[test]
fn undeclared_keys_come_after_the_required_ones() {
    let schema =
        r#"{"properties": {"a": {}, "b": {}}, "required": ["a"], "additionalProperties": true}"#;
    check_order(schema, PropertyOrder::AfterRequired, &["axb", "abyx"], &["xa", "axx"]);
    check_order(schema, PropertyOrder::Declared, &["abx", "ayx"], &["xa", "axb"]);
}

#[test]
fn a_key_that_only_a_dependency_requires_holds_none_back() {
    let schema = r#"{"properties": {"a": {}, "b": {}}, "dependentRequired": {"b": ["a"]}}"#;
    check_order(schema, PropertyOrder::AfterRequired, &["ab", "ba", "a"], &["b"]);
    check_order(schema, PropertyOrder::Declared, &["ab", "a"], &["b", "ba"]);
}
