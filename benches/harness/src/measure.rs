//! The one timing loop.

use anyhow::{Context, Result, ensure};

use crate::{Case, Failure, Outcome, Replay, Source, timed};

/// A compiler, with the one mask buffer that all its matchers fill.
pub trait Engine {
    type Grammar;
    type Matcher<'grammar>;

    fn compile(&self, source: &Source) -> Result<Self::Grammar>;
    fn start<'grammar>(&self, grammar: &'grammar Self::Grammar) -> Self::Matcher<'grammar>;
    fn fill_mask(&mut self, matcher: &mut Self::Matcher<'_>) -> Result<()>;
    fn accept(&self, matcher: &mut Self::Matcher<'_>, token: u32) -> Result<()>;
    /// A word of the mask that was filled last.
    fn mask_word(&self, index: usize) -> u32;
}

/// Compiles the schema, then replays its valid instances and last its invalid ones.
pub fn measure<E: Engine>(engine: &mut E, case: &Case) -> Result<Outcome, Failure> {
    let refused = |error| Failure::Refused(format!("{error:#}"));

    let (grammar, compile_time) = timed(|| engine.compile(&case.source));
    let grammar = grammar.map_err(refused)?;
    let (matcher, fill_time) = timed(|| {
        let mut matcher = engine.start(&grammar);
        engine.fill_mask(&mut matcher).map(|()| matcher)
    });
    drop(matcher.map_err(refused)?);

    let mut replay = |tokens: &Vec<u32>| replay(engine, &grammar, tokens);
    Ok(Outcome {
        first_mask: compile_time + fill_time,
        valid: case.valid.iter().map(&mut replay).collect(),
        invalid: case.invalid.iter().map(&mut replay).collect(),
    })
}

fn replay<E: Engine>(engine: &mut E, grammar: &E::Grammar, tokens: &[u32]) -> Replay {
    let mut matcher = engine.start(grammar);
    let mut steps = Vec::with_capacity(tokens.len());
    let result = tokens.iter().try_for_each(|&token| {
        let (result, time) = timed(|| step(engine, &mut matcher, token));
        result.map(|()| steps.push(time))
    });
    let rejection = result.err().map(|error| format!("{error:#}"));
    Replay { steps, rejection }
}

fn step<E: Engine>(engine: &mut E, matcher: &mut E::Matcher<'_>, token: u32) -> Result<()> {
    engine.fill_mask(matcher).context("no mask")?;
    let allowed = engine.mask_word(token as usize / 32) >> (token % 32) & 1 == 1;
    ensure!(allowed, "masked out");
    engine.accept(matcher, token).context("in the mask, but not accepted")
}
