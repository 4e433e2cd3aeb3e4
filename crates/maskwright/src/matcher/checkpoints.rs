//! Checkpoints for rollback: earlier states, kept ever more sparsely.
//!
//! A state may take megabytes, so a long output cannot keep one for every few steps. The gaps widen
//! with age: going back reads again at most half as many steps as were ever undone. Only states
//! so large that they do not fit together leave wider gaps.

use std::sync::Arc;

use crate::error::OPEN_BYTES;
use crate::support::Weigh;

/// States, each with its step and its bytes, the earliest first. Forks share them.
#[derive(Clone)]
pub struct Checkpoints<T>(Option<Arc<States<T>>>);

type States<T> = Vec<(usize, usize, Arc<T>)>;

impl<T: Clone + Weigh> Checkpoints<T> {
    pub fn new() -> Self {
        Self(None)
    }

    /// Adds the state of a later step. It may drop earlier ones, but never the first.
    pub fn push(&mut self, step: usize, state: T) {
        let states = self.states();
        let is_dense = |three: &[(_, _, _)]| 2 * (three[2].0 - three[0].0) <= step - three[2].0;
        if let Some(before) = states.windows(3).rposition(is_dense) {
            states.remove(before + 1);
        }
        // The output may have closed the levels that an earlier state holds, so they can add up.
        let bytes = state.bytes();
        let mut room = OPEN_BYTES.saturating_sub(bytes);
        for index in (1..states.len()).rev() {
            match room.checked_sub(states[index].1) {
                Some(left) => room = left,
                None => _ = states.remove(index),
            }
        }
        states.push((step, bytes, Arc::new(state)));
    }

    /// Takes out the latest state that is not after `step`, and drops those that are.
    pub fn rewind(&mut self, step: usize) -> Option<(usize, T)> {
        let states = self.states();
        states.truncate(states.partition_point(|(at, ..)| *at <= step));
        states.pop().map(|(at, _, state)| (at, Arc::unwrap_or_clone(state)))
    }

    fn states(&mut self) -> &mut States<T> {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone)]
    struct State(usize);

    impl Weigh for State {
        fn bytes(&self) -> usize {
            self.0
        }
    }

    #[test]
    fn large_states_give_way_to_later_ones() {
        let mut checkpoints = Checkpoints::new();
        (0..1000).for_each(|step| checkpoints.push(step, State(OPEN_BYTES / 3)));
        assert_eq!(
            Vec::from_iter(checkpoints.states().iter().map(|kept| kept.0)),
            [0, 997, 998, 999]
        );
    }

    #[test]
    fn few_states_are_kept_and_one_is_near_each_step() {
        const LAST: usize = 100_000;
        let mut checkpoints = Checkpoints::new();
        (0..=LAST).for_each(|step| checkpoints.push(step, State(1000)));
        assert!(checkpoints.states().len() < 50);
        for step in 0..=LAST {
            let (found, _) = checkpoints.clone().rewind(step).unwrap();
            assert!(2 * (step - found) <= LAST - step, "{found} for {step}");
        }
    }
}
