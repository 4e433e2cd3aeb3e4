//! Keeps the marker that opens reasoning out of an answer that comes without any.

use crate::constraint::{Constraint, FreeText, Part, tags};
use crate::grammar::build::{Result, Rules};
use crate::support::Text;

/// How far into an answer its leading free text is looked for. That of tool calls is well within.
const SEARCH_DEPTH: usize = 16;

/// About what a copy of one part costs.
const PART_WORK: usize = 40;

/// Bars `marker` from an answer's leading free text. That may be in a structural tag, so it waits
/// for the compile, which has the limits and the fuel to read one.
pub fn exclude_marker(marker: &Text, answer: &Constraint, rules: &mut Rules) -> Result<Constraint> {
    exclude(marker, answer, SEARCH_DEPTH, rules)
}

fn exclude(
    marker: &Text,
    answer: &Constraint,
    depth: usize,
    rules: &mut Rules,
) -> Result<Constraint> {
    if depth == 0 || marker.is_empty() {
        return Ok(answer.clone());
    }
    let copied = match &*answer.part {
        Part::Sequence(parts) => parts.len(),
        Part::FreeText(text) => text.stops.len() + text.excludes.len(),
        Part::At(location, _) => location.pointer.len() / 8,
        _ => 0,
    };
    rules.fuel.spend(PART_WORK + 3 * copied)?;
    let mut inner = |part: &Constraint| exclude(marker, part, depth - 1, rules);
    let barred = |mut text: FreeText| {
        text.stops.push(marker.clone());
        Part::FreeText(text).into()
    };
    Ok(match &*answer.part {
        Part::Anything => barred(FreeText::default()),
        Part::FreeText(text) => barred(text.clone()),
        Part::At(location, part) => {
            inner(part).map_err(|error| error.within(location))?.at(location.clone())
        }
        Part::Warned(warnings, part) => Part::Warned(warnings.clone(), inner(part)?).into(),
        Part::Tool(part) => Part::Tool(inner(part)?).into(),
        Part::NotLedBy(other, part) => Part::NotLedBy(other.clone(), inner(part)?).into(),
        Part::StructuralTag(text, options) => {
            let tag = tags::read(text, options, rules.limits, rules.fuel)?;
            exclude(marker, &tag, depth - 1, rules)?
        }
        Part::OneOf(parts) => Part::OneOf(parts.iter().map(inner).collect::<Result<_>>()?).into(),
        Part::Repeat(part, count) => Part::Repeat(inner(part)?, *count).into(),
        Part::Sequence(parts) => {
            let skipped =
                |part: &&Constraint| matches!(*part.part, Part::Repeat(_, n) if n.min == 0);
            let leading = parts.len().min(parts.iter().take_while(skipped).count() + 1);
            let (leading, rest) = parts.split_at(leading);
            let parts = leading.iter().map(inner).chain(rest.iter().cloned().map(Ok));
            Part::Sequence(parts.collect::<Result<_>>()?).into()
        }
        _ => answer.clone(),
    })
}
