//! JSON numbers, compared as exact decimals and never as floats.

mod decimal;

pub use decimal::Decimal;
