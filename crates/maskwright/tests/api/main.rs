//! The library as its users see it. One binary, so that it links once.

mod cases;
mod closing;
mod composed;
mod drafts;
mod errors;
mod limits;
mod matcher;
mod order;
mod presets;
mod references;
mod support;
mod survival;
