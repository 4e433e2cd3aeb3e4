//! Sets of strings: patterns, formats and lengths, closed under intersection and complement.
//!
//! Everything here reads Unicode scalar values. It knows nothing of JSON escapes or tokens.
//!
//! ```text
//! source --parser--> Pattern --counts--> Nfa --determinise, minimise--> Dfa
//!                               \                                        |
//!                                `---------- length ----------------> Language --> StringRule
//! ```

mod alphabet;
mod charset;
mod counts;
mod determinise;
mod dfa;
mod ending;
mod format;
mod hir;
mod interner;
mod language;
mod lengths;
mod minimise;
mod nfa;
mod parser;
mod pattern;
mod rule;

pub use charset::{CharSet, bits, in_ranges};
pub use counts::loosen;
pub use dfa::Dfa;
pub use format::Format;
pub use language::Language;
pub use pattern::{Expr, PatternError, Tables};
pub use rule::StringRule;
