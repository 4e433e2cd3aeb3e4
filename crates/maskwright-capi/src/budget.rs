//! Ends a text in time.
