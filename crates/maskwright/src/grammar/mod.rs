//! Context-free grammars.

mod rules;

pub use self::rules::{Expr, ExprId, FreeText, GROUP_DEPTH, Rules, TokenName, TokenSet, past_work};
