//! Hands each part of a [`Constraint`] to its front end, and joins what they write into one grammar.

use crate::constraint::{Constraint, Part};
use crate::error::{CompileError, Location};
use crate::grammar::{Expr, ExprId, FreeText, Rules};
use crate::limits::Limit;
use crate::{dialects, tags};

/// How deep parts may nest. It bounds the stack.
const PART_DEPTH: usize = 256;

pub fn expand(constraint: &Constraint, rules: &mut Rules) -> Result<ExprId, CompileError> {
    expand_at(constraint, 0, rules)
}

fn expand_at(part: &Constraint, depth: usize, rules: &mut Rules) -> Result<ExprId, CompileError> {
    let past = |limit| Err(CompileError::LimitExceeded { limit, at: Location::default() });
    if depth > PART_DEPTH {
        return past(Limit::SourceNesting);
    }
    let mut all = |parts: &[Constraint]| -> Result<Vec<_>, _> {
        parts.iter().map(|part| expand_at(part, depth + 1, rules)).collect()
    };
    let expr = match &*part.0 {
        Part::Anything => Expr::FreeText(FreeText::default()),
        Part::Text(text) => Expr::Text(text.clone()),
        Part::Marker(text) => Expr::Marker(text.clone()),
        Part::FreeText(text) => Expr::FreeText(text.clone()),
        Part::Tokens(set) => Expr::Tokens(set.clone()),
        Part::Sequence(parts) => Expr::Sequence(all(parts)?),
        Part::OneOf(parts) => Expr::Choice(all(parts)?),
        Part::Repeat(part, count) => Expr::Repeat(expand_at(part, depth + 1, rules)?, *count),
        Part::Regex(text) | Part::Grammar(text, ..) if text.len() > rules.limits.source_size => {
            return past(Limit::SourceSize);
        }
        Part::Regex(pattern) => return dialects::read_regex(pattern, rules),
        Part::Grammar(text, syntax, options) => {
            return dialects::read_grammar(text, *syntax, options, rules);
        }
        Part::JsonSchema(schema, options) => {
            let automaton = rules.automaton(schema, options)?;
            return rules.json(automaton);
        }
        Part::StructuralTag(text, options) => {
            let tag = tags::read(text, options, rules.limits)?;
            return expand_at(&tag, depth + 1, rules);
        }
        Part::At(place, part) => {
            let inner = place.clone().within(&rules.place);
            let outer = std::mem::replace(&mut rules.place, inner);
            let expanded = expand_at(part, depth + 1, rules);
            rules.place = outer;
            return expanded.map_err(|error| error.within(place));
        }
    };
    rules.add(expr)
}
