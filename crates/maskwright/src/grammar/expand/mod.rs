//! Writes the tree of parts in a [`Constraint`] as the expressions of one grammar.
//!
//! Sequences, choices and repeats map to the same in [`Expr`]. A part that is source text goes to
//! its own front end: a regex or a grammar to [`dialects`], a structural tag to [`tags`], and a
//! schema to the JSON pipeline, whose automaton becomes a single expression.
//!
//! ```text
//! Constraint::sequence([            Sequence(
//!     literal("Total: "),               Marker("Total: "),
//!     regex("[0-9]+"),         -->      Repeat(Class([0-9]), 1..),
//!     json_schema(..),                  Json(its automaton),
//! ])                                )
//! ```

mod arguments;
mod input;
mod leading_text;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::arguments::spellable;
use crate::constraint::{Constraint, FreeText, PART_DEPTH, Part, tags};
use crate::error::{CompileError, Limit, Location, Warning};
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::grammar::dialects;

/// A part whose inner parts are being expanded.
struct OpenPart {
    whole: Constraint,
    /// What a structural tag, a [`Part::Turn`] or a [`Part::NotLedBy`] is rewritten as. It is their one inner part.
    restated: Option<Constraint>,
    /// The expressions of the inner parts that are done.
    exprs: Vec<ExprId>,
    /// The location to go back to after [`Part::At`].
    outer: Location,
}

/// The expression of the whole constraint. The walk keeps its own stack and does not recurse, so
/// that a deeply nested part still leaves its front end all of the call stack.
pub fn expand(constraint: &Constraint, rules: &mut Rules) -> Result<ExprId> {
    let mut path = Vec::new();
    walk(constraint, &mut path, rules).map_err(|error| {
        path.iter().rev().fold(error, |error, open| match &*open.whole.part {
            Part::At(location, _) => error.within(location),
            _ => error,
        })
    })
}

/// After an error, `path` leads to the part at fault.
fn walk(root: &Constraint, path: &mut Vec<OpenPart>, rules: &mut Rules) -> Result<ExprId> {
    // A part may occur several times, and is compiled once. An entry keeps its part alive, or a
    // later one could take its address.
    let mut known = FxHashMap::<*const Part, (Constraint, ExprId)>::default();
    path.push(OpenPart::new(root.clone(), rules)?);
    loop {
        let top = path.len() - 1;
        let expr = match path[top].next_part() {
            Some(part) => match known.get(&Arc::as_ptr(&part.part)) {
                Some(&(_, expr)) => expr,
                None if top == PART_DEPTH => return past(Limit::SourceNesting),
                None => {
                    path.push(OpenPart::new(part.clone(), rules)?);
                    continue;
                }
            },
            None => {
                let expr = path[top].close(rules)?;
                let OpenPart { whole, .. } = path.remove(top);
                if !matches!(*whole.part, Part::Text(_)) {
                    known.insert(Arc::as_ptr(&whole.part), (whole, expr));
                }
                expr
            }
        };
        let Some(open) = path.last_mut() else { return Ok(expr) };
        open.exprs.push(expr);
    }
}

impl OpenPart {
    fn new(whole: Constraint, rules: &mut Rules) -> Result<Self> {
        let (mut restated, mut outer) = (None, Location::default());
        match &*whole.part {
            Part::StructuralTag(text, options) => {
                restated = Some(tags::read(text, options, rules.limits, rules.fuel)?)
            }
            Part::Turn(turn) => restated = Some(turn.restated()),
            Part::NotLedBy(marker, part) => {
                restated = Some(leading_text::exclude_marker(marker, part, rules)?)
            }
            Part::At(location, _) => {
                let inner = location.clone().within(&rules.location);
                outer = std::mem::replace(&mut rules.location, inner);
            }
            Part::Warned(warnings, _) => {
                rules.fuel.spend(warnings.iter().map(Warning::bytes).sum::<usize>() / 8)?;
                rules.warnings.extend(warnings.iter().cloned(), &rules.location);
            }
            Part::Tool(_) => rules.open_tools += 1,
            _ => {}
        }
        Ok(Self { whole, restated, exprs: Vec::new(), outer })
    }

    fn next_part(&self) -> Option<&Constraint> {
        let parts = match &*self.whole.part {
            Part::Sequence(parts) | Part::OneOf(parts) => parts,
            Part::Repeat(part, _)
            | Part::At(_, part)
            | Part::Warned(_, part)
            | Part::As(_, part)
            | Part::Tool(part) => std::slice::from_ref(part),
            Part::Arguments(arguments) => arguments.input.as_slice(),
            _ => self.restated.as_slice(),
        };
        parts.get(self.exprs.len())
    }

    /// Its expression, once it has those of its inner parts.
    fn close(&mut self, rules: &mut Rules) -> Result<ExprId> {
        let exprs = std::mem::take(&mut self.exprs);
        let expr = match &*self.whole.part {
            Part::TooDeep => return past(Limit::SourceNesting),
            Part::Text(text) | Part::Marker(text) | Part::Regex(text) | Part::Grammar(text, ..)
                if text.len() > rules.limits.source_size =>
            {
                return past(Limit::SourceSize);
            }
            Part::Substring(chunks) if chunks.text_len() > rules.limits.source_size => {
                return past(Limit::SourceSize);
            }
            Part::Substring(chunks) => Expr::Language(chunks.substrings(rules.fuel)?.into()),
            Part::Anything => Expr::FreeText(FreeText::default()),
            Part::Text(text) => Expr::Text(text.clone()),
            Part::Marker(text) => Expr::Marker(text.clone()),
            Part::FreeText(text) => Expr::FreeText(text.clone()),
            Part::Tokens(set) => Expr::Tokens(set.clone()),
            Part::Sequence(_) => Expr::Sequence(exprs),
            Part::OneOf(_) => Expr::Choice(exprs),
            Part::Repeat(_, count) => Expr::Repeat(exprs[0], *count),
            Part::Regex(pattern) => return dialects::read_regex(pattern, rules),
            Part::Grammar(text, syntax, options) => {
                return dialects::read_grammar(text, *syntax, options, rules);
            }
            Part::As(role, _) => Expr::As(*role, exprs[0]),
            Part::JsonSchema(schema, options) => return rules.schema(schema, options),
            Part::Arguments(arguments) if exprs.len() == 1 => {
                return input::expand(arguments, exprs[0], rules);
            }
            Part::Arguments(arguments) => return arguments::expand(arguments, rules),
            Part::Whitespace(most) => return rules.whitespace(*most),
            Part::StructuralTag(..) | Part::Turn(_) | Part::NotLedBy(..) | Part::Warned(..) => {
                return Ok(exprs[0]);
            }
            Part::Tool(_) => {
                rules.open_tools -= 1;
                return Ok(exprs[0]);
            }
            Part::At(..) => {
                let marked = rules.mark(exprs[0], Location::default());
                rules.location = std::mem::take(&mut self.outer);
                return marked;
            }
        };
        rules.add(expr)
    }
}

fn past<T>(limit: Limit) -> Result<T> {
    Err(CompileError::LimitExceeded { limit, at: Location::default() })
}
