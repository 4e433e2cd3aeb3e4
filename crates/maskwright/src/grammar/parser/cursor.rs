//! How far a pattern has been read, and its step.
//!
//! A cap in tokens must not end a pattern where it has no match. So near its cap, a pattern takes a
//! character only if the tokens that are left can finish it, at one for each character, or if that
//! brings it closer to its end.
//!
//! ```text
//! "[a-z]*" in 4 tokens     after `"`, `a` and `b`, only `"` may come
//! ```

use crate::lexeme::string::{DfaState, StringRule};
use crate::lexeme::{CharEncoding, Decoded, PartialChar};

#[derive(Clone, Copy)]
pub struct TokenCap {
    pub max_tokens: u32,
    /// The most characters that a text which has begun may still need.
    reserve: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PatternCursor {
    pub state: DfaState,
    pub partial: PartialChar,
    /// Whole characters. With no maximum it stops at the minimum, so that later states are equal.
    pub written: u64,
    /// Tokens so far, where they are capped.
    tokens: u32,
    /// The tokens that its cap leaves, once they are so few that they bear on what may come.
    pub tokens_left: Option<u32>,
}

impl TokenCap {
    pub fn new(max_tokens: u32, rule: &StringRule) -> Self {
        let dfa = rule.dfa();
        let begun = dfa.all_states().flat_map(|state| dfa.edges(state));
        let farthest = begun.map(|(_, target)| dfa.remaining(target).shortest).max().unwrap_or(0);
        let reserve = rule.length().min.saturating_add(farthest.into());
        Self { max_tokens, reserve: reserve.try_into().unwrap_or(u32::MAX) }
    }

    fn left_after(self, tokens: u32) -> Option<u32> {
        Some(self.max_tokens.saturating_sub(tokens)).filter(|&left| left <= self.reserve)
    }
}

impl PatternCursor {
    #[inline]
    pub fn start(cap: Option<TokenCap>) -> Self {
        Self { tokens_left: cap.and_then(|cap| cap.left_after(0)), ..Self::default() }
    }

    #[inline]
    pub fn count_token(&mut self, cap: TokenCap) {
        self.tokens = self.tokens.saturating_add(1);
        self.tokens_left = cap.left_after(self.tokens);
    }

    /// Whether it has had all its tokens, and needs no more.
    pub fn is_spent(&self, rule: &StringRule) -> bool {
        self.tokens_left == Some(0) && rule.accepts(self.state, self.written)
    }

    #[inline]
    pub fn can_end(&self, rule: &StringRule) -> bool {
        self.partial == PartialChar::None && rule.accepts(self.state, self.written)
    }

    #[inline]
    pub fn push(&mut self, byte: u8, rule: &StringRule) -> bool {
        let Some(left) = self.tokens_left else { return self.advance(byte, rule) };
        let before = self.owed(rule).saturating_add((self.partial != PartialChar::None).into());
        self.advance(byte, rule) && self.owed(rule) < before.max(left.into())
    }

    #[inline]
    fn advance(&mut self, byte: u8, rule: &StringRule) -> bool {
        let length = rule.length();
        let written =
            (self.written + 1).min(if length.max == u64::MAX { length.min } else { u64::MAX });
        match CharEncoding::Raw.decode(self.partial, byte) {
            Decoded::Char(c, _) => rule.dfa().step(self.state, c).is_some_and(|state| {
                *self = Self { state, partial: PartialChar::None, written, ..*self };
                rule.viable(state, written)
            }),
            Decoded::Pending(partial) => partial.utf8_range().is_some_and(|(first, last)| {
                self.partial = partial;
                rule.dfa().targets(self.state, first, last).any(|state| rule.viable(state, written))
            }),
            Decoded::ClosingQuote | Decoded::Invalid => false,
        }
    }

    /// The fewest characters that end the text, beyond any that is half read.
    fn owed(&self, rule: &StringRule) -> u64 {
        let after = |state, written| Some(rule.earliest_end(state, written)? - written);
        let owed = match self.partial.utf8_range() {
            None => after(self.state, self.written),
            Some((first, last)) => {
                let targets = rule.dfa().targets(self.state, first, last);
                targets.filter_map(|state| after(state, self.written + 1)).min()
            }
        };
        owed.unwrap_or(u64::MAX)
    }
}
