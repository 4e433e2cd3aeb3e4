//! Lowers costs that depend on each other, until none changes.

use std::collections::VecDeque;

use crate::support::OutOfFuel;

/// Calls `lower` on every item, and again on the `users` of each that it lowered.
pub fn settle(
    users: &[Vec<u32>],
    mut lower: impl FnMut(usize) -> Result<bool, OutOfFuel>,
) -> Result<(), OutOfFuel> {
    let mut queue = VecDeque::from_iter(0..users.len());
    let mut is_queued = vec![true; users.len()];
    while let Some(item) = queue.pop_front() {
        is_queued[item] = false;
        if lower(item)? {
            let users = users[item].iter().map(|&user| user as usize);
            queue.extend(users.filter(|&user| !std::mem::replace(&mut is_queued[user], true)));
        }
    }
    Ok(())
}
