//! What the fuzz targets found, each as its smallest case.

use maskwright::{Constraint, GrammarMatcher, GrammarSyntax, JsonOptions, Limit, MatchError};

use crate::support::{
    COMPILER, allowed, check, compiler_with, matcher_after, start, token, tokens_in,
};

#[test]
fn in_draft_4_a_zero_fraction_is_on_neither_side_of_integer() {
    let schema =
        r#"{"$schema": "http://json-schema.org/draft-04/schema#", "not": {"type": "integer"}}"#;
    check(schema, &JsonOptions::spec(), &["1.5", "null"], &["1", "1.0", "1e2"]);
}

#[test]
fn a_step_of_many_readings_may_be_too_much_work_though_its_mask_was_not() {
    let compiler = compiler_with(|options| options.limits.step_work = 2000);
    let ambiguous = Constraint::grammar("root ::= [0-9]+ | root root", GrammarSyntax::Gbnf);
    let mut matcher = GrammarMatcher::new(&compiler.compile(&ambiguous).unwrap());

    let digits = token("12");
    let error = (0..100).find_map(|_| matcher.accept_token(digits).err());
    assert_eq!(error, Some(MatchError::LimitExceeded(Limit::StepWork)));
    let mut mask = vec![0; compiler.vocabulary().mask_words()];
    matcher.fill_next_token_bitmask(&mut mask).unwrap();
    assert!(tokens_in(&mask).contains(&digits));
    assert!(matcher.can_stop());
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
    assert_eq!(matcher.completion(), Err(MatchError::LimitExceeded(Limit::StepWork)));
}
