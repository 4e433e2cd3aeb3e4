//! Writes the rest of a JSON value: closes what may close, and adds what is lacking.

use super::container::{Container, ContainerCloser};
use super::costs::{CONSTANTS, NEVER, Pick};
use super::{Costs, Tails};
use crate::budget::Suffix;
use crate::json::automaton::{
    Alternative, Automaton, Context, Expect, Frame, Lexeme, NodeId, RuleId, State,
};
use crate::support::Fuel;

/// The work that one byte of a completion may take, on average.
const WORK_PER_BYTE: u64 = 40;
const EARLIER_ITEM_WORK: usize = 16;

/// Completions meet within their first few values, so later tails are not kept.
const KEPT_TAILS: usize = 4;

pub(super) struct Writer<'a> {
    pub costs: &'a Costs,
    pub cx: Context<'a>,
    pub state: State,
    pub text: Vec<u8>,
    pub fuel: Fuel,
    longest: usize,
    /// One for each container that the completion has opened and not closed.
    aims: Vec<Aim>,
}

/// The rule for which a container was opened. Another might be shorter, but not for its parents.
#[derive(Clone, Copy)]
struct Aim {
    rule: RuleId,
    below: u64,
}

impl State {
    /// A text of at most `longest` bytes that completes this state's value.
    pub fn completion(
        &self,
        automaton: &Automaton,
        costs: &Costs,
        longest: usize,
        tails: &mut Tails,
    ) -> Option<Suffix> {
        let work = WORK_PER_BYTE.saturating_mul(longest as u64);
        let mut writer = Writer {
            costs,
            cx: Context::new(automaton),
            state: self.clone(),
            text: Vec::new(),
            fuel: Fuel::new(work),
            longest,
            aims: Vec::new(),
        };
        let lexeme = writer.end_lexeme().map(|()| writer.text.len());
        writer.cx.read_earlier = false;
        let lexeme = lexeme.filter(|_| writer.end_containers(tails).is_some());
        tails.work += work - writer.fuel.left();
        let reads_earlier = writer.cx.read_earlier;
        Some(Suffix { lexeme: lexeme?, reads_earlier, ..Suffix::of_text(writer.text) })
    }

    /// The work of reading one byte, searches aside. It grows with the rules that read a string.
    pub fn work_of_a_step(&self) -> usize {
        8 + if let Lexeme::String(_, cursor) = &self.lexeme {
            2 * cursor.live_rules.len()
        } else {
            0
        }
    }
}

impl<'a> Writer<'a> {
    fn end_containers(&mut self, tails: &mut Tails) -> Option<()> {
        let mut passed = Vec::new();
        while let Lexeme::Gap { expect, whitespace } = self.state.lexeme {
            if let (Expect::CommaOrClose, 0, [], Some(frame)) =
                (expect, whitespace, &self.aims[..], &self.state.frame)
            {
                if let Some(tail) = tails.get(frame, self.cx.automaton) {
                    self.text.extend(&tail.text);
                    self.cx.read_earlier |= tail.reads_earlier;
                    break;
                }
                if passed.len() < KEPT_TAILS {
                    passed.push((frame.clone(), self.text.len()));
                }
            }
            match expect {
                Expect::End => break,
                Expect::Colon => self.put(b":")?,
                Expect::Value => self.value()?,
                Expect::Key => self.key()?,
                _ => self.close_or_add(expect)?,
            }
            self.end_lexeme()?;
        }
        for (frame, start) in passed {
            let tail = Suffix {
                reads_earlier: self.cx.read_earlier,
                ..Suffix::of_text(self.text[start..].to_vec())
            };
            tails.insert(frame, self.cx.automaton, tail);
        }
        Some(())
    }

    fn close_or_add(&mut self, expect: Expect) -> Option<()> {
        let frame = self.state.frame.clone()?;
        let close = |writer: &mut Self| {
            writer.attempt(|writer| writer.put(if frame.is_object { b"}" } else { b"]" }))?;
            writer.aims.pop();
            Some(())
        };
        let is_ready = self
            .aimed(&frame)
            .is_none_or(|(closer, alternative)| closer.container.can_close(&alternative.registers));
        if is_ready && close(self).is_some() {
            return Some(());
        }
        let add = |writer: &mut Self| match expect {
            Expect::CommaOrClose => writer.put(b","),
            Expect::KeyOrClose => writer.key(),
            _ => writer.value(),
        };
        self.attempt(add).or_else(|| close(self))
    }

    fn key(&mut self) -> Option<()> {
        let frame = self.state.frame.clone()?;
        let planned = self.cheapest(&frame, |closer, alternative, fuel| {
            let next = closer.next(&alternative.registers, fuel).ok()??;
            let bytes = next.bytes.saturating_add(closer.rest(&next.after, fuel).ok()?);
            Some((bytes, (alternative.rule, next.slot)))
        });
        let write = |writer: &mut Self| {
            let (bytes, (rule, slot)) = planned?;
            writer.has_room(bytes)?;
            let automaton = writer.cx.automaton;
            let rule = automaton.object(rule);
            match slot.checked_sub(rule.named()) {
                None => writer.word(&automaton.words(rule.names)[slot]),
                Some(class) => writer.shortest_string(rule.classes[class]),
            }
        };
        self.attempt(write).or_else(|| self.put(b"\""))
    }

    fn value(&mut self) -> Option<()> {
        let planned = match self.state.frame.clone() {
            Some(frame) => {
                // Each try at a unique item goes through the earlier ones.
                let earlier = if frame.is_object { 0 } else { frame.earlier.len() };
                self.fuel.spend(EARLIER_ITEM_WORK * earlier).ok()?;
                self.cheapest(&frame, |closer, alternative, fuel| {
                    closer.value(&alternative.registers, alternative.slot.index(), fuel).ok()?
                })
            }
            None => Some((self.costs.least(self.cx.automaton.root), self.cx.automaton.root)),
        };
        if let Some((bytes, node)) = planned {
            self.has_room(bytes)?;
            if self.attempt(|writer| writer.shortest_value(node)).is_some() {
                return Some(());
            }
        }
        // The shortest value is taken. Start any other, of the kinds that differ soonest.
        let constants = CONSTANTS.map(|(_, word)| word.as_bytes());
        let mut starts = [&b"\""[..]].into_iter().chain(constants).chain([&b"["[..], b"{"]);
        self.attempt(Self::any_number).or_else(|| {
            let start = starts.find(|start| self.attempt(|writer| writer.put(start)).is_some())?;
            if matches!(start, b"[" | b"{") {
                self.aims.push(Aim { rule: RuleId(u32::MAX), below: NEVER });
            }
            Some(())
        })
    }

    fn shortest_value(&mut self, node: NodeId) -> Option<()> {
        let automaton = self.cx.automaton;
        match self.costs.pick(node) {
            Pick::Constant(word) => self.put(word.as_bytes()),
            Pick::Word(index) => {
                self.word(&automaton.words(automaton.node(node).words)[index as usize])
            }
            Pick::String(rule) => self.shortest_string(rule),
            Pick::Number(rule) => self.shortest_number(rule),
            Pick::Container { is_object, rule } => {
                self.put(if is_object { b"{" } else { b"[" })?;
                self.aims.push(Aim { rule, below: self.costs.least(node) });
                Some(())
            }
        }
    }

    /// The bytes that the innermost container still needs, where the state is after a key or a value.
    pub fn rest_of_container(&mut self) -> u64 {
        let Some(frame) = self.state.frame.clone() else { return 0 };
        let has_key = matches!(self.state.lexeme, Lexeme::Gap { expect: Expect::Colon, .. });
        let rest = |closer: ContainerCloser, it: &Alternative, fuel: &mut Fuel| match has_key {
            true => Some((closer.value(&it.registers, it.slot.index(), fuel).ok()??.0, ())),
            false => Some((closer.rest(&it.registers, fuel).ok()?, ())),
        };
        self.cheapest(&frame, rest).map_or(NEVER, |(bytes, ())| bytes)
    }

    /// What `plan` makes of the aim, or else of the alternative for which it gives the fewest bytes.
    fn cheapest<T>(
        &mut self,
        frame: &Frame,
        plan: impl Fn(ContainerCloser, &Alternative, &mut Fuel) -> Option<(u64, T)>,
    ) -> Option<(u64, T)> {
        let aimed = self.aimed(frame);
        let aimed = aimed.and_then(|(closer, aimed)| plan(closer, aimed, &mut self.fuel));
        aimed.filter(|(bytes, _)| *bytes < NEVER).or_else(|| {
            let plans = frame.alternatives.iter().filter_map(|alternative| {
                plan(self.closer(frame, alternative.rule, NEVER), alternative, &mut self.fuel)
            });
            plans.min_by_key(|(bytes, _)| *bytes)
        })
    }

    fn aimed<'f>(&self, frame: &'f Frame) -> Option<(ContainerCloser<'a>, &'f Alternative)> {
        let Aim { rule, below } = *self.aims.last()?;
        let alternative = frame.alternatives.iter().find(|each| each.rule == rule)?;
        Some((self.closer(frame, rule, below), alternative))
    }

    fn closer(&self, frame: &Frame, rule: RuleId, below: u64) -> ContainerCloser<'a> {
        let automaton = self.cx.automaton;
        let container = Container::new(frame.is_object, rule, automaton);
        ContainerCloser { automaton, costs: self.costs, container, below }
    }

    /// Undoes what `write` wrote if it fails. It pays for the copy of the state that this takes.
    pub fn attempt<T>(&mut self, write: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.fuel.spend(self.state.work_of_a_step() / 4).ok()?;
        let (state, length) = (self.state.clone(), self.text.len());
        write(self).or_else(|| {
            self.state = state;
            self.text.truncate(length);
            None
        })
    }

    /// Writes the bytes, after any whitespace that a fixed layout demands. A failure spoils the state.
    pub fn put(&mut self, bytes: &[u8]) -> Option<()> {
        self.has_room(bytes.len() as u64)?;
        self.fuel.spend(self.state.work_of_a_step().saturating_mul(bytes.len())).ok()?;
        for &byte in bytes {
            self.put_whitespace_before(byte)?;
            self.state.push(byte, &mut self.cx).then(|| self.text.push(byte))?;
        }
        Some(())
    }

    pub fn put_whitespace_before(&mut self, byte: u8) -> Option<()> {
        while let Lexeme::Gap { .. } = self.state.lexeme
            && let Some(layout) = self.state.layout_position(self.cx.automaton)
            && !layout.allows(byte)
        {
            let space = layout.next_whitespace()?;
            self.state.push(space, &mut self.cx).then(|| self.text.push(space))?;
        }
        Some(())
    }

    pub fn has_room(&self, bytes: u64) -> Option<()> {
        (bytes.saturating_add(self.text.len() as u64) <= self.longest as u64).then_some(())
    }
}
