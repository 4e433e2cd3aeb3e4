//! A compiled constraint.

use std::sync::Arc;

use maskwright::ReasoningStart::InPrompt;
use maskwright::{Cancellation, CompileError, Constraint, GrammarCompiler};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::inputs::{Items, Token};
use crate::interpreter::release;
use crate::results::Object;
use crate::vocabulary::Vocabulary;
use crate::warnings;

/// A constraint, compiled for one vocabulary. Any number of matchers and threads may share it.
#[pyclass(frozen, module = "maskwright")]
#[derive(Clone)]
pub struct CompiledGrammar(pub maskwright::CompiledGrammar, Option<Arc<Source>>);

/// What a grammar with reasoning was made from, since a prompt may open that reasoning.
type Source = (GrammarCompiler, Constraint);

#[pymethods]
impl CompiledGrammar {
    /// The vocabulary that masks are made for.
    #[getter]
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary(self.0.vocabulary().clone())
    }

    /// Where the constraint was read otherwise than it was written, and what in it has no effect.
    #[getter]
    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        warnings::objects(py, self.0.warnings())
    }

    /// Whether it allows any text, so that an engine can do without masks.
    fn is_unconstrained(&self) -> bool {
        self.0.is_unconstrained()
    }

    /// Whether it has a JSON Schema anywhere. If not, its matchers give no JSON events.
    fn has_json(&self) -> bool {
        self.0.has_json()
    }

    /// About how many bytes it keeps alive. Its masks are in the compiler's caches.
    #[getter]
    fn memory_bytes(&self) -> usize {
        self.0.memory_bytes()
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __deepcopy__(this: Py<Self>, memo: &Object<'_>) -> Py<Self> {
        _ = memo;
        this
    }
}

impl CompiledGrammar {
    pub fn new(compiler: &GrammarCompiler, constraint: &Constraint) -> Result<Self, CompileError> {
        // A start in the prompt is never undone: the prompt may go on past the marker.
        let may_be_opened = constraint.reasoning().is_some_and(|it| it.start != InPrompt);
        // The request that could cancel this compile may be over by the next one.
        let source = || (compiler.with_cancellation(&Cancellation::new()), constraint.clone());
        Ok(Self(compiler.compile(constraint)?, may_be_opened.then(source).map(Arc::new)))
    }
}

impl From<maskwright::CompiledGrammar> for CompiledGrammar {
    fn from(grammar: maskwright::CompiledGrammar) -> Self {
        Self(grammar, None)
    }
}

/// The grammar for a prompt that ends in these tokens, if they open its reasoning.
#[pyfunction]
pub fn grammar_after_prompt(
    py: Python<'_>,
    grammar: &CompiledGrammar,
    tokens: Items<Token>,
) -> PyResult<Option<CompiledGrammar>> {
    let Some((compiler, constraint)) = grammar.1.as_deref() else { return Ok(None) };
    let bytes = tokens.ids().into_iter().filter_map(|id| compiler.vocabulary().token_bytes(id));
    let opened = constraint.after_prompt(&String::from_utf8_lossy(&Vec::from_iter(bytes).concat()));
    if opened.reasoning() == constraint.reasoning() {
        return Ok(None);
    }
    release(py, || CompiledGrammar::new(compiler, &opened)).map(Some).or_raise(py)
}
