//! Tools that every stage uses. Nothing here knows of schemas, grammars or tokens.

mod bits;
mod cache;
mod cancellation;
mod count;
mod fixpoint;
mod fuel;
mod index;
pub mod json_tree;
mod process;
mod rope;
mod saturate;
mod utf8;
mod workers;

pub use self::bits::Bits;
pub use self::cache::{Cache, CacheMetrics, Counts, Metrics, Tally, Weigh};
pub use self::cancellation::Cancellation;
pub use self::count::Count;
pub use self::fixpoint::Fixpoint;
pub use self::fuel::{Fuel, OutOfFuel};
pub(crate) use self::index::index;
pub use self::process::process_id;
pub use self::rope::Rope;
pub use self::saturate::saturate;
pub use self::utf8::floor_char_boundary;
pub use self::workers::Workers;

/// A key, an enum string or a pattern's source.
pub type Text = std::sync::Arc<str>;
