//! Each way in which the presets differ, as an option of its own, and what they share.

use maskwright::{Escapes, JsonOptions, Numbers, PropertyOrder, Whitespace};

use crate::support::*;

/// `extra` passes under `spec()`, and under `default()` once `widen` has changed one option.
#[track_caller]
fn check_row(widen: fn(JsonOptions) -> JsonOptions, schema: &str, common: &[&str], extra: &[&str]) {
    check(schema, &JsonOptions::default(), common, extra);
    for options in [JsonOptions::spec(), widen(JsonOptions::default())] {
        check(schema, &options, &[common, extra].concat(), &[]);
    }
}

#[test]
fn property_order() {
    check_row(
        |options| options.property_order(PropertyOrder::Any),
        r#"{"properties": {"reasoning": {}, "answer": {}}, "required": ["answer", "reasoning"]}"#,
        &[r#"{"reasoning":1,"answer":2}"#],
        &[r#"{"answer":2,"reasoning":1}"#],
    );
}

#[test]
fn undeclared_keys() {
    let widen = |options: JsonOptions| options.undeclared_keys(true);
    check_row(widen, r#"{"properties": {"a": {}}}"#, &[r#"{"a":1}"#], &[r#"{"b":1}"#]);
}

#[test]
fn whitespace() {
    let padded = |depth, blanks| "[".repeat(depth) + &" ".repeat(blanks) + &"]".repeat(depth);
    check_row(
        |options| options.whitespace(Whitespace::Any),
        "{}",
        &["[1,2]", "[1, 2]", "{\r\n\t\"a\" : 1\r\n}", &padded(1, 32), &padded(10, 104)],
        &[&padded(1, 33), &padded(10, 105), &(" ".repeat(25) + "1")],
    );
}

#[test]
fn numbers() {
    let widen = |options: JsonOptions| options.numbers(Numbers::Any);
    let (least, greatest) = (i128::MIN.to_string(), f64::MAX.to_string());
    let integers = ["0", "-7", &least, &greatest];
    check_row(widen, r#"{"type": "integer"}"#, &integers, &["1.0", "1e2", "-0", &"9".repeat(309)]);
    let decimals = |count| format!("0.{}", "1".repeat(count));
    let floats = ["1.5e10", "1e-07", "5e-324", "1.7976931348623157e308", &decimals(340)];
    check_row(widen, r#"{"type": "number"}"#, &floats, &["2e308", &decimals(341)]);
    let below_one = r#"{"exclusiveMaximum": 1}"#;
    check_row(widen, below_one, &["0.9999999999999999"], &["5e-1", "0.99999999999999999999"]);
    check_row(widen, r#"{"minimum": 1e400}"#, &[&format!("1{}", "0".repeat(400))], &["1e500"]);
}

#[test]
fn escapes() {
    check_row(
        |options| options.escapes(Escapes::Any),
        r#"{"properties": {"é": {"enum": ["a/\n"]}, "free": {"type": "string"}}}"#,
        &[r#"{"é":"a/\n"}"#, r#"{"free":"\u0061\/\ud83e\udd80"}"#],
        &[r#"{"\u00e9":"a/\n"}"#, r#"{"é":"a\/\n"}"#, r#"{"é":"a/\u000A"}"#],
    );
}

#[test]
fn openapi() {
    let on = [JsonOptions::default(), JsonOptions::spec().openapi(true)];
    for (schema, only_on, only_off) in [
        (r#"{"type": "string", "nullable": true}"#, &["null"][..], &[][..]),
        (r#"{"type": "string", "enum": ["a"], "nullable": true}"#, &["null"], &[]),
        (r#"{"format": "int32"}"#, &[], &["2147483648"]),
        (r#"{"format": "int64"}"#, &[], &["-9223372036854775809"]),
        (r#"{"format": "byte"}"#, &[], &[r#""abc""#]),
    ] {
        on.iter().for_each(|options| check(schema, options, only_on, only_off));
        check(schema, &JsonOptions::spec(), only_off, only_on);
    }
    check(r#"{"enum": [1], "nullable": true}"#, &JsonOptions::default(), &["1"], &["null"]);
}

#[test]
fn both_presets_read_values_and_not_spellings() {
    for options in &presets() {
        check("{}", options, &[r#"{"a":1,"\u0062":1}"#], &[r#"{"a":1,"\u0061":1}"#]);
        check("{}", options, &[], &[r#""\ud83e""#, r#""\udd80\ud83e""#]);
        check(r#"{"maxLength": 1}"#, options, &[r#""\ud83e\udd80""#], &[r#""e\u0301""#]);
        check(r#"{"multipleOf": 0.1}"#, options, &["0.3"], &["0.30000000000000004"]);
        let exact = r#"{"maximum": 9007199254740992}"#;
        check(exact, options, &["9007199254740992"], &["9007199254740993"]);
        let repeats = ["[1,1.0]", r#"[{"a":1,"b":2},{"b":2,"a":1}]"#];
        check(r#"{"uniqueItems": true}"#, options, &[r#"[1,"1",true]"#], &repeats);
    }
}

#[test]
fn only_known_formats_and_keywords_constrain() {
    for options in &presets() {
        check(r#"{"format": "date"}"#, options, &[r#""2024-02-29""#, "1"], &[r#""2023-02-29""#]);
        let notes = r#"{"format": "colour", "x-max": 0, "contentMediaType": "application/json"}"#;
        check(notes, options, &[r#""{""#], &[]);
    }
}

#[test]
fn a_subset_format_is_narrowed_on_both_sides_of_one_of() {
    let schema = r#"{"oneOf": [{"format": "time"}, {"type": "string", "pattern": "^1"}]}"#;
    let doubtful = r#""15:59:60-08:00""#;
    let (valid, both) = ([r#""23:59:60Z""#, r#""1 pm""#], r#""12:00:00Z""#);
    check(schema, &JsonOptions::spec(), &valid, &[both, doubtful]);
}

#[test]
fn a_pattern_with_few_matches_gives_fixed_keys() {
    let schema = |pattern| {
        format!(
            r#"{{"patternProperties": {{"{pattern}": {{"const": 1}}}}, "additionalProperties": false}}"#
        )
    };
    let (usual, escaped) = (r#"{"a":1}"#, r#"{"\u0061":1}"#);
    check(&schema("^[a-z0-5]$"), &JsonOptions::default(), &[usual], &[escaped]);
    check(&schema("^[a-z0-6]$"), &JsonOptions::default(), &[usual, escaped], &[]);
}

#[test]
fn a_fraction_of_a_second_has_at_most_nine_digits() {
    let time = |digits: usize| format!(r#""10:00:00.{}Z""#, "1".repeat(digits));
    for (schema, around) in [
        (r#"{"format": "time"}"#, "T"),
        (r#"{"oneOf": [{"format": "time"}, {"maxLength": 3}]}"#, "T"),
        (r#"{"propertyNames": {"format": "time"}}"#, "{T:1}"),
    ] {
        let [nine, ten] = [9, 10].map(|digits| around.replace('T', &time(digits)));
        check(schema, &JsonOptions::default(), &[&nine], &[&ten]);
        check(schema, &JsonOptions::spec(), &[&nine, &ten], &[]);
    }
    let [nine, ten] = [9, 10].map(|digits| time(digits).replacen('"', "\"2024-03-01T", 1));
    check(r#"{"format": "date-time"}"#, &JsonOptions::default(), &[&nine], &[&ten]);
    // A long fraction is still a time, so it matches both branches.
    let either = r#"{"oneOf": [{"format": "time"}, {"type": "string"}]}"#;
    check(either, &JsonOptions::default(), &[r#""0.1234567890""#], &[&time(10)]);
    // The bound gives way where the schema needs more.
    let twelve = r#"{"format": "time", "pattern": "[.].{12}Z"}"#;
    check(twelve, &JsonOptions::default(), &[&time(12)], &[]);
}
