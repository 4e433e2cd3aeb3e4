//! Makes a [`Summary`], by following tokens from symbol to symbol within one core.
//!
//! After a symbol, its [`Goto`] says which items wait for more. What the tokens do in those is a smaller
//! summary, which gives back the nodes at which their rules are complete. It is keyed on only those dots
//! that some token can go on with, so most are shared by all the places of an operator.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::summary::{Summaries, Summary, SummaryKey};
use super::terminals::{Found, TerminalWalker};
use crate::grammar::parser::{Core, Goto, Kernel, Origin, Parser, Symbol, TerminalId};
use crate::mask::Masker;
use crate::mask::tables::{TrieNodeSet, Tries};
use crate::support::{Fuel, OutOfFuel};

/// What it costs to follow one symbol, and to make a summary that has none.
pub const STEP_WORK: usize = 20;
const SUMMARY_WORK: usize = 60;

/// Below a node with more tokens than this, some are nearly always refused.
const MOST_IN_SMALL: usize = 256;

type Walked<T = ()> = Result<T, OutOfFuel>;

/// What the summaries for one mask share.
pub struct Summariser<'a> {
    masker: &'a Masker,
    pub parser: &'a Parser,
    summaries: &'a Summaries,
    /// The summaries that there was no room for.
    unkept: FxHashMap<SummaryKey, Arc<Summary>>,
    /// It stops a mask early that would be too much work in the end.
    pub fuel: Fuel,
}

/// A summary that is being made.
#[derive(Default)]
struct Draft {
    found: Found,
    /// Whether its nodes have few tokens below them.
    is_small: bool,
    /// The symbols that are complete at some nodes, and still to be followed.
    pending: Vec<(TrieNodeSet, Symbol)>,
    seen: FxHashSet<(TrieNodeSet, Symbol)>,
    calls: Vec<(Symbol, Arc<Summary>)>,
    exits: Vec<(u32, TrieNodeSet)>,
}

impl<'a> Summariser<'a> {
    pub fn new(masker: &'a Masker, parser: &'a Parser, summaries: &'a Summaries) -> Self {
        let (unkept, fuel) = (FxHashMap::default(), Fuel::new(parser.limits.mask_work()));
        Self { masker, parser, summaries, unkept, fuel }
    }

    pub fn terminals<'w>(&'w mut self, core: &'w Core, found: &'w mut Found) -> TerminalWalker<'w> {
        TerminalWalker {
            masker: self.masker,
            parser: self.parser,
            core,
            found,
            fuel: &mut self.fuel,
        }
    }

    /// The ends of terminals that were found. Those after which the parser goes on alike are joined, or
    /// a long list of words would multiply.
    #[inline(never)]
    pub fn take_ends(
        &mut self,
        core: &Core,
        found: &mut Found,
    ) -> Walked<Vec<(TrieNodeSet, TerminalId)>> {
        let ends = std::mem::take(&mut found.ends);
        if ends.len() < 2 {
            return Ok(ends);
        }
        let mut gotos = Vec::with_capacity(ends.len());
        for (nodes, id) in &ends {
            gotos.extend(
                self.goto(core, Symbol::Terminal(*id), found)?.map(|goto| (goto, nodes, *id)),
            );
        }
        let mut groups = IndexMap::<_, (SmallVec<[_; 2]>, _), _>::with_capacity_and_hasher(
            gotos.len(),
            FxBuildHasher,
        );
        for (goto, nodes, id) in &gotos {
            groups.entry(&goto.moves).or_insert((SmallVec::new(), *id)).0.push(*nodes);
        }
        Ok(groups.into_values().map(|(all, id)| (TrieNodeSet::union(&all), id)).collect())
    }

    /// It recurses once for each terminal in a token.
    pub fn summary(&mut self, key: SummaryKey) -> Walked<Arc<Summary>> {
        if let Some(known) = self.summaries.get(&key).or_else(|| self.unkept.get(&key).cloned()) {
            return Ok(known);
        }
        let (tries, mut draft) = (&self.masker.tables.tries, Box::<Draft>::default());
        draft.found.spend(SUMMARY_WORK + 2 * key.nodes.nodes.len(), &mut self.fuel)?;
        draft.is_small =
            key.nodes.nodes.iter().all(|&id| tries.node(id).below().len() <= MOST_IN_SMALL);
        let core = self.parser.core(&key.kernel);
        if let Some(symbol) = key.after {
            draft.pending.push((key.nodes.clone(), symbol));
        } else {
            draft.found.spend(core.work(), &mut self.fuel)?;
            self.terminals(&core, &mut draft.found).begin(&key.nodes)?;
            let ends = self.take_ends(&core, &mut draft.found)?.into_iter();
            draft.pending.extend(ends.map(|(nodes, id)| (nodes, Symbol::Terminal(id))));
        }
        while let Some((nodes, symbol)) = draft.pending.pop() {
            if !draft.has_all(&nodes, tries)
                && let Some(goto) = self.goto(&core, symbol, &mut draft.found)?
            {
                self.follow(&nodes, symbol, &goto, &mut draft)?;
            }
        }
        self.keep(key, draft)
    }

    /// `None` if it is past a limit.
    fn goto(
        &mut self,
        core: &Core,
        symbol: Symbol,
        found: &mut Found,
    ) -> Walked<Option<Arc<Goto>>> {
        let goto = self.parser.goto(core, symbol);
        let work = goto.as_ref().map_or(self.parser.limits.step_work as usize, |goto| goto.work);
        found.spend(STEP_WORK + work, &mut self.fuel)?;
        Ok(goto.inspect_err(|&limit| found.outcome.limit = Some(limit)).ok())
    }

    /// Follows the tokens that go on from `nodes`, where a symbol is complete.
    fn follow(
        &mut self,
        nodes: &TrieNodeSet,
        symbol: Symbol,
        Goto { moves, .. }: &Goto,
        draft: &mut Draft,
    ) -> Walked {
        draft.exits.extend(moves.finished.iter().map(|&index| (index, nodes.clone())));
        let first = |&index: &usize| {
            self.parser.first(self.parser.symbols[moves.kernel.dots[index].index()])
        };
        let live = SmallVec::<[_; 8]>::from_iter(
            (0..moves.kernel.dots.len()).filter(|it| first(it).bytes.meets(nodes.next)),
        );
        let kernel = match live.len() {
            0 => return Ok(()),
            all if all == moves.kernel.dots.len() => moves.kernel.clone(),
            _ => Kernel::new(live.iter().map(|&index| moves.kernel.dots[index])),
        };
        let summary = self.summary(SummaryKey { nodes: nodes.clone(), kernel, after: None })?;
        draft.found.spend(STEP_WORK, &mut self.fuel)?;
        draft.found.tokens.add(&summary.tokens);
        draft.found.outcome.add(&summary.outcome);
        for (index, nodes) in &summary.exits {
            for origin in moves.origins(live[*index as usize] as u32) {
                match origin {
                    Origin::Earlier(index) => draft.exits.push((index, nodes.clone())),
                    Origin::Here(rule)
                        if draft.seen.insert((nodes.clone(), Symbol::Nonterminal(rule))) =>
                    {
                        draft.pending.push((nodes.clone(), Symbol::Nonterminal(rule)))
                    }
                    Origin::Here(_) => {}
                }
            }
        }
        draft.calls.push((symbol, summary));
        Ok(())
    }

    #[inline(never)]
    fn keep(&mut self, key: SummaryKey, mut draft: Box<Draft>) -> Walked<Arc<Summary>> {
        let mut exits = std::mem::take(&mut draft.exits);
        exits.retain(|(_, nodes)| !draft.has_all(nodes, &self.masker.tables.tries));
        let nodes = exits.iter().map(|(_, nodes)| 2 + nodes.nodes.len() / 2);
        draft.found.spend(nodes.sum(), &mut self.fuel)?;
        let Draft { found: Found { mut tokens, outcome, work, .. }, calls, .. } = *draft;
        tokens.simplify(&self.summaries.pool, &self.masker.tables);
        tokens.edits.shrink_to_fit();
        let exits = by_dot(exits);
        let summary = Summary {
            key: key.clone(),
            tokens,
            exits,
            outcome,
            calls: calls.into(),
            work,
            whole_work: OnceLock::new(),
            costs: OnceLock::new(),
        };
        let kept = self.summaries.insert(key, summary.into());
        Ok(kept.unwrap_or_else(|(key, summary)| self.unkept.entry(key).or_insert(summary).clone()))
    }
}

impl Draft {
    /// Whether it allows all the tokens below these nodes, so that no other way to read them matters.
    fn has_all(&mut self, nodes: &TrieNodeSet, tries: &Tries) -> bool {
        self.is_small
            && self.found.tokens.has_spans(nodes.nodes.iter().map(|&id| tries.node(id).below()))
    }
}

/// One set of nodes for each dot. The dots of a kernel often have the same.
fn by_dot(mut exits: Vec<(u32, TrieNodeSet)>) -> Box<[(u32, TrieNodeSet)]> {
    exits.sort_by_key(|exit| exit.0);
    let mut unions = FxHashMap::<Vec<&TrieNodeSet>, TrieNodeSet>::default();
    let each = exits.chunk_by(|a, b| a.0 == b.0).map(|group| match group {
        [only] => only.clone(),
        _ => {
            let union = unions.entry(group.iter().map(|exit| &exit.1).collect());
            (group[0].0, union.or_insert_with_key(|all| TrieNodeSet::union(all)).clone())
        }
    });
    each.collect()
}
