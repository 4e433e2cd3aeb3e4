//! Speculation.
