//! Hands each part of a [`Constraint`] to its front end, and joins what they write into one grammar.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::constraint::{Constraint, PART_DEPTH, Part};
use crate::error::{CompileError, Location};
use crate::grammar::{Expr, ExprId, FreeText, Rules};
use crate::limits::Limit;
use crate::{dialects, tags, tools};

/// The parts that stand in several places, so that each is compiled once. An entry keeps its part
/// alive, or a later one could take its address.
type Shared = FxHashMap<*const Part, (Constraint, ExprId)>;

pub fn expand(constraint: &Constraint, rules: &mut Rules) -> Result<ExprId, CompileError> {
    expand_at(constraint, 0, &mut Shared::default(), rules)
}

fn expand_at(
    part: &Constraint,
    depth: usize,
    shared: &mut Shared,
    rules: &mut Rules,
) -> Result<ExprId, CompileError> {
    if let Some(&(_, expr)) = shared.get(&Arc::as_ptr(&part.part)) {
        return Ok(expr);
    }
    let expr = expand_anew(part, depth, shared, rules)?;
    if Arc::strong_count(&part.part) > 1 {
        shared.insert(Arc::as_ptr(&part.part), (part.clone(), expr));
    }
    Ok(expr)
}

fn expand_anew(
    part: &Constraint,
    depth: usize,
    shared: &mut Shared,
    rules: &mut Rules,
) -> Result<ExprId, CompileError> {
    let past = |limit| Err(CompileError::LimitExceeded { limit, at: Location::default() });
    if depth > PART_DEPTH {
        return past(Limit::SourceNesting);
    }
    let mut all = |parts: &[Constraint]| -> Result<Vec<_>, _> {
        parts.iter().map(|part| expand_at(part, depth + 1, shared, rules)).collect()
    };
    let expr = match &*part.part {
        Part::TooDeep => return past(Limit::SourceNesting),
        Part::Anything => Expr::FreeText(FreeText::default()),
        Part::Text(text) => Expr::Text(text.clone()),
        Part::Marker(text) => Expr::Marker(text.clone()),
        Part::FreeText(text) => Expr::FreeText(text.clone()),
        Part::Tokens(set) => Expr::Tokens(set.clone()),
        Part::Sequence(parts) => Expr::Sequence(all(parts)?),
        Part::OneOf(parts) => Expr::Choice(all(parts)?),
        Part::Repeat(part, count) => {
            Expr::Repeat(expand_at(part, depth + 1, shared, rules)?, *count)
        }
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
        Part::Arguments(schema, style, options, tool) => {
            return tools::arguments::expand(schema, *style, options, tool.clone(), rules);
        }
        Part::Blanks(most) => return rules.blanks(*most),
        Part::StructuralTag(text, options) => {
            let tag = tags::read(text, options, rules.limits, rules.budget)?;
            return expand_at(&tag, depth + 1, shared, rules);
        }
        Part::At(place, part) => {
            let inner = place.clone().within(&rules.place);
            let outer = std::mem::replace(&mut rules.place, inner);
            let expanded = expand_at(part, depth + 1, shared, rules)
                .and_then(|expr| rules.mark(expr, Location::default()));
            rules.place = outer;
            return expanded.map_err(|error| error.within(place));
        }
    };
    rules.add(expr)
}
