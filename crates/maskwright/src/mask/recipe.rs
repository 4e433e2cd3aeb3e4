//! How to paint one state's mask: some shared plans, and then a few strokes, each of which allows or
//! refuses a span of tokens. That takes a few hundred bytes instead of 16 KB.

use std::sync::Arc;

use smallvec::SmallVec;

use super::canvas::Canvas;
use super::plan::{Plan, Prefixes};
use super::tables::{Span, Start, Tables};
use crate::json::automaton::{Automaton, Lexeme, RuleId, State};
use crate::support::Weigh;

#[derive(Clone, Default)]
pub struct Recipe {
    /// The long spans that it allows. Bit `i` stands for [`Start::common`]`[i]`.
    background: usize,
    pub plans: SmallVec<[UsedPlan; 1]>,
    /// For the words that the state's string allows.
    pub prefixes: Option<Arc<Prefixes>>,
    /// Applied in order, after the plans.
    pub strokes: Vec<Stroke>,
    /// Tokens that must be tried one by one.
    pub doubtful: Vec<Span>,
    /// For a JSON value, what finding it took. A hit is charged as much.
    pub work: u64,
}

/// A plan, whose tokens still have to fit the length of a string.
#[derive(Clone)]
pub struct UsedPlan {
    pub plan: Arc<Plan>,
    /// The string's rule or, in a grammar, the index of its thread.
    pub rule: u32,
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub span: Span,
    pub is_allowed: bool,
}

impl Recipe {
    pub fn clear(&mut self) {
        self.background = 0;
        self.prefixes = None;
        self.plans.clear();
        self.strokes.clear();
        self.doubtful.clear();
        self.work = 0;
    }

    #[inline]
    pub fn stroke(&mut self, span: Span, is_allowed: bool) {
        match self.strokes.last_mut() {
            _ if span.is_empty() => {}
            Some(last) if last.span.end == span.start && last.is_allowed == is_allowed => {
                last.span.end = span.end
            }
            _ => self.strokes.push(Stroke { span, is_allowed }),
        }
    }

    /// Moves the common spans that a stroke allows into the background.
    pub fn lift_background(&mut self, start: &Start) {
        for (bit, common) in start.common.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
            let covers = |Stroke { span, is_allowed }: &Stroke| {
                *is_allowed && span.start <= common.start && common.end <= span.end
            };
            let Some(index) = self.strokes.iter().position(covers) else { continue };
            let whole = self.strokes[index].span;
            let rest = [Span { end: common.start, ..whole }, Span { start: common.end, ..whole }];
            let rest = rest.into_iter().filter(|span| !span.is_empty());
            self.strokes.splice(index..=index, rest.map(|span| Stroke { span, is_allowed: true }));
            self.background |= 1 << bit;
        }
    }

    #[inline]
    pub fn paint(
        &self,
        state: &State,
        automaton: &Automaton,
        start: &Start,
        tables: &Tables,
        canvas: &mut Canvas,
    ) {
        if self.background != 0 {
            canvas.add_mask(&start.backgrounds[self.background - 1]);
        }
        // In a string, the plans go on with it. Elsewhere, they are for strings that a token opens.
        let written =
            if let Lexeme::String(_, cursor) = &state.lexeme { cursor.written } else { 0 };
        for UsedPlan { plan, rule } in &self.plans {
            plan.paint(&automaton.string(RuleId(*rule)).language, written, tables, canvas);
        }
        if let (Some(prefixes), Lexeme::String(reader, _)) = (&self.prefixes, &state.lexeme)
            && let Some((_, allowed)) = reader.allowed_words()
        {
            prefixes.paint(allowed, canvas);
        }
        self.paint_strokes(tables, canvas);
    }

    #[inline]
    pub fn paint_strokes(&self, tables: &Tables, canvas: &mut Canvas) {
        canvas.words();
        for &Stroke { span, is_allowed } in &self.strokes {
            let tokens = tables.tries.tokens(span);
            if is_allowed { canvas.add(tokens) } else { canvas.remove(tokens) }
        }
    }
}

impl Weigh for Recipe {
    fn bytes(&self) -> usize {
        let plans =
            self.plans.iter().filter(|used| !used.plan.is_pinned).map(|used| used.plan.bytes());
        size_of_val(&*self.strokes)
            + self.prefixes.as_ref().map_or(0, Weigh::bytes)
            + size_of_val(&*self.doubtful)
            + size_of_val(&*self.plans)
            + plans.sum::<usize>()
    }
}
