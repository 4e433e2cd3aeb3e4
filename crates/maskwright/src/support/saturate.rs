//! Counts come from users as 64 bits, and a `usize` may have only 32.

/// `count`, or the most that a `usize` holds.
#[inline]
pub fn saturate(count: u64) -> usize {
    count.try_into().unwrap_or(usize::MAX)
}
