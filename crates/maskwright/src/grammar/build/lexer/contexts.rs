//! What the terminals so far ask of the rest of the text, and what the next may ask of them.
//!
//! A *guard* is the DFA of the texts that may follow. It reads on through the next terminals, and
//! nearly always holds or fails at the first character. A *context* is a guard, with the class of
//! the last character where some terminal looks behind.
//!
//! ```text
//! after the NUMBER `1`    no digit, and no `.` with a digit
//! after `1` and "."       no digit
//! ```

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Kind, Terminal};
use crate::lexeme::string::{Alphabet, Dfa, DfaState};
use crate::lexeme::{ByteSet, LookaheadSet};
use crate::support::{Fuel, OutOfFuel, index};

index!(GuardId, "g");
index!(ContextId, "c");

impl GuardId {
    /// Any text may follow.
    pub const FREE: Self = Self(0);
}

impl ContextId {
    /// That of the start of the text.
    pub const START: Self = Self(0);
}

/// 0 for no character, and else 1 more than its class.
pub type Before = usize;

/// What an expression can start with. The default is that of one that has no text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct First {
    pub set: LookaheadSet,
    pub looks_behind: bool,
}

/// All that the texts with some [`First`] can tell of a context.
#[derive(Default, PartialEq, Eq, Hash)]
struct Bearing {
    /// What is left of the guard after some ASCII characters, unless it then holds.
    steps: Vec<(Option<GuardId>, u128)>,
    /// The guard, if it bears on other characters or on a whole token.
    guard: GuardId,
    before: Before,
}

pub struct Contexts {
    guards: IndexSet<Arc<Dfa>, FxBuildHasher>,
    contexts: IndexSet<(GuardId, Before), FxBuildHasher>,
    /// The classes of characters that lookbehinds tell apart, if any sees past its terminal.
    pub behind: Option<Rc<Alphabet>>,
    residuals: FxHashMap<(GuardId, DfaState), GuardId>,
    intersections: FxHashMap<(GuardId, GuardId), Option<GuardId>>,
    representatives: FxHashMap<(First, ContextId), ContextId>,
    by_bearing: FxHashMap<(First, Bearing), ContextId>,
}

impl Contexts {
    pub fn new(terminals: &[Terminal], fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let sets = Vec::from_iter(terminals.iter().filter_map(|terminal| match &terminal.kind {
            Kind::FirstMatch { regex, .. } if regex.reach_behind() > 0 => Some(regex.sets_behind()),
            _ => None,
        }));
        let behind = (!sets.is_empty()).then(|| Alphabet::separating(sets.iter().flatten(), fuel));
        let (residuals, intersections, representatives, by_bearing) = Default::default();
        Ok(Self {
            guards: IndexSet::from_iter([Dfa::any().into()]),
            contexts: IndexSet::from_iter([(GuardId::FREE, 0)]),
            behind: behind.transpose()?.map(Rc::new),
            residuals,
            intersections,
            representatives,
            by_bearing,
        })
    }

    /// The texts must not be none.
    pub fn guard(&mut self, follows: Arc<Dfa>) -> GuardId {
        GuardId::new(self.guards.insert_full(follows).0)
    }

    pub fn dfa(&self, guard: GuardId) -> &Arc<Dfa> {
        &self.guards[guard.index()]
    }

    pub fn context(&mut self, guard: GuardId, before: Before) -> ContextId {
        ContextId::new(self.contexts.insert_full((guard, before)).0)
    }

    pub fn parts(&self, context: ContextId) -> (GuardId, Before) {
        self.contexts[context.index()]
    }

    pub fn before(&self, last: u32) -> Before {
        self.behind.as_ref().map_or(0, |alphabet| 1 + alphabet.class_of(last))
    }

    /// Whether the text may end in it.
    pub fn may_end(&self, context: ContextId) -> bool {
        self.dfa(self.parts(context).0).accepts(DfaState::START)
    }

    /// What is left of a guard in one of its states.
    pub fn residual(
        &mut self,
        guard: GuardId,
        state: DfaState,
        fuel: &mut Fuel,
    ) -> Result<GuardId, OutOfFuel> {
        if holds(self.dfa(guard), state) {
            return Ok(GuardId::FREE);
        }
        if let Some(&known) = self.residuals.get(&(guard, state)) {
            return Ok(known);
        }
        let residual = self.dfa(guard).residual(state, fuel)?;
        let residual = self.guard(residual.into());
        Ok(*self.residuals.entry((guard, state)).or_insert(residual))
    }

    /// The guard that holds where both do, if any text satisfies it.
    pub fn both(
        &mut self,
        a: GuardId,
        b: GuardId,
        fuel: &mut Fuel,
    ) -> Result<Option<GuardId>, OutOfFuel> {
        if a.min(b) == GuardId::FREE {
            return Ok(Some(a.max(b)));
        }
        if let Some(&known) = self.intersections.get(&(a, b)) {
            return Ok(known);
        }
        let common = self.dfa(a).intersect(self.dfa(b), fuel)?;
        let common = (!common.is_empty()).then(|| self.guard(common.into()));
        Ok(*self.intersections.entry((a, b)).or_insert(common))
    }

    /// One context for all that are alike to the texts with this `first`, the empty one aside. To most
    /// expressions most contexts are as the start, which is what keeps the copies few.
    pub fn representative(
        &mut self,
        first: First,
        context: ContextId,
        fuel: &mut Fuel,
    ) -> Result<ContextId, OutOfFuel> {
        if context == ContextId::START {
            return Ok(context);
        }
        if let Some(&known) = self.representatives.get(&(first, context)) {
            return Ok(known);
        }
        let bearing = self.bearing(first, context, fuel)?;
        let found = match bearing == Bearing::default() {
            true => ContextId::START,
            false => *self.by_bearing.entry((first, bearing)).or_insert(context),
        };
        Ok(*self.representatives.entry((first, context)).or_insert(found))
    }

    fn bearing(
        &mut self,
        first: First,
        context: ContextId,
        fuel: &mut Fuel,
    ) -> Result<Bearing, OutOfFuel> {
        let (guard, before) = self.parts(context);
        let dfa = self.dfa(guard).clone();
        let classes = dfa.alphabet().classes().len();
        fuel.spend(30 + classes * classes / 4)?;
        let mut bearing =
            Bearing { before: if first.looks_behind { before } else { 0 }, ..Bearing::default() };
        if first.set.has_token && !dfa.accepts(DfaState::START) {
            bearing.guard = guard;
        }
        for class in 0..classes {
            let (bytes, target) =
                (ByteSet::of_class(dfa.alphabet(), class), dfa.target(DfaState::START, class));
            if !bytes.meets(first.set.bytes) || target.is_some_and(|target| holds(&dfa, target)) {
                continue;
            }
            if bytes.has_wide && first.set.bytes.has_wide {
                bearing.guard = guard;
            }
            let left = target.map(|target| self.residual(guard, target, fuel)).transpose()?;
            let ascii = bytes.ascii() & first.set.bytes.ascii();
            match bearing.steps.binary_search_by_key(&left, |step| step.0) {
                Ok(index) => bearing.steps[index].1 |= ascii,
                Err(index) => bearing.steps.insert(index, (left, ascii)),
            }
        }
        Ok(bearing)
    }
}

/// Whether a guard takes any text from this state on.
pub fn holds(guard: &Dfa, state: DfaState) -> bool {
    let mut classes = 0..guard.alphabet().classes().len();
    guard.accepts(state) && classes.all(|class| guard.target(state, class) == Some(state))
}

impl First {
    pub const EMPTY_TEXT: Self = Self { set: LookaheadSet::END, looks_behind: false };

    pub fn is_nullable(self) -> bool {
        self.set.has_end
    }

    pub fn or(self, other: Self) -> Self {
        Self { set: self.set.or(other.set), looks_behind: self.looks_behind || other.looks_behind }
    }

    /// That of a concatenation.
    pub fn then(self, next: Self) -> Self {
        let looks_behind = self.looks_behind || self.is_nullable() && next.looks_behind;
        match next == Self::default() {
            true => next,
            false => Self { set: self.set.then(next.set), looks_behind },
        }
    }
}
