//! Quotations and lists for messages. All have a bounded length, since keys, patterns and lists of
//! values can be of any size.

use std::cmp::Reverse;

use indexmap::IndexSet;

use crate::support::floor_char_boundary;
use crate::vocabulary::Vocabulary;

/// The most characters of one key, value or pattern.
pub const ITEM_LENGTH: usize = 60;

/// The most items that a list spells out.
const LIST_LENGTH: usize = 12;

/// The first characters of `text`, on one line, and an ellipsis if there are more.
pub fn clip(text: &str, most: usize) -> String {
    let shown = |c: char| c.is_control().then(|| c.escape_default()).into_iter().flatten();
    let mut chars = text.chars().flat_map(|c| shown(c).chain((!c.is_control()).then_some(c)));
    let head: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() { head + "…" } else { head }
}

pub fn short(text: &str) -> String {
    clip(text, ITEM_LENGTH)
}

/// The text as a JSON string.
pub fn quote(text: &str) -> String {
    let head = text.char_indices().nth(ITEM_LENGTH).map(|(end, _)| format!("{}…", &text[..end]));
    serde_json::Value::from(head.as_deref().unwrap_or(text)).to_string()
}

/// The start of `text`, through the word or the character that holds the byte at `offset`.
pub fn found(text: &[u8], offset: usize) -> String {
    let window = &text[..text.len().min(offset + 4 * ITEM_LENGTH)];
    let valid = window.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if valid.len() <= offset {
        let bytes = text.iter().take(offset + 1).skip(valid.len());
        let bytes = Vec::from_iter(bytes.map(|byte| format!("0x{byte:02X}")));
        return format!(
            "the {} {}",
            if bytes.len() == 1 { "byte" } else { "bytes" },
            bytes.join(" ")
        );
    }
    let (head, rest) = valid.split_at(floor_char_boundary(valid, offset));
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    match &valid[..head.len() + word.max(rest.chars().next().map_or(0, char::len_utf8))] {
        "\u{feff}" => "a byte order mark".into(),
        found => quote(found),
    }
}

pub fn token(id: u32, vocabulary: &Vocabulary) -> String {
    let kind = if vocabulary.text(id).is_some() { "token" } else { "special token" };
    match vocabulary.token_bytes(id).unwrap_or_default() {
        [] => format!("token {id}"),
        bytes => format!("the {kind} {}", quote(&String::from_utf8_lossy(bytes))),
    }
}

/// `a, b or c`, without repeats.
pub fn or(items: impl IntoIterator<Item = String>) -> String {
    list(items, "or")
}

/// `a, b and c`, without repeats.
pub fn and(items: impl IntoIterator<Item = String>) -> String {
    list(items, "and")
}

/// Like [`or`]. Of too many items, those that start most like `found` are spelled out.
pub fn nearest(mut items: Vec<String>, found: &str) -> String {
    if items.len() > LIST_LENGTH {
        let shared = |item: &String| {
            item.bytes().zip(found.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        items.sort_by_cached_key(|item| Reverse(shared(item)));
    }
    or(items)
}

/// `1 item`, `2 items`.
pub fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items = Vec::from_iter(IndexSet::<String>::from_iter(items));
    if items.len() > LIST_LENGTH + 1 {
        let more = items.drain(LIST_LENGTH..).len();
        items.push(format!("{more} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {conjunction} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}
