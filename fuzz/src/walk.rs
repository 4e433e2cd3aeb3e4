//! Seeded walks through the masks.

use fastrand::Rng;
use maskwright::{CompiledGrammar, GrammarMatcher};

use crate::laws;

const STEPS: usize = 48;

/// Writes texts from pieces of a constraint's source, which holds the keys and words that chance
/// alone would never spell.
pub struct Walker<'a> {
    source: &'a [u8],
    /// What followed the last byte that was taken from the source.
    rest: &'a [u8],
    pub rng: Rng,
}

pub struct Walk {
    pub text: Vec<u8>,
    pub is_complete: bool,
}

impl<'a> Walker<'a> {
    /// The source's length is the seed, so that most mutations keep the walk that made an input
    /// worth keeping.
    pub fn new(source: &'a str) -> Self {
        Self { source: source.as_bytes(), rest: &[], rng: Rng::with_seed(source.len() as u64) }
    }

    /// Checks that there is no dead end, and compares some of the masks with the oracle.
    pub fn walk(&mut self, grammar: &CompiledGrammar) -> Walk {
        let mut matcher = GrammarMatcher::new(grammar);
        let mut text = Vec::new();
        let wander = self.rng.usize(..STEPS / 2);
        for step in 0..STEPS {
            let Ok(allowed) = laws::allowed(&mut matcher) else { break };
            if self.rng.u8(..16) == 0 {
                laws::check_against_oracle(&matcher, &allowed);
            }
            let is_hurried = step >= wander;
            if is_hurried && matcher.can_stop() {
                break;
            }
            let token = self.choose(&allowed, is_hurried);
            if let Err(error) = matcher.accept_token(token) {
                panic!("{error}, after \"{}\"", text.escape_ascii());
            }
            if matcher.is_stopped() {
                break;
            }
            text.extend(grammar.vocabulary().token_bytes(token).unwrap());
        }
        Walk { text, is_complete: matcher.can_stop() }
    }

    /// One of the allowed tokens, which are in ascending order.
    pub fn choose(&mut self, allowed: &[u32], is_hurried: bool) -> u32 {
        let is_allowed = |byte: u8| allowed.binary_search(&byte.into()).is_ok();
        if is_hurried && let Some(closer) = b"]}\")".iter().find(|&&byte| is_allowed(byte)) {
            return (*closer).into();
        }
        for _ in 0..self.rng.u8(..8) {
            match self.rest {
                [byte, rest @ ..] if is_allowed(*byte) => {
                    self.rest = rest;
                    return (*byte).into();
                }
                _ => self.rest = &self.source[self.rng.usize(..=self.source.len())..],
            }
        }
        *self.rng.choice(allowed).unwrap()
    }
}
