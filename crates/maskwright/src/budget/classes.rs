//! The positions that one token can reach, in classes that end alike. Each class has its completion
//! written once, and each step from it is taken once.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::json::REST_OF_CHAR;
use super::{CompletionBounds, CompletionFinder, Suffix};
use crate::error::Refusal;
use crate::grammar::parser::{Parse, Predictions, Scan, TerminalId, Thread};
use crate::json::automaton::{Automaton, Lexeme, State};
use crate::machine::Position;
use crate::mask::TrieNode;
use crate::support::Bits;

/// The cost of a position for which no completion was found.
pub const NONE: u64 = u64::MAX;

const THREAD_WORK: u64 = 40;
const CLASS_WORK: u64 = 50;

pub type ClassId = u32;

/// What like positions share.
pub type ClassKey = Vec<u64>;

pub struct Classes<'a, 'f> {
    pub finder: &'f mut CompletionFinder<'a>,
    classes: Vec<Class>,
    shared: FxHashMap<ClassKey, ClassId>,
    /// The ends of terminals whose next set is paid for. The parse keeps their sets' numbers alive.
    paid: FxHashMap<Vec<(u64, TerminalId)>, Parse>,
    predictions: Predictions,
}

pub struct Class {
    pub position: Position,
    /// The tokens of its completion.
    pub cost: u64,
    /// Present if the class is just this one position.
    pub apart: Option<Apart>,
    /// Where its completions had to differ from earlier keys or items: their text, split at each quote
    /// and sorted.
    compared: Vec<Vec<u8>>,
    ceiling: Ceiling,
    /// The ASCII bytes that are known to lead to no other class, and whether the same holds for all
    /// other characters.
    stays: (u128, bool),
    /// By byte, as far as they are known. A byte that cannot come has `Some(None)`.
    targets: Vec<Option<Option<ClassId>>>,
}

/// What sets a position apart from all others.
#[derive(Default)]
pub struct Apart {
    /// The class that it goes on like, after any byte but the watched ones.
    like: Option<ClassId>,
    watched: Bits,
    /// The [texts](State::kept_text) for which that class has a stand-in.
    pub texts: Vec<Vec<u8>>,
    /// The bytes with which those may end.
    pub ends: Bits,
}

/// A bound on the cost after any text that stays in the lexeme.
#[derive(Clone, Copy)]
enum Ceiling {
    None,
    InString(u64),
    InNumber(u64),
}

impl<'a, 'f> Classes<'a, 'f> {
    pub fn new(finder: &'f mut CompletionFinder<'a>) -> Self {
        let (classes, shared, paid, predictions) = Default::default();
        Self { finder, classes, shared, paid, predictions }
    }

    /// The class of a position whose text is its own.
    pub fn of(&mut self, position: Position) -> ClassId {
        self.classify(position, false)
    }

    #[inline]
    pub fn after(&mut self, from: ClassId, byte: u8) -> Option<ClassId> {
        self[from].known_target(byte).unwrap_or_else(|| self.find_target(from, byte))
    }

    #[cold]
    fn find_target(&mut self, from: ClassId, byte: u8) -> Option<ClassId> {
        // A shared class has a stand-in for a kept text, up to where that may end.
        let Class { apart, position, .. } = &self[from];
        let has_stand_in = apart.is_none()
            && json_states(position).any(|(_, state)| state.keeps_text())
            && !ends_of_text(position).contains(byte.into());
        let target = self.step(from, byte).map(|next| self.classify(next, has_stand_in));
        let Class { position, targets, stays, .. } = &mut self.classes[from as usize];
        let more = (usize::from(byte) + 1).saturating_sub(targets.len());
        targets.resize(targets.len() + more, None);
        self.finder.spend(more as u64);
        targets[usize::from(byte)] = Some(target);
        if byte.is_ascii() && target.is_none_or(|target| target == from) {
            stays.0 |= 1 << byte;
            stays.1 = stays.1 || target.is_some() && takes_any_char(position);
        }
        target
    }

    /// Once the work is spent no step succeeds.
    fn step(&mut self, from: ClassId, byte: u8) -> Option<Position> {
        let (finder, position) = (&mut *self.finder, &self.classes[from as usize].position);
        finder.spend(match position {
            Position::Anywhere | Position::First(_) | Position::PastLimit(_) => 0,
            Position::Json(_, state) if !state.may_take(byte) => return None,
            Position::Json(_, state) => state.work_of_a_step() as u64,
            Position::Grammar(_, parse) => THREAD_WORK * parse.threads.len() as u64,
        });
        if finder.is_spent() {
            return None;
        }
        if let Position::Grammar(parser, parse) = position
            && let ended @ [_, ..] = &parse.ends_before(|next| next.bytes.has(byte), parser)[..]
        {
            let key = ended.iter().map(|&(set, terminal)| (set.number, terminal)).collect();
            self.paid.entry(key).or_insert_with(|| {
                finder.spend(self.predictions.work_of(&parser.set_after(ended), parser) as u64);
                parse.clone()
            });
        }
        match (position, position.after(&[byte])) {
            // A grammar's mask may have such a token, and no completion fits after it.
            (Position::Grammar(..) | Position::PastLimit(_), Err((_, Refusal::Limit(limit)))) => {
                Some(Position::PastLimit(limit))
            }
            (_, next) => next.ok(),
        }
    }

    fn classify(&mut self, position: Position, has_stand_in: bool) -> ClassId {
        let Some((key, like)) = likeness(&position) else {
            return self.add(position, Some(Apart::default()));
        };
        let like = self.shared.get(&key).copied().unwrap_or_else(|| {
            let class = self.add(like, None);
            self.shared.insert(key, class);
            class
        });
        if !stands_apart(&position, has_stand_in) {
            return like;
        }
        let ends = ends_of_text(&position);
        let mut apart = Apart { like: Some(like), watched: ends.clone(), ends, texts: Vec::new() };
        for (automaton, state) in json_states(&position) {
            apart.watched.union_with(&state.watched_bytes(automaton));
            apart.texts.extend(state.kept_text());
        }
        self.finder.spend(apart.texts.iter().map(|text| text.len() as u64 / 4).sum());
        self.add(position, Some(apart))
    }

    fn add(&mut self, position: Position, apart: Option<Apart>) -> ClassId {
        self.finder.spend(CLASS_WORK);
        let suffixes = self.finder.suffixes(&position);
        let particular = suffixes.iter().map(Suffix::compared).filter(|json| !json.is_empty());
        let pieces = particular.flat_map(|json| json.split(|&byte| byte == b'"'));
        let mut compared = Vec::from_iter(pieces.map(Vec::from));
        compared.sort_unstable();
        self.finder.spend(8 * compared.len() as u64);
        let ceiling = match &suffixes[..] {
            [only] if apart.as_ref().is_none_or(|apart| apart.texts.is_empty()) => {
                self.ceiling(&position, only).unwrap_or(Ceiling::None)
            }
            _ => Ceiling::None,
        };
        let cost =
            self.finder.shortest(suffixes).map_or(NONE, |completion| completion.len() as u64);
        let (stays, targets) = Default::default();
        self.classes.push(Class { position, cost, apart, compared, ceiling, stays, targets });
        self.classes.len() as ClassId - 1
    }

    fn ceiling(&mut self, position: &Position, suffix: &Suffix) -> Option<Ceiling> {
        let (automaton, costs, state) = match (self.finder.bounds, position) {
            (CompletionBounds::Json(costs, _), Position::Json(automaton, state)) => {
                (&***automaton, costs, state)
            }
            (CompletionBounds::Grammar(costs, _), Position::Grammar(parser, parse)) => {
                let [Thread { scan: Scan::Json(id, state), .. }] = &parse.threads[..] else {
                    return None;
                };
                (parser.json(*id), costs.json(*id), &**state)
            }
            _ => return None,
        };
        let rest = state.longest_rest_of_lexeme(automaton, costs)?;
        let tail = self.finder.shortest([suffix.after_lexeme()])?;
        let most = rest.saturating_add(tail.len() as u64);
        Some(match state.lexeme {
            Lexeme::Number(_) => Ceiling::InNumber(most),
            _ => Ceiling::InString(most),
        })
    }
}

impl Index<ClassId> for Classes<'_, '_> {
    type Output = Class;

    #[inline]
    fn index(&self, id: ClassId) -> &Class {
        &self.classes[id as usize]
    }
}

impl Class {
    #[inline]
    pub fn known_target(&self, byte: u8) -> Option<Option<ClassId>> {
        *self.targets.get(usize::from(byte))?
    }

    /// Whether no text of these ASCII bytes, and perhaps of other characters, leads to another class.
    #[inline]
    pub fn stays_on(&self, (ascii, has_others): (u128, bool)) -> bool {
        ascii & !self.stays.0 == 0 && (self.stays.1 || !has_others)
    }

    /// A shared class that ends the same after `byte`, but for its stand-in.
    #[inline]
    pub fn like_after(&self, byte: u8) -> Option<ClassId> {
        self.apart.as_ref().filter(|apart| !apart.watched.contains(byte.into()))?.like
    }

    /// Whether its completions may write a string that starts with `text`, and compare it with others.
    #[inline]
    pub fn compares(&self, text: impl Iterator<Item = u8> + Clone) -> bool {
        let text = text.take_while(|&byte| byte != b'"');
        let least = self.compared.partition_point(|it| it.iter().copied().lt(text.clone()));
        self.compared.get(least).is_some_and(|found| {
            text.enumerate().all(|(offset, byte)| found.get(offset) == Some(&byte))
        })
    }

    /// A bound on the cost after `byte`, which leads to `node`, and after all the text below that.
    #[inline]
    pub fn ceiling(&self, byte: u8, node: &TrieNode) -> u64 {
        match self.ceiling {
            Ceiling::InString(most) if byte != b'"' && !node.has_quote => {
                let may_escape = byte == b'\\' || node.has_backslash;
                most.saturating_add(if may_escape { REST_OF_CHAR } else { 0 })
            }
            Ceiling::InNumber(most) if byte.is_ascii_digit() && node.has_only_digits => most,
            _ => NONE,
        }
    }
}

/// The key of the position's class, if it shares one. It lasts as long as the position.
pub fn shared_key(position: &Position) -> Option<ClassKey> {
    let (key, _) = likeness(position)?;
    (!stands_apart(position, false)).then_some(key)
}

fn likeness(position: &Position) -> Option<(ClassKey, Position)> {
    let mut key = Vec::with_capacity(8);
    let like = match position {
        Position::Json(automaton, state) => {
            Position::Json(automaton.clone(), state.likeness(automaton, true, &mut key)?)
        }
        Position::Grammar(parser, parse) => {
            Position::Grammar(parser.clone(), parse.likeness(parser, &mut key)?)
        }
        Position::First(_) => return None,
        Position::Anywhere => Position::Anywhere,
        Position::PastLimit(_) => {
            key.push(u64::MAX);
            position.clone()
        }
    };
    Some((key, like))
}

/// Whether its likeness leaves out a text that matters.
fn stands_apart(position: &Position, has_stand_in: bool) -> bool {
    json_states(position)
        .any(|(_, state)| state.is_in_word() || state.keeps_text() && !has_stand_in)
}

/// The bytes with which a string that it is in may end.
fn ends_of_text(position: &Position) -> Bits {
    let mut ends = Bits::from_iter([b'"'.into()]);
    if let Position::Grammar(parser, parse) = position {
        for thread in &parse.threads {
            if let Scan::Styled(id, ways) = &thread.scan {
                ends.union_with(&ways.ends_of_text(parser.styled(*id), *parser.follow(*id)));
            }
        }
    }
    ends
}

fn takes_any_char(position: &Position) -> bool {
    let readings = match position {
        Position::Grammar(_, parse) => {
            parse.threads.iter().map(|it| it.scan.states().count().max(1)).sum()
        }
        _ => 1,
    };
    let states = json_states(position);
    states.filter(|(automaton, state)| state.takes_any_char(automaton)).count() == readings
}

fn json_states(position: &Position) -> impl Iterator<Item = (&Automaton, &State)> {
    let (lone, parse) = match position {
        Position::Json(automaton, state) => (Some((&***automaton, state)), None),
        Position::Grammar(parser, parse) => (None, Some((parser, parse))),
        Position::Anywhere | Position::First(_) | Position::PastLimit(_) => (None, None),
    };
    let of_threads = parse.into_iter().flat_map(|(parser, parse)| {
        parse.threads.iter().flat_map(move |Thread { scan, .. }| {
            let id =
                if let Scan::Json(id, _) | Scan::Styled(id, _) = scan { Some(*id) } else { None };
            scan.states().filter_map(move |state| Some((parser.json(id?), state)))
        })
    });
    lone.into_iter().chain(of_threads)
}
