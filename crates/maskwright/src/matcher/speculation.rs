//! Checks and masks drafts without advancing.
