//! Each refusal has a type and a place, and the checker gives the same one.

use maskwright::{CompileError, GrammarChecker, JsonOptions};

use crate::support::*;

#[track_caller]
fn check_refusals(is_expected: fn(&CompileError) -> bool, cases: &[(&str, &str)]) {
    let checker = GrammarChecker::new();
    for &(schema, pointer) in cases {
        for options in presets() {
            let error = refusal(schema, &options);
            assert!(is_expected(&error), "{schema}: {error}");
            assert_eq!(error.location().unwrap().pointer, pointer, "{schema}: {error}");
            assert_eq!(checker.check_json_schema(schema, &options), Err(error));
        }
    }
}

#[test]
fn malformed_json_has_a_line_and_a_column() {
    for (schema, place) in [
        ("", (1, 1)),
        ("{'type': 'null'}", (1, 2)),
        ("{\r\n  \"type\": None\r\n}", (2, 11)),
        ("{}\n{}", (2, 1)),
    ] {
        let error = refusal(schema, &JsonOptions::default());
        let is_there =
            matches!(error, CompileError::Syntax { line, column, .. } if (line, column) == place);
        assert!(is_there, "{schema}: {error}");
    }
}

#[test]
fn harmless_sloppiness_is_read() {
    let options = JsonOptions::default();
    for schema in [
        "\u{feff}{\r\n\t\"type\": \"null\"\r\n}\r\n",
        r#"{"type": "null", "type": "null"}"#,
        r#"{"type": ["null", "null"], "required": ["a", "a"], "description": 7}"#,
        r#"{"type": "null", "$defs": {"unused": {"type": "whole"}}}"#,
    ] {
        check(schema, &options, &["null"], &["1"]);
        assert_eq!(GrammarChecker::new().check_json_schema(schema, &options), Ok(()));
    }
}

#[test]
fn a_wrong_value_is_invalid() {
    check_refusals(
        |error| matches!(error, CompileError::Invalid { .. }),
        &[
            (r#""{}""#, ""),
            (r#"{"type": ["null", "whole"]}"#, "/type/1"),
            (r#"{"type": "null", "type": "string"}"#, "/type"),
            (r#"{"properties": {"a/b~": "string"}}"#, "/properties/a~1b~0"),
            (r#"{"properties": {"a": {"required": 1}}}"#, "/properties/a/required"),
            (r#"{"minLength": -1}"#, "/minLength"),
            (r#"{"maxItems": 1.5}"#, "/maxItems"),
            (r#"{"minimum": "one"}"#, "/minimum"),
            (r#"{"multipleOf": 0}"#, "/multipleOf"),
            (r#"{"enum": "a"}"#, "/enum"),
            (r#"{"anyOf": []}"#, "/anyOf"),
            (r#"{"pattern": "("}"#, "/pattern"),
            (r#"{"patternProperties": {"[": {"type": "null"}}}"#, "/patternProperties/["),
            (r##"{"allOf": [{"$ref": "#"}]}"##, "/allOf/0/$ref"),
        ],
    );
}

#[test]
fn a_reference_to_nothing_dangles() {
    check_refusals(
        |error| matches!(error, CompileError::DanglingReference { .. }),
        &[
            (r##"{"items": {"$ref": "#/$defs/gone"}}"##, "/items/$ref"),
            (r##"{"$dynamicRef": "#gone"}"##, "/$dynamicRef"),
            (r#"{"$ref": "gone.json"}"#, "/$ref"),
        ],
    );
}

#[test]
fn an_unsatisfiable_schema_points_at_its_cause() {
    check_refusals(
        |error| matches!(error, CompileError::Unsatisfiable { .. }),
        &[
            ("false", ""),
            (r#"{"enum": []}"#, ""),
            (r#"{"type": "string", "pattern": "^(ab)+$", "minLength": 3, "maxLength": 3}"#, ""),
            (r##"{"type": "array", "minItems": 1, "items": {"$ref": "#"}}"##, "/items/$ref"),
            (
                r#"{"type": "array", "items": {"type": "boolean"}, "uniqueItems": true, "minItems": 3}"#,
                "",
            ),
            (
                r#"{"type": "object", "required": ["a"],
                    "properties": {"a": {"type": "integer", "minimum": 0.1, "maximum": 0.9}}}"#,
                "/properties/a",
            ),
        ],
    );
}

#[test]
fn what_cannot_be_enforced_comes_with_a_hint() {
    check_refusals(
        |error| matches!(error, CompileError::Unsupported { hint, .. } if !hint.is_empty()),
        &[
            (r#"{"$schema": "http://json-schema.org/draft-03/schema#"}"#, "/$schema"),
            (r#"{"not": {"format": "email"}}"#, "/not/format"),
            (r#"{"if": {"items": {"format": "time"}}, "then": false}"#, "/if/items/format"),
            (r#"{"not": {"uniqueItems": true}, "maxItems": 3}"#, ""),
            (
                r#"{"prefixItems": [{"enum": [1, 2]}, {"const": 1}], "minItems": 2, "uniqueItems": true}"#,
                "",
            ),
        ],
    );
}

#[test]
fn patterns_of_other_dialects_are_read_only_where_they_are_plain() {
    let schema = |pattern: &str| serde_json::json!({"pattern": pattern}).to_string();
    for (pattern, matching, other) in [
        (r"^\_\@$", "_@", "_"),
        ("^a]{}$", "a]{}", "a"),
        (r"^[\w-.]+$", "a-.", "a,"),
        ("^(?P<name>a)$", "a", "b"),
        ("(?is)^a.$", r"A\n", "B"),
        ("^(?i:a)b$", "Ab", "AB"),
        (r"(?<!a)\b\p{Lu}(?=\d)", "- É1 B2", "aB2"),
    ] {
        let [matching, other] = [matching, other].map(|text| format!("\"{text}\""));
        check(&schema(pattern), &JsonOptions::default(), &[&matching], &[&other]);
    }
    let deep = "(".repeat(65) + &")".repeat(65);
    let escapes = [r"(a)\1", r"(?<n>a)\k<n>", r"\Aa", r"a\Z", r"a\z", r"\h", r"\07", r"\p{Gone}"];
    let others = ["[[:alpha:]]", "a{,2}", "a++", "(?>a)", "(?#a)", "a(?i)b", &deep];
    for pattern in escapes.into_iter().chain(others) {
        let is_unsupported = |error: &_| matches!(error, CompileError::Unsupported { .. });
        check_refusals(is_unsupported, &[(&schema(pattern), "/pattern")]);
    }
}
