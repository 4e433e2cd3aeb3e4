//! What a compiler's caches hold and how often they help.

use maskwright::CacheMetrics;

use crate::compiler::mw_compiler;
use crate::error::{call, mw_error};
use crate::ffi::required;
use crate::status::mw_status;

/// The state of one cache.
#[repr(C)]
pub struct mw_cache_metrics {
    /// How often it had what was needed. This only grows.
    pub hits: u64,
    /// How often that had to be worked out. This only grows.
    pub misses: u64,
    /// What it holds now, as counted against its bound.
    pub bytes: usize,
}

/// The state of a compiler's caches. Each has a bound in `mw_compiler_options`.
#[repr(C)]
pub struct mw_metrics {
    /// Compiled grammars. A miss is a compile. A request that shares the compile of an equal one is
    /// a hit.
    pub grammars: mw_cache_metrics,
    /// The automata of patterns.
    pub patterns: mw_cache_metrics,
    /// The token masks of patterns and formats.
    pub lexemes: mw_cache_metrics,
    /// The memoised masks of grammars' states. A live matcher's last 63 hits may be missing.
    pub masks: mw_cache_metrics,
}

/// Writes the hits, misses and bytes of the compiler's caches.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_compiler_metrics(
    compiler: Option<&mw_compiler>,
    out: Option<&mut mw_metrics>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let metrics = required("compiler", compiler)?.0.metrics();
        *required("out", out)? = mw_metrics {
            grammars: metrics.grammars.into(),
            patterns: metrics.patterns.into(),
            lexemes: metrics.lexemes.into(),
            masks: metrics.masks.into(),
        };
        Ok(())
    })
}

/// Empties the compiler's caches. Grammars and matchers go on as before, and the counts of hits and
/// misses stay.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_compiler_clear_caches(
    compiler: Option<&mw_compiler>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        required("compiler", compiler)?.0.clear_caches();
        Ok(())
    })
}

impl From<CacheMetrics> for mw_cache_metrics {
    fn from(CacheMetrics { hits, misses, bytes, .. }: CacheMetrics) -> Self {
        Self { hits, misses, bytes }
    }
}
