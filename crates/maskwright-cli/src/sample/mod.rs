//! `maskwright sample`: random valid outputs that look like data, with no model.
//!
//! The writers, `json` and `text`, only propose: a name for the key `author`, a closing bracket.
//! The matcher inside a [`Prefix`] decides, so a poor proposal can make a sample dull but never
//! invalid. Where the writers give up, the matcher's completion ends the text.
//!
//! ```text
//! {"properties": {"price": {"type": "number"}}}   ->   {"price": 68.69}
//! ```

mod faker;
mod hints;
mod json;
mod padding;
mod prefix;
mod text;

use fake::rand::prelude::*;
use maskwright::CompiledGrammar;

use self::faker::Faker;
use self::hints::Outline;
use self::prefix::Prefix;
use crate::constraint_file::ConstraintFile;
use crate::diagnostic::Diagnostic;
use crate::kind::Kind;
use crate::report::Report;

pub fn run(
    constraint: &ConstraintFile,
    grammar: &CompiledGrammar,
    count: usize,
    seed: u64,
) -> Result<Report, Diagnostic> {
    let (start, outline) = (Prefix::empty(grammar), Outline::of(constraint));
    let is_json = start.is_followed_only_by(json::STARTS)
        && (!outline.schemas.is_empty() || start.then("{").is_some());
    let mut faker = Faker { rng: SeedableRng::seed_from_u64(seed), record: 0 };
    let (mut report, mut samples) = (constraint.report(grammar.warnings()), Vec::new());
    for _ in 0..count {
        faker.record = faker.rng.random();
        let json = is_json.then(|| json::write(&start, "", &mut faker, &outline));
        let sample = match json.flatten().filter(Prefix::is_complete) {
            Some(document) => document.finish(),
            None if constraint.kind == Kind::Schema => start.finish(),
            None => text::write(&start, &mut faker, &outline, constraint.kind).finish(),
        };
        let sample =
            sample.map_err(|error| Diagnostic::new(format!("cannot finish a sample: {error}")))?;
        report.add_sample(&sample);
        samples.push(sample);
    }
    report.set("samples", samples);
    Ok(report)
}
