//! The completion of a position, in tokens.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::grammar::ParseFinisher;
use super::json::Tails;
use super::speller::Speller;
use super::{CompletionBounds, Suffix};
use crate::error::{Limit, Limits, MatchError};
use crate::grammar::parser::Terminal;
use crate::lexeme::string::in_ranges;
use crate::machine::{Machine, Position};
use crate::mask::Masker;
use crate::support::saturate;

/// Tokens that complete a text. The last is a stop token.
pub type Completion = Arc<[u32]>;

/// Finds the completions of positions that are close to each other, and so share most of them.
pub struct CompletionFinder<'a> {
    machine: &'a Machine,
    pub(super) masker: &'a Masker,
    pub(super) bounds: &'a CompletionBounds,
    speller: Speller<'a>,
    limits: &'a Limits,
    /// That of looking up spellings, and what a search for [`Overruns`](super::Overruns) adds.
    work: u64,
    tails: Tails,
    finisher: Option<ParseFinisher<'a>>,
    spelt: FxHashMap<Suffix, Option<Completion>>,
}

/// The parts of a [`Terminal::Tokens`], or a style's special token, that may come next, and the completion after it.
pub(super) struct Whole<'a> {
    pub ranges: Cow<'a, [(u32, u32)]>,
    is_named: bool,
    pub completion: Completion,
}

impl<'a> CompletionFinder<'a> {
    /// It gives up on a completion of more bytes than [`Limits::step_work`].
    pub fn new(
        machine: &'a Machine,
        masker: &'a Masker,
        bounds: &'a CompletionBounds,
        stop_tokens: &'a [u32],
        limits: &'a Limits,
    ) -> Self {
        let finisher = match (machine, bounds) {
            (Machine::Grammar(parser), CompletionBounds::Grammar(costs, _)) => {
                Some(ParseFinisher::new(parser, costs, saturate(limits.step_work)))
            }
            _ => None,
        };
        Self {
            machine,
            masker,
            bounds,
            speller: Speller::new(machine, masker, stop_tokens),
            limits,
            work: 0,
            tails: Tails::default(),
            finisher,
            spelt: FxHashMap::default(),
        }
    }

    /// Whether [`CompletionBounds::reserve`] holds for this vocabulary.
    pub fn has_every_byte(&self) -> bool {
        self.speller.has_every_byte()
    }

    pub(super) fn spend(&mut self, work: u64) {
        self.work = self.work.saturating_add(work);
    }

    /// Whether all its completions together have taken more work than one mask may.
    pub(super) fn is_spent(&self) -> bool {
        let writing = self.tails.work + self.finisher.as_ref().map_or(0, ParseFinisher::work);
        self.work.saturating_add(writing + self.speller.work) > self.limits.mask_work()
    }

    /// Whether some readings went untried. Their order depends on the caches, so none counts then.
    fn has_given_up(&self) -> bool {
        self.finisher.as_ref().is_some_and(ParseFinisher::is_spent)
    }

    pub fn completion(&mut self, position: &Position) -> Result<Completion, MatchError> {
        let suffixes = self.suffixes(position.in_text());
        if suffixes.is_empty() || self.has_given_up() {
            return Err(MatchError::LimitExceeded(Limit::StepWork));
        }
        let completion = if position.is_first() {
            let completions = suffixes.iter().filter_map(|suffix| self.speller.spell(suffix, true));
            completions.min_by_key(Vec::len).map(Completion::from)
        } else {
            self.shortest(suffixes)
        };
        completion.ok_or(MatchError::VocabularyLacksByte)
    }

    /// The completion after a token, read as its text or as a whole.
    pub fn completion_after(&mut self, position: &Position, token: u32) -> Option<Completion> {
        let text = self.masker.vocabulary.text_in_output(token, position.is_first());
        let next = text.and_then(|text| position.after_text(token, text));
        let as_text = next.and_then(|next| self.completion(&next).ok());
        let wholes = self.after_whole_tokens(position.in_text()).into_iter();
        let is_stop = self.speller.stop_tokens.contains(&token);
        let wholes = wholes.filter(|it| in_ranges(&it.ranges, token) && (it.is_named || !is_stop));
        let completions = as_text.into_iter().chain(wholes.map(|it| it.completion));
        completions.min_by_key(|completion| completion.len()).filter(|_| !self.has_given_up())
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
                    found.extend(self.shortest(suffix).map(|completion| Whole {
                        ranges: ranges.into(),
                        is_named,
                        completion,
                    }));
                }
            }
        }
        for token in parse.styled_tokens(parser) {
            let suffixes = self.finisher.as_mut().map(|it| it.after_styled_token(parse, token));
            let ranges = vec![(token, token)].into();
            let completion = self.shortest(suffixes.into_iter().flatten());
            found.extend(completion.map(|completion| Whole { ranges, is_named: true, completion }));
        }
        found
    }

    /// One for each way to read the text so far.
    pub(super) fn suffixes(&mut self, position: &Position) -> SmallVec<[Suffix; 1]> {
        match (self.bounds, position, &mut self.finisher) {
            (CompletionBounds::Json(costs, _), Position::Json(automaton, state), _) => state
                .completion(automaton, costs, saturate(self.limits.step_work), &mut self.tails)
                .into_iter()
                .collect(),
            (_, Position::Grammar(_, parse), Some(finisher)) => {
                parse.threads.iter().filter_map(|thread| finisher.completion(thread)).collect()
            }
            (_, Position::PastLimit(_), _) => SmallVec::new(),
            _ => smallvec![Suffix::default()],
        }
    }

    pub(super) fn shortest(
        &mut self,
        suffixes: impl IntoIterator<Item = Suffix>,
    ) -> Option<Completion> {
        let completions = suffixes.into_iter().filter_map(|suffix| {
            self.work += 10 + suffix.text.len() as u64 / 32;
            let spell = |suffix: &Suffix| self.speller.spell(suffix, false).map(Completion::from);
            self.spelt.entry(suffix).or_insert_with_key(spell).clone()
        });
        completions.min_by_key(|completion| completion.len())
    }
}
