//! Keeps a marker out of the free text that an answer starts with.
//!
//! Where reasoning is optional, reasoning could pass for the free text that starts an answer, and
//! so escape its cap in tokens. The marker that opens it is added to that text's stops:
//!
//! ```text
//! Sequence(FreeText, call)  -->  Sequence(FreeText without "<think>", call)
//! ```

use crate::constraint::{Constraint, FreeText, Part, tags};
use crate::grammar::build::{Result, Rules};
use crate::support::Text;

/// How many parts deep leading free text is looked for. That of tool calls is far less deep.
const SEARCH_DEPTH: usize = 20;

/// About what a copy of one part costs.
const PART_WORK: usize = 40;

/// A copy of `answer` whose leading free text does not hold `marker`. This is done here and not in
/// `constraint`, since that text may be in a structural tag, which takes limits and fuel to read.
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
        Part::FreeText(text) => text.texts().count(),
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
        Part::As(role, part) => inner(part)?.in_role(*role),
        Part::Turn(turn) => inner(&turn.restated())?,
        Part::NotLedBy(other, part) => Part::NotLedBy(other.clone(), inner(part)?).into(),
        Part::StructuralTag(text, options) => {
            let tag = tags::read(text, options, rules.limits, rules.fuel)?;
            exclude(marker, &tag, depth - 1, rules)?
        }
        Part::OneOf(parts) => Part::OneOf(parts.iter().map(inner).collect::<Result<_>>()?).into(),
        Part::Repeat(part, count) => Part::Repeat(inner(part)?, *count).into(),
        Part::Sequence(parts) => {
            let skipped = |part: &&Constraint| is_optional(part, depth);
            let leading = parts.len().min(parts.iter().take_while(skipped).count() + 1);
            let (leading, rest) = parts.split_at(leading);
            let parts = leading.iter().map(inner).chain(rest.iter().cloned().map(Ok));
            Part::Sequence(parts.collect::<Result<_>>()?).into()
        }
        _ => answer.clone(),
    })
}

/// Whether a part is plainly one that may be left out.
fn is_optional(part: &Constraint, depth: usize) -> bool {
    match &*part.part {
        _ if depth == 0 => false,
        Part::Repeat(_, count) => count.min == 0,
        Part::As(_, part) => is_optional(part, depth - 1),
        Part::Sequence(parts) => matches!(&parts[..], [only] if is_optional(only, depth - 1)),
        _ => false,
    }
}
