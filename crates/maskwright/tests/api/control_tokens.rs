//! Added tokens that act as markers, though the tokenizer does not flag them as special.

use std::sync::LazyLock;

use maskwright::{Constraint, GrammarCompiler, GrammarMatcher, Reasoning, ReasoningStart};

use crate::support::*;

const PIECES: [&str; 6] = ["</s>", "</think>", "</call>", "<table>", "  ", "call"];
const END_THINK: u32 = 257;
const END_CALL: u32 = 258;
const TABLE: u32 = 259;

static COMPILER: LazyLock<GrammarCompiler> =
    LazyLock::new(|| compiler_for(bytes_and(&PIECES).added_tokens(256..262)));

fn after(constraint: &Constraint, text: &str) -> GrammarMatcher {
    after_bytes(start_on(&COMPILER, constraint), text)
}

fn added_tokens_after(constraint: &Constraint, text: &str) -> Vec<u32> {
    allowed(&mut after(constraint, text)).into_iter().filter(|&token| token > STOP).collect()
}

fn call(schema: &str) -> Constraint {
    Constraint::sequence([spec_schema(schema), Constraint::literal("  call</call>")])
}

#[test]
fn a_json_string_does_not_take_a_token_that_is_a_marker() {
    let both = Reasoning::default().start(ReasoningStart::InPrompt).then(call("true"));
    for text in [r#"</think>""#, r#"</think>{"a"#, r#"</think>[{"a": "b"#] {
        assert_eq!(added_tokens_after(&both, text), [TABLE, 260, 261], "{text}");
    }
    assert_eq!(added_tokens_after(&call("true"), "\""), [END_THINK, TABLE, 260, 261]);
    assert_eq!(added_tokens_after(&spec_schema("true"), "\""), Vec::from_iter(257..262));
    let message = after(&call("true"), "\"").explain_token(END_CALL).unwrap().message;
    assert!(message.contains("</call>"), "{message}");

    for reference in ["<[258]>", "</call>"] {
        let grammar = format!("start: value {reference}\nvalue: %json {{}}");
        let grammar = lark(&grammar);
        assert_eq!(added_tokens_after(&grammar, "\""), [END_THINK, TABLE, 260, 261]);
    }
}

#[test]
fn it_is_text_everywhere_else() {
    let both = Reasoning::default().start(ReasoningStart::InPrompt).then(call("true"));
    assert_eq!(added_tokens_after(&both, "Hm."), Vec::from_iter(257..262));
    assert_eq!(added_tokens_after(&both, r#"</think>"</call>"  call"#), [END_CALL]);

    // One reading is in a string here, and the other takes the token.
    let either = Constraint::one_of([call("true"), Constraint::literal("\"</call>!")]);
    let mut matcher = after(&either, "\"");
    assert!(allowed(&mut matcher).contains(&END_CALL));
    matcher.accept_token(END_CALL).unwrap();
    assert_eq!(allowed(&mut matcher), [u32::from(b'!')]);
}

#[test]
fn an_ending_spells_it_out_in_a_string_and_uses_it_as_the_marker() {
    let constraint = call(r#"{"const": "a</call>"}"#);
    for text in ["", "\"a"] {
        let mut matcher = after(&constraint, text);
        let ending = matcher.completion_tokens().unwrap();
        assert_eq!(ending.iter().position(|&it| it == END_CALL), Some(ending.len() - 2));
        matcher.set_token_budget(ending.len()).unwrap();
        for token in ending {
            assert!(allowed(&mut matcher).contains(&token));
            matcher.accept_token(token).unwrap();
        }
    }
}
