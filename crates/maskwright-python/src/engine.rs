//! A matcher as the scheduler of vLLM or SGLang drives it. The names are vLLM's.
//!
//! Neither engine has an error path for a mask: an exception there ends the server. So a mask that
//! fails allows every token, and the matcher then refuses whichever is sampled. Both engines end a
//! request with an error when its token is refused.
//!
//! ```text
//! fill fails  ->  a row of ones  ->  the model samples  ->  accept refuses  ->  the request fails
//! ```
//!
//! The mask may be one for a draft that the model will not take, so a rollback forgets the failure.
//! If the model does take it, its tokens are still checked one by one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use maskwright::{GrammarMatcher, MatchError};
use pyo3::prelude::*;

use crate::array::Array;
use crate::errors::{Failure, OrRaise};
use crate::grammar::CompiledGrammar;
use crate::inputs::{Ids, Items, Token};
use crate::results::Object;

/// What the matchers of one engine share. `on_failure` is given each `MatchError` that is not a mere
/// refusal of a token, and that no call raises.
#[pyclass(frozen, module = "maskwright._native")]
pub struct EngineContext {
    on_failure: Py<PyAny>,
    /// All of a step's rows are in one tensor, and finding its memory takes as long as a mask.
    last_bitmask: Mutex<Option<Array>>,
}

/// Follows one request of an engine, whose output is decoded together with its prompt.
#[pyclass(subclass, module = "maskwright._native")]
pub struct EngineMatcher {
    matcher: GrammarMatcher,
    context: Py<EngineContext>,
    /// Why the next token is refused, whatever it is.
    fault: Option<Fault>,
}

#[derive(Clone, PartialEq)]
enum Fault {
    Error(MatchError),
    /// The matcher may be in any state, so this one is never forgotten.
    Panic,
}

#[pymethods]
impl EngineContext {
    #[new]
    fn new(on_failure: Py<PyAny>) -> Self {
        Self { on_failure, last_bitmask: Mutex::new(None) }
    }
}

#[pymethods]
impl EngineMatcher {
    #[new]
    #[pyo3(signature = (grammar, context, stop_tokens = None))]
    fn new(
        py: Python<'_>,
        grammar: &CompiledGrammar,
        context: Py<EngineContext>,
        stop_tokens: Option<Ids>,
    ) -> PyResult<Self> {
        let mut matcher = GrammarMatcher::after_prefix(&grammar.0);
        stop_tokens.map(|tokens| matcher.set_stop_tokens(tokens.0)).transpose().or_raise(py)?;
        Ok(Self { matcher, context, fault: None })
    }

    /// Write the tokens that may come next into a row of `bitmask`, or all tokens if that fails.
    fn fill_bitmask(&mut self, bitmask: &Object<'_>, batch_index: isize) -> PyResult<()> {
        let last = self.context.get().swap_bitmask(None).filter(|last| last.is_of(bitmask));
        let mut array = last.map_or_else(|| Array::of("bitmask", bitmask), Ok)?;
        let mask = array.contiguous_mut(batch_index, 1)?;
        let had_failed = self.fault.is_some();
        let filled = self.attempt(|matcher| matcher.fill_next_token_bitmask(mask));
        if filled.is_err() {
            mask.fill(u32::MAX);
        }
        self.context.get().swap_bitmask(Some(array));
        match filled {
            Err(fault) if !had_failed => {
                self.fault = Some(fault.clone());
                self.report(bitmask.py(), &fault)
            }
            _ => Ok(()),
        }
    }

    /// Advance by one token, or raise a `MatchError`. After a stop token, it does nothing.
    fn accept_token(&mut self, py: Python<'_>, token: Token) -> PyResult<()> {
        self.attempt(|matcher| accept_until_stop(matcher, &[token])).or_raise(py)
    }

    /// Advance by all of the tokens up to a stop token, or by none. Returns whether it did.
    fn accept_tokens(&mut self, request_id: &Object<'_>, tokens: Items<Token>) -> PyResult<bool> {
        let had_failed = self.fault.is_some();
        match self.attempt(|matcher| accept_until_stop(matcher, &tokens.0)) {
            Ok(()) => Ok(true),
            Err(fault) if had_failed || fault.is_refusal() => Ok(false),
            Err(fault) => self.report(request_id.py(), &fault).map(|()| false),
        }
    }

    /// The leading tokens that would be accepted, up to a stop token.
    fn validate_tokens(&mut self, tokens: Items<Token>) -> Vec<u32> {
        let valid = self.attempt(|matcher| {
            let (mut tokens, start) = (tokens.ids(), matcher.steps());
            let mut accepts = |token| !matcher.is_stopped() && matcher.accept_token(token).is_ok();
            let count = tokens.iter().take_while(|&&token| accepts(token)).count();
            tokens.truncate(count);
            matcher.rollback(matcher.steps() - start).map(|()| tokens)
        });
        valid.unwrap_or_default()
    }

    /// Undo the last accepted tokens, a stop token too. As in vLLM, a negative count undoes none.
    fn rollback(&mut self, py: Python<'_>, num_tokens: isize) -> PyResult<()> {
        self.undo(py, num_tokens.try_into().unwrap_or(0))
    }

    /// Whether a stop token was accepted.
    fn is_terminated(&self) -> bool {
        self.fault.is_none() && self.matcher.is_stopped()
    }

    /// Go back to the start of the output.
    fn reset(&mut self, py: Python<'_>) -> PyResult<()> {
        self.undo(py, self.matcher.steps())
    }
}

impl EngineContext {
    /// The lock is held for the swap alone, since dropping or making an array runs Python code.
    fn swap_bitmask(&self, array: Option<Array>) -> Option<Array> {
        let mut last = self.last_bitmask.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut last, array)
    }
}

impl EngineMatcher {
    #[inline]
    fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut GrammarMatcher) -> Result<T, MatchError>,
    ) -> Result<T, Fault> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        match catch_unwind(AssertUnwindSafe(|| call(&mut self.matcher))) {
            Ok(outcome) => outcome.map_err(Fault::Error),
            Err(_) => Err(self.fault.insert(Fault::Panic).clone()),
        }
    }

    fn undo(&mut self, py: Python<'_>, steps: usize) -> PyResult<()> {
        self.fault.take_if(|fault| steps > 0 && *fault != Fault::Panic);
        match self.attempt(|matcher| matcher.rollback(steps)) {
            Err(Fault::Error(error @ MatchError::RollbackTooFar { .. })) => Err(error).or_raise(py),
            _ => Ok(()),
        }
    }

    #[cold]
    fn report(&self, py: Python<'_>, fault: &Fault) -> PyResult<()> {
        self.context.get().on_failure.call1(py, (fault.exception(py)?,)).map(drop)
    }
}

impl Fault {
    /// Drafts are refused all the time.
    fn is_refusal(&self) -> bool {
        use MatchError::{TokenOutOfRange, TokenRejected};
        matches!(self, Self::Error(TokenRejected { .. } | TokenOutOfRange { .. }))
    }
}

impl Failure for Fault {
    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self {
            Self::Error(error) => error.exception(py),
            Self::Panic => {
                crate::errors::new(py, "MatchError", "the matcher was broken by a panic")
            }
        }
    }
}

fn accept_until_stop(matcher: &mut GrammarMatcher, tokens: &[Token]) -> Result<(), MatchError> {
    for (accepted, token) in tokens.iter().enumerate() {
        if matcher.is_stopped() {
            break;
        }
        if let Err(error) = matcher.accept_token(token.id()) {
            return matcher.rollback(accepted).and(Err(error));
        }
    }
    Ok(())
}
