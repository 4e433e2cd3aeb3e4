//! What completes a text: bytes, and in a grammar also whole tokens.

use crate::grammar::parser::TerminalId;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Suffix {
    pub text: Vec<u8>,
    /// Where in the text a token must end.
    pub tokens: Vec<(usize, Break)>,
    /// How much of the text only finishes the JSON lexeme that was open.
    pub lexeme: usize,
    /// Whether some of the rest had to differ from earlier keys or items.
    pub reads_earlier: bool,
    /// In a styled value, the JSON that such a rest stands for.
    pub styled_json: Vec<u8>,
}

/// What stands at a point of the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Break {
    /// Nothing, but no token may span it.
    Boundary,
    /// Any whole token of this terminal.
    Terminal(TerminalId),
    Token(u32),
}

impl Suffix {
    pub fn of_text(text: Vec<u8>) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn after_lexeme(&self) -> Self {
        let later = |&(at, id): &(usize, _)| Some((at.checked_sub(self.lexeme)?, id));
        let tokens = self.tokens.iter().filter_map(later).collect();
        Self { text: self.text[self.lexeme..].to_vec(), tokens, lexeme: 0, ..self.clone() }
    }

    /// The JSON after the open lexeme, if some of that had to differ from earlier keys or items.
    pub fn compared(&self) -> &[u8] {
        if self.reads_earlier { &self.text[self.lexeme..] } else { &self.styled_json }
    }

    pub fn push(&mut self, token: Break) {
        self.tokens.push((self.text.len(), token));
    }

    /// A string may have to hold the text of a control token, and cannot hold that token. This breaks
    /// each such text from `start` on.
    pub fn split_control_tokens(&mut self, start: usize, control_tokens: &[(u32, Box<[u8]>)]) {
        let starts_control_token = |&at: &usize| {
            let mut texts = control_tokens.iter().map(|(_, text)| text);
            texts.any(|text| text.iter().zip(&self.text[at..]).all(|(a, b)| a == b))
        };
        let starts = (start..self.text.len()).filter(starts_control_token);
        self.tokens.extend(Vec::from_iter(starts.map(|at| (at + 1, Break::Boundary))));
    }

    pub fn append(&mut self, other: &Self) {
        self.tokens.extend(other.tokens.iter().map(|&(at, id)| (self.text.len() + at, id)));
        self.text.extend(&other.text);
        self.styled_json.extend(&other.styled_json);
        self.reads_earlier |= other.reads_earlier;
    }
}
