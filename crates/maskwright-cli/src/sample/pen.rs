//! A text that only takes what its constraint allows, and can take it back.

use maskwright::{CompiledGrammar, GrammarMatcher, MatchError, Vocabulary};

pub struct Pen<'a> {
    matcher: GrammarMatcher,
    alphabet: &'a Alphabet,
    text: Vec<u8>,
    mask: Vec<u32>,
}

/// The tokens that a pen needs: one for each byte, and the special ones.
pub struct Alphabet {
    bytes: Vec<(u8, u32)>,
    markers: Vec<(String, u32)>,
}

/// A point to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    steps: usize,
    length: usize,
}

/// The bytes that may come next, in ascending order.
#[derive(PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

impl<'a> Pen<'a> {
    pub fn new(grammar: &CompiledGrammar, alphabet: &'a Alphabet) -> Self {
        let mask = vec![0; grammar.vocabulary().mask_words()];
        // It writes text, in which every token has its usual bytes.
        Self { matcher: GrammarMatcher::after_prefix(grammar), alphabet, text: Vec::new(), mask }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Writes all of `text`, or nothing. A special token is taken where it is spelled and allowed.
    pub fn write(&mut self, text: impl AsRef<[u8]>) -> bool {
        let text = text.as_ref();
        if let Some((before, token, after)) = self.alphabet.split_at_marker(text)
            && self.attempt(|pen| pen.write(before) && pen.write_token(token) && pen.write(after))
        {
            return true;
        }
        let is_taken = text.is_empty() || self.matcher.accept_bytes(text).is_ok();
        if is_taken {
            self.text.extend(text);
        }
        is_taken
    }

    /// Writes the bytes of the `wanted` kind that are the only choice, and says if there were any.
    pub fn write_forced(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let start = self.text.len();
        while !self.can_stop()
            && self.text.len() < start + 256
            && let [byte] = self.next_bytes().0[..]
            && wanted(byte)
            && self.markers().is_empty()
            && self.write([byte])
        {}
        self.text.len() > start
    }

    /// Keeps what `write` wrote only if it succeeds.
    pub fn attempt(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let mark = self.mark();
        let is_kept = write(self);
        if !is_kept {
            self.back_to(mark);
        }
        is_kept
    }

    /// What `look` would see after `text`, if that may come.
    pub fn peek<T>(
        &mut self,
        text: impl AsRef<[u8]>,
        look: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let mark = self.mark();
        let seen = self.write(text).then(|| look(self));
        self.back_to(mark);
        seen
    }

    pub fn allows(&mut self, text: impl AsRef<[u8]>) -> bool {
        self.peek(text, |_| ()).is_some()
    }

    pub fn mark(&self) -> Mark {
        Mark { steps: self.matcher.steps(), length: self.text.len() }
    }

    pub fn back_to(&mut self, mark: Mark) {
        self.matcher.rollback(self.matcher.steps() - mark.steps).expect("the steps were taken");
        self.text.truncate(mark.length);
    }

    pub fn next_bytes(&mut self) -> Bytes {
        // A step past a limit leaves nothing to choose. `finish` reports it.
        if self.matcher.fill_next_token_bitmask(&mut self.mask).is_err() {
            return Bytes(Vec::new());
        }
        let is_set = |token: u32| self.mask[token as usize / 32] >> (token % 32) & 1 == 1;
        let allowed = self.alphabet.bytes.iter().filter(|(_, token)| is_set(*token));
        Bytes(allowed.map(|&(byte, _)| byte).collect())
    }

    /// The spellings of the special tokens that may come next.
    pub fn markers(&self) -> Vec<&'a str> {
        let markers = self.alphabet.markers.iter();
        let allowed = markers.filter(|(_, token)| self.matcher.allows_token(*token));
        allowed.map(|(spelling, _)| spelling.as_str()).collect()
    }

    pub fn can_stop(&self) -> bool {
        self.matcher.can_stop()
    }

    /// Whether the text lacks nothing but blanks.
    pub fn is_at_end(&mut self) -> bool {
        self.can_stop() || self.rest().is_some_and(|rest| rest.trim_ascii().is_empty())
    }

    /// A short text that would complete this one.
    pub fn rest(&mut self) -> Option<Vec<u8>> {
        self.matcher.completion().ok()
    }

    /// How much is left to write.
    pub fn distance(&mut self) -> usize {
        self.rest().map_or(usize::MAX, |rest| rest.len())
    }

    pub fn finish(&mut self) -> Result<String, MatchError> {
        let ending = if self.can_stop() { Vec::new() } else { self.matcher.completion_tokens()? };
        for token in ending {
            let is_plain_stop = self.can_stop();
            self.matcher.accept_token(token)?;
            if !is_plain_stop {
                self.spell(token);
            }
        }
        Ok(String::from_utf8_lossy(&self.text).into_owned())
    }

    fn write_token(&mut self, token: u32) -> bool {
        let is_taken = self.matcher.accept_token(token).is_ok();
        if is_taken {
            self.spell(token);
        }
        is_taken
    }

    fn spell(&mut self, token: u32) {
        let vocabulary = self.matcher.grammar().vocabulary();
        self.text.extend(vocabulary.token_bytes(token).unwrap_or_default());
    }
}

impl Alphabet {
    pub fn of(vocabulary: &Vocabulary) -> Self {
        let (mut bytes, mut markers) = (Vec::new(), Vec::new());
        for token in 0..vocabulary.logits_width() as u32 {
            match vocabulary.token_bytes(token).unwrap_or_default() {
                [] => {}
                spelling if vocabulary.is_special(token) => {
                    markers.push((String::from_utf8_lossy(spelling).into_owned(), token));
                }
                &[byte] => bytes.push((byte, token)),
                _ => {}
            }
        }
        bytes.sort_unstable();
        bytes.dedup_by_key(|(byte, _)| *byte);
        Self { bytes, markers }
    }

    fn split_at_marker<'t>(&self, text: &'t [u8]) -> Option<(&'t [u8], u32, &'t [u8])> {
        (0..text.len()).find_map(|at| {
            let (before, rest) = text.split_at(at);
            self.markers.iter().find_map(|(spelling, token)| {
                Some((before, *token, rest.strip_prefix(spelling.as_bytes())?))
            })
        })
    }
}

impl Bytes {
    pub fn count(&self, is_counted: impl Fn(&u8) -> bool) -> usize {
        self.0.iter().filter(|byte| is_counted(byte)).count()
    }

    /// Whether nearly any letter of one case will do, as in a name.
    pub fn take_words(&self) -> bool {
        self.count(u8::is_ascii_lowercase).max(self.count(u8::is_ascii_uppercase)) >= 20
    }

    /// Whether nearly any character will do, as in a string or a comment.
    pub fn take_anything(&self) -> bool {
        self.count(u8::is_ascii_graphic) >= 84
    }

    pub fn are_json_starts(&self) -> bool {
        self.are_among(b"{[\"-0123456789tfn]")
    }

    /// Whether each is a blank or one of `bytes`.
    pub fn are_among(&self, bytes: &[u8]) -> bool {
        self.0.iter().all(|byte| byte.is_ascii_whitespace() || bytes.contains(byte))
    }
}
