//! The JSON that a matcher has read, as events and snapshots.

use super::GrammarMatcher;
use super::stream::Stream;
use crate::compiled::CompiledGrammar;
use crate::error::MatchError;
use crate::machine::Machine;
use crate::output::stream::{JsonEvent, JsonSnapshot, Scanner, finished_since};

impl GrammarMatcher {
    /// What has happened to the output's JSON since the last call, or since the start.
    ///
    /// If a rollback or a reset undid events that were already taken, their inverses come first. A
    /// fork goes on from the events that its parent had taken.
    ///
    /// While a grammar leaves it open which text is JSON, events wait. If it leaves too many
    /// parses open, the call fails with [`Limit::StepWork`](crate::Limit::StepWork).
    pub fn take_json_events(&mut self) -> Result<Vec<JsonEvent>, MatchError> {
        let Some(stream) = self.updated_stream()? else { return Ok(Vec::new()) };
        let [undone, new] = stream.news();
        let inverses = undone.into_iter().rev().map(JsonEvent::inverse);
        let events = inverses.chain(new.into_iter().cloned()).collect();
        stream.take_news();
        Ok(events)
    }

    /// One of the output's JSON documents as far as it has been written, or `None` before it
    /// begins. The first is 0, and under a JSON Schema it is the only one.
    ///
    /// It takes no events, and fails as [`take_json_events`](Self::take_json_events) does.
    pub fn json_snapshot(&mut self, document: usize) -> Result<Option<JsonSnapshot>, MatchError> {
        let log = self.updated_stream()?.map(|stream| &stream.finder().certain);
        Ok(log.and_then(|log| JsonSnapshot::of(document, log)))
    }

    /// The `Finish` event of each JSON value that was still open after `step` [steps](Self::steps),
    /// or began later. A document's root is left out if a value inside it is listed.
    ///
    /// It takes no events, and fails as [`take_json_events`](Self::take_json_events) does.
    pub fn json_values_since(&self, step: usize) -> Result<Vec<JsonEvent>, MatchError> {
        let mut fork = self.without_budget();
        let log = fork.updated_stream()?.map(|stream| stream.finder().certain.clone());
        fork.rollback(self.steps().saturating_sub(step))?;
        let offset = fork.updated_stream()?.map_or(0, |stream| stream.finder().offset);
        Ok(finished_since(offset, &log.unwrap_or_default()))
    }

    /// `None` if the constraint has no JSON.
    fn updated_stream(&mut self) -> Result<Option<&mut Stream<Scanner>>, MatchError> {
        let (grammar, stop) = (&*self.grammar.0, self.first_stop());
        let stream = match &mut self.json_stream {
            Some(stream) => stream,
            none if self.grammar.has_json() => none.insert(Stream::new(&grammar.machine)),
            _ => return Ok(None),
        };
        stream.catch_up(&self.history, stop, grammar).map(|()| Some(&mut **stream))
    }
}

impl CompiledGrammar {
    /// Whether it has a JSON Schema anywhere, as a tool's arguments too. If not, its matchers
    /// give no JSON events and no snapshots, even where its own rules spell JSON.
    pub fn has_json(&self) -> bool {
        match &self.0.machine {
            Machine::Anything => false,
            Machine::Json(_) => true,
            Machine::Grammar(parser) => {
                parser.others.iter().any(|terminal| terminal.automaton().is_some())
            }
        }
    }
}
