//! The JSON in an output, as events and snapshots.
//!
//! ```text
//! accepted text     Result: {"name": "Al
//!     | finder      which bytes are JSON?      {"name": "Al
//!     | scanner     a log of events            begin an object; begin a string at /name; grow it by Al
//!     v
//! snapshot          {"name":"Al"}, unfinished at /name
//! ```
//!
//! The text is known to be valid, so nothing here checks it. Every state is persistent: a copy
//! shares all that came before, and that is what makes forks and rollbacks cheap.

mod event;
mod pointer;
mod scanner;
mod snapshot;

pub(crate) use self::event::finished_since;
pub use self::event::{JsonChange, JsonEvent, JsonKind};
pub use self::pointer::{JsonPointer, JsonSegment};
pub(crate) use self::scanner::Scanner;
pub use self::snapshot::JsonSnapshot;

/// Events, the latest first.
pub(crate) type Log = rpds::ListSync<JsonEvent>;
