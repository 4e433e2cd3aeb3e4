//! Single flight: of several threads that want the same work done, the first leads and does it, and
//! the others follow and wait for its result. A batch often brings one schema many times at once.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::support::{Cancellation, process_id};

/// How often a waiting thread looks at its own cancellation.
const PATIENCE: Duration = Duration::from_millis(2);

pub struct Flights<K, V>(Mutex<Board<K, V>>);

struct Board<K, V> {
    /// At most one for each thread, so a search is short.
    flights: Vec<(K, Arc<Flight<V>>)>,
    /// The last process known to use it. `fork()` copies flights, but not the threads that lead them.
    process: u32,
}

pub struct Flight<V> {
    state: Mutex<FlightState<V>>,
    landed: Condvar,
}

struct FlightState<V> {
    has_landed: bool,
    /// What the leader shared. It has none if it gave up.
    value: Option<V>,
    /// Waking nobody would still take a system call.
    is_awaited: bool,
}

pub enum Joined<'f, K, V> {
    AsLeader(Leader<'f, K, V>),
    AsFollower(Arc<Flight<V>>),
}

/// The duty to do the work. If it is dropped with nothing shared, as in a panic, the followers try
/// again.
pub struct Leader<'f, K, V> {
    flights: &'f Flights<K, V>,
    flight: Arc<Flight<V>>,
}

impl<K: Clone + Eq, V> Flights<K, V> {
    pub fn new() -> Self {
        Self(Mutex::new(Board { flights: Vec::new(), process: process_id() }))
    }

    pub fn join(&self, key: &K) -> Joined<'_, K, V> {
        let board = &mut *lock(&self.0);
        if let Some((_, flight)) = board.flights.iter().find(|(other, _)| other == key) {
            let process = process_id();
            if std::mem::replace(&mut board.process, process) == process {
                return Joined::AsFollower(flight.clone());
            }
            board.flights.clear();
        }
        let state = Mutex::new(FlightState { has_landed: false, value: None, is_awaited: false });
        let flight = Arc::new(Flight { state, landed: Condvar::new() });
        board.flights.push((key.clone(), flight.clone()));
        Joined::AsLeader(Leader { flights: self, flight })
    }
}

impl<V> Flight<V> {
    /// What the leader shares. `None` if it gives up, or if this thread is cancelled first.
    pub fn wait(&self, cancellation: &Cancellation) -> Option<V>
    where
        V: Clone,
    {
        let mut state = lock(&self.state);
        state.is_awaited = true;
        while !state.has_landed && !cancellation.is_cancelled() {
            let woken = self.landed.wait_timeout(state, PATIENCE);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        state.value.clone()
    }

    fn land(&self, value: Option<V>) {
        let mut state = lock(&self.state);
        if !state.has_landed {
            (state.has_landed, state.value) = (true, value);
        }
        if state.is_awaited {
            self.landed.notify_all();
        }
    }
}

impl<K, V> Leader<'_, K, V> {
    /// Hands `value` to the followers, and to all that join until this is dropped.
    pub fn share(&self, value: V) {
        self.flight.land(Some(value));
    }
}

impl<K, V> Drop for Leader<'_, K, V> {
    fn drop(&mut self) {
        lock(&self.flights.0).flights.retain(|(_, flight)| !Arc::ptr_eq(flight, &self.flight));
        self.flight.land(None);
    }
}

/// No panic can leave the data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lead(flights: &Flights<u8, u8>, key: u8) -> Leader<'_, u8, u8> {
        let Joined::AsLeader(lead) = flights.join(&key) else { panic!("{key} has a leader") };
        lead
    }

    fn follow(flights: &Flights<u8, u8>, key: u8) -> Arc<Flight<u8>> {
        let Joined::AsFollower(flight) = flights.join(&key) else { panic!("{key} has no leader") };
        flight
    }

    #[test]
    fn followers_get_what_their_own_leader_shares() {
        let flights = Flights::new();
        let (first, second) = (lead(&flights, 1), lead(&flights, 2));
        let (early, other) = (follow(&flights, 1), follow(&flights, 2));
        first.share(7);
        let late = follow(&flights, 1);
        drop((first, second));
        let outcomes = [early, late, other].map(|flight| flight.wait(&Cancellation::NEVER));
        assert_eq!(outcomes, [Some(7), Some(7), None]);
        assert!(lock(&flights.0).flights.is_empty());
    }

    #[test]
    fn a_cancelled_follower_leaves_before_the_leader_is_done() {
        let (flights, cancellation) = (Flights::new(), Cancellation::new());
        let _lead = lead(&flights, 1);
        let flight = follow(&flights, 1);
        std::thread::scope(|scope| {
            let follower = scope.spawn(|| flight.wait(&cancellation));
            while !lock(&flight.state).is_awaited {
                std::thread::yield_now();
            }
            cancellation.cancel();
            assert_eq!(follower.join().unwrap(), None);
        });
    }

    #[test]
    fn nobody_waits_for_a_leader_in_another_process() {
        let flights = Flights::new();
        let _in_parent = lead(&flights, 1);
        lock(&flights.0).process += 1;
        let in_child = lead(&flights, 1);
        in_child.share(7);
        assert_eq!(follow(&flights, 1).wait(&Cancellation::NEVER), Some(7));
    }
}
