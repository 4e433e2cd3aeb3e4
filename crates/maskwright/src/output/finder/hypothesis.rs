//! One account of what the bytes so far were, and its step.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Reader;
use crate::constraint::Role;
use crate::error::{Limit, Refusal};
use crate::grammar::parser::{
    EarleySet, Parse, Parser, Scan, Terminal, TerminalId, Thread, ThreadIdentity,
};
use crate::grammar::style::{Stepper, Ways};
use crate::json::automaton::{Expect, Lexeme};
use crate::lexeme::LookaheadSet;
use crate::support::Weigh;

#[derive(Clone)]
pub enum Hypothesis<R> {
    /// Threads that agree on all bytes so far, and took the latest for this.
    Threads { parse: Parse, label: Label, reader: R },
    /// In a styled value, whose ways each have a reader.
    Styled { set: Arc<EarleySet>, id: TerminalId, start: usize, ways: Ways<R> },
}

/// What a byte is taken for.
#[derive(Clone, Copy, PartialEq)]
pub struct Label {
    role: Role,
    /// If it is in a JSON value, the offset at which that began.
    value: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Unit<'t> {
    Byte(u8),
    /// A token that is matched as a whole.
    Token {
        token: u32,
        bytes: &'t [u8],
        is_stop: bool,
    },
}

/// Takes hypotheses past one unit.
pub struct Step<'a, R> {
    pub unit: Unit<'a>,
    pub offset: usize,
    pub parser: &'a Parser,
    /// What has become of them, in order of priority.
    pub next: &'a mut Vec<Hypothesis<R>>,
}

type Groups = SmallVec<[(Label, Parse); 2]>;

impl<R: Reader> Hypothesis<R> {
    pub fn start(parser: &Parser, reader: R) -> Self {
        let label = Label { role: Role::Content, value: None };
        Self::Threads { parse: Parse::start(parser), label, reader }
    }

    /// Reads a byte, if that can only go on with the one terminal that the text is in. Returns whether
    /// it was taken.
    #[inline]
    pub fn push_in_place(&mut self, byte: u8, offset: usize, parser: &Parser) -> Option<bool> {
        match self {
            Self::Threads { parse, label, reader } => {
                let [Thread { set, scan }] = &mut parse.threads[..] else { return None };
                scan.must_stay(byte, set, parser).then(|| {
                    label.push(reader, byte, offset);
                    scan.push(byte, &set.core, parser, &mut None)
                })
            }
            Self::Styled { id, ways, .. } => {
                let styled = parser.styled(*id);
                let may_end = parser.follow(*id).bytes.has(byte) && ways.may_end(styled);
                (!may_end)
                    .then(|| ways.push(byte, &mut Stepper { offset, ..Stepper::new(styled, 1) }))
            }
        }
    }

    /// As [`Parse::leave_strings`] does. Returns whether anything is left.
    pub fn leave_strings(&mut self, text: &[u8], parser: &Parser) -> bool {
        match self {
            Self::Threads { parse, .. } => {
                parse.leave_strings(text, parser);
                !parse.threads.is_empty()
            }
            Self::Styled { id, ways, .. } => {
                let stepper = &mut Stepper::new(parser.styled(*id), 1);
                text.first().into_iter().for_each(|&byte| ways.leave_strings(byte, stepper));
                !ways.0.is_empty()
            }
        }
    }

    /// As [`Parse::end_token`] does. Returns whether anything is left.
    #[inline]
    pub fn end_token(&mut self, is_stop: bool, parser: &Parser) -> bool {
        let Self::Threads { parse, .. } = self else { return !is_stop };
        parse.end_token(is_stop, parser);
        !parse.threads.is_empty()
    }

    /// Where it `has_rivals`, a finished terminal is left, which shows sooner that two have met.
    #[inline]
    pub fn flush(&mut self, has_rivals: bool, parser: &Parser, flush: impl Fn(&mut R)) {
        match self {
            Self::Threads { parse, label, reader } => {
                let is_over = |Thread { scan, .. }: &Thread| {
                    matches!(scan, Scan::Json(_, state)
                        if matches!(state.lexeme, Lexeme::Gap { expect: Expect::End, .. }))
                };
                if label.value.is_some() && parse.threads.iter().all(is_over) {
                    reader.close_value();
                }
                if has_rivals {
                    parse.leave_finished(parser);
                }
                flush(reader);
            }
            Self::Styled { ways, .. } => ways.0.iter_mut().for_each(|it| flush(&mut it.transcript)),
        }
    }

    #[inline]
    pub fn only_reader(&self) -> Option<&R> {
        match self {
            Self::Threads { reader, .. } => Some(reader),
            Self::Styled { ways, .. } => (ways.0.len() == 1).then(|| &ways.0[0].transcript),
        }
    }

    /// Its reader at the end of the output, if that may be here.
    pub fn at_stop(&self, offset: usize, parser: &Parser) -> Option<R> {
        match self {
            Self::Threads { parse, reader, .. } => parse.can_stop(parser).then(|| reader.clone()),
            Self::Styled { set, id, ways, .. } => {
                parser.set_after(&[(set, *id)]).ok().filter(|next| next.set.is_complete)?;
                let stepper = &mut Stepper { offset, ..Stepper::new(parser.styled(*id), 0) };
                ways.finish(stepper).map(|way| way.transcript)
            }
        }
    }

    /// Drops the threads that were seen, and notes the others. Returns whether any is left.
    pub fn keep_unseen(&mut self, seen: &mut FxHashSet<(ThreadIdentity, Option<usize>)>) -> bool {
        match self {
            Self::Threads { parse, label, .. } => {
                // Threads in JSON are equal only if they also began together.
                let is_known = |thread: &Thread| label.value.is_some() || !thread.is_json();
                let key =
                    |thread: &Thread| (thread.identity(), label.value.filter(|_| thread.is_json()));
                parse.threads.retain(|thread| !is_known(thread) || seen.insert(key(thread)));
                !parse.threads.is_empty()
            }
            Self::Styled { set, id, start, .. } => {
                seen.insert(((set.number, id.0 + 1, None, None), Some(*start)))
            }
        }
    }

    pub fn rank(&self) -> u8 {
        if let Self::Threads { label, .. } = self { label.rank() } else { 0 }
    }

    /// The bytes of its open levels.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Threads { parse, .. } => parse.bytes(),
            Self::Styled { ways, .. } => ways.0.iter().map(|way| way.state.outer_bytes()).sum(),
        }
    }
}

impl Label {
    /// Where a byte can be read in several ways, a value comes first, then markup, and then text.
    fn rank(&self) -> u8 {
        match self.role {
            _ if self.value.is_some() => 0,
            Role::Content | Role::Reasoning => 2,
            _ => 1,
        }
    }

    #[inline]
    fn push<R: Reader>(&self, reader: &mut R, byte: u8, offset: usize) {
        match self.value {
            Some(_) => reader.push(byte, offset),
            None => reader.push_text(byte, self.role),
        }
    }
}

impl<R: Reader> Step<'_, R> {
    pub fn take(&mut self, hypothesis: Hypothesis<R>) -> Result<(), Limit> {
        match hypothesis {
            Hypothesis::Threads { mut parse, label, reader } => {
                let wanted = self.unit.lookahead();
                let sets = parse.sets_before(|follow| follow.meets(wanted), self.parser)?;
                parse.threads.retain(|Thread { set, scan }| self.go_on(scan, set));
                let going_on = (!parse.threads.is_empty()).then_some((label, parse));
                self.begin(&sets, going_on.into_iter().collect(), reader, true)
            }
            Hypothesis::Styled { set, id, start, ways } => {
                self.in_styled(set, id, start, ways, true)
            }
        }
    }

    /// A value that has no text yet may be left here only if it `may_be_empty`.
    fn in_styled(
        &mut self,
        set: Arc<EarleySet>,
        id: TerminalId,
        start: usize,
        mut ways: Ways<R>,
        may_be_empty: bool,
    ) -> Result<(), Limit> {
        let parser = self.parser;
        let stepper = &mut Stepper { offset: self.offset, ..Stepper::new(parser.styled(id), 1) };
        let is_new = start == self.offset;
        let may_end = (may_be_empty || !is_new) && parser.follow(id).meets(self.unit.lookahead());
        let done = may_end.then(|| ways.finish(stepper)).flatten();
        let is_taken = match self.unit {
            Unit::Byte(byte) => ways.push(byte, stepper),
            Unit::Token { token, .. } => ways.push_token(token, stepper),
        };
        self.next.extend(is_taken.then(|| Hypothesis::Styled {
            set: set.clone(),
            id,
            start,
            ways,
        }));
        let Some(done) = done else { return Ok(()) };
        // The parser passes over a second empty value by itself, which ends any loop of them.
        self.begin(&[parser.set_after(&[(&set, id)])?.set], Groups::new(), done.transcript, !is_new)
    }

    /// Adds the terminals that begin with the unit to the threads that go on with it.
    fn begin(
        &mut self,
        sets: &[Arc<EarleySet>],
        mut groups: Groups,
        reader: R,
        may_be_empty: bool,
    ) -> Result<(), Limit> {
        let (parser, going_on) = (self.parser, groups.first().map(|group| group.0));
        let mut styled = SmallVec::<[_; 1]>::new();
        for set in sets {
            let is_styled = |id: &TerminalId| {
                matches!(parser.terminal(*id), Terminal::Styled(_))
                    && R::reads_values(parser.roles[id.index()])
            };
            styled.extend(set.core.others.iter().copied().filter(is_styled).map(|id| (set, id)));
            for (id, thread) in self.starts(set, |id| !is_styled(&id))? {
                let role = parser.roles[id.index()];
                let is_value = thread.is_json() && R::reads_values(role);
                let label = Label { role: R::role(role), value: is_value.then_some(self.offset) };
                match groups.iter_mut().find(|group| group.0 == label) {
                    Some((_, parse)) => parse.threads.push(thread),
                    None => groups.push((label, Parse { threads: smallvec![thread] })),
                }
            }
        }
        // A value that goes on comes before any that begins.
        groups.sort_by_key(|(label, _)| label.rank());
        let mut groups = groups.into_iter().peekable();
        if let Some(group) = groups.next_if(|it| Some(it.0) == going_on && it.0.value.is_some()) {
            let is_last = groups.peek().is_none() && styled.is_empty();
            if is_last {
                return self.add(group, going_on, reader);
            }
            self.add(group, going_on, reader.clone())?;
        }
        for (set, id) in styled {
            let (mut reader, value) = (reader.clone(), parser.styled(id));
            reader.close_value();
            reader.open_value(parser.roles[id.index()], value.automaton.tool.as_ref());
            self.in_styled(set.clone(), id, self.offset, value.start(reader), may_be_empty)?;
        }
        let readers = std::iter::repeat_n(reader, groups.len());
        groups.zip(readers).try_for_each(|(group, reader)| self.add(group, going_on, reader))
    }

    fn add(
        &mut self,
        (label, mut parse): (Label, Parse),
        going_on: Option<Label>,
        mut reader: R,
    ) -> Result<(), Limit> {
        let parser = self.parser;
        if let Err(Refusal::Limit(limit)) = parse.merge_threads(parser) {
            return Err(limit);
        }
        if Some(label) != going_on {
            reader.close_value();
            if label.value.is_some() {
                let mut tools = parse.threads.iter().map(|thread| match thread.scan {
                    Scan::Json(id, _) => parser.json(id).tool.as_ref(),
                    _ => None,
                });
                let tool =
                    tools.next().flatten().filter(|&first| tools.all(|it| it == Some(first)));
                reader.open_value(label.role, tool);
            }
        }
        match self.unit {
            Unit::Byte(byte) => label.push(&mut reader, byte, self.offset),
            Unit::Token { bytes, .. } => {
                bytes.iter().for_each(|&it| reader.push_text(it, label.role))
            }
        }
        self.next.push(Hypothesis::Threads { parse, label, reader });
        Ok(())
    }

    /// Takes a thread's terminal past the unit, if it can go on with that.
    fn go_on(&self, scan: &mut Scan, set: &EarleySet) -> bool {
        match self.unit {
            Unit::Byte(byte) => scan.push(byte, &set.core, self.parser, &mut None),
            Unit::Token { token, .. } => {
                scan.after_token(token, self.parser).map(|next| *scan = next).is_some()
            }
        }
    }

    /// The threads of the `wanted` terminals that begin with the unit, each with a terminal of its role.
    fn starts(
        &self,
        set: &Arc<EarleySet>,
        wanted: impl Fn(TerminalId) -> bool,
    ) -> Result<SmallVec<[(TerminalId, Thread); 2]>, Limit> {
        let (parser, mut threads) = (self.parser, SmallVec::new());
        let words =
            set.core.word_lists.iter().map(|&all| (TerminalId(all.start), Scan::Words(all)));
        let others = set.core.others.iter().copied().filter(|&id| wanted(id));
        let others = others.filter(|id| parser.firsts[id.index()].meets(self.unit.lookahead()));
        for (id, mut scan) in words.chain(others.map(|id| (id, Scan::start(id, parser)))) {
            if let (Unit::Token { token, is_stop, .. }, Scan::NotStarted) = (self.unit, &scan) {
                if parser.terminal(id).takes(token, is_stop) {
                    threads.push((id, scan.began_in(&parser.set_after(&[(set, id)])?.set)));
                }
            } else if self.go_on(&mut scan, set) {
                threads.push((id, scan.began_in(set)));
            }
        }
        Ok(threads)
    }
}

impl Unit<'_> {
    fn lookahead(self) -> LookaheadSet {
        if let Self::Byte(byte) = self { LookaheadSet::of_byte(byte) } else { LookaheadSet::TOKEN }
    }
}
