//! What the constraint forces next.
