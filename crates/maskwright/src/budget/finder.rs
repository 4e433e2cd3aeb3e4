//! The completion of a position, in tokens.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::grammar::ParseFinisher;
use super::json::Tails;
use super::speller::Speller;
use super::{Costs, Planner, Suffix};
use crate::error::{Limit, MatchError};
use crate::machine::Position;
use crate::support::saturate;

/// Tokens that complete a text. The last is a stop token.
pub type Completion = Arc<[u32]>;

/// Finds the completions of positions that are close to each other, and so share most of them.
pub struct CompletionFinder<'a> {
    pub(super) planner: Planner<'a>,
    speller: Speller<'a>,
    tails: Tails,
    finisher: Option<ParseFinisher<'a>>,
    spelt: FxHashMap<Suffix, Option<Completion>>,
}

impl<'a> CompletionFinder<'a> {
    /// It gives up on a completion of more bytes than [`step_work`](crate::Limits::step_work).
    pub fn new(planner: Planner<'a>, most_work: u64) -> Self {
        let mut speller = Speller::new(planner.masker);
        speller.stop_tokens = planner.stop_tokens;
        let finisher =
            planner.router().map(|router| ParseFinisher::new(planner, router, most_work));
        Self { planner, speller, tails: Tails::default(), finisher, spelt: FxHashMap::default() }
    }

    /// That of all its completions together.
    pub(super) fn work(&self) -> u64 {
        self.tails.work + self.finisher.as_ref().map_or(0, ParseFinisher::work) + self.speller.work
    }

    pub fn completion(&mut self, position: &Position) -> Result<Completion, MatchError> {
        let suffixes = self.suffixes(position.in_text());
        if suffixes.is_empty() {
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

    /// One for each way to read the text so far, or only the surest once the work is spent.
    pub(super) fn suffixes(&mut self, position: &Position) -> SmallVec<[Suffix; 1]> {
        let longest = saturate(self.planner.limits.step_work);
        match (self.planner.costs, position, &mut self.finisher) {
            (Costs::Json(costs), Position::Json(automaton, state), _) => {
                state.completion(automaton, costs, longest, &mut self.tails).into_iter().collect()
            }
            (_, Position::Grammar(_, parse), Some(finisher)) => {
                let (mut threads, planner) = (Vec::from_iter(&parse.threads), self.planner);
                threads
                    .sort_by_cached_key(|it| planner.router().map(|r| r.bound(it, planner.masker)));
                let mut all =
                    SmallVec::from_iter(threads.iter().filter_map(|it| finisher.completion(it)));
                // Which readings went untried depends on the caches.
                all.truncate(if finisher.is_spent() { 1 } else { usize::MAX });
                all
            }
            (_, Position::Anywhere, _) => smallvec![Suffix::default()],
            _ => SmallVec::new(),
        }
    }

    pub(super) fn shortest(&mut self, suffixes: SmallVec<[Suffix; 1]>) -> Option<Completion> {
        let completions = suffixes.into_iter().filter_map(|suffix| {
            self.tails.work += 10 + suffix.text.len() as u64 / 32;
            let spell = |suffix: &Suffix| self.speller.spell(suffix, false).map(Completion::from);
            self.spelt.entry(suffix).or_insert_with_key(spell).clone()
        });
        completions.min_by(|a, b| (a.len(), a).cmp(&(b.len(), b)))
    }
}
