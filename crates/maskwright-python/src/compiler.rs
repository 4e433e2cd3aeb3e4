//! Compiles constraints for one vocabulary, and fills batches.

use std::num::NonZeroUsize;
use std::sync::Arc;

use maskwright::{
    CompileError, CompilerOptions, JsonOptions, Limits, MatchError, Precompute, RequestOptions,
};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::array::Array;
use crate::cancellation::Cancellation;
use crate::constraint::Constraint;
use crate::errors::{BatchError, OrRaise};
use crate::grammar::CompiledGrammar;
use crate::inputs::{Items, Json, Schema};
use crate::interpreter::release;
use crate::matcher::GrammarMatcher;
use crate::options::{Given, or_default};
use crate::results::{self, Object};
use crate::vocabulary::Vocabulary;
use crate::warnings;

/// Compiles constraints for one vocabulary. Make one for each model, and share it between threads.
///
/// `precompute` says which masks of patterns to work out at compile time: "none", "all", or as many
/// units of work as it gives. `threads` serve that and large batches, by default one for each core.
/// The other keywords bound the caches. Only `limits` can change a result.
#[pyclass(frozen, module = "maskwright")]
pub struct GrammarCompiler(maskwright::GrammarCompiler);

#[pymethods]
impl GrammarCompiler {
    #[new]
    #[pyo3(signature = (
        vocabulary, *, limits = None, precompute = None, threads = None, grammar_cache_bytes = None,
        pattern_cache_bytes = None, lexeme_cache_bytes = None, mask_cache_bytes = None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        py: Python<'_>,
        vocabulary: &Vocabulary,
        limits: Option<Given<Limits>>,
        precompute: Option<Given<Precompute>>,
        threads: Option<NonZeroUsize>,
        grammar_cache_bytes: Option<usize>,
        pattern_cache_bytes: Option<usize>,
        lexeme_cache_bytes: Option<usize>,
        mask_cache_bytes: Option<usize>,
    ) -> PyResult<Self> {
        let mut options = CompilerOptions::default();
        options.limits = or_default(limits);
        options.precompute = precompute.map_or(options.precompute, |given| given.0);
        options.thread_pool = threads.map(start_pool).transpose()?;
        options.grammar_cache_bytes = grammar_cache_bytes.unwrap_or(options.grammar_cache_bytes);
        options.pattern_cache_bytes = pattern_cache_bytes.unwrap_or(options.pattern_cache_bytes);
        options.lexeme_cache_bytes = lexeme_cache_bytes.unwrap_or(options.lexeme_cache_bytes);
        options.mask_cache_bytes = mask_cache_bytes.unwrap_or(options.mask_cache_bytes);
        let vocabulary = vocabulary.0.clone();
        Ok(Self(release(py, || maskwright::GrammarCompiler::with_options(vocabulary, options))))
    }

    /// The vocabulary that masks are made for.
    #[getter]
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary(self.0.vocabulary().clone())
    }

    /// The same compiler, with compiles that `cancellation` stops. Make one for each request.
    fn with_cancellation(&self, cancellation: &Cancellation) -> Self {
        Self(self.0.with_cancellation(&cancellation.0))
    }

    /// The hits, misses and bytes of its caches.
    fn metrics<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        results::metrics(py, self.0.metrics())
    }

    /// Empty its caches. Grammars and matchers go on as before.
    fn clear_caches(&self, py: Python<'_>) {
        release(py, || self.0.clear_caches());
    }

    /// Compile any constraint, or find it in the cache. A refusal is a `CompileError`.
    fn compile(&self, py: Python<'_>, constraint: &Constraint) -> PyResult<CompiledGrammar> {
        compiled(py, || CompiledGrammar::new(&self.0, &constraint.0))
    }

    /// Compile a JSON Schema: text, a dict, a Pydantic model or a `TypeAdapter`.
    #[pyo3(signature = (schema, options = None))]
    fn compile_json_schema(
        &self,
        py: Python<'_>,
        schema: Schema,
        options: Option<Given<JsonOptions>>,
    ) -> PyResult<CompiledGrammar> {
        compiled(py, || self.0.compile_json_schema(&schema.0, &or_default(options)))
    }

    /// Compile a request's `response_format` field, as text or a dict.
    #[pyo3(signature = (response_format, options = None))]
    fn compile_response_format(
        &self,
        py: Python<'_>,
        response_format: Json,
        options: Option<Given<JsonOptions>>,
    ) -> PyResult<CompiledGrammar> {
        compiled(py, || self.0.compile_response_format(&response_format.0, &or_default(options)))
    }

    /// Compile what the body of a request asks for, given as text or a dict: its answer's format and
    /// its tools, in the API of OpenAI, Anthropic, Gemini, Ollama, vLLM, SGLang or llama.cpp.
    #[pyo3(signature = (body, options = None))]
    fn compile_request(
        &self,
        py: Python<'_>,
        body: Json,
        options: Option<Given<RequestOptions>>,
    ) -> PyResult<CompiledGrammar> {
        compiled(py, || {
            let constraint = self.0.checker().read_request(&body.0, &or_default(options))?;
            CompiledGrammar::new(&self.0, &constraint)
        })
    }

    /// Fill row `i` of `bitmask` for `matchers[i]`. The row of a `None` allows every token.
    ///
    /// If rows fail, the others are still filled, and a `BatchError` then holds each one's error.
    fn fill_next_token_bitmasks(
        &self,
        matchers: Items<Option<Py<GrammarMatcher>>>,
        bitmask: &Object<'_>,
    ) -> PyResult<()> {
        let (py, mut bitmask) = (bitmask.py(), Array::of("bitmask", bitmask)?);
        let (words, masks) = (bitmask.columns, bitmask.contiguous_mut(0, matchers.0.len())?);
        let needed = self.0.vocabulary().mask_words();
        if words < needed {
            return Err(MatchError::MaskTooShort { given: words, needed }).or_raise(py);
        }
        let filled = release(py, || {
            let locks = matchers.0.iter().map(|row| row.as_ref().map(|row| row.get().lock()));
            let mut locks = locks.map(Option::transpose).collect::<PyResult<Vec<_>>>()?;
            let rows = Vec::from_iter(locks.iter_mut().map(Option::as_deref_mut));
            PyResult::Ok(self.fill(rows, masks, words))
        });
        filled?.or_raise(py)
    }
}

impl GrammarCompiler {
    fn fill(
        &self,
        mut rows: Vec<Option<&mut maskwright::GrammarMatcher>>,
        masks: &mut [u32],
        words: usize,
    ) -> Result<(), BatchError> {
        let (mut first, mut errors) = (0, Vec::new());
        for run in rows.chunk_by_mut(|left, right| left.is_some() == right.is_some()) {
            let (masks, numbers) = (&mut masks[first * words..][..run.len() * words], first..);
            first += run.len();
            let mut run = Vec::from_iter(run.iter_mut().filter_map(Option::take));
            if run.is_empty() {
                masks.fill(u32::MAX);
            }
            let outcomes = numbers.zip(self.0.fill_next_token_bitmasks(&mut run, masks, words));
            errors.extend(outcomes.filter_map(|(row, outcome)| Some((row, outcome.err()?))));
        }
        if errors.is_empty() { Ok(()) } else { Err(BatchError(errors)) }
    }
}

/// Like `GrammarCompiler.compile`, but the caller reports the grammar's warnings.
#[pyfunction]
pub fn compile_quietly(
    py: Python<'_>,
    compiler: &GrammarCompiler,
    constraint: &Constraint,
) -> PyResult<CompiledGrammar> {
    release(py, || CompiledGrammar::new(&compiler.0, &constraint.0)).or_raise(py)
}

fn compiled<G: Into<CompiledGrammar> + Send>(
    py: Python<'_>,
    compile: impl FnOnce() -> Result<G, CompileError> + Send,
) -> PyResult<CompiledGrammar> {
    let grammar: CompiledGrammar = release(py, compile).or_raise(py)?.into();
    warnings::emit(py, grammar.0.warnings())?;
    Ok(grammar)
}

fn start_pool(threads: NonZeroUsize) -> PyResult<Arc<rayon::ThreadPool>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build();
    pool.map(Arc::new).map_err(|error| PyRuntimeError::new_err(error.to_string()))
}
