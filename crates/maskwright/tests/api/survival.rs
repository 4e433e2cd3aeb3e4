//! Deep, wide and explosive input ends in a result or a named limit, on a small stack.

use maskwright::{Constraint, GrammarMatcher, Limit};

use crate::support::*;

fn on_a_small_stack(test: fn()) {
    on_a_stack_of(512 << 10, test);
}

/// Definitions in which `NEXT` refers to the next one. The last takes integers.
fn chain(link: &str, length: usize) -> String {
    let link = link.replace("NEXT", r##""$ref": "#/$defs/@+""##);
    let links = numbered(&format!(r#""@": {link}"#), length, ",");
    format!(r##"{{"$ref": "#/$defs/0", "$defs": {{{links}, "{length}": {{"type": "integer"}}}}}}"##)
}

/// An object schema with these members, in which `ALL` stands for [`numbered`] copies of `template`.
fn wide(members: &str, template: &str, count: usize) -> String {
    format!("{{{}}}", members.replace("ALL", &numbered(template, count, ",")))
}

#[track_caller]
fn takes(schema: &str, valid: &str, invalid: &str) {
    for options in presets() {
        let grammar = compile(schema, &options);
        for (text, verdict) in [(valid, true), (invalid, false)] {
            let mut matcher = GrammarMatcher::new(&grammar);
            assert_eq!(takes_bytes(&mut matcher, text), verdict, "{text:.200}\n{schema:.200}");
            assert!(!allowed(&mut matcher).is_empty());
        }
    }
}

#[track_caller]
fn is_past(expected: Limit, schema: &str) {
    refuses(expected, &json_schema(schema));
}

/// The compiler names the limit, and then still serves.
#[track_caller]
fn refuses(expected: Limit, constraint: &Constraint) {
    let limit = limit_in(COMPILER.compile(constraint));
    assert_eq!(limit, Some(expected), "{:.200}", format!("{constraint:?}"));
    takes(&format!(r#"{{"maximum": {}}}"#, COMPILER.metrics().grammars.misses), "0", "1000000");
}

#[test]
fn deep_schemas() {
    on_a_small_stack(|| {
        let (ones, nulls) = (nested("[", "1", "]", 990), nested("[", "null", "]", 990));
        let integer = r#"{"type": "integer"}"#;
        for open in [r#"{"items":"#, r#"{"contains":"#, r#"{"unevaluatedItems":"#] {
            takes(&nested(open, integer, "}", 990), &ones, &nulls);
        }
        takes(&format!(r#"{{"const": {ones}}}"#), &ones, &nulls);
        takes(&nested(r#"{"not":"#, integer, "}", 990), "1", "null");
        takes(&nested(r#"{"minimum": 1, "allOf": ["#, integer, "]}", 490), "1", "0");
        is_past(Limit::SourceNesting, &nested(r#"{"not":"#, "{}", "}", 100_000));
    });
}

#[test]
fn deep_regexes_grammars_and_tags() {
    on_a_small_stack(|| {
        let groups = nested("(", "[a]", ")", 100_000);
        for constraint in [
            Constraint::regex(&groups),
            gbnf(&format!("root ::= {groups}")),
            lark(&format!("start: {groups}")),
            tag_with_format(&nested(r#"{"type": "star", "content":"#, "{}", "}", 100_000)),
        ] {
            refuses(Limit::SourceNesting, &constraint);
        }
    });
}

#[test]
fn a_deep_schema_under_deep_parts() {
    on_a_small_stack(|| {
        let schema = nested(r#"{"anyOf": [{"type": "null"},"#, r#"{"const": 1}"#, "]}", 60);
        let schema = json_schema(&schema);
        let nested = (0..250).fold(schema, |part, _| Constraint::one_of([part]));
        let grammar = COMPILER.compile(&nested).unwrap();
        assert!(completes(&grammar, "1") && !completes(&grammar, "2"));
    });
}

#[test]
fn what_a_tag_copies_or_compares_is_counted() {
    let (text, end) = (r#"{"type": "any_text"}"#, "a".repeat(300_000));
    let tagged = |content: &str| {
        tag_with_format(&format!(
            r#"{{"type": "tag", "begin": "", "end": "{end}b", "content": {content}}}"#
        ))
    };
    let texts = wide(r#""type": "or", "elements": [ALL]"#, text, 1000);
    let grammar =
        format!(r#"{{"type": "grammar", "grammar": "root ::= {}"}}"#, "<[1]>".repeat(200_000));
    let at_the_bottom = nested(r#"{"type": "or", "elements": ["#, &grammar, "]}", 99);
    for constraint in [tagged(text), tagged(&texts), tag_with_format(&at_the_bottom)] {
        refuses(Limit::CompileWork, &constraint);
    }
}

#[test]
fn a_regex_pays_for_its_syntax_tree() {
    for (piece, count) in [("(", 2_000_000), ("[", 2_000_000), (".", 1_000_000)] {
        refuses(Limit::CompileWork, &Constraint::regex(&piece.repeat(count)));
    }
}

#[test]
fn a_class_pays_for_its_members() {
    let grammar = format!("root ::= [{}]", "a".repeat(2_000_000));
    refuses(Limit::CompileWork, &gbnf(&grammar));
}

#[test]
fn explosive_regexes_are_matched_in_parts() {
    on_a_small_stack(|| {
        let after = |pattern: &str, text: &str| {
            allowed(&mut after_bytes(start(&Constraint::regex(pattern)), text))
        };
        let ends_in_time = |text: String| after("(a|b)*a(a|b){40}", &text).contains(&STOP);
        assert!(ends_in_time("ab".repeat(50) + "a") && !ends_in_time("ab".repeat(50)));
        assert_eq!(after("((a{1000}){1000}){1000}", &"a".repeat(2000)), [token("a")]);
    });
}

#[test]
fn many_pairs_under_one_all_of() {
    on_a_small_stack(|| {
        let pair = r#"{"anyOf": [{"required": ["a@"]}, {"required": ["b@"]}]}"#;
        let keys = |count| wide("ALL", r#""b@":1"#, count);
        takes(&wide(r#""allOf": [ALL]"#, pair, 40), &keys(40), &keys(39));
    });
}

#[test]
fn extreme_numbers() {
    takes(r#"{"multipleOf": 1e-300}"#, "0.25", "1e-301");
    takes(r#"{"minItems": 1000000000}"#, "1", "[1]");
}

#[test]
fn deep_applicators_around_one_value() {
    on_a_small_stack(|| {
        for (open, close, valid) in [
            (r#"{"anyOf": [{"type": "null"},"#, "]}", "null"),
            (r#"{"oneOf": [{"const": "a"},"#, "]}", "1"),
            (r#"{"if": {"type": "array"}, "then": {"minItems": 1}, "else":"#, "}", "1"),
            (r#"{"type": "object", "dependentSchemas": {"a":"#, "}}", "{}"),
        ] {
            let schema = |depth| nested(open, r#"{"type": "integer"}"#, close, depth);
            takes(&schema(60), valid, "true");
            is_past(Limit::SourceNesting, &schema(490));
        }
        let unevaluated = r#"{"anyOf": [{"required": ["a"]}, {NEXT}], "unevaluatedItems": false}"#;
        is_past(Limit::SourceNesting, &chain(unevaluated, 1000));
    });
}

#[test]
fn long_chains_of_references() {
    on_a_small_stack(|| {
        takes(&chain("{NEXT}", 1000), "1", "null");
        is_past(Limit::SourceNesting, &chain("{NEXT}", 10_000));
        is_past(Limit::SourceNesting, &chain("{NEXT}", 100_000));
        let arrays = chain(r#"{"type": "array", "minItems": 1, "items": {NEXT}}"#, 9000);
        takes(&arrays, &nested("[", "1", "]", 9000), &nested("[", "1", "]", 8999));
    });
}

#[test]
fn references_that_double_at_each_link() {
    on_a_small_stack(|| {
        let doubling = |keyword| {
            let branches = r#"[{NEXT, "minimum": @}, {NEXT, "maximum": 100@}]"#;
            chain(&format!(r#"{{"{keyword}": {branches}}}"#), 50)
        };
        takes(&doubling("allOf"), "50", "48");
        takes(&doubling("anyOf"), "0", "null");
        is_past(Limit::CompileWork, &doubling("oneOf"));
    });
}

#[test]
fn wide_schemas() {
    on_a_small_stack(|| {
        takes(&wide(r#""enum": [ALL]"#, r#""k@""#, 20_000), r#""k7""#, r#""k""#);
        takes(&wide(r#""oneOf": [ALL]"#, r#"{"const": "k@"}"#, 20_000), r#""k7""#, r#""k""#);
        let properties = wide(r#""properties": {ALL}"#, r#""k@": {"maximum": @}"#, 10_000);
        takes(&properties, r#"{"k7":7}"#, r#"{"k7":8}"#);
        let dependencies = wide(r#""dependentRequired": {ALL}"#, r#""a@": ["b@"]"#, 100);
        takes(&dependencies, r#"{"a7":1,"b7":1}"#, r#"{"a7":1,"b8":1}"#);
    });
}

#[test]
fn wide_tagged_unions() {
    let (valid, invalid) = (r#"{"t":"k7","v":7}"#, r#"{"t":"k7","v":8}"#);
    let case = r#"{"if": {"properties": {"t": {"const": "k@"}}},
        "then": {"properties": {"v": {"maximum": @}}}}"#;
    takes(&wide(r#""required": ["t"], "allOf": [ALL]"#, case, 200), valid, invalid);

    let branch = r#"{"properties": {"t": {"const": "k@"}, "v": {"maximum": @}}}"#;
    let other = r#"{"properties": {"t": {"pattern": "^x-"}, "v": {"minimum": 5}}}"#;
    let members = format!(r#""required": ["t"], "oneOf": [{other}, ALL]"#);
    takes(&wide(&members, branch, 100), valid, invalid);
}

#[test]
fn a_branch_for_all_other_tags_negates_none_of_the_tagged_ones() {
    let branch = r#"{"required": ["t"], "properties": {
        "t": {"const": "k@"}, "v": {"properties": {"p@": {"type": "null"}}}
    }}"#;
    for tag in [r#"{"pattern": "^x-"}"#, r#"{"minLength": 4}"#] {
        let other = format!(r#"{{"required": ["t"], "properties": {{"t": {tag}}}}}"#);
        let schema = wide(&format!(r#""oneOf": [{other}, ALL]"#), branch, 40);
        takes(&schema, r#"{"t":"x-ray"}"#, r#"{"t":"k7","v":{"p7":1}}"#);
    }
}

#[test]
fn quadratic_and_exponential_work_is_counted() {
    on_a_small_stack(|| {
        let one_key = r#"{"properties": {"k@": {"type": "null"}}, "required": ["k@"]}"#;
        let case = r#"{"if": {"properties": {"t": {"const": "k@"}}}, "then": {"required": ["@"]}}"#;
        for (members, template, count) in [
            (r#""allOf": [ALL]"#, r#"{"contains": {"const": @}}"#, 20_000),
            (r#""allOf": [ALL]"#, r#"{"not": {"const": "k@"}}"#, 20_000),
            (r#""required": ["t"], "allOf": [ALL]"#, case, 20_000),
            (r#""anyOf": [ALL]"#, one_key, 20_000),
            (r#""unevaluatedProperties": false, "anyOf": [ALL]"#, one_key, 20_000),
            (r#""patternProperties": {ALL}"#, r#""k@x": {"maximum": @}"#, 1000),
        ] {
            is_past(Limit::CompileWork, &wide(members, template, count));
        }
    });
}

#[test]
fn huge_counts_cost_nothing() {
    for count in ["1000000", "18446744073709551615", "1e30"] {
        for (keyword, text) in
            [("Length", r#""a""#), ("Items", "[1]"), ("Properties", r#"{"a":1}"#)]
        {
            takes(&format!(r#"{{"max{keyword}": {count}, "maximum": 0}}"#), text, "1");
            takes(&format!(r#"{{"min{keyword}": {count}}}"#), "1", text);
        }
    }
}

#[test]
fn nasty_patterns() {
    on_a_small_stack(|| {
        let schema = |pattern: &str| serde_json::json!({"pattern": pattern}).to_string();
        let run = |length| format!("\"{}\"", "a".repeat(length));
        takes(&schema("^(a+)+$"), &run(100), &run(100).replace("a\"", "b\""));
        takes(&schema("^a{100000}$"), &run(100_000), &run(99_999));
        takes(&schema(&format!("^{}$", ".".repeat(100_000))), &run(100_000), &run(100_001));
        takes(&schema(&format!("^{}b*$", "a".repeat(20))), &run(20), &run(21));
        takes(&schema(&nested("(", "a", ")+", 64)), &run(1), &run(0));
        takes(&schema(&nested("(?=", "a", ")", 64)), &run(1), &run(0));
        for pattern in ["a.{100}b", "a{99999999999999999999}", "^(){1000000000}$"] {
            is_past(Limit::CompileWork, &schema(pattern));
        }
    });
}

#[test]
fn deep_output() {
    on_a_small_stack(|| {
        for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
            let mut matcher = matcher_after("{}", &open.repeat(10_000));
            let fork = matcher.clone();

            assert_eq!(matcher.accept_bytes(open.as_bytes()), Err(TOO_DEEP));
            matcher.accept_bytes(nested("", "1", close, 10_000).as_bytes()).unwrap();
            assert!(allowed(&mut matcher).contains(&STOP));
            matcher.rollback(matcher.steps()).unwrap();
            assert!(!fork.can_stop());
        }
    });
}
