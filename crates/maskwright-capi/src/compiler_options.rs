//! How a compiler spends memory and threads.

use std::sync::Arc;

use maskwright::{CompilerOptions, Precompute};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::ffi;
use crate::status::{Failure, Outcome, mw_status};
use mw_precompute::*;

/// How a compiler spends memory and threads, and what one constraint may cost. Only the limits,
/// from `source_size` on, can change a result.
///
/// A unit of work is about 10 ns, or 8 bytes of memory. Since 0 is the default, give a cache 1 byte
/// to turn it off.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_compiler_options {
    /// `sizeof(mw_compiler_options)`.
    pub struct_size: usize,
    /// The threads for precomputing and for large batches, started with the compiler. With 1, the
    /// calling thread does all the work. The default is one for each core, started at first need.
    pub threads: u32,
    /// An `mw_precompute`.
    pub precompute: u32,
    /// The units of work that `MW_PRECOMPUTE_BUDGET` may spend on each constraint.
    pub precompute_work: u64,
    /// The bound on compiled grammars, kept by their text and options.
    pub grammar_cache_bytes: usize,
    /// The bound on the automata of patterns.
    pub pattern_cache_bytes: usize,
    /// The bound on the token masks of patterns and formats, which all grammars share.
    pub lexeme_cache_bytes: usize,
    /// The bound on the memoised masks and steps of all grammars' states. The default is 256 MiB.
    pub mask_cache_bytes: usize,
    /// The limit on bytes in a constraint's text.
    pub source_size: usize,
    /// The limit on levels of JSON nesting in a constraint's text. Raising it needs a larger stack.
    pub source_nesting: u32,
    /// The limit on levels of nesting in the output.
    pub output_depth: u32,
    /// The limit on units of work to compile a constraint.
    pub compile_work: u64,
    /// The limit on units of work for each search that one byte of output needs.
    pub step_work: u64,
    /// The limit on bytes that a compiled constraint keeps alive.
    pub automaton_memory: usize,
}

/// Which states of patterns and formats get their masks at compile time. The others get them at
/// first use.
#[repr(C)]
pub enum mw_precompute {
    /// Those that would be slow at first use, up to `precompute_work`.
    MW_PRECOMPUTE_BUDGET = 0,
    /// None.
    MW_PRECOMPUTE_NONE = 1,
    /// All, as far as the lexeme cache holds them.
    MW_PRECOMPUTE_ALL = 2,
}

impl mw_compiler_options {
    /// All but the threads, which a checker does not need.
    pub(crate) fn settings(&self) -> Outcome<CompilerOptions> {
        let mut options = CompilerOptions::default();
        let budget = match self.precompute_work {
            0 => options.precompute,
            work => Precompute::Budget(work),
        };
        let choices = [
            (MW_PRECOMPUTE_BUDGET as u32, budget),
            (MW_PRECOMPUTE_NONE as u32, Precompute::None),
            (MW_PRECOMPUTE_ALL as u32, Precompute::All),
        ];
        options.precompute = ffi::choice("precompute", self.precompute, &choices)?;
        set(&mut options.grammar_cache_bytes, self.grammar_cache_bytes);
        set(&mut options.pattern_cache_bytes, self.pattern_cache_bytes);
        set(&mut options.lexeme_cache_bytes, self.lexeme_cache_bytes);
        set(&mut options.mask_cache_bytes, self.mask_cache_bytes);
        set(&mut options.limits.source_size, self.source_size);
        set(&mut options.limits.source_nesting, self.source_nesting as usize);
        set(&mut options.limits.output_depth, self.output_depth);
        set(&mut options.limits.compile_work, self.compile_work);
        set(&mut options.limits.step_work, self.step_work);
        set(&mut options.limits.automaton_memory, self.automaton_memory);
        Ok(options)
    }

    pub(crate) fn start_threads(&self) -> Outcome<Option<Arc<ThreadPool>>> {
        if self.threads == 0 {
            return Ok(None);
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(self.threads as usize)
            .thread_name(|index| format!("maskwright-{index}"))
            .build();
        pool.map(|pool| Some(Arc::new(pool))).map_err(|error| {
            Failure::Call(mw_status::MW_ERROR_THREADS, format!("cannot start threads: {error}"))
        })
    }
}

/// Zero keeps the default.
fn set<T: Default + PartialEq>(option: &mut T, value: T) {
    if value != T::default() {
        *option = value;
    }
}
