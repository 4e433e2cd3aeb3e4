//! How work is bounded, stopped and spread over threads.

mod cancellation;
mod fuel;
mod workers;

pub use self::cancellation::Cancellation;
pub use self::fuel::{Fuel, OutOfFuel};
pub use self::workers::Workers;
