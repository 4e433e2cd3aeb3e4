//! Measures the memory that Earley sets keep alive, so that deeply nested output meets a limit.
//!
//! A set holds the sets in which its rules began, and they hold theirs. These chains may run side
//! by side or share any part, so the largest alone is too little, and their sum may be
//! exponentially too much. Here each set counts once.

use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::set::Footprint;
use super::{EarleySet, Parse, Parser, Thread};
use crate::error::{Limit, Limits, OPEN_BYTES};
use crate::json::automaton::State;
use crate::support::{Fuel, OutOfFuel, Weigh};

/// What it costs in fuel to follow a link from one set to another.
const LINK_WORK: usize = 2;

/// A state of at most this size is not worth weighing more closely.
const SMALL_BYTES: usize = 1 << 20;

impl Footprint {
    /// Of these sets together, with all that they hold.
    ///
    /// The walk goes from the deepest sets outwards. The first set that is alone at its depth is
    /// the *leader*. Its stored footprint covers all that it holds, so the walk can end once every
    /// other chain has joined the leader's: nearly always at once. Each depth is walked whole, so
    /// the work does not depend on how the sets are numbered.
    pub fn of<'a>(
        sets: impl IntoIterator<Item = &'a EarleySet>,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        let mut walk = FootprintWalk::default();
        sets.into_iter().for_each(|set| walk.meet(set, false));
        let (mut sum, mut has_leader) = (Self::default(), false);
        while walk.uncounted > 0 {
            let level = walk.next_level();
            let is_leader = !has_leader && level.len() == 1;
            has_leader |= is_leader;
            for (set, is_counted) in level {
                if !is_counted {
                    sum = sum.plus(if is_leader { set.footprint } else { set.own_footprint });
                    walk.uncounted -= 1;
                }
                if is_leader && walk.uncounted == 0 {
                    break;
                }
                for origin in set.origins() {
                    fuel.spend(LINK_WORK)?;
                    walk.meet(origin, is_counted || is_leader);
                }
            }
        }
        Ok(sum)
    }
}

impl Parse {
    /// Fails if all of its threads together keep too much alive.
    #[inline]
    pub(super) fn check_footprint(&self, parser: &Parser) -> Result<(), Limit> {
        let bytes = self.open_bytes(OPEN_BYTES, parser.limits.step_work);
        if bytes > OPEN_BYTES { Err(Limit::OutputDepth) } else { Ok(()) }
    }

    /// An upper bound on the bytes of its sets and its JSON values' stacks. What threads share
    /// counts for each of them, unless that passes `enough` and `work` suffices to find it out.
    #[inline]
    fn open_bytes(&self, enough: usize, work: u64) -> usize {
        let (mut stacks, mut apart) = (0, 0);
        for Thread { set, scan } in &self.threads {
            apart = set.footprint.bytes().saturating_add(apart);
            stacks = scan.states().map(State::outer_bytes).fold(stacks, usize::saturating_add);
        }
        if stacks.saturating_add(apart) <= enough {
            return stacks + apart;
        }
        let sets = self.threads.iter().map(|thread| &*thread.set);
        let together = Footprint::of(sets, &mut Fuel::new(work));
        together.map_or(apart, Footprint::bytes).saturating_add(stacks)
    }
}

impl Weigh for Parse {
    fn bytes(&self) -> usize {
        self.open_bytes(SMALL_BYTES, Limits::default().step_work)
    }
}

/// The sets that have been met and not yet followed.
#[derive(Default)]
struct FootprintWalk<'a> {
    /// The depth and the number of each.
    queue: BinaryHeap<(u32, u64)>,
    /// By number, each with whether the leader holds it.
    sets: FxHashMap<u64, (&'a EarleySet, bool)>,
    /// How many the leader is not known to hold.
    uncounted: usize,
}

impl<'a> FootprintWalk<'a> {
    fn meet(&mut self, set: &'a EarleySet, is_counted: bool) {
        match self.sets.entry(set.number) {
            Entry::Vacant(entry) => {
                entry.insert((set, is_counted));
                self.queue.push((set.depth, set.number));
                self.uncounted += usize::from(!is_counted);
            }
            Entry::Occupied(mut entry) if is_counted && !entry.get().1 => {
                entry.get_mut().1 = true;
                self.uncounted -= 1;
            }
            Entry::Occupied(_) => {}
        }
    }

    /// Takes out the deepest sets. None that is left holds one of them.
    fn next_level(&mut self) -> SmallVec<[(&'a EarleySet, bool); 2]> {
        let deepest = self.queue.peek().map(|&(depth, _)| depth);
        let mut level = SmallVec::new();
        while let Some(&(depth, number)) = self.queue.peek()
            && Some(depth) == deepest
        {
            self.queue.pop();
            level.extend(self.sets.remove(&number));
        }
        level
    }
}
