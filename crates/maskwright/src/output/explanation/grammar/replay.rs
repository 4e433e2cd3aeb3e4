//! Reads the output again, and notes where its open JSON values and its styled ones began.

use std::sync::Arc;

use crate::grammar::parser::{Dot, EarleySet, Parse, Parser, Terminal, TerminalId};
use crate::json::automaton::{Context, State};
use crate::lexeme::LookaheadSet;
use crate::output::explanation::diagnosis::Resources;
use crate::output::explanation::output::Output;
use crate::support::Fuel;

/// What a byte costs in fuel for each terminal that it is read in.
const THREAD_WORK: usize = 20;

pub struct Replay {
    pub parse: Parse,
    /// The earliest first.
    pub values: Vec<OpenValue>,
    pub styled: Vec<Start>,
}

/// A point at which a styled value could begin.
pub struct Start {
    pub set: Arc<EarleySet>,
    pub terminal: TerminalId,
    pub offset: usize,
}

/// A JSON value that the text may be in.
pub struct OpenValue {
    pub terminal: TerminalId,
    /// An item that waits for it.
    pub dot: Dot,
    pub start: usize,
    pub state: State,
}

impl Replay {
    /// Reads up to the refused character. `None` if that is too much work.
    pub fn of(output: &Output, parser: &Parser, resources: &mut Resources) -> Option<Self> {
        let Resources { vocabulary, fuel, .. } = resources;
        let mut replay =
            Self { parse: Parse::start(parser), values: Vec::new(), styled: Vec::new() };
        let (end, mut at) = (output.character_start(), 0);
        for (span, token) in output.steps.iter().take_while(|(span, _)| span.end <= end) {
            let is_text = token.is_none_or(|id| vocabulary.text(id).is_some());
            let text = is_text.then(|| &output.text[span.clone()]);
            let before = replay.parse.clone();
            let is_read = text.is_some_and(|text| replay.read(text, at, parser, fuel).is_some());
            if !is_read {
                replay.values.clear();
                fuel.spend(work_of(&before, None, parser)?).ok()?;
                replay.note_styled(
                    &before.sets_before(|it| it.has_token, parser).ok()?,
                    at,
                    parser,
                );
            }
            // A token may also count towards a cap, or match as a whole.
            match token {
                Some(token) => {
                    replay.parse = before.after_token(*token, text, false, parser).ok()?
                }
                None => is_read.then_some(())?,
            }
            at = span.end;
        }
        replay.read(&output.text[at..end], at, parser, fuel)?;
        replay.note_styled(&replay.parse.sets_before(|_| true, parser).ok()?, end, parser);
        Some(replay)
    }

    fn read(&mut self, text: &[u8], start: usize, parser: &Parser, fuel: &mut Fuel) -> Option<()> {
        for (at, &byte) in (start..).zip(text) {
            fuel.spend(work_of(&self.parse, Some(byte), parser)?).ok()?;
            let begins = |&&id: &&TerminalId| {
                matches!(parser.terminal(id), Terminal::Json(_))
                    && parser.firsts[id.index()].bytes.has(byte)
            };
            let sets = self.parse.sets_before(|follow| follow.bytes.has(byte), parser).ok()?;
            self.note_styled(&sets, at, parser);
            for set in sets {
                fuel.spend(set.core.others.len()).ok()?;
                let terminals = set.core.others.iter().filter(begins);
                self.values.extend(terminals.filter_map(|&id| OpenValue::new(&set, id, at)));
            }
            self.values.retain_mut(|OpenValue { terminal, state, .. }| {
                let is_past = byte.is_ascii_whitespace() && state.is_outside();
                !is_past && state.push(byte, &mut Context::new(parser.json(*terminal)))
            });
            self.parse.push(byte, parser).ok()?;
        }
        Some(())
    }

    fn note_styled(&mut self, sets: &[Arc<EarleySet>], offset: usize, parser: &Parser) {
        let is_styled = |id: &TerminalId| matches!(parser.terminal(*id), Terminal::Styled(_));
        for set in sets {
            let terminals = set.core.others.iter().copied().filter(is_styled);
            self.styled.extend(terminals.map(|terminal| Start {
                set: set.clone(),
                terminal,
                offset,
            }));
        }
    }
}

impl OpenValue {
    /// A value that begins in `set`.
    pub fn new(set: &EarleySet, terminal: TerminalId, start: usize) -> Option<Self> {
        Some(Self { terminal, dot: set.core.dot_before(terminal)?, start, state: State::start() })
    }
}

/// What reading a byte, or else a whole token, takes.
fn work_of(parse: &Parse, byte: Option<u8>, parser: &Parser) -> Option<usize> {
    let may_follow = |follow: &LookaheadSet| byte.is_none_or(|byte| follow.bytes.has(byte));
    let closing = match &parse.ends_before(may_follow, parser)[..] {
        [] => 0,
        ended => parser.set_after(ended).ok()?.work,
    };
    Some(closing + THREAD_WORK * parse.threads.len())
}
