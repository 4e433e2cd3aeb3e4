//! Free text in which a model thinks before it answers.

use super::BLANKS;
use crate::constraint::{Constraint, Part};
use crate::error::CompileError;
use crate::grammar::{FreeText, Rules, past_work};
use crate::schema::term::Text;
use crate::tags;

/// How far into an answer its leading free text is looked for. That of tool calls is well within.
const LEAD_DEPTH: usize = 16;

/// About what a copy of one part costs.
const PART_WORK: usize = 40;

/// How a model marks its reasoning. The default is `<think>` and `</think>`, opened by the prompt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Reasoning {
    /// The marker that opens it.
    pub begin: String,
    /// The marker that closes it.
    pub end: String,
    /// Who opens it.
    pub start: ReasoningStart,
    /// After this many tokens, `end` must come.
    pub max_tokens: Option<u32>,
}

/// Who opens a model's reasoning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReasoningStart {
    /// The prompt has, or may have: the model reasons, with the opening marker or without.
    InPrompt,
    /// The model must.
    Required,
    /// The model may, or it answers at once.
    Optional,
}

impl Reasoning {
    /// Reasoning between these markers, opened by the prompt and with no cap.
    pub fn new(begin: &str, end: &str) -> Self {
        let (begin, end) = (begin.into(), end.into());
        Self { begin, end, start: ReasoningStart::InPrompt, max_tokens: None }
    }

    /// The reasoning, then a few blanks or none, then `answer`.
    pub fn then(&self, answer: Constraint) -> Constraint {
        let begin = Constraint::literal(&self.begin);
        let thought = Constraint::capped_text_until(&self.end, self.max_tokens);
        let after = |begin| Constraint::sequence([begin, thought, Part::Blanks(BLANKS).into()]);
        match self.start {
            ReasoningStart::InPrompt => Constraint::sequence([after(begin.repeat(0..=1)), answer]),
            ReasoningStart::Required => Constraint::sequence([after(begin), answer]),
            ReasoningStart::Optional => {
                // Or reasoning could pass for the answer's free text, and escape its cap.
                let at_once = Part::NotLedBy(self.begin.as_str().into(), answer.clone()).into();
                Constraint::one_of([Constraint::sequence([after(begin), answer]), at_once])
            }
        }
    }
}

impl Default for Reasoning {
    fn default() -> Self {
        Self::new("<think>", "</think>")
    }
}

/// Bars `marker` from an answer's leading free text. That may be in a structural tag, so it waits
/// for the compile, which has the limits and the budget to read one.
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
    rules.budget.spend(PART_WORK + 3 * copied).map_err(past_work)?;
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
        Part::NotLedBy(other, part) => Part::NotLedBy(other.clone(), inner(part)?).into(),
        Part::StructuralTag(text, options) => {
            let tag = tags::read(text, options, rules.limits, rules.budget)?;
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
