//! The sampling loop: mask the logits, pick a token, tell the matcher.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use candle_core::{Device, Tensor};
use candle_transformers::generation::LogitsProcessor;
use maskwright::{CompiledGrammar, GrammarMatcher, apply_token_bitmask};

use crate::Chat;

/// How to pick tokens.
#[derive(Clone, Copy)]
pub struct Sampling {
    /// Zero always picks the likeliest token.
    pub temperature: f64,
    /// Seeds the random picks.
    pub seed: u64,
    /// The most tokens to write, not counting the stop token.
    pub max_tokens: usize,
}

/// How a run went.
pub struct Generation {
    /// Whether the model stopped by itself, rather than being cut off.
    pub finished: bool,
    /// The tokens written.
    pub tokens: usize,
    /// The time spent writing, after the prompt was read.
    pub time: Duration,
    /// The part of `time` spent filling and applying masks and accepting tokens.
    pub mask_time: Duration,
}

/// Streams the model's answer to `prompt` into `output`, under the grammar if there is one.
pub fn generate(
    mut chat: Chat,
    prompt: &str,
    grammar: Option<&CompiledGrammar>,
    sampling: Sampling,
    output: &mut impl Write,
) -> Result<Generation> {
    let vocabulary = chat.model.vocabulary();
    let mut matcher = grammar.map(GrammarMatcher::new);
    let mut mask = vec![0; vocabulary.mask_words()];
    let mut sampler = LogitsProcessor::new(sampling.seed, Some(sampling.temperature), None);
    let mut decoder = chat.model.decode_stream();
    let mut logits = chat.ask(prompt)?;

    let start = Instant::now();
    let mut mask_time = Duration::ZERO;
    let mut tokens = 0;
    let finished = loop {
        if let Some(matcher) = &mut matcher {
            timed(&mut mask_time, || matcher.fill_next_token_bitmask(&mut mask))?;
            timed(&mut mask_time, || apply_token_bitmask(&mut logits, &mask));
        }
        let token = sampler.sample(&Tensor::new(logits, &Device::Cpu)?)?;
        if let Some(matcher) = &mut matcher {
            timed(&mut mask_time, || matcher.accept_token(token))?;
        }

        // A constraint may spell a stop token with more to come, so the matcher has the last word.
        let stopped = match &matcher {
            Some(matcher) => matcher.is_stopped(),
            None => vocabulary.stop_tokens().contains(&token),
        };
        if stopped || tokens == sampling.max_tokens {
            break stopped;
        }
        if let Some(text) = decoder.step(&[token]).map_err(Error::from_boxed)? {
            output.write_all(text.as_bytes())?;
            output.flush()?;
        }
        tokens += 1;
        logits = chat.extend(&[token])?;
    };
    Ok(Generation { finished, tokens, time: start.elapsed(), mask_time })
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
