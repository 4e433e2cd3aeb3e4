//! How a call failed, and the status that C sees for it.

use std::fmt::Display;

use maskwright::{CompileError, MatchError, TokensError, VocabularyError};

use mw_status::*;

/// The outcome of a call. Later versions may add failures.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum mw_status {
    /// Success.
    #[default]
    MW_OK = 0,

    /// A pointer is NULL, a text is not UTF-8, or an option or a size is not valid.
    MW_ERROR_ARGUMENT = 1,
    /// A bug in the library was caught. The matchers in the call are now poisoned.
    MW_ERROR_PANIC = 2,
    /// The matcher was poisoned by an earlier panic, and can only be freed.
    MW_ERROR_POISONED = 3,
    /// The threads that the options ask for could not be started.
    MW_ERROR_THREADS = 4,
    /// A constraint or an output is past a limit, which `mw_error_limit` names.
    MW_ERROR_LIMIT_EXCEEDED = 5,
    /// No stop token was given.
    MW_ERROR_NO_STOP_TOKEN = 6,
    /// A token's id is not below the logits width.
    MW_ERROR_TOKEN_OUT_OF_RANGE = 7,
    /// A failure with no status of its own. The message says what it is.
    MW_ERROR_OTHER = 8,

    /// An id or the logits width is past `MW_MAX_LOGITS_WIDTH`, or the tokens hold 4 GiB or more.
    MW_ERROR_VOCABULARY_TOO_LARGE = 100,
    /// The text is not a tokenizer.json or a tiktoken file.
    MW_ERROR_MALFORMED_TOKENIZER = 101,
    /// The tokenizer does not give each token the same bytes wherever it stands.
    MW_ERROR_UNSUPPORTED_TOKENIZER = 102,

    /// The constraint, or a supplied document, is not JSON.
    MW_ERROR_SYNTAX = 200,
    /// A regex or a grammar is malformed, or a keyword or field has a value that its specification
    /// does not allow.
    MW_ERROR_INVALID = 201,
    /// A reference leads nowhere: to no schema, no rule or no token.
    MW_ERROR_DANGLING_REFERENCE = 202,
    /// The constraint is valid, but cannot be enforced. The message says what to write instead.
    MW_ERROR_UNSUPPORTED = 203,
    /// No text satisfies the constraint, or a rule that a grammar needs is endless.
    MW_ERROR_UNSATISFIABLE = 204,
    /// The compile was cancelled.
    MW_ERROR_CANCELLED = 205,
    /// No built-in tool format fits the chat template.
    MW_ERROR_NO_TOOL_FORMAT = 206,

    /// The constraint does not allow the token or the bytes here.
    MW_ERROR_REJECTED = 300,
    /// The mask has fewer than `mw_vocabulary_mask_words` words.
    MW_ERROR_MASK_TOO_SHORT = 301,
    /// The rollback goes past the start.
    MW_ERROR_ROLLBACK_TOO_FAR = 302,
    /// The text can go on, but no token starts with a byte that it needs.
    MW_ERROR_VOCABULARY_LACKS_BYTE = 303,
    /// At least one row of a batch failed. Each row has its own status.
    MW_ERROR_ROW_FAILED = 304,
    /// No valid text was found that fits the token budget.
    MW_ERROR_BUDGET_TOO_SMALL = 305,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// The library's errors stay typed, so a refused token costs no message unless one is asked for.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Vocabulary(#[from] VocabularyError),
    /// Boxed, or every call would return a value of its size.
    #[error(transparent)]
    Compile(Box<CompileError>),
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error(transparent)]
    Tokens(#[from] TokensError),
    #[error("{1}")]
    Call(mw_status, String),
}

impl Failure {
    #[cold]
    pub fn argument(name: &str, fault: impl Display) -> Self {
        Self::Call(MW_ERROR_ARGUMENT, format!("`{name}` {fault}"))
    }

    pub fn status(&self) -> mw_status {
        match self {
            Self::Vocabulary(error) => vocabulary_status(error),
            Self::Compile(error) => compile_status(error),
            Self::Match(error) => match_status(error),
            Self::Tokens(error) => match_status(&error.cause),
            Self::Call(status, _) => *status,
        }
    }
}

fn vocabulary_status(error: &VocabularyError) -> mw_status {
    use VocabularyError::*;
    match error {
        NoStopToken => MW_ERROR_NO_STOP_TOKEN,
        StopTokenOutOfRange { .. } => MW_ERROR_TOKEN_OUT_OF_RANGE,
        IdTooLarge { .. } | TooWide { .. } | TooManyBytes => MW_ERROR_VOCABULARY_TOO_LARGE,
        MalformedTiktoken { .. } | MalformedTekken { .. } | MalformedTokenizer { .. } => {
            MW_ERROR_MALFORMED_TOKENIZER
        }
        IdTaken { .. } => MW_ERROR_ARGUMENT,
        UnsupportedTokenizer { .. } => MW_ERROR_UNSUPPORTED_TOKENIZER,
        _ => MW_ERROR_OTHER,
    }
}

fn compile_status(error: &CompileError) -> mw_status {
    use CompileError::*;
    match error {
        Syntax { .. } => MW_ERROR_SYNTAX,
        Invalid { .. } => MW_ERROR_INVALID,
        DanglingReference { .. } => MW_ERROR_DANGLING_REFERENCE,
        Unsupported { .. } => MW_ERROR_UNSUPPORTED,
        Unsatisfiable { .. } | EndlessRule { .. } => MW_ERROR_UNSATISFIABLE,
        Cancelled => MW_ERROR_CANCELLED,
        LimitExceeded { .. } => MW_ERROR_LIMIT_EXCEEDED,
        _ => MW_ERROR_OTHER,
    }
}

fn match_status(error: &MatchError) -> mw_status {
    use MatchError::*;
    match error {
        TokenRejected { .. } | BytesRejected { .. } => MW_ERROR_REJECTED,
        TokenOutOfRange { .. } => MW_ERROR_TOKEN_OUT_OF_RANGE,
        MaskTooShort { .. } => MW_ERROR_MASK_TOO_SHORT,
        DraftOutOfOrder { .. } => MW_ERROR_ARGUMENT,
        RollbackTooFar { .. } => MW_ERROR_ROLLBACK_TOO_FAR,
        NoStopToken => MW_ERROR_NO_STOP_TOKEN,
        VocabularyLacksByte => MW_ERROR_VOCABULARY_LACKS_BYTE,
        BudgetTooSmall { .. } => MW_ERROR_BUDGET_TOO_SMALL,
        LimitExceeded(_) => MW_ERROR_LIMIT_EXCEEDED,
        _ => MW_ERROR_OTHER,
    }
}

impl From<CompileError> for Failure {
    fn from(error: CompileError) -> Self {
        Self::Compile(Box::new(error))
    }
}
