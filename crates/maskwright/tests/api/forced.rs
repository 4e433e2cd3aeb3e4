//! Forced.
