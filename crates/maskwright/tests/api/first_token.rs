//! Vocabularies whose decoding drops the space before an output's first token.

use std::sync::LazyLock;

use maskwright::{
    Constraint, GrammarCompiler, GrammarMatcher, JsonOptions, MatchError, Vocabulary,
    VocabularyError, Whitespace,
};

use crate::support::*;

const PIECES: [&str; 10] =
    ["</s>", "<call>", " yes", "yes", " no", " yesterday", "  ", " {\"", "name", "\":"];
const SPACE: u32 = b' ' as u32;

static COMPILER: LazyLock<GrammarCompiler> = LazyLock::new(|| {
    compiler_for(bytes_and(&PIECES).special_tokens([257]).drops_leading_space(true))
});

/// Longest match, after a space.
fn tokenize(text: &str) -> Vec<u32> {
    longest_matches(COMPILER.vocabulary(), &format!(" {text}"))
}

fn token(piece: &str) -> u32 {
    token_in(COMPILER.vocabulary(), piece)
}

fn start(constraint: &Constraint) -> GrammarMatcher {
    start_on(&COMPILER, constraint)
}

fn yes_or_no() -> GrammarMatcher {
    start(&Constraint::choice(["yes", "no"]))
}

fn named() -> Constraint {
    let schema =
        r#"{"type": "object", "properties": {"name": {"type": "integer"}}, "required": ["name"]}"#;
    Constraint::json_schema(schema, &JsonOptions::default().whitespace(Whitespace::Compact))
}

#[test]
fn only_the_first_token_loses_its_space() {
    let (n, y) = (b'n'.into(), b'y'.into());
    let mut matcher = yes_or_no();
    assert_eq!(allowed(&mut matcher), [SPACE, n, y, token(" yes"), token("yes"), token(" no")]);
    matcher.accept_token(SPACE).unwrap();
    assert_eq!(allowed(&mut matcher), [n, y, token("yes")]);

    let mut matcher = GrammarMatcher::after_prefix(matcher.grammar());
    assert_eq!(allowed(&mut matcher), [n, y, token("yes")]);
    matcher.accept_token(y).unwrap();
    matcher.reset();
    assert_eq!(allowed(&mut matcher), [n, y, token("yes")]);
}

#[test]
fn an_output_that_begins_with_a_space_needs_two() {
    let mut matcher = start(&Constraint::literal(" yes"));
    assert_eq!(allowed(&mut matcher), [SPACE, token("  ")]);
    let ending = matcher.completion_tokens().unwrap();
    assert_eq!(ending, [token("  "), token("yes"), STOP]);
    matcher.accept_tokens(&[SPACE, token(" yes"), STOP]).unwrap();
}

#[test]
fn bytes_lose_no_space_and_an_empty_text_changes_nothing() {
    let mut matcher = yes_or_no();
    let first = allowed(&mut matcher);
    assert_eq!(matcher.accept_bytes(b" yes"), Err(MatchError::BytesRejected { offset: 0 }));
    matcher.accept_bytes(b"").unwrap();
    assert_eq!(allowed(&mut matcher), first);

    let mut matcher = start(&Constraint::regex("(a| )yes"));
    matcher.accept_bytes(b"a").unwrap();
    assert!(!matcher.allows_token(token(" yes")));
}

#[test]
fn going_back_to_the_start_brings_the_first_mask_back() {
    let mut matcher = start(&Constraint::regex("(yes)+"));
    let first = allowed(&mut matcher);
    let tokens = [vec![token(" yes")], vec![token("yes"); 60]].concat();
    for back in [1, 30, 59, 60] {
        matcher.accept_tokens(&tokens).unwrap();
        matcher.rollback(back).unwrap();
        assert!(matcher.can_stop() && !matcher.allows_token(token(" yes")));
        matcher.rollback(matcher.steps()).unwrap();
        assert_eq!(allowed(&mut matcher), first);
    }
    let mut resumed = GrammarMatcher::resume(matcher.grammar(), &tokens).unwrap();
    resumed.reset();
    assert_eq!(allowed(&mut resumed), first);
}

#[test]
fn drafts_begin_with_the_first_mask() {
    let (mut matcher, words) = (yes_or_no(), COMPILER.vocabulary().mask_words());
    let mut masks = vec![0; 3 * words];
    let draft = [token(" yes"), token(" yes")];
    assert_eq!(matcher.fill_draft_bitmasks(&draft, &mut masks, words), Ok(1));
    assert_eq!(tokens_in(&masks[..words]), allowed(&mut matcher));
    assert_eq!(tokens_in(&masks[words..2 * words]), [STOP]);
}

#[test]
fn a_budget_counts_the_first_token_as_it_decodes() {
    let mut matcher = yes_or_no();
    matcher.set_token_budget(2).unwrap();
    assert_eq!(allowed(&mut matcher), [token(" yes"), token("yes"), token(" no")]);

    // After a lone space the text is as it was, but what fits is not.
    let mut matcher = start(&Constraint::literal("yes"));
    matcher.set_token_budget(3).unwrap();
    assert!(allowed(&mut matcher).contains(&SPACE));
    matcher.accept_token(SPACE).unwrap();
    assert_eq!(allowed(&mut matcher), [token("yes")]);
}

#[test]
fn forced_tokens_are_those_of_the_tokenizer() {
    let forced = |constraint| start(&constraint).forced_tokens(tokenize);
    assert_eq!(forced(Constraint::literal("yes yes")), [token(" yes"), token(" yes"), STOP]);
    assert_eq!(forced(Constraint::literal("a")), [SPACE, b'a'.into(), STOP]);
    assert_eq!(forced(Constraint::literal("<call>")), [token("<call>"), STOP]);
    assert_eq!(forced(named()), [token(" {\""), token("name"), token("\":")]);
    assert_eq!(forced(Constraint::choice(["yes", "yesterday"])), [0; 0]);
    assert_eq!(start(&named()).forced_bytes(), br#"{"name":"#);
}

#[test]
fn an_explanation_counts_the_decoded_text() {
    for constraint in [named(), Constraint::sequence([named(), Constraint::literal("!")])] {
        let mut matcher = start(&constraint);
        assert_eq!(matcher.explain_token(token(" yes")).unwrap().offset, 0);
        matcher.accept_tokens(&tokenize(r#"{"name":"#)).unwrap();
        let explanation = matcher.explain_bytes(b"true").unwrap();
        assert_eq!((explanation.offset, explanation.pointer.as_deref()), (8, Some("/name")));
    }
    let mut matcher = start(&gbnf(r#"root ::= "yes" [0-9]"#));
    matcher.accept_token(token(" yes")).unwrap();
    let explanation = matcher.explain_token(token(" no")).unwrap();
    assert_eq!((explanation.column, explanation.rule.as_deref()), (4, Some("root")));
}

#[test]
fn a_first_token_may_only_lose_spaces() {
    let build = |first: &str| {
        let builder = Vocabulary::builder(vec![b" a b".into()]).stop_tokens([1]);
        builder.drops_leading_space(true).first_token_bytes([(0, first.into())]).build()
    };
    assert_eq!(build("ab").unwrap().first_token_bytes(0), Some(&b"ab"[..]));
    assert_eq!(build("a b").unwrap().irregular_first_tokens().count(), 0);
    assert_eq!(build("ac"), Err(VocabularyError::FirstTokenBytes { token: 0 }));
}

#[test]
fn a_completion_is_the_decoded_text() {
    assert_eq!(start(&Constraint::literal("yes yes")).completion().unwrap(), b"yes yes");
    assert_eq!(start(&Constraint::literal(" yes")).completion().unwrap(), b" yes");
}

#[test]
fn events_count_the_decoded_text() {
    for constraint in [named(), Constraint::sequence([named(), Constraint::literal("!")])] {
        for lead in [&[token(" {\"")][..], &[SPACE, b'{'.into(), b'"'.into()]] {
            let mut matcher = start(&constraint);
            matcher.accept_bytes(b"").unwrap();
            matcher.accept_tokens(&[lead, &[token("name"), token("\":")]].concat()).unwrap();
            matcher.accept_bytes(b"7").unwrap();
            let events = matcher.take_json_events().unwrap();
            assert_eq!(Vec::from_iter(events.iter().map(|event| event.offset)), [0, 8, 9]);
        }
    }
}
