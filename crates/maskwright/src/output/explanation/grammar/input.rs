//! Explains a refusal in a custom tool's input by the input's own grammar.
//!
//! The automaton has that grammar as one DFA, so the text is taken out of the arguments and parsed alone.

use super::replay::Replay;
use super::{diagnose_traced, trace};
use crate::constraint::Constraint;
use crate::output::explanation::diagnosis::{Cause, Diagnosis, Resources};
use crate::output::explanation::output::{Obstacle, Output};
use crate::output::message::InputDecoder;

/// The arguments are this `json`, refused at `offset`. `None` if the grammar is not the cause.
pub fn diagnose(
    input: &Constraint,
    json: &[u8],
    offset: usize,
    resources: &mut Resources,
) -> Option<Diagnosis> {
    let mut decoder = InputDecoder::default();
    let head = decoder.read(&json[..offset]);
    let rest = decoder.is_in_text().then(|| decoder.read(&json[offset..]))?;
    let next = rest.chars().next();
    let obstacle = if next.is_some() { Obstacle::Byte } else { Obstacle::End };
    let output = Output::alone(format!("{head}{rest}").as_bytes(), head.len(), obstacle);
    let traced = trace(input, resources)?;
    let Replay { parse, .. } = Replay::of(&output, &traced.parser, resources)?;
    let is_fine = match next {
        Some(next) => parse.after(&rest.as_bytes()[..next.len_utf8()], &traced.parser).is_ok(),
        None => decoder.is_in_text() || parse.can_stop(&traced.parser),
    };
    let diagnosis = (!is_fine).then(|| diagnose_traced(&traced, &output, resources))??;
    let message = match diagnosis.message.strip_prefix("the text ") {
        Some(rest) => format!("the input {rest}"),
        None => diagnosis.message,
    };
    Some(Diagnosis {
        cause: Cause::Constraint,
        pointer: Some("/input".into()),
        message,
        ..diagnosis
    })
}
