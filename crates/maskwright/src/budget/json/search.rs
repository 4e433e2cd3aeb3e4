//! Goes back on the writer's choices where they lead nowhere.
//!
//! A unique item may hold its own kind, so the automaton never runs out of values for it. The writer's choice
//! can then need the same choice one level down, for ever.
//!
//! ```text
//! four unique items: two bits, and then any arrays like this one
//! the writer     [[0,0],[1,0],[0,1],[0,0,[[0,0],[1,0],[0,1],[0,0,[…
//! the search     [[0,0],[1,0],[0,1],[1,1]]
//! ```

use rustc_hash::FxHashSet;

use super::writer::Writer;
use crate::json::automaton::{Expect, Frame, Lexeme, State};

impl Writer<'_> {
    /// Ends the containers, and opens no rule within itself more than so many `times`. Where the writer fails,
    /// it tries the other texts that could have come last.
    pub fn search(&mut self, times: usize) -> Option<()> {
        let (mut trail, mut given) = (Vec::new(), self.state.depth());
        while let Lexeme::Gap { expect, .. } = self.state.lexeme
            && expect != Expect::End
        {
            // Elsewhere, another value would leave the same to do, and there may be no end of them.
            let matters = matches!(expect, Expect::Key | Expect::KeyOrClose)
                || self
                    .state
                    .frame
                    .as_ref()
                    .is_some_and(|it| !it.twins(self.cx.automaton).is_empty());
            let bytes = (b'!'..=b'~').filter(move |byte| matters && !matches!(byte, b'"' | b'\\'));
            let starts = bytes.flat_map(|byte| [vec![byte], vec![b'"', byte]]);
            given = given.min(self.state.depth());
            trail.push((self.state.clone(), self.text.len(), given, starts, FxHashSet::default()));
            let mut written = self.write_next(expect);
            loop {
                self.fuel.spend(1).ok()?;
                let (state, length, depth, starts, tried) = trail.last_mut()?;
                given = *depth;
                let fits = written.is_some() && repeats(&self.state, given) <= times;
                if fits && tried.insert(self.text[*length..].to_vec()) {
                    break;
                }
                self.state = state.clone();
                self.text.truncate(*length);
                self.opened.clear();
                written = match starts.next() {
                    Some(start) => self.put(&start).and_then(|()| self.end_lexeme()),
                    None => trail.pop().and(None),
                };
            }
        }
        Some(())
    }
}

/// How often the innermost container is within one like it, below the `given` depth.
fn repeats(state: &State, given: u32) -> usize {
    let kind = |frame: &Frame| (frame.is_object, frame.alternatives[0].rule);
    let Some(inner) = state.frame.as_ref().filter(|it| it.alternatives.len() == 1) else {
        return 0;
    };
    let outer = inner.outwards().skip(1).take_while(|frame| frame.depth > given);
    outer.filter(|frame| kind(frame) == kind(inner)).count()
}
