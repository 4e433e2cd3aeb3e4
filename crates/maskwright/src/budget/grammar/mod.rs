//! A short text that completes a parse: the rest of a terminal, and then the cheapest way out of
//! the rules that are open.

mod ceiling;
mod costs;
mod route;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::costs::Costs;
use self::costs::Inside;
pub use self::route::Router;
use crate::budget::Planner;
use crate::budget::json::Tails;
use crate::budget::styled::StyledFinisher;
use crate::budget::suffix::Suffix;
use crate::grammar::parser::{
    EarleySet, PatternCursor, Scan, Symbol, Terminal, TerminalId, Thread,
};
use crate::grammar::style::Ways;
use crate::json::automaton::State;
use crate::lexeme::PartialChar;
use crate::support::saturate;

/// The work of finding one dot of a route.
const ROUTE_WORK: u64 = 8;

/// Finds completions, and remembers the parts that many share.
pub struct ParseFinisher<'a> {
    planner: Planner<'a>,
    router: Router<'a>,
    /// No completion has more bytes.
    longest: usize,
    /// By a set's number and the terminal that began there.
    routes: FxHashMap<(u64, TerminalId), Option<Suffix>>,
    tails: Tails,
    /// The work outside JSON values, and the most for all.
    work: u64,
    most_work: u64,
}

impl<'a> ParseFinisher<'a> {
    pub fn new(planner: Planner<'a>, router: Router<'a>, most_work: u64) -> Self {
        let (longest, (routes, tails, work)) =
            (saturate(planner.limits.step_work), Default::default());
        Self { planner, router, longest, routes, tails, work, most_work }
    }

    /// The work of all its completions so far.
    pub fn work(&self) -> u64 {
        self.work + self.tails.work
    }

    /// Whether it has done more work than it may. It then finds nothing more.
    pub fn is_spent(&self) -> bool {
        self.work() > self.most_work
    }

    fn may_go_on(&self) -> Option<()> {
        (!self.is_spent()).then_some(())
    }

    pub fn completion(&mut self, thread: &Thread) -> Option<Suffix> {
        self.may_go_on()?;
        let (parser, Thread { set, scan }) = (self.router.parser, thread);
        let (mut suffix, terminal) = match scan {
            Scan::NotStarted if set.is_complete => return Some(Suffix::default()),
            Scan::NotStarted => {
                let (terminal, mut suffix) = (self.cheapest(thread)?, Suffix::default());
                self.write_terminal(terminal, &mut suffix)?;
                (suffix, terminal)
            }
            Scan::Words(range) => {
                let word = self.cheapest(thread)?;
                let rest = &parser.words[word.index()].as_bytes()[range.matched as usize..];
                let rest = Some(rest).filter(|rest| rest.len() <= self.longest)?;
                (Suffix::of_text(rest.to_vec()), word)
            }
            Scan::Pattern(id, cursor) => (self.end_pattern(*id, *cursor)?, *id),
            Scan::Json(id, state) => (self.end_json(*id, state)?, *id),
            Scan::Styled(id, ways) => (self.end_styled(*id, ways)?, *id),
        };
        suffix.append(self.after(set, terminal)?);
        Some(suffix)
    }

    /// The completion after a terminal that began in `set`.
    fn after(&mut self, set: &Arc<EarleySet>, terminal: TerminalId) -> Option<&Suffix> {
        if !self.routes.contains_key(&(set.number, terminal)) {
            let written = self.write_route(set, terminal);
            self.routes.insert((set.number, terminal), written);
        }
        self.routes[&(set.number, terminal)].as_ref()
    }

    /// The terminal that ends the text soonest.
    fn cheapest(&mut self, thread: &Thread) -> Option<TerminalId> {
        let work = thread.set.core.kernel.dots.len() as u64;
        Some(self.router.choices(thread).inspect(|_| self.work += work).min()?.1)
    }

    fn write_route(&mut self, set: &Arc<EarleySet>, terminal: TerminalId) -> Option<Suffix> {
        let (mut suffix, costs) = (Suffix::default(), self.router.costs);
        let mut stack = self.router.dots(set, Symbol::Terminal(terminal))?;
        self.work += ROUTE_WORK * stack.len() as u64;
        stack.reverse();
        while let Some(dot) = stack.pop() {
            self.work += 1;
            self.may_go_on()
                .filter(|()| suffix.text.len() + suffix.tokens.len() <= self.longest)?;
            if costs.rest(dot) == 0 {
                continue;
            }
            stack.push(dot.next());
            match self.router.parser.symbols[dot.index()] {
                Symbol::Terminal(id) => self.write_terminal(id, &mut suffix)?,
                Symbol::Nonterminal(rule) => stack.push(costs.cheapest_production(rule)),
                Symbol::End => {}
            }
        }
        Some(suffix)
    }

    fn write_terminal(&mut self, id: TerminalId, suffix: &mut Suffix) -> Option<()> {
        if let Some(word) = self.router.parser.words.get(id.index()) {
            return (word.len() <= self.longest).then(|| suffix.text.extend(word.as_bytes()));
        }
        match self.router.parser.terminal(id) {
            Terminal::Pattern { .. } => {
                suffix.append(&self.end_pattern(id, PatternCursor::default())?)
            }
            Terminal::Json(_) => {
                let value = self.end_json(id, &State::start())?;
                suffix.append(&value)
            }
            Terminal::Styled(styled) => {
                let value = self.end_styled(id, &styled.start(()))?;
                suffix.append(&value)
            }
            Terminal::Tokens { ranges, is_named } => {
                let Planner { masker, stop_tokens, .. } = self.planner;
                let mut ids = costs::ids(ranges, masker);
                let first = ids.clone().next().filter(|_| *is_named);
                suffix.push(Some(ids.find(|id| !stop_tokens.contains(id)).or(first)?))
            }
        }
        Some(())
    }

    fn end_pattern(&mut self, id: TerminalId, mut cursor: PatternCursor) -> Option<Suffix> {
        let (rule, _) = self.router.parser.pattern(id);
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
        let Inside::Pattern(costs) = self.router.costs.inside(id) else { return None };
        text.extend(String::from_iter(costs.completion(cursor.state, cursor.written)).into_bytes());
        self.work += 4 * text.len() as u64;
        Some(Suffix::of_text(text))
    }

    fn end_json(&mut self, id: TerminalId, state: &State) -> Option<Suffix> {
        let (parser, costs) = (self.router.parser, self.router.costs.json(id));
        let mut suffix = state.completion(parser.json(id), costs, self.longest, &mut self.tails)?;
        suffix.split_control_tokens(0, &parser.control_tokens);
        self.work += (suffix.text.len() * parser.control_tokens.len() / 8) as u64;
        Some(suffix)
    }

    fn end_styled(&mut self, id: TerminalId, ways: &Ways) -> Option<Suffix> {
        let (parser, longest) = (self.router.parser, self.longest);
        let (styled, costs) = (parser.styled(id), self.router.costs.json(id));
        StyledFinisher { styled, costs, control_tokens: &parser.control_tokens, longest }
            .completion(ways, &mut self.tails)
    }
}
