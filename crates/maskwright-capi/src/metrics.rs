//! What a compiler's caches hold.
