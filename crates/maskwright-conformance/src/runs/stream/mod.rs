//! Streams seeded walks through MaskBench's schemas. At every prefix the snapshot must parse and no
//! finished value may change, and the events must rebuild the document.

mod check;
mod client;

use std::iter::Sum;

use fastrand::Rng;
use maskwright::{Constraint, GrammarCompiler, JsonOptions, Reasoning};
use maskwright_conformance::walk::Walker;
use maskwright_conformance::{is_too_deep, vocabularies};
use serde_json::Value;

use self::check::check;
use super::Fallible;
use super::corpus::Corpus;

const THOUGHT: &str = "Is it {\"a\": [1, \"</think\"]}?</think>\n";

#[derive(Debug, Default)]
struct Tally {
    walks: usize,
    /// Each is checked twice: alone, and after reasoning.
    prefixes: usize,
    /// Walks that ran out of patience, or nest deeper than `serde_json` reads.
    skipped: usize,
    faults: usize,
}

pub fn run(corpus: &Corpus) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let tallies = corpus.map(|name, group| {
        let schema = &group["schema"];
        check_schema(&compiler, &name, schema, &mut Rng::with_seed(schema.to_string().len() as u64))
    })?;
    let tally: Tally = tallies.into_iter().sum();
    println!("{tally:?}");
    Ok(tally.faults == 0 && tally.walks > 0)
}

/// Takes one walk under each preset.
fn check_schema(compiler: &GrammarCompiler, name: &str, schema: &Value, rng: &mut Rng) -> Tally {
    let mut tally = Tally::default();
    for options in [JsonOptions::default(), JsonOptions::spec()] {
        let answer = Constraint::json_schema(&schema.to_string(), &options);
        let Ok(alone) = compiler.compile(&answer) else { continue };
        let mut walk = || -> Fallible<Option<usize>> {
            let Some(text) = Walker::new(&alone, schema).walk(rng)? else { return Ok(None) };
            let parsed = serde_json::from_slice::<Value>(&text);
            if parsed.is_err_and(|error| is_too_deep(&error.to_string())) {
                return Ok(None);
            }
            let reasoned = compiler.compile(&Reasoning::default().then(answer.clone()))?;
            check(&alone, "", &text, rng)
                .and_then(|()| check(&reasoned, THOUGHT, text.trim_ascii(), rng))
                .map_err(|fault| format!("{fault} in {}", text.escape_ascii()))?;
            Ok(Some(text.len()))
        };
        match walk() {
            Ok(Some(prefixes)) => {
                tally.walks += 1;
                tally.prefixes += prefixes;
            }
            Ok(None) => tally.skipped += 1,
            Err(fault) => {
                tally.faults += 1;
                println!("{name}: {:.1000}", fault.to_string());
            }
        }
    }
    tally
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            walks: a.walks + b.walks,
            prefixes: a.prefixes + b.prefixes,
            skipped: a.skipped + b.skipped,
            faults: a.faults + b.faults,
        })
    }
}

#[cfg(test)]
mod tests {
    use maskwright_conformance::generate;

    use super::*;

    #[test]
    fn walks_through_generated_schemas_stream_soundly() {
        let compiler = GrammarCompiler::new(vocabularies::byte_level(400));
        let tallies = (0..150).map(|seed| {
            let rng = &mut Rng::with_seed(seed);
            let make = if seed % 2 == 0 { generate::schema } else { generate::record_schema };
            check_schema(&compiler, &format!("seed {seed}"), &make(rng, 3), rng)
        });
        let tally: Tally = tallies.sum();
        assert!(tally.faults == 0 && tally.walks > 150, "{tally:?}");
    }
}
