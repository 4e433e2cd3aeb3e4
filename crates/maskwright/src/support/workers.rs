//! The threads that a compiler may use.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::process_id;

/// A pool that starts at first use. It is never rayon's global one, which belongs to the host.
///
/// It serves one caller at a time, and any other does its own work, so that a batch of masks never
/// queues behind a compile.
pub struct Workers {
    /// The pool, if threads are to be had, and the process that has them: `fork()` copies none.
    pool: OnceLock<(Option<Arc<ThreadPool>>, u32)>,
    is_taken: AtomicBool,
}

/// One caller's use of the pool.
struct Turn<'w> {
    pool: &'w ThreadPool,
    is_taken: &'w AtomicBool,
}

impl Workers {
    pub fn new(supplied: Option<Arc<ThreadPool>>) -> Self {
        Self {
            pool: supplied.map_or_else(OnceLock::new, |pool| (Some(pool), process_id()).into()),
            is_taken: AtomicBool::new(false),
        }
    }

    /// Runs `job` on each item. Threads take at least `grain` items each.
    pub fn for_each<T: Send>(&self, items: &mut [T], grain: usize, job: impl Fn(&mut T) + Sync) {
        match (items.len() >= 2 * grain).then(|| self.turn()).flatten() {
            Some(turn) => turn.pool.install(|| {
                items
                    .par_chunks_mut(grain)
                    .with_max_len(1)
                    .for_each(|chunk| chunk.iter_mut().for_each(&job))
            }),
            None => items.iter_mut().for_each(job),
        }
    }

    fn turn(&self) -> Option<Turn<'_>> {
        // A rayon thread that waits takes on its pool's other jobs, such as a slow compile.
        if rayon::current_thread_index().is_some() {
            return None;
        }
        let (pool, is_taken) = (self.pool()?, &self.is_taken);
        (!is_taken.swap(true, Relaxed)).then(|| Turn { pool, is_taken })
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let (pool, owner) = self.pool.get_or_init(|| {
            let threads = std::thread::available_parallelism().map_or(1, usize::from);
            let start = || {
                ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .thread_name(|index| format!("maskwright-{index}"))
                    .build()
                    .ok()
            };
            ((threads > 1).then(start).flatten().map(Arc::new), process_id())
        });
        pool.as_deref().filter(|pool| pool.current_num_threads() > 1 && *owner == process_id())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.is_taken.store(false, Relaxed);
    }
}

impl Drop for Workers {
    /// After `fork()`, stopping the pool could wait for a lock that a vanished thread holds.
    fn drop(&mut self) {
        if let Some((pool, _)) = self.pool.take().filter(|(_, owner)| *owner != process_id()) {
            std::mem::forget(pool);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    fn two_workers() -> Workers {
        Workers::new(Some(Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap())))
    }

    fn works_inline(workers: &Workers) -> bool {
        let mut threads = [None; 2];
        workers.for_each(&mut threads, 1, |thread| *thread = Some(thread::current().id()));
        threads == [Some(thread::current().id()); 2]
    }

    #[test]
    fn a_caller_that_finds_the_pool_busy_works_inline() {
        let (workers, barrier) = (two_workers(), Barrier::new(3));
        thread::scope(|scope| {
            let stall = |_: &mut ()| (0..2).for_each(|_| _ = barrier.wait());
            let workers = &workers;
            scope.spawn(move || workers.for_each(&mut [(); 2], 1, stall));
            barrier.wait();
            let was_inline = works_inline(workers);
            barrier.wait();
            assert!(was_inline);
        });
        assert!(!works_inline(&workers));
    }

    #[test]
    fn a_rayon_thread_works_inline() {
        let (workers, hosts) = (two_workers(), ThreadPoolBuilder::new().num_threads(1).build());
        assert!(hosts.unwrap().install(|| works_inline(&workers)));
    }
}
