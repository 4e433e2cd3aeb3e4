//! The fields of a request's body, and how they combine.

use maskwright::{
    CompileError, CompilerOptions, Constraint, GrammarChecker, JsonOptions, Limits, Reasoning,
    RequestOptions, ToolFormat,
};
use serde_json::{Value, json};

use super::{check, check_error};
use crate::cases::{check_texts, field};
use crate::support::{compiler_with_special, completes};

pub const A: &str = r#"<tool_call>{"name": "a", "arguments": {}}</tool_call>"#;
pub const B: &str = r#"<tool_call>{"name": "b", "arguments": {"n": 1}}</tool_call>"#;

pub fn hermes() -> RequestOptions {
    RequestOptions::default().tool_format(ToolFormat::hermes())
}

pub fn constraint(body: Value) -> Constraint {
    Constraint::from_request(&body.to_string(), &hermes()).unwrap()
}

pub fn verdict(body: &Value) -> Result<(), CompileError> {
    GrammarChecker::new().check_request(&body.to_string(), &hermes())
}

fn with_tools(mut body: Value) -> Value {
    body["tools"] = json!([
        {"type": "function", "function": {"name": "a", "description": "first", "parameters": null}},
        {"type": "function", "name": "b", "parameters": {"required": ["n"]}},
    ]);
    body
}

#[test]
fn the_listed_cases() {
    let (compiler, options) = (compiler_with_special(&[]), RequestOptions::default());
    for line in include_str!("../../cases/requests.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let body = field(line, "request");
        let outcome = compiler.compile_request(body, &options);
        let checked = GrammarChecker::new().check_request(body, &options);
        assert_eq!(checked.err(), outcome.clone().err(), "{}", case["id"]);
        if let Some(mention) = case["error_mentions"].as_str() {
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(mention), "{}: {error}", case["id"]);
        } else {
            check_texts(&outcome.unwrap(), &case);
        }
    }
}

#[test]
fn vllm_names_each_kind_in_two_ways() {
    let tag = json!({"type": "structural_tag", "format": {"type": "const_string", "value": "7"}});
    for (old, new, value) in [
        ("guided_json", "json", json!({"const": 7})),
        ("guided_json", "json", json!(r#"{"const": 7}"#)),
        ("guided_regex", "regex", json!("[7-7]")),
        ("guided_choice", "choice", json!(["7", "."])),
        ("guided_grammar", "grammar", json!(r#"root ::= "7""#)),
        ("guided_grammar", "grammar", json!(r#"start: "7""#)),
        ("structural_tag", "structural_tag", json!(tag.to_string())),
        ("response_format", "structural_tag", tag),
    ] {
        check(&constraint(json!({old: value})), &["7"], &["8"]);
        check(&constraint(json!({"structured_outputs": {new: value}})), &["7"], &["8"]);
    }
    check(&constraint(json!({"structured_outputs": {"json_object": true}})), &["{}"], &["7"]);
}

#[test]
fn a_request_can_close_objects() {
    let options = RequestOptions::default().json(JsonOptions::spec());
    for is_closed in [false, true] {
        let outputs =
            json!({"json": {"properties": {"a": {}}}, "disable_additional_properties": is_closed});
        let body = json!({"structured_outputs": outputs}).to_string();
        let grammar = compiler_with_special(&[]).compile_request(&body, &options).unwrap();
        assert_eq!(completes(&grammar, r#"{"b": 1}"#), !is_closed);
    }
}

#[test]
fn a_request_can_ask_for_no_blanks() {
    let body = json!({"structured_outputs": {"json_object": true, "disable_any_whitespace": true}});
    check(&constraint(body), &[r#"{"a":[1,2]}"#], &[r#"{"a": [1,2]}"#, " {}"]);
}

#[test]
fn unset_and_other_fields_change_nothing() {
    let plain = constraint(json!({"guided_regex": "a"}));
    let outputs = json!({"json": null, "json_object": false, "disable_any_whitespace": false});
    let padded = json!({
        "guided_regex": "a", "guided_json": null, "response_format": {"type": "text"}, "n": 2,
        "structured_outputs": outputs, "tools": [], "tool_choice": null, "stream": true,
        "metadata": {"guided_choice": ["b"]},
    });
    assert_eq!(constraint(padded), plain);
    assert_eq!(constraint(json!({"model": "m"})), Constraint::anything());

    let (long, deep) = ("x".repeat(17 << 20), "[".repeat(2000) + &"]".repeat(2000));
    let body = format!(r#"{{"messages": ["{long}", "\ud800", {deep}], "guided\u005fregex": "a"}}"#);
    assert_eq!(Constraint::from_request(&body, &hermes()), Ok(plain));
}

#[test]
fn tool_choices() {
    let with_choice = |choice: Value| constraint(with_tools(json!({"tool_choice": choice})));
    let both = format!("{A}{B}");
    check(&with_choice(Value::Null), &["text", A, &both], &[&B.replace("\"n\"", "\"m\"")]);
    check(&with_choice(json!("none")), &["text"], &[A]);
    check(&with_choice(json!("required")), &[A, &both], &["text"]);
    let b = json!({"type": "function", "function": {"name": "b"}});
    check(&with_choice(b.clone()), &[B], &["text", A]);
    let nested = json!({"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [b]}});
    check(&with_choice(nested), &["text", B], &[A]);
    let flat = json!({"type": "allowed_tools", "mode": "required", "tools": [{"name": "a"}]});
    check(&with_choice(flat), &[A], &["text", B]);
    let empty = json!({"type": "allowed_tools", "mode": "auto", "tools": []});
    check(&with_choice(empty), &["text"], &[A, "<tool_call>"]);
    check(&constraint(with_tools(json!({"parallel_tool_calls": false}))), &[A], &[&both]);
}

#[test]
fn tools_combine_with_a_format_and_with_reasoning() {
    let mut body = with_tools(json!({"response_format": {"type": "json_object"}}));
    check(&constraint(body.clone()), &["{}", A], &["text"]);
    let options = hermes().reasoning(Reasoning::default());
    let reasoned = Constraint::from_request(&body.to_string(), &options).unwrap();
    check(
        &reasoned,
        &["<think>hm</think>\n{}", &format!("<think></think>{A}"), "{}"],
        &["hm</think>{}", "<think>hm</think>text"],
    );
    body["tool_choice"] = "required".into();
    check(&constraint(body), &[A], &["{}"]);

    let tag = json!({"type": "structural_tag", "format": {"value": "7"}});
    check(&constraint(with_tools(json!({"response_format": tag}))), &["7"], &[A]);
}

#[test]
fn tools_need_a_format_unless_none_may_be_called() {
    let read =
        |body: Value| Constraint::from_request(&body.to_string(), &RequestOptions::default());
    check_error(read(with_tools(json!({}))), "/tools", &["tool_format"]);
    assert_eq!(read(with_tools(json!({"tool_choice": "none"}))), Ok(Constraint::anything()));
    check_error(read(json!({"tool_choice": "required"})), "/tool_choice", &["tools"]);
}

#[test]
fn conflicts_name_both_fields() {
    let tag = json!({"type": "structural_tag", "format": {"value": "7"}});
    for (body, first, second) in [
        (json!({"guided_json": {}, "guided_regex": "a"}), "guided_json", "guided_regex"),
        (
            json!({"response_format": {"type": "json_object"}, "guided_choice": ["a"]}),
            "response_format",
            "guided_choice",
        ),
        (
            json!({"guided_regex": "a", "structured_outputs": {"regex": "a"}}),
            "guided_regex",
            "structured_outputs.regex",
        ),
        (
            json!({"structured_outputs": {"json": {}, "choice": ["a"]}}),
            "structured_outputs.json",
            "structured_outputs.choice",
        ),
        (
            with_tools(json!({"guided_regex": "a", "tool_choice": "required"})),
            "guided_regex",
            "tool_choice",
        ),
        (
            with_tools(json!({"response_format": tag, "tool_choice": "required"})),
            "response_format",
            "tool_choice",
        ),
    ] {
        let pointer = format!("/{}", second.replace('.', "/"));
        check_error(verdict(&body), &pointer, &[&format!("{first} conflicts with {second}")]);
    }
}

#[test]
fn errors_point_from_the_bodys_root() {
    let bad = json!({"type": "strng"});
    let function = |function: Value| json!({"type": "function", "function": function});
    let tag = json!({"type": "structural_tag", "format": {"json_schema": bad}});
    let allowed = json!({"type": "allowed_tools", "mode": "auto", "tools": [{"name": "c"}]});
    for (body, pointer, mention) in [
        (json!([]), "", "an object"),
        (json!({"guided_json": bad}), "/guided_json/type", "strng"),
        (json!({"guided_json": "{"}), "/guided_json", "malformed"),
        (json!({"guided_regex": "a("}), "/guided_regex", "column"),
        (json!({"guided_choice": []}), "/guided_choice", "at least one"),
        (json!({"guided_choice": ["a", 1]}), "/guided_choice/1", "a string"),
        (json!({"guided_grammar": "start: gone"}), "/guided_grammar", "gone"),
        (json!({"guided_whitespace_pattern": " ?"}), "/guided_whitespace_pattern", "not enforced"),
        (json!({"response_format": tag}), "/response_format/format/json_schema/type", "strng"),
        (
            json!({"tools": [function(json!({"name": "a", "parameters": bad}))]}),
            "/tools/0/function/parameters/type",
            "strng",
        ),
        (json!({"tools": [function(json!({}))]}), "/tools/0/function", "name"),
        (
            json!({"tools": [{"type": "web_search"}], "tool_choice": "required"}),
            "/tools/0/type",
            "web_search",
        ),
        (with_tools(json!({"tool_choice": "all"})), "/tool_choice", "all"),
        (
            with_tools(json!({"tool_choice": function(json!({"name": "c"}))})),
            "/tool_choice",
            "\"c\"",
        ),
        (with_tools(json!({"tool_choice": allowed})), "/tool_choice/tools/0/name", "\"c\""),
        (with_tools(json!({"parallel_tool_calls": 1})), "/parallel_tool_calls", "true or false"),
    ] {
        check_error(verdict(&body), pointer, &[mention]);
    }
    let malformed = GrammarChecker::new().check_request("{\"messages\": [\n}", &hermes());
    assert!(matches!(malformed, Err(CompileError::Syntax { line: 2, .. })));
    let after_skipped = "{\"messages\": [\n\"é\"], \"guided_regex\": \"\\udc00\"}";
    let malformed = GrammarChecker::new().check_request(after_skipped, &hermes());
    assert!(
        matches!(malformed, Err(CompileError::Syntax { line: 2, column: 29, .. })),
        "{malformed:?}"
    );
}

#[test]
fn endless_lists_meet_a_limit() {
    let options = CompilerOptions::default().limits(Limits::default().compile_work(10_000));
    for (field, item) in [("tools", json!({"name": "a"})), ("guided_choice", json!("a"))] {
        let body = json!({field: vec![item; 1000]}).to_string();
        let outcome = GrammarChecker::with_options(&options).check_request(&body, &hermes());
        check_error(outcome, &format!("/{field}"), &["compile work"]);
    }
}

#[test]
fn a_response_format_alone_points_from_its_own_root() {
    let options = JsonOptions::default();
    let with_body = |body: &str| format!(r#"{{"type":"json_schema","json_schema":{body}}}"#);
    let with_schema = |schema: &str| with_body(&format!(r#"{{"name":"n","schema":{schema}}}"#));
    for (text, pointer, mention) in [
        ("[]", "", "an object"),
        ("{}", "", "response_format.type"),
        (r#"{"type":"yaml"}"#, "/type", "yaml"),
        (&with_body("null"), "", "json_schema"),
        (&with_body(r#"{"name":null}"#), "/json_schema", "json_schema.name"),
        (&with_body(r#"{"name":""}"#), "/json_schema/name", "json_schema.name"),
        (&with_schema(r#"{"type":"strng"}"#), "/json_schema/schema/type", "strng"),
        (&with_schema(r##"{"$ref":"#/type"}"##), "/json_schema/schema/$ref", "#/type"),
    ] {
        let outcome = GrammarChecker::new().check_response_format(text, &options);
        check_error(outcome, pointer, &[mention]);
    }
    let anchored = with_schema(r##"{"$ref":"#a","$defs":{"a":{"$anchor":"a","type":"null"}}}"##);
    for (text, valid, is_free) in
        [("null", "x", true), (&anchored, " null", false), (&with_schema("null"), "{}", false)]
    {
        let grammar = compiler_with_special(&[]).compile_response_format(text, &options).unwrap();
        assert!(completes(&grammar, valid), "{text}");
        assert_eq!(completes(&grammar, "7"), is_free, "{text}");
    }
}
