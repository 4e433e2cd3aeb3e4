//! Tags, tool calls and request bodies, through the public API.

mod dialects;
mod requests;
mod support;
mod tags;
mod tools;
mod xml;
