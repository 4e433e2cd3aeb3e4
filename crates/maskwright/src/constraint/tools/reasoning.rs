//! Free text in which a model thinks before it answers.

use super::LONGEST_GAP;
use crate::constraint::{Constraint, Part};

/// How a model marks its reasoning. The default is `<think>` and `</think>`, opened by the prompt.
///
/// ```
/// # use maskwright::{GrammarCompiler, GrammarMatcher, Vocabulary};
/// use maskwright::{Constraint, Reasoning, ReasoningStart};
///
/// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
/// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
/// let reasoning = Reasoning::default().start(ReasoningStart::Required).max_tokens(512);
/// let grammar = compiler.compile(&reasoning.then(Constraint::choice(["yes", "no"])))?;
/// let mut matcher = GrammarMatcher::new(&grammar);
/// matcher.accept_bytes(b"<think>7 is prime.</think> yes")?;
/// assert!(matcher.can_stop());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

setters!(Reasoning { start: ReasoningStart, max_tokens: u32 });

/// Who opens a model's reasoning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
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

    /// The reasoning, then a little whitespace or none, then `answer`.
    pub fn then(&self, answer: Constraint) -> Constraint {
        let begin = Constraint::literal(&self.begin);
        let thought = Constraint::capped_text_until(&self.end, self.max_tokens);
        let after =
            |begin| Constraint::sequence([begin, thought, Part::Whitespace(LONGEST_GAP).into()]);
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
