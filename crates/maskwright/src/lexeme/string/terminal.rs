//! A terminal of a grammar as one regex in Python's dialect, which is matched within a longer text.
//!
//! Unlike a [`Regex`](super::Regex), it keeps what decides where a match ends: the order of its
//! alternatives, its non-greedy repeats, and the assertions that look past its edges.

use std::sync::Arc;

use super::charset::CharSet;
use super::determinise::determinise;
use super::dfa::Dfa;
use super::parser::{Dialect, DigitClass, MAX_LOOKBEHINDS, PatternError, PatternParser};
use super::pattern::{Ast, Direction, PatternArena};
use super::regex::drop_edge_anchors;
use super::repeats::{UNROLLED_SIZE, move_counts_to_length};
use crate::support::{Count, Fuel, OutOfFuel};

pub struct TerminalRegex {
    pub ast: Ast,
    pub arena: PatternArena,
}

/// One regex among the parts of a terminal.
pub struct RegexPart {
    pub ast: Ast,
    /// Whether it has a `|` outside any group.
    pub has_bare_choice: bool,
}

impl RegexPart {
    /// The flags are letters among `imsux`. With `drops_anchors`, those at its edges always hold.
    pub fn parse(
        source: &str,
        flags: &str,
        digits: DigitClass,
        drops_anchors: bool,
        arena: &mut PatternArena,
        fuel: &mut Fuel,
    ) -> Result<Self, PatternError> {
        let mut parser = PatternParser::new(source, Dialect::Python(digits), arena, fuel);
        parser.keeps_non_greedy = true;
        let (mut ast, offsets) = parser.whole(flags)?;
        drop_edge_anchors(&mut ast, drops_anchors, drops_anchors);
        Ok(Self { ast, has_bare_choice: offsets.has_bare_choice })
    }
}

impl TerminalRegex {
    /// Whether it has nothing but characters, alternatives and greedy repeats.
    pub fn is_plain(&self) -> bool {
        is_plain(&self.ast)
    }

    /// Takes a large count out, and returns the lengths that stand for it.
    pub fn take_length(&mut self) -> Count {
        if !self.is_plain() || self.ast.unrolled_size() <= UNROLLED_SIZE {
            return Count::ANY;
        }
        let mut whole = whole_text(std::mem::replace(&mut self.ast, Ast::End));
        let length = move_counts_to_length(&mut whole, &mut self.arena);
        drop_edge_anchors(&mut whole, true, true);
        self.ast = whole;
        length
    }

    /// The texts that it would match without its assertions.
    pub fn outline(&self, fuel: &mut Fuel) -> Result<Arc<Dfa>, OutOfFuel> {
        determinise(&whole_text(without_assertions(&self.ast)), &self.arena, fuel).map(Arc::new)
    }

    /// How many characters before the match it may look at. `u64::MAX` is too many to tell.
    pub fn reach_behind(&self) -> u64 {
        let is_behind = |(direction, _): &&(Direction, Ast)| *direction == Direction::Behind;
        match self.arena.bodies.iter().filter(is_behind).count() {
            ..=MAX_LOOKBEHINDS => self.reach(&self.ast, 0),
            _ => u64::MAX,
        }
    }

    /// The sets that its lookbehinds tell apart.
    pub fn sets_behind(&self) -> Vec<CharSet> {
        let bodies = self.arena.bodies.iter().filter(|it| it.0 == Direction::Behind);
        let (mut pending, mut sets) = (Vec::from_iter(bodies.map(|it| &it.1)), Vec::new());
        while let Some(ast) = pending.pop() {
            match ast {
                Ast::Set(set) => sets.push(self.arena.sets[*set as usize].clone()),
                Ast::Sequence(parts) | Ast::Choice(parts) => pending.extend(parts),
                Ast::Repeat(body, _) | Ast::NonGreedy(body, _) => pending.push(body),
                _ => {}
            }
        }
        sets
    }

    /// The same for a part with at least `room` characters of the match before it.
    fn reach(&self, ast: &Ast, mut room: u64) -> u64 {
        match ast {
            Ast::Sequence(parts) => {
                let reaches = parts.iter().map(|part| {
                    let before = room;
                    room = room.saturating_add(part.widths().min);
                    self.reach(part, before)
                });
                reaches.max().unwrap_or(0)
            }
            Ast::Choice(parts) => parts.iter().map(|it| self.reach(it, room)).max().unwrap_or(0),
            Ast::Repeat(body, _) | Ast::NonGreedy(body, _) => self.reach(body, room),
            Ast::Start => 1u64.saturating_sub(room),
            Ast::Look { body, .. } => match &self.arena.bodies[*body as usize] {
                (Direction::Ahead, body) => self.reach(body, room),
                (Direction::Behind, body) if is_plain(body) && body.widths().max < u64::MAX => {
                    body.widths().max.saturating_sub(room)
                }
                _ => u64::MAX,
            },
            Ast::Set(_) | Ast::Automaton(..) | Ast::End => 0,
        }
    }
}

fn is_plain(ast: &Ast) -> bool {
    match ast {
        Ast::Set(_) | Ast::Automaton(..) => true,
        Ast::Sequence(parts) | Ast::Choice(parts) => parts.iter().all(is_plain),
        Ast::Repeat(body, _) => is_plain(body),
        Ast::NonGreedy(..) | Ast::Start | Ast::End | Ast::Look { .. } => false,
    }
}

fn without_assertions(ast: &Ast) -> Ast {
    match ast {
        Ast::Set(_) | Ast::Automaton(..) => ast.clone(),
        Ast::Sequence(parts) => Ast::Sequence(parts.iter().map(without_assertions).collect()),
        Ast::Choice(parts) => Ast::Choice(parts.iter().map(without_assertions).collect()),
        Ast::Repeat(body, count) | Ast::NonGreedy(body, count) => {
            Ast::Repeat(without_assertions(body).into(), *count)
        }
        Ast::Start | Ast::End | Ast::Look { .. } => Ast::Sequence(Vec::new()),
    }
}

fn whole_text(ast: Ast) -> Ast {
    let parts = if let Ast::Sequence(parts) = ast { parts } else { vec![ast] };
    let parts = parts.into_iter().filter(|part| *part != Ast::Sequence(Vec::new()));
    Ast::Sequence([Ast::Start].into_iter().chain(parts).chain([Ast::End]).collect())
}
