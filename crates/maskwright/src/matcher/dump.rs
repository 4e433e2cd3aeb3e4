//! Prints the next mask for people.

use super::GrammarMatcher;
use crate::error::MatchError;
use crate::mask::TokenMask;

/// The most tokens that are listed, and the most parts.
const MOST_LINES: usize = 100;
const MOST_BYTES_PER_TOKEN: usize = 60;

impl GrammarMatcher {
    /// The [next mask](Self::fill_next_token_bitmask) as text for people. Its format may change.
    ///
    /// It lists the first 100 allowed tokens by id, and then the parts of the state's mask with how
    /// many tokens each has. Stop tokens, a budget and limits on whitespace apply after those
    /// parts. A JSON value inside a grammar has parts of its own, which are not shown.
    ///
    /// ```
    /// use maskwright::{GrammarCompiler, GrammarMatcher, JsonOptions, Vocabulary};
    ///
    /// let tokens = r#"<eos> {" name ":" Al ice exander "} ", }"#.split(' ').map(Vec::from);
    /// let vocabulary = Vocabulary::builder(tokens.collect()).stop_tokens([0]).build()?;
    /// let schema = r#"{"properties": {"name": {"type": "string", "maxLength": 5}},
    ///                  "additionalProperties": false}"#;
    /// let compiler = GrammarCompiler::new(vocabulary);
    /// let grammar = compiler.compile_json_schema(schema, &JsonOptions::default())?;
    ///
    /// let mut matcher = GrammarMatcher::new(&grammar);
    /// matcher.accept_bytes(br#"{"name":"Al"#)?;
    /// assert_eq!(
    ///     matcher.dump_mask()?,
    ///     r#"allowed tokens: 5 of 10
    ///   1 "{\""
    ///   4 "Al"
    ///   5 "ice"
    ///   7 "\"}"
    ///   9 "}"
    /// made of:
    ///   lexeme mask, before any length limit: 5
    ///   listed as allowed: 2
    /// "#
    /// );
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn dump_mask(&mut self) -> Result<String, MatchError> {
        let mut mask = TokenMask::new(self.grammar.vocabulary().mask_words());
        self.fill_next_token_bitmask(mask.words_mut())?;
        let (vocabulary, count) = (self.grammar.vocabulary(), mask.iter().count());
        let width = vocabulary.logits_width() as u32;
        let mut text = format!("allowed tokens: {count} of {width}\n");
        for token in (0..width).filter(|&token| mask.contains(token)).take(MOST_LINES) {
            let bytes = vocabulary.token_bytes(token).unwrap_or_default();
            text += &format!("  {token} {}\n", quoted(bytes));
        }
        if count > MOST_LINES {
            text += &format!("  and {} more\n", count - MOST_LINES);
        }
        let parts = self.grammar.0.masker.describe(self.history.state());
        if !parts.is_empty() && !self.is_stopped() {
            text += &format!("made of:\n  {}\n", parts[..parts.len().min(MOST_LINES)].join("\n  "));
        }
        Ok(text)
    }
}

/// As a string literal, or as a byte string if the token splits a character.
fn quoted(bytes: &[u8]) -> String {
    let (shown, rest) = bytes.split_at(bytes.len().min(MOST_BYTES_PER_TOKEN));
    let more = if rest.is_empty() { "" } else { "..." };
    match str::from_utf8(shown) {
        Ok(text) => format!("{text:?}{more}"),
        Err(_) => format!("b\"{}\"{more}", shown.escape_ascii()),
    }
}
