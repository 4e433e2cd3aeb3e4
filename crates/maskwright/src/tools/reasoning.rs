//! Free text in which a model thinks before it answers.

use super::BLANKS;
use crate::constraint::{Constraint, Part};
use crate::grammar::FreeText;
use crate::limits::{Budget, Limits};
use crate::tags;

/// How far into an answer its leading free text is looked for. That of tool calls is well within.
const LEAD_DEPTH: usize = 16;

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
                let at_once = self.without_begin(&answer, LEAD_DEPTH);
                Constraint::one_of([Constraint::sequence([after(begin), answer]), at_once])
            }
        }
    }

    /// Bars the opening marker from an answer's leading free text, or reasoning could pass for
    /// that text and escape its cap.
    fn without_begin(&self, answer: &Constraint, depth: usize) -> Constraint {
        let inner = |part: &Constraint| self.without_begin(part, depth - 1);
        let barred = |mut text: FreeText| {
            text.stops.push(self.begin.as_str().into());
            Part::FreeText(text).into()
        };
        match &*answer.part {
            _ if depth == 0 || self.begin.is_empty() => answer.clone(),
            Part::Anything => barred(FreeText::default()),
            Part::FreeText(text) => barred(text.clone()),
            Part::At(place, part) => inner(part).at(place.clone()),
            // A tag that cannot be read is reported where the answer follows reasoning.
            Part::StructuralTag(text, options) => {
                let limits = Limits::default();
                let tag = tags::read(text, options, &limits, &mut Budget::new(limits.compile_work));
                tag.map_or(answer.clone(), |tag| inner(&tag))
            }
            Part::OneOf(parts) => Constraint::one_of(parts.iter().map(inner)),
            Part::Repeat(part, count) => Part::Repeat(inner(part), *count).into(),
            Part::Sequence(parts) => {
                let skipped =
                    |part: &&Constraint| matches!(*part.part, Part::Repeat(_, n) if n.min == 0);
                let leading = parts.len().min(parts.iter().take_while(skipped).count() + 1);
                let (leading, rest) = parts.split_at(leading);
                Constraint::sequence(leading.iter().map(inner).chain(rest.iter().cloned()))
            }
            _ => answer.clone(),
        }
    }
}

impl Default for Reasoning {
    fn default() -> Self {
        Self::new("<think>", "</think>")
    }
}
