//! What each draft of JSON Schema means, in cases model-written from the specifications.

use maskwright::JsonOptions;

use crate::support::*;

const DRAFT_4: &str = "http://json-schema.org/draft-04/schema#";
const DRAFT_6: &str = "http://json-schema.org/draft-06/schema#";
const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
const DRAFT_2019: &str = "https://json-schema.org/draft/2019-09/schema";
const DRAFT_2020: &str = "https://json-schema.org/draft/2020-12/schema";
const DRAFTS: [&str; 5] = [DRAFT_4, DRAFT_6, DRAFT_7, DRAFT_2019, DRAFT_2020];

#[track_caller]
fn check_in(draft: &str, members: &str, valid: &[&str], invalid: &[&str]) {
    check(&format!(r#"{{"$schema": "{draft}", {members}}}"#), &JsonOptions::spec(), valid, invalid);
}

#[test]
fn a_keyword_counts_from_the_draft_that_brought_it() {
    for (first, members, text) in [
        (DRAFT_6, r#""const": 1"#, "2"),
        (DRAFT_6, r#""contains": {"type": "null"}"#, "[1]"),
        (DRAFT_6, r#""propertyNames": {"maxLength": 1}"#, r#"{"ab":1}"#),
        (DRAFT_7, r#""if": {"minimum": 1}, "then": {"minimum": 5}"#, "2"),
        (DRAFT_2019, r#""dependentRequired": {"a": ["b"]}"#, r#"{"a":1}"#),
        (DRAFT_2019, r#""dependentSchemas": {"a": {"minProperties": 2}}"#, r#"{"a":1}"#),
        (DRAFT_2019, r#""contains": {}, "minContains": 2"#, "[1]"),
        (DRAFT_2019, r#""contains": {}, "maxContains": 1"#, "[1,2]"),
        (DRAFT_2019, r#""unevaluatedItems": false"#, "[1]"),
        (DRAFT_2019, r#""unevaluatedProperties": false"#, r#"{"a":1}"#),
        (DRAFT_2019, r##""definitions": {"a": {}}, "$ref": "#/definitions/a", "maximum": 1"##, "2"),
        (DRAFT_2020, r#""prefixItems": [{"type": "null"}]"#, "[1]"),
    ] {
        let (before, since) = DRAFTS.split_at(DRAFTS.iter().position(|&d| d == first).unwrap());
        before.iter().for_each(|draft| check_in(draft, members, &[text], &[]));
        since.iter().for_each(|draft| check_in(draft, members, &[], &[text]));
    }
}

#[test]
fn spellings_with_one_meaning_are_read_in_every_draft() {
    for draft in DRAFTS.into_iter().chain(["https://example.com/dialect"]) {
        let dependencies = r#""dependencies": {"a": ["b"], "c": false}"#;
        check_in(draft, dependencies, &[r#"{"a":1,"b":1}"#], &[r#"{"a":1}"#, r#"{"c":1}"#]);
        let tuple = r#""items": [{"type": "null"}], "additionalItems": false"#;
        check_in(draft, tuple, &["[]", "[null]"], &["[1]", "[null,1]"]);
        check_in(draft, r#""items": {}, "additionalItems": false"#, &["[1,2]"], &[]);
        let bounds = r#""minimum": 1, "exclusiveMinimum": true, "exclusiveMaximum": 3"#;
        check_in(draft, bounds, &["2"], &["1", "3"]);
    }
}

#[test]
fn a_zero_fraction_is_an_integer_from_draft_6() {
    check_in(DRAFT_4, r#""type": "integer""#, &["1"], &["1.0"]);
    check_in(DRAFT_6, r#""type": "integer""#, &["1", "1.0"], &["1.5"]);
    check_in(DRAFT_6, r#""maxItems": 1.0, "required": []"#, &["[1]"], &["[1,2]"]);
}

#[test]
fn a_subschema_may_name_its_own_draft() {
    let members = format!(
        r#""items": {{"$id": "urn:old", "$schema": "{DRAFT_6}", "if": true, "then": false}}"#
    );
    check_in(DRAFT_2020, &members, &["[1]"], &[]);
}

#[test]
fn draft_6_names_schemas_by_id() {
    let fragment = r##""items": {"$ref": "#a"}, "definitions": {"x": {"$id": "#a", "const": 1}}"##;
    check_in(DRAFT_6, fragment, &["[1]"], &["[2]"]);
    let nested = r##""$id": "https://example.com/root", "items": {"$ref": "folder/inner#a"},
        "definitions": {
            "decoy": {"enum": [{"$id": "folder/inner", "const": 2}]},
            "x": {"$id": "folder/inner", "definitions": {"y": {"$id": "#a", "const": 1}}}
        }"##;
    check_in(DRAFT_6, nested, &["[1]"], &["[2]"]);
}

#[test]
fn an_id_beside_a_reference_moves_the_base_from_2019() {
    let members = r#""$id": "https://example.com/a/", "allOf": [{"$id": "/b/", "$ref": "n"}],
        "definitions": {"a": {"$id": "n", "const": 1}, "b": {"$id": "/b/n", "const": 2}}"#;
    check_in(DRAFT_6, members, &["1"], &["2"]);
    check_in(DRAFT_2019, members, &["2"], &["1"]);
}

#[test]
fn draft_2019_counts_what_was_evaluated() {
    let tuples = r#""allOf": [{"items": [true]}], "anyOf": [true, {"items": [true, {"const": 2}]}],
        "unevaluatedItems": false"#;
    check_in(DRAFT_2019, tuples, &["[1]", "[1,2]"], &["[1,3]", "[1,2,3]"]);
    let rest =
        r#""allOf": [{"items": [true], "additionalItems": true}], "unevaluatedItems": false"#;
    check_in(DRAFT_2019, rest, &["[1,2]"], &[]);
    let idle = r#""additionalItems": true, "unevaluatedItems": false"#;
    check_in(DRAFT_2019, idle, &["[]"], &["[1]"]);
    let contains = r#""contains": {"const": 1}, "unevaluatedItems": false"#;
    check_in(DRAFT_2019, contains, &["1"], &["[1]"]);
    check_in(DRAFT_2020, contains, &["[1]"], &["[1,2]"]);
    let condition = r#""if": {"properties": {"a": {"const": 1}}}, "unevaluatedProperties": false"#;
    check_in(DRAFT_2019, condition, &[r#"{"a":1}"#], &[r#"{"a":2}"#]);
}

#[test]
fn a_recursive_reference_extends_only_between_two_anchors() {
    let short_lists = |outer: bool, inner: bool| {
        format!(
            r##""$id": "https://example.com/short", "$recursiveAnchor": {outer},
            "$ref": "list", "maxItems": 1, "$defs": {{"list": {{
                "$id": "list", "$recursiveAnchor": {inner},
                "type": "array", "items": {{"$recursiveRef": "#"}}
            }}}}"##
        )
    };
    let (long_outside, long_inside) = ("[[],[]]", "[[[],[]]]");
    check_in(DRAFT_2019, &short_lists(true, true), &["[[[]]]"], &[long_outside, long_inside]);
    for (outer, inner) in [(true, false), (false, true), (false, false)] {
        check_in(DRAFT_2019, &short_lists(outer, inner), &[long_inside], &[long_outside, "[1]"]);
    }
}

#[test]
fn a_recursive_reference_depends_on_the_path_to_it() {
    let members = r##""$id": "https://example.com/root",
        "items": [{"$ref": "short"}, {"$ref": "list"}],
        "$defs": {
            "short": {"$id": "short", "$recursiveAnchor": true, "$ref": "list", "maxItems": 1},
            "list": {"$id": "list", "$recursiveAnchor": true, "items": {"$recursiveRef": "#"}}
        }"##;
    check_in(DRAFT_2019, members, &["[[[1]],[[1,2]]]"], &["[[[1,2]],[]]"]);
}

#[test]
fn unevaluated_keys_see_through_a_recursive_reference() {
    let members = r##""$id": "https://example.com/named", "$recursiveAnchor": true,
        "$ref": "tree", "properties": {"name": true},
        "$defs": {"tree": {
            "$id": "tree", "$recursiveAnchor": true,
            "properties": {"child": {"$recursiveRef": "#", "unevaluatedProperties": false}}
        }}"##;
    let valid = [r#"{"x":1,"child":{"name":1,"child":{}}}"#];
    check_in(DRAFT_2019, members, &valid, &[r#"{"child":{"x":1}}"#]);
}

#[test]
fn each_dynamic_keyword_belongs_to_one_draft() {
    let recursive = r##""type": "array", "items": {"$recursiveRef": "#"}"##;
    check_in(DRAFT_2019, recursive, &["[[]]"], &["[1]"]);
    check_in(DRAFT_2020, recursive, &["[1]"], &[]);
    let dynamic = r##""type": "array", "items": {"$dynamicRef": "#"}"##;
    check_in(DRAFT_2019, dynamic, &["[1]"], &[]);
    check_in(DRAFT_2020, dynamic, &["[[]]"], &["[1]"]);
}
