//! Streams seeded walks through MaskBench's schemas. At every prefix the snapshot must parse and no
//! finished value may change, and the events must rebuild the document.

mod check;
mod client;

use fastrand::Rng;
use maskwright::{Constraint, GrammarCompiler, JsonOptions, Reasoning};
use maskwright_conformance::walk::Walker;
use maskwright_conformance::{is_too_deep, vocabularies};
use serde_json::Value;

use self::check::check;
use super::Fallible;
use super::corpus::Corpus;
use super::report::{Outcome, Report, summarise};

const THOUGHT: &str = "Is it {\"a\": [1, \"</think\"]}?</think>\n";

pub fn run(corpus: &Corpus) -> Fallible<bool> {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    let walks = corpus.map(|name, group| {
        let schema = &group["schema"];
        check_schema(&compiler, &name, schema, &mut Rng::with_seed(schema.to_string().len() as u64))
    })?;
    let (reports, prefixes): (Vec<_>, Vec<_>) = walks.into_iter().flatten().unzip();
    println!("{} prefixes, each alone and after reasoning", prefixes.iter().sum::<usize>());
    Ok(summarise("stream", &reports))
}

/// Takes one walk under each preset, and gives its report and how many prefixes it has.
fn check_schema(
    compiler: &GrammarCompiler,
    name: &str,
    schema: &Value,
    rng: &mut Rng,
) -> [(Report, usize); 2] {
    [("default", JsonOptions::default()), ("spec", JsonOptions::spec())].map(|(preset, options)| {
        let answer = Constraint::json_schema(&schema.to_string(), &options);
        let mut walk = || -> Fallible<Option<usize>> {
            let Ok(alone) = compiler.compile(&answer) else { return Ok(None) };
            let Some(text) = Walker::new(&alone, schema).walk(rng)? else { return Ok(None) };
            let parsed = serde_json::from_slice::<Value>(&text);
            if parsed.is_err_and(|error| is_too_deep(&error.to_string())) {
                return Ok(None);
            }
            let reasoned = compiler
                .compile(&Reasoning::default().after_prompt("<think>").then(answer.clone()))?;
            check(&alone, "", &text, rng)
                .and_then(|()| check(&reasoned, THOUGHT, text.trim_ascii(), rng))
                .map_err(|fault| format!("{fault} in {}", text.escape_ascii()))?;
            Ok(Some(text.len()))
        };
        let (outcome, details, prefixes) = match walk() {
            Ok(Some(prefixes)) => (Outcome::Passed, String::new(), prefixes),
            Ok(None) => (Outcome::Inconclusive, String::new(), 0),
            Err(fault) => (Outcome::Unsound, fault.to_string(), 0),
        };
        ((format!("{name} {preset}"), outcome, details), prefixes)
    })
}

#[cfg(test)]
mod tests {
    use maskwright_conformance::{Floor, generate};

    use super::*;

    #[test]
    fn walks_through_generated_schemas_stream_soundly() {
        let compiler = GrammarCompiler::new(vocabularies::byte_level(400));
        let mut walked = Floor::percent(80);
        for seed in 0..150 {
            let rng = &mut Rng::with_seed(seed);
            let make = if seed % 2 == 0 { generate::schema } else { generate::record_schema };
            for (report, _) in check_schema(&compiler, &seed.to_string(), &make(rng, 3), rng) {
                assert!(report.1 <= Outcome::Inconclusive, "{report:?}");
                walked.count((report.1 == Outcome::Passed).then_some(()));
            }
        }
    }
}
