//! Bounds on what one constraint may cost. They count work, never seconds, so that a verdict does
//! not depend on the machine's load.

use std::fmt;

/// How many searches' work one mask or one token may take. What comes from a cache is charged too,
/// so that the verdict does not depend on it.
pub const SEARCHES_PER_STEP: u64 = 50;

/// How many bytes the open levels of an output may keep alive. What they share counts for each, since
/// sharing depends on the caches.
pub const OPEN_BYTES: usize = 128 << 20;

/// How deep a front end may nest its groups. It bounds the stack.
pub const GROUP_DEPTH: usize = 100;

/// What one constraint may cost. Past a limit, the answer is an error that names it.
///
/// ```
/// use maskwright::{CompileError, CompilerOptions, Constraint, GrammarChecker, Limit, Limits};
///
/// let options = CompilerOptions::default().limits(Limits::default().compile_work(10_000));
/// let outcome = GrammarChecker::with_options(&options).check(&Constraint::regex("[ab]*a[ab]{12}"));
/// assert!(matches!(outcome, Err(CompileError::LimitExceeded { limit: Limit::CompileWork, .. })));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in a constraint's text.
    pub source_size: usize,
    /// Levels of JSON nesting in a constraint's text. Raising it needs a larger stack.
    pub source_nesting: usize,
    /// Work to compile a constraint. A unit is about 10 ns, or 8 bytes of memory.
    pub compile_work: u64,
    /// Bytes that a compiled constraint keeps alive.
    pub automaton_memory: usize,
    /// Work for each search that one byte of output needs, in the same units. One mask or
    /// one token may take 50 times as much.
    pub step_work: u64,
    /// Levels of nesting in the output.
    pub output_depth: u32,
}

setters!(Limits {
    source_size: usize,
    source_nesting: usize,
    compile_work: u64,
    automaton_memory: usize,
    step_work: u64,
    output_depth: u32,
});

impl Limits {
    /// The work that one mask may take.
    pub(crate) fn mask_work(&self) -> u64 {
        self.step_work.saturating_mul(SEARCHES_PER_STEP)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_size: 16 << 20,
            source_nesting: 1000,
            compile_work: 50_000_000,
            automaton_memory: 64 << 20,
            step_work: 500_000,
            output_depth: 10_000,
        }
    }
}

/// A bound that a constraint or an output ran into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in a constraint's text.
    SourceSize,
    /// Levels of nesting in a constraint's text.
    SourceNesting,
    /// Work to compile a constraint.
    CompileWork,
    /// Bytes that a compiled constraint keeps alive.
    AutomatonMemory,
    /// Digits or exponent of one number.
    NumberSize,
    /// Work to decide one byte of output, or one mask.
    StepWork,
    /// Levels of nesting in the output, or the memory that they take.
    OutputDepth,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SourceSize => "source size",
            Self::SourceNesting => "source nesting",
            Self::CompileWork => "compile work",
            Self::AutomatonMemory => "automaton memory",
            Self::NumberSize => "number size",
            Self::StepWork => "step work",
            Self::OutputDepth => "output depth",
        })
    }
}

/// Why a machine did not take a byte or a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The constraint does not allow it.
    Rejected,
    /// A limit was met before that was known.
    Limit(Limit),
}

impl Refusal {
    /// The refusal of a failed step, given the limit that it met, if any.
    #[inline]
    pub fn given(limit: Option<Limit>) -> Self {
        limit.map_or(Self::Rejected, Self::Limit)
    }
}

impl From<Limit> for Refusal {
    #[inline]
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}
