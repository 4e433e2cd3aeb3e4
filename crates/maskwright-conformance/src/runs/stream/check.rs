//! Streams one valid text through a matcher, and checks what comes out.

use fastrand::Rng;
use maskwright::{CompiledGrammar, GrammarMatcher, JsonChange, JsonEvent};
use serde_json::Value;

use super::client::Client;
use crate::runs::Fallible;

/// Checks every prefix of `lead` and then `text`, and then takes detours through them.
pub fn check(grammar: &CompiledGrammar, lead: &str, text: &[u8], rng: &mut Rng) -> Fallible {
    let (output, document) = ([lead.as_bytes(), text].concat(), serde_json::from_slice(text)?);
    every_prefix(Run::new(grammar), &output, &document)?;
    with_detours(Run::new(grammar), &output, &document, rng)
}

fn every_prefix(mut run: Run, output: &[u8], document: &Value) -> Fallible {
    for (offset, &byte) in output.iter().enumerate() {
        run.accept(&[byte])?;
        for event in run.pull()? {
            let finished = |document: &Value| document.pointer(&event.pointer.to_string()).cloned();
            let is_kept = match event.change {
                JsonChange::Begin | JsonChange::Grow => true,
                JsonChange::Finish => {
                    run.client.document.as_ref().and_then(finished) == finished(document)
                }
                _ => false,
            };
            // Only a minus sign waits for the next byte.
            if !is_kept || event.offset + 1 < offset {
                return Err(format!("{event:?} after {offset} bytes is not final, or late").into());
            }
        }
    }
    run.stop(document)
}

/// Writes the text in pieces, with forks, drafts and rollbacks. Some of them the client sees.
fn with_detours(mut run: Run, output: &[u8], document: &Value, rng: &mut Rng) -> Fallible {
    let mut rollbacks = 8;
    while let rest @ [_, ..] = &output[run.output.len()..] {
        run.accept(&rest[..rng.usize(1..12).min(rest.len())])?;
        match rng.u8(..8) {
            0 => run.draft(rng, false)?,
            1 => run.draft(rng, true)?,
            2 => run = run.clone(),
            3 if rollbacks > 0 => {
                rollbacks -= 1;
                run.roll_back(rng.usize(..=run.starts.len().min(30)))?;
            }
            _ => {}
        }
        if rng.bool() {
            run.pull()?;
        }
    }
    run.stop(document)?;
    run.matcher.reset();
    run.pull()?;
    same(&run.client, &Client::default(), "after a reset")
}

#[derive(Clone)]
struct Run {
    matcher: GrammarMatcher,
    client: Client,
    output: Vec<u8>,
    /// Where each step begins in the output.
    starts: Vec<usize>,
}

impl Run {
    fn new(grammar: &CompiledGrammar) -> Self {
        let matcher = GrammarMatcher::new(grammar);
        Self { matcher, client: Client::default(), output: Vec::new(), starts: Vec::new() }
    }

    fn accept(&mut self, bytes: &[u8]) -> Fallible {
        match bytes {
            [byte] => self.matcher.accept_token((*byte).into())?,
            _ => self.matcher.accept_bytes(bytes)?,
        }
        self.record(bytes);
        Ok(())
    }

    fn record(&mut self, bytes: &[u8]) {
        self.starts.push(self.output.len());
        self.output.extend(bytes);
    }

    fn roll_back(&mut self, steps: usize) -> Fallible {
        self.matcher.rollback(steps)?;
        if let Some(start) = self.starts.drain(self.starts.len() - steps..).next() {
            self.output.truncate(start);
        }
        Ok(())
    }

    /// Takes those of some random tokens that are allowed, and rolls them back.
    fn draft(&mut self, rng: &mut Rng, is_seen: bool) -> Fallible {
        self.pull()?;
        let (before, steps) = (self.client.clone(), self.starts.len());
        let vocabulary = self.matcher.grammar().vocabulary().clone();
        for _ in 0..20 {
            let token = match rng.u8(..8) {
                0 => vocabulary.stop_tokens()[0],
                _ => rng.u32(..vocabulary.logits_width() as u32),
            };
            if self.matcher.accept_token(token).is_ok() {
                self.record(vocabulary.token_bytes(token).unwrap_or_default());
                if is_seen {
                    self.pull()?;
                }
            }
        }
        self.roll_back(self.starts.len() - steps)?;
        if !self.pull()?.is_empty() && !is_seen {
            return Err("a draft that was never seen gave events".into());
        }
        same(&self.client, &before, "after a draft")
    }

    fn stop(&mut self, document: &Value) -> Fallible {
        self.matcher.accept_token(self.matcher.stop_tokens()[0])?;
        self.pull()?;
        let rebuilt = (self.client.document.as_ref(), self.client.unfinished());
        same(&rebuilt, &(Some(document), None), "at the end")
    }

    /// Gives the client the new events. The snapshot must parse, and show what it then holds.
    fn pull(&mut self) -> Fallible<Vec<JsonEvent>> {
        let events = self.matcher.take_json_events()?;
        events.iter().try_for_each(|event| self.client.apply(event, &self.output))?;
        let snapshot = self.matcher.json_snapshot(0)?;
        let parsed = snapshot.as_ref().map(|it| serde_json::from_str(&it.text)).transpose()?;
        let unfinished = snapshot.and_then(|it| it.unfinished).map(|pointer| pointer.to_string());
        same(&parsed, &self.client.document, "in the snapshot")?;
        same(&unfinished.as_deref(), &self.client.unfinished(), "as the unfinished value")?;
        Ok(events)
    }
}

fn same<T: PartialEq + std::fmt::Debug>(found: &T, expected: &T, location: &str) -> Fallible {
    if found == expected {
        return Ok(());
    }
    Err(format!("found {found:?} {location}, and expected {expected:?}").into())
}
