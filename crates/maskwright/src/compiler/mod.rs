//! The entry point: compiles constraints for one vocabulary, and owns the caches that they share.
//!
//! ```text
//! Constraint --store: compiled before, or being compiled?--> CompiledGrammar
//!                | no                                            ^
//!                v                                               | joined to the caches; the masks of
//!            checker: json::compile or grammar::compile --> Machine   its patterns are precomputed
//! ```

mod checker;
mod flights;
mod options;
mod store;

use std::fmt;
use std::sync::{Arc, OnceLock};

use self::checker::Built;
pub use self::checker::GrammarChecker;
pub use self::options::CompilerOptions;
use self::store::Store;
use crate::budget::BudgetCache;
use crate::compiled::{Compiled, CompiledGrammar};
use crate::constraint::request::RequestOptions;
use crate::constraint::{Constraint, JsonOptions};
use crate::error::{MatchError, Result, Warning};
use crate::grammar::parser::{SetCache, Terminal};
use crate::grammar::style::Styled;
use crate::json::automaton::{Automaton, TransitionCache};
use crate::machine::Machine;
use crate::mask::{Masker, Precompute};
use crate::matcher::GrammarMatcher;
use crate::support::{Cache, Cancellation, Metrics, Workers};
use crate::vocabulary::Vocabulary;

/// A mask takes under a microsecond, and waking a thread takes tens.
const ROWS_PER_THREAD: usize = 64;

/// Compiles constraints for one vocabulary. Make one for each model, and share it between threads.
/// Its clones share its caches and threads.
///
/// ```
/// use maskwright::{Constraint, GrammarCompiler, Vocabulary};
///
/// let tokens = ["<eos>", "yes", "no"].map(Vec::from).to_vec();
/// let compiler = GrammarCompiler::new(Vocabulary::builder(tokens).stop_tokens([0]).build()?);
/// let answer = Constraint::choice(["yes", "no"]);
/// compiler.compile(&answer)?;
/// compiler.compile(&answer)?;
/// assert_eq!(compiler.metrics().grammars.hits, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct GrammarCompiler {
    checker: GrammarChecker,
    masker: Arc<Masker>,
    budgets: Arc<BudgetCache>,
    grammars: Arc<Store>,
    transitions: Arc<TransitionCache>,
    sets: Arc<SetCache>,
    precompute: Precompute,
    workers: Arc<Workers>,
}

impl GrammarCompiler {
    /// A compiler with the default options. It arranges the vocabulary, which takes a moment.
    pub fn new(vocabulary: Vocabulary) -> Self {
        Self::with_options(vocabulary, CompilerOptions::default())
    }

    /// A compiler with these options.
    pub fn with_options(vocabulary: Vocabulary, options: CompilerOptions) -> Self {
        // Half is for masks, and the rest for the steps of grammars and wide unions, and for budgets.
        let quarter = options.mask_cache_bytes / 4;
        Self {
            checker: GrammarChecker::with_options(&options),
            masker: Arc::new(Masker::new(vocabulary, options.lexeme_cache_bytes, 2 * quarter)),
            budgets: Arc::new(BudgetCache(Cache::new(quarter / 2))),
            transitions: Arc::new(TransitionCache::new(quarter / 2)),
            sets: Arc::new(SetCache::new(quarter)),
            grammars: Arc::new(Store::new(options.grammar_cache_bytes)),
            precompute: options.precompute,
            workers: Arc::new(Workers::new(options.thread_pool)),
        }
    }

    /// The same compiler, with compiles that `cancellation` stops. It is cheap, so make one for each
    /// request. The grammars that it has already given are not affected.
    pub fn with_cancellation(&self, cancellation: &Cancellation) -> Self {
        Self { checker: self.checker.with_cancellation(cancellation), ..self.clone() }
    }

    /// The hits, misses and bytes of its caches.
    pub fn metrics(&self) -> Metrics {
        let (lexemes, mut masks) = self.masker.metrics();
        masks.bytes += self.transitions.bytes() + self.sets.bytes() + self.budgets.0.bytes();
        let (grammars, patterns) = (self.grammars.metrics(), self.checker.languages.metrics());
        Metrics { grammars, patterns, lexemes, masks }
    }

    /// Empties its caches. Grammars and matchers go on as before, and the counts of hits and misses
    /// stay.
    pub fn clear_caches(&self) {
        self.grammars.clear();
        self.checker.languages.clear();
        self.masker.clear_caches();
        self.transitions.clear();
        self.sets.clear();
        self.budgets.0.clear();
    }

    /// The checker that has its limits and its cancellation.
    pub fn checker(&self) -> &GrammarChecker {
        &self.checker
    }

    /// The vocabulary that masks are made for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.masker.vocabulary
    }

    /// Compiles any constraint, or finds it in the cache. If another thread is compiling an equal
    /// one, it waits for that.
    pub fn compile(&self, constraint: &Constraint) -> Result<CompiledGrammar> {
        let cancellation = &self.checker.cancellation;
        let warm = |grammar: &CompiledGrammar| {
            self.masker.precompute(&grammar.0.machine, self.precompute, &self.workers, cancellation)
        };
        self.grammars.get_or_make(constraint, cancellation, || self.build(constraint), warm)
    }

    /// Compiles the text of a JSON Schema.
    pub fn compile_json_schema(
        &self,
        schema: &str,
        options: &JsonOptions,
    ) -> Result<CompiledGrammar> {
        self.compile(&Constraint::json_schema(schema, options))
    }

    /// Compiles the text of a request's `response_format` field, as OpenAI-style clients send it:
    /// `text`, `json_object`, `json_schema` or `structural_tag`.
    pub fn compile_response_format(
        &self,
        response_format: &str,
        options: &JsonOptions,
    ) -> Result<CompiledGrammar> {
        self.compile(&self.checker.read_response_format(response_format, options)?)
    }

    /// Compiles what the JSON body of a request asks for: its answer's format and its tools, in the
    /// API of OpenAI, Anthropic, Gemini, Ollama, vLLM, SGLang or llama.cpp.
    pub fn compile_request(&self, body: &str, options: &RequestOptions) -> Result<CompiledGrammar> {
        self.compile(&self.checker.read_request(body, options)?)
    }

    /// Fills row `i` of `masks` for `matchers[i]`, and returns each row's outcome. A row is
    /// `words_per_row` words long. One that fails does not affect the others.
    pub fn fill_next_token_bitmasks(
        &self,
        matchers: &mut [&mut GrammarMatcher],
        masks: &mut [u32],
        words_per_row: usize,
    ) -> Vec<Result<(), MatchError>> {
        let mut rest = masks;
        let mut next_row =
            || rest.split_off_mut(..words_per_row.min(rest.len())).unwrap_or_default();
        let mut rows: Vec<_> =
            matchers.iter_mut().map(|matcher| (matcher, next_row(), Ok(()))).collect();
        self.workers.for_each(&mut rows, ROWS_PER_THREAD, |(matcher, row, outcome)| {
            *outcome = matcher.fill_next_token_bitmask(row)
        });
        rows.into_iter().map(|(.., outcome)| outcome).collect()
    }

    /// Builds a machine, and connects it to the shared caches.
    fn build(&self, constraint: &Constraint) -> Result<CompiledGrammar> {
        let Built { mut machine, memory, warnings } =
            self.checker.build_machine(constraint, Some(self.vocabulary()))?;
        let id = self.transitions.new_id();
        let connect = |automaton: &mut Automaton| {
            automaton.cache = Some((self.transitions.clone(), self.transitions.new_id()));
        };
        match &mut machine {
            Machine::Anything => {}
            Machine::Json(automaton) => connect(unshared(automaton)),
            Machine::Grammar(parser) => {
                let parser = unshared(parser);
                parser.sets = Some((self.sets.clone(), id));
                for terminal in &mut parser.others {
                    if let Terminal::Json(automaton) | Terminal::Styled(Styled { automaton, .. }) =
                        terminal
                    {
                        connect(automaton);
                    }
                }
            }
        }
        Ok(CompiledGrammar(Arc::new(Compiled {
            machine,
            masker: self.masker.clone(),
            id,
            memory: memory + warnings.iter().map(Warning::bytes).sum::<usize>(),
            warnings,
            constraint: constraint.clone(),
            limits: self.checker.limits,
            languages: self.checker.languages.clone(),
            budgets: self.budgets.clone(),
            costs: OnceLock::new(),
        })))
    }
}

fn unshared<T>(machine: &mut Arc<T>) -> &mut T {
    Arc::get_mut(machine).expect("a new machine has no positions yet")
}

impl fmt::Debug for GrammarCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrammarCompiler")
            .field("vocabulary", self.vocabulary())
            .finish_non_exhaustive()
    }
}
