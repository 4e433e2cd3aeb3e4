//! What the fuzz targets found, each as its smallest case.

use maskwright::{Constraint, GrammarMatcher, JsonOptions, Limits};

use crate::support::*;

#[test]
fn in_draft_4_a_zero_fraction_is_on_neither_side_of_integer() {
    let schema =
        r#"{"$schema": "http://json-schema.org/draft-04/schema#", "not": {"type": "integer"}}"#;
    check(schema, &JsonOptions::spec(), &["1.5", "null"], &["1", "1.0", "1e2"]);
}

#[test]
fn a_step_of_many_readings_may_be_too_much_work_though_its_mask_was_not() {
    let compiler = limited(Limits::default().step_work(2000));
    let ambiguous = gbnf("root ::= [0-9]+ | root root");
    let mut matcher = start_on(&compiler, &ambiguous);

    let digits = token("12");
    let error = (0..100).find_map(|_| matcher.accept_token(digits).err());
    assert_eq!(error, Some(TOO_MUCH_WORK));
    assert!(next_mask(&mut matcher).unwrap().contains(&digits));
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
    assert_eq!(matcher.completion(), Err(TOO_MUCH_WORK));
}
