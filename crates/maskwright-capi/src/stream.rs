//! The JSON in a matcher's output, as events and snapshots.

use maskwright::{JsonChange, JsonEvent, JsonKind, JsonSegment};

use crate::boundary::{free, query};
use crate::error::{call, give, mw_error};
use crate::ffi::{mw_bytes, required};
use crate::grammar::mw_grammar;
use crate::matcher::{change, mw_matcher, read};
use crate::status::{Failure, mw_status};
use crate::text::mw_text;
use mw_json_change::*;
use mw_json_kind::*;

/// What happens to a JSON value. The last three come only after a rollback or a reset, and each
/// takes back the latest event that still stands.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum mw_json_change {
    /// The value begins, empty.
    MW_JSON_BEGIN = 0,
    /// A string grows by whole characters, or a number by text that leaves it a number.
    MW_JSON_GROW = 1,
    /// The value is finished.
    MW_JSON_FINISH = 2,
    /// Takes back a beginning: the value is gone.
    MW_JSON_REMOVE = 3,
    /// Takes back a growth: the piece is gone from the value's end.
    MW_JSON_SHRINK = 4,
    /// Takes back a finish: the value may change again.
    MW_JSON_REOPEN = 5,
}

/// The kind of a JSON value, which its first byte decides.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names are JSON's own")]
pub enum mw_json_kind {
    MW_JSON_OBJECT = 0,
    MW_JSON_ARRAY = 1,
    MW_JSON_STRING = 2,
    MW_JSON_NUMBER = 3,
    MW_JSON_TRUE = 4,
    MW_JSON_FALSE = 5,
    MW_JSON_NULL = 6,
}

/// One change to one JSON value. Its texts are UTF-8, and live as long as its list. Later versions
/// may add fields at the end.
#[repr(C)]
pub struct mw_json_event {
    /// What happened.
    pub change: mw_json_change,
    /// The kind of the value.
    pub kind: mw_json_kind,
    /// How many containers the value is in. `mw_json_events_pointer` spells its whole path.
    pub depth: usize,
    /// The value's key, unescaped. `data` is NULL unless it is in an object.
    pub key: mw_bytes,
    /// The value's index, if it is in an array. Otherwise 0.
    pub index: usize,
    /// For a string or a number: the piece that it grew or shrank by, or all of it when it is
    /// finished or reopened. A string's text is unescaped. Otherwise it is empty.
    pub text: mw_bytes,
    /// Which of the output's documents holds the value, from 0.
    pub document: usize,
    /// The tool whose arguments that document is. `data` is NULL if there is none.
    pub tool: mw_bytes,
    /// In the bytes of the whole output: where the value begins, or else where the piece or the
    /// value ends. An event that takes another back has the same offset.
    pub offset: usize,
}

/// A list of events. It never changes, so threads may share it, and it outlives its matcher.
pub struct mw_json_events(Vec<(mw_json_event, JsonEvent)>);

impl mw_json_events {
    fn new(events: Vec<JsonEvent>) -> Self {
        Self(events.into_iter().map(|event| (view(&event), event)).collect())
    }
}

/// Whether the grammar has a JSON Schema anywhere, as a tool's arguments in any style too. If not, its
/// matchers give no JSON events and no snapshots.
#[unsafe(no_mangle)]
pub extern "C" fn mw_grammar_has_json(grammar: Option<&mw_grammar>) -> bool {
    query(grammar, |grammar| grammar.0.has_json())
}

/// Lists what has happened to the output's JSON since the last call, or since the start.
///
/// If a rollback or a reset undid events that were already taken, their inverses come first. A
/// fork goes on from the events that its parent had taken.
///
/// While a grammar leaves it open which text is JSON, events wait. If it leaves too many parses
/// open, the call fails with `MW_ERROR_LIMIT_EXCEEDED`.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_take_json_events(
    matcher: Option<&mut mw_matcher>,
    out: Option<&mut *mut mw_json_events>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        change(matcher, |matcher| matcher.take_json_events()).map(mw_json_events::new)
    })
}

/// Lists the `MW_JSON_FINISH` event of each JSON value that was still open after `step` steps, or
/// began later. A document's root is left out if a value inside it is listed.
///
/// It takes no events, and fails as `mw_matcher_take_json_events` does.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_json_values_since(
    matcher: Option<&mw_matcher>,
    step: usize,
    out: Option<&mut *mut mw_json_events>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || Ok(mw_json_events::new(read(matcher, |it| it.json_values_since(step))??)))
}

/// How many events there are.
#[unsafe(no_mangle)]
pub extern "C" fn mw_json_events_count(events: Option<&mw_json_events>) -> usize {
    query(events, |events| events.0.len())
}

/// The event at `index`, or NULL past the last. It lives until the list is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_json_events_at(
    events: Option<&mw_json_events>,
    index: usize,
) -> Option<&mw_json_event> {
    query(events, |events| events.0.get(index).map(|(view, _)| view))
}

/// Spells the JSON Pointer of the event at `index`. That costs the pointer's length.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_json_events_pointer(
    events: Option<&mw_json_events>,
    index: usize,
    out: Option<&mut *mut mw_text>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    give(out, error, || {
        let events = &required("events", events)?.0;
        let fault = || format!("is {index}, but there are {} events", events.len());
        let (_, event) = events.get(index).ok_or_else(|| Failure::argument("index", fault()))?;
        Ok(mw_text::new(event.pointer.to_string()))
    })
}

/// Frees the list and its events.
#[unsafe(no_mangle)]
pub extern "C" fn mw_json_events_free(events: Option<Box<mw_json_events>>) {
    free(events);
}

/// Writes one of the output's JSON documents as far as it has come: compact, with all that is open
/// closed. The first is 0, and under a JSON Schema it is the only one. `*out` is NULL before the
/// document begins.
///
/// `unfinished` may be NULL. It gets the JSON Pointer of the innermost value that is not finished,
/// or NULL if there is none. That value and those around it may still change, and no other will.
///
/// It takes no events, and fails as `mw_matcher_take_json_events` does.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn mw_matcher_json_snapshot(
    matcher: Option<&mut mw_matcher>,
    document: usize,
    out: Option<&mut *mut mw_text>,
    unfinished: Option<&mut *mut mw_text>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    call(error, || {
        let out = required("out", out)?;
        let snapshot = change(matcher, |matcher| matcher.json_snapshot(document))?;
        let (text, pointer) = snapshot.map(|it| (it.text, it.unfinished)).unzip();
        *out = mw_text::or_null(text);
        if let Some(unfinished) = unfinished {
            *unfinished = mw_text::or_null(pointer.flatten().map(|pointer| pointer.to_string()));
        }
        Ok(())
    })
}

/// It points into the event's shared texts, which stay where they are when the event moves.
fn view(event: &JsonEvent) -> mw_json_event {
    let (key, index) = match event.pointer.last() {
        Some(JsonSegment::Key(key)) => (key.as_bytes().into(), 0),
        Some(JsonSegment::Index(index)) => (mw_bytes::default(), *index),
        None => Default::default(),
    };
    mw_json_event {
        change: match event.change {
            JsonChange::Begin => MW_JSON_BEGIN,
            JsonChange::Grow => MW_JSON_GROW,
            JsonChange::Finish => MW_JSON_FINISH,
            JsonChange::Remove => MW_JSON_REMOVE,
            JsonChange::Shrink => MW_JSON_SHRINK,
            JsonChange::Reopen => MW_JSON_REOPEN,
        },
        kind: match event.kind {
            JsonKind::Object => MW_JSON_OBJECT,
            JsonKind::Array => MW_JSON_ARRAY,
            JsonKind::String => MW_JSON_STRING,
            JsonKind::Number => MW_JSON_NUMBER,
            JsonKind::True => MW_JSON_TRUE,
            JsonKind::False => MW_JSON_FALSE,
            JsonKind::Null => MW_JSON_NULL,
        },
        depth: event.pointer.depth(),
        key,
        index,
        text: event.text.as_bytes().into(),
        document: event.document,
        tool: event.tool.as_deref().into(),
        offset: event.offset,
    }
}
