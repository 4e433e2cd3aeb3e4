//! What a compiler may spend.

use std::sync::Arc;

use crate::error::Limits;
use crate::mask::Precompute;

/// How a [`GrammarCompiler`](crate::GrammarCompiler) spends memory and threads. Only `limits` can
/// change a result.
///
/// ```
/// use maskwright::{CompilerOptions, GrammarCompiler, Vocabulary, rayon};
///
/// let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
/// let options = CompilerOptions::default().thread_pool(pool.into()).mask_cache_bytes(32 << 20);
/// let vocabulary = Vocabulary::builder(vec![b"<eos>".to_vec()]).stop_tokens([0]).build()?;
/// let compiler = GrammarCompiler::with_options(vocabulary, options);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompilerOptions {
    /// Which masks to work out at compile time.
    pub precompute: Precompute,
    /// The threads for precomputing and for large batches. With `None`, the compiler starts its
    /// own when it first needs them. Batches wait for whatever else the pool is given to do.
    pub thread_pool: Option<Arc<rayon::ThreadPool>>,
    /// The bound on compiled grammars, kept by their text and options.
    pub grammar_cache_bytes: usize,
    /// The bound on the automata of patterns.
    pub pattern_cache_bytes: usize,
    /// The bound on the token masks of patterns and formats, which all grammars share.
    pub lexeme_cache_bytes: usize,
    /// The bound on the memoised masks and steps of all grammars' states.
    pub mask_cache_bytes: usize,
    /// What one constraint may cost.
    pub limits: Limits,
}

setters!(CompilerOptions {
    precompute: Precompute,
    thread_pool: Arc<rayon::ThreadPool>,
    grammar_cache_bytes: usize,
    pattern_cache_bytes: usize,
    lexeme_cache_bytes: usize,
    mask_cache_bytes: usize,
    limits: Limits,
});

impl Default for CompilerOptions {
    fn default() -> Self {
        Self {
            precompute: Precompute::Budget(30_000),
            thread_pool: None,
            grammar_cache_bytes: 64 << 20,
            pattern_cache_bytes: 32 << 20,
            lexeme_cache_bytes: 128 << 20,
            mask_cache_bytes: 256 << 20,
            limits: Limits::default(),
        }
    }
}
