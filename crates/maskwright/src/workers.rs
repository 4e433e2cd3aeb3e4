//! The threads that a compiler may use.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A pool that starts at first use. It is never rayon's global one, which belongs to the host.
pub struct Workers {
    /// The pool, if threads are to be had, and the process that has them: `fork()` copies none.
    pool: OnceLock<(Option<Arc<ThreadPool>>, u32)>,
}

impl Workers {
    pub fn new(supplied: Option<Arc<ThreadPool>>) -> Self {
        Self {
            pool: supplied
                .map_or_else(OnceLock::new, |pool| (Some(pool), std::process::id()).into()),
        }
    }

    /// Runs `job` on each item. Threads take at least `grain` items each.
    pub fn for_each<T: Send>(&self, items: &mut [T], grain: usize, job: impl Fn(&mut T) + Sync) {
        match (items.len() >= 2 * grain).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| {
                items
                    .par_chunks_mut(grain)
                    .with_max_len(1)
                    .for_each(|chunk| chunk.iter_mut().for_each(&job))
            }),
            None => items.iter_mut().for_each(job),
        }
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
            ((threads > 1).then(start).flatten().map(Arc::new), std::process::id())
        });
        pool.as_deref()
            .filter(|pool| pool.current_num_threads() > 1 && *owner == std::process::id())
    }
}

impl Drop for Workers {
    /// After `fork()`, stopping the pool could wait for a lock that a vanished thread holds.
    fn drop(&mut self) {
        if let Some((pool, _)) = self.pool.take().filter(|(_, owner)| *owner != std::process::id())
        {
            std::mem::forget(pool);
        }
    }
}
