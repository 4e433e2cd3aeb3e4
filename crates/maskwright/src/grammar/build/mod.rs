//! Compiles a grammar's expressions ([`Rules`]) to the tables of its parser.
//!
//! Expressions are written over characters, but a mask is quick within one DFA and slow across many
//! terminals. So the main job here is to make terminals as large as pays, and to leave the parser
//! only what needs a stack.
//!
//! ```text
//! root ::= "(" root ")" | [0-9]+  -->  t0 word "("     start -> r0    r1 -> t2
//!                                      t1 word ")"     r0 -> r1       r2 -> "(" r0 ")"
//!                                      t2 DFA [0-9]+   r1 -> r2
//! ```
//!
//! [`assemble()`] runs the steps in this order:
//!
//! 1. [`loops`] rewrites left and right recursion as repeats, which a DFA can match.
//! 2. [`tokens`] splits each marker at the special tokens that it spells.
//! 3. [`mod@assemble`] makes a terminal of each expression that [`regular`] can compile to a DFA,
//!    and a nonterminal of every other.
//! 4. [`analysis`] drops productions that derive no text, and computes FIRST and FOLLOW sets.
//!
//! A Lark grammar comes here through [`lexer`], which writes out where its terminals end.
//!
//! A custom tool's grammar is first fitted into its style by [`rewrite`] and [`inclusion`].
//!
//! [`Traced`] is a slower parser of the same language that keeps the rules' names, for
//! explanations.

mod analysis;
mod assemble;
mod free_text;
mod inclusion;
pub mod lexer;
mod loops;
mod regular;
mod rewrite;
mod rules;
mod tokens;
mod trace;
mod traced;

pub use self::assemble::assemble;
pub use self::inclusion::Inclusion;
pub use self::rules::{Expr, ExprId, Rules, Style};
pub use self::trace::Trace;
pub use self::traced::{Label, Traced};
pub use crate::error::Result;
