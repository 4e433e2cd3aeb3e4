//! Sets of strings: patterns, formats and lengths, closed under intersection and complement.
//!
//! Everything here reads Unicode scalar values. It knows nothing of JSON escapes or tokens.
//!
//! ```text
//! source --parser--> Expr --repeats--> Nfa --determinise, minimise--> Dfa
//!                            \                                        |
//!                             `----------- length ---------------> Language --> StringRule
//! ```

mod alphabet;
mod cache;
mod charset;
mod determinise;
mod dfa;
mod format;
mod interner;
mod language;
mod lengths;
mod minimise;
mod nfa;
mod operations;
mod parser;
mod pattern;
mod regex;
mod repeats;
mod rule;
mod shortest;

pub use cache::Languages;
pub use charset::{CharSet, bits, in_ranges};
pub use dfa::Dfa;
pub use format::Format;
pub use language::Language;
pub use parser::{DigitClass, ParseError};
pub use pattern::{Ast, PatternArena, PatternError};
pub use regex::Regex;
pub use repeats::move_counts_to_length;
pub use rule::StringRule;
