//! Translates styled arguments that are refused into the JSON that their writer meant.
//!
//! Up to the refusal, the schema has decided what each value is. From a little before it, the text is
//! read on with a schema that takes anything, and [`json`](super::json) then finds the keyword.
//!
//! ```text
//! <parameter=zip>0150</parameter><parameter=days>9</parameter>   -->   {"zip":"0150","days":9
//!                                                ^ refused
//! ```

use rpds::ListSync;
use smallvec::smallvec;

use super::replay::Start;
use crate::constraint::{Arguments, JsonOptions};
use crate::grammar::build::Rules;
use crate::grammar::expand::spellable;
use crate::grammar::parser::{Parse, Parser, Scan};
use crate::grammar::style::{Op, Stepper, Styled, Transcript, Way, Ways};
use crate::json::automaton::{Automaton, Context, Lexeme, State};
use crate::lexeme::{LookaheadSet, PartialChar};
use crate::output::explanation::diagnosis::Resources;
use crate::output::explanation::json;
use crate::output::explanation::output::{Output, Unit};
use crate::support::Fuel;

/// How many units before the refused one a reading may part from the schema's, and how many after it
/// are read. The former is more than any marker with its whitespace.
const LOOK_BACK: usize = 64;
const LOOK_AHEAD: usize = 1024;

/// How many units of what follows the arguments show that they have ended.
const END_PROOF: usize = 4;

/// What it costs in fuel to read a unit in all ways.
const UNIT_WORK: usize = 20;

/// Styled arguments that the text is in, or was in just before it was refused.
pub struct RefusedArguments<'a> {
    start: &'a Start,
    parser: &'a Parser,
    styled: &'a Styled,
    loose: &'a Styled,
    /// From the arguments' start on, with the index of the refused one.
    units: Vec<Unit>,
    refused: usize,
    /// The ways before each of the last few units, with its index.
    recent: Vec<(usize, Ways<Json<'a>>)>,
}

/// What a way has stood for.
#[derive(Clone)]
struct Json<'a> {
    /// The latest first.
    bytes: ListSync<u8>,
    /// The automaton that takes any value, and its state after those.
    loose: &'a Automaton,
    state: Option<State>,
}

/// A translation that gets past the refused unit.
struct Reading<'a> {
    json: Json<'a>,
    /// Whether it meets no later fault in the style's syntax.
    is_clean: bool,
}

impl Transcript for Json<'_> {
    fn push(&mut self, byte: u8, _: usize) {
        self.bytes.push_front_mut(byte);
        self.state.take_if(|state| !state.push(byte, &mut Context::new(self.loose)));
    }
}

impl Json<'_> {
    fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::from_iter(self.bytes.iter().copied());
        bytes.reverse();
        bytes
    }
}

/// The same style, for any value that it can write.
pub fn loose(styled: &Styled, arguments: &Arguments, resources: &mut Resources) -> Option<Styled> {
    let rules = &mut Rules::new(resources.limits, resources.languages, &mut resources.fuel);
    let spellable = spellable(arguments.style, &arguments.excludes, rules).ok()?;
    let automaton = rules.narrowed_automaton("true", &JsonOptions::spec(), &spellable).ok()?;
    Some(Styled { automaton, program: styled.program.clone(), gap: styled.gap.clone() })
}

impl<'a> RefusedArguments<'a> {
    /// `None` if the arguments that begin at `start` do not come near the refusal.
    pub fn new(
        start: &'a Start,
        parser: &'a Parser,
        loose: &'a Styled,
        output: &Output,
        resources: &mut Resources,
    ) -> Option<Self> {
        let (mut units, refused) = output.units_from(start.offset, resources.vocabulary);
        units.truncate(refused + LOOK_AHEAD);
        let styled = parser.styled(start.terminal);
        let json = Json {
            bytes: ListSync::default(),
            loose: &loose.automaton,
            state: Some(State::start()),
        };
        let (mut ways, mut recent) = (styled.start(json), Vec::new());
        for (index, unit) in units[..refused].iter().map(Some).chain([None]).enumerate() {
            resources.fuel.spend(UNIT_WORK).ok()?;
            recent.extend((index + LOOK_BACK >= refused).then(|| (index, ways.clone())));
            if unit.is_some_and(|&unit| !push(&mut ways, unit, styled)) {
                break;
            }
        }
        (!recent.is_empty()).then_some(Self {
            start,
            parser,
            styled,
            loose,
            units,
            refused,
            recent,
        })
    }

    /// If the refusal is within an array or an object that is written as JSON, the JSON before it.
    pub fn before_inner_json(&self) -> Option<Vec<u8>> {
        let way = self.alive().iter().find(|way| way.is_inside_json(&self.styled.program))?;
        Some(way.transcript.bytes())
    }

    /// The JSON that was meant. `None` if the text has left the style's syntax.
    pub fn meant(&self, fuel: &mut Fuel) -> Option<Vec<u8>> {
        let (&unit, program) = (self.units.get(self.refused)?, &*self.styled.program);
        let is_in_gap = self.alive().iter().any(|way| matches!(program.op(way.op), Op::Gap(_)));
        if is_in_gap && matches!(unit, Unit::Byte(byte) if byte.is_ascii_whitespace()) {
            return None;
        }
        let mut unclean = None;
        for (index, ways) in self.recent.iter().rev() {
            // Where the schema allows a string, `7` is one.
            let mut allowed = ways.clone();
            allowed.expand(LookaheadSet::ANY, &mut Stepper::new(self.styled, 0));
            for ways in [&allowed, ways] {
                match self.read_on(*index, ways, fuel) {
                    Some(Reading { json, is_clean: true }) => return Some(json.bytes()),
                    reading => unclean = unclean.or(reading.map(|it| it.json)),
                }
            }
        }
        let mut alive = Ways(self.alive().into());
        alive.expand(LookaheadSet::ANY, &mut Stepper::new(self.styled, 0));
        unclean.or_else(|| self.with_refused(&alive.0, self.refused)).map(|json| json.bytes())
    }

    /// The pointer of the part that is being written, unless the arguments may end here.
    pub fn pointer(&self) -> Option<String> {
        let (way, (_, ways)) = (self.alive().first()?, self.recent.last()?);
        let mut json = way.transcript.bytes();
        // Only what follows a number shows that it is over.
        json.extend((!matches!(self.styled.program.op(way.op), Op::Json(..))).then_some(b' '));
        (!ways.can_end(self.styled)).then(|| json::pointer_at_end(&json))
    }

    /// The ways just before the refused unit.
    fn alive(&self) -> &[Way<Json<'a>>] {
        self.recent.last().filter(|(index, _)| *index == self.refused).map_or(&[], |it| &it.1.0)
    }

    /// Goes on loosely from the `ways` before the unit `from`.
    fn read_on(&self, from: usize, ways: &Ways<Json<'a>>, fuel: &mut Fuel) -> Option<Reading<'a>> {
        let (loose, program) = (self.loose, &*self.loose.program);
        let is_in_text = |way: &Way<Json>| matches!(program.op(way.op), Op::Text(_));
        // A marker that has plainly begun is misspelt, and not the text of a string.
        let is_in_marker = |way: &Way<Json>| {
            matches!(program.op(way.op), Op::Marker(_) | Op::Name(_)) && way.progress > 1
        };
        let may_be_text = !self.alive().is_empty() && !self.alive().iter().any(is_in_marker);
        let mut ways = Ways(ways.0.iter().filter_map(loosened).collect());
        let mut first_op = None;
        for (index, &unit) in self.units.iter().enumerate().skip(from) {
            fuel.spend(UNIT_WORK).ok()?;
            if ways.may_end(loose)
                && let Some(done) = ways.finish(&mut Stepper::new(loose, 0))
                && self.is_followed_from(index)
            {
                return Some(Reading { json: done.transcript, is_clean: true });
            }
            ways.0.retain(|way| index != self.refused || may_be_text || !is_in_text(way));
            let before = ways.clone();
            if !push(&mut ways, unit, loose) {
                let last = before.0.first().filter(|_| index > self.refused)?;
                // The start of a marker does not show that the marker was meant.
                if Some(last.op) == first_op && matches!(program.op(last.op), Op::Marker(_)) {
                    return None;
                }
                let json = self.with_refused(&before.0, index).unwrap_or(last.transcript.clone());
                return Some(Reading { json, is_clean: false });
            }
            if index == self.refused {
                ways.0.retain(|way| may_be_text || !is_in_text(way));
                first_op = ways.0.first().map(|way| way.op);
            }
        }
        Some(Reading { json: ways.0.first()?.transcript.clone(), is_clean: true })
    }

    /// Whether the constraint takes the units from `index` on, past the refused one, after the arguments.
    fn is_followed_from(&self, index: usize) -> bool {
        let parser = self.parser;
        let Ok(next) = parser.set_after(&[(&self.start.set, self.start.terminal)]) else {
            return false;
        };
        let parse = Parse { threads: smallvec![Scan::NotStarted.began_in(&next.set)] };
        let count = if index <= self.refused { self.refused + 1 - index } else { END_PROOF };
        let step = |parse: Parse, unit: &Unit| match *unit {
            Unit::Byte(byte) => parse.after(&[byte], parser).ok(),
            Unit::Token(token) => parse.after_token(token, None, false, parser).ok(),
        };
        self.units[index..].iter().take(count).try_fold(parse, step).is_some()
    }

    /// The JSON of a key or a string that no schema could take the unit `index` in: closed if the unit
    /// starts its marker, and otherwise with that character.
    fn with_refused(&self, ways: &[Way<Json<'a>>], index: usize) -> Option<Json<'a>> {
        let program = &*self.styled.program;
        let (way, text) = ways.iter().find_map(|way| match program.op(way.op) {
            Op::Text(text) if !is_in_char(way) => Some((way, text)),
            _ => None,
        })?;
        let mut json = way.transcript.clone();
        if program.first(text.next).meets(self.units[index].lookahead()) {
            json.end_string(0);
        } else {
            let bytes = Vec::from_iter(self.units[index..].iter().take(4).map_while(Unit::byte));
            json.push_char(bytes.utf8_chunks().next()?.valid().chars().next()?, 0);
        }
        Some(json)
    }
}

/// The same way, for any value.
fn loosened<'a>(way: &Way<Json<'a>>) -> Option<Way<Json<'a>>> {
    let state = way.transcript.state.clone().filter(|_| !is_in_char(way))?;
    Some(Way { state, ..way.clone() })
}

/// Whether it has read a part of a character, which its transcript may lack.
fn is_in_char(way: &Way<Json>) -> bool {
    matches!(&way.state.lexeme, Lexeme::String(_, cursor) if cursor.partial != PartialChar::None)
}

fn push(ways: &mut Ways<Json>, unit: Unit, styled: &Styled) -> bool {
    let stepper = &mut Stepper::new(styled, 1);
    match unit {
        Unit::Byte(byte) => ways.push(byte, stepper),
        Unit::Token(token) => ways.push_token(token, stepper),
    }
}
