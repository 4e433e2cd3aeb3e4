//! What completes a text: bytes, and in a grammar also whole tokens.

use crate::grammar::parser::TerminalId;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Suffix {
    pub text: Vec<u8>,
    /// Where in the text a token must end, each with the terminal of a whole token that stands there.
    pub tokens: Vec<(usize, Option<TerminalId>)>,
    /// How much of the text only finishes the JSON lexeme that was open.
    pub lexeme: usize,
    /// Whether some of the rest had to differ from earlier keys or items.
    pub reads_earlier: bool,
}

impl Suffix {
    pub fn of_text(text: Vec<u8>) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn after_lexeme(&self) -> Self {
        let later = |&(at, id): &(usize, _)| Some((at.checked_sub(self.lexeme)?, id));
        let tokens = self.tokens.iter().filter_map(later).collect();
        Self { text: self.text[self.lexeme..].to_vec(), tokens, lexeme: 0, ..*self }
    }

    pub fn append(&mut self, other: &Self) {
        self.tokens.extend(other.tokens.iter().map(|&(at, id)| (self.text.len() + at, id)));
        self.text.extend(&other.text);
        self.reads_earlier |= other.reads_earlier;
    }
}
