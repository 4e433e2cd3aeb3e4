//! Rewrites repetition in the forms that later steps handle best.
//!
//! ```text
//! r ::= a r | b  -->  r ::= a* b         a DFA can match a repeat, but no recursion
//! a{1000}        -->  a{500} a{500}      equal parts are shared, so this takes about ten rules
//! ```

use super::Result;
use super::rules::{Expr, ExprId, NamedRuleId, Rules};
use crate::support::Count;

/// How deep in a rule's body its call of itself is looked for.
const SEARCH_DEPTH: usize = 8;

#[derive(Clone, Copy)]
enum Recursion {
    Left,
    Right,
}

/// The alternatives of a recursive rule. In `r ::= a r | b`, `a` is a step and `b` is a rest.
struct Split {
    steps: Vec<ExprId>,
    rests: Vec<ExprId>,
}

impl Rules<'_> {
    /// Rewrites `r = a r | b` as `r = a* b`, and `r = r a | b` as `r = b a*`, in the rules from
    /// number `first` on.
    pub(super) fn unwind_recursion(&mut self, first: usize) -> Result<()> {
        for number in first..self.named.len() {
            let rule = self.add(Expr::Rule(NamedRuleId::new(number)))?;
            for side in [Recursion::Left, Recursion::Right] {
                let Some(body) = self.named[number].body else { continue };
                if !self.calls_at(body, rule, side, 0) {
                    continue;
                }
                let Split { steps, rests } = self.split(body, rule, side, 0)?;
                // An endless rule stays as it is, to be named as one.
                if !rests.is_empty() {
                    let (step, rest) =
                        (self.add(Expr::Choice(steps))?, self.add(Expr::Choice(rests))?);
                    let steps = self.add(Expr::Repeat(step, Count::ANY))?;
                    self.named[number].body = Some(self.beside(&[steps], rest, side)?);
                }
            }
        }
        Ok(())
    }

    /// A repeat of more than one as an expression of smaller ones, which matches in only one way if
    /// the part does. `None` for a plain loop.
    pub(super) fn halve(
        &mut self,
        part: ExprId,
        Count { min, max }: Count,
    ) -> Result<Option<Expr>> {
        let mut times = |min, max| self.add(Expr::Repeat(part, Count { min, max }));
        Ok(Some(match (min, max) {
            _ if min > max => Expr::Choice(Vec::new()),
            (0, 0) => Expr::Sequence(Vec::new()),
            (1, 1) => Expr::Sequence(vec![part]),
            (0 | 1, u64::MAX) => return Ok(None),
            _ if min == max => {
                let half = times(min / 2, min / 2)?;
                Expr::Sequence(
                    [half, half].into_iter().chain((min % 2 == 1).then_some(part)).collect(),
                )
            }
            (0, 1) => Expr::Choice(vec![times(0, 0)?, part]),
            (0, _) => {
                let most = 1 << max.ilog2();
                let (fewer, more) =
                    (times(0, most - 1)?, [times(most, most)?, times(0, max - most)?]);
                Expr::Choice(vec![fewer, self.add(Expr::Sequence(more.into()))?])
            }
            (_, u64::MAX) => Expr::Sequence(vec![times(min, min)?, times(0, max)?]),
            _ => Expr::Sequence(vec![times(min, min)?, times(0, max - min)?]),
        }))
    }

    fn calls_at(&self, id: ExprId, rule: ExprId, side: Recursion, depth: usize) -> bool {
        let calls = |&part: &ExprId| self.calls_at(part, rule, side, depth + 1);
        match self.get(id) {
            _ if id == rule => true,
            _ if depth == SEARCH_DEPTH => false,
            Expr::Choice(parts) => parts.iter().any(calls),
            Expr::Sequence(parts) => side.split(parts).is_some_and(|(end, _)| calls(end)),
            Expr::Repeat(part, Count { min: 0, max: 1 }) => calls(part),
            _ => false,
        }
    }

    fn split(&mut self, id: ExprId, rule: ExprId, side: Recursion, depth: usize) -> Result<Split> {
        let empty = self.add(Expr::Sequence(Vec::new()))?;
        let mut split = Split { steps: Vec::new(), rests: Vec::new() };
        let parts = match self.get(id).clone() {
            _ if id == rule => return Ok(Split { steps: vec![empty], ..split }),
            _ if !self.calls_at(id, rule, side, depth) => {
                return Ok(Split { rests: vec![id], ..split });
            }
            Expr::Choice(parts) => parts,
            Expr::Repeat(part, _) => vec![part, empty],
            Expr::Sequence(parts) => {
                let (&end, others) = side.split(&parts).expect("a part of it calls the rule");
                let Split { steps, rests } = self.split(end, rule, side, depth + 1)?;
                let mut extend = |ends: Vec<ExprId>| -> Result<Vec<_>> {
                    ends.into_iter().map(|end| self.beside(others, end, side)).collect()
                };
                return Ok(Split { steps: extend(steps)?, rests: extend(rests)? });
            }
            _ => unreachable!("only these can call a rule"),
        };
        for part in parts {
            let Split { steps, rests } = self.split(part, rule, side, depth + 1)?;
            split.steps.extend(steps);
            split.rests.extend(rests);
        }
        Ok(split)
    }

    /// The sequence of `others`, with `end` first for left recursion and last for right.
    fn beside(&mut self, others: &[ExprId], end: ExprId, side: Recursion) -> Result<ExprId> {
        let mut parts = others.to_vec();
        match side {
            _ if *self.get(end) == Expr::Sequence(Vec::new()) => {}
            Recursion::Left => parts.insert(0, end),
            Recursion::Right => parts.push(end),
        }
        self.add(Expr::Sequence(parts))
    }
}

impl Recursion {
    fn split(self, parts: &[ExprId]) -> Option<(&ExprId, &[ExprId])> {
        match self {
            Self::Left => parts.split_first(),
            Self::Right => parts.split_last(),
        }
    }
}
