//! JSON as it is written.
