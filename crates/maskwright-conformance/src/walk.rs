//! Seeded random walks through the masks, as a model with no idea of the schema would take them.

use fastrand::Rng;
use maskwright::{CompiledGrammar, GrammarMatcher, Vocabulary};
use serde_json::Value;

use crate::layout::skeleton;

/// Walks one grammar. Each step checks that the mask is not empty, holds more than whitespace, and
/// that the chosen token is accepted.
pub struct Walker<'a> {
    grammar: &'a CompiledGrammar,
    /// The token of each byte.
    byte_tokens: Vec<u32>,
    /// The schema's keys and strings, which chance alone would never spell.
    hints: Vec<String>,
    /// Whether to compare each mask with the slow oracle's.
    pub uses_oracle: bool,
    /// For how many steps to wander before heading for the end.
    pub wander: usize,
    /// After how many steps to give up.
    pub patience: usize,
}

impl<'a> Walker<'a> {
    pub fn new(grammar: &'a CompiledGrammar, schema: &Value) -> Self {
        let vocabulary = grammar.vocabulary();
        let mut byte_tokens = vec![0; 256];
        for token in 0..vocabulary.logits_width() as u32 {
            if let Some(&[byte]) = vocabulary.token_bytes(token) {
                byte_tokens[usize::from(byte)] = token;
            }
        }
        let mut hints = Vec::new();
        collect_hints(schema, &mut hints);
        hints.sort();
        hints.dedup();
        Self { grammar, byte_tokens, hints, uses_oracle: false, wander: 30, patience: 3000 }
    }

    /// The finished text, `None` if patience ran out, or what went wrong.
    pub fn walk(&self, rng: &mut Rng) -> Result<Option<Vec<u8>>, String> {
        let vocabulary = self.grammar.vocabulary();
        let mut matcher = GrammarMatcher::new(self.grammar);
        let mut mask = vec![u32::MAX; vocabulary.mask_words()];
        let (mut text, mut queued) = (Vec::new(), Vec::new());
        for step in 0..self.patience {
            let fail = |what: String| format!("{what} after {:?}", String::from_utf8_lossy(&text));
            matcher.fill_next_token_bitmask(&mut mask).map_err(|error| fail(error.to_string()))?;
            self.check(&matcher, &mask).map_err(fail)?;
            let is_hurried = step >= self.wander;
            if queued.is_empty() {
                queued = self.choose(&matcher, &mask, is_hurried, &text, rng);
            }
            let token = queued.remove(0);
            if !is_set(&mask, token) {
                return Err(fail(format!("the mask lacks token {token}")));
            }
            let refused = |error| fail(format!("{error} ({})", show(vocabulary, token)));
            matcher.accept_token(token).map_err(refused)?;
            if matcher.is_stopped() {
                return Ok(Some(text));
            }
            text.extend(vocabulary.token_bytes(token).unwrap_or_default());
        }
        Ok(None)
    }

    fn check(&self, matcher: &GrammarMatcher, mask: &[u32]) -> Result<(), String> {
        let has_byte = |byte: u8| is_set(mask, self.byte_tokens[usize::from(byte)]);
        // A line feed can only be whitespace, since a string would need it escaped.
        let has_only_whitespace = has_byte(b'\n') && !(b'!'..=b'~').any(has_byte);
        if has_only_whitespace && !matcher.can_stop() && matcher.forced_bytes().is_empty() {
            return Err("only whitespace is allowed".into());
        }
        if self.uses_oracle { check_mask(matcher, mask) } else { Ok(()) }
    }

    /// The next few tokens.
    fn choose(
        &self,
        matcher: &GrammarMatcher,
        mask: &[u32],
        is_hurried: bool,
        text: &[u8],
        rng: &mut Rng,
    ) -> Vec<u32> {
        if matcher.can_stop() && (is_hurried || rng.u8(..4) == 0) {
            return vec![matcher.stop_tokens()[0]];
        }
        let token_of = |byte: &u8| self.byte_tokens[usize::from(*byte)];
        let allowed = |bytes: &[u8]| {
            bytes.iter().map(token_of).filter(|&token| is_set(mask, token)).collect::<Vec<_>>()
        };
        let is_in_gap = skeleton(text).iter().filter(|&&byte| byte == b'"').count() % 2 == 0;
        let closers = allowed(if is_in_gap { b"]}" } else { b"\"" });
        if !closers.is_empty() && rng.u8(..16) < if is_hurried { 15 } else { 3 } {
            return closers;
        }
        if is_in_gap && is_set(mask, token_of(&b'"')) && rng.u8(..4) < 1 + 2 * u8::from(is_hurried)
        {
            let mut hints =
                (0..self.hints.len().min(40)).map(|_| &self.hints[rng.usize(..self.hints.len())]);
            let fits = |hint: &&String| matcher.clone().accept_bytes(hint.as_bytes()).is_ok();
            if let Some(hint) = hints.find(fits) {
                return hint.as_bytes().iter().map(token_of).collect();
            }
        }
        let simple = allowed(if is_in_gap { b",:\"{[tfn-0159" } else { b"ab1" });
        let printable = allowed(&Vec::from_iter(b'!'..=b'~'));

        let options = match rng.u8(..4) {
            0 | 1 if !simple.is_empty() => simple,
            _ if is_hurried && !printable.is_empty() && rng.u8(..16) > 0 => printable,
            _ => tokens_in(mask),
        };
        vec![options[rng.usize(..options.len())]]
    }
}

/// Compares a mask with the slow oracle, which steps through each token's bytes.
pub fn check_mask(matcher: &GrammarMatcher, mask: &[u32]) -> Result<(), String> {
    let differs = |&token: &u32| is_set(mask, token) != matcher.allows_token(token);
    let Some(token) = (0..32 * mask.len() as u32).find(differs) else { return Ok(()) };
    let text = show(matcher.grammar().vocabulary(), token);
    Err(format!("the mask has {} for {text:?}", is_set(mask, token)))
}

/// The tokens of the next mask, which must equal the oracle's and not be empty.
pub fn checked_tokens(matcher: &mut GrammarMatcher) -> Result<Vec<u32>, String> {
    let mut mask = vec![u32::MAX; matcher.grammar().vocabulary().mask_words()];
    matcher.fill_next_token_bitmask(&mut mask).map_err(|error| error.to_string())?;
    check_mask(matcher, &mask)?;
    Some(tokens_in(&mask)).filter(|tokens| !tokens.is_empty()).ok_or("the mask is empty".into())
}

pub fn tokens_in(mask: &[u32]) -> Vec<u32> {
    (0..32 * mask.len() as u32).filter(|&token| is_set(mask, token)).collect()
}

pub fn is_set(mask: &[u32], token: u32) -> bool {
    mask[token as usize / 32] >> (token % 32) & 1 == 1
}

fn show(vocabulary: &Vocabulary, token: u32) -> String {
    vocabulary.token_bytes(token).unwrap_or_default().escape_ascii().to_string()
}

fn collect_hints(schema: &Value, hints: &mut Vec<String>) {
    match schema {
        Value::Array(items) => items.iter().for_each(|item| collect_hints(item, hints)),
        Value::Object(keywords) => {
            for (keyword, value) in keywords {
                match (keyword.as_str(), value) {
                    (
                        "properties" | "dependentRequired" | "dependentSchemas",
                        Value::Object(named),
                    ) => {
                        hints.extend(named.keys().map(|key| Value::from(key.as_str()).to_string()));
                    }
                    (_, Value::Array(items)) => hints
                        .extend(items.iter().filter(|item| item.is_string()).map(Value::to_string)),
                    ("const", Value::String(_)) => hints.push(value.to_string()),
                    _ => {}
                }
                collect_hints(value, hints);
            }
        }
        _ => {}
    }
}
