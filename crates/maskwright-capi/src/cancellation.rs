//! Stops a compile from another thread.
