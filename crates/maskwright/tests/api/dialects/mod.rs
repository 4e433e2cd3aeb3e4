//! Each notation's features and errors.

mod ebnf;
mod lark;
mod layouts;
mod lexing;
mod regex;

use maskwright::{CompileError, Constraint, GrammarChecker, GrammarMatcher, Limit};

use crate::support::{
    STOP, byte_tokens, compiler_with_special, ebnf, gbnf, lark, limit_in, nested, on_a_stack_of,
    takes_bytes, verdicts,
};

const THINK: u32 = 257;
const END_THINK: u32 = 258;

/// Each byte is the token of its own value.
fn matcher(constraint: &Constraint) -> GrammarMatcher {
    let grammar = compiler_with_special(&["<think>", "</think>"]).compile(constraint);
    GrammarMatcher::new(&grammar.unwrap_or_else(|error| panic!("{constraint:?}: {error}")))
}

#[track_caller]
fn check(constraint: &Constraint, valid: &[&str], invalid: &[&str]) {
    let start = matcher(constraint);
    for (text, is_valid) in verdicts(valid, invalid) {
        let is_taken = takes_bytes(&mut start.clone(), text);
        assert_eq!(is_taken, is_valid, "{text:?} under {constraint:?}");
    }
}

#[track_caller]
fn check_tokens(constraint: &Constraint, valid: &[&[u32]], invalid: &[&[u32]]) {
    let start = matcher(constraint);
    for (tokens, is_valid) in verdicts(valid, invalid) {
        let mut matcher = start.clone();
        let is_taken = tokens.iter().chain(&[STOP]).all(|&id| matcher.accept_token(id).is_ok());
        assert_eq!(is_taken, is_valid, "{tokens:?} under {constraint:?}");
    }
}

#[track_caller]
fn error(constraint: &Constraint) -> CompileError {
    GrammarChecker::new().check(constraint).expect_err(&format!("{constraint:?}"))
}

/// The error stands at the line and column, and its message holds the words.
#[track_caller]
fn check_error(constraint: &Constraint, position: (u32, u32), words: &str) -> CompileError {
    let error = error(constraint);
    assert_eq!(error.location().and_then(|at| at.position), Some(position), "{error}");
    assert!(error.to_string().contains(words), "{error} lacks {words:?}");
    error
}

#[track_caller]
fn check_refusal(constraint: &Constraint, position: (u32, u32), words: &str) {
    let error = check_error(constraint, position, words);
    assert!(matches!(error, CompileError::Unsupported { .. }), "{error}");
}

/// Runs on the stack that a spawned thread has by default.
fn limit_of(constraint: Constraint) -> Option<Limit> {
    on_a_stack_of(2 << 20, move || limit_in(GrammarChecker::new().check(&constraint)))
}

/// Cuts the source short at each character, and also leaves out each one. A syntax error must then
/// point into the text.
fn check_damaged(source: &str, read: fn(&str) -> Constraint) {
    let checker = GrammarChecker::new();
    assert_eq!(checker.check(&read(source)), Ok(()));
    for (offset, c) in source.char_indices() {
        let (before, after) = (&source[..offset], &source[offset + c.len_utf8()..]);
        for text in [before, &format!("{before}{after}")] {
            if let Err(CompileError::Invalid { at, reason }) = checker.check(&read(text)) {
                let (line, column) = at.position.expect(&reason);
                let line = text.split('\n').nth(line as usize - 1).expect(&reason);
                assert!(column as usize <= line.chars().count() + 1, "{reason} at {at} in {text}");
            }
        }
    }
}
