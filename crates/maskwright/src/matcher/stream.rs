//! The JSON that a matcher has read, as events and snapshots.

#[derive(Clone, Default)]
pub struct Follower {}

impl Follower {
    pub fn went_back_to(&mut self, _steps: usize) {}
}
