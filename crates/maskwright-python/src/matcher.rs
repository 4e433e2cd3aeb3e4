//! Follows one sequence through a grammar.
//!
//! The calls of every step keep the interpreter lock: they take about a microsecond, and getting the
//! lock back from another thread can take milliseconds.

use std::sync::{Mutex, MutexGuard, TryLockError};

use maskwright::{DraftNode, Explanation, GrammarMatcher as Matcher};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::array::Array;
use crate::errors::{OrRaise, Refusal};
use crate::grammar::CompiledGrammar;
use crate::inputs::{Bytes, Ids, Items, Token};
use crate::interpreter::release;
use crate::message::{Message, MessageDelta};
use crate::results::{self, Object};
use crate::stream::JsonEvent;

/// Follows one sequence through a grammar, and says which tokens may come next.
///
/// A call that raises changes nothing. One thread at a time may use a matcher. Two keywords do what
/// `set_stop_tokens` and `set_token_budget` do. `after_prefix` says that the output is decoded
/// together with what came before it, so that its first token keeps a leading space.
#[pyclass(frozen, module = "maskwright")]
pub struct GrammarMatcher(Mutex<Matcher>, CompiledGrammar);

#[pymethods]
impl GrammarMatcher {
    #[new]
    #[pyo3(signature = (grammar, *, stop_tokens = None, token_budget = None, after_prefix = false))]
    fn new(
        py: Python<'_>,
        grammar: &CompiledGrammar,
        stop_tokens: Option<Ids>,
        token_budget: Option<usize>,
        after_prefix: bool,
    ) -> PyResult<Self> {
        let start = if after_prefix { Matcher::after_prefix } else { Matcher::new };
        let matcher = Self(start(&grammar.0).into(), grammar.clone());
        stop_tokens.map(|tokens| matcher.set_stop_tokens(py, tokens)).transpose()?;
        token_budget.map(|tokens| matcher.set_token_budget(py, tokens)).transpose()?;
        Ok(matcher)
    }

    /// The matcher of a sequence that has produced `tokens`, for instance in another process.
    #[staticmethod]
    fn resume(py: Python<'_>, grammar: &CompiledGrammar, tokens: Items<Token>) -> PyResult<Self> {
        let matcher = release(py, || Matcher::resume(&grammar.0, &tokens.ids()));
        let matcher = matcher.map_err(|error| (error, &*tokens.0)).or_raise(py)?;
        Ok(Self(matcher.into(), grammar.clone()))
    }

    /// The grammar that this follows.
    #[getter]
    fn grammar(&self) -> CompiledGrammar {
        self.1.clone()
    }

    /// Write the tokens that may come next into row `index` of `bitmask`.
    ///
    /// That is a contiguous `int32[rows, words]` or `int32[words]`, in NumPy or in torch on the CPU.
    /// Token `t` is bit `t % 32` of word `t // 32`. After a stop token, only stop tokens are set.
    #[pyo3(signature = (bitmask, index = 0))]
    fn fill_next_token_bitmask(&self, bitmask: &Object<'_>, index: isize) -> PyResult<()> {
        let (py, mut bitmask) = (bitmask.py(), Array::of("bitmask", bitmask)?);
        let mask = bitmask.contiguous_mut(index, 1)?;
        let filled = self.lock()?.fill_next_token_bitmask(mask);
        filled.or_raise(py)
    }

    /// Advance by one token, or raise `RejectedError`.
    fn accept_token(&self, py: Python<'_>, token: Token) -> PyResult<()> {
        let accepted = self.lock()?.accept_token(token.id());
        accepted.map_err(|error| Refusal(error, token)).or_raise(py)
    }

    /// Advance by all of the tokens, or by none. The error's `position` is the refused one's.
    fn accept_tokens(&self, py: Python<'_>, tokens: Items<Token>) -> PyResult<()> {
        let accepted = self.lock()?.accept_tokens(&tokens.ids());
        accepted.map_err(|error| (error, &*tokens.0)).or_raise(py)
    }

    /// Advance by some bytes or a `str`, all or none, as one step. They never match a special token.
    fn accept_bytes(&self, py: Python<'_>, text: Bytes) -> PyResult<()> {
        self.released(py, |matcher| matcher.accept_bytes(&text.0))?.or_raise(py)
    }

    /// Whether `accept_token` would take the token. It is much quicker than a mask.
    fn allows_token(&self, token: Token) -> PyResult<bool> {
        Ok(self.lock()?.allows_token(token.id()))
    }

    /// Undo the last `steps` accepted tokens or texts, a stop token too.
    #[pyo3(signature = (steps = 1))]
    fn rollback(&self, py: Python<'_>, steps: usize) -> PyResult<()> {
        let undone = self.lock()?.rollback(steps);
        undone.or_raise(py)
    }

    /// Go back to the start of the text. The stop tokens stay, and a budget gets its tokens back.
    fn reset(&self) -> PyResult<()> {
        self.lock().map(|mut matcher| matcher.reset())
    }

    /// Fork the sequence, at a cost that does not depend on its length. `copy.copy` does the same.
    fn clone(&self) -> PyResult<Self> {
        Ok(Self(self.lock()?.clone().into(), self.1.clone()))
    }

    /// How many steps `rollback` can undo.
    #[getter]
    fn steps(&self) -> PyResult<usize> {
        Ok(self.lock()?.steps())
    }

    /// Whether the text is complete, so that a stop token may come.
    fn can_stop(&self) -> PyResult<bool> {
        Ok(self.lock()?.can_stop())
    }

    /// Whether a stop token was accepted.
    fn is_stopped(&self) -> PyResult<bool> {
        Ok(self.lock()?.is_stopped())
    }

    /// The tokens that end this sequence.
    #[getter]
    fn stop_tokens(&self) -> PyResult<Vec<u32>> {
        Ok(self.lock()?.stop_tokens().to_vec())
    }

    /// Use these stop tokens in place of the vocabulary's.
    fn set_stop_tokens(&self, py: Python<'_>, tokens: Ids) -> PyResult<()> {
        let set = self.lock()?.set_stop_tokens(tokens.0);
        set.or_raise(py)
    }

    /// Make the sequence stop, complete and valid, within this many more tokens.
    ///
    /// The stop token counts. If they are too few, `BudgetTooSmallError.needed` would do.
    fn set_token_budget(&self, py: Python<'_>, tokens: usize) -> PyResult<()> {
        self.released(py, |matcher| matcher.set_token_budget(tokens))?.or_raise(py)
    }

    /// How many more tokens the budget allows, or `None` if there is no budget.
    #[getter]
    fn remaining_tokens(&self) -> PyResult<Option<usize>> {
        Ok(self.lock()?.remaining_tokens())
    }

    /// A fork with no budget, whose masks are those of the constraint alone.
    ///
    /// If the model picks a token under the fork's mask that this matcher does not allow, the budget
    /// overrides the model. `json_values_since` that step are then the values that are cut or made up.
    fn without_budget(&self) -> PyResult<Self> {
        Ok(Self(self.lock()?.without_budget().into(), self.1.clone()))
    }

    /// Whether the budget kept any token out, even one that the model did not want.
    fn was_cut_short(&self, py: Python<'_>) -> PyResult<bool> {
        self.released(py, |matcher| matcher.was_cut_short())
    }

    /// A short text that makes the text so far valid. It may start inside a character.
    fn completion(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.released(py, |matcher| matcher.completion())?.or_raise(py)
    }

    /// The tokens of the `completion`, and then a stop token.
    fn completion_tokens(&self, py: Python<'_>) -> PyResult<Vec<u32>> {
        self.released(py, |matcher| matcher.completion_tokens())?.or_raise(py)
    }

    /// The bytes that every valid text goes on with, up to 1,024. They may end inside a character.
    fn forced_bytes(&self) -> PyResult<Vec<u8>> {
        Ok(self.lock()?.forced_bytes())
    }

    /// The tokens that an engine may append without asking the model. The matcher does not advance.
    ///
    /// `tokenize` turns a `str` into ids as the model's own tokenizer does, adding no special tokens.
    fn forced_tokens(&self, tokenize: &Object<'_>) -> PyResult<Vec<u32>> {
        // On a fork, so that no lock is held while Python code runs.
        let (fork, mut failure) = (self.lock()?.clone(), None);
        let forced = fork.forced_tokens(|text| {
            let tokens = tokenize.call1((text,)).and_then(|ids| ids.extract::<Items<Token>>());
            tokens.map_err(|error| failure = Some(error)).map_or(Vec::new(), |tokens| tokens.ids())
        });
        failure.map_or(Ok(forced), Err)
    }

    /// How many leading tokens of the draft would be accepted. Padding, such as -1, ends the count.
    fn validate_tokens(&self, draft: Items<Token>) -> PyResult<usize> {
        Ok(self.lock()?.validate_tokens(&draft.ids()))
    }

    /// Fill `len(draft) + 1` rows from row `index`: the masks after 0, 1, ... tokens of the draft.
    ///
    /// Returns the length of its valid prefix. Later rows hold the stop tokens. The matcher does not
    /// advance.
    #[pyo3(signature = (draft, bitmask, index = 0))]
    fn fill_draft_bitmasks(
        &self,
        draft: Items<Token>,
        bitmask: &Object<'_>,
        index: isize,
    ) -> PyResult<usize> {
        self.fill_draft_tree_bitmasks(Items(draft.0.into_iter().zip(0..).collect()), bitmask, index)
    }

    /// Fill `len(draft) + 1` rows from row `index`: the next mask, and then the one after each node.
    ///
    /// A node is `(token, parent)`, where `parent` is 0 for the text so far, or `i + 1` for the earlier
    /// node `i`. Returns how many nodes have a valid path. The rows of the others hold the stop tokens.
    /// The matcher does not advance.
    #[pyo3(signature = (draft, bitmask, index = 0))]
    fn fill_draft_tree_bitmasks(
        &self,
        draft: Items<(Token, usize)>,
        bitmask: &Object<'_>,
        index: isize,
    ) -> PyResult<usize> {
        let nodes =
            draft.0.into_iter().map(|(token, parent)| DraftNode { token: token.id(), parent });
        let nodes = Vec::from_iter(nodes);
        let (py, mut bitmask) = (bitmask.py(), Array::of("bitmask", bitmask)?);
        let (words, masks) = (bitmask.columns, bitmask.contiguous_mut(index, nodes.len() + 1)?);
        let filled = self.lock()?.fill_draft_tree_bitmasks(&nodes, masks, words);
        filled.or_raise(py)
    }

    /// The output so far as reasoning, content and tool calls. It takes no delta.
    ///
    /// Text that may yet turn out to be a marker is left out until that is known.
    fn message(&self, py: Python<'_>) -> PyResult<Message> {
        let message = self.lock()?.message();
        message.map(Message).or_raise(py)
    }

    /// What the `message` has gained since the last call, or since the start.
    ///
    /// If a rollback or a reset undid what an earlier delta had, that is `retracted`. A fork goes on
    /// from the deltas that its parent had taken.
    fn take_message_delta(&self, py: Python<'_>) -> PyResult<MessageDelta> {
        let delta = self.lock()?.take_message_delta();
        delta.map(MessageDelta).or_raise(py)
    }

    /// What has happened to the output's JSON since the last call.
    ///
    /// If a rollback undid events that were already taken, their inverses come first.
    fn take_json_events(&self, py: Python<'_>) -> PyResult<Vec<JsonEvent>> {
        let events = self.lock()?.take_json_events();
        Ok(events.or_raise(py)?.into_iter().map(JsonEvent).collect())
    }

    /// The "finish" event of each JSON value that was still open after `step` steps, or began later.
    ///
    /// A document's root is left out if a value inside it is listed. It takes no events.
    fn json_values_since(&self, py: Python<'_>, step: usize) -> PyResult<Vec<JsonEvent>> {
        let values = self.lock()?.json_values_since(step);
        Ok(values.or_raise(py)?.into_iter().map(JsonEvent).collect())
    }

    /// One of the output's JSON documents as far as it is written, or `None` before it begins.
    #[pyo3(signature = (document = 0))]
    fn json_snapshot<'py>(
        &self,
        py: Python<'py>,
        document: usize,
    ) -> PyResult<Option<Object<'py>>> {
        let snapshot = self.lock()?.json_snapshot(document);
        snapshot.or_raise(py)?.map(|snapshot| results::snapshot(py, snapshot)).transpose()
    }

    /// Why `accept_token` would refuse the token, or `None`. It is for failures, not for every step.
    fn explain_token<'py>(&self, py: Python<'py>, token: Token) -> PyResult<Option<Object<'py>>> {
        self.explain(py, |matcher| matcher.explain_token(token.id()))
    }

    /// Why `accept_bytes` would refuse the text, or `None`. Pass all the text that there is.
    fn explain_bytes<'py>(&self, py: Python<'py>, text: Bytes) -> PyResult<Option<Object<'py>>> {
        self.explain(py, |matcher| matcher.explain_bytes(&text.0))
    }

    /// Why the text may not end here, or `None` if it may.
    fn explain_stop<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.explain(py, |matcher| matcher.explain_stop())
    }

    fn __copy__(&self) -> PyResult<Self> {
        self.clone()
    }

    fn __deepcopy__(&self, memo: &Object<'_>) -> PyResult<Self> {
        _ = memo;
        self.clone()
    }

    fn __repr__(&self) -> PyResult<String> {
        let matcher = self.lock()?;
        let stopped = if matcher.is_stopped() { " stopped" } else { "" };
        Ok(format!("<GrammarMatcher steps={}{stopped}>", matcher.steps()))
    }
}

impl GrammarMatcher {
    /// The guard must be gone before any Python code runs, since that may fork.
    pub fn lock(&self) -> PyResult<MutexGuard<'_, Matcher>> {
        self.0.try_lock().map_err(|error| {
            PyRuntimeError::new_err(match error {
                TryLockError::WouldBlock => {
                    "the matcher is in use by another thread, or by another row of the batch"
                }
                TryLockError::Poisoned(_) => "the matcher was broken by an earlier panic",
            })
        })
    }

    fn released<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Matcher) -> T + Send,
    ) -> PyResult<T> {
        release(py, || self.lock().map(|mut matcher| work(&mut matcher)))
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        explain: impl FnOnce(&mut Matcher) -> Option<Explanation> + Send,
    ) -> PyResult<Option<Object<'py>>> {
        self.released(py, explain)?.map(|found| results::explanation(py, found)).transpose()
    }
}
