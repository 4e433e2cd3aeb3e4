//! The calls that say what may or must follow, without advancing.

use maskwright::{DraftNode, MatchError};
use maskwright_fuzz::laws;

use crate::Kind;
use crate::session::Session;

impl Session<'_> {
    /// The text and its completion are valid together.
    pub fn complete(&mut self) {
        let tokens = match self.matcher.completion_tokens() {
            Ok(tokens) => tokens,
            Err(MatchError::LimitExceeded(_)) => return,
            Err(error) => panic!("no completion: {error}"),
        };
        let mut fork = self.matcher.clone();
        match fork.accept_tokens(&tokens).map_err(|error| error.cause) {
            Err(MatchError::LimitExceeded(_)) => return,
            outcome => assert_eq!((outcome, fork.is_stopped()), (Ok(()), true)),
        }

        let text = self.matcher.completion().unwrap();
        assert!(text.is_empty() || !self.matcher.can_stop());
        // The other kinds can name tokens, which bytes never match.
        if matches!(self.kind, Kind::Schema | Kind::Regex) && !self.plain.is_stopped() {
            let mut fork = self.plain.clone();
            fork.accept_bytes(&text).unwrap();
            assert!(fork.can_stop());
        }
    }

    /// No allowed token departs from the forced bytes, and the forced tokens are accepted.
    pub fn jump_forward(&mut self) {
        let forced = self.matcher.forced_bytes();
        let vocabulary = self.matcher.grammar().vocabulary();
        if !forced.is_empty() {
            assert!(!self.matcher.can_stop());
            self.plain.clone().accept_bytes(&forced).unwrap();
            for &token in self.now.allowed.iter().flatten() {
                let text = vocabulary.token_bytes(token).unwrap();
                let agrees = text.starts_with(&forced) || forced.starts_with(text);
                assert!(agrees && !vocabulary.is_special(token), "{token} departs from {forced:?}");
            }
        }
        let tokens = self.matcher.forced_tokens(|text| text.bytes().map(u32::from).collect());
        assert_eq!(self.matcher.validate_tokens(&tokens), tokens.len());
        tokens.into_iter().take(4).for_each(|token| self.accept(token));
    }

    /// Each row of a draft tree is the mask of a fork that took its path.
    pub fn speculate(&mut self) {
        let mut forks = vec![Some(self.matcher.clone())];
        let mut rows = vec![self.now.allowed.clone()];
        let mut draft = Vec::new();
        for _ in 0..self.script.below(6) {
            let parent = self.script.below(forks.len());
            let token = match &rows[parent] {
                Ok(allowed) if self.script.below(4) > 0 => self.script.pick(allowed),
                _ => self.any_token(),
            };
            let mut fork = forks[parent].clone().take_if(|fork| fork.accept_token(token).is_ok());
            let mut stop_tokens = self.matcher.stop_tokens().to_vec();
            stop_tokens.sort();
            rows.push(fork.as_mut().map_or(Ok(stop_tokens), laws::allowed));
            forks.push(fork);
            draft.push(DraftNode { token, parent });
        }
        let words = self.matcher.grammar().vocabulary().mask_words() + 1;
        let mut masks = vec![u32::MAX; words * rows.len()];
        let valid = self.matcher.fill_draft_tree_bitmasks(&draft, &mut masks, words);
        match rows.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(rows) => {
                assert_eq!(valid, Ok(forks.iter().flatten().count() - 1));
                assert_eq!(Vec::from_iter(masks.chunks(words).map(laws::tokens_in)), rows);
            }
            Err(_) => assert!(valid.is_err()),
        }
        self.check_unchanged();
    }
}
