//! The library's promises, as checks that panic.

use maskwright::{CompileError, CompiledGrammar, GrammarMatcher, MatchError, Message, Vocabulary};
use serde_json::Value;

/// The tokens in the next mask. Only a limit, or a vocabulary that lacks a byte, may leave none.
pub fn allowed(matcher: &mut GrammarMatcher) -> Result<Vec<u32>, MatchError> {
    let mut mask = vec![u32::MAX; matcher.grammar().vocabulary().mask_words()];
    match matcher.fill_next_token_bitmask(&mut mask) {
        Ok(()) => {
            let tokens = tokens_in(&mask);
            assert!(!tokens.is_empty(), "the mask is empty");
            Ok(tokens)
        }
        Err(error @ MatchError::LimitExceeded(_)) => Err(error),
        Err(error @ MatchError::VocabularyLacksByte) => {
            assert!(lacks_a_byte(matcher.grammar().vocabulary()), "a dead end");
            check_against_oracle(matcher, &[]);
            Err(error)
        }
        Err(error) => panic!("a mask failed: {error}"),
    }
}

/// The oracle steps through each token's bytes.
pub fn check_against_oracle(matcher: &GrammarMatcher, allowed: &[u32]) {
    let vocabulary = matcher.grammar().vocabulary();
    let mut allowed = allowed.iter().peekable();
    for token in 0..32 * vocabulary.mask_words() as u32 {
        let is_set = allowed.next_if_eq(&&token).is_some();
        assert!(
            is_set == matcher.allows_token(token),
            "the mask has {is_set} for token {token}, \"{}\", but accepting it gives {:?}",
            vocabulary.token_bytes(token).unwrap_or_default().escape_ascii(),
            matcher.clone().accept_token(token),
        );
    }
}

/// Whether the text is valid, or `None` if it is past a limit.
pub fn verdict(compiled: &Result<CompiledGrammar, CompileError>, text: &str) -> Option<bool> {
    let mut matcher = match compiled {
        Ok(grammar) => GrammarMatcher::new(grammar),
        Err(CompileError::Unsatisfiable { .. }) => return Some(false),
        Err(_) => return None,
    };
    match matcher.accept_bytes(text.as_bytes()) {
        Ok(()) => Some(matcher.can_stop()),
        Err(MatchError::LimitExceeded(_)) => None,
        Err(_) => Some(false),
    }
}

/// An error's line and column lie in the source, or just after a line's end.
pub fn check_position(error: &CompileError, source: &str) {
    let message = error.to_string();
    if let Some((line, column)) = error.location().and_then(|at| at.position) {
        let text = source.split('\n').nth(line as usize - 1).expect(&message);
        assert!((1..=text.chars().count() + 1).contains(&(column as usize)), "{message}");
    }
}

/// Adds the next delta to the message that a client holds, which must then be the matcher's own.
pub fn check_delta(matcher: &mut GrammarMatcher, held: &mut Message) {
    match matcher.take_message_delta() {
        Ok(delta) => held.apply(&delta),
        Err(MatchError::LimitExceeded(_)) => return,
        Err(error) => panic!("a delta failed: {error}"),
    }
    assert_eq!(matcher.message().as_ref(), Ok(&*held), "the deltas do not add up");
    for call in &held.tool_calls {
        if call.is_complete && call.input.is_none() {
            assert!(parse(call.arguments.as_bytes()).is_none_or(|value| value.is_object()));
        }
    }
}

/// Text that must be JSON. `None` if it nests deeper than `serde_json` reads.
pub fn parse(text: &[u8]) -> Option<Value> {
    let is_shallow = text.iter().filter(|byte| b"[{".contains(byte)).count() < 128;
    let text = str::from_utf8(text).unwrap();
    is_shallow.then(|| serde_json::from_str(text).expect(text))
}

pub fn tokens_in(mask: &[u32]) -> Vec<u32> {
    let mut tokens = Vec::with_capacity(32 * mask.len());
    for (first, mut word) in (0..).step_by(32).zip(mask.iter().copied()) {
        while word != 0 {
            tokens.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
    tokens
}

fn lacks_a_byte(vocabulary: &Vocabulary) -> bool {
    (0..=255).any(|byte: u8| vocabulary.token_bytes(byte.into()) != Some(&[byte]))
}
