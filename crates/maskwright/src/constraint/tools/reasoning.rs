//! Free text in which a model thinks before it answers.

use super::LONGEST_GAP;
use crate::constraint::{Constraint, FreeText, Part, Role, Turn};

/// How a model marks its reasoning. The default is `<think>` and `</think>`, which the model may
/// leave out. Where the prompt may open it, call [`after_prompt`](Self::after_prompt).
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
    /// The prompt has: all text is reasoning until the closing marker. The model may write the
    /// opening one again.
    InPrompt,
    /// The model must.
    Required,
    /// The model may, or it answers at once.
    Optional,
}

impl Reasoning {
    /// Reasoning between these markers, which is optional and has no cap.
    pub fn new(begin: &str, end: &str) -> Self {
        let (begin, end) = (begin.into(), end.into());
        Self { begin, end, start: ReasoningStart::Optional, max_tokens: None }
    }

    /// The same, with the start that follows from the prompt's text: `InPrompt` exactly if that ends
    /// in the opening marker, whitespace aside.
    #[must_use]
    pub fn after_prompt(self, prompt: &str) -> Self {
        let start = match self.start {
            _ if prompt.trim_end().ends_with(self.begin.trim_end()) => ReasoningStart::InPrompt,
            ReasoningStart::InPrompt => ReasoningStart::Optional,
            start => start,
        };
        Self { start, ..self }
    }

    /// The reasoning, then a little whitespace or none, then `answer`. It replaces the reasoning
    /// that `answer` has from a [tool format](super::ToolFormat::reasoning).
    pub fn then(&self, answer: Constraint) -> Constraint {
        let (openers, answer) = match &*answer.part {
            Part::Warned(warnings, part) => {
                return Part::Warned(warnings.clone(), self.then(part.clone())).into();
            }
            Part::Turn(turn) if turn.is_default => (turn.openers.clone(), turn.answer.clone()),
            _ => (Vec::new(), answer),
        };
        Part::Turn(Turn { reasoning: Some(self.clone()), is_default: false, openers, answer })
            .into()
    }
}

impl Constraint {
    /// The reasoning that it opens with, from [`Reasoning::then`], a tool format or a request's
    /// options. Reasoning inside another part, such as a sequence, does not count.
    pub fn reasoning(&self) -> Option<&Reasoning> {
        match &*self.part {
            Part::Warned(_, part) => part.reasoning(),
            Part::Turn(turn) => turn.reasoning.as_ref(),
            _ => None,
        }
    }

    /// The same, with [its reasoning](Self::reasoning) as that starts
    /// [after this prompt](Reasoning::after_prompt).
    ///
    /// ```
    /// use maskwright::{Constraint, Reasoning, ReasoningStart};
    ///
    /// let constraint = Reasoning::default().then(Constraint::regex("[0-9]+"));
    /// let opened = constraint.after_prompt("What is 6 times 7? <think>\n");
    /// assert_eq!(opened.reasoning().unwrap().start, ReasoningStart::InPrompt);
    /// assert_eq!(constraint.after_prompt("What is 6 times 7?"), constraint);
    /// ```
    #[must_use]
    pub fn after_prompt(&self, prompt: &str) -> Self {
        match &*self.part {
            Part::Warned(warnings, part) => {
                Part::Warned(warnings.clone(), part.after_prompt(prompt)).into()
            }
            Part::Turn(turn) => {
                let reasoning = turn.reasoning.clone().map(|it| it.after_prompt(prompt));
                Part::Turn(Turn { reasoning, ..turn.clone() }).into()
            }
            _ => self.clone(),
        }
    }
}

impl Turn {
    /// The same, in simpler parts. They hold the answer twice, which would double the work of hashing.
    pub fn restated(&self) -> Constraint {
        let answer = self.answer.clone();
        let Some(Reasoning { begin, end, start, max_tokens }) = &self.reasoning else {
            return answer;
        };
        let markup = |part: Constraint| part.in_role(Role::Markup);
        let gap = markup(Part::Whitespace(LONGEST_GAP).into());
        let opening = markup(Constraint::literal(begin));
        let thought = |not_first| {
            let (stops, before) = (vec![end.as_str().into()], Some(end.as_str().into()));
            let (excludes, max_tokens) = (self.openers.clone(), *max_tokens);
            let text =
                FreeText { stops, before, excludes, not_first, max_tokens, ..FreeText::default() };
            Constraint::from(Part::FreeText(text)).in_role(Role::Reasoning)
        };
        let opened = Constraint::sequence([opening, thought(None)]);
        let before = |thought| {
            let end = markup(Constraint::literal(end));
            Constraint::sequence([thought, end, gap.clone(), answer.clone()])
        };
        match start {
            ReasoningStart::InPrompt => {
                before(Constraint::one_of([opened, thought(Some(begin.as_str().into()))]))
            }
            ReasoningStart::Required => before(opened),
            ReasoningStart::Optional => {
                // Or reasoning could pass for the answer's free text, and escape its cap.
                let at_once = Part::NotLedBy(begin.as_str().into(), answer.clone()).into();
                Constraint::one_of([before(Constraint::sequence([gap.clone(), opened])), at_once])
            }
        }
    }
}

impl Default for Reasoning {
    fn default() -> Self {
        Self::new("<think>", "</think>")
    }
}
