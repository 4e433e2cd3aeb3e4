//! What the fuzz targets found, each as its smallest case.

use maskwright::{
    CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher, JsonOptions, Limits, Vocabulary,
};

use crate::support::*;

#[test]
fn in_draft_4_a_zero_fraction_is_on_neither_side_of_integer() {
    let schema =
        r#"{"$schema": "http://json-schema.org/draft-04/schema#", "not": {"type": "integer"}}"#;
    check(schema, &JsonOptions::spec(), &["1.5", "null"], &["1", "1.0", "1e2"]);
}

#[test]
fn a_token_that_the_mask_allowed_is_taken_and_the_limit_fails_the_next_mask() {
    let compiler = limited(Limits::default().step_work(2000));
    let ambiguous = gbnf("root ::= [0-9]+ | root root");
    let mut matcher = start_on(&compiler, &ambiguous);

    let digits = token("12");
    while matcher.steps() < 100 && next_mask(&mut matcher).is_ok_and(|it| it.contains(&digits)) {
        assert_eq!(matcher.accept_token(digits), Ok(()));
    }
    assert_eq!(next_mask(&mut matcher), Err(TOO_MUCH_WORK));
    assert_eq!(matcher.accept_token(digits), Err(TOO_MUCH_WORK));
    assert!(matcher.explain_stop().unwrap().message.contains("step work limit"));

    matcher.rollback(1).unwrap();
    assert!(next_mask(&mut matcher).unwrap().contains(&digits));
}

#[test]
fn a_budget_keeps_out_the_long_alternative_of_a_lone_pattern() {
    let grammar = COMPILER.compile(&Constraint::regex("a[0-9]bbbbbbbbbbbbbbbbbbbb|c")).unwrap();
    let [a, c] = ["a", "c"].map(token);
    for budget in 2..40 {
        let mut matcher = GrammarMatcher::new(&grammar);
        matcher.set_token_budget(budget).unwrap();
        assert_eq!(allowed(&mut matcher), if budget < 23 { vec![c] } else { vec![a, c] });
    }
}

#[test]
fn a_budget_grows_when_bytes_from_before_it_are_undone() {
    let mut matcher = start(&Constraint::regex("abcdef"));
    matcher.accept_bytes(b"abcde").unwrap();
    matcher.set_token_budget(2).unwrap();
    let mut other = matcher.clone();
    matcher.rollback(1).unwrap();
    other.reset();
    assert_eq!([matcher.remaining_tokens(), other.remaining_tokens()], [Some(7); 2]);
}

#[test]
fn the_largest_budget_does_not_lift_the_limit_on_an_ending() {
    let schema = r#"{"type": "object", "minProperties": 4294967296}"#;
    let mut matcher = matcher_after(schema, "{");
    matcher.set_token_budget(usize::MAX).unwrap();
    assert_eq!(matcher.completion(), Err(TOO_MUCH_WORK));
}

#[test]
fn no_token_breaks_off_a_character_that_an_earlier_one_began() {
    let broken = (b'a'..=b'z').map(|letter| vec![0x9F, letter]);
    let tokens = [b"<stop>".to_vec(), vec![0xF0], vec![0x9F], vec![0x9F, 0xA6, 0x80]];
    let vocabulary = Vocabulary::builder(tokens.into_iter().chain(broken).collect());
    let mut matcher =
        start_on(&compiler_for(vocabulary.stop_tokens([0])), &Constraint::regex(".*"));
    matcher.accept_token(1).unwrap();
    assert_eq!(allowed(&mut matcher), [2, 3]);
}

#[test]
fn under_a_budget_too_a_token_past_a_limit_is_taken_if_the_mask_has_it() {
    let vocabulary = bytes_and(&["<stop>", "((((", "((x))"]).build().unwrap();
    let tokens = ["((((", "((x))"].map(|text| token_in(&vocabulary, text));
    let options = CompilerOptions::default().limits(Limits::default().output_depth(1));
    let compiler = GrammarCompiler::with_options(vocabulary, options);
    for budget in [3, 4, 100, 5000] {
        let start = start_on(&compiler, &gbnf(r#"root ::= "(" root ")" | "x""#));
        let mut matcher = after_bytes(start, "(");
        matcher.set_token_budget(budget).unwrap();
        let mask = next_mask(&mut matcher).unwrap();
        for token in tokens {
            assert_eq!(matcher.allows_token(token), mask.contains(&token));
            assert_eq!(matcher.clone().accept_token(token).is_ok(), mask.contains(&token));
        }
    }
}

#[test]
fn styled_values_that_may_be_empty_can_repeat() {
    let value = r#"{"type": "qwen_xml_parameter", "json_schema": {"properties": {"a": {}}}}"#;
    let format = format!(
        r#"{{"type": "sequence", "elements": [{{"type": "regex", "pattern": "[xy]"}},
            {{"type": "star", "content": {value}}}, {{"type": "const_string", "value": "<!"}}]}}"#
    );
    let compiler = compiler_for(bytes_and(&["<stop>", "x<", "y<", "y<!", "y<?"]));
    let mask = allowed(&mut start_on(&compiler, &tag_with_format(&format)));
    let has = |text| mask.contains(&token_in(compiler.vocabulary(), text));
    assert_eq!(["x<", "y<!", "y<?"].map(has), [true, true, false]);
}
