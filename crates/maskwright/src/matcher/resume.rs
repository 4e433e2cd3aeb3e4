//! Rebuilds a matcher from its tokens.
