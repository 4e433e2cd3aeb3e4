//! The tokens after which an ending still fits.
//!
//! It walks the trie of all tokens. Short of a quote, most of them lead to a few classes of like
//! positions, so there the walk is a table lookup, and each class has its ending written once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Finder, Guide};
use crate::automaton::{State, Stride, Suffix};
use crate::limits::SEARCHES_PER_STEP;
use crate::machine::{Machine, Position};
use crate::mask::{TrieNode, TrieNodeId, Tries};
use crate::parser::{Inside, Parse, Thread};
use crate::work::OutOfFuel;

/// The cost of a position for which no ending was found.
const NONE: u64 = u64::MAX;

const STEP_WORK: u64 = 10;
const THREAD_WORK: u64 = 40;
const CLASS_WORK: u64 = 400;

pub struct Survey {
    /// Has every allowed token that fits, and no allowed token that does not.
    pub fitting: Vec<u32>,
    /// The limits for which the same tokens fit.
    limits: Range<u64>,
    /// What like positions share, and one of them, which keeps the key's addresses in use.
    place: Option<(Vec<u64>, Position)>,
}

struct Class {
    position: Position,
    /// The tokens of its ending.
    cost: u64,
    /// A bound on the cost after any text without a quote.
    ceiling: u64,
    /// The parts of its endings that must differ from the string that it is in.
    rivals: Vec<u8>,
    /// The ASCII bytes that are known to lead back to it.
    loops: u128,
}

#[derive(Clone, Copy)]
enum Target {
    Unknown,
    Dead,
    Class(u32),
    /// A position that is like no other.
    Alone,
}

struct Walk<'a, 'f> {
    finder: &'f mut Finder<'a>,
    machine: &'a Machine,
    tries: &'a Tries,
    has_every_byte: bool,
    limit: u64,
    survey: Survey,
    classes: Vec<Class>,
    numbers: FxHashMap<Vec<u64>, u32>,
    targets: Vec<[Target; 256]>,
    /// The endings of terminals whose next set is paid for. The parse keeps their sets' numbers alive.
    paid: FxHashMap<Vec<(u64, u32)>, Parse>,
}

impl Survey {
    /// Finds the tokens after `position` whose endings have at most `limit` tokens.
    pub fn new(finder: &mut Finder, position: &Position, limit: u64) -> Result<Self, OutOfFuel> {
        let (machine, masker) = (finder.speller.machine, finder.speller.masker);
        let (tries, root) = masker.raw_trie();
        let fitting = vec![0; masker.vocabulary.mask_words()];
        let mut walk = Walk {
            has_every_byte: finder.has_every_byte(),
            finder,
            machine,
            tries,
            limit,
            survey: Self { fitting, limits: 0..NONE, place: None },
            classes: Vec::new(),
            numbers: FxHashMap::default(),
            targets: Vec::new(),
            paid: FxHashMap::default(),
        };
        walk.visit_children(tries.node(root), &loosened(machine, position));
        if walk.is_spent() {
            return Err(OutOfFuel);
        }
        for &token in masker.long_tokens() {
            let cost = walk.finder.ending_after(position, token).map_or(NONE, |e| e.len() as u64);
            walk.judge([token], cost);
        }
        let width = masker.vocabulary.logits_width() as u32;
        for (ranges, ending) in walk.finder.after_whole_tokens(position) {
            let tokens = ranges.iter().flat_map(|&(first, last)| first..=last.min(width - 1));
            walk.judge(tokens, ending.len() as u64);
        }
        let depends_on_text = walk.finder.has_read_history && kept_texts(position).next().is_some();
        let place = likeness(machine, position).filter(|_| !depends_on_text);
        Ok(Self { place, ..walk.survey })
    }

    /// Whether a new survey would find the same.
    pub fn holds(&self, machine: &Machine, position: &Position, limit: u64) -> bool {
        let is_like = |(key, _): &(Vec<u64>, Position)| {
            likeness(machine, position).is_some_and(|(other, _)| *key == other)
        };
        self.limits.contains(&limit) && self.place.as_ref().is_some_and(is_like)
    }
}

impl Walk<'_, '_> {
    fn is_spent(&self) -> bool {
        self.finder.total_work() > self.finder.step_work.saturating_mul(SEARCHES_PER_STEP)
    }

    /// Once the work is spent no step succeeds, which ends the walk.
    fn step(&mut self, position: &Position, byte: u8) -> Option<Position> {
        self.finder.work += match position {
            Position::Anywhere => 0,
            Position::Json(state) => STEP_WORK + 2 * state.strands() as u64,
            Position::Grammar(parse) => THREAD_WORK * parse.threads.len() as u64,
        };
        if self.is_spent() {
            return None;
        }
        if let (Machine::Grammar(parser), Position::Grammar(parse)) = (self.machine, position)
            && let ended @ [_, ..] = &parse.ends_before(|next| next.bytes.has(byte), parser)[..]
        {
            let key = ended.iter().map(|&(set, terminal)| (set.number, terminal)).collect();
            self.paid.entry(key).or_insert_with(|| {
                let work = parser.set_after(ended).map(|reached| reached.work as u64);
                self.finder.work += work.unwrap_or(self.finder.step_work);
                parse.clone()
            });
        }
        self.machine.after(position, &[byte]).ok()
    }

    fn visit_children(&mut self, node: &TrieNode, position: &Position) {
        for (byte, child) in self.tries.edges(node) {
            if let Some(next) = self.step(position, byte) {
                self.visit(child, &next);
            }
        }
    }

    fn visit(&mut self, id: TrieNodeId, position: &Position) {
        let node = self.tries.node(id);
        let (bytes, most) = (u32::from(node.height), self.finder.speller.masker.stride());
        let stride = Stride { bytes, opens: bytes.min(most.opens), ..most };
        if self.takes_all(node, self.finder.guide.reserve(position, stride)) {
            return;
        }
        let class = self.class_of(position);
        if let Some(class) = class.filter(|_| !node.has_quote) {
            return self.visit_in_class(id, class);
        }
        if !node.own().is_empty() {
            let cost = match class {
                Some(class) => self.classes[class as usize].cost,
                None => self.finder.ending(position).map_or(NONE, |ending| ending.len() as u64),
            };
            self.judge_node(node, cost);
        }
        self.visit_children(node, position);
    }

    fn visit_in_class(&mut self, id: TrieNodeId, class: u32) {
        let node = self.tries.node(id);
        let Class { cost, ceiling, loops, .. } = self.classes[class as usize];
        if self.takes_all(node, ceiling) {
            return;
        }
        let below = self.finder.speller.masker.plain_bytes_below(id);
        if below.is_some_and(|below| below & !loops == 0) {
            return self.judge(self.tries.tokens(node.all()).iter().copied(), cost);
        }
        if !node.own().is_empty() {
            self.judge_node(node, cost);
        }
        for (byte, child) in self.tries.edges(node) {
            match self.targets[class as usize][usize::from(byte)] {
                Target::Dead => {}
                Target::Class(next) => self.visit_in_class(child, next),
                Target::Unknown | Target::Alone => self.step_from_class(class, byte, child),
            }
        }
    }

    #[cold]
    fn step_from_class(&mut self, class: u32, byte: u8, child: TrieNodeId) {
        let next = self.step(&self.classes[class as usize].position.clone(), byte);
        let target = match &next {
            Some(next) => self.class_of(next).map_or(Target::Alone, Target::Class),
            None => Target::Dead,
        };
        self.targets[class as usize][usize::from(byte)] = target;
        if byte.is_ascii() && matches!(target, Target::Class(next) if next == class) {
            self.classes[class as usize].loops |= 1 << byte;
        }
        if let Some(next) = next {
            self.visit(child, &next);
        }
    }

    fn class_of(&mut self, position: &Position) -> Option<u32> {
        let (key, like) = likeness(self.machine, position)?;
        let number = self.numbers.get(&key).copied().unwrap_or_else(|| self.add_class(key, like));
        let rivals = &self.classes[number as usize].rivals;
        let is_rival = |text: String| {
            let quoted = serde_json::to_vec(&text).unwrap_or_default();
            memchr::memmem::find(rivals, &quoted[..quoted.len() - 1]).is_some()
        };
        (rivals.is_empty() || !kept_texts(position).any(is_rival)).then_some(number)
    }

    fn add_class(&mut self, key: Vec<u64>, position: Position) -> u32 {
        let suffixes = self.finder.suffixes(&position);
        let particular = suffixes.iter().filter(|suffix| suffix.reads_history);
        let rivals = particular.flat_map(|suffix| &suffix.text[suffix.lexeme..]).copied().collect();
        let ceiling = match &suffixes[..] {
            [only] => self.ceiling(&position, only).unwrap_or(NONE),
            _ => NONE,
        };
        let cost = self.finder.shortest(suffixes).map_or(NONE, |ending| ending.len() as u64);
        let number = self.classes.len() as u32;
        self.classes.push(Class { position, cost, ceiling, rivals, loops: 0 });
        self.finder.work += CLASS_WORK;
        self.targets.push([Target::Unknown; 256]);
        self.numbers.insert(key, number);
        number
    }

    /// In a JSON string of one rule, only the part of the ending up to the quote can change.
    fn ceiling(&mut self, position: &Position, suffix: &Suffix) -> Option<u64> {
        let rest_of_string = match (self.finder.guide, position) {
            (Guide::Json(costs, _), Position::Json(state)) => state.longest_rest_of_string(costs),
            (Guide::Grammar(costs, _), Position::Grammar(parse)) => match &parse.threads[..] {
                [Thread { inside: Inside::Json(id, state), .. }] => {
                    state.longest_rest_of_string(costs.json(*id))
                }
                _ => None,
            },
            _ => None,
        }?;
        let mut tail = suffix.clone();
        tail.text.drain(..suffix.lexeme);
        tail.tokens.iter_mut().for_each(|(at, _)| *at -= suffix.lexeme);
        Some(rest_of_string.saturating_add(self.finder.shortest([tail])?.len() as u64))
    }

    /// Takes all the tokens at and below a node, if a `bound` on their costs shows that they fit.
    #[inline]
    fn takes_all(&mut self, node: &TrieNode, bound: u64) -> bool {
        let fits = bound <= self.limit && self.has_every_byte;
        if fits {
            self.judge(self.tries.tokens(node.all()).iter().copied(), bound);
        }
        fits
    }

    #[inline]
    fn judge_node(&mut self, node: &TrieNode, cost: u64) {
        self.judge(self.tries.tokens(node.own()).iter().copied(), cost);
    }

    #[inline]
    fn judge(&mut self, tokens: impl IntoIterator<Item = u32>, cost: u64) {
        let Survey { fitting, limits, .. } = &mut self.survey;
        if cost > self.limit {
            limits.end = limits.end.min(cost);
            return;
        }
        limits.start = limits.start.max(cost);
        tokens.into_iter().for_each(|token| fitting[token as usize / 32] |= 1 << (token % 32));
    }
}

fn likeness(machine: &Machine, position: &Position) -> Option<(Vec<u64>, Position)> {
    let mut key = Vec::with_capacity(8);
    let like = match (machine, position) {
        (Machine::Json(automaton), Position::Json(state)) => {
            Position::Json(state.likeness(automaton, &mut key)?)
        }
        (Machine::Grammar(parser), Position::Grammar(parse)) => {
            Position::Grammar(parse.likeness(parser, &mut key)?)
        }
        _ => Position::Anywhere,
    };
    Some((key, like))
}

/// Like positions must have the same survey, so it leaves out the lengths in which they differ.
fn loosened(machine: &Machine, position: &Position) -> Position {
    let mut position = position.clone();
    match (machine, &mut position) {
        (Machine::Json(automaton), Position::Json(state)) => *state = state.loosened(automaton),
        (Machine::Grammar(parser), Position::Grammar(parse)) => {
            for thread in &mut parse.threads {
                if let Inside::Json(id, state) = &mut thread.inside {
                    *state = state.loosened(parser.json(*id)).into();
                }
            }
        }
        _ => {}
    }
    position
}

fn kept_texts(position: &Position) -> impl Iterator<Item = String> {
    let (lone, threads) = match position {
        Position::Anywhere => (None, &[][..]),
        Position::Json(state) => (Some(state), &[][..]),
        Position::Grammar(parse) => (None, &parse.threads[..]),
    };
    let states = threads.iter().filter_map(|thread| match &thread.inside {
        Inside::Json(_, state) => Some(&**state),
        _ => None,
    });
    lone.into_iter().chain(states).filter_map(State::kept_text)
}
