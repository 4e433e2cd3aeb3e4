//! The text that an explanation is about, and where it was refused.

use std::ops::Range;

use super::diagnosis::{Cause, Diagnosis};
use super::prose;
use crate::error::{Limit, MatchError};
use crate::lexeme::LookaheadSet;
use crate::vocabulary::Vocabulary;

/// How much of the text past the refused byte is looked at. It shows what the model meant to write.
const LOOKAHEAD: usize = 64 << 10;

pub(crate) struct Output {
    /// All that was accepted, with special tokens as they are spelled, and then what was offered.
    pub(super) text: Vec<u8>,
    /// The accepted steps: where each stands in the text, and its token if it is one.
    pub(super) steps: Vec<(Range<usize>, Option<u32>)>,
    /// Where the text is refused.
    pub(super) offset: usize,
    pub(super) obstacle: Obstacle,
}

/// What the matcher refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The constraint does not allow the byte at the offset.
    Byte,
    /// It does not allow this token as a whole.
    Token(u32),
    /// It does not allow the text to end.
    End,
    Limit(Limit),
    TokenBudget {
        left: usize,
    },
    Stopped,
    TokenOutOfRange(u32),
}

/// A byte, or a token that has no text.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Byte(u8),
    Token(u32),
}

impl Unit {
    pub fn byte(&self) -> Option<u8> {
        if let Self::Byte(byte) = *self { Some(byte) } else { None }
    }

    pub fn lookahead(self) -> LookaheadSet {
        self.byte().map_or(LookaheadSet::TOKEN, LookaheadSet::of_byte)
    }
}

impl Output {
    /// The accepted `steps`, and then `offered`, of which the first `taken` bytes are fine.
    pub fn new<'a>(
        steps: impl Iterator<Item = (&'a [u8], Option<u32>)>,
        offered: &[u8],
        taken: usize,
        obstacle: Obstacle,
    ) -> Self {
        let mut text = Vec::new();
        let mut append = |(bytes, token): (&[u8], _)| {
            text.extend(bytes);
            (text.len() - bytes.len()..text.len(), token)
        };
        let steps = steps.map(&mut append).collect();
        let offset = text.len() + taken;
        let end = if obstacle == Obstacle::Byte { taken + LOOKAHEAD } else { taken };
        text.extend(&offered[..end.min(offered.len())]);
        Self { text, steps, offset, obstacle }
    }

    /// A text that is made from a part of the output, such as its translation.
    pub(super) fn alone(text: &[u8], taken: usize, obstacle: Obstacle) -> Self {
        Self::new(std::iter::empty(), text, taken, obstacle)
    }

    /// What stands from the offset `start` on, and how many of those units are fine.
    pub(super) fn units_from(&self, start: usize, vocabulary: &Vocabulary) -> (Vec<Unit>, usize) {
        let bytes = |range: Range<usize>| self.text[range].iter().map(|&byte| Unit::Byte(byte));
        let (mut units, mut at) = (Vec::new(), start);
        for (span, token) in &self.steps[self.steps.partition_point(|it| it.0.start < start)..] {
            if let Some(token) = token.filter(|&id| vocabulary.text(id).is_none()) {
                units.extend(bytes(at..span.start).chain([Unit::Token(token)]));
                at = span.end;
            }
        }
        units.extend(bytes(at..self.offset));
        let fine = units.len();
        if let Obstacle::Token(token) = self.obstacle {
            units.push(Unit::Token(token));
        }
        units.extend(bytes(self.offset..self.text.len()));
        (units, fine)
    }

    /// Where the offered text starts.
    pub(super) fn accepted(&self) -> usize {
        self.steps.last().map_or(0, |(span, _)| span.end)
    }

    /// Where the character starts that holds the offset, or that is unfinished there.
    pub(super) fn character_start(&self) -> usize {
        let tail = &self.text[self.offset.saturating_sub(3)..self.offset];
        let last = tail.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        self.offset - if last.first() >= Some(&0xC2) { last.len() } else { 0 }
    }

    pub(super) fn line_and_column(&self) -> (usize, usize) {
        let before = &self.text[..self.character_start()];
        let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let column = 1 + String::from_utf8_lossy(line).chars().count();
        (1 + memchr::memchr_iter(b'\n', before).count(), column)
    }

    /// Puts the obstacle into words, as "expected …, found …" where that fits. What is found starts
    /// at `start`, or else with the refused character.
    pub(super) fn diagnosis(
        &self,
        expected: &str,
        start: Option<usize>,
        vocabulary: &Vocabulary,
    ) -> Diagnosis {
        let instead = |found: String| format!("expected {expected}, found {found}");
        let (cause, message) = match self.obstacle {
            Obstacle::Byte => {
                let start = start.unwrap_or(self.character_start());
                (Cause::Constraint, instead(prose::found(&self.text[start..], self.offset - start)))
            }
            Obstacle::Token(token) => (Cause::Constraint, instead(prose::token(token, vocabulary))),
            Obstacle::End => {
                (Cause::EndsTooSoon, format!("the text ends too soon: expected {expected}"))
            }
            Obstacle::Limit(limit) => {
                (Cause::Limit(limit), format!("the output is past the {limit} limit"))
            }
            Obstacle::TokenBudget { left } => {
                let left = prose::count(left as u64, "token");
                let message = format!(
                    "the constraint allows this, but the text could then not be finished within \
                     the token budget, which has {left} left"
                );
                (Cause::TokenBudget, message)
            }
            Obstacle::Stopped => (Cause::Stopped, "a stop token has ended the output".into()),
            Obstacle::TokenOutOfRange(token) => {
                let width = vocabulary.logits_width();
                (Cause::TokenOutOfRange, MatchError::TokenOutOfRange { token, width }.to_string())
            }
        };
        Diagnosis::new(cause, message)
    }
}
