//! Releases the interpreter lock, without letting `fork()` catch a thread in the library.
//!
//! A child has no other threads, so it would wait forever for a cache or a matcher that one of them
//! held. A fork therefore waits for the calls that are under way, and calls that start in the
//! meantime keep the lock.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

static RELEASED_CALLS: AtomicUsize = AtomicUsize::new(0);
static PENDING_FORKS: AtomicUsize = AtomicUsize::new(0);

/// Counts a call until it is dropped, by a panic too.
struct ReleasedCall;

/// Runs `work` while other Python threads run.
pub fn release<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    if PENDING_FORKS.load(SeqCst) > 0 {
        return work();
    }
    RELEASED_CALLS.fetch_add(1, SeqCst);
    py.detach(|| {
        let _call = ReleasedCall;
        work()
    })
}

pub fn watch_forks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // Windows has no fork.
    let Some(register) = module.py().import("os")?.getattr_opt("register_at_fork")? else {
        return Ok(());
    };
    let hooks = [
        ("before", wrap_pyfunction!(before_fork, module)?),
        ("after_in_parent", wrap_pyfunction!(after_fork_in_parent, module)?),
        ("after_in_child", wrap_pyfunction!(after_fork_in_child, module)?),
    ];
    register.call((), Some(&hooks.into_py_dict(module.py())?)).map(drop)
}

#[pyfunction]
fn before_fork(py: Python<'_>) {
    PENDING_FORKS.fetch_add(1, SeqCst);
    while RELEASED_CALLS.load(SeqCst) > 0 {
        py.detach(|| std::thread::sleep(Duration::from_micros(100)));
    }
}

#[pyfunction]
fn after_fork_in_parent() {
    // The hooks may have been registered in the middle of a fork.
    _ = PENDING_FORKS.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
}

#[pyfunction]
fn after_fork_in_child() {
    PENDING_FORKS.store(0, SeqCst);
}

impl Drop for ReleasedCall {
    fn drop(&mut self) {
        RELEASED_CALLS.fetch_sub(1, SeqCst);
    }
}
