//! A bound on what the [writer](super::writer) needs after any one token, from the stack alone.
//!
//! ```text
//! {"a": ["x         to close both containers, with the "b" that is required       6 tokens
//!                   a token may end `"x"` and begin another item                  9
//!                   or close the array, and begin the optional "c"               12
//! ```

mod keys;
mod level;

use smallvec::SmallVec;

use super::container::Container;
use super::costs::Costs;
use crate::budget::sum;
use crate::budget::text::{REST_OF_PAIR, REST_OF_UTF8};
use crate::constraint::Whitespace;
use crate::json::automaton::{
    Alternative, Automaton, Expect, Frame, Lexeme, Outlook, State, StringCursor, StringReader,
};
use crate::lexeme::PartialChar;
use crate::mask::Reach;

/// Works out the bounds within one automaton.
#[derive(Clone, Copy)]
pub struct Gauge<'a> {
    pub automaton: &'a Automaton,
    pub costs: &'a Costs,
}

/// How far the tokens that a ceiling is for can take a state.
#[derive(Clone, Copy, PartialEq)]
pub enum Stride {
    /// They leave it as it is, as within a style's marker.
    None,
    /// They are [plain](Reach::plain_tokens).
    Plain,
    /// They have no quote.
    Unquoted,
    /// They stay in a style's text, which has no escapes.
    InRawText,
    Any,
}

impl Gauge<'_> {
    pub fn ceiling(self, state: &State, stride: Stride, reach: &Reach) -> u64 {
        let (frame, is_in_string) =
            (state.frame.as_deref(), matches!(state.lexeme, Lexeme::String(..)));
        let stride = if stride == Stride::Unquoted && !is_in_string { Stride::Any } else { stride };
        let Outlook { rest, peak } = frame.map_or_else(Outlook::default, |it| self.outlook(it));
        let tokens = match (&state.lexeme, frame) {
            (Lexeme::String(reader, cursor), Some(frame)) if reader.is_key => {
                self.at_key(frame, Some((reader, cursor)), stride)
            }
            (Lexeme::String(reader, cursor), _) => {
                sum([rest, self.in_string(reader, cursor, stride)])
            }
            (Lexeme::Number(number), _)
                if stride == Stride::None
                    && number
                        .each(self.automaton)
                        .any(|(rule, taken)| rule.accepts(&number.numeral, taken)) =>
            {
                rest
            }
            (Lexeme::Number(number), _) => {
                let each = number.rules.iter().map(|rule| self.costs.numbers[rule.index()]);
                sum([rest, each.fold(0, u64::max)])
            }
            (Lexeme::Constant { rest: letters, .. }, _) => sum([rest, letters.len() as u64]),
            (Lexeme::Gap { expect: Expect::Value, .. }, None) => {
                self.costs.of(self.automaton.root).most
            }
            (Lexeme::Gap { expect: Expect::Key | Expect::KeyOrClose, .. }, Some(frame)) => {
                self.at_key(frame, None, stride)
            }
            (Lexeme::Gap { expect: Expect::Colon | Expect::Value, .. }, Some(frame))
                if frame.is_object =>
            {
                let each =
                    frame.alternatives.iter().flat_map(|it| frame.choices(it, self.automaton));
                let value = each.map(|choice| self.costs.of(choice.node).most).fold(0, u64::max);
                sum([rest, self.costs.marks.after_key, value])
            }
            // An array's outlook is from within an item.
            (&Lexeme::Gap { expect, .. }, Some(frame)) if !frame.is_object => {
                let can_close =
                    |it: &Alternative| self.automaton.array(it.rule).can_close(&it.registers);
                if expect == Expect::CommaOrClose && frame.alternatives.iter().all(can_close) {
                    rest
                } else {
                    peak
                }
            }
            (Lexeme::Gap { .. }, _) => rest,
        };
        // Each earlier item that is still the same as this one may cost it one more child.
        let rivals = frame.map_or(0, |frame| frame.twins(self.automaton).len() as u64);
        let tokens = tokens.max(if stride == Stride::Any { peak } else { 0 });
        let tokens = sum([tokens, self.deviations(rivals), self.costs.marks.when_split]);
        self.indented(tokens, state.depth(), reach)
    }

    /// The most tokens of the root's shortest value.
    pub fn whole_value(self, reach: &Reach) -> u64 {
        self.indented(
            sum([self.costs.of(self.automaton.root).whole, self.costs.marks.when_split]),
            0,
            reach,
        )
    }

    /// A deep indent takes several tokens.
    #[inline]
    fn indented(self, tokens: u64, depth: u32, reach: &Reach) -> u64 {
        let Whitespace::Indent(indent @ 1..) = self.automaton.whitespace else { return tokens };
        let depth = u64::from(depth) + reach.opens + self.costs.tallest;
        tokens.saturating_mul((depth * u64::from(indent)).div_ceil(reach.spaces.max(1)).max(1))
    }

    /// Each frame's is worked out once, the outermost first.
    #[inline]
    fn outlook(self, frame: &Frame) -> Outlook {
        frame.outlook.get().copied().unwrap_or_else(|| {
            let new = frame.outwards().take_while(|frame| frame.outlook.get().is_none());
            let new = SmallVec::<[_; 4]>::from_iter(new).into_iter().rev();
            new.map(|it| *it.outlook.get_or_init(|| self.find_outlook(it)))
                .last()
                .unwrap_or_default()
        })
    }

    fn find_outlook(self, frame: &Frame) -> Outlook {
        let outer = frame.parent.as_deref().map_or_else(Outlook::default, |it| self.outlook(it));
        let mut own = Outlook::default();
        for alternative in frame.alternatives.iter() {
            let container = Container::new(frame.is_object, alternative.rule);
            let level = self.level(container, &alternative.registers, frame.earlier.len() as u64);
            let rest = sum([level.children(container, 1), level.marks.close, outer.rest]);
            let beyond = if level.may_close(container, 0) { outer.peak } else { 0 };
            own.rest = own.rest.max(rest);
            own.peak = own.peak.max(level.after_comma(container, rest)).max(beyond);
        }
        own
    }

    /// Up to the closing quote of a value.
    fn in_string(self, reader: &StringReader, cursor: &StringCursor, stride: Stride) -> u64 {
        let (Self { automaton, costs }, matched) = (self, cursor.matched as usize);
        let of_words = reader.allowed_indices(cursor).map(|index| {
            costs.rest_of_word(reader, index, matched, automaton)
                + stride.of_char(costs.rest_of_char)
        });
        let of_rules = cursor.live_rules.iter().map(|live| {
            let rule = &costs.strings[live.rule.index()];
            let spare = rule.to_differ(cursor.words.len() as u64);
            sum([rule.most(live.state, cursor.written), spare, stride.of_char(rule.rest_of_char())])
        });
        sum([
            of_words.chain(of_rules).fold(0, u64::max),
            rest_of_char(Some(cursor), stride),
            u64::from(stride != Stride::InRawText),
        ])
    }
}

impl Stride {
    /// What it may leave of a character, of which any token leaves at most `rest`.
    fn of_char(self, rest: u64) -> u64 {
        match self {
            Self::None | Self::Plain => 0,
            Self::InRawText => rest.min(REST_OF_UTF8),
            Self::Unquoted | Self::Any => rest,
        }
    }
}

/// What a character that has begun may need, beyond what the stride leaves of one.
fn rest_of_char(cursor: Option<&StringCursor>, stride: Stride) -> u64 {
    match cursor.map(|cursor| cursor.partial) {
        None | Some(PartialChar::None) => 0,
        Some(PartialChar::Utf8 { .. }) => REST_OF_UTF8 - stride.of_char(REST_OF_UTF8),
        Some(_) => REST_OF_PAIR,
    }
}
