//! The key under which a parse's mask is memoised: as much of its threads as one token can tell apart.
//!
//! Most of a styled value is strings and long markers, which no token gets past. Such a way's key
//! has nothing of its schema or its set, so all the tools of a grammar share its mask. Between two
//! arguments, it has only what may come next: another, or their end.
//!
//! ```text
//! f: <arg_key>a</arg_key><arg_value>x   and   g: <arg_key>b</arg_key><arg_value>yz   ->   one key
//! ```

use std::sync::Arc;

use crate::grammar::parser::{EarleySet, Parse, Parser, PatternCursor, Scan, TerminalId, Thread};
use crate::grammar::style::{Op, Styled, Unit, Way};
use crate::json::automaton::{
    Automaton, Context, Expect, Lexeme, State, StringCursor, TokenBounds, distances, push_wide,
};
use crate::lexeme::{ByteSet, EndChars};
use crate::mask::memo::KeyKind;
use crate::mask::tables::LONGEST_PATH;
use crate::mask::{MaskScratch, Masker};

/// The first word of a thread's key, or of a way's. The bits above its lowest eight are a count.
enum Tag {
    NotStarted,
    Words,
    Pattern,
    PatternNearCap,
    Json,
    Styled,
    Way,
    SealedWay,
    BetweenArguments,
}

impl Masker {
    /// The key, if the parse has one.
    #[inline]
    pub fn key_of_parse<'s>(
        &self,
        parser: &Parser,
        parse: &Parse,
        MaskScratch { key, .. }: &'s mut MaskScratch,
    ) -> Option<&'s [u32]> {
        KeyKind::Parse.start(key);
        parse.threads.iter().all(|it| self.write_thread_key(it, parser, key)).then_some(key)
    }

    /// Appends a thread's key. Returns `false` if it has none.
    #[inline]
    fn write_thread_key(&self, thread: &Thread, parser: &Parser, key: &mut Vec<u32>) -> bool {
        match &thread.scan {
            Scan::NotStarted => key.push(Tag::NotStarted as u32),
            Scan::Words(range) => key.extend([Tag::Words as u32, range.start, range.matched]),
            Scan::Pattern(id, PatternCursor { state, partial, written, tokens_left, .. }) => {
                let (rule, follow) = (parser.pattern(*id).0, parser.follow(*id));
                let (length, is_stepped) =
                    (rule.length(), tokens_left.is_some() || rule.dfa().is_sparse());
                let can_leave = follow.bytes != ByteSet::default() || follow.has_token;
                let horizon = if can_leave || is_stepped { LONGEST_PATH as u64 + 1 } else { 0 };
                let tag = if tokens_left.is_some() { Tag::PatternNearCap } else { Tag::Pattern };
                key.extend([tag as u32, id.0, state.0, distances(length, *written, horizon)]);
                push_wide(key, partial.code());
                key.extend(tokens_left);
            }
            Scan::Json(id, state) => {
                let (automaton, start) = (parser.json(*id), key.len());
                key.extend([Tag::Json as u32, id.0]);
                let may_leave =
                    state.is_outside() || self.value_exits(state, 0, automaton).is_some();
                if may_leave && !write_json_key(state, &self.tables.token_bounds, automaton, key) {
                    return false;
                }
                count_words(key, start);
            }
            Scan::Styled(id, ways) => {
                key.push(Tag::Styled as u32 | (ways.0.len() as u32) << 8);
                return ways
                    .0
                    .iter()
                    .all(|way| self.write_way_key(way, *id, &thread.set, parser, key));
            }
        }
        push_wide(key, thread.set.number);
        true
    }

    #[inline]
    fn write_way_key(
        &self,
        way: &Way,
        id: TerminalId,
        set: &Arc<EarleySet>,
        parser: &Parser,
        key: &mut Vec<u32>,
    ) -> bool {
        let styled @ Styled { automaton, program, .. } = parser.styled(id);
        let (start, state) = (key.len(), &way.state);
        key.extend([0, way.op.0, way.progress]);
        push_wide(key, Arc::as_ptr(program).addr() as u64);
        key[start] = if self.is_sealed(way, styled) {
            if let (Op::Text(_), Lexeme::String(_, cursor)) = (program.op(way.op), &state.lexeme) {
                write_rules_key(cursor, automaton, key);
            }
            Tag::SealedWay
        } else if let Some(options) = between_arguments(way, styled)
            && let Ok(next) = parser.set_after(&[(set, id)])
        {
            key.extend(options.map(u32::from));
            push_wide(key, next.set.number);
            Tag::BetweenArguments
        } else {
            key.push(id.0);
            push_wide(key, set.number);
            let mut bounds = self.tables.styled_bounds;
            if program.has_sealed_keys && !way.is_inside_json(program) {
                bounds.first_chars = EndChars::default();
            }
            let matters = !way.is_inside_json(program)
                || self.value_exits(state, way.progress - 1, automaton).is_some();
            if matters && !write_json_key(state, &bounds, automaton, key) {
                return false;
            }
            Tag::Way
        } as u32;
        count_words(key, start);
        true
    }

    /// Whether no token gets past the marker that the way is in, or the one that ends its string. In
    /// a string, only the rules may bear on the mask.
    #[inline]
    pub fn is_sealed(&self, way: &Way, styled: &Styled) -> bool {
        match (styled.program.op(way.op), &way.state.lexeme) {
            (Op::Marker(marker), _) => {
                let tries = &self.tables.tries;
                let mut units = marker.units[way.progress as usize..].iter();
                let end = units.try_fold(self.tables.raw_root, |node, unit| match unit {
                    Unit::Byte(byte) => tries.child(tries.node(node), *byte),
                    Unit::Token(_) => None,
                });
                end.is_none_or(|node| tries.node(node).height == 0)
            }
            (Op::Text(text), Lexeme::String(reader, cursor)) if text.is_sealed => {
                let listed = reader.listed_strings(cursor, EndChars::ANY, &styled.automaton);
                !listed.words && !listed.excluded && !reader.depends_on_earlier()
            }
            _ => false,
        }
    }
}

/// Whether the thread's key has all that any token's verdict depends on. For a pattern or inside JSON,
/// some of that is applied after the memo.
#[inline]
pub fn is_whole(thread: &Thread, parser: &Parser) -> bool {
    matches!(&thread.scan, Scan::Styled(id, ways)
        if !ways.0.iter().any(|way| way.is_inside_json(&parser.styled(*id).program)))
}

/// Whether another argument may come and whether none need, if the way is in no argument and no token
/// reaches into one.
#[inline]
fn between_arguments(way: &Way, Styled { automaton, program, .. }: &Styled) -> Option<[bool; 2]> {
    let is_outermost = way.state.frame.as_ref().is_some_and(|it| it.is_object && it.depth == 1);
    let another = match way.state.lexeme {
        _ if !is_outermost || !program.has_sealed_keys => return None,
        Lexeme::Gap { expect: Expect::KeyOrClose, .. } => b'"',
        Lexeme::Gap { expect: Expect::CommaOrClose, .. } => b',',
        _ => return None,
    };
    let mut cx = Context::bounded(automaton, 0);
    cx.obeys_layout = false;
    let options = [another, b'}'].map(|byte| way.state.step(byte, &mut cx).is_some());
    cx.limit.is_none().then_some(options)
}

/// A string's rules by what they are, and not by their numbers in one automaton.
#[inline]
fn write_rules_key(cursor: &StringCursor, automaton: &Automaton, key: &mut Vec<u32>) {
    push_wide(key, cursor.partial.code());
    for live in &cursor.live_rules {
        let rule = &automaton.string(live.rule).language;
        push_wide(key, Arc::as_ptr(rule.dfa()).addr() as u64);
        key.extend([
            live.state.0,
            distances(rule.length(), cursor.written, LONGEST_PATH as u64 + 1),
        ]);
    }
}

/// Writes into the tag at `start` how many words there are from there on.
#[inline]
fn count_words(key: &mut [u32], start: usize) {
    key[start] |= ((key.len() - start) as u32) << 8;
}

#[inline]
fn write_json_key(
    state: &State,
    bounds: &TokenBounds,
    automaton: &Automaton,
    key: &mut Vec<u32>,
) -> bool {
    let layout = state.layout_position(automaton);
    key.push(layout.map_or(state.whitespace_left(automaton), |gap| gap.whitespace));
    state.write_memo_key(bounds, automaton, key)
}
