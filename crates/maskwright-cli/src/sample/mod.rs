//! Random valid outputs that look like data, with no model.
//!
//! The writers here only propose: a name for the key `author`, a closing bracket. The matcher
//! decides, so a poor proposal can make a sample dull but never invalid, and the matcher's own
//! completion ends whatever the writers give up on.

mod hints;
mod json;
mod pen;
mod prose;
mod spacing;
mod topics;
mod words;

use fastrand::Rng;
use maskwright::MatchError;

use self::hints::Library;
use self::pen::{Alphabet, Pen};
use self::prose::Purpose;
use crate::arguments::Preset;
use crate::constraint::{Kind, Subject};
use crate::diagnostic::Diagnostic;
use crate::report::Report;
use crate::tokenizer::Tokenizer;

pub fn run(
    subject: &Subject,
    tokenizer: Option<&Tokenizer>,
    preset: Option<Preset>,
    count: usize,
    seed: u64,
) -> Result<Report, Diagnostic> {
    let grammar =
        subject.compile(&subject.compiler(tokenizer)?, preset.or(Some(Preset::Default)))?;
    let (alphabet, library) = (Alphabet::of(grammar.vocabulary()), Library::of(subject));
    let (mut report, mut samples, mut rng) = (Report::new(), Vec::new(), Rng::with_seed(seed));
    for _ in 0..count {
        let sample =
            draw(Pen::new(&grammar, &alphabet), subject.kind, &library, &mut rng.fork())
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

fn draw(mut pen: Pen, kind: Kind, library: &Library, rng: &mut Rng) -> Result<String, MatchError> {
    let pen = &mut pen;
    let starts = pen.next_bytes();
    let is_json = starts.are_json_starts() && (library.has_schemas() || starts.0.contains(&b'{'));
    match kind {
        Kind::Schema => json::document(pen, rng, library),
        Kind::Regex => prose::write(pen, rng, library, Purpose::Regex),
        Kind::Gbnf | Kind::Ebnf | Kind::Lark | Kind::Request => {
            is_json && pen.attempt(|pen| json::document(pen, rng, library) && pen.is_at_end())
                || prose::write(pen, rng, library, Purpose::Grammar)
        }
    };
    pen.finish()
}
