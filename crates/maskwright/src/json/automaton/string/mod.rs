//! A string or key being read.

mod listed;
mod reader;
mod start;

pub use self::listed::ListedStrings;
pub use self::reader::{LiveRule, StringCursor, StringReader};
