//! A bound on the completion of a parse after any one token.
//!
//! A token stays in a thread's terminal, or is in one of the [`Summary`]s that the parse's mask is made
//! of. A summary's costs hold on any stack, so they are worked out once.

use std::sync::Arc;

use super::costs::Inside;
use super::route::Router;
use crate::budget::cache::Key;
use crate::budget::json::{Gauge, Stride};
use crate::budget::text::Cost;
use crate::budget::{NEVER, sum};
use crate::grammar::parser::{EarleySet, Origin, Parse, Scan, Symbol, TerminalId, Thread};
use crate::mask::{MaskScratch, Masker, Summary};
use crate::support::OutOfFuel;

impl<'a> Router<'a> {
    /// For the thread as it is.
    pub fn bound(self, thread: &Thread, masker: &Masker) -> u64 {
        match thread.scan {
            Scan::NotStarted if thread.set.is_complete => 0,
            Scan::NotStarted | Scan::Words(_) => {
                self.choices(thread).min().map_or(NEVER, |it| it.0)
            }
            _ => self.within(thread, Stride::None, masker),
        }
    }

    /// The terminals that a thread has yet to choose from, each paired with the cost of ending the text
    /// through it.
    pub fn choices(
        self,
        Thread { set, scan }: &'a Thread,
    ) -> impl Iterator<Item = (u64, TerminalId)> {
        let Self { parser, costs, .. } = self;
        let (words, matched, others) = match scan {
            Scan::Words(range) => (range.indices(), Some(range.matched), &[][..]),
            _ => (0..parser.words.len(), None, &set.core.others[..]),
        };
        let words = words.filter(|&word| set.core.words.contains(word)).map(TerminalId::new);
        let ways = self.ways_to_end(set).ok();
        words.chain(others.iter().copied()).map(move |id| {
            let rest = matched.map_or(costs.terminals[id.index()].whole, |matched| {
                costs.rest_of_word(id.index(), matched, parser)
            });
            (sum([rest, ways.as_ref().map_or(NEVER, |it| it.cost(Symbol::Terminal(id)))]), id)
        })
    }

    /// For the tokens that go on with the thread's terminal.
    pub fn within(self, thread: &Thread, stride: Stride, masker: &Masker) -> u64 {
        let (Self { parser, costs, .. }, Thread { set, scan }) = (self, thread);
        let id = match *scan {
            Scan::NotStarted => return 0,
            Scan::Words(_) => return self.choices(thread).fold(0, |most, it| most.max(it.0)),
            Scan::Pattern(id, _) | Scan::Json(id, _) | Scan::Styled(id, _) => id,
        };
        let gauge = || Gauge { automaton: parser.json(id), costs: costs.json(id) };
        let rest = match (scan, costs.inside(id)) {
            (Scan::Pattern(_, cursor), Inside::Pattern(pattern)) => {
                pattern.most_when_raw(cursor.state, cursor.written)
            }
            (Scan::Json(_, state), _) => gauge().ceiling(state, stride, masker.reach()),
            (Scan::Styled(_, all), Inside::Json(_, Some(style))) => {
                let each = all.0.iter().map(|way| {
                    style.ceiling(way, stride, parser.styled(id), gauge(), masker, self.cache)
                });
                each.fold(0, u64::max)
            }
            _ => unreachable!("a thread is of its terminal's kind"),
        };
        sum([rest, self.ways_to_end(set).map_or(NEVER, |ways| ways.cost(Symbol::Terminal(id)))])
    }

    /// For the tokens that leave the threads' terminals, or go on with words. It is the same for all
    /// parses that share a mask.
    pub fn beyond(
        self,
        parse: &Parse,
        is_first: bool,
        masker: &Masker,
        scratch: &mut MaskScratch,
    ) -> u64 {
        let key = masker.key_of_parse(self.parser, parse, scratch);
        let key = key.map(|key| Key::of((self.grammar, is_first, key)));
        *self.cache.get_or_make(key, || {
            let words = parse.threads.iter().filter(|thread| matches!(thread.scan, Scan::Words(_)));
            let most =
                words.map(|thread| self.within(thread, Stride::Any, masker)).fold(0, u64::max);
            self.leaving(parse, is_first, masker, scratch)
                .map_or(NEVER, |leaving| leaving.max(most))
        })
    }

    fn leaving(
        self,
        parse: &Parse,
        is_first: bool,
        masker: &Masker,
        scratch: &mut MaskScratch,
    ) -> Result<u64, OutOfFuel> {
        let (Self { parser, costs, .. }, mut most) = (self, 0);
        masker.for_each_summary(
            parser,
            parse,
            is_first,
            scratch,
            |set: &Arc<EarleySet>, summary| {
                for &(index, cost) in self.costs_of(&summary) {
                    most = most.max(
                        self.exits(set).map_or(NEVER, |exits| sum([cost, exits[index as usize]])),
                    );
                }
            },
        )?;
        for set in parse.sets_before(|follow| follow.has_token, parser).map_err(|_| OutOfFuel)? {
            for &id in set.core.others.iter().filter(|id| parser.firsts[id.index()].has_token) {
                let after = self.ways_to_end(&set)?.cost(Symbol::Terminal(id));
                // A first token may decode to nothing, and leave all of the terminal to come.
                let Cost { whole, most: rest } = costs.terminals[id.index()];
                most = most.max(sum([if is_first { whole.max(rest) } else { rest }, after]));
            }
        }
        Ok(most)
    }

    /// Any one reading of a token bounds its completion, so each is counted towards its cheapest dot.
    fn costs_of(self, summary: &Summary) -> &[(u32, u64)] {
        summary.costs.get_or_init(|| {
            let (Self { parser, costs, .. }, key) = (self, &summary.key);
            let (core, ways) = (parser.core(&key.kernel), self.ways_out(&key.kernel, &[]));
            let mut most = vec![None; key.kernel.dots.len()];
            let mut count = |rest: u64, way: Option<(u64, u32)>| {
                let (cost, index) = way.unwrap_or((NEVER, 0));
                most[index as usize] = most[index as usize].max(Some(sum([rest, cost])));
            };
            let terminals = core.words.iter().map(TerminalId::new).chain(core.others.iter().copied());
            let begins = |id: &TerminalId| parser.firsts[id.index()].bytes.meets(key.nodes.next);
            for id in terminals.take_while(|_| key.after.is_none()).filter(begins) {
                count(costs.terminals[id.index()].most, ways.cheapest(Symbol::Terminal(id)));
            }
            for (symbol, inner) in &summary.calls {
                let goto = parser.goto(&core, *symbol).ok();
                for &(index, cost) in self.costs_of(inner) {
                    let dot = inner.key.kernel.dots[index as usize];
                    let origins = goto.iter().flat_map(|it| {
                        it.moves.origins(it.moves.kernel.dots.partition_point(|&it| it < dot) as u32)
                    });
                    let each = origins.filter_map(|origin| match origin {
                        Origin::Earlier(index) => Some((0, index)),
                        Origin::Here(rule) => ways.cheapest(Symbol::Nonterminal(rule)),
                    });
                    count(cost, each.min());
                }
            }
            (0..).zip(most).filter_map(|(index, cost)| Some((index, cost?))).collect()
        })
    }
}
