//! A regex in Python's dialect that a whole text must match, as under `re.fullmatch`.

use super::language::Language;
use super::parser::{Dialect, DigitClass, Offsets, PatternError, PatternParser};
use super::pattern::{Ast, Direction, PatternArena};
use super::repeats::move_counts_to_length;
use crate::support::{Fuel, OutOfFuel};

pub struct Regex {
    /// An empty sequence stands for each anchor that always holds.
    pub ast: Ast,
    pub arena: PatternArena,
    pub offsets: Offsets,
    /// Whether any anchor or lookaround is left.
    pub has_assertions: bool,
}

impl Regex {
    /// The flags are letters among `imsux`.
    pub fn parse(
        source: &str,
        flags: &str,
        digits: DigitClass,
        fuel: &mut Fuel,
    ) -> Result<Self, PatternError> {
        let mut read = |may_end_in_newline| {
            let mut arena = PatternArena::new();
            let mut parser = PatternParser::new(source, Dialect::Python(digits), &mut arena, fuel);
            parser.may_end_in_newline = may_end_in_newline;
            let (mut ast, offsets) = parser.whole(flags)?;
            let has_assertions = drop_edge_anchors(&mut ast, true, true);
            Ok(Self { ast, arena, offsets, has_assertions })
        };
        let regex = read(true)?;
        // Where `$` can only be the very end, `(?=.{1,253}$)` becomes a length and is not unrolled.
        if regex.has_assertions && source.contains('$') && !regex.takes_newline(&regex.ast) {
            return read(false);
        }
        Ok(regex)
    }

    pub fn into_language(mut self, fuel: &mut Fuel) -> Result<Language, OutOfFuel> {
        let mut parts = match self.ast {
            Ast::Sequence(parts) => parts,
            part => vec![part],
        };
        parts.retain(|part| !matches!(part, Ast::Sequence(_)));
        parts.insert(0, Ast::Start);
        parts.push(Ast::End);
        let mut ast = Ast::Sequence(parts);
        let length = move_counts_to_length(&mut ast, &mut self.arena);
        Language::of_ast(&ast, &self.arena, length, fuel)
    }

    /// The offset of a lookaround that may depend on text around the match.
    pub fn lookaround_past_the_edge(&self) -> Option<usize> {
        [Direction::Behind, Direction::Ahead]
            .into_iter()
            .find_map(|direction| self.room(&self.ast, direction, 0).err())
    }

    /// Walks `ast` inwards from the edge of the match that lookarounds in this `direction` face.
    /// `room` is the fewest characters between that edge and `ast`, and the result is the fewest
    /// past `ast`. The error is the offset of a lookaround that may read more than its room.
    fn room(&self, ast: &Ast, direction: Direction, room: u64) -> Result<u64, usize> {
        let past = |room, part| self.room(part, direction, room);
        match ast {
            Ast::Set(_) => Ok(room.saturating_add(1)),
            Ast::Sequence(parts) if direction == Direction::Behind => {
                parts.iter().try_fold(room, past)
            }
            Ast::Sequence(parts) => parts.iter().try_rfold(room, past),
            Ast::Choice(choices) => choices
                .iter()
                .try_fold(u64::MAX, |least, choice| Ok(past(room, choice)?.min(least))),
            Ast::Repeat(body, count) => {
                Ok((past(room, body)? - room).saturating_mul(count.min).saturating_add(room))
            }
            Ast::Look { direction: facing, body, .. } if *facing == direction => {
                let longest = || longest_match(&self.arena.bodies[*body as usize].1);
                match self.offsets.lookarounds.get(body) {
                    Some(&offset) if longest().is_none_or(|r| r > room) => Err(offset),
                    _ => Ok(room),
                }
            }
            _ => Ok(room),
        }
    }

    fn takes_newline(&self, ast: &Ast) -> bool {
        match ast {
            Ast::Set(set) => self.arena.sets[*set as usize].contains('\n'.into()),
            Ast::Sequence(parts) | Ast::Choice(parts) => {
                parts.iter().any(|part| self.takes_newline(part))
            }
            Ast::Repeat(body, _) => self.takes_newline(body),
            _ => false,
        }
    }
}

/// Empties each anchor at its own edge of the text, and says whether any assertion is left.
pub(super) fn drop_edge_anchors(ast: &mut Ast, is_first: bool, is_last: bool) -> bool {
    let holds = |anchor: &Ast| match anchor {
        Ast::Start => is_first,
        Ast::End => is_last,
        _ => false,
    };
    let anchor = match &*ast {
        // `$`, and `^` under the flag `m`.
        Ast::Choice(choices) if matches!(choices[..], [_, Ast::Look { .. }]) => &choices[0],
        anchor => anchor,
    };
    if holds(anchor) {
        *ast = Ast::Sequence(Vec::new());
    }
    let mut is_any_left = false;
    match ast {
        Ast::Set(_) | Ast::Automaton(..) => {}
        Ast::Sequence(parts) => {
            let count = parts.len();
            for (index, part) in parts.iter_mut().enumerate() {
                is_any_left |=
                    drop_edge_anchors(part, is_first && index == 0, is_last && index + 1 == count);
            }
        }
        Ast::Choice(choices) => {
            for choice in choices {
                is_any_left |= drop_edge_anchors(choice, is_first, is_last);
            }
        }
        Ast::Repeat(body, count) | Ast::NonGreedy(body, count) => {
            let is_single = count.max <= 1;
            is_any_left = drop_edge_anchors(body, is_first && is_single, is_last && is_single);
        }
        Ast::Start | Ast::End | Ast::Look { .. } => is_any_left = true,
    }
    is_any_left
}

/// The most characters that a lookaround's body reads. `None` if it has assertions of its own.
fn longest_match(body: &Ast) -> Option<u64> {
    match body {
        Ast::Set(_) => Some(1),
        Ast::Sequence(parts) => {
            parts.iter().try_fold(0, |sum, part| longest_match(part)?.checked_add(sum))
        }
        Ast::Choice(choices) => {
            choices.iter().try_fold(0, |most, one| Some(longest_match(one)?.max(most)))
        }
        Ast::Repeat(body, count) | Ast::NonGreedy(body, count) => {
            longest_match(body)?.checked_mul(count.max).filter(|&r| r < u64::MAX)
        }
        Ast::Automaton(..) | Ast::Start | Ast::End | Ast::Look { .. } => None,
    }
}
