//! Tags, tool calls and request bodies.

mod custom;
mod dialects;
mod families;
mod message;
mod requests;
mod styles;
mod tags;
mod tools;
mod xml;

use maskwright::{CompileError, Constraint, GrammarChecker};

use crate::support::{compiler_with_special, completes, verdicts};

#[track_caller]
fn check_with(special: &[&str], constraint: &Constraint, accept: &[&str], reject: &[&str]) {
    assert_eq!(GrammarChecker::new().check(constraint), Ok(()));
    let grammar = compiler_with_special(special).compile(constraint).unwrap();
    for (text, verdict) in verdicts(accept, reject) {
        assert_eq!(completes(&grammar, text), verdict, "{text:?}");
    }
}

#[track_caller]
fn check(constraint: &Constraint, accept: &[&str], reject: &[&str]) {
    check_with(&[], constraint, accept, reject);
}

#[track_caller]
fn check_error<T>(outcome: Result<T, CompileError>, pointer: &str, mentions: &[&str]) {
    let Err(error) = outcome else { panic!("expected an error at {pointer}") };
    assert_eq!(error.location().unwrap().pointer, pointer, "{error}");
    for mention in mentions {
        assert!(error.to_string().contains(mention), "{error} should mention {mention}");
    }
}
