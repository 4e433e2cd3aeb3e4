//! The exact lengths of the texts that each state of a DFA accepts.
//!
//! ```text
//! ^(abc)*$    at the start: 0, 3, 6, ..    after `a`: 2, 5, 8, ..    after `ab`: 1, 4, 7, ..
//! ```
//!
//! The states that accept some text of length `n + 1` are the predecessors of those for `n`. There
//! are finitely many sets of states, so that sequence comes to repeat, and a length of a billion is
//! answered by a remainder. Only the changes from one length to the next are computed and kept,
//! which for most states is one or two.

use super::dfa::{Dfa, DfaState};
use super::interner::{Interner, Lists};
use crate::support::{Fuel, OutOfFuel};

#[derive(Clone, Debug)]
pub struct Lengths {
    /// For each state, its *profile*: a number for its set of lengths, which states can share.
    profiles: Vec<u32>,
    /// For each profile, the lengths below `cycle_end` at which its set turns on and off in turn.
    flips: Lists<u64>,
    /// For each profile, the largest difference between neighbouring lengths in its set.
    strides: Vec<u64>,
    /// From `cycle_end` on, every set repeats `cycle_start..cycle_end`.
    cycle_start: u64,
    cycle_end: u64,
}

impl Lengths {
    pub fn new(dfa: &Dfa, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let (history, cycle_start, cycle_end) = trace(dfa, fuel)?;
        let by_state = Lists::grouped(dfa.states(), |add| {
            history.iter().for_each(|&(state, length)| add(state, length))
        });
        let mut distinct = Interner::with_capacity(dfa.states());
        let profiles =
            (0..dfa.states() as u32).map(|state| distinct.intern(&by_state[state]).0).collect();
        let mut lengths = Self {
            profiles,
            flips: distinct.into_lists(),
            strides: Vec::new(),
            cycle_start,
            cycle_end,
        };
        lengths.strides =
            (0..lengths.flips.len() as u32).map(|profile| lengths.widest_step(profile)).collect();
        Ok(lengths)
    }

    #[inline]
    pub fn profile(&self, state: DfaState) -> u32 {
        self.profiles[state.index()]
    }

    /// The least length in a profile's set that is not below `least`.
    #[inline]
    pub fn at_least(&self, profile: u32, least: u64) -> Option<u64> {
        let flips = &self.flips[profile];
        let search = |from: u64| match flips.partition_point(|&flip| flip <= from) {
            passed if passed % 2 == 1 => Some(from),
            passed => flips.get(passed).copied(),
        };
        let period = self.cycle_end - self.cycle_start;
        let folded = if least < self.cycle_end {
            least
        } else {
            self.cycle_start + (least - self.cycle_start) % period
        };
        let found = search(folded).or_else(|| Some(search(self.cycle_start)? + period))?;
        least.checked_add(found - folded)
    }

    pub fn stride(&self, profile: u32) -> u64 {
        self.strides[profile as usize]
    }

    pub fn widest_stride(&self) -> u64 {
        self.strides.iter().copied().fold(1, u64::max)
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.profiles) + self.flips.heap_bytes() + size_of_val(&*self.strides)
    }

    fn widest_step(&self, profile: u32) -> u64 {
        let flips = &self.flips[profile];
        let still_on = (flips.len() % 2 == 1).then_some(&self.cycle_end);
        let run_ends = flips.iter().skip(1).step_by(2).chain(still_on);
        run_ends.filter_map(|&end| Some(self.at_least(profile, end)? - end + 1)).max().unwrap_or(1)
    }
}

/// A state, and a length at which it enters or leaves the set.
type Flip = (u32, u64);

/// The flips up to the end of the first cycle found, and that cycle's start and end.
fn trace(dfa: &Dfa, fuel: &mut Fuel) -> Result<(Vec<Flip>, u64, u64), OutOfFuel> {
    let states = dfa.states();
    let reverse_edges = dfa.reverse_edges(fuel)?;
    let mut is_in: Vec<_> = dfa.all_states().map(|state| dfa.accepts(state)).collect();
    let mut history: Vec<Flip> =
        dfa.all_states().filter(|&state| dfa.accepts(state)).map(|state| (state.0, 0)).collect();
    // How many of each state's transitions lead into the set.
    let mut support = vec![0i32; states];
    // Accepting states are in the first set without support, so they are reviewed too.
    let mut to_review: Vec<_> = history.iter().map(|&(state, _)| state).collect();

    // Brent's cycle detection: compare with a snapshot that is retaken at each power of two.
    let (mut snapshot, mut snapshot_length, mut differences) = (is_in.clone(), 0, 0);
    let (mut length, mut spread) = (0u64, 0);
    loop {
        length += 1;
        for &(state, _) in &history[spread..] {
            fuel.spend(6 + reverse_edges[state].len())?;
            for edge in &reverse_edges[state] {
                support[edge.source as usize] += if is_in[state as usize] { 1 } else { -1 };
                to_review.push(edge.source);
            }
        }
        spread = history.len();
        for state in to_review.drain(..) {
            let index = state as usize;
            if is_in[index] != (support[index] > 0) {
                is_in[index] = !is_in[index];
                differences += if is_in[index] == snapshot[index] { -1 } else { 1 };
                history.push((state, length));
            }
        }
        if history.len() == spread {
            return Ok((history, length - 1, length));
        }
        if differences == 0 {
            history.truncate(spread);
            return Ok((history, snapshot_length, length));
        }
        if length.is_power_of_two() {
            snapshot.copy_from_slice(&is_in);
            (snapshot_length, differences) = (length, 0);
        }
    }
}
