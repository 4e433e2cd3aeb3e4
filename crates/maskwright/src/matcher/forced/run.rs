//! Follows a machine for as long as only one byte can come.

use crate::error::Limit;
use crate::grammar::parser::{Parser, Scan, Thread};
use crate::json::automaton::{Automaton, Lexeme, State};
use crate::lexeme::ByteSet;
use crate::lexeme::PartialChar;
use crate::machine::Position;

/// Forced bytes, and the position after them.
pub struct Run {
    pub bytes: Vec<u8>,
    pub end: Position,
}

impl Run {
    pub fn new(start: &Position, longest: usize) -> Self {
        let mut run = Self { bytes: Vec::new(), end: start.clone() };
        while run.bytes.len() < longest
            && let Some((byte, next)) = only_byte(&run.end)
        {
            run.bytes.push(byte);
            run.end = next;
        }
        run
    }
}

/// The bytes that can come, each with the position after it. One that takes too much work to decide
/// has none, and ends a run, so that a run does not do that work at every byte.
pub fn next_bytes(position: &Position) -> impl Iterator<Item = (u8, Option<Position>)> {
    let candidates = match position {
        Position::Json(automaton, state) => in_json(state, automaton),
        Position::Grammar(parser, parse) => {
            let each = parse.threads.iter().map(|thread| in_thread(thread, parser));
            each.fold(ByteSet::default(), ByteSet::or)
        }
        _ => ByteSet::ALL,
    };
    (0..=u8::MAX).filter(move |&byte| candidates.has(byte)).filter_map(|byte| {
        match position.after(&[byte]) {
            Ok(next) => Some((byte, Some(next))),
            Err((_, refusal)) => (refusal == Limit::StepWork.into()).then_some((byte, None)),
        }
    })
}

fn only_byte(position: &Position) -> Option<(u8, Position)> {
    if position.can_stop() || may_take_whole_token(position) {
        return None;
    }
    let mut bytes = next_bytes(position);
    let (byte, next) = bytes.next()?;
    next.filter(|_| bytes.next().is_none()).map(|next| (byte, next))
}

fn may_take_whole_token(position: &Position) -> bool {
    let Position::Grammar(parser, parse) = position else {
        return false;
    };
    let sets = parse.sets_before(|follow| follow.has_token, parser);
    !parse.styled_tokens(parser).is_empty()
        || !sets.is_ok_and(|sets| sets.iter().all(|set| !set.core.first.has_token))
}

/// At least the bytes that can come. Most forced bytes are in words, where these are few.
fn in_thread(Thread { set, scan }: &Thread, parser: &Parser) -> ByteSet {
    let going_on = match scan {
        Scan::NotStarted => set.core.first.bytes,
        Scan::Words(range) => {
            parser.words.branches(*range, Some(&set.core.words)).map(|branch| branch.0).collect()
        }
        Scan::Json(id, state) => in_json(state, parser.json(*id)),
        Scan::Styled(id, ways) => ways.next_bytes(parser.styled(*id)),
        Scan::Pattern(..) => ByteSet::ALL,
    };
    scan.ended(&set.core, parser).map_or(going_on, |id| going_on.or(parser.follow(id).bytes))
}

fn in_json(state: &State, automaton: &Automaton) -> ByteSet {
    match &state.lexeme {
        Lexeme::String(reader, cursor) => {
            if !cursor.live_rules.is_empty() || cursor.partial != PartialChar::None {
                return ByteSet::ALL;
            }
            let branches = reader.branches(cursor.word_range(), automaton);
            branches.map(|branch| branch.0).chain(*b"\"\\").collect()
        }
        Lexeme::Constant { rest, .. } => rest.iter().copied().take(1).collect(),
        _ => b"\t\n\r \"+,-.0123456789:E[]efnt{}".iter().copied().collect(),
    }
}
