//! What completes a text: bytes, and in a grammar also whole tokens.

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Suffix {
    pub text: Vec<u8>,
    /// Where in the text a token must end, each with any whole token that stands there.
    pub tokens: Vec<(usize, Option<u32>)>,
    /// The most tokens that it may gain if a key or an item that it makes up is taken.
    pub slop: u64,
}

impl Suffix {
    pub fn of_text(text: Vec<u8>) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn push(&mut self, token: Option<u32>) {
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
        self.tokens.extend(Vec::from_iter(starts.map(|at| (at + 1, None))));
    }

    pub fn append(&mut self, other: &Self) {
        self.tokens.extend(other.tokens.iter().map(|&(at, id)| (self.text.len() + at, id)));
        self.text.extend(&other.text);
        self.slop = self.slop.max(other.slop);
    }
}
