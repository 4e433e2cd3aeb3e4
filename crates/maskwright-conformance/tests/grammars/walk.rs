//! A random walk through the masks that knows nothing of the constraint.

use fastrand::Rng;
use maskwright::{CompiledGrammar, GrammarMatcher};
use maskwright_conformance::walk::checked_tokens;

/// After this many bytes, the walk heads for the end.
const WANDER: usize = 8;
/// After this many bytes, it gives up.
const PATIENCE: usize = 24;

/// The finished text, `None` if patience ran out, or what went wrong. Each mask must equal the
/// oracle's and not be empty.
pub fn walk(grammar: &CompiledGrammar, rng: &mut Rng) -> Result<Option<String>, String> {
    let vocabulary = grammar.vocabulary();
    let mut matcher = GrammarMatcher::new(grammar);

    let mut text = Vec::new();
    while text.len() < PATIENCE {
        let fail = |fault: String| format!("{fault} after \"{}\"", text.escape_ascii());
        let allowed = checked_tokens(&mut matcher).map_err(fail)?;
        let mut token = *rng.choice(&allowed).expect("it is not empty");
        let is_hurried = text.len() > WANDER;
        if matcher.can_stop() && (is_hurried || rng.u8(..6) == 0) {
            token = matcher.stop_tokens()[0];
        } else if is_hurried {
            token = allowed.into_iter().find(|&id| completes(&matcher, id)).unwrap_or(token);
        }
        matcher.accept_token(token).map_err(|error| fail(error.to_string()))?;
        if matcher.is_stopped() {
            return String::from_utf8(text).map(Some).map_err(|error| error.to_string());
        }
        text.extend(vocabulary.token_bytes(token).unwrap_or_default());
    }
    Ok(None)
}

fn completes(matcher: &GrammarMatcher, token: u32) -> bool {
    let mut fork = matcher.clone();
    fork.accept_token(token).is_ok() && fork.can_stop()
}
