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
    pub fn read(&mut self, json: &str) -> String {
        let mut text = String::new();
        for byte in json.bytes() {
            match std::mem::take(&mut self.partial).push(byte) {
                Decoded::ClosingQuote => self.quotes += 1,
                Decoded::Pending(partial) => self.partial = partial,
                Decoded::Char(c, _) if self.quotes == 3 => text.push(c),
                Decoded::Char(..) | Decoded::Invalid => {}
            }
        }
        text
    }
}
