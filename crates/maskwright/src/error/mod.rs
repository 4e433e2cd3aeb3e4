//! Why a constraint was refused or a matcher call failed, the [`Limits`] on what either may cost, and
//! the [`Warning`]s of a constraint that compiled.

mod limits;
mod unknown;
mod warning;

use std::fmt;

pub use self::limits::{GROUP_DEPTH, Limit, Limits, OPEN_BYTES, Refusal, SEARCHES_PER_STEP};
pub use self::unknown::UnknownName;
pub use self::warning::{Warning, WarningKind, Warnings};

/// What a stage of compiling gives, unless it names another error.
pub type Result<T, E = CompileError> = std::result::Result<T, E>;

/// A position in a constraint's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub struct Location {
    /// The URI of the supplied document that holds it, or `None` for the constraint itself.
    pub document: Option<String>,
    /// A JSON Pointer into that document. The empty pointer is its root.
    pub pointer: String,
    /// In a grammar or a regex, the line and the column in characters, both from 1. If that text is
    /// a string in some JSON, `pointer` leads to the string.
    pub position: Option<(u32, u32)>,
}

impl Location {
    /// The same location, seen from a larger source in which this one stands at `outer`.
    pub(crate) fn within(self, outer: &Self) -> Self {
        if self.document.is_some() {
            return self;
        }
        let pointer = format!("{}{}", outer.pointer, self.pointer);
        Self { pointer, position: self.position.or(outer.position), ..self }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((line, column)) = self.position {
            write!(f, "line {line}, column {column}")?;
            if self.pointer.is_empty() {
                return Ok(());
            }
            f.write_str(", ")?;
        }
        match (&self.document, self.pointer.as_str()) {
            (None, "") => f.write_str("the root"),
            (None, pointer) => f.write_str(pointer),
            (Some(document), pointer) => write!(f, "{document}#{pointer}"),
        }
    }
}

/// Why a constraint was refused.
///
/// ```
/// use maskwright::{CompileError, GrammarChecker, JsonOptions};
///
/// let schema = r#"{"type": "integer", "minimum": 2, "maximum": 1}"#;
/// let outcome = GrammarChecker::new().check_json_schema(schema, &JsonOptions::default());
/// assert!(matches!(outcome, Err(CompileError::Unsatisfiable { .. })));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// The text is not JSON.
    #[error("malformed JSON{} at line {line}, column {column}: {reason}", .document.as_ref().map(|uri| format!(" in {uri}")).unwrap_or_default())]
    Syntax {
        /// The URI of the supplied document, or `None` for the constraint itself.
        document: Option<String>,
        /// The line, from 1.
        line: usize,
        /// The column in characters, from 1.
        column: usize,
        /// What is wrong there.
        reason: String,
    },
    /// A keyword or field has a value that its specification does not allow.
    #[error("invalid value at {at}: {reason}")]
    Invalid {
        /// The keyword or field.
        at: Location,
        /// What it should be.
        reason: String,
    },
    /// A reference leads nowhere: to no schema, no rule or no token.
    #[error("the reference \"{reference}\" at {at} leads nowhere: {reason}")]
    DanglingReference {
        /// The keyword that holds the reference.
        at: Location,
        /// The reference as written.
        reference: String,
        /// What is missing.
        reason: String,
    },
    /// The constraint is valid, but cannot be enforced soundly.
    #[error("cannot enforce {at}: {reason}; {hint}")]
    Unsupported {
        /// The construct.
        at: Location,
        /// Why it cannot be enforced.
        reason: String,
        /// What to write instead.
        hint: String,
    },
    /// No text satisfies the constraint.
    #[error("nothing satisfies the constraint at {at}")]
    Unsatisfiable {
        /// The innermost part that is both needed and impossible.
        at: Location,
    },
    /// A grammar has no text, because a rule that it needs always needs itself.
    #[error("nothing satisfies the grammar: the rule \"{name}\" at {at} is endless")]
    EndlessRule {
        /// The rule.
        name: String,
        /// Its definition.
        at: Location,
    },
    /// The constraint is past a limit.
    #[error("the constraint is past the {limit} limit at {at}")]
    LimitExceeded {
        /// The limit.
        limit: Limit,
        /// What was being compiled.
        at: Location,
    },
    /// The compile was cancelled.
    #[error("the compile was cancelled")]
    Cancelled,
}

impl CompileError {
    /// The location at fault. Malformed JSON has a line and column instead.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Syntax { .. } | Self::Cancelled => None,
            Self::Invalid { at, .. }
            | Self::DanglingReference { at, .. }
            | Self::Unsupported { at, .. }
            | Self::Unsatisfiable { at }
            | Self::EndlessRule { at, .. }
            | Self::LimitExceeded { at, .. } => Some(at),
        }
    }

    /// The same error, seen from a larger source in which its own stands at `outer`.
    pub(crate) fn within(self, outer: &Location) -> Self {
        match self {
            Self::Syntax { document: None, .. } if *outer != Location::default() => {
                Self::Invalid { at: outer.clone(), reason: self.to_string() }
            }
            _ => self.map_location(|at| at.within(outer)),
        }
    }

    /// The same error at another location, if it has one.
    pub(crate) fn map_location(mut self, change: impl FnOnce(Location) -> Location) -> Self {
        match &mut self {
            Self::Syntax { .. } | Self::Cancelled => {}
            Self::Invalid { at, .. }
            | Self::DanglingReference { at, .. }
            | Self::Unsupported { at, .. }
            | Self::Unsatisfiable { at }
            | Self::EndlessRule { at, .. }
            | Self::LimitExceeded { at, .. } => *at = change(std::mem::take(at)),
        }
        self
    }
}

/// Why a matcher call failed. The matcher is as it was before the call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// The constraint does not allow the token here.
    #[error("token {token} is not allowed here")]
    TokenRejected {
        /// The token.
        token: u32,
    },
    /// The constraint does not allow one of the bytes.
    #[error("the byte at offset {offset} is not allowed here")]
    BytesRejected {
        /// The offset of the first byte that is not allowed.
        offset: usize,
    },
    /// The id is not below the vocabulary's logits width.
    #[error("token {token} is out of range: the logits width is {width}")]
    TokenOutOfRange {
        /// The id.
        token: u32,
        /// The logits width.
        width: usize,
    },
    /// The mask buffer has too few words.
    #[error("the mask has {given} words, but {needed} are needed")]
    MaskTooShort {
        /// The words given.
        given: usize,
        /// The words needed.
        needed: usize,
    },
    /// The rollback goes past the start.
    #[error("cannot roll back {requested} steps: only {available} were taken")]
    RollbackTooFar {
        /// The steps asked for.
        requested: usize,
        /// The steps taken.
        available: usize,
    },
    /// A node of a draft tree does not come after its parent.
    #[error(
        "draft token {index} is drawn from row {parent}, but only rows up to {index} precede it"
    )]
    DraftOutOfOrder {
        /// The node's index.
        index: usize,
        /// The row that it names.
        parent: usize,
    },
    /// A matcher needs at least one stop token, or it could never finish.
    #[error("no stop token was given")]
    NoStopToken,
    /// The text can go on, but no token of the vocabulary starts with a byte that it needs.
    #[error("the vocabulary has no token for any byte that the constraint allows here")]
    VocabularyLacksByte,
    /// No valid text was found that fits the token budget.
    #[error("a budget of {given} tokens is too small: {needed} would do")]
    BudgetTooSmall {
        /// The tokens given.
        given: usize,
        /// A budget that is enough, stop token included.
        needed: usize,
    },
    /// The step is past a limit.
    #[error("the output is past the {0} limit")]
    LimitExceeded(Limit),
}
