//! From a context-free grammar to the tables of its [`Parser`](crate::grammar::parser::Parser).
//!
//! ```text
//! Rules --tokens, loops--> Rules --regular, assemble--> productions --analysis--> Parser
//! ```

mod analysis;
mod assemble;
mod loops;
mod regular;
mod rules;
mod tokens;
mod trace;
mod traced;

pub use self::assemble::assemble;
pub use self::rules::{Expr, ExprId, Rules};
pub use self::trace::Trace;
pub use self::traced::{Label, Traced};

pub type Result<T> = std::result::Result<T, crate::error::CompileError>;
