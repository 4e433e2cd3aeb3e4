//! What completes a text: bytes, and in a grammar also whole tokens.

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Suffix {
    pub text: Vec<u8>,
    /// The terminals that are whole tokens, each after so many bytes of the text.
    pub tokens: Vec<(usize, u32)>,
    /// How much of the text only finishes the JSON lexeme that was open.
    pub lexeme: usize,
    /// Whether some of the rest had to differ from earlier keys or items.
    pub reads_history: bool,
}

/// The most that one token can do.
#[derive(Clone, Copy, Default)]
pub struct Stride {
    pub bytes: u32,
    /// JSON containers that it opens.
    pub opens: u32,
    /// Every run of up to this many spaces is a token.
    pub spaces: u32,
}

impl Suffix {
    pub fn of_text(text: Vec<u8>) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn after_lexeme(&self) -> Self {
        let tokens = self.tokens.iter().map(|&(at, id)| (at - self.lexeme, id)).collect();
        Self { text: self.text[self.lexeme..].to_vec(), tokens, lexeme: 0, ..*self }
    }

    pub fn append(&mut self, other: &Self) {
        self.tokens.extend(other.tokens.iter().map(|&(at, id)| (self.text.len() + at, id)));
        self.text.extend(&other.text);
        self.reads_history |= other.reads_history;
    }
}
