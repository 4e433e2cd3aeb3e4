//! A sampler loop. A fixed order of preference stands in for the model.

use std::error::Error;

use maskwright::{GrammarCompiler, GrammarMatcher, JsonOptions, Vocabulary, apply_token_bitmask};

/// The likeliest first. The schema forbids the likeliest at every step.
const TOKENS: [&str; 8] = ["Sure!", "<end>", "}", "9", "\"age\"", ":", "{", "\""];
const END: u32 = 1;

const SCHEMA: &str = r#"{"type": "object", "required": ["age"],
    "properties": {"age": {"type": "integer", "minimum": 18, "maximum": 120}}}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let vocabulary =
        Vocabulary::builder(TOKENS.map(Vec::from).into()).stop_tokens([END]).build()?;
    let mut mask = vec![0; vocabulary.mask_words()];
    let compiler = GrammarCompiler::new(vocabulary);
    let grammar = compiler.compile_json_schema(SCHEMA, &JsonOptions::default())?;

    let mut matcher = GrammarMatcher::new(&grammar);
    let mut text = String::new();
    while !matcher.is_stopped() {
        let mut logits: [f32; TOKENS.len()] = std::array::from_fn(|id| -(id as f32));
        matcher.fill_next_token_bitmask(&mut mask)?;
        apply_token_bitmask(&mut logits, &mask);
        let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap_or(0);
        matcher.accept_token(best as u32)?;
        text += TOKENS[best];
    }

    println!("{text}");
    assert_eq!(text, r#"{"age":99}<end>"#);
    Ok(())
}
