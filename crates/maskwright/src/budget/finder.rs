//! The ending of a position, in tokens.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::grammar::Finisher;
use super::json::Tails;
use super::speller::Speller;
use super::{Guide, Suffix};
use crate::error::{Limit, MatchError, SEARCHES_PER_STEP};
use crate::grammar::parser::Terminal;
use crate::lexeme::string::in_ranges;
use crate::machine::{Machine, Position};
use crate::mask::Masker;

/// Tokens that complete a text. The last is a stop token.
pub type Ending = Arc<[u32]>;

/// Finds the endings of positions that are close to each other, and so share most of them.
pub struct Finder<'a> {
    machine: &'a Machine,
    pub(super) masker: &'a Masker,
    pub(super) guide: &'a Guide,
    speller: Speller<'a>,
    step_work: u64,
    /// That of looking up spellings, and what a survey adds.
    work: u64,
    tails: Tails,
    finisher: Option<Finisher<'a>>,
    spelt: FxHashMap<Suffix, Option<Ending>>,
}

/// The parts of a [`Terminal::Tokens`] that may come next, and the ending after it.
pub(super) struct Whole<'a> {
    pub ranges: &'a [(u32, u32)],
    is_named: bool,
    pub ending: Ending,
}

impl<'a> Finder<'a> {
    /// It gives up on an ending of more bytes than `step_work`.
    pub fn new(
        machine: &'a Machine,
        masker: &'a Masker,
        guide: &'a Guide,
        stop_tokens: &'a [u32],
        step_work: u64,
    ) -> Self {
        let finisher = match (machine, guide) {
            (Machine::Grammar(parser), Guide::Grammar(costs, _)) => {
                Some(Finisher::new(parser, costs, step_work as usize))
            }
            _ => None,
        };
        Self {
            machine,
            masker,
            guide,
            speller: Speller::new(machine, masker, stop_tokens),
            step_work,
            work: 0,
            tails: Tails::default(),
            finisher,
            spelt: FxHashMap::default(),
        }
    }

    /// Whether [`Guide::reserve`] holds for this vocabulary.
    pub fn has_every_byte(&self) -> bool {
        self.speller.has_every_byte()
    }

    pub(super) fn spend(&mut self, work: u64) {
        self.work = self.work.saturating_add(work);
    }

    /// Whether all its endings together have taken more work than one mask may.
    pub(super) fn is_spent(&self) -> bool {
        let writing = self.tails.work + self.finisher.as_ref().map_or(0, Finisher::work);
        self.work.saturating_add(writing + self.speller.work)
            > self.step_work.saturating_mul(SEARCHES_PER_STEP)
    }

    /// Whether some readings went untried. Their order depends on the caches, so none counts then.
    fn has_given_up(&self) -> bool {
        self.finisher.as_ref().is_some_and(Finisher::is_spent)
    }

    pub fn ending(&mut self, position: &Position) -> Result<Ending, MatchError> {
        let suffixes = self.suffixes(position.in_text());
        if suffixes.is_empty() || self.has_given_up() {
            return Err(MatchError::LimitExceeded(Limit::StepWork));
        }
        let ending = if position.is_first() {
            let endings = suffixes.iter().filter_map(|suffix| self.speller.spell(suffix, true));
            endings.min_by_key(Vec::len).map(Ending::from)
        } else {
            self.shortest(suffixes)
        };
        ending.ok_or(MatchError::VocabularyLacksByte)
    }

    /// The ending after a token, read as its text or as a whole.
    pub fn ending_after(&mut self, position: &Position, token: u32) -> Option<Ending> {
        let text = self.masker.vocabulary.text_in_output(token, position.is_first());
        let next = text.and_then(|text| position.after_text(token, text));
        let as_text = next.and_then(|next| self.ending(&next).ok());
        let wholes = self.after_whole_tokens(position.in_text()).into_iter();
        let is_stop = self.speller.stop_tokens.contains(&token);
        let wholes = wholes.filter(|it| in_ranges(it.ranges, token) && (it.is_named || !is_stop));
        let endings = as_text.into_iter().chain(wholes.map(|it| it.ending));
        endings.min_by_key(|ending| ending.len()).filter(|_| !self.has_given_up())
    }

    pub(super) fn after_whole_tokens(&mut self, position: &Position) -> Vec<Whole<'a>> {
        let (Machine::Grammar(parser), Position::Grammar(_, parse)) = (self.machine, position)
        else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for set in parse.sets_before(|follow| follow.has_token, parser).unwrap_or_default() {
            for &id in &set.core.others {
                if let &Terminal::Tokens { ref ranges, is_named } = parser.terminal(id) {
                    let suffix = self.finisher.as_mut().and_then(|f| f.after(&set, id).cloned());
                    found.extend(self.shortest(suffix).map(|ending| Whole {
                        ranges,
                        is_named,
                        ending,
                    }));
                }
            }
        }
        found
    }

    /// One for each way to read the text so far.
    pub(super) fn suffixes(&mut self, position: &Position) -> SmallVec<[Suffix; 1]> {
        match (self.guide, position, &mut self.finisher) {
            (Guide::Json(costs, _), Position::Json(automaton, state), _) => state
                .ending(automaton, costs, self.step_work as usize, &mut self.tails)
                .into_iter()
                .collect(),
            (_, Position::Grammar(_, parse), Some(finisher)) => {
                parse.threads.iter().filter_map(|thread| finisher.ending(thread)).collect()
            }
            _ => smallvec![Suffix::default()],
        }
    }

    pub(super) fn shortest(
        &mut self,
        suffixes: impl IntoIterator<Item = Suffix>,
    ) -> Option<Ending> {
        let endings = suffixes.into_iter().filter_map(|suffix| {
            self.work += 10 + suffix.text.len() as u64 / 32;
            let spell = |suffix: &Suffix| self.speller.spell(suffix, false).map(Ending::from);
            self.spelt.entry(suffix).or_insert_with_key(spell).clone()
        });
        endings.min_by_key(|ending| ending.len())
    }
}
