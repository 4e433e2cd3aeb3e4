//! Writes out the document that some events describe.

use super::{JsonChange, JsonEvent, JsonKind, JsonPointer, JsonSegment, Log};

/// A JSON document as far as it has been written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JsonSnapshot {
    /// Compact JSON, with all that is open closed. A key is left out until its value begins.
    pub text: String,
    /// The innermost value that is not finished. It and those around it may still change, and no
    /// other value will. `None` means that the document is finished.
    pub unfinished: Option<JsonPointer>,
}

impl JsonSnapshot {
    /// `None` if the document has not begun.
    pub(crate) fn of(document: usize, log: &Log) -> Option<Self> {
        let from_last = log.iter().skip_while(|event| event.document > document);
        let events = Vec::from_iter(from_last.take_while(|event| event.document == document));
        let last = *events.first()?;
        let mut text = String::new();
        events.iter().rev().for_each(|event| write(event, &mut text));
        let unfinished = match last.change {
            JsonChange::Finish => last.pointer.parent(),
            _ => {
                text += last.kind.delimiters().1;
                Some(&last.pointer)
            }
        };
        text.extend(last.pointer.outwards().map(|segment| match segment {
            JsonSegment::Key(_) => '}',
            JsonSegment::Index(_) => ']',
        }));
        Some(Self { text, unfinished: unfinished.cloned() })
    }
}

fn write(event: &JsonEvent, text: &mut String) {
    let (opener, closer) = event.kind.delimiters();
    match event.change {
        JsonChange::Begin => {
            if !text.is_empty() && !text.ends_with(['[', '{']) {
                text.push(',');
            }
            if let Some(JsonSegment::Key(key)) = event.pointer.last() {
                text.extend([&quoted(key), ":"]);
            }
            text.push_str(opener);
        }
        JsonChange::Grow if event.kind == JsonKind::String => {
            let piece = quoted(&event.text);
            text.push_str(&piece[1..piece.len() - 1]);
        }
        JsonChange::Grow => text.push_str(&event.text),
        _ => text.push_str(closer),
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("any string can be written")
}
