//! Finds the [`Recipe`] of a grammar's state, by following tokens from terminal to terminal.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Limit;
use crate::grammar::parser::{
    EarleySet, Parse, Parser, PatternCursor, Predictions, Scan, Terminal, TerminalId, Thread,
};
use crate::json::automaton::{Context, State};
use crate::lexeme::string::StringRule;
use crate::lexeme::{PartialChar, WordRange};
use crate::mask::Masker;
use crate::mask::canvas::{Canvas, painted};
use crate::mask::plan::{Entrance, LONGEST_LIST, Plan};
use crate::mask::recipe::{Recipe, UsedPlan};
use crate::mask::tables::{Frontier, Tables, TrieNode, TrieNodeId};
use crate::support::{Count, Fuel, OutOfFuel};

/// In the place of a thread's index: the plan needs no thread to be painted.
const NO_THREAD: u32 = u32::MAX;

/// What keeps a recipe from holding for all states with the same fingerprint.
#[derive(Default)]
pub struct Outcome {
    /// A limit that kept some tokens out.
    pub limit: Option<Limit>,
    pub read_history: bool,
}

/// The tokens are those below `root` in the raw trie, read from there on.
pub fn sketch(
    masker: &Masker,
    parser: &Parser,
    parse: &Parse,
    root: &Frontier,
    recipe: &mut Recipe,
) -> Result<Outcome, OutOfFuel> {
    recipe.clear();
    let (crossed, pending, seen, planned, predictions, outcome) = Default::default();
    let fuel = Fuel::new(parser.limits.mask_work());
    let tables = &masker.tables;
    Sketcher {
        masker,
        tables,
        parser,
        recipe,
        crossed,
        pending,
        seen,
        planned,
        predictions,
        fuel,
        outcome,
    }
    .sketch(parse, root)
}

struct Sketcher<'a> {
    masker: &'a Masker,
    tables: &'a Tables,
    parser: &'a Parser,
    recipe: &'a mut Recipe,
    /// The plans of the terminals that begin inside tokens.
    crossed: Vec<(Arc<Plan>, &'a StringRule)>,
    /// Where terminals begin, and in which sets.
    pending: Vec<(Frontier, Arc<EarleySet>)>,
    /// It keeps its sets alive, or an equal one could come again under another number.
    seen: FxHashMap<(Frontier, u64), Arc<EarleySet>>,
    /// The terminals whose plans are paid for, by where they begin and in which state.
    planned: FxHashSet<(Frontier, TerminalId, u32, PartialChar)>,
    predictions: Predictions,
    fuel: Fuel,
    outcome: Outcome,
}

impl<'a> Sketcher<'a> {
    fn sketch(mut self, parse: &Parse, root: &Frontier) -> Result<Outcome, OutOfFuel> {
        let sets = parse.sets_before(|_| true, self.parser);
        let sets = sets.inspect_err(|&limit| self.outcome.limit = Some(limit)).unwrap_or_default();
        self.pending.extend(sets.iter().map(|set| (root.clone(), set.clone())));
        for (index, thread) in (0..).zip(&parse.threads) {
            self.go_on(root, index, thread)?;
        }
        self.seen.reserve(16 * self.pending.len());
        self.planned.reserve(8 * self.pending.len());
        while let Some((frontier, set)) = self.pending.pop() {
            self.fuel.spend(20 + 2 * frontier.nodes.len())?;
            if set.core.first.bytes.meets(frontier.next)
                && self.seen.insert((frontier.clone(), set.number), set.clone()).is_none()
            {
                self.begin(&frontier, &set)?;
            }
        }
        self.blend(&sets);
        Ok(self.outcome)
    }

    /// The tokens that go on with a thread's terminal.
    fn go_on(
        &mut self,
        root: &Frontier,
        index: u32,
        Thread { set, scan }: &Thread,
    ) -> Result<(), OutOfFuel> {
        match scan {
            Scan::NotStarted => Ok(()),
            Scan::Words(range) => self.walk_words(root, *range, set),
            Scan::Pattern(id, cursor) if !cursor.is_spent => {
                let plan = self.follow_plan(root, *id, cursor, set)?;
                self.recipe.plans.push(UsedPlan { plan, rule: index });
                Ok(())
            }
            Scan::Json(id, state) if !state.is_outside() => self.leave_value(*id, state, set),
            Scan::Pattern(id, _) | Scan::Json(id, _) => self.walk_terminal(root, *id, scan, set),
        }
    }

    /// The tokens in which a terminal of `set` begins at the frontier.
    fn begin(&mut self, frontier: &Frontier, set: &Arc<EarleySet>) -> Result<(), OutOfFuel> {
        let parser = self.parser;
        if !set.core.words.is_empty() {
            self.walk_words(frontier, parser.words.all(), set)?;
        }
        for &id in &set.core.others {
            match parser.terminal(id) {
                _ if !parser.firsts[id.index()].bytes.meets(frontier.next) => {}
                Terminal::Pattern { rule, .. } => {
                    let plan = self.follow_plan(frontier, id, &PatternCursor::default(), set)?;
                    // One large plan is worth its own pass, since the rest may then be a short list.
                    if self.recipe.plans.is_empty()
                        && rule.length() == Count::ANY
                        && plan.is_dense()
                    {
                        self.recipe.plans.push(UsedPlan { plan, rule: NO_THREAD });
                    } else {
                        self.crossed.push((plan, rule));
                    }
                }
                _ => self.walk_terminal(frontier, id, &Scan::start(id, parser), set)?,
            }
        }
        Ok(())
    }

    fn follow_plan(
        &mut self,
        frontier: &Frontier,
        id: TerminalId,
        cursor: &PatternCursor,
        set: &Arc<EarleySet>,
    ) -> Result<Arc<Plan>, OutOfFuel> {
        let (rule, follow) = (self.parser.pattern(id).0, self.parser.follow(id).bytes);
        let entrance = Entrance::Raw { frontier: frontier.clone(), follow };
        let plan = self.masker.plans.get(entrance, rule, cursor.state, cursor.partial, self.tables);
        let fits =
            |&&(_, chars): &&(_, u32)| rule.length().contains(cursor.written + u64::from(chars));
        let is_new = self.planned.insert((frontier.clone(), id, cursor.state, cursor.partial));
        self.fuel.spend(20 + plan.exits.len() + if is_new { plan.work } else { 0 })?;
        match &plan.frontier {
            Some(all) if plan.exits.iter().all(|exit| fits(&exit)) => {
                self.go_past(all.clone(), id, set)?
            }
            _ => {
                self.leave(plan.exits.iter().filter(fits).map(|exit| exit.0).collect(), id, set)?
            }
        }
        Ok(plan)
    }

    fn walk_words(
        &mut self,
        frontier: &Frontier,
        range: WordRange,
        set: &Arc<EarleySet>,
    ) -> Result<(), OutOfFuel> {
        let mut ends = Vec::new();
        for &node in frontier.nodes.iter() {
            let tried = self.walk_words_below(self.tables.tries.node(node), range, set, &mut ends);
            self.fuel.spend(5 * tried)?;
        }
        ends.sort_unstable();
        // Words that lead to the same set go on together, or a long list of them would multiply.
        let mut ways = Vec::new();
        for group in ends.chunk_by(|a, b| a.0 == b.0) {
            ways.extend(self.set_after(group[0].0, set)?.map(|next| (next, group)));
        }
        ways.sort_by_key(|(next, _)| next.number);
        for way in ways.chunk_by(|a, b| a.0.number == b.0.number) {
            let nodes = way.iter().flat_map(|(_, group)| group.iter().map(|end| end.1));
            let frontier = Frontier::new(nodes.collect(), &self.tables.tries);
            self.pending.push((frontier, way[0].0.clone()));
        }
        Ok(())
    }

    /// Returns how many bytes it tried.
    fn walk_words_below(
        &mut self,
        node: &TrieNode,
        range: WordRange,
        set: &EarleySet,
        ends: &mut Vec<(TerminalId, TrieNodeId)>,
    ) -> usize {
        let (tries, parser, allowed) = (&self.tables.tries, self.parser, &set.core.words);
        let mut tried = node.children().len().min(range.indices().len());
        let mut enter = |id: TrieNodeId, range: WordRange| {
            let child = tries.node(id);
            self.recipe.stroke(child.own(), true);
            if child.height > 0 {
                let word = parser.words.whole(range).map(TerminalId::new);
                ends.extend(
                    word.filter(|&word| self.can_follow(word, child)).map(|word| (word, id)),
                );
                tried += self.walk_words_below(child, range, set, ends);
            }
        };
        if node.children().len() < range.indices().len() {
            let first = set.core.first.bytes;
            for (byte, child) in
                tries.edges(node).filter(|edge| range.matched > 0 || first.has(edge.0))
            {
                parser
                    .words
                    .after(range, byte, allowed)
                    .into_iter()
                    .for_each(|range| enter(child, range));
            }
        } else {
            for (byte, range) in parser.words.branches(range, Some(allowed)) {
                tries.child(node, byte).into_iter().for_each(|child| enter(child, range));
            }
        }
        tried
    }

    /// Steps a terminal through the trie, where it takes few tokens.
    fn walk_terminal(
        &mut self,
        frontier: &Frontier,
        id: TerminalId,
        scan: &Scan,
        set: &Arc<EarleySet>,
    ) -> Result<(), OutOfFuel> {
        let (tries, mut ends, mut limit) = (&self.tables.tries, Vec::new(), None);
        let mut stack = Vec::from_iter(frontier.nodes.iter().map(|&node| (node, scan.clone())));
        while let Some((node, scan)) = stack.pop() {
            self.fuel.spend(5 * tries.node(node).children().len())?;
            for (byte, child) in tries.edges(tries.node(node)).filter(|edge| scan.may_take(edge.0))
            {
                let mut next = scan.clone();
                if next.push(byte, set, self.parser, &mut limit) {
                    let node = tries.node(child);
                    self.recipe.stroke(node.own(), true);
                    let can_leave =
                        self.can_follow(id, node) && next.ended(set, self.parser).is_some();
                    ends.extend(can_leave.then_some(child));
                    stack.extend((node.height > 0).then_some((child, next)));
                }
            }
        }
        self.outcome.limit = self.outcome.limit.or(limit);
        self.leave(ends, id, set)
    }

    /// The tokens that end a JSON value and go on.
    fn leave_value(
        &mut self,
        id: TerminalId,
        state: &State,
        set: &Arc<EarleySet>,
    ) -> Result<(), OutOfFuel> {
        let Some(leaving) = self.masker.leaving(state, self.parser.json(id)) else { return Ok(()) };
        let (follow, mut cx) = (self.parser.follow(id).bytes, Context::new(self.parser.json(id)));
        let ends = leaving.ends.iter().filter(|end| end.next.meets(follow));
        let ends = ends
            .filter(|end| state.after(&end.text, &mut cx).is_ok())
            .map(|end| end.node)
            .collect();
        self.outcome.read_history |= cx.read_history;
        self.outcome.limit = self.outcome.limit.or(cx.limit);
        self.leave(ends, id, set)
    }

    /// Goes on from the nodes at which a terminal of `set` ends.
    fn leave(
        &mut self,
        nodes: Vec<TrieNodeId>,
        id: TerminalId,
        set: &Arc<EarleySet>,
    ) -> Result<(), OutOfFuel> {
        if nodes.is_empty() {
            return Ok(());
        }
        self.go_past(Frontier::new(nodes, &self.tables.tries), id, set)
    }

    fn go_past(
        &mut self,
        frontier: Frontier,
        id: TerminalId,
        set: &Arc<EarleySet>,
    ) -> Result<(), OutOfFuel> {
        let next = self.set_after(id, set)?;
        self.pending.extend(next.map(|next| (frontier, next)));
        Ok(())
    }

    /// The set after a terminal of `set`, unless that is past a limit.
    fn set_after(
        &mut self,
        id: TerminalId,
        set: &Arc<EarleySet>,
    ) -> Result<Option<Arc<EarleySet>>, OutOfFuel> {
        let reached = self.parser.set_after(&[(set, id)]);
        self.fuel.spend(match &reached {
            Ok(next) => next.work + self.predictions.work(&next.set),
            Err(Limit::StepWork) => self.parser.limits.step_work as usize,
            Err(_) => 0,
        })?;
        Ok(reached.inspect_err(|&limit| self.outcome.limit = Some(limit)).ok().map(|next| next.set))
    }

    #[inline]
    fn can_follow(&self, id: TerminalId, node: &TrieNode) -> bool {
        let follow = self.parser.follow(id).bytes;
        self.tables.tries.child_bytes(node).iter().any(|&byte| follow.has(byte))
    }

    /// Joins the many small parts into one, which is quick to paint again.
    fn blend(&mut self, sets: &[Arc<EarleySet>]) {
        let stroked = self.recipe.strokes.iter().map(|stroke| stroke.span.len()).sum::<usize>();
        let has_tokens = sets.iter().any(|set| set.core.first.has_token);
        if self.crossed.is_empty() && stroked <= LONGEST_LIST && !has_tokens {
            return;
        }
        self.crossed.sort_unstable_by_key(|&(ref plan, rule)| {
            (Arc::as_ptr(plan), std::ptr::from_ref(rule))
        });
        self.crossed.dedup_by(|a, b| Arc::ptr_eq(&a.0, &b.0) && std::ptr::eq(a.1, b.1));
        let mask = painted(self.tables.mask_words, |canvas| {
            self.crossed.iter().for_each(|(plan, rule)| plan.paint(rule, 0, self.tables, canvas));
            self.recipe.paint_strokes(self.tables, canvas);
            sets.iter().for_each(|set| paint_whole_tokens(set, self.parser, canvas));
        });
        self.recipe.strokes.clear();
        let plan = Arc::new(Plan::of_mask(mask));
        self.recipe.plans.push(UsedPlan { plan, rule: NO_THREAD });
    }
}

fn paint_whole_tokens(set: &EarleySet, parser: &Parser, canvas: &mut Canvas) {
    for &id in &set.core.others {
        if let Terminal::Tokens { ranges, .. } = parser.terminal(id) {
            let tokens = ranges.iter().flat_map(|&(first, last)| first..=last);
            tokens.for_each(|token| canvas.put(token, true));
        }
    }
}
