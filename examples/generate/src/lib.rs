//! Runs a small chat model on the CPU, with or without Maskwright's masks.
//!
//! The loop that an inference engine needs is in `generation.rs`.

mod generation;
mod hub;
mod model;

pub use generation::{Generation, Sampling, generate};
pub use model::Model;

/// Shows the model the schema. Masks make its answer valid, but only the prompt tells it what the
/// fields are for.
pub fn prompt_with_schema(prompt: &str, schema: &str) -> String {
    format!(
        "Answer with JSON only, which must be valid under this JSON Schema:\n{}\n\n{prompt}",
        schema.trim().replace("\r\n", "\n")
    )
}

/// The text of a file as editors save it: UTF-8, or UTF-8 or UTF-16 after a byte order mark.
pub fn decode_text(bytes: &[u8]) -> anyhow::Result<String> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    anyhow::ensure!(!malformed, "the file is not valid {}", encoding.name());
    Ok(text.into_owned())
}
