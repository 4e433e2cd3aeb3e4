//! Stops a compile from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{CompileError, Result};

/// A switch that stops the compiles that were given it, through
/// [`GrammarCompiler::with_cancellation`](crate::GrammarCompiler::with_cancellation) or
/// [`GrammarChecker::with_cancellation`](crate::GrammarChecker::with_cancellation). Its clones are
/// the same switch.
///
/// ```
/// use maskwright::{Cancellation, CompileError, Constraint, GrammarChecker};
///
/// let cancellation = Cancellation::new();
/// let checker = GrammarChecker::new().with_cancellation(&cancellation);
/// cancellation.cancel(); // From any thread, as when the client hangs up.
/// assert_eq!(checker.check(&Constraint::regex("a+")), Err(CompileError::Cancelled));
/// ```
#[derive(Clone, Debug)]
pub struct Cancellation(Option<Arc<AtomicBool>>);

impl Cancellation {
    /// One that can never be cancelled, and allocates nothing.
    pub(crate) const NEVER: Self = Self(None);

    /// A switch that is not yet thrown.
    pub fn new() -> Self {
        Self(Some(Arc::default()))
    }

    /// Makes its compiles return [`CompileError::Cancelled`], those under way and all later ones. It
    /// does not wait for them.
    pub fn cancel(&self) {
        if let Some(is_cancelled) = &self.0 {
            is_cancelled.store(true, Relaxed);
        }
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.as_ref().is_some_and(|is_cancelled| is_cancelled.load(Relaxed))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(CompileError::Cancelled) } else { Ok(()) }
    }
}

impl Default for Cancellation {
    fn default() -> Self {
        Self::new()
    }
}
