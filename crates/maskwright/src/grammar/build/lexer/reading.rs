//! A lexeme in a context: those of its texts that the guard lets begin, each with the context after it.
//!
//! ```text
//! NAME after the float `1.`    any name but those like `e5`, and then "no letter or digit"
//! NAME after a NAME            nothing
//! ```

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::contexts::{Before, ContextId, Contexts, GuardId, holds};
use super::lexeme::{End, Lexeme, LexemeId, Lexemes, Pattern, Shape};
use super::{Terminal, TerminalId};
use crate::grammar::build::Result;
use crate::grammar::build::rules::{Expr, ExprId, Rules};
use crate::lexeme::string::{Alphabet, CharSet, DfaState, Language, StateGraph};
use crate::support::{Bits, Count, Fuel, OutOfFuel};

/// The empty text is no part of it.
#[derive(Default)]
pub struct Reading {
    /// All the contexts that it can end in.
    pub contexts: Bits,
    /// `None` if it is one word, token or value.
    graph: Option<Rc<StateGraph>>,
    /// For each state, the contexts that it ends in there.
    ends: Vec<Exits>,
    /// Whether it has all the plain texts of its terminal.
    is_plain: bool,
}

type Exits = SmallVec<[Exit; 2]>;

#[derive(Clone, Copy)]
struct Exit {
    context: ContextId,
    needs_greatest_length: bool,
}

pub struct Readings<'t> {
    pub lexemes: Lexemes<'t>,
    pub contexts: Contexts,
    known: FxHashMap<(LexemeId, ContextId), Rc<Reading>>,
    /// The terminal that first ended in each context.
    causes: FxHashMap<ContextId, TerminalId>,
    /// The last terminal that kept another from coming after it, or the last that could not come at all.
    pub obstacle: Option<TerminalId>,
}

impl<'t> Readings<'t> {
    pub fn new(lexemes: Lexemes<'t>, contexts: Contexts) -> Self {
        let (known, causes, obstacle) = Default::default();
        Self { lexemes, contexts, known, causes, obstacle }
    }

    pub fn get(
        &mut self,
        id: LexemeId,
        from: ContextId,
        fuel: &mut Fuel,
    ) -> Result<Rc<Reading>, OutOfFuel> {
        let from = self.contexts.representative(self.lexemes[id].first, from, fuel)?;
        if let Some(known) = self.known.get(&(id, from)) {
            return Ok(known.clone());
        }
        fuel.spend(30)?;
        let Lexeme { terminal, shape, length, .. } = self.lexemes[id].clone();
        let (guard, before) = self.contexts.parts(from);
        let mut reading = match &shape {
            Shape::Word(text, own) => self.read_word(text, *own, guard, fuel)?,
            Shape::Patterns(patterns) => {
                let pattern = patterns.get(before).unwrap_or(&patterns[0]);
                self.read_pattern(pattern, length, guard, fuel)?
            }
            Shape::Whitespace { ignored, is_single } => {
                self.read_whitespace(ignored, *is_single, from, fuel)?
            }
            // A value cannot be cut down to the texts that a guard takes.
            Shape::Whole(own) if from == ContextId::START => {
                Reading::only(self.contexts.context(*own, 0))
            }
            Shape::Whole(_) | Shape::Nothing => Reading::default(),
        };
        reading.ends.first_mut().into_iter().for_each(SmallVec::clear);
        reading
            .ends
            .iter()
            .flatten()
            .for_each(|exit| reading.contexts.insert(exit.context.index()));
        for context in reading.contexts.iter() {
            self.causes.entry(ContextId::new(context)).or_insert(terminal);
        }
        if reading.contexts.is_empty() && !matches!(shape, Shape::Whitespace { .. }) {
            let cause = self.causes.get(&from).filter(|_| from != ContextId::START);
            self.obstacle = cause.copied().or(Some(terminal));
        }
        Ok(self.known.entry((id, from)).or_insert(reading.into()).clone())
    }

    /// The expression for the lexeme's texts that lead from one context to one of some others.
    pub fn write(
        &mut self,
        id: LexemeId,
        from: ContextId,
        to: &Bits,
        may_be_empty: bool,
        rules: &mut Rules,
    ) -> Result<ExprId> {
        let reading = self.get(id, from, rules.fuel)?;
        let Lexeme { terminal, first, written, length, .. } = &self.lexemes[id];
        let Terminal { plain, name, at, max_tokens, .. } =
            &self.lexemes.terminals[terminal.index()];
        let Some(graph) = &reading.graph else { return Ok(*plain) };
        rules.fuel.spend(reading.ends.len())?;
        let accepting = |is_at_greatest: bool| {
            let fits = |exit: &Exit| {
                to.contains(exit.context.index()) && (is_at_greatest || !exit.needs_greatest_length)
            };
            Vec::from_iter(reading.ends.iter().map(|exits| exits.iter().any(fits)))
        };
        let (mut usual, greatest) = (accepting(false), accepting(true));
        let has_all =
            usual.iter().zip(&reading.ends).all(|(&is_taken, exits)| is_taken || exits.is_empty());
        if reading.is_plain && has_all && may_be_empty == first.is_nullable() {
            return Ok(*plain);
        }
        let greatest =
            (greatest != usual).then_some((greatest, Count { min: length.max, ..*length }));
        usual[0] = may_be_empty;
        let mut choices = Vec::new();
        for (accepting, length) in [(usual, *length)].into_iter().chain(greatest) {
            let mut dfa = graph.dfa(accepting, rules.fuel)?;
            if let Some(written) = written {
                dfa = dfa.intersect(written, rules.fuel)?;
            }
            let language = Language { dfa: dfa.into(), length };
            choices.push(rules.add(match max_tokens {
                Some(most) => Expr::Capped(language, *most),
                None => Expr::Language(language),
            })?);
        }
        let texts = rules.add(Expr::Choice(choices))?;
        let is_ignored = matches!(self.lexemes[id].shape, Shape::Whitespace { .. });
        if rules.trace.is_none() || name.is_empty() || is_ignored {
            return Ok(texts);
        }
        let rule = rules.declare(name, at.clone())?;
        rules.define(rule, texts, at.clone());
        Ok(rule)
    }

    fn read_word(
        &mut self,
        text: &str,
        own: GuardId,
        guard: GuardId,
        fuel: &mut Fuel,
    ) -> Result<Reading, OutOfFuel> {
        fuel.spend(text.len() / 2)?;
        let dfa = self.contexts.dfa(guard);
        let Some(state) = text.chars().try_fold(DfaState::START, |state, c| dfa.step(state, c))
        else {
            return Ok(Reading::default());
        };
        let left = self.contexts.residual(guard, state, fuel)?;
        let before = text.chars().next_back().map_or(0, |last| self.contexts.before(last.into()));
        let after =
            self.contexts.both(left, own, fuel)?.map(|guard| self.contexts.context(guard, before));
        Ok(after.map(Reading::only).unwrap_or_default())
    }

    /// Runs the pattern beside the guard.
    fn read_pattern(
        &mut self,
        pattern: &Pattern,
        length: Count,
        guard: GuardId,
        fuel: &mut Fuel,
    ) -> Result<Reading, OutOfFuel> {
        let (dfa, own) = (self.contexts.dfa(guard).clone(), &pattern.graph);
        let mut is_plain = pattern.is_plain;
        // A state is the pattern's, the guard's until that holds, and the class of the last character.
        let (graph, states) = if guard == GuardId::FREE && self.contexts.behind.is_none() {
            let states = (0..pattern.ends.len()).map(|state| (DfaState::new(state), None, 0));
            (own.clone(), Vec::<(DfaState, Option<DfaState>, Before)>::from_iter(states))
        } else {
            let mut alphabet = own.alphabet.joint(dfa.alphabet(), fuel)?;
            if let Some(behind) = &self.contexts.behind {
                alphabet = alphabet.joint(behind, fuel)?;
            }
            let (finer, alphabet) = (alphabet.classes_within(&own.alphabet), Rc::new(alphabet));
            let start = (DfaState::START, Some(DfaState::START), 0);
            let (graph, states) = StateGraph::explore(
                alphabet.clone(),
                start,
                fuel,
                |&(state, guarded, _), edges, _| {
                    for (class, target) in own.edges(state) {
                        for &class in &finer[class] {
                            let code = alphabet.classes()[class].first;
                            let guarded = guarded
                                .map(|state| dfa.target(state, dfa.alphabet().class_of(code)));
                            is_plain &= guarded != Some(None);
                            let open = guarded.flatten().filter(|&state| !holds(&dfa, state));
                            edges.extend(
                                (guarded != Some(None))
                                    .then(|| (class, (target, open, self.contexts.before(code)))),
                            );
                        }
                    }
                    edges.sort_unstable_by_key(|edge| edge.0);
                    Ok(())
                },
            )?;
            (graph.into(), states)
        };
        let mut ends = Vec::with_capacity(states.len());
        for (state, guarded, before) in states {
            fuel.spend(6)?;
            let mut exits = Exits::new();
            if let Some(End { guard: own, is_own }) = pattern.ends[state.index()] {
                let left = guarded.map_or(Ok(GuardId::FREE), |state| {
                    self.contexts.residual(guard, state, fuel)
                })?;
                let usual = self.contexts.both(left, own, fuel)?;
                is_plain &= usual.is_some();
                let lapses = is_own && length.max < u64::MAX && usual != Some(left);
                for (guard, needs_greatest_length) in
                    usual.map(|it| (it, false)).into_iter().chain(lapses.then_some((left, true)))
                {
                    exits.push(Exit {
                        context: self.contexts.context(guard, before),
                        needs_greatest_length,
                    });
                }
            }
            ends.push(exits);
        }
        Ok(Reading { contexts: Bits::default(), graph: Some(graph), ends, is_plain })
    }

    /// The subset construction over the readings of the ignored lexemes, each from where another ends.
    fn read_whitespace(
        &mut self,
        ignored: &[LexemeId],
        is_single: bool,
        from: ContextId,
        fuel: &mut Fuel,
    ) -> Result<Reading, OutOfFuel> {
        let space = CharSet::python_space();
        let chars = Vec::from_iter(
            ('\0'..='\u{3000}')
                .filter(|&c| c.is_whitespace() || c < '!')
                .filter(|&c| space.contains(c.into())),
        );
        let singles = Vec::from_iter(chars.iter().map(|&c| CharSet::only(c)));
        let alphabet = Rc::new(Alphabet::separating(singles.iter(), fuel)?);
        let begun = |from| ignored.iter().map(move |&id| (id, from, DfaState::START));
        let mut ends = Vec::new();
        let (graph, _) = StateGraph::explore(
            alphabet.clone(),
            Vec::from_iter(begun(from)),
            fuel,
            |threads, edges, fuel| {
                let (mut threads, mut exits) = (threads.clone(), Exits::new());
                for &(id, from, state) in &threads {
                    let reading = self.get(id, from, fuel)?;
                    let usual = reading.ends.get(state.index()).into_iter().flatten();
                    exits.extend(usual.filter(|exit| !exit.needs_greatest_length).copied());
                }
                fuel.spend(exits.len().saturating_mul(ignored.len()))?;
                threads.extend(
                    exits.iter().filter(|_| !is_single).flat_map(|exit| begun(exit.context)),
                );
                fuel.spend(threads.len().saturating_mul(2 * chars.len()))?;
                let mut targets = vec![Vec::new(); chars.len()];
                for (id, from, state) in threads {
                    let Some(graph) = &self.get(id, from, fuel)?.graph else { continue };
                    for (&c, next) in chars.iter().zip(&mut targets) {
                        next.extend(
                            graph
                                .target(state, graph.alphabet.class_of(c.into()))
                                .map(|it| (id, from, it)),
                        );
                    }
                }
                for (&c, mut next) in chars.iter().zip(targets).filter(|it| !it.1.is_empty()) {
                    next.sort_unstable();
                    next.dedup();
                    edges.push((alphabet.class_of(c.into()), next));
                }
                ends.push(exits);
                Ok(())
            },
        )?;
        Ok(Reading { graph: Some(graph.into()), ends, ..Reading::default() })
    }
}

impl Reading {
    fn only(context: ContextId) -> Self {
        let ends = vec![Exits::new(), smallvec![Exit { context, needs_greatest_length: false }]];
        Self { ends, ..Self::default() }
    }
}
