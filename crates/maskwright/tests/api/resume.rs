//! A matcher is rebuilt from its constraint and its tokens alone.

use std::process::Command;

use maskwright::{Constraint, GrammarMatcher, JsonOptions, MatchError, TokensError};

use crate::support::*;

/// Set in the second process: the tokens so far, as JSON.
const HANDOVER: &str = "MASKWRIGHT_TEST_HANDOVER";

#[test]
fn another_process_goes_on_with_the_same_masks() {
    // A cap in tokens, a special token and earlier keys: what the text alone would not restore.
    let schema = r#"{"type": "object", "additionalProperties": {"type": "integer"}}"#;
    let constraint =
        Constraint::sequence([Constraint::text_until_within("<pad>", 3), json_schema(schema)]);
    let grammar = COMPILER.compile(&constraint).unwrap();
    let answer = ["{\"", "a", "\":", "12", ",", "\"", "a", "b", "\":", "1", "}"].map(token);
    let tokens = [&["true", "x", "null"].map(token)[..], &[SPECIAL], &answer, &[STOP]].concat();
    let masks_to_the_end = |mut matcher: GrammarMatcher| {
        let mut masks = Vec::new();
        for &token in &tokens[matcher.steps()..] {
            masks.push(allowed(&mut matcher));
            matcher.accept_token(token).unwrap();
        }
        format!("masks: {masks:?}")
    };

    if let Ok(handover) = std::env::var(HANDOVER) {
        let so_far: Vec<u32> = serde_json::from_str(&handover).unwrap();
        let resumed = GrammarMatcher::resume(&grammar, &so_far).unwrap();
        return println!("{}", masks_to_the_end(resumed));
    }
    for length in [2, 10] {
        let mut prefill = GrammarMatcher::new(&grammar);
        tokens[..length].iter().for_each(|&token| prefill.accept_token(token).unwrap());
        let decode = Command::new(std::env::current_exe().unwrap())
            .args(["resume::another_process_goes_on_with_the_same_masks", "--exact", "--nocapture"])
            .env(HANDOVER, format!("{:?}", &tokens[..length]))
            .output()
            .unwrap();
        let printed = String::from_utf8(decode.stdout).unwrap();
        assert!(printed.contains(&masks_to_the_end(prefill)), "{printed}");
    }
}

#[test]
fn a_resumed_matcher_rolls_back_token_by_token() {
    let grammar = compile(r#"{"type": "array"}"#, &JsonOptions::default());
    let mut matcher =
        GrammarMatcher::resume(&grammar, &[token("["), token("12"), token("]"), STOP]).unwrap();
    assert!(matcher.is_stopped());
    matcher.rollback(3).unwrap();
    assert!(matcher.allows_token(token("true")));
}

#[test]
fn a_refusal_names_its_position_and_changes_nothing() {
    let grammar = compile(r#"{"type": "array"}"#, &JsonOptions::default());
    let tokens = ["[", "12", "}"].map(token);
    let error = GrammarMatcher::resume(&grammar, &tokens).unwrap_err();
    assert_eq!(error.to_string(), "at position 2 of the tokens: token 125 is not allowed here");

    let mut matcher = GrammarMatcher::resume(&grammar, &tokens[..1]).unwrap();
    let before = allowed(&mut matcher);
    let cause = MatchError::TokenRejected { token: token("}") };
    assert_eq!(matcher.accept_tokens(&tokens), Err(TokensError { position: 2, cause }));
    assert_eq!((matcher.steps(), allowed(&mut matcher)), (1, before));
}

#[test]
fn a_sequence_resumes_with_its_own_stop_tokens() {
    let grammar = compile(r#"{"type": "integer"}"#, &JsonOptions::default());
    let tokens = [token("12"), SPECIAL];
    assert_eq!(GrammarMatcher::resume(&grammar, &tokens).unwrap_err().position, 1);
    let mut matcher = GrammarMatcher::new(&grammar);
    matcher.set_stop_tokens([SPECIAL]).unwrap();
    matcher.accept_tokens(&tokens).unwrap();
    assert!(matcher.is_stopped());
}
