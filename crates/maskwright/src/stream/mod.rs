//! Reads JSON as it is written.
