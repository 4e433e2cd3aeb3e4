//! From a location that the library names to the span of text that a caret can mark.
//!
//! ```text
//! /age/type   in   {"age": {"type": "whole"}}   ->   17..24
//! ```

use std::iter;
use std::ops::Range;

use maskwright::Location;
use serde::de::IgnoredAny;

use crate::source::offset_of;

/// The span of `location` in a source that is JSON, or else a grammar or a regex.
pub fn span(text: &str, is_json: bool, location: &Location) -> Range<usize> {
    if is_json {
        let value = follow(text, 0, &location.pointer);
        let inner =
            location.position.and_then(|position| in_string(&text[value.clone()], position));
        return inner.map_or(value.clone(), |offset| value.start + offset..value.start + offset);
    }
    let offset = location.position.map_or(0, |position| offset_of(text, position));
    // A pointer in a grammar leads into the schema of a `%json`.
    match text[offset..].find('{').filter(|_| !location.pointer.is_empty()) {
        Some(brace) => follow(text, offset + brace, &location.pointer),
        None => offset..offset,
    }
}

/// The JSON value that `text` starts with.
pub fn first_value(text: &[u8]) -> Option<&[u8]> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(text[..values.byte_offset()].trim_ascii_start())
}

/// The value that `pointer` leads to from the one at `start`, or the last one on its way.
fn follow(text: &str, start: usize, pointer: &str) -> Range<usize> {
    let mut value = values(text, start).next().unwrap_or(start..start);
    for step in pointer.split('/').skip(1) {
        let step = step.replace("~1", "/").replace("~0", "~");
        let is_step = |key: &Range<usize>| {
            serde_json::from_str(&text[key.clone()]).is_ok_and(|key: String| key == step)
        };
        let mut inner = values(text, value.start + 1);
        let next = match text.as_bytes().get(value.start) {
            Some(b'[') => step.parse().ok().and_then(|index| inner.nth(index)),
            Some(b'{') => iter::from_fn(|| inner.next().zip(inner.next()))
                .find_map(|(key, value)| is_step(&key).then_some(value)),
            _ => None,
        };
        let Some(next) = next else { break };
        value = next;
    }
    value
}

/// The spans of the keys and values from `at` to the end of their container.
fn values(text: &str, mut at: usize) -> impl Iterator<Item = Range<usize>> {
    iter::from_fn(move || {
        let rest = text.get(at..)?.trim_start_matches([' ', '\t', '\n', '\r', ',', ':']);
        let start = text.len() - rest.len();
        at = start + first_value(rest.as_bytes())?.len();
        Some(start..at)
    })
}

/// The offset in a JSON string, as it is written, of a position in its contents.
fn in_string(written: &str, position: (u32, u32)) -> Option<usize> {
    let contents: String = serde_json::from_str(written).ok()?;
    let mut offset = 1;
    for character in contents[..offset_of(&contents, position)].chars() {
        offset += match written.as_bytes()[offset..] {
            [b'\\', b'u', ..] => 6 * character.len_utf16(),
            [b'\\', ..] => 2,
            _ => character.len_utf8(),
        };
    }
    Some(offset)
}
