//! What the fuzz targets share.

pub mod compilers;
pub mod json_mutation;
pub mod laws;
pub mod script;
pub mod walk;
