//! A short text that completes a parse: the rest of a terminal, and then the cheapest way out of
//! the rules that are open.

mod costs;
mod route;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::costs::{Costs, Reserve};
use self::route::Route;
use crate::budget::json::Tails;
use crate::budget::styled::StyledFinisher;
use crate::budget::suffix::{Break, Suffix};
use crate::grammar::parser::{
    EarleySet, Parse, Parser, PatternCursor, Scan, Symbol, Terminal, TerminalId, Thread,
};
use crate::grammar::style::Ways;
use crate::json::automaton::State;
use crate::lexeme::PartialChar;
use crate::support::Fuel;

/// Finds completions, and remembers the parts that many share.
pub struct ParseFinisher<'a> {
    parser: &'a Parser,
    costs: &'a Costs,
    longest: usize,
    /// By a set's number and the terminal that began there.
    routes: FxHashMap<(u64, TerminalId), Option<Rc<Route>>>,
    tails: Tails,
    /// The work outside JSON values.
    work: u64,
}

impl<'a> ParseFinisher<'a> {
    /// No completion has more than `longest` bytes.
    pub fn new(parser: &'a Parser, costs: &'a Costs, longest: usize) -> Self {
        let (routes, tails, work) = Default::default();
        Self { parser, costs, longest, routes, tails, work }
    }

    /// The work of all its completions so far.
    pub fn work(&self) -> u64 {
        self.work + self.tails.work
    }

    /// Whether it has done more work than one step may. It then finds nothing more.
    pub fn is_spent(&self) -> bool {
        self.work() > self.parser.limits.mask_work()
    }

    fn may_go_on(&self) -> Option<()> {
        (!self.is_spent()).then_some(())
    }

    pub fn completion(&mut self, Thread { set, scan }: &Thread) -> Option<Suffix> {
        self.may_go_on()?;
        let parser = self.parser;
        let (mut suffix, terminal) = match scan {
            Scan::NotStarted if set.is_complete => return Some(Suffix::default()),
            Scan::NotStarted => {
                let words = set.core.words.iter().map(TerminalId::new);
                let terminals = words.chain(set.core.others.iter().copied());
                let costs = self.costs;
                let terminal = self.cheapest(set, terminals.map(|id| (costs.terminal(id), id)))?;
                let mut suffix = Suffix::default();
                self.write_terminal(terminal, &mut suffix)?;
                (suffix, terminal)
            }
            Scan::Words(range) => {
                let rest = |word: usize| &parser.words[word].as_bytes()[range.matched as usize..];
                let words = range.indices().filter(|&word| set.core.words.contains(word));
                let word =
                    self.cheapest(set, words.map(|w| (rest(w).len() as u64, TerminalId::new(w))))?;
                let rest = Some(rest(word.index())).filter(|rest| rest.len() <= self.longest)?;
                (Suffix::of_text(rest.to_vec()), word)
            }
            Scan::Pattern(id, cursor) => (self.end_pattern(*id, *cursor)?, *id),
            Scan::Json(id, state) => (self.end_json(*id, state)?, *id),
            Scan::Styled(id, ways) => (self.end_styled(*id, ways)?, *id),
        };
        suffix.append(self.after(set, terminal)?);
        Some(suffix)
    }

    /// The completion after a special token, for each styled value that takes it.
    pub fn after_styled_token(&mut self, parse: &Parse, token: u32) -> Vec<Suffix> {
        let next = parse.after_token(token, None, false, self.parser).into_iter();
        let threads = next.flat_map(|next| next.threads).filter(Thread::is_json);
        threads.filter_map(|thread| self.completion(&thread)).collect()
    }

    /// The completion after a terminal that began in `set`.
    pub fn after(&mut self, set: &Arc<EarleySet>, terminal: TerminalId) -> Option<&Suffix> {
        let route = self.route(set, terminal)?;
        if route.written.get().is_none() {
            let written = self.write(&route);
            route.written.set(written).ok()?;
        }
        self.routes[&(set.number, terminal)].as_ref()?.written.get()?.as_ref()
    }

    /// Of some terminals, each with the bytes that it needs, the one that ends the text soonest.
    fn cheapest(
        &mut self,
        set: &Arc<EarleySet>,
        terminals: impl Iterator<Item = (u64, TerminalId)>,
    ) -> Option<TerminalId> {
        let terminals = Vec::from_iter(terminals);
        self.work += 2 * terminals.len() as u64;
        let totals = terminals
            .into_iter()
            .filter_map(|(bytes, id)| Some((bytes.saturating_add(self.route(set, id)?.bytes), id)));
        totals.min().map(|(_, id)| id)
    }

    fn route(&mut self, set: &Arc<EarleySet>, terminal: TerminalId) -> Option<Rc<Route>> {
        self.may_go_on()?;
        let find = || {
            let mut fuel = Fuel::new(self.parser.limits.step_work);
            let route = Route::find(set, terminal, self.costs, &mut fuel);
            self.work += self.parser.limits.step_work - fuel.left();
            route.map(Rc::new)
        };
        self.routes.entry((set.number, terminal)).or_insert_with(find).clone()
    }

    fn write(&mut self, route: &Route) -> Option<Suffix> {
        if route.bytes > self.longest as u64 {
            return None;
        }
        let mut suffix = Suffix::default();
        let mut stack = Vec::from_iter(route.dots.iter().rev().copied());
        while let Some(dot) = stack.pop() {
            self.work += 1;
            self.may_go_on()?;
            if self.costs.rest(dot) == 0 {
                continue;
            }
            stack.push(dot.next());
            match self.parser.symbols[dot.index()] {
                Symbol::Terminal(id) => self.write_terminal(id, &mut suffix)?,
                Symbol::Nonterminal(rule) => stack.push(self.costs.cheapest_production(rule)),
                Symbol::End => {}
            }
        }
        Some(suffix)
    }

    fn write_terminal(&mut self, id: TerminalId, suffix: &mut Suffix) -> Option<()> {
        if let Some(word) = self.parser.words.get(id.index()) {
            return (word.len() <= self.longest).then(|| suffix.text.extend(word.as_bytes()));
        }
        match self.parser.terminal(id) {
            Terminal::Pattern { .. } => {
                suffix.append(&self.end_pattern(id, PatternCursor::default())?)
            }
            Terminal::Json(_) => {
                let value = self.end_json(id, &State::start())?;
                suffix.append(&Suffix { reads_earlier: false, ..value })
            }
            Terminal::Styled(styled) => {
                let value = self.end_styled(id, &styled.start(()))?;
                suffix.append(&Suffix { styled_json: Vec::new(), ..value })
            }
            Terminal::Tokens { .. } => suffix.push(Break::Terminal(id)),
        }
        Some(())
    }

    fn end_pattern(&mut self, id: TerminalId, mut cursor: PatternCursor) -> Option<Suffix> {
        let (rule, _) = self.parser.pattern(id);
        let mut text = Vec::new();
        while cursor.partial != PartialChar::None {
            let mut steps = (0x80..0xC0).map(|byte| (byte, cursor));
            let (byte, next) =
                steps.find_map(|(byte, mut next)| next.push(byte, rule).then_some((byte, next)))?;
            text.push(byte);
            cursor = next;
        }
        if rule.length().min.saturating_sub(cursor.written) > self.longest as u64 {
            return None;
        }
        text.extend(String::from_iter(rule.completion(cursor.state, cursor.written)).into_bytes());
        self.work += 4 * text.len() as u64;
        Some(Suffix::of_text(text))
    }

    fn end_json(&mut self, id: TerminalId, state: &State) -> Option<Suffix> {
        let (parser, costs) = (self.parser, self.costs.json(id));
        let mut suffix = state.completion(parser.json(id), costs, self.longest, &mut self.tails)?;
        suffix.split_control_tokens(0, &parser.control_tokens);
        self.work += (suffix.text.len() * parser.control_tokens.len() / 8) as u64;
        Some(suffix)
    }

    pub fn end_styled(&mut self, id: TerminalId, ways: &Ways) -> Option<Suffix> {
        let Self { parser, longest, .. } = *self;
        let (styled, costs) = (parser.styled(id), self.costs.json(id));
        StyledFinisher { styled, costs, control_tokens: &parser.control_tokens, longest }
            .completion(ways, &mut self.tails)
    }
}

impl Parse {
    /// Like [`State::likeness`], for all of its threads.
    pub fn likeness(&self, parser: &Parser, key: &mut Vec<u64>) -> Option<Self> {
        let like = |Thread { set, scan }: &Thread| {
            key.push(set.number);
            match scan {
                Scan::NotStarted => key.push(0),
                Scan::Words(range) => {
                    key.extend([1, range.start.into(), range.end.into(), range.matched.into()])
                }
                Scan::Pattern(id, PatternCursor { state, partial, written, tokens_left, .. }) => {
                    let place = u64::from(id.0) << 32 | u64::from(state.0);
                    let left = tokens_left.map_or(0, |left| 1 + u64::from(left));
                    key.extend([2 | left << 8, place, partial.code(), *written])
                }
                Scan::Json(id, state) => {
                    key.extend([4, id.0.into()]);
                    let state = state.likeness(parser.json(*id), self.threads.len() == 1, key)?;
                    return Some(Thread { set: set.clone(), scan: Scan::Json(*id, state.into()) });
                }
                Scan::Styled(id, ways) => {
                    key.extend([5, id.0.into(), ways.0.len() as u64]);
                    let ways = ways.likeness(parser.styled(*id), self.threads.len() == 1, key)?;
                    return Some(Scan::Styled(*id, ways.into()).began_in(set));
                }
            }
            Some(Thread { set: set.clone(), scan: scan.clone() })
        };
        Some(Self { threads: self.threads.iter().map(like).collect::<Option<_>>()? })
    }
}
