//! Takes a custom tool's text out of its arguments as they grow.

use crate::lexeme::{Decoded, PartialChar};

/// Reads `{"input": "…"}`, in which the text stands between the third quote and the fourth.
#[derive(Clone, Default)]
pub struct InputDecoder {
    quotes: u8,
    partial: PartialChar,
}

impl InputDecoder {
    /// The characters of the text that end in the next piece of the JSON.
    pub fn read(&mut self, json: &[u8]) -> String {
        let mut text = String::new();
        for &byte in json {
            match std::mem::take(&mut self.partial).push(byte) {
                Decoded::ClosingQuote => self.quotes = self.quotes.saturating_add(1),
                Decoded::Pending(partial) => self.partial = partial,
                Decoded::Char(c, _) if self.is_in_text() => text.push(c),
                Decoded::Char(..) | Decoded::Invalid => {}
            }
        }
        text
    }

    pub fn is_in_text(&self) -> bool {
        self.quotes == 3
    }
}
