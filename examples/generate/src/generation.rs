//! The sampling loop: take the forced tokens, or else mask the logits and pick one.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use maskwright::{CompiledGrammar, GrammarMatcher, JsonEvent, Message, apply_token_bitmask};

use crate::Chat;
use crate::sampler::Sampler;

/// How to pick tokens.
#[derive(Clone, Copy)]
pub struct Sampling {
    /// Zero always picks the likeliest token.
    pub temperature: f64,
    /// Seeds the random picks.
    pub seed: u64,
    /// The most tokens to write, the stop token included.
    pub max_tokens: usize,
    /// Whether the matcher is told `max_tokens`, so that the text ends in time.
    pub has_budget: bool,
}

/// How a run went.
#[derive(Default)]
pub struct Generation {
    /// Whether it ended in a stop token, rather than being cut off.
    pub finished: bool,
    /// Under a grammar, the output as reasoning, content and tool calls.
    pub message: Option<Message>,
    /// If the budget overrode the model, the JSON values that were cut or made up.
    pub overridden: Option<Vec<JsonEvent>>,
    /// The tokens written, the stop token included.
    pub tokens: usize,
    /// The tokens among them that were forced. Each saved a step of the model.
    pub forced_tokens: usize,
    /// The time spent writing, after the prompt was read.
    pub time: Duration,
    /// The part of `time` spent on masks and forced tokens.
    pub mask_time: Duration,
}

/// Streams the model's answer into `output`, under the grammar if there is one.
pub fn generate(
    mut chat: Chat,
    grammar: Option<&CompiledGrammar>,
    sampling: Sampling,
    output: &mut impl Write,
) -> Result<Generation> {
    let (model, start, mut run) = (chat.model, Instant::now(), Generation::default());
    let mut matcher = grammar.map(GrammarMatcher::new);
    if let Some(matcher) = matcher.as_mut().filter(|_| sampling.has_budget) {
        timed(&mut run.mask_time, || matcher.set_token_budget(sampling.max_tokens))?;
    }
    let mut mask = vec![0; model.vocabulary().mask_words()];
    let mut sampler = Sampler::new(sampling.seed, sampling.temperature);
    let mut decoder = model.decode_stream();
    let (mut unread, mut overridden_step) = (Vec::new(), None);

    while !run.finished && run.tokens < sampling.max_tokens {
        let tokenize = |text: &str| model.tokenize(text).unwrap_or_default();
        let forced = matcher.as_ref().map(|matcher| || forced_tokens(matcher, tokenize));
        let mut tokens = forced.map(|work| timed(&mut run.mask_time, work)).unwrap_or_default();
        tokens.truncate(sampling.max_tokens - run.tokens);
        run.forced_tokens += tokens.len();
        if tokens.is_empty() {
            // One step reads the last pick and all the forced tokens after it.
            chat.extend(&std::mem::take(&mut unread))?;
            let mut pick = |matcher: Option<&mut GrammarMatcher>| -> Result<u32> {
                let mut logits = chat.logits.clone();
                if let Some(matcher) = matcher {
                    timed(&mut run.mask_time, || matcher.fill_next_token_bitmask(&mut mask))?;
                    timed(&mut run.mask_time, || apply_token_bitmask(&mut logits, &mask));
                }
                sampler.pick(&logits)
            };
            // The model picks as if there were no budget, and again if that has no room for its pick.
            let mut token = pick(matcher.as_ref().map(GrammarMatcher::without_budget).as_mut())?;
            if let Some(matcher) = matcher.as_mut().filter(|it| !it.allows_token(token)) {
                overridden_step.get_or_insert(matcher.steps());
                token = pick(Some(matcher))?;
            }
            tokens.push(token);
        }
        if let Some(matcher) = &mut matcher {
            timed(&mut run.mask_time, || matcher.accept_tokens(&tokens))?;
        }
        run.tokens += tokens.len();

        // A constraint may spell a stop token with more to come, so the matcher has the last word.
        run.finished = match &matcher {
            Some(matcher) => matcher.is_stopped(),
            None => model.vocabulary().stop_tokens().contains(&tokens[0]),
        };
        for &token in &tokens[..tokens.len() - usize::from(run.finished)] {
            if let Some(text) = decoder.step(&[token]).map_err(Error::from_boxed)? {
                output.write_all(text.as_bytes())?;
                output.flush()?;
            }
        }
        unread.extend(tokens);
    }
    let time = start.elapsed();
    let message = matcher.as_mut().map(GrammarMatcher::message).transpose()?;
    let overridden = matcher.zip(overridden_step).map(|(it, step)| it.json_values_since(step));
    Ok(Generation { time, message, overridden: overridden.transpose()?, ..run })
}

/// What the constraint itself forces. A token that only the budget forces is the model's to dispute.
fn forced_tokens(matcher: &GrammarMatcher, tokenize: impl Fn(&str) -> Vec<u32>) -> Vec<u32> {
    let mut tokens = matcher.without_budget().forced_tokens(tokenize);
    tokens.truncate(matcher.validate_tokens(&tokens));
    tokens
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
