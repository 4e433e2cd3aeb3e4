//! Masks for a grammar's states.
//!
//! A token either stays in the terminal that a thread is in, or crosses into later ones. The plan
//! of a terminal says which tokens stay, and gives the frontier at which the others leave. The
//! terminals that may come next have plans for that frontier in turn, all shared between states.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::canvas::{Canvas, painted};
use super::frontier::Frontier;
use super::leaving::Leaving;
use super::memo::Memo;
use super::plan::{Entrance, Plan};
use super::recipe::{self, Recipe};
use super::tables::{LONGEST_KEY, Tables};
use super::trie::{TrieNode, TrieNodeId};
use super::{Masker, Scratch};
use crate::automaton::{Context, State, WordRange};
use crate::limits::Limit;
use crate::parser::{ByteSet, Inside, Parse, Parser, Reading, Set, Terminal, Thread};
use crate::text::StringRule;

/// What the memo keys of a grammar's states start with. Those of its JSON values start with their
/// terminal.
const TAG: u32 = u32::MAX;

/// In the place of a thread's index: the plan needs no thread to be painted.
const NO_THREAD: u32 = u32::MAX;

/// Past this much work, a sketch gives way to a walk of the whole trie.
const MOST_WORK: usize = 500_000;

/// Strokes of more tokens than this are slower to paint than a mask.
const MOST_STROKED: usize = 500;

impl Masker {
    /// Writes the mask of the tokens that may come next. Returns a limit that kept some out.
    pub(super) fn fill_grammar(
        &self,
        parser: &Parser,
        parse: &Parse,
        memo: &mut Arc<Memo>,
        scratch: &mut Scratch,
        canvas: &mut Canvas,
    ) -> Option<Limit> {
        let mut limit = self.fill_values(parser, parse, memo, scratch, canvas);
        let Scratch { key, recipe } = scratch;
        key.clear();
        key.push(TAG);
        let has_key = parse.threads.iter().all(|thread| self.fingerprint(thread, parser, key));
        let hash = Memo::hash(key);
        let recipe = if let Some(known) = has_key.then(|| memo.get(hash, key)).flatten() {
            known
        } else {
            let outcome = Sketcher::new(self, parser, recipe).sketch(parse);
            if outcome.is_err() {
                recipe.clear();
                limit = limit.or(self.walk_all(self.tables.raw_root, parse, parser, recipe));
                limit = limit.or(self.try_whole_tokens(parse, parser, canvas));
            }
            if has_key && outcome == Ok(Reuse::Allowed) {
                self.memos.insert(memo, hash, key, recipe);
            }
            recipe
        };
        for recipe::Inside { plan, rule: index } in &recipe.insides {
            match parse.threads.get(*index as usize).map(|thread| &thread.inside) {
                Some(Inside::Pattern(id, reading)) => {
                    plan.paint(parser.pattern(*id).0, reading.written, &self.tables, canvas)
                }
                _ => plan.paint_whole(canvas),
            }
        }
        recipe.paint_strokes(&self.tables, canvas);
        for &token in &self.tables.too_long {
            let outcome = parse.after_token(token, self.vocabulary.text(token), false, parser);
            canvas.put(token, outcome.is_ok());
        }
        limit
    }

    /// Paints the tokens that stay inside the JSON values that are well under way.
    fn fill_values(
        &self,
        parser: &Parser,
        parse: &Parse,
        memo: &mut Arc<Memo>,
        scratch: &mut Scratch,
        canvas: &mut Canvas,
    ) -> Option<Limit> {
        let (mut limit, mut is_first) = (None, true);
        for thread in &parse.threads {
            let Inside::Json(id, state) = &thread.inside else { continue };
            let mut fill = |canvas: &mut Canvas| {
                limit =
                    limit.or(self.fill_json(parser.json(*id), *id, state, memo, scratch, canvas));
                canvas.remove(self.leaving(state).map_or(&[], |leaving| &leaving.with_blanks));
            };
            match state.is_outside() {
                true => {}
                // A value's mask also takes tokens away, so each further one needs its own.
                false if std::mem::take(&mut is_first) => fill(canvas),
                false => canvas.add_mask(&painted(self.tables.words, fill)),
            }
        }
        limit
    }

    #[inline]
    fn leaving(&self, state: &State) -> Option<&Leaving> {
        self.tables.start_of(state).leaving.get(state.depth() as usize)
    }

    /// Appends as much of a thread as its recipe depends on. Returns `false` if that cannot be told.
    #[inline]
    fn fingerprint(&self, thread: &Thread, parser: &Parser, key: &mut Vec<u32>) -> bool {
        key.extend([thread.set.number as u32, (thread.set.number >> 32) as u32]);
        match &thread.inside {
            Inside::Nothing => key.push(0),
            Inside::Words(range) => key.extend([1, range.start, range.matched]),
            Inside::Pattern(id, Reading { state, partial, written, is_spent, .. }) => {
                let (length, follow) = (parser.pattern(*id).0.length(), parser.follow(*id));
                let can_leave = follow.bytes != ByteSet::default() || follow.has_token;
                let horizon = if can_leave || *is_spent { LONGEST_KEY as u64 + 1 } else { 0 };
                let distance = |bound: u64| bound.saturating_sub(*written).min(horizon) as u32;
                let (code, distances) =
                    (partial.code(), distance(length.min) << 16 | distance(length.max));
                key.extend([2 + u32::from(*is_spent), *id, *state, distances]);
                key.extend([code as u32, (code >> 32) as u32]);
            }
            Inside::Json(id, state) => {
                let (automaton, start) = (parser.json(*id), key.len());
                key.extend([4, *id]);
                if state.is_outside() || self.leaving(state).is_some() {
                    key.push(state.blanks_left(automaton));
                    if !state.fingerprint(&self.tables.reach, automaton, key) {
                        return false;
                    }
                }
                key[start] |= ((key.len() - start) as u32) << 8;
            }
        }
        true
    }

    /// The slow way, for grammars so ambiguous that a token can cross them in too many ways.
    fn walk_all(
        &self,
        id: TrieNodeId,
        parse: &Parse,
        parser: &Parser,
        recipe: &mut Recipe,
    ) -> Option<Limit> {
        let (tries, mut limit) = (&self.tables.tries, None);
        recipe.stroke(tries.node(id).own(), true);
        for (byte, child) in tries.edges(tries.node(id)) {
            let deeper = match parse.after(&[byte], parser) {
                Ok(next) => self.walk_all(child, &next, parser, recipe),
                Err((_, refusal)) => refusal,
            };
            limit = limit.or(deeper);
        }
        limit
    }

    fn try_whole_tokens(
        &self,
        parse: &Parse,
        parser: &Parser,
        canvas: &mut Canvas,
    ) -> Option<Limit> {
        let sets = parse.sets_before(|follow| follow.has_token, parser);
        sets.iter().flatten().for_each(|set| paint_whole_tokens(set, parser, canvas));
        sets.err()
    }
}

struct Sketcher<'a> {
    masker: &'a Masker,
    tables: &'a Tables,
    parser: &'a Parser,
    recipe: &'a mut Recipe,
    /// The plans of the terminals that begin inside tokens.
    crossed: Vec<(Arc<Plan>, &'a StringRule)>,
    /// Where terminals begin, and in which sets.
    pending: Vec<(Frontier, Arc<Set>)>,
    seen: FxHashSet<(Frontier, u64)>,
    work: usize,
    reuse: Reuse,
}

/// Whether a recipe holds for all states with the same fingerprint.
#[derive(Clone, Copy, PartialEq)]
enum Reuse {
    Allowed,
    Barred,
}

/// A sketch ran into a limit, or took too long.
#[derive(PartialEq)]
struct GaveUp;

impl From<Limit> for GaveUp {
    fn from(_: Limit) -> Self {
        Self
    }
}

impl<'a> Sketcher<'a> {
    fn new(masker: &'a Masker, parser: &'a Parser, recipe: &'a mut Recipe) -> Self {
        recipe.clear();
        let (crossed, pending, seen, work) = Default::default();
        let (tables, reuse) = (&masker.tables, Reuse::Allowed);
        Self { masker, tables, parser, recipe, crossed, pending, seen, work, reuse }
    }

    fn sketch(mut self, parse: &Parse) -> Result<Reuse, GaveUp> {
        let root = &self.tables.raw_frontier;
        let sets = parse.sets_before(|_| true, self.parser)?;
        self.pending.extend(sets.iter().map(|set| (root.clone(), set.clone())));
        for (index, thread) in (0..).zip(&parse.threads) {
            self.go_on(index, thread)?;
        }
        while let Some((frontier, set)) = self.pending.pop() {
            self.work += 10 + frontier.nodes.len();
            if self.work > MOST_WORK {
                return Err(GaveUp);
            }
            if set.core.first.bytes.meets(frontier.next)
                && self.seen.insert((frontier.clone(), set.number))
            {
                self.begin(&frontier, &set)?;
            }
        }
        self.blend(&sets);
        Ok(self.reuse)
    }

    /// The tokens that go on with a thread's terminal.
    fn go_on(&mut self, index: u32, Thread { set, inside }: &Thread) -> Result<(), GaveUp> {
        let root = &self.tables.raw_frontier;
        match inside {
            Inside::Nothing => Ok(()),
            Inside::Words(range) => self.walk_words(root, *range, set),
            Inside::Pattern(id, reading) if !reading.is_spent => {
                let plan = self.follow_plan(root, *id, reading, set)?;
                self.recipe.insides.push(recipe::Inside { plan, rule: index });
                Ok(())
            }
            Inside::Json(id, state) if !state.is_outside() => self.leave_value(*id, state, set),
            Inside::Pattern(id, _) | Inside::Json(id, _) => {
                self.walk_terminal(root, *id, inside, set)
            }
        }
    }

    /// The tokens in which a terminal of `set` begins at the frontier.
    fn begin(&mut self, frontier: &Frontier, set: &Arc<Set>) -> Result<(), GaveUp> {
        let parser = self.parser;
        if !set.core.words.is_empty() {
            self.walk_words(frontier, parser.words.all(), set)?;
        }
        for &id in &set.core.others {
            match parser.terminal(id) {
                _ if !parser.firsts[id as usize].bytes.meets(frontier.next) => {}
                Terminal::Pattern { rule, .. } => {
                    let plan = self.follow_plan(frontier, id, &Reading::default(), set)?;
                    self.crossed.push((plan, rule));
                }
                _ => self.walk_terminal(frontier, id, &Inside::start(id, parser), set)?,
            }
        }
        Ok(())
    }

    fn follow_plan(
        &mut self,
        frontier: &Frontier,
        id: u32,
        reading: &Reading,
        set: &Arc<Set>,
    ) -> Result<Arc<Plan>, GaveUp> {
        let (rule, follow) = (self.parser.pattern(id).0, self.parser.follow(id).bytes);
        let entrance = Entrance::Raw { frontier: frontier.clone(), follow };
        let plan =
            self.masker.plans.get(entrance, rule, reading.state, reading.partial, self.tables);
        let fits =
            |&&(_, chars): &&(_, u32)| rule.length().contains(reading.written + u64::from(chars));
        self.work += 10 + plan.exits.len();
        match &plan.frontier {
            Some(all) if plan.exits.iter().all(|exit| fits(&exit)) => {
                self.pending.push((all.clone(), self.parser.set_after(&[(set, id)])?))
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
        set: &Arc<Set>,
    ) -> Result<(), GaveUp> {
        let mut ends = Vec::new();
        for &node in frontier.nodes.iter() {
            self.walk_words_below(self.tables.tries.node(node), range, set, &mut ends);
        }
        ends.sort_unstable();
        for group in ends.chunk_by(|a, b| a.0 == b.0) {
            self.leave(group.iter().map(|end| end.1).collect(), group[0].0, set)?;
        }
        Ok(())
    }

    fn walk_words_below(
        &mut self,
        node: &TrieNode,
        range: WordRange,
        set: &Set,
        ends: &mut Vec<(u32, TrieNodeId)>,
    ) {
        let (tries, parser, allowed) = (&self.tables.tries, self.parser, &set.core.words);
        let mut enter = |id: TrieNodeId, range: WordRange| {
            let child = tries.node(id);
            self.recipe.stroke(child.own(), true);
            self.work += 1;
            if child.height > 0 {
                let word = parser.words.whole(range).map(|word| word as u32);
                ends.extend(
                    word.filter(|&word| self.can_follow(word, child)).map(|word| (word, id)),
                );
                self.walk_words_below(child, range, set, ends);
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
    }

    /// Steps a terminal through the trie, where it takes few tokens.
    fn walk_terminal(
        &mut self,
        frontier: &Frontier,
        id: u32,
        inside: &Inside,
        set: &Arc<Set>,
    ) -> Result<(), GaveUp> {
        let (tries, mut ends, mut limit) = (&self.tables.tries, Vec::new(), None);
        let mut stack = Vec::from_iter(frontier.nodes.iter().map(|&node| (node, inside.clone())));
        while let Some((node, inside)) = stack.pop() {
            for (byte, child) in
                tries.edges(tries.node(node)).filter(|edge| inside.may_take(edge.0))
            {
                let mut next = inside.clone();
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
        limit.map_or_else(|| self.leave(ends, id, set), |_| Err(GaveUp))
    }

    /// The tokens that end a JSON value and go on.
    fn leave_value(&mut self, id: u32, state: &State, set: &Arc<Set>) -> Result<(), GaveUp> {
        let Some(leaving) = self.masker.leaving(state) else { return Ok(()) };
        let (follow, mut cx) = (self.parser.follow(id).bytes, Context::new(self.parser.json(id)));
        let ends = leaving.ends.iter().filter(|end| end.next.meets(follow));
        let ends = ends
            .filter(|end| state.after(&end.text, &mut cx).is_ok())
            .map(|end| end.node)
            .collect();
        if cx.read_history {
            self.reuse = Reuse::Barred;
        }
        cx.limit.map_or_else(|| self.leave(ends, id, set), |_| Err(GaveUp))
    }

    /// Goes on from the nodes at which a terminal of `set` ends.
    fn leave(&mut self, nodes: Vec<TrieNodeId>, id: u32, set: &Arc<Set>) -> Result<(), GaveUp> {
        if !nodes.is_empty() {
            let next = self.parser.set_after(&[(set, id)])?;
            self.pending.push((Frontier::new(nodes, &self.tables.tries), next));
        }
        Ok(())
    }

    #[inline]
    fn can_follow(&self, id: u32, node: &TrieNode) -> bool {
        let follow = self.parser.follow(id).bytes;
        self.tables.tries.child_bytes(node).iter().any(|&byte| follow.has(byte))
    }

    /// Joins the many small parts into one, which is quick to paint again.
    fn blend(&mut self, sets: &[Arc<Set>]) {
        let stroked = self.recipe.strokes.iter().map(|stroke| stroke.span.len()).sum::<usize>();
        let has_tokens = sets.iter().any(|set| set.core.first.has_token);
        if self.crossed.is_empty() && stroked <= MOST_STROKED && !has_tokens {
            return;
        }
        self.crossed.sort_unstable_by_key(|&(ref plan, rule)| {
            (Arc::as_ptr(plan), std::ptr::from_ref(rule))
        });
        self.crossed.dedup_by(|a, b| Arc::ptr_eq(&a.0, &b.0) && std::ptr::eq(a.1, b.1));
        let mask = painted(self.tables.words, |canvas| {
            self.crossed.iter().for_each(|(plan, rule)| plan.paint(rule, 0, self.tables, canvas));
            self.recipe.paint_strokes(self.tables, canvas);
            sets.iter().for_each(|set| paint_whole_tokens(set, self.parser, canvas));
        });
        self.recipe.strokes.clear();
        let plan = Arc::new(Plan::of_mask(mask));
        self.recipe.insides.push(recipe::Inside { plan, rule: NO_THREAD });
    }
}

fn paint_whole_tokens(set: &Set, parser: &Parser, canvas: &mut Canvas) {
    for &id in &set.core.others {
        if let Terminal::Tokens { ranges, .. } = parser.terminal(id) {
            let tokens = ranges.iter().flat_map(|&(first, last)| first..=last);
            tokens.for_each(|token| canvas.put(token, true));
        }
    }
}
