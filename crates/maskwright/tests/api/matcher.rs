//! Steps, rollbacks, forks, stop tokens, buffers and threads.

use maskwright::{Constraint, GrammarCompiler, GrammarMatcher, MatchError, Vocabulary};

use crate::support::*;

const INTEGERS: &str = r#"{"type": "array", "items": {"type": "integer"}, "uniqueItems": true}"#;

#[test]
fn a_stop_token_comes_only_after_a_whole_value() {
    let mut matcher = matcher_after(INTEGERS, "[1");
    assert!(!matcher.can_stop());
    assert_eq!(matcher.accept_token(STOP), Err(MatchError::TokenRejected { token: STOP }));
    matcher.accept_token(token("]")).unwrap();
    assert!(matcher.can_stop() && !matcher.is_stopped());
    matcher.accept_token(OTHER_STOP).unwrap();
    assert!(matcher.is_stopped());
    assert_eq!(allowed(&mut matcher), [STOP, OTHER_STOP]);
    assert_eq!(matcher.accept_bytes(b" "), Err(MatchError::BytesRejected { offset: 0 }));
}

#[test]
fn special_and_stop_tokens_are_never_text() {
    let mut matcher = matcher_after(r#"{"type": "string"}"#, "\"");
    assert!(!allowed(&mut matcher).iter().any(|id| [STOP, OTHER_STOP, SPECIAL].contains(id)));
    assert_eq!(matcher.accept_bytes(b"</s><pad>"), Ok(()));
}

#[test]
fn rollback_crosses_stop_tokens() {
    let mut matcher = matcher_after(r#"{"type": "integer"}"#, "4");
    let before = allowed(&mut matcher);
    for token in [token("12"), STOP, STOP] {
        matcher.accept_token(token).unwrap();
    }
    matcher.rollback(1).unwrap();
    assert!(matcher.is_stopped());
    matcher.rollback(2).unwrap();
    assert_eq!((matcher.is_stopped(), matcher.steps()), (false, 1));
    assert_eq!(allowed(&mut matcher), before);
}

#[test]
fn rollback_restores_every_earlier_mask() {
    let text = format!("{:?}", Vec::from_iter(0..300));
    let mut matcher = matcher_after(INTEGERS, "");
    let mut masks = Vec::new();
    for (step, byte) in text.bytes().enumerate() {
        masks.push(allowed(&mut matcher));
        match step % 50 {
            7 => matcher.accept_bytes(&[byte]).unwrap(),
            _ => matcher.accept_token(byte.into()).unwrap(),
        }
    }
    for stride in [1, 7, 64, 333, text.len()] {
        let mut fork = matcher.clone();
        while fork.rollback(stride).is_ok() {
            assert_eq!(allowed(&mut fork), masks[fork.steps()]);
        }
        assert_eq!(fork.steps(), text.len() % stride);
    }
}

#[test]
fn rollback_stops_on_either_side_of_a_long_text() {
    let mut matcher = matcher_after(INTEGERS, "[");
    let items = String::from_iter((1..1000).map(|item| format!("{item},")));
    matcher.accept_bytes(items.as_bytes()).unwrap();
    (1000..1020).for_each(|item| matcher.accept_bytes(format!("{item},").as_bytes()).unwrap());
    matcher.rollback(20).unwrap();
    assert!(matcher.accept_bytes(b"999,").is_err() && matcher.accept_bytes(b"1000,").is_ok());
    matcher.rollback(2).unwrap();
    assert_eq!(matcher.accept_bytes(b"999,"), Ok(()));
}

#[test]
fn forks_go_their_own_ways() {
    let mut first = matcher_after(INTEGERS, "[1,");
    let mut second = first.clone();
    first.accept_bytes(b"2,").unwrap();
    second.rollback(2).unwrap();
    second.accept_bytes(b"3,").unwrap();
    assert_eq!(first.accept_bytes(b"3,1]"), Err(MatchError::BytesRejected { offset: 3 }));
    assert_eq!(second.accept_bytes(b"1,2]"), Ok(()));
}

#[test]
fn own_stop_tokens_replace_the_others_and_survive_reset_and_fork() {
    let mut matcher = matcher_after(r#"{"type": "string"}"#, "\"");
    let own = token("x");
    matcher.set_stop_tokens([own]).unwrap();
    assert!(!allowed(&mut matcher).contains(&own));
    matcher.reset();
    assert_eq!(matcher.steps(), 0);
    let mut fork = matcher.clone();
    fork.accept_bytes(b"\"a\"").unwrap();
    assert!(!allowed(&mut fork).contains(&STOP));
    fork.accept_token(own).unwrap();
    assert_eq!(allowed(&mut fork), [own]);
    assert_eq!(GrammarMatcher::new(fork.grammar()).stop_tokens(), [STOP, OTHER_STOP]);
}

#[test]
fn reset_forgets_the_text_and_the_stop() {
    let mut matcher = matcher_after(INTEGERS, "[1]");
    matcher.accept_token(STOP).unwrap();
    matcher.reset();
    assert_eq!(allowed(&mut matcher), allowed(&mut matcher_after(INTEGERS, "")));
    assert_eq!(matcher.rollback(1), Err(MatchError::RollbackTooFar { requested: 1, available: 0 }));
}

#[test]
fn bytes_are_one_step_and_may_split_a_character() {
    let mut matcher = matcher_after(r#"{"const": "é"}"#, "");
    matcher.accept_bytes(b"\"\xC3").unwrap();
    assert_eq!((allowed(&mut matcher), matcher.steps()), (vec![0xA9], 1));
}

#[test]
fn a_refusal_changes_nothing() {
    use MatchError::*;
    let mut matcher = matcher_after(INTEGERS, "[1,2");
    let before = allowed(&mut matcher);
    let (straddler, width) = (token("],"), COMPILER.vocabulary().logits_width());
    let outside = TokenOutOfRange { token: u32::MAX, width };
    assert_eq!(matcher.accept_token(straddler), Err(TokenRejected { token: straddler }));
    assert_eq!(matcher.accept_token(u32::MAX), Err(outside.clone()));
    assert_eq!(matcher.accept_bytes(b",3,1]"), Err(BytesRejected { offset: 4 }));
    assert_eq!(matcher.rollback(5), Err(RollbackTooFar { requested: 5, available: 4 }));
    assert_eq!(matcher.set_stop_tokens([]), Err(NoStopToken));
    assert_eq!(matcher.set_stop_tokens([0, u32::MAX]), Err(outside));
    assert_eq!((allowed(&mut matcher), matcher.steps()), (before, 4));
    matcher.accept_bytes(b",3]").unwrap();
    assert_eq!(matcher.accept_token(STOP), Ok(()));
}

#[test]
fn a_short_buffer_is_left_alone_and_a_long_one_is_cleared() {
    let mut matcher = matcher_after(INTEGERS, "[");
    let needed = COMPILER.vocabulary().mask_words();
    let [mut short, mut exact, mut long] = [needed - 1, needed, needed + 3].map(|n| vec![!0; n]);
    let too_short = MatchError::MaskTooShort { given: needed - 1, needed };
    assert_eq!(matcher.fill_next_token_bitmask(&mut short), Err(too_short));
    assert_eq!(short, vec![!0; needed - 1]);
    matcher.fill_next_token_bitmask(&mut exact).unwrap();
    matcher.fill_next_token_bitmask(&mut long).unwrap();
    assert_eq!(long, [exact, vec![0; 3]].concat());
}

#[test]
fn logits_past_the_last_token_are_never_allowed() {
    let wide = compiler_for(vocabulary().logits_width(1000));
    let mut matcher = after_bytes(start_on(&wide, &json_schema("{}")), "\"");
    assert_eq!(allowed(&mut matcher), allowed(&mut matcher_after("{}", "\"")));
}

#[test]
fn a_vocabulary_that_lacks_a_byte_is_a_named_error() {
    let compiler = compiler_for(only(&["</s>", "\"", "a", "a"]));
    let mut matcher = start_on(&compiler, &json_schema(r#"{"const": "ab"}"#));
    matcher.accept_token(1).unwrap();
    assert_eq!(allowed(&mut matcher), [2, 3]);
    matcher.accept_token(3).unwrap();
    assert_eq!(matcher.fill_next_token_bitmask(&mut [0]), Err(MatchError::VocabularyLacksByte));
    matcher.accept_bytes(b"b").unwrap();
    assert_eq!(allowed(&mut matcher), [1]);
}

#[test]
fn a_bad_row_does_not_spoil_its_batch() {
    let (text, words) = ("[10, 2, 1]", COMPILER.vocabulary().mask_words());
    let wide = compiler_for(vocabulary().logits_width(1000));
    // Enough rows for the batch to be shared among threads.
    let mut matchers: Vec<_> =
        (0..300).map(|row| matcher_after(INTEGERS, &text[..row % text.len()])).collect();
    matchers[100] = start_on(&wide, &json_schema(INTEGERS));
    let mut masks = vec![0; matchers.len() * words];
    let outcomes =
        COMPILER.fill_next_token_bitmasks(&mut Vec::from_iter(&mut matchers), &mut masks, words);
    assert_eq!(outcomes[100], Err(MatchError::MaskTooShort { given: words, needed: 32 }));
    for (row, matcher) in matchers.iter_mut().enumerate() {
        let mut alone = vec![0; words];
        assert_eq!(matcher.fill_next_token_bitmask(&mut alone), outcomes[row]);
        assert_eq!(alone, masks[row * words..][..words]);
    }
}

#[test]
fn threads_share_a_compiler_and_pass_matchers() {
    let work = |number: usize| {
        let schema = format!(r#"{{"pattern": "^[a-f]+$", "maxLength": {}}}"#, 1 + number % 3);
        let mut matcher = matcher_after(&schema, "\"a");
        (allowed(&mut matcher), matcher)
    };
    let threads: Vec<_> = (0..8).map(|number| std::thread::spawn(move || work(number))).collect();
    for (number, thread) in threads.into_iter().enumerate() {
        let (mask, mut matcher) = thread.join().unwrap();
        assert_eq!(mask.contains(&token("b")), number % 3 > 0);
        assert_eq!(allowed(&mut matcher), mask);
    }
}

#[test]
fn a_dumped_mask_is_escaped_and_bounded() {
    let odd = [b"<eos>".to_vec(), b"\n".to_vec(), b"\xc3".to_vec(), vec![b'x'; 70]];
    let numbers = (0..200).map(|number| number.to_string().into_bytes());
    let vocabulary = Vocabulary::builder(odd.into_iter().chain(numbers).collect());
    let compiler = GrammarCompiler::new(vocabulary.stop_tokens([0]).build().unwrap());
    let grammar = compiler.compile(&Constraint::regex(r"(?s:.)+")).unwrap();
    let dump = GrammarMatcher::new(&grammar).dump_mask().unwrap();
    let lines = Vec::from_iter(dump.lines());
    let long = format!("  3 {:?}...", "x".repeat(60));
    assert_eq!(lines[..4], ["allowed tokens: 203 of 204", r#"  1 "\n""#, r#"  2 b"\xc3""#, &long]);
    let rest = ["  and 103 more", "made of:", "  lexeme mask, before any length limit: 203"];
    assert_eq!(lines[101..], rest);
}
