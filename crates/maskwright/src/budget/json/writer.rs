//! Writes the rest of a JSON value: closes what may close, and adds what is lacking.
//!
//! It keeps each container to one rule, in its own copy of the state. Every state that the automaton
//! allows has a completion, so what it then lets through leads to an end of that rule.

use super::container::{Container, ContainerCloser};
use super::costs::{CONSTANTS, NodeCosts, Pick};
use super::{Costs, Gauge, Tails};
use crate::budget::{NEVER, Suffix};
use crate::json::automaton::{
    Alternative, Automaton, Candidate, Context, Expect, Frame, Lexeme, NodeId, State, Value,
};
use crate::support::Fuel;

/// The work that one byte of a completion may take, on average.
const WORK_PER_BYTE: u64 = 40;
const EARLIER_ITEM_WORK: usize = 16;

/// How many ways through the open containers are compared, at most.
const COMPARED_CHAINS: usize = 4096;

/// Each [search](super::search) allows one more round of recursion.
const SEARCHES: usize = 3;

/// Completions meet within their first few values, so later tails are not kept.
const KEPT_TAILS: usize = 4;

pub(super) struct Writer<'a> {
    pub costs: &'a Costs,
    pub cx: Context<'a>,
    pub state: State,
    pub text: Vec<u8>,
    pub fuel: Fuel,
    /// What the value that is being written must not be, in order.
    pub avoided: Vec<Value>,
    /// See [`Suffix::slop`]. It is not 0 if anything that was written depends on earlier keys or items.
    pub slop: u64,
    longest: usize,
    pub opened: Vec<Opened>,
}

/// A container that the completion has opened and not closed.
pub(super) struct Opened {
    container: Container,
    /// What its values cost less than.
    below: u64,
    /// Whether it is in a unique item, and has a free spot.
    waits: bool,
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
        let mut write = |work: u64, end: &dyn Fn(&mut Writer, &mut Tails) -> Option<()>| {
            let (cx, state, fuel) = (Context::new(automaton), self.clone(), Fuel::new(work));
            let (text, avoided, slop, opened) = Default::default();
            let mut writer =
                Writer { costs, cx, state, text, fuel, avoided, slop, longest, opened };
            let written = writer.end_lexeme().and_then(|()| end(&mut writer, tails));
            tails.work += work - writer.fuel.left();
            written.map(|()| Suffix { slop: writer.slop, ..Suffix::of_text(writer.text) })
        };
        let work = longest as u64;
        write(work.saturating_mul(WORK_PER_BYTE), &|it, tails| it.end_containers(tails)).or_else(
            || {
                let mut searches = (0..SEARCHES).filter(|_| costs.deviation == NEVER);
                let found = searches.find_map(|times| write(work, &|it, _| it.search(times)))?;
                Some(Suffix { slop: NEVER, ..found })
            },
        )
    }

    /// The work of reading one byte, searches aside. It grows with the rules that read a string.
    pub fn work_of_a_step(&self) -> usize {
        let Lexeme::String(_, cursor) = &self.lexeme else { return 8 };
        8 + 2 * cursor.live_rules.len()
    }
}

impl<'a> Writer<'a> {
    fn end_containers(&mut self, tails: &mut Tails) -> Option<()> {
        let mut passed = Vec::new();
        while let Lexeme::Gap { expect, whitespace } = self.state.lexeme {
            if let (Expect::CommaOrClose, 0, [], Some(frame)) =
                (expect, whitespace, &self.opened[..], &self.state.frame)
            {
                if let Some((tail, slop)) = tails.get(frame, self.cx.automaton) {
                    self.text.extend(tail);
                    self.slop = self.slop.max(slop);
                    break;
                }
                if passed.len() < KEPT_TAILS {
                    passed.push((frame.clone(), self.text.len()));
                }
            }
            if expect == Expect::End {
                break;
            }
            self.write_next(expect)?;
        }
        for (frame, start) in passed {
            tails.insert(frame, self.cx.automaton, &self.text[start..], self.slop);
        }
        Some(())
    }

    /// Writes up to the next gap.
    pub fn write_next(&mut self, expect: Expect) -> Option<()> {
        self.choose_rule(expect);
        match expect {
            Expect::Colon => self.put(b":")?,
            Expect::Value => self.value()?,
            Expect::Key => self.key()?,
            _ => self.close_or_add(expect)?,
        }
        self.end_lexeme()
    }

    /// Keeps the innermost container to its cheapest rule. After a comma, or a line feed that rules out
    /// its end, that must be one which can go on.
    fn choose_rule(&mut self, expect: Expect) {
        let Some(frame) = self.state.frame.clone().filter(|it| it.alternatives.len() > 1) else {
            return;
        };
        let layout = self.state.layout_position(self.cx.automaton);
        let goes_on = match expect {
            Expect::KeyOrClose | Expect::ValueOrClose => layout.is_some_and(|it| it.has_chosen()),
            _ => expect == Expect::Key || expect == Expect::Value && !frame.is_object,
        };
        let must_close = expect == Expect::CommaOrClose && layout.is_some_and(|it| it.has_chosen());
        let costs = frame.alternatives.iter().map(|alternative| {
            let alone = frame.with_only(alternative);
            let is_stuck = goes_on && !alone.can_go_on(&mut self.cx)
                || must_close && alone.close(&mut self.cx).is_none();
            (is_stuck, self.rest_under(&frame, alternative))
        });
        let cheapest = costs.zip(0..).min().map_or(0, |(_, index)| index);
        self.state.frame = Some(frame.with_only(&frame.alternatives[cheapest]).into());
    }

    fn close_or_add(&mut self, expect: Expect) -> Option<()> {
        let bracket = if self.state.frame.as_ref()?.is_object { b"}" } else { b"]" };
        if self.attempt(|writer| writer.put(bracket)).is_some() {
            self.opened.pop();
            return Some(());
        }
        match expect {
            Expect::CommaOrClose => self.put(b","),
            Expect::KeyOrClose => self.key(),
            _ => self.value(),
        }
    }

    fn key(&mut self) -> Option<()> {
        let (frame, automaton) = (self.state.frame.clone()?, self.cx.automaton);
        let alternative @ Alternative { rule, registers, .. } = &frame.alternatives[0];
        let (rule, slots) = (automaton.object(*rule), frame.key_slots(alternative, &mut self.cx));
        self.fuel.spend(rule.slots.len() / 4).ok()?;
        let closer = self.closer(&frame, alternative);
        let mut next = |closer: ContainerCloser| {
            closer.next(registers, |slot| slots.contains(slot), &mut self.fuel).ok()?
        };
        // To differ from an earlier item may take a value that is dearer than the whole.
        let slot = next(closer).or_else(|| next(ContainerCloser { below: NEVER, ..closer }))?.slot;
        self.has_room(rule.size.min.saturating_sub(registers.count))?;
        match slot.checked_sub(rule.named()) {
            None => self.word(&automaton.words(rule.names)[slot]),
            Some(class) => {
                self.slop =
                    self.slop.max(self.costs.strings[rule.classes[class].index()].to_differ(1));
                self.string(rule.classes[class])
            }
        }
    }

    fn value(&mut self) -> Option<()> {
        let (automaton, costs) = (self.cx.automaton, self.costs);
        let Some(frame) = self.state.frame.clone() else {
            return self.value_of(automaton.root, true);
        };
        let alternative @ Alternative { rule, registers, slot, .. } = &frame.alternatives[0];
        if !frame.is_object {
            // Each try at a unique item goes through the earlier ones.
            self.fuel.spend(EARLIER_ITEM_WORK * frame.earlier.len()).ok()?;
            self.has_room(automaton.array(*rule).length.min.saturating_sub(registers.count))?;
        }
        let (closer, choices) =
            (self.closer(&frame, alternative), frame.choices(alternative, automaton));
        let candidates = frame.candidates(&mut self.cx);
        let mut ranked = Vec::from_iter(candidates.iter().map(|candidate| {
            let own = choices.iter().filter(|it| candidates.len() > 1 && it.node == candidate.node);
            let each =
                own.flat_map(|it| closer.through(registers, slot.index(), it, &mut self.fuel));
            (each.min().unwrap_or(NEVER), costs.of(candidate.node).least, candidate)
        }));
        ranked.sort_by_key(|it| (it.0, it.1));
        // Another container may never end, so first come the other values that do as much for this one.
        let &(cost, least, best) = ranked.first()?;
        let as_good =
            ranked.iter().filter(|it| it.0.saturating_sub(it.1) <= cost.saturating_sub(least));
        // An item differs as soon as it can, and is then free. One with a free spot waits for that.
        let waits = self.opened.iter().any(|it| it.waits);
        let rivals = frame.rivals(automaton);
        let differs =
            |it: &Candidate| !rivals.is_empty() && (!waits || costs.of(it.node).has_free_spot);
        let differing =
            as_good.clone().filter(|it| differs(it.2)).map(|it| (it.2, &rivals[..], false));
        let mut tries = differing.chain(as_good.map(|it| (it.2, &[][..], false))).chain([(
            best,
            &[][..],
            true,
        )]);
        let written = tries.find_map(|(candidate, rivals, may_open)| {
            self.avoided =
                rivals.iter().copied().chain(candidate.excluded.iter()).cloned().collect();
            self.avoided.sort_unstable();
            self.avoided.dedup();
            if frame.records_children(automaton) {
                let unique = Gauge { automaton, costs }.unique(candidate.node, 1);
                self.slop = self.slop.max(1).max(unique - costs.of(candidate.node).whole);
            }
            self.value_of(candidate.node, may_open)
        });
        self.avoided.clear();
        written
    }

    /// The node's shortest value or, if that is taken, one of the kinds that differ soonest. That is another
    /// container only if it `may_open` one.
    fn value_of(&mut self, id: NodeId, may_open: bool) -> Option<()> {
        let (automaton, costs) = (self.cx.automaton, self.costs);
        let (node, &NodeCosts { least, pick, has_free_spot, .. }) =
            (automaton.node(id), costs.of(id));
        let is_compared =
            self.state.frame.as_ref().is_some_and(|it| it.records_children(automaton));
        // An item that differs by holding its own kind might do so for ever.
        let times = |it: Container| self.opened.iter().filter(|own| own.container == it).count();
        let is_put_off = matches!(pick, Pick::Container(it) if is_compared && times(it) > 0);
        let mut containers = Vec::from_iter(Container::of_node(id, automaton).filter(|_| may_open));
        containers.sort_by_key(|&it| times(it));
        let constants = CONSTANTS.into_iter().filter(|(kind, _)| node.kinds.has(*kind));
        let words = std::iter::once_with(|| costs.cheapest_first(node.words)).flatten();
        let others = (node.numbers.iter().map(Pick::Number))
            .chain(node.strings.iter().copied().map(Pick::String))
            .chain(constants.map(|(_, word)| Pick::Constant(word)))
            .chain(words.map(Pick::Word))
            .chain(containers.into_iter().map(Pick::Container));
        let shortest = (!is_put_off).then_some((pick, least));
        shortest.into_iter().chain(others.map(|it| (it, NEVER))).find_map(|(pick, below)| {
            let waits = is_compared && has_free_spot && below < NEVER;
            self.attempt(|writer| match pick {
                Pick::None => None,
                Pick::Constant(word) => writer.constant(word),
                Pick::Word(index) => writer.word(&automaton.words(node.words)[index]),
                Pick::String(rule) => writer.string(rule),
                Pick::Number(rule) => writer.number(rule),
                Pick::Container(container) => writer.open(Opened { container, below, waits }),
            })
        })
    }

    fn open(&mut self, opened: Opened) -> Option<()> {
        let (Container::Object(rule) | Container::Array(rule)) = opened.container;
        self.put(if matches!(opened.container, Container::Object(_)) { b"{" } else { b"[" })?;
        let frame = self.state.frame.as_mut()?;
        let alternative = frame.alternatives.iter().find(|it| it.rule == rule)?;
        if frame.alternatives.len() > 1 {
            *frame = frame.with_only(alternative).into();
        }
        self.opened.push(opened);
        Some(())
    }

    /// What the innermost container still needs after a key or a value, or before what is lacking, and what
    /// those around it then do.
    pub fn rest_under(&mut self, frame: &Frame, alternative: &Alternative) -> u64 {
        let around =
            self.rest_around(frame, alternative, COMPARED_CHAINS / frame.alternatives.len());
        let (closer, fuel) = (self.closer(frame, alternative), &mut self.fuel);
        let Alternative { registers, slot, .. } = alternative;
        let own = match self.state.lexeme {
            Lexeme::Gap { expect: Expect::Colon | Expect::Value, .. } if frame.is_object => {
                let choices = frame.choices(alternative, self.cx.automaton).iter();
                choices.flat_map(|it| closer.through(registers, slot.index(), it, fuel)).min()
            }
            _ => closer.rest(registers, fuel).ok(),
        };
        own.unwrap_or(NEVER).saturating_add(around)
    }

    /// A value that fails one schema of a `oneOf` is cheap, but its parent must then satisfy another. It
    /// looks outwards for as long as the rules there make at most so many `chains`.
    fn rest_around(&mut self, frame: &Frame, alternative: &Alternative, chains: usize) -> u64 {
        let Some(parent) = frame.parent.as_deref().filter(|it| it.alternatives.len() < chains)
        else {
            return 0;
        };
        let (automaton, own) =
            (self.cx.automaton, Container::new(frame.is_object, alternative.rule));
        let mut least = NEVER;
        for outer @ Alternative { registers, slot, .. } in parent.alternatives.iter() {
            let closer = ContainerCloser { below: NEVER, ..self.closer(parent, outer) };
            let choices = parent.choices(outer, automaton).iter();
            for choice in
                choices.filter(|it| Container::of_node(it.node, automaton).any(|it| it == own))
            {
                let cost = closer
                    .through(registers, slot.index(), choice, &mut self.fuel)
                    .unwrap_or(NEVER);
                let around =
                    self.rest_around(parent, outer, chains / (4 * parent.alternatives.len()));
                least = least.min(
                    cost.saturating_sub(self.costs.of(choice.node).least).saturating_add(around),
                );
            }
        }
        least
    }

    fn closer(&self, frame: &Frame, alternative: &Alternative) -> ContainerCloser<'a> {
        let container = Container::new(frame.is_object, alternative.rule);
        let below = self.opened.last().map_or(NEVER, |it| it.below);
        ContainerCloser { automaton: self.cx.automaton, costs: self.costs, container, below }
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
            while let Lexeme::Gap { .. } = self.state.lexeme
                && let Some(layout) = self.state.layout_position(self.cx.automaton)
                && !layout.allows(byte)
            {
                let space = layout.next_whitespace()?;
                self.state.push(space, &mut self.cx).then(|| self.text.push(space))?;
            }
            self.state.push(byte, &mut self.cx).then(|| self.text.push(byte))?;
        }
        Some(())
    }

    pub fn has_room(&self, bytes: u64) -> Option<()> {
        (bytes.saturating_add(self.text.len() as u64) <= self.longest as u64).then_some(())
    }
}
