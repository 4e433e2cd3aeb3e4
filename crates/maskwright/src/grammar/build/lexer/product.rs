//! Copies each expression for the context that it begins in, and those that it may end in.
//!
//! First it finds the contexts that each expression can lead to. Then it writes the copies from the
//! root down. In a sequence, the contexts after the head that are alike to the rest share one copy of
//! each:
//!
//! ```text
//! value ")"       one copy: `)` may come in any context
//! value "in"      one copy, of those values after which a letter may come
//! ```

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::contexts::{ContextId, Contexts, First};
use super::lexeme::{LexemeId, Lexemes};
use super::reading::Readings;
use crate::error::CompileError;
use crate::grammar::build::Result;
use crate::grammar::build::rules::{Expr, ExprId, Rules};
use crate::support::{Bits, Count, Fixpoint};

/// A longer sequence is split in the middle, and not after its first part, to keep the work linear.
const SHORT_SEQUENCE: usize = 16;

/// What it costs to look at an expression in a context.
const VISIT_WORK: usize = 8;

/// Those texts of an expression that lead from one context to one of some others.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    expr: ExprId,
    from: ContextId,
    to: Bits,
    /// Whether it has the empty text too.
    may_be_empty: bool,
}

/// An expression, as far as the product tells its kinds apart.
enum View {
    Lexeme(LexemeId),
    Rule(ExprId),
    Empty,
    Pair(ExprId, ExprId),
    Choice(Vec<ExprId>),
    Repeat(ExprId, Count),
}

/// How a variant is made of others.
enum Plan {
    /// Each alternative is a sequence.
    Choice(Vec<Vec<Variant>>),
    Repeat(Variant, Count),
}

pub struct Product<'t, 'r, 'a> {
    rules: &'r mut Rules<'a>,
    slots: FxHashMap<ExprId, LexemeId>,
    /// The rules that are written out where they are used.
    inlined: FxHashSet<ExprId>,
    readings: Readings<'t>,
    firsts: Fixpoint<ExprId, First>,
    /// The contexts after an expression's texts but the empty one. Counts are ignored, so there may be
    /// too many, which only leads to copies that have no text.
    ends: Fixpoint<(ExprId, ContextId), Bits>,
    pairs: FxHashMap<ExprId, (ExprId, ExprId)>,
    /// The pieces that sequences were split into, which are joined again.
    pieces: FxHashSet<ExprId>,
    written: FxHashMap<Variant, ExprId>,
    /// The copies of rules that have no body yet.
    pending: Vec<(ExprId, Plan)>,
}

impl<'t, 'r, 'a> Product<'t, 'r, 'a> {
    pub fn new(
        slots: FxHashMap<ExprId, LexemeId>,
        inlined: FxHashSet<ExprId>,
        lexemes: Lexemes<'t>,
        contexts: Contexts,
        rules: &'r mut Rules<'a>,
    ) -> Self {
        let (firsts, ends, pairs, pieces, written, pending) = Default::default();
        let readings = Readings::new(lexemes, contexts);
        Self { rules, slots, inlined, readings, firsts, ends, pairs, pieces, written, pending }
    }

    pub fn whole_text(mut self, root: ExprId) -> Result<ExprId> {
        if self.first(root)? == First::default() {
            return Ok(root);
        }
        let ends = self.ends(root, ContextId::START)?;
        let to =
            ends.iter().filter(|&it| self.readings.contexts.may_end(ContextId::new(it))).collect();
        let Some(whole) = self.variant(root, ContextId::START, &to, true)? else {
            let Readings { obstacle, lexemes, .. } = self.readings;
            let at = obstacle.map(|terminal| lexemes.terminals[terminal.index()].at.clone());
            return Err(CompileError::Unsatisfiable { at: at.unwrap_or_default() });
        };
        let whole = self.write(Plan::Choice(vec![vec![whole]]))?;
        while let Some((rule, plan)) = self.pending.pop() {
            let body = self.write(plan)?;
            self.rules.set_body(rule, body);
        }
        Ok(whole)
    }

    fn view(&mut self, expr: ExprId) -> Result<View> {
        if let Some(&lexeme) = self.slots.get(&expr) {
            return Ok(View::Lexeme(lexeme));
        }
        if let Some(&(head, rest)) = self.pairs.get(&expr) {
            return Ok(View::Pair(head, rest));
        }
        Ok(match self.rules.get(expr).clone() {
            Expr::Rule(_) => View::Rule(self.rules.body_of(expr)),
            Expr::Repeat(_, Count { max: 0, .. }) => View::Empty,
            Expr::Repeat(part, count) => View::Repeat(part, count),
            Expr::Choice(parts) => View::Choice(parts),
            Expr::Sequence(parts) if parts.is_empty() => View::Empty,
            Expr::Sequence(parts) => {
                let (head, rest) =
                    parts.split_at(if parts.len() > SHORT_SEQUENCE { parts.len() / 2 } else { 1 });
                let mut piece = |parts: &[ExprId]| {
                    let piece = self.rules.add(Expr::Sequence(parts.into()))?;
                    self.pieces.extend((parts.len() > 1).then_some(piece));
                    Ok::<_, CompileError>(piece)
                };
                let pair = (piece(head)?, piece(rest)?);
                self.pairs.insert(expr, pair);
                View::Pair(pair.0, pair.1)
            }
            _ => unreachable!("every terminal is behind a slot"),
        })
    }

    fn first(&mut self, expr: ExprId) -> Result<First> {
        self.firsts.get(expr);
        while let Some(stale) = self.firsts.next_stale() {
            let view = self.view(stale)?;
            self.rules.fuel.spend(
                VISIT_WORK + if let View::Choice(parts) = &view { parts.len() } else { 0 },
            )?;
            let mut of = |part| *self.firsts.get(part);
            let first = match view {
                View::Lexeme(id) => self.readings.lexemes[id].first,
                View::Rule(body) => of(body),
                View::Empty => First::EMPTY_TEXT,
                View::Pair(head, rest) => of(head).then(of(rest)),
                View::Choice(parts) => parts.into_iter().map(of).fold(First::default(), First::or),
                View::Repeat(part, Count { min: 0, .. }) => of(part).or(First::EMPTY_TEXT),
                View::Repeat(part, _) => of(part),
            };
            self.firsts.set(first);
        }
        Ok(*self.firsts.get(expr))
    }

    fn representative(&mut self, expr: ExprId, context: ContextId) -> Result<ContextId> {
        self.rules.fuel.spend(VISIT_WORK)?;
        let first = self.first(expr)?;
        Ok(self.readings.contexts.representative(first, context, self.rules.fuel)?)
    }

    fn ends(&mut self, expr: ExprId, from: ContextId) -> Result<Bits> {
        let key = (expr, self.representative(expr, from)?);
        self.ends.get(key);
        while let Some((expr, from)) = self.ends.next_stale() {
            let ends = self.work_out_ends(expr, from)?;
            self.ends.set(ends);
        }
        Ok(self.ends.get(key).clone())
    }

    fn work_out_ends(&mut self, expr: ExprId, from: ContextId) -> Result<Bits> {
        let mut ends = Bits::default();
        match self.view(expr)? {
            View::Lexeme(id) => {
                ends = self.readings.get(id, from, self.rules.fuel)?.contexts.clone()
            }
            View::Rule(body) => self.add_known_ends(body, from, &mut ends)?,
            View::Empty => {}
            View::Pair(head, rest) => {
                let mut between = Bits::default();
                self.add_known_ends(head, from, &mut between)?;
                if self.first(rest)?.is_nullable() {
                    ends = between.clone();
                }
                if self.first(head)?.is_nullable() {
                    between.insert(from.index());
                }
                for context in contexts(&between) {
                    self.add_known_ends(rest, context, &mut ends)?;
                }
            }
            View::Choice(parts) => {
                parts.into_iter().try_for_each(|part| self.add_known_ends(part, from, &mut ends))?
            }
            View::Repeat(part, count) => {
                self.add_known_ends(part, from, &mut ends)?;
                let mut followed = Bits::default();
                while let Some(context) =
                    contexts(&ends.without(&followed)).next().filter(|_| count.max > 1)
                {
                    followed.insert(context.index());
                    self.add_known_ends(part, context, &mut ends)?;
                }
            }
        }
        Ok(ends)
    }

    fn add_known_ends(&mut self, expr: ExprId, from: ContextId, ends: &mut Bits) -> Result<()> {
        let from = self.representative(expr, from)?;
        let known = self.ends.get((expr, from));
        ends.union_with(known);
        Ok(self.rules.fuel.spend(known.rest().len())?)
    }

    /// The variant in its one form, unless it has no text.
    fn variant(
        &mut self,
        expr: ExprId,
        from: ContextId,
        to: &Bits,
        may_be_empty: bool,
    ) -> Result<Option<Variant>> {
        let to = Bits::from_iter(self.ends(expr, from)?.iter().filter(|&it| to.contains(it)));
        let may_be_empty = may_be_empty && self.first(expr)?.is_nullable();
        if to.is_empty() {
            let expr = self.rules.add(Expr::Sequence(Vec::new()))?;
            return Ok(may_be_empty.then_some(Variant {
                expr,
                from: ContextId::START,
                to,
                may_be_empty,
            }));
        }
        Ok(Some(Variant { expr, from: self.representative(expr, from)?, to, may_be_empty }))
    }

    /// Writes a plan and all that it needs, with a stack of its own. A rule's body is left for later.
    fn write(&mut self, plan: Plan) -> Result<ExprId> {
        let mut stack = vec![(None, Some(plan))];
        loop {
            let (variant, plan): (Option<Variant>, _) =
                stack.pop().expect("the first is still there");
            match (variant, plan) {
                (variant, Some(plan)) => {
                    let missing = Vec::from_iter(
                        plan.parts().filter(|it| !self.written.contains_key(it)).cloned(),
                    );
                    if missing.is_empty() {
                        let expr = self.join(&plan)?;
                        let Some(variant) = variant else { return Ok(expr) };
                        self.written.insert(variant, expr);
                    } else {
                        stack.push((variant, Some(plan)));
                        stack.extend(missing.into_iter().rev().map(|part| (Some(part), None)));
                    }
                }
                (Some(variant), None) if !self.written.contains_key(&variant) => {
                    stack.extend(self.plan(&variant)?.map(|plan| (Some(variant), Some(plan))));
                }
                _ => {}
            }
        }
    }

    fn join(&mut self, plan: &Plan) -> Result<ExprId> {
        let alternatives = match plan {
            Plan::Repeat(part, count) => {
                return self.rules.add(Expr::Repeat(self.written[part], *count));
            }
            Plan::Choice(alternatives) => alternatives,
        };
        let mut choices = Vec::new();
        for variants in alternatives {
            let mut parts = Vec::new();
            for variant in variants {
                match self.rules.get(self.written[variant]) {
                    Expr::Sequence(inner)
                        if inner.is_empty() || self.pieces.contains(&variant.expr) =>
                    {
                        parts.extend(inner)
                    }
                    _ => parts.push(self.written[variant]),
                }
            }
            choices.push(self.rules.add(Expr::Sequence(parts))?);
        }
        self.rules.add(Expr::Choice(choices))
    }

    /// `None` if it could be written at once, as a lexeme or as a call of a new rule.
    fn plan(&mut self, variant: &Variant) -> Result<Option<Plan>> {
        let &Variant { expr, from, ref to, may_be_empty } = variant;
        let each = |this: &mut Self, parts: &[ExprId]| {
            let variants =
                parts.iter().map(|&part| this.variant(part, from, to, may_be_empty).transpose());
            variants.flatten().map(|it| Ok(vec![it?])).collect::<Result<_>>().map(Plan::Choice)
        };
        let (rule, plan) = match self.view(expr)? {
            View::Lexeme(id) => {
                let texts = self.readings.write(id, from, to, may_be_empty, self.rules)?;
                self.written.insert(variant.clone(), texts);
                return Ok(None);
            }
            View::Rule(body) if self.inlined.contains(&expr) => {
                return each(self, &[body]).map(Some);
            }
            View::Rule(body) => (self.rules.duplicate(expr)?, each(self, &[body])?),
            View::Empty => return Ok(Some(Plan::Choice(vec![Vec::new()]))),
            View::Pair(head, rest) => {
                return self.plan_pair(head, rest, variant).map(|it| Some(Plan::Choice(it)));
            }
            View::Choice(parts) => return each(self, &parts).map(Some),
            View::Repeat(part, count) => {
                if let Some(plan) = self.plan_even_repeat(part, count, variant)? {
                    return Ok(Some(plan));
                }
                if let Some(smaller) = self.rules.halve(part, count)? {
                    let smaller = self.rules.add(smaller)?;
                    return each(self, &[smaller]).map(Some);
                }
                (super::unnamed_rule(self.rules)?, self.plan_loop(part, variant)?)
            }
        };
        self.written.insert(variant.clone(), rule);
        self.pending.push((rule, plan));
        Ok(None)
    }

    fn plan_pair(
        &mut self,
        head: ExprId,
        rest: ExprId,
        whole: &Variant,
    ) -> Result<Vec<Vec<Variant>>> {
        let &Variant { from, ref to, may_be_empty, .. } = whole;
        let (between, is_optional) = (self.ends(head, from)?, self.first(rest)?.is_nullable());
        let alike = self.alike_to(rest, &between)?;
        // Where the rest may be left out after only some of the contexts that are alike to it, the head
        // alone is an alternative of its own. That makes fewer copies of the head than to split them.
        let is_split = is_optional
            && alike
                .values()
                .any(|group| (1..group.iter().count() as u64).contains(&group.count_without(to)));
        let mut heads = IndexMap::<Variant, (Bits, bool), FxBuildHasher>::default();
        for (context, group) in alike {
            let may_end = !is_split && group.count_without(to) == 0;
            if let Some(rest) = self.variant(rest, context, to, may_end)? {
                heads.entry(rest).or_default().0.union_with(&group);
            }
        }
        if self.first(head)?.is_nullable()
            && let Some(rest) = self.variant(rest, from, to, may_be_empty)?
        {
            heads.entry(rest).or_default().1 = true;
        }
        let mut alternatives = Vec::new();
        for (rest, (between, may_be_empty)) in heads {
            alternatives.extend(
                self.variant(head, from, &between, may_be_empty)?.map(|head| vec![head, rest]),
            );
        }
        if is_split {
            alternatives.extend(self.variant(head, from, to, false)?.map(|head| vec![head]));
        }
        Ok(alternatives)
    }

    /// A repeat that stays one, since all its turns begin alike and may be the last.
    fn plan_even_repeat(
        &mut self,
        part: ExprId,
        mut count: Count,
        whole: &Variant,
    ) -> Result<Option<Plan>> {
        let &Variant { expr, from, ref to, may_be_empty } = whole;
        let (start, is_nullable) =
            (self.representative(part, from)?, self.first(part)?.is_nullable());
        for context in contexts(&self.ends(expr, from)?).filter(|_| count.max > 1) {
            let is_even = match to.contains(context.index()) {
                true => self.representative(part, context)? == start,
                false => self.ends(part, context)?.is_empty(),
            };
            if !is_even {
                return Ok(None);
            }
        }
        count.min = if may_be_empty {
            0
        } else if is_nullable {
            1
        } else {
            count.min.max(1)
        };
        Ok(self.variant(part, from, to, false)?.map(|part| Plan::Repeat(part, count)))
    }

    /// The left-recursive rule for any number of turns, none of which is empty.
    fn plan_loop(&mut self, part: ExprId, whole: &Variant) -> Result<Plan> {
        let &Variant { expr, from, ref to, may_be_empty } = whole;
        let mut alternatives = Vec::from_iter(may_be_empty.then(Vec::new));
        alternatives.extend(self.variant(part, from, to, false)?.map(|only| vec![only]));
        let between = self.ends(expr, from)?;
        for (context, group) in self.alike_to(part, &between)? {
            if let Some(last) = self.variant(part, context, to, false)? {
                alternatives.extend(
                    self.variant(expr, from, &group, false)?.map(|turns| vec![turns, last]),
                );
            }
        }
        Ok(Plan::Choice(alternatives))
    }

    /// The contexts, by their representatives for an expression.
    fn alike_to(
        &mut self,
        expr: ExprId,
        all: &Bits,
    ) -> Result<IndexMap<ContextId, Bits, FxBuildHasher>> {
        let mut groups = IndexMap::<_, Bits, _>::default();
        for context in contexts(all) {
            groups.entry(self.representative(expr, context)?).or_default().insert(context.index());
        }
        Ok(groups)
    }
}

impl Plan {
    fn parts(&self) -> impl Iterator<Item = &Variant> {
        let (alternatives, only) = match self {
            Self::Choice(alternatives) => (&alternatives[..], None),
            Self::Repeat(part, _) => (&[][..], Some(part)),
        };
        alternatives.iter().flatten().chain(only)
    }
}

fn contexts(set: &Bits) -> impl Iterator<Item = ContextId> + use<> {
    Vec::from_iter(set.iter().map(ContextId::new)).into_iter()
}
