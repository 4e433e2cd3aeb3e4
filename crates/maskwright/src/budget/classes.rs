//! The positions that one token can reach, in classes that end alike. Each class has its completion
//! written at most once, and each step from it is taken once.

use rustc_hash::FxHashMap;

use super::cache::Key;
use super::json::Stride;
use super::likeness::{json_states, like, write_key};
use super::{CompletionFinder, NEVER};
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
    /// The most tokens that a completion may have.
    limit: u64,
    /// Whether the tokens that leave their terminals are known to fit, so that a class's ceiling holds
    /// for all that pass through it.
    pub trusts_ceilings: bool,
    /// That of the steps, and the most for those and the completions together.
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
}

impl<'a> Classes<'a> {
    pub fn new(finder: CompletionFinder<'a>, start: &Position, limit: u64, most_work: u64) -> Self {
        let (classes, flags, targets, by_key, predictions, trusts_ceilings) = Default::default();
        let mut all = Self {
            finder,
            classes,
            flags,
            targets,
            by_key,
            predictions,
            limit,
            trusts_ceilings,
            work: 0,
            most_work,
        };
        all.class_of(like(start.clone()));
        all
    }

    pub fn is_affordable(&self) -> bool {
        self.work + self.finder.work() <= self.most_work
    }

    /// Whether a completion fits after a token's text. `None` if only the real text can tell.
    #[inline]
    pub fn verdict(&mut self, text: &[u8], is_plain: bool) -> Option<bool> {
        let (mut id, mut kept_text) = (0, self.flags[0].keeps_text);
        let mut kept_texts = u32::from(kept_text);
        for &byte in text {
            id = match self.targets[id as usize][usize::from(byte)] {
                UNKNOWN => self.find_target(id, byte),
                target => target,
            };
            let Flags { is_below_ceiling, keeps_text } = *self.flags.get(id as usize)?;
            if is_below_ceiling[usize::from(is_plain)] && self.trusts_ceilings {
                return Some(true);
            }
            kept_texts += u32::from(keeps_text && !kept_text);
            kept_text = keeps_text;
        }
        match self.cost(id) {
            (0, _) => Some(true),
            _ if kept_texts > 1 => None,
            (cost, _) if cost > self.limit => Some(false),
            (cost, slop) => (kept_texts == 0 || slop <= self.limit - cost).then_some(true),
        }
    }

    /// The one verdict on all plain text, where that leaves the start as it is.
    pub fn verdict_on_plain_text(&mut self) -> Option<bool> {
        let position = &self.classes[0].position;
        let is_json = !matches!(position, Position::Grammar(_, it) if it.threads.iter().any(|it| !matches!(it.scan, Scan::Json(..))));
        let is_free = is_json && json_states(position).all(|(it, state)| state.takes_any_char(it));
        (is_free && self.find_target(0, b'a') == 0).then(|| self.verdict(b"a", true))?
    }

    /// Whether the completion of a position fits, whose text is its own.
    pub fn fits(&mut self, position: Position) -> bool {
        let id = self.class_of(position);
        self.cost(id).0 <= self.limit
    }

    /// Nothing is written where the ceiling fits.
    #[inline]
    fn cost(&mut self, id: u32) -> (u64, u64) {
        self.classes[id as usize].cost.unwrap_or_else(|| {
            let position =
                Some(&self.classes[id as usize].position).filter(|_| self.is_affordable());
            let suffixes = position.map(|it| self.finder.suffixes(it)).unwrap_or_default();
            let slop = suffixes.iter().map(|suffix| suffix.slop).fold(0, u64::max);
            let cost = self.finder.shortest(suffixes).map_or(NEVER, |it| it.len() as u64);
            *self.classes[id as usize].cost.insert((cost, slop))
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
        let mut key = Key::of(());
        write_key(&position, false, &mut key);
        *self.by_key.entry(key).or_insert_with(|| {
            self.work += CLASS_WORK;
            let is_between = matches!(&position, Position::Grammar(_, it) if it.threads.iter().any(Thread::is_between_terminals));
            let fits = |it| !is_between && self.finder.planner.within(&position, it, |_| true) <= self.limit;
            let for_any = fits(Stride::Any);
            let is_below_ceiling = [for_any, for_any || fits(Stride::Plain)];
            let keeps_text = json_states(&position).any(|(_, state)| state.keeps_text());
            self.classes.push(Class { position, cost: is_below_ceiling[1].then_some((0, 0)) });
            self.flags.push(Flags { is_below_ceiling, keeps_text });
            self.targets.push([UNKNOWN; 256]);
            self.classes.len() as u32 - 1
        })
    }
}
