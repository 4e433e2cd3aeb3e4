//! The start of a valid text. It never changes, so to try a continuation costs no undoing.

use std::rc::Rc;

use maskwright::{CompiledGrammar, GrammarMatcher, MatchError};

#[derive(Clone)]
pub struct Prefix {
    pub text: Vec<u8>,
    matcher: GrammarMatcher,
    /// The tokens of one byte, and the special tokens with their spellings.
    bytes: Rc<[(u8, u32)]>,
    specials: Rc<[(String, u32)]>,
}

impl Prefix {
    pub fn empty(grammar: &CompiledGrammar) -> Self {
        let (vocabulary, mut bytes, mut specials) = (grammar.vocabulary(), Vec::new(), Vec::new());
        for token in 0..vocabulary.logits_width() as u32 {
            match vocabulary.token_bytes(token).unwrap_or_default() {
                text if text.is_empty() || vocabulary.stop_tokens().contains(&token) => {}
                text if vocabulary.is_special(token) => {
                    specials.push((String::from_utf8_lossy(text).into(), token));
                }
                &[byte] => bytes.push((byte, token)),
                _ => {}
            }
        }
        // A sample is text, so its first token drops no leading space.
        let matcher = GrammarMatcher::after_prefix(grammar);
        Self { text: Vec::new(), matcher, bytes: bytes.into(), specials: specials.into() }
    }

    /// This and then `text`, if that may come. A special token is taken where it is allowed.
    pub fn then(&self, text: impl AsRef<[u8]>) -> Option<Self> {
        let (mut matcher, mut rest) = (self.matcher.clone(), text.as_ref());
        while let Some((byte, after_byte)) = rest.split_first() {
            let after_special = self.specials.iter().find_map(|(spelling, token)| {
                let after = rest.strip_prefix(spelling.as_bytes());
                after.filter(|_| matcher.accept_token(*token).is_ok())
            });
            rest = after_special
                .or_else(|| matcher.accept_bytes(&[*byte]).ok().and(Some(after_byte)))?;
        }
        let (bytes, specials) = (self.bytes.clone(), self.specials.clone());
        Some(Self { text: [&self.text, text.as_ref()].concat(), matcher, bytes, specials })
    }

    /// This and then the bytes that are the only choice, for as long as they are `wanted`.
    pub fn then_forced(self, wanted: impl Fn(&u8) -> bool) -> Self {
        let forced = Vec::from_iter(self.matcher.forced_bytes().into_iter().take_while(wanted));
        self.then(forced).unwrap_or(self)
    }

    pub fn next_bytes(&self) -> Vec<u8> {
        let mut mask = vec![0; self.matcher.grammar().vocabulary().mask_words()];
        // A step past a limit leaves nothing to choose. `finish` reports it.
        let is_filled = self.matcher.clone().fill_next_token_bitmask(&mut mask).is_ok();
        let is_set = |token: u32| is_filled && mask[token as usize / 32] >> (token % 32) & 1 == 1;
        self.bytes.iter().filter(|(_, token)| is_set(*token)).map(|(byte, _)| *byte).collect()
    }

    pub fn count_next(&self, class: fn(&u8) -> bool) -> usize {
        self.next_bytes().into_iter().filter(class).count()
    }

    pub fn next_specials(&self) -> impl Iterator<Item = String> {
        let allowed = self.specials.iter().filter(|(_, token)| self.matcher.allows_token(*token));
        allowed.map(|(spelling, _)| spelling.clone())
    }

    /// Whether nothing but whitespace and these bytes may come next.
    pub fn is_followed_only_by(&self, bytes: &[u8]) -> bool {
        self.next_bytes().iter().all(|byte| byte.is_ascii_whitespace() || bytes.contains(byte))
    }

    pub fn completion(&self) -> Option<Vec<u8>> {
        self.matcher.completion().ok()
    }

    /// How many bytes are left to write.
    pub fn distance(&self) -> usize {
        self.completion().map_or(usize::MAX, |completion| completion.len())
    }

    /// Whether it lacks nothing but whitespace.
    pub fn is_complete(&self) -> bool {
        self.completion().is_some_and(|completion| completion.trim_ascii().is_empty())
    }

    pub fn finish(&self) -> Result<String, MatchError> {
        let text = [&self.text[..], &self.matcher.completion()?].concat();
        Ok(String::from_utf8_lossy(&text).into())
    }
}
