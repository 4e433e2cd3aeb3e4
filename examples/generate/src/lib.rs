//! Runs a small chat model on the CPU, with or without Maskwright's masks.
//!
//! The loop that an inference engine needs is in `generation.rs`.

mod config;
mod generation;
mod hub;
mod layout;
mod llama;
mod model;
pub mod prompt;
mod sampler;

pub use generation::{Generation, Sampling, generate};
pub use layout::Layout;
pub use model::{Chat, Model};

/// The text of a file as editors save it: UTF-8, or UTF-8 or UTF-16 after a byte order mark.
pub fn decode_text(bytes: &[u8]) -> anyhow::Result<String> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    anyhow::ensure!(!malformed, "the file is not valid {}", encoding.name());
    Ok(text.into_owned())
}
