//! The positions that one token can reach, in classes that end alike. Each class has its completion
//! written at most once, and each step from it is taken once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cache::Key;
use super::json::Stride;
use super::likeness::{json_states, like, lone_state, write_key};
use super::number::FEW_DIGITS;
use super::{CompletionFinder, Planner};
use crate::grammar::parser::{Predictions, Scan, Thread};
use crate::machine::Position;

const THREAD_WORK: u64 = 40;
const CLASS_WORK: u64 = 150;

/// A class's step that is not known yet, and one that is refused.
const UNKNOWN: u32 = u32::MAX;
const REFUSED: u32 = u32::MAX - 1;

pub struct Classes<'a> {
    finder: CompletionFinder<'a>,
    /// The first is where the tokens begin.
    classes: Vec<Class>,
    flags: Vec<Flags>,
    targets: Vec<[u32; 256]>,
    by_key: FxHashMap<Key, u32>,
    predictions: Predictions,
    /// The limits that the sift is for. A cost that fits them all counts as 0.
    limits: Range<u64>,
    /// Whether the tokens that leave their terminals are known to fit, so that a class's ceiling holds
    /// for all that pass through it.
    trusts_ceilings: bool,
    /// The work of the steps so far, and the most for steps and completions together.
    work: u64,
    most_work: u64,
}

struct Class {
    position: Position,
    /// The tokens of its completion, and how many more it may take with a real text for a stand-in.
    cost: Option<(u64, u64)>,
}

/// What a token's every byte reads of a class.
#[derive(Clone, Copy)]
struct Flags {
    /// Whether its ceiling fits: for any token, and for a plain one.
    is_below_ceiling: [bool; 2],
    /// Whether it is in a string that is compared with others.
    keeps_text: bool,
    /// Whether a few more digits leave its completion as it is.
    takes_digits: bool,
    /// Whether any plain text does.
    takes_plain_text: bool,
}

impl<'a> Classes<'a> {
    pub fn new(
        planner: Planner<'a>,
        start: &Position,
        limits: Range<u64>,
        trusts_ceilings: bool,
        most_work: u64,
    ) -> Self {
        let (classes, flags, targets, by_key, predictions, work) = Default::default();
        let finder = CompletionFinder::new(planner, most_work);
        let mut all = Self {
            finder,
            classes,
            flags,
            targets,
            by_key,
            predictions,
            limits,
            trusts_ceilings,
            work,
            most_work,
        };
        all.class_of(like(start.clone()));
        all
    }

    pub fn is_affordable(&self) -> bool {
        self.work + self.finder.work() <= self.most_work
    }

    /// The tokens of a completion after a token's text. `None` if only the real text can tell.
    #[inline]
    pub fn cost_after(&mut self, text: &[u8], is_plain: bool) -> Option<u64> {
        let (mut id, mut kept_text) = (0, self.flags[0].keeps_text);
        let mut kept_texts = u32::from(kept_text);
        for (read, &byte) in (1..).zip(text) {
            id = match self.targets[id as usize][usize::from(byte)] {
                UNKNOWN => self.find_target(id, byte),
                target => target,
            };
            let Flags { is_below_ceiling, keeps_text, takes_digits, takes_plain_text } =
                *self.flags.get(id as usize)?;
            if is_below_ceiling[usize::from(is_plain)] {
                return Some(0);
            }
            kept_texts += u32::from(keeps_text && !kept_text);
            kept_text = keeps_text;
            let rest = &text[read..];
            if takes_plain_text && is_plain
                || takes_digits && rest.len() <= FEW_DIGITS && rest.iter().all(u8::is_ascii_digit)
            {
                break;
            }
        }
        let (cost, slop) = self.cost(id);
        let Range { start, end } = self.limits;
        let is_sure = slop == 0 || cost >= end || cost.saturating_add(slop) <= start;
        (cost == 0 || kept_texts == 0 || kept_texts == 1 && is_sure).then_some(cost)
    }

    /// The one cost after all plain text, where that leaves the start as it is.
    pub fn cost_after_plain_text(&mut self) -> Option<u64> {
        self.flags[0].takes_plain_text.then(|| self.cost_after(b"a", true))?
    }

    /// The tokens of the completion of a position, whose text is its own.
    pub fn cost_of(&mut self, position: Position) -> u64 {
        let id = self.class_of(position);
        self.cost(id).0
    }

    /// Nothing is written where the bound fits.
    #[inline]
    fn cost(&mut self, id: u32) -> (u64, u64) {
        self.classes[id as usize].cost.unwrap_or_else(|| {
            let position = &self.classes[id as usize].position;
            let bound = self.finder.planner.bound(position);
            let cost = if bound <= self.limits.start {
                (0, 0)
            } else {
                let suffixes = self.is_affordable().then(|| self.finder.suffixes(position));
                let suffixes = suffixes.unwrap_or_default();
                let slop = suffixes.iter().map(|suffix| suffix.slop).fold(0, u64::max);
                self.finder.shortest(suffixes).map_or((bound, 0), |it| (it.len() as u64, slop))
            };
            *self.classes[id as usize].cost.insert(cost)
        })
    }

    #[cold]
    fn find_target(&mut self, from: u32, byte: u8) -> u32 {
        let target = self.step(from, byte).map_or(REFUSED, |next| self.class_of(like(next)));
        self.targets[from as usize][usize::from(byte)] = target;
        target
    }

    fn step(&mut self, from: u32, byte: u8) -> Option<Position> {
        let position =
            Some(&self.classes[from as usize].position).filter(|_| self.is_affordable())?;
        self.work += json_states(position).map(|it| it.1.work_of_a_step() as u64).sum::<u64>();
        if let Position::Grammar(parser, parse) = position {
            let ended = parse.ends_before(|next| next.bytes.has(byte), parser);
            let set = (!ended.is_empty()).then(|| parser.set_after(&ended));
            self.work += THREAD_WORK * parse.threads.len() as u64
                + set.map_or(0, |set| self.predictions.work_of(&set, parser) as u64);
        }
        position.after(&[byte]).ok()
    }

    fn class_of(&mut self, position: Position) -> u32 {
        *self.by_key.entry(key_of(&position)).or_insert_with_key(|key| {
            self.work += CLASS_WORK;
            let is_between = matches!(&position, Position::Grammar(_, it) if it.threads.iter().any(Thread::is_between_terminals));
            let fits = |stride| {
                self.trusts_ceilings
                    && !is_between
                    && self.finder.planner.within(&position, stride, |_| true) <= self.limits.start
            };
            let for_plain = fits(Stride::Plain);
            let is_below_ceiling = [for_plain && fits(Stride::Any), for_plain];
            let keeps_text = json_states(&position).any(|(_, state)| state.keeps_text());
            let takes_digits = lone_state(&position).is_some_and(|(it, state)| state.takes_digits(it));
            let takes_plain_text = takes_any_char(&position)
                && position.after(b"a").is_ok_and(|next| key_of(&like(next)) == *key);
            self.classes.push(Class { position, cost: is_below_ceiling[1].then_some((0, 0)) });
            self.flags.push(Flags { is_below_ceiling, keeps_text, takes_digits, takes_plain_text });
            self.targets.push([UNKNOWN; 256]);
            self.classes.len() as u32 - 1
        })
    }
}

fn key_of(position: &Position) -> Key {
    let mut key = Key::of(());
    write_key(position, None, &mut key);
    key
}

/// Whether it is only in JSON strings whose rules tell no characters apart.
fn takes_any_char(position: &Position) -> bool {
    let is_json = !matches!(position, Position::Grammar(_, it) if it.threads.iter().any(|it| !matches!(it.scan, Scan::Json(..))));
    is_json && json_states(position).all(|(it, state)| state.takes_any_char(it))
}
