//! Copies of a grammar that can stand inside a string of some style.
//!
//! The original stays as it is, since another part of the constraint may use it too.
//!
//! ```text
//! "(" [^()]* ")"    escaped    "(" ([^()"\\\x00-\x1F] | "\\" ["\\bfnrt] | …)* ")"
//! ```

use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Result;
use super::regular::RegularAnalysis;
use super::rules::{Expr, ExprId, Rules};
use crate::error::{CompileError, Location};
use crate::lexeme::escaped;
use crate::lexeme::string::{CharSet, Dfa, Language, bits};
use crate::support::Count;

/// The characters that a JSON string can hold only as escapes.
const ESCAPED: u128 = 0xFFFF_FFFF | 1 << b'"' | 1 << b'\\';

/// Gives what stands for an expression. With `Continue`, its parts are still to be rewritten.
type Replace<'r> = dyn FnMut(&mut Rules, ExprId) -> Result<ControlFlow<ExprId, ExprId>> + 'r;

struct Rewriter<'r, 'a> {
    rules: &'r mut Rules<'a>,
    replace: &'r mut Replace<'r>,
    done: FxHashMap<ExprId, ExprId>,
    /// The numbers of the new rules that still have their original's body.
    pending: Vec<usize>,
}

impl Rules<'_> {
    /// The same texts by characters alone, with left and right recursion as repeats.
    pub fn as_characters(&mut self, root: ExprId) -> Result<ExprId> {
        let first = self.named.len();
        let copy = self.rewrite(root, &mut |rules, id| {
            let expr = match rules.get(id).clone() {
                Expr::Marker(text) => Expr::Text(text),
                Expr::FreeText(text) if text.max_tokens.is_none() => {
                    Expr::Language(text.language(None, rules.languages, rules.fuel)?)
                }
                Expr::Capped(..) | Expr::FreeText(_) | Expr::Tokens(_) | Expr::Json(_) | Expr::As(..) => {
                    return Err(CompileError::Unsupported {
                        at: Location::default(),
                        reason: "a custom tool's input cannot hold a token, a cap in tokens, a schema or a call"
                            .into(),
                        hint: "spell it with literals and regexes, or declare a function".into(),
                    });
                }
                _ => return Ok(Continue(id)),
            };
            rules.add(expr).map(Break)
        })?;
        self.unwind_recursion(first)?;
        Ok(copy)
    }

    /// Narrows each regular part to the texts of `allowed`. A text that runs across several parts may
    /// still leave it.
    pub fn narrowed_by_part(&mut self, root: ExprId, allowed: &Arc<Dfa>) -> Result<ExprId> {
        let mut regular = RegularAnalysis::default();
        self.rewrite(root, &mut |rules, id| {
            let Some(Language { dfa, length }) = rules.one_language(id, &mut regular)? else {
                return rules.with_regular_runs(id, &mut regular).map(Continue);
            };
            match rules.languages.intersection(&dfa, allowed, rules.fuel)? {
                narrowed if narrowed == dfa => Ok(Break(id)),
                dfa => rules.add(Expr::Language(Language { dfa, length })).map(Break),
            }
        })
    }

    /// The same texts as they stand in a JSON string, each character in its usual spelling.
    pub fn escaped(&mut self, root: ExprId) -> Result<ExprId> {
        self.rewrite(root, &mut |rules, id| match rules.get(id).clone() {
            Expr::Text(text) => rules.add(Expr::Text(escaped(&text).into())).map(Break),
            Expr::Class(set) => rules.escaped_class(set).map(Break),
            Expr::Language(language) => rules.escaped_language(language).map(Break),
            _ => Ok(Continue(id)),
        })
    }

    /// The same texts, with one part for each run of regular parts in a sequence or a loop.
    fn with_regular_runs(&mut self, id: ExprId, regular: &mut RegularAnalysis) -> Result<ExprId> {
        let parts = match *self.get(id) {
            Expr::Sequence(ref parts) => parts,
            Expr::Repeat(part, count @ Count { min: 0 | 1, max: u64::MAX }) => {
                return Ok(self.split_loop(part, count, regular)?.unwrap_or(id));
            }
            _ => return Ok(id),
        };
        let flagged = Vec::from_iter(parts.iter().map(|&it| (it, regular.of(it, self).is_some())));
        let runs = flagged.chunk_by(|a, b| a.1 && b.1);
        let runs = runs.map(|run| self.add(Expr::Sequence(run.iter().map(|it| it.0).collect())));
        let runs = runs.collect::<Result<_>>()?;
        self.add(Expr::Sequence(runs))
    }

    /// Writes `(a | b)*` as `a* (b a*)*`, if `a` is regular and `b` is not.
    fn split_loop(
        &mut self,
        part: ExprId,
        count: Count,
        regular: &mut RegularAnalysis,
    ) -> Result<Option<ExprId>> {
        let Expr::Choice(choices) = self.get(self.body_of(part)) else { return Ok(None) };
        let (simple, others): (Vec<_>, Vec<_>) =
            choices.iter().partition(|&&it| regular.of(it, self).is_some());
        if simple.is_empty() || others.is_empty() {
            return Ok(None);
        }
        let (simple, other) = (self.add(Expr::Choice(simple))?, self.add(Expr::Choice(others))?);
        let run = self.add(Expr::Repeat(simple, Count::ANY))?;
        // `b` may hold this very loop, so it stays behind a rule.
        let (turn, body) =
            (self.declare("", Location::default())?, self.add(Expr::Sequence(vec![other, run]))?);
        self.define(turn, body, Location::default());
        let turns = self.add(Expr::Repeat(turn, count))?;
        let mut choices = vec![self.add(Expr::Sequence(vec![run, turns]))?];
        if count.min == 1 {
            choices.push(self.add(Expr::Repeat(simple, count))?);
        }
        self.add(Expr::Choice(choices)).map(Some)
    }

    fn escaped_class(&mut self, set: CharSet) -> Result<ExprId> {
        // Escapes that differ only in their last character become one class.
        let mut lasts = BTreeMap::<String, u128>::new();
        for code in bits(set.ascii & ESCAPED) {
            let mut head = escaped(&char::from(code as u8).to_string());
            let last = head.pop().expect("an escape is not empty");
            *lasts.entry(head).or_default() |= 1 << last as u8;
        }
        let mut choices =
            vec![self.add(Expr::Class(CharSet { ascii: set.ascii & !ESCAPED, ..set }))?];
        for (head, ascii) in lasts {
            let last = Expr::Class(CharSet { ascii, wide: Vec::new() });
            let parts = vec![self.add(Expr::Text(head.into()))?, self.add(last)?];
            choices.push(self.add(Expr::Sequence(parts))?);
        }
        self.add(Expr::Choice(choices))
    }

    /// A rule for each state, unless no character of it needs an escape.
    fn escaped_language(&mut self, Language { mut dfa, length }: Language) -> Result<ExprId> {
        let is_plain =
            |(class, _): (usize, _)| dfa.alphabet().classes()[class].ascii & ESCAPED == 0;
        if dfa.all_states().all(|state| dfa.edges(state).all(is_plain)) {
            return self.add(Expr::Language(Language { dfa, length }));
        }
        if length != Count::ANY {
            dfa = Dfa::of_length(length, self.fuel)?.intersect(&dfa, self.fuel)?.into();
        }
        let sets = Vec::from_iter(dfa.alphabet().sets());
        let states = dfa.all_states().map(|_| self.declare("", Location::default()));
        let states = states.collect::<Result<Vec<_>>>()?;
        for state in dfa.all_states() {
            let mut by_target = BTreeMap::<_, Vec<_>>::new();
            for (class, target) in dfa.edges(state) {
                self.fuel.spend(4 + sets[class].wide.len())?;
                by_target.entry(target.index()).or_default().push(sets[class].clone());
            }
            let mut choices = Vec::new();
            for (target, sets) in by_target {
                let step = vec![self.escaped_class(CharSet::union(sets))?, states[target]];
                choices.push(self.add(Expr::Sequence(step))?);
            }
            if dfa.accepts(state) {
                choices.push(self.add(Expr::Sequence(Vec::new()))?);
            }
            let body = self.add(Expr::Choice(choices))?;
            self.define(states[state.index()], body, Location::default());
        }
        Ok(states[0])
    }

    fn rewrite(&mut self, root: ExprId, replace: &mut Replace) -> Result<ExprId> {
        let (done, pending) = Default::default();
        let mut rewriter = Rewriter { rules: self, replace, done, pending };
        let copy = rewriter.copy(root)?;
        while let Some(number) = rewriter.pending.pop() {
            let body = rewriter.rules.named[number].body;
            rewriter.rules.named[number].body = body.map(|it| rewriter.copy(it)).transpose()?;
        }
        Ok(copy)
    }
}

impl Rewriter<'_, '_> {
    /// It recurses only within one rule's body, whose depth the front ends have limited.
    fn copy(&mut self, id: ExprId) -> Result<ExprId> {
        if let Some(&done) = self.done.get(&id) {
            return Ok(done);
        }
        let copy = match (self.replace)(self.rules, id)? {
            Break(replaced) => replaced,
            Continue(whole) => self.copy_parts(whole)?,
        };
        self.done.insert(id, copy);
        Ok(copy)
    }

    fn copy_parts(&mut self, id: ExprId) -> Result<ExprId> {
        let expr = match self.rules.get(id).clone() {
            Expr::Sequence(parts) => Expr::Sequence(self.copies(parts)?),
            Expr::Choice(parts) => Expr::Choice(self.copies(parts)?),
            Expr::Repeat(part, count) => Expr::Repeat(self.copy(part)?, count),
            Expr::Rule(_) => {
                self.pending.push(self.rules.named.len());
                return self.rules.duplicate(id);
            }
            _ => return Ok(id),
        };
        self.rules.add(expr)
    }

    fn copies(&mut self, mut parts: Vec<ExprId>) -> Result<Vec<ExprId>> {
        for part in &mut parts {
            *part = self.copy(*part)?;
        }
        Ok(parts)
    }
}
