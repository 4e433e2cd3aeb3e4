//! The same requests in each API.

use maskwright::{CompileError, CompilerOptions, Constraint, GrammarChecker, Limits, WarningKind};
use serde_json::{Value, json};

use super::requests::{A, B, constraint, hermes, verdict};
use super::{check, check_error};

fn schema() -> Value {
    json!({"type": "object", "required": ["n"]})
}

fn left_out(body: Value) -> Vec<String> {
    let warnings = GrammarChecker::new().warnings(&constraint(body)).unwrap();
    assert!(warnings.iter().all(|warning| warning.kind == WarningKind::ToolLeftOut));
    warnings.into_iter().map(|warning| warning.location.pointer).collect()
}

#[test]
fn each_place_of_a_schema() {
    let (n, text) = (schema(), schema().to_string());
    let inline = json!({"type": "json_schema", "schema": n});
    let named = json!({"type": "json_schema", "name": "a", "strict": true, "schema": n});
    let typed = json!({"mimeType": "APPLICATION_JSON", "schema": n});
    for body in [
        json!({"text": {"format": named, "verbosity": "low"}}),
        json!({"response_format": inline}),
        json!({"response_format": {"type": "json_object", "json_schema": n}}),
        json!({"response_format": {"type": "json_object"}, "json_schema": n}),
        json!({"response_format": {"type": "text", "mime_type": "application/json", "schema": n}}),
        json!({"output_config": {"effort": "low", "format": inline}}),
        json!({"output_format": inline}),
        json!({"json_schema": text, "regex": "", "grammar": "", "grammar_lazy": false}),
        json!({"text": ["a", "b"], "sampling_params": {"json_schema": text, "top_k": 2}}),
        json!({"sampling_params": [{"structured_outputs": {"json": n, "_backend": "x"}}]}),
        json!({"extra_body": {"guided_json": n}}),
        json!({"format": n}),
        json!({"generationConfig": {"responseMimeType": "application/json", "responseSchema": n}}),
        json!({"generation_config": {"response_json_schema": n}}),
        json!({"generationConfig": {"responseFormat": [{"text": typed}]}}),
        json!({"config": {"response_mime_type": "application/json", "response_schema": n}}),
    ] {
        let as_schema = GrammarChecker::new().check_json_schema(&body.to_string(), &hermes().json);
        assert!(as_schema.unwrap_err().to_string().contains("wrapper"), "{body}");
        check(&constraint(body), &[r#"{"n": 1}"#], &["{}", "text"]);
    }
}

#[test]
fn answers_without_a_schema() {
    let gemini = |config: Value| constraint(json!({"generationConfig": config}));
    let empty = json!({"response_format": {"type": "json_object", "schema": {}}});
    for body in [json!({"format": "json"}), json!({"json_schema": {}}), empty] {
        check(&constraint(body), &["{}"], &["7"]);
    }
    check(&gemini(json!({"responseMimeType": "application/json"})), &["{}", "7"], &["text"]);
    let colours = json!({"type": "STRING", "enum": ["red", "blue"]});
    let words = gemini(json!({"responseMimeType": "text/x.enum", "responseSchema": colours}));
    check(&words, &["red"], &[r#""red""#]);
    // Only GBNF reads two digits here.
    check(&constraint(json!({"grammar": r#"root ::= "\x41B""#})), &["AB"], &["A"]);
    check(&constraint(json!({"grammar": "%llguidance {}\nstart: \"a\""})), &["a"], &["b"]);
    check(&constraint(json!({"sampling_params": {"ebnf": r#"root ::= "a""#}})), &["a"], &["b"]);
    let idle =
        json!({"format": "", "text": {"verbosity": "low"}, "responseMimeType": "text/plain"});
    assert_eq!(constraint(idle), Constraint::anything());
}

#[test]
fn a_prompt_counts_towards_no_limit() {
    let long = "x".repeat(17 << 20);
    let messages = json!([{"content": [{"type": "text", "text": long}]}]);
    for body in [json!({"text": long, "regex": "a"}), json!({"input": messages, "regex": "a"})] {
        assert_eq!(constraint(body), constraint(json!({"regex": "a"})));
    }
    let options = CompilerOptions::default().limits(Limits::default().source_size(100));
    let body = json!({"messages": vec![json!({"content": [{}]}); 1000], "regex": "a"}).to_string();
    assert_eq!(GrammarChecker::with_options(&options).check_request(&body, &hermes()), Ok(()));
    assert_eq!(constraint(json!({"_".repeat(100) + "regex": "a"})), Constraint::anything());
}

#[test]
fn each_form_of_a_tool() {
    let n = schema();
    let gemini =
        |key: &str| json!({"functionDeclarations": [{"name": "b", key: n, "response": {}}]});
    let mcp = json!({"name": "b", "inputSchema": n, "annotations": {"title": "B"}, "_meta": {}});
    for body in [
        json!({"functions": [{"name": "b", "parameters": n}]}),
        json!({"tools": [{"type": "custom", "name": "b", "input_schema": n, "cache_control": {}}]}),
        json!({"tools": [mcp]}),
        json!({"tools": [{"name": "b", "parameters": n.to_string(), "x-origin": "s"}]}),
        json!({"tools": [gemini("parameters")]}),
        json!({"config": {"tools": [gemini("parameters_json_schema")]}}),
        json!({"messages": [{"content": "hi"}, {"tools": [{"function": mcp}]}]}),
    ] {
        check(&constraint(body), &["text", B], &[&B.replace(r#""n": 1"#, ""), A]);
    }
}

#[test]
fn each_form_of_a_choice() {
    let tools = json!([{"name": "a"}, {"name": "b", "parameters": schema()}]);
    let with = |key: &str, choice: Value| constraint(json!({"tools": tools, key: choice}));
    let gemini = |config: Value| with("toolConfig", json!({"functionCallingConfig": config}));
    let both = format!("{A}{B}");
    check(&with("tool_choice", json!({"type": "any"})), &[A, &both], &["text"]);
    check(&with("tool_choice", json!({"type": "none"})), &["text"], &[A]);
    check(&with("tool_choice", json!({"type": "tool", "name": "b"})), &[B], &[A, "text"]);
    check(&with("tool_choice", json!({"mode": "required"})), &[A], &["text"]);
    let single = json!({"type": "auto", "disable_parallel_tool_use": true});
    check(&with("tool_choice", single), &["text", A], &[&both]);
    check(&gemini(json!({"mode": "ANY", "allowedFunctionNames": ["b"]})), &[B], &[A, "text"]);
    check(&gemini(json!({"mode": "VALIDATED", "allowedFunctionNames": []})), &[A, "text"], &[]);
    check(&gemini(json!({"mode": "NONE"})), &["text"], &[A]);
    let older =
        json!({"tools": tools, "functions": [], "tool_choice": "any", "function_call": "any"});
    check(&constraint(older), &[&both], &["text"]);
    let listed = json!([{"type": "mcp_list_tools", "server_label": "s", "tools": tools}]);
    assert_eq!(constraint(json!({"input": listed})), Constraint::anything());
    check(&constraint(json!({"functions": tools})), &[A, "text"], &[&both]);
    check(&constraint(json!({"functions": tools, "function_call": {"name": "b"}})), &[B], &[A]);
}

#[test]
fn a_field_that_could_constrain_is_refused_by_name() {
    let (n, tags) = (schema(), json!([{"begin": "<a>", "schema": {}, "end": "</a>"}]));
    let format = |format: Value| json!({"response_format": format});
    let older = |tags: &Value, key: &str| json!({"structural_tag": {"structures": tags, "triggers": ["<"], key: true}});
    for (body, pointer) in [
        (format(json!({"type": "json_object", "regex": "a"})), "/response_format/regex"),
        (format(json!({"type": "text", "schema": n})), "/response_format/schema"),
        (json!({"text": {"schema": n}}), "/text/schema"),
        (json!({"structured_outputs": {"a/b": "x"}}), "/structured_outputs/a~1b"),
        (json!({"tools": [{"name": "a", "args_schema": n}]}), "/tools/0/args_schema"),
        (
            json!({"tools": [{"function": {"name": "a", "required": ["n"]}}]}),
            "/tools/0/function/required",
        ),
        (json!({"tools": [{"name": "a", "parameters": n, "inputSchema": {}}]}), "/tools/0/"),
        (json!({"tool_choice": {"type": "any", "most": 2}}), "/tool_choice/most"),
        (
            json!({"structural_tag": {"format": {"value": "a"}, "at_least_one": true}}),
            "/structural_tag/at_least_one",
        ),
        (older(&tags, "stop_after_first"), "/structural_tag/stop_after_first"),
        (
            older(&json!([{"begin": "<", "regex": "a", "end": ""}]), "at_least_one"),
            "/structural_tag/structures/0/regex",
        ),
        (json!({"grammar": "root ::= \"a\"", "grammar_lazy": true}), "/grammar_lazy"),
        (json!({"responseMimeType": "application/xml"}), "/responseMimeType"),
        (json!({"format": "yaml"}), "/format"),
        (json!({"sampling_params": [{}, {"regex": "a"}]}), "/sampling_params"),
        (
            json!({"messages": [{"content": [{"tool": {"name": "a"}}]}]}),
            "/messages/0/content/0/tool",
        ),
    ] {
        let error = verdict(&body).expect_err(pointer);
        assert!(error.location().unwrap().pointer.starts_with(pointer), "{pointer}: {error}");
    }
}

#[test]
fn an_unusable_tool_is_left_out_and_the_others_stay() {
    let b = json!({"name": "b", "parameters": schema()});
    let dead = json!({"properties": {"p": {"enum": []}}, "required": ["p"], "type": "object"});
    for (tool, pointer) in [
        (json!({"type": "web_search_20250305", "name": "a", "max_uses": 2}), "/tools/1/type"),
        (json!({"googleSearch": {}}), "/tools/1/googleSearch"),
        (json!({"name": "a", "allowed_callers": ["programmatic"]}), "/tools/1/allowed_callers"),
        (json!({"name": "a", "parameters": dead}), "/tools/1/parameters"),
        (json!({"name": "a", "parameters": {"type": "array"}}), "/tools/1/parameters"),
    ] {
        for choice in ["auto", "required"] {
            let body = json!({"tools": [b, tool], "tool_choice": choice});
            check(&constraint(body.clone()), &[B], &[A]);
            assert_eq!(left_out(body), [pointer]);
        }
        check(&constraint(json!({"tools": [tool]})), &["text"], &[A, "<tool_call>"]);
        let alone = verdict(&json!({"tools": [tool], "tool_choice": "required"}));
        check_error(alone, &pointer.replace("/1", "/0"), &[]);
        if tool["name"] == "a" {
            let named = json!({"tools": [b, tool], "tool_choice": {"type": "tool", "name": "a"}});
            check_error(verdict(&named), pointer, &[]);
        }
    }
    let hosted = json!({"tools": [b, {"type": "shell"}], "tool_choice": {"type": "shell"}});
    check_error(verdict(&hosted), "/tool_choice/type", &["shell"]);
}

#[test]
fn of_two_tools_with_one_name_the_first_counts() {
    let (b, other) = (json!({"name": "b", "parameters": schema()}), json!({"name": "b"}));
    let body = json!({"tools": [b, other]});
    check(&constraint(body.clone()), &[B], &[&A.replace(r#""a""#, r#""b""#)]);
    assert_eq!(left_out(body), ["/tools/1/name"]);
    let named = |second| json!({"tools": [b, second], "tool_choice": {"name": "b"}});
    check(&constraint(named(&b)), &[B], &["text"]);
    check_error(verdict(&named(&other)), "/tools/1/name", &["two tools"]);
}

#[test]
fn a_tag_that_no_value_satisfies_is_left_out_of_its_list() {
    let tag = |name: &str, schema: Value| json!({"begin": name, "content": {"type": "json_schema", "json_schema": schema}, "end": "."});
    let format = |tags: Value| json!({"triggers": ["<"], "tags": tags, "at_least_one": true});
    let (dead, live) = (tag("<a", json!(false)), tag("<b", Value::Null));
    let body = json!({"structural_tag": {"format": format(json!([dead, live]))}});
    check(&constraint(body.clone()), &["<b[]."], &["<a", "<a1."]);
    assert_eq!(left_out(body), ["/structural_tag/format/tags/0/content/json_schema"]);
    let body = json!({"structural_tag": {"format": format(json!([dead]))}}).to_string();
    let outcome = GrammarChecker::new().check_request(&body, &hermes());
    assert!(
        matches!(outcome, Err(CompileError::Unsatisfiable { at }) if at.pointer.ends_with("json_schema"))
    );
}
