//! Where markers, stop tokens, reasoning and repeats meet.

use maskwright::{
    CompileError, Constraint, GrammarChecker, GrammarMatcher, GrammarSyntax, JsonOptions,
    Reasoning, ReasoningStart, RequestOptions, Tool, ToolCalls, ToolFormat,
};

use crate::support::*;

const SPECIAL_END: u32 = 257;
const ADDED_END: u32 = 258;

/// All bytes, a stop token, a special `</think>`, an ordinary `</call>`, and padding.
fn start(constraint: &Constraint) -> GrammarMatcher {
    let vocabulary = bytes_and(&["<stop>", "</think>", "</call>"]).special_tokens([SPECIAL_END]);
    start_on(&compiler_for(vocabulary.logits_width(288)), constraint)
}

/// Whether the text passes with one token for each byte.
fn takes(constraint: &Constraint, text: &str) -> bool {
    let mut matcher = start(constraint);
    text.bytes().all(|byte| matcher.accept_token(byte.into()).is_ok()) && matcher.can_stop()
}

#[test]
fn reasoning_can_close_in_a_request_with_no_constraint() {
    let options =
        RequestOptions::default().reasoning(Reasoning::default().after_prompt("<think>\n"));
    let mut matcher = start(&Constraint::from_request("{}", &options).unwrap());
    assert!(allowed(&mut matcher).contains(&SPECIAL_END));
}

#[test]
fn optional_reasoning_keeps_its_cap_before_a_tag() {
    let tag = r#"{"type": "structural_tag", "format": {"type": "any_text"}}"#;
    let reasoning = Reasoning::new("<r>", "</r>").start(ReasoningStart::Optional).max_tokens(2);
    let constraint = reasoning.then(Constraint::structural_tag(tag, &JsonOptions::default()));
    assert!(takes(&constraint, "plain") && takes(&constraint, "<r>ab</r>write <r> to open"));
    assert!(!takes(&constraint, "<r>abc</r>") && !takes(&constraint, "<r>abcdef"));
}

#[test]
fn a_matchers_stop_token_may_end_the_last_literal() {
    let argument = json_schema(r#"{"type": "string"}"#);
    let mut matcher = start(&Constraint::sequence([argument, Constraint::literal("</call>")]));
    matcher.accept_bytes(b"\"a").unwrap();
    matcher.set_stop_tokens([STOP, ADDED_END]).unwrap();
    assert!(!allowed(&mut matcher).contains(&ADDED_END));
    matcher.accept_bytes(b"\"").unwrap();
    assert_eq!(allowed(&mut matcher), [u32::from(b'<'), ADDED_END]);
    matcher.accept_token(ADDED_END).unwrap();
    assert!(matcher.is_stopped());
}

#[test]
fn a_range_of_ids_leaves_out_padding() {
    let mut matcher = start(&lark("start: <[257-280]>"));
    assert_eq!(allowed(&mut matcher), [SPECIAL_END, ADDED_END]);
}

#[test]
fn repeated_words_stay_within_the_step_work() {
    for (grammar, is_counted) in [
        ("start: W~1..300\nW: /[a-z]+/\n%ignore \" \"", true),
        ("root ::= (w \" \"?){1,300}\nw ::= [a-z]+", true),
        ("start: s*\ns: W+ \".\"?\nW: /[a-z]+/\n%ignore \" \"", false),
    ] {
        let constraint = Constraint::grammar(grammar, GrammarSyntax::of(grammar));
        assert!(takes(&constraint, ["word"; 300].join(" ").as_str()), "{grammar}");
        assert_eq!(takes(&constraint, ["word"; 301].join(" ").as_str()), !is_counted, "{grammar}");
    }
    assert!(takes(&Constraint::regex("(a?){5000}"), &"a".repeat(5000)));
}

#[test]
fn many_xml_tools_share_their_formats() {
    let schema = r#"{"properties": {"to": {"type": "string", "format": "email"}}}"#;
    let calls =
        ToolCalls::new((0..256).map(|index| Tool::new(&format!("send_{index}"), Some(schema))));
    let constraint = calls.constraint(&ToolFormat::qwen_xml(), &JsonOptions::default()).unwrap();
    assert_eq!(GrammarChecker::new().check(&constraint), Ok(()));
}

#[test]
fn a_schema_beside_json_object_is_enforced() {
    let body = r#"{"response_format": {"type": "json_object", "schema": {"required": ["a"]}}}"#;
    let constraint = Constraint::from_request(body, &RequestOptions::default()).unwrap();
    assert!(takes(&constraint, r#"{"a": 1}"#) && !takes(&constraint, "{}"));
}

#[test]
fn an_empty_regex_is_blamed_on_its_field() {
    let body = r#"{"guided_regex": "[^\\s\\S]"}"#;
    let error = GrammarChecker::new().check_request(body, &RequestOptions::default()).unwrap_err();
    assert!(matches!(error, CompileError::Unsatisfiable { at } if at.pointer == "/guided_regex"));
}

#[test]
fn a_llama_call_is_checked_in_its_usual_layouts() {
    let calls = ToolCalls::new([Tool::new("now", None)]);
    let constraint = calls.constraint(&ToolFormat::llama3_json(), &JsonOptions::default()).unwrap();
    for call in [
        "{\n    \"name\": \"now\",\n    \"parameters\": {}\n}",
        r#"{"type":"function","name":"now","parameters":{}}"#,
    ] {
        assert!(takes(&constraint, call), "{call}");
        assert!(!takes(&constraint, &call.replace("now", "nope")), "{call}");
    }
}
