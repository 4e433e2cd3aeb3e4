//! The library as its users see it. One binary, so that it links once.

mod budget;
mod cases;
mod closing;
mod composed;
mod conditions;
mod control_tokens;
mod errors;
mod explanations;
mod findings;
mod first_token;
mod forced;
mod layout;
mod lenient;
mod limits;
mod matcher;
mod order;
mod presets;
mod references;
mod resume;
mod schema_drafts;
mod sharing;
mod speculation;
mod stream;
mod support;
mod survival;
mod vocabulary_files;
