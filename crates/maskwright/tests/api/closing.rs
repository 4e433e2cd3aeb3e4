//! Which keys the default preset leaves out.

use maskwright::{CompileError, JsonOptions};

use crate::support::*;

/// `left_out` are valid texts that only closing rejects.
#[track_caller]
fn check_closed(schema: &str, kept: &[&str], left_out: &[&str], invalid: &[&str]) {
    check(schema, &JsonOptions::default(), kept, &[left_out, invalid].concat());
    check(schema, &JsonOptions::spec(), &[kept, left_out].concat(), invalid);
}

#[test]
fn closing_comes_after_merging() {
    let schema = r##"{
        "allOf": [{"$ref": "#/$defs/a"}, {"properties": {"b": {}}}],
        "$defs": {"a": {"properties": {"a": {}}}}
    }"##;
    check_closed(schema, &[r#"{"a":1,"b":1}"#], &[r#"{"a":1,"x":1}"#], &[]);
}

#[test]
fn required_dependencies_and_patterns_declare_keys() {
    let schema = r#"{
        "properties": {"a": {}},
        "required": ["r"],
        "dependentRequired": {"d": ["e"]},
        "patternProperties": {"^p": {}}
    }"#;
    let kept = [r#"{"r":1,"d":1,"e":1}"#, r#"{"a":1,"r":1,"p7":1}"#];
    check_closed(schema, &kept, &[r#"{"r":1,"x":1}"#], &[r#"{"r":1,"d":1}"#]);
}

#[test]
fn only_compatible_branches_share_their_keys() {
    let compatible = r#"{"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}"#;
    check_closed(compatible, &[r#"{"a":1,"b":1}"#], &[r#"{"x":1}"#], &[]);
    let tagged = r#"{"anyOf": [
        {"properties": {"tag": {"const": 1}, "a": {}}, "required": ["tag"]},
        {"properties": {"tag": {"const": 2}, "b": {}}, "required": ["tag"]}
    ]}"#;
    check_closed(tagged, &[r#"{"tag":1,"a":1}"#], &[r#"{"tag":1,"b":1}"#], &[]);
}

#[test]
fn closing_does_not_change_what_one_of_means() {
    let schema = r#"{"oneOf": [
        {"properties": {"a": {"type": "integer"}}},
        {"properties": {"b": {"type": "integer"}}}
    ]}"#;
    check_closed(schema, &[r#"{"a":1,"b":null}"#], &[], &[r#"{"a":1}"#, "{}"]);
}

#[test]
fn not_and_if_alone_close_nothing() {
    for schema in [
        r#"{"not": {"properties": {"a": {"const": 2}}}}"#,
        r#"{"if": {"properties": {"a": {"const": 1}}}, "else": false}"#,
        r#"{"not": {"not": {"properties": {"a": {"const": 1}}}}}"#,
    ] {
        check_closed(schema, &[r#"{"a":1,"x":1}"#], &[], &[r#"{"a":2,"x":1}"#]);
    }
}

#[test]
fn an_object_stays_open_where_its_author_asks() {
    for schema in [
        r#"{"type": "object"}"#,
        r#"{"required": ["a"]}"#,
        r#"{"properties": {}}"#,
        r#"{"properties": {"a": {}}, "additionalProperties": true}"#,
        r#"{"properties": {"a": {}}, "additionalProperties": {}}"#,
        r#"{"properties": {"a": {}}, "unevaluatedProperties": true}"#,
        r#"{"properties": {"a": {}}, "unevaluatedProperties": {"type": "integer"}}"#,
        r#"{"properties": {"a": {}}, "propertyNames": {"maxLength": 1}}"#,
    ] {
        check_closed(schema, &[r#"{"a":1,"x":1}"#], &[], &[]);
    }
}

#[test]
fn closing_never_leaves_nothing() {
    let (with_b, with_x) = (r#"{"a":1,"b":1}"#, r#"{"a":1,"x":1}"#);
    let roomy = r#"{"properties": {"a": {}, "b": {}}, "minProperties": 2}"#;
    check_closed(roomy, &[with_b], &[with_x], &[]);
    check_closed(r#"{"properties": {"a": {}}, "minProperties": 2}"#, &[with_x], &[], &["{}"]);
    let negated = r#"{"properties": {"a": {}}, "not": {"properties": {"b": {"type": "null"}}}}"#;
    check_closed(negated, &[with_b], &[r#"{"b":1,"x":1}"#], &[with_x]);
    let unique = r#"{"items": {"type": "object", "properties": {"a": false}}, "uniqueItems": true, "minItems": 2}"#;
    check_closed(unique, &[r#"[{},{"x":1}]"#], &[], &["[{},{}]"]);
}

#[test]
fn closing_never_leaves_only_endless_texts() {
    let own = r##"{"type": "object", "properties": {"a": {"$ref": "#"}}, "minProperties": 1}"##;
    check_closed(own, &[r#"{"b":0}"#, r#"{"a":{"b":0}}"#], &[], &["{}"]);
    let through_an_array = r##"{
        "type": "object",
        "properties": {"a": {"type": "array", "items": {"$ref": "#"}, "minItems": 1}},
        "not": {"properties": {"a": false, "b": false}}
    }"##;
    check_closed(through_an_array, &[r#"{"a":[{"b":0}]}"#], &[r#"{"b":0,"x":0}"#], &["{}"]);
    let with_a_way_out =
        r##"{"type": ["object", "null"], "properties": {"a": {"$ref": "#"}}, "minProperties": 1}"##;
    check_closed(with_a_way_out, &[r#"{"a":null}"#], &[r#"{"b":0}"#], &["{}"]);
}

#[test]
fn closing_never_leaves_a_unique_array_to_live_on_its_own_values() {
    let schema = r##"{"type": "object", "minProperties": 1, "properties": {"a": {
        "type": "array", "uniqueItems": true, "minItems": 2,
        "items": {"anyOf": [{"$ref": "#"}, {"const": 0}]}}}}"##;
    check_closed(schema, &[r#"{"a": [0, {"x": 1}]}"#], &[], &[r#"{"a": [0, 0]}"#]);
}

#[test]
fn an_object_with_no_possible_size_is_unsatisfiable() {
    for options in presets() {
        let error =
            refusal(r#"{"type": "object", "minProperties": 2, "maxProperties": 1}"#, &options);
        assert!(matches!(error, CompileError::Unsatisfiable { .. }), "{error}");
    }
}

#[test]
fn equal_constraints_keep_their_own_openness() {
    let schema = r#"{"prefixItems": [
        {"properties": {"a": {}}},
        {"properties": {"a": {}}, "additionalProperties": true}
    ]}"#;
    check_closed(schema, &[r#"[{},{"x":1}]"#], &[r#"[{"x":1},{}]"#], &[]);
}
