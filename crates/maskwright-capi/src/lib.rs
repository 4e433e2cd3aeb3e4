//! The C ABI of Maskwright.
//!
//! The doc comments of public items become `include/maskwright.h`, so they speak C. Handles and
//! outputs cross as `Option<&T>`, `Option<&mut T>` and `Option<Box<T>>`, which have the ABI of a
//! nullable pointer. Only buffers and option structs need `unsafe`, and `ffi` reads them all.
//!
//! An export that can fail runs in `error::call`, which turns a failure or a panic into a status
//! and an `mw_error`. One that only reads a handle runs in `boundary::query`.
//!
//! ```text
//! mw_constraint_regex(NULL, 3, &out, &error)   ->   MW_ERROR_ARGUMENT
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]
#![allow(non_camel_case_types, reason = "items have their C names")]
#![allow(clippy::missing_safety_doc, reason = "docs/c-api.md states the one contract")]

#[cfg(panic = "abort")]
compile_error!("the C ABI turns panics into statuses, so it must be built with unwinding");

// The header lists functions in this order. The blank lines keep rustfmt from sorting it.
pub mod version;

pub mod error;

pub mod text;

pub mod vocabulary;

pub mod constraint;

pub mod composition;

pub mod tool_calls;

pub mod families;

pub mod compiler;

pub mod cancellation;

pub mod metrics;

pub mod checker;

pub mod grammar;

pub mod warnings;

pub mod matcher;

pub mod budget;

pub mod forced;

pub mod speculation;

pub mod stream;

pub mod message;

pub mod explanation;

pub mod batch;

pub mod logits;

pub mod compiler_options;
pub mod json_options;
pub mod reasoning;
pub mod request_options;
pub mod status;
pub mod tool_format;

mod boundary;
mod ffi;
mod guarded;
#[cfg(test)]
mod tests;

pub use ffi::mw_bytes;

/// The header promises that every handle may move between threads, and be read by many at once.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<cancellation::mw_cancellation>();
    is_shareable::<checker::mw_checker>();
    is_shareable::<compiler::mw_compiler>();
    is_shareable::<constraint::mw_constraint>();
    is_shareable::<error::mw_error>();
    is_shareable::<explanation::mw_explanation>();
    is_shareable::<grammar::mw_grammar>();
    is_shareable::<matcher::mw_matcher>();
    is_shareable::<text::mw_text>();
    // An `mw_json_events` or an `mw_message` is these, and pointers into them.
    is_shareable::<(maskwright::JsonEvent, maskwright::Message, maskwright::MessageDelta)>();
    is_shareable::<vocabulary::mw_vocabulary>();
};
