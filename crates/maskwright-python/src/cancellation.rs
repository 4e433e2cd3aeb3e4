//! Stops a compile from another thread.

use pyo3::prelude::*;

/// A switch that stops the compiles and checks that were given it through `with_cancellation`.
#[pyclass(frozen, module = "maskwright")]
pub struct Cancellation(pub maskwright::Cancellation);

#[pymethods]
impl Cancellation {
    #[new]
    fn new() -> Self {
        Self(maskwright::Cancellation::new())
    }

    /// Make its compiles raise `CompileCancelledError`, those under way and all later ones.
    fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether `cancel` was called.
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
