//! Earlier states, kept ever more sparsely.
//!
//! A state may take megabytes, so a long output cannot keep one for every few steps. The gaps widen
//! with age: going back reads again at most half as many steps as were ever undone.

use std::sync::Arc;

/// States, each with its step, the earliest first. Forks share them.
#[derive(Clone)]
pub struct Trail<T>(Option<Arc<States<T>>>);

type States<T> = Vec<(usize, Arc<T>)>;

impl<T: Clone> Trail<T> {
    pub fn new() -> Self {
        Self(None)
    }

    /// Adds the state of a later step. It may drop an earlier one, but never the first.
    pub fn push(&mut self, step: usize, state: T) {
        let states = self.states();
        let is_dense = |[(before, _), _, (after, _)]: &[_; 3]| 2 * (after - before) <= step - after;
        if let Some(before) = states.array_windows().rposition(is_dense) {
            states.remove(before + 1);
        }
        states.push((step, Arc::new(state)));
    }

    /// Takes out the latest state that is not after `step`, and drops those that are.
    pub fn rewind(&mut self, step: usize) -> Option<(usize, T)> {
        let states = self.states();
        states.truncate(states.partition_point(|(at, _)| *at <= step));
        states.pop().map(|(at, state)| (at, Arc::unwrap_or_clone(state)))
    }

    fn states(&mut self) -> &mut States<T> {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_states_are_kept_and_one_is_near_each_step() {
        const LAST: usize = 100_000;
        let mut trail = Trail::new();
        (0..=LAST).for_each(|step| trail.push(step, ()));
        assert!(trail.states().len() < 50);
        for step in 0..=LAST {
            let (found, ()) = trail.clone().rewind(step).unwrap();
            assert!(2 * (step - found) <= LAST - step, "{found} for {step}");
        }
    }
}
