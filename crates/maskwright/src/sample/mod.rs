//! Random valid texts.
