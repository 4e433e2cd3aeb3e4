//! Keeps the marker that opens reasoning out of an answer that comes without any.

use crate::constraint::{Constraint, FreeText, Part, tags};
use crate::error::CompileError;
use crate::grammar::build::Rules;
use crate::support::Text;

/// How far into an answer its leading free text is looked for. That of tool calls is well within.
const LEAD_DEPTH: usize = 16;

/// About what a copy of one part costs.
const PART_WORK: usize = 40;

/// Bars `marker` from an answer's leading free text. That may be in a structural tag, so it waits
/// for the compile, which has the limits and the fuel to read one.
pub fn bar_from_lead(
    marker: &Text,
    answer: &Constraint,
    rules: &mut Rules,
) -> Result<Constraint, CompileError> {
    bar(marker, answer, LEAD_DEPTH, rules)
}

fn bar(
    marker: &Text,
    answer: &Constraint,
    depth: usize,
    rules: &mut Rules,
) -> Result<Constraint, CompileError> {
    if depth == 0 || marker.is_empty() {
        return Ok(answer.clone());
    }
    let copied = match &*answer.part {
        Part::Sequence(parts) => parts.len(),
        Part::FreeText(text) => text.stops.len() + text.excludes.len(),
        Part::At(place, _) => place.pointer.len() / 8,
        _ => 0,
    };
    rules.fuel.spend(PART_WORK + 3 * copied)?;
    let mut inner = |part: &Constraint| bar(marker, part, depth - 1, rules);
    let barred = |mut text: FreeText| {
        text.stops.push(marker.clone());
        Part::FreeText(text).into()
    };
    Ok(match &*answer.part {
        Part::Anything => barred(FreeText::default()),
        Part::FreeText(text) => barred(text.clone()),
        Part::At(place, part) => {
            inner(part).map_err(|error| error.within(place))?.at(place.clone())
        }
        Part::Warned(warnings, part) => Part::Warned(warnings.clone(), inner(part)?).into(),
        Part::Tool(part) => Part::Tool(inner(part)?).into(),
        Part::NotLedBy(other, part) => Part::NotLedBy(other.clone(), inner(part)?).into(),
        Part::StructuralTag(text, options) => {
            let tag = tags::read(text, options, rules.limits, rules.fuel)?;
            bar(marker, &tag, depth - 1, rules)?
        }
        Part::OneOf(parts) => {
            Part::OneOf(parts.iter().map(inner).collect::<Result<_, _>>()?).into()
        }
        Part::Repeat(part, count) => Part::Repeat(inner(part)?, *count).into(),
        Part::Sequence(parts) => {
            let skipped =
                |part: &&Constraint| matches!(*part.part, Part::Repeat(_, n) if n.min == 0);
            let leading = parts.len().min(parts.iter().take_while(skipped).count() + 1);
            let (leading, rest) = parts.split_at(leading);
            let parts = leading.iter().map(inner).chain(rest.iter().cloned().map(Ok));
            Part::Sequence(parts.collect::<Result<_, _>>()?).into()
        }
        _ => answer.clone(),
    })
}
