//! A regex in Python's dialect that a whole text must match, as under `re.fullmatch`.

use super::language::Language;
use super::parser::{Dialect, Digits, Offsets, ParseError, Parser};
use super::pattern::{Expr, Side, Tables};
use super::repeats::loosen;
use crate::support::{Fuel, OutOfFuel};

pub struct Regex {
    /// An empty sequence stands for each anchor that always holds.
    pub expr: Expr,
    pub tables: Tables,
    pub offsets: Offsets,
    /// Whether any anchor or lookaround is left.
    pub has_assertions: bool,
}

impl Regex {
    /// The flags are letters among `imsux`.
    pub fn parse(
        source: &str,
        flags: &str,
        digits: Digits,
        fuel: &mut Fuel,
    ) -> Result<Self, ParseError> {
        let mut read = |may_end_in_newline| {
            let mut tables = Tables::new();
            let mut parser = Parser::new(source, Dialect::Python(digits), &mut tables, fuel);
            parser.may_end_in_newline = may_end_in_newline;
            let (mut expr, offsets) = parser.whole(flags)?;
            let has_assertions = drop_edge_anchors(&mut expr, true, true);
            Ok(Self { expr, tables, offsets, has_assertions })
        };
        let regex = read(true)?;
        // Where `$` can only be the very end, `(?=.{1,253}$)` becomes a length and is not unrolled.
        if regex.has_assertions && source.contains('$') && !regex.takes_newline(&regex.expr) {
            return read(false);
        }
        Ok(regex)
    }

    pub fn into_language(mut self, fuel: &mut Fuel) -> Result<Language, OutOfFuel> {
        let mut parts = match self.expr {
            Expr::Sequence(parts) => parts,
            part => vec![part],
        };
        parts.retain(|part| !matches!(part, Expr::Sequence(_)));
        parts.insert(0, Expr::Start);
        parts.push(Expr::End);
        let mut expr = Expr::Sequence(parts);
        let length = loosen(&mut expr, &mut self.tables);
        Language::of_expr(&expr, &self.tables, length, fuel)
    }

    /// The offset of a lookaround that may depend on text around the match.
    pub fn lookaround_past_the_edge(&self) -> Option<usize> {
        [Side::Behind, Side::Ahead]
            .into_iter()
            .find_map(|side| self.room(&self.expr, side, 0).err())
    }

    /// The fewest characters between the match's edge on this `side` and the far end of `expr`, if
    /// there are `room` before its near end. The error is a lookaround that may need more.
    fn room(&self, expr: &Expr, side: Side, room: u64) -> Result<u64, usize> {
        let past = |room, part| self.room(part, side, room);
        match expr {
            Expr::Set(_) => Ok(room.saturating_add(1)),
            Expr::Sequence(parts) if side == Side::Behind => parts.iter().try_fold(room, past),
            Expr::Sequence(parts) => parts.iter().try_rfold(room, past),
            Expr::Either(choices) => choices
                .iter()
                .try_fold(u64::MAX, |least, choice| Ok(past(room, choice)?.min(least))),
            Expr::Repeat(body, count) => {
                Ok((past(room, body)? - room).saturating_mul(count.min).saturating_add(room))
            }
            Expr::Look { side: facing, body, .. }
                if *facing == side
                    && let Some(&offset) = self.offsets.lookarounds.get(body)
                    && reach(&self.tables.bodies[*body as usize].1).is_none_or(|r| r > room) =>
            {
                Err(offset)
            }
            _ => Ok(room),
        }
    }

    fn takes_newline(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Set(set) => self.tables.sets[*set as usize].contains('\n'.into()),
            Expr::Sequence(parts) | Expr::Either(parts) => {
                parts.iter().any(|part| self.takes_newline(part))
            }
            Expr::Repeat(body, _) => self.takes_newline(body),
            _ => false,
        }
    }
}

/// Empties each anchor at its own edge of the text, and says whether any assertion is left.
fn drop_edge_anchors(expr: &mut Expr, is_first: bool, is_last: bool) -> bool {
    let holds = |anchor: &Expr| match anchor {
        Expr::Start => is_first,
        Expr::End => is_last,
        _ => false,
    };
    let anchor = match &*expr {
        // `$`, and `^` under the flag `m`.
        Expr::Either(choices) if let [anchor, Expr::Look { .. }] = &choices[..] => anchor,
        anchor => anchor,
    };
    if holds(anchor) {
        *expr = Expr::Sequence(Vec::new());
    }
    let mut is_any_left = false;
    match expr {
        Expr::Set(_) | Expr::Automaton(..) => {}
        Expr::Sequence(parts) => {
            let count = parts.len();
            for (index, part) in parts.iter_mut().enumerate() {
                is_any_left |=
                    drop_edge_anchors(part, is_first && index == 0, is_last && index + 1 == count);
            }
        }
        Expr::Either(choices) => {
            for choice in choices {
                is_any_left |= drop_edge_anchors(choice, is_first, is_last);
            }
        }
        Expr::Repeat(body, count) => {
            let is_single = count.max <= 1;
            is_any_left = drop_edge_anchors(body, is_first && is_single, is_last && is_single);
        }
        Expr::Start | Expr::End | Expr::Look { .. } => is_any_left = true,
    }
    is_any_left
}

/// The most characters that a lookaround's body reads. `None` if it has assertions of its own.
fn reach(body: &Expr) -> Option<u64> {
    match body {
        Expr::Set(_) => Some(1),
        Expr::Sequence(parts) => {
            parts.iter().try_fold(0, |sum, part| reach(part)?.checked_add(sum))
        }
        Expr::Either(choices) => {
            choices.iter().try_fold(0, |most, one| Some(reach(one)?.max(most)))
        }
        Expr::Repeat(body, count) => reach(body)?.checked_mul(count.max).filter(|&r| r < u64::MAX),
        Expr::Automaton(..) | Expr::Start | Expr::End | Expr::Look { .. } => None,
    }
}
