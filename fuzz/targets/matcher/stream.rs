//! Events, snapshots and messages.

use maskwright::JsonChange::*;
use maskwright_fuzz::laws::{self, parse};

use crate::Kind;
use crate::session::Session;

impl Session<'_> {
    /// A client that follows the deltas holds the message of a matcher that is asked only now.
    pub fn read_back(&mut self) {
        laws::check_delta(&mut self.matcher, &mut self.message);
        if self.matcher.remaining_tokens().is_none() {
            assert_eq!(self.plain.clone().message(), self.matcher.message());
        }
    }

    /// A client that follows the events holds those of a matcher that is asked only now, and each
    /// snapshot parses.
    pub fn stream(&mut self) {
        let Ok(events) = self.matcher.take_json_events() else { return };
        for mut event in events {
            event.change = match event.change {
                Begin | Grow | Finish => {
                    self.events.push(event);
                    continue;
                }
                Remove => Begin,
                Shrink => Grow,
                Reopen => Finish,
            };
            assert_eq!(self.events.pop(), Some(event), "it takes back another event");
        }
        assert_eq!(self.plain.clone().take_json_events().as_ref(), Ok(&self.events));

        let documents = self.events.last().map_or(0, |event| event.document + 1);
        assert_eq!(self.matcher.json_snapshot(documents), Ok(None));
        assert!(documents > 0 || !self.matcher.is_stopped() || self.kind != Kind::Schema);
        for document in 0..documents {
            let snapshot = self.matcher.json_snapshot(document).unwrap().unwrap();
            let value = parse(snapshot.text.as_bytes());
            if self.matcher.is_stopped() {
                assert_eq!(snapshot.unfinished, None);
                assert!(self.kind != Kind::Schema || value == parse(&self.text()));
            }
        }
    }
}
