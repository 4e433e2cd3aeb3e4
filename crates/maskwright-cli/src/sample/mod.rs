//! Random valid outputs that look like data, with no model.
//!
//! The writers here only propose: a name for the key `author`, a closing bracket. The matcher
//! decides, so a poor proposal can make a sample dull but never invalid, and the matcher's own
//! completion ends whatever the writers give up on.
//!
//! `json` and `prose` are the writers, and call each other for a string's pattern or a grammar's
//! JSON. Both write with a `pen`. They take their ideas from the source (`hints`), from the names of
//! keys (`topics`) and from lists (`words`).

mod hints;
mod json;
mod pen;
mod prose;
mod spacing;
mod topics;
mod words;

use fastrand::Rng;
use maskwright::{CompiledGrammar, MatchError};

use self::hints::Outline;
use self::pen::{Alphabet, Pen};
use self::prose::Purpose;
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
    let (alphabet, outline) = (Alphabet::of(grammar.vocabulary()), Outline::of(constraint));
    let (mut report, mut samples, mut rng) =
        (constraint.report(grammar.warnings()), Vec::new(), Rng::with_seed(seed));
    for _ in 0..count {
        let sample =
            draw(&mut Pen::new(grammar, &alphabet), constraint.kind, &outline, &mut rng.fork())
                .map_err(|error| Diagnostic::new(format!("cannot finish a sample: {error}")))?;
        report.add_data(&sample);
        if !sample.ends_with('\n') {
            report.add_data("\n");
        }
        samples.push(sample);
    }
    report.set("samples", samples);
    Ok(report)
}

fn draw(pen: &mut Pen, kind: Kind, outline: &Outline, rng: &mut Rng) -> Result<String, MatchError> {
    let starts = pen.next_bytes();
    let is_json = starts.are_json_starts() && (outline.has_schemas() || starts.0.contains(&b'{'));
    // Whether a writer gave up makes no difference: the pen finishes the text.
    _ = match kind {
        Kind::Schema => json::document(pen, rng, outline),
        Kind::Regex => prose::write(pen, rng, outline, Purpose::Regex),
        Kind::Gbnf | Kind::Ebnf | Kind::Lark | Kind::Request => {
            is_json && pen.attempt(|pen| json::document(pen, rng, outline) && pen.is_at_end())
                || prose::write(pen, rng, outline, Purpose::Grammar)
        }
    };
    pen.finish()
}
