//! Moves a counted repeat out of a pattern and into the string's length.
//!
//! In `^[a-z][a-z0-9]{0,62}$` only the repeat varies in width, so the length of the string tells
//! its count: the pattern is `^[a-z][a-z0-9]*$` at a length of 1 to 63. That is two states instead
//! of 64, and each state costs a token mask.

use super::pattern::{Ast, Direction, PatternArena};
use crate::support::Count;

/// Up to this size, a counted repeat is unrolled into a terminal's DFA and does not become a
/// length. The state then tells whether the terminal can end, so its masks examine fewer tokens.
pub const UNROLLED_SIZE: u64 = 64;

/// Exact counts up to this stay in the automaton, where they need no counting at run time.
const SMALL_COUNT: u64 = 16;

/// After a loop, `n` fixed characters can take 2^n states, since the automaton cannot tell where
/// they begin. A repeat with fewer choices of count than that is safer unrolled.
const SHORT_SUFFIX: u64 = 8;

/// Takes what counts it can out of `ast`, and returns the lengths at which it means what it did.
pub fn move_counts_to_length(ast: &mut Ast, arena: &mut PatternArena) -> Count {
    let length = extract_length(ast, arena);
    if length.max < u64::MAX {
        drop_unreachable_maxima(ast, length.max);
    }
    drop_final_maximum(ast);
    length
}

/// Drops each maximum that no text of at most `longest` characters could exceed, and returns the
/// least width of a match.
fn drop_unreachable_maxima(ast: &mut Ast, longest: u64) -> u64 {
    let visit = |ast: &mut Ast| drop_unreachable_maxima(ast, longest);
    match ast {
        Ast::Set(_) => 1,
        Ast::Sequence(parts) => parts.iter_mut().map(visit).fold(0, u64::saturating_add),
        Ast::Choice(choices) => choices.iter_mut().map(visit).min().unwrap_or(0),
        Ast::Repeat(body, count) | Ast::NonGreedy(body, count) => {
            let width = visit(body);
            if count.max > SMALL_COUNT
                && width.saturating_mul(count.max.saturating_add(1)) > longest
            {
                count.max = u64::MAX;
            }
            width.saturating_mul(count.min)
        }
        Ast::Automaton(..) | Ast::Start | Ast::End | Ast::Look { .. } => 0,
    }
}

/// Any text may follow a match, so a maximum at the very end of a pattern limits nothing.
fn drop_final_maximum(ast: &mut Ast) {
    match ast {
        Ast::Sequence(parts) => parts.last_mut().into_iter().for_each(drop_final_maximum),
        Ast::Choice(choices) => choices.iter_mut().for_each(drop_final_maximum),
        Ast::Repeat(_, count) | Ast::NonGreedy(_, count) => count.max = u64::MAX,
        Ast::Set(_) | Ast::Automaton(..) | Ast::Start | Ast::End | Ast::Look { .. } => {}
    }
}

fn extract_length(ast: &mut Ast, arena: &mut PatternArena) -> Count {
    let Ast::Sequence(parts) = ast else {
        return Count::ANY;
    };
    roll_runs(parts);
    let [Ast::Start, parts @ ..] = parts.as_mut_slice() else {
        return Count::ANY;
    };
    let mut length = Count::ANY;
    if let Some((index, lengths)) = counted_part(parts) {
        uncount(&mut parts[index]);
        length = lengths;
    }

    // A lookahead at the start, as in `^(?=.{1,253}$)`, measures the whole string too.
    for part in parts {
        let Ast::Look { direction, negated, body } = *part else {
            break;
        };
        if !negated
            && let (Direction::Ahead, Ast::Sequence(inner)) = &arena.bodies[body as usize]
            && let Some((index, lengths)) = counted_part(inner)
        {
            let mut inner = inner.clone();
            uncount(&mut inner[index]);
            length = length.and(lengths);
            *part = arena.look(direction, negated, Ast::Sequence(inner));
        }
    }
    length
}

/// Rewrites each long run of one set, such as twenty dots, as the repeat that it is.
fn roll_runs(parts: &mut Vec<Ast>) {
    let runs = || parts.chunk_by(|a, b| matches!(a, Ast::Set(_)) && a == b);
    let rolled = |run: &[Ast]| match run.len() as u64 {
        0..=SMALL_COUNT => run.to_vec(),
        times => vec![Ast::Repeat(Box::new(run[0].clone()), Count { min: times, max: times })],
    };
    if runs().any(|run| run.len() as u64 > SMALL_COUNT) {
        *parts = runs().flat_map(rolled).collect();
    }
}

fn uncount(repeat: &mut Ast) {
    if let Ast::Repeat(_, count) = repeat {
        *count = Count::ANY;
    }
}

/// The index of the repeat whose count the total width tells, and the widths that it allows.
fn counted_part(parts: &[Ast]) -> Option<(usize, Count)> {
    let [parts @ .., Ast::End] = parts else {
        return None;
    };
    let is_large = |part: &Ast| matches!(part, Ast::Repeat(_, count) if count.min > SMALL_COUNT);
    let index = parts
        .iter()
        .position(|part| part.width().is_none())
        .or_else(|| parts.iter().rposition(is_large))?;
    let Ast::Repeat(body, count) = &parts[index] else {
        return None;
    };
    let step = body.width().filter(|&width| width > 0)?;
    let suffix = Ast::total_width(&parts[index + 1..])?;
    let fixed = Ast::total_width(&parts[..index])?.checked_add(suffix)?;

    let is_counted = count.min > 1 || (2..u64::MAX).contains(&count.max);
    let width = |times: u64| times.saturating_mul(step).saturating_add(fixed);
    let lengths = Count { min: width(count.min), max: width(count.max) };
    (is_counted && suffix <= SHORT_SUFFIX.max(count.max - count.min)).then_some((index, lengths))
}
