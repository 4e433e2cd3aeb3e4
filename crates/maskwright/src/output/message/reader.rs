//! Turns bytes with their roles into the pieces of a message.

use std::mem::take;

use rpds::ListSync;

use super::input::InputDecoder;
use crate::constraint::Role;
use crate::grammar::style::Transcript;
use crate::lexeme::escaped;
use crate::machine::Machine;
use crate::output::finder::Reader;
use crate::support::Text;

/// Something that a message gains.
#[derive(Clone)]
pub struct Piece {
    pub kind: PieceKind,
    pub text: String,
    /// How many calls have begun. A piece of a call is of the latest.
    pub calls: usize,
    /// Whether the latest is of a custom tool.
    pub is_custom: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PieceKind {
    Reasoning,
    Content,
    /// It begins a call.
    Name,
    Id,
    Arguments,
    Input,
    /// With the steps that it took to get there.
    CallEnd {
        steps: usize,
    },
    Stop {
        steps: usize,
    },
}

#[derive(Clone, Default)]
pub struct MessageReader {
    log: ListSync<Piece>,
    /// That of the latest byte.
    role: Role,
    /// The latest bytes of that role, which no piece has yet.
    untold: Vec<u8>,
    /// Whitespace after content, which counts only if more content follows or no call does.
    held: String,
    /// The name and the id of the call that is about to begin.
    name: String,
    id: String,
    /// Set if the latest call is of a custom tool.
    input: Option<InputDecoder>,
    calls: usize,
    steps: usize,
    may_call: bool,
    is_in_call: bool,
    /// Whether it has told the JSON before a [`Role::Input`], and not yet that after it.
    is_in_input: bool,
    has_reasoning: bool,
    has_content: bool,
}

impl Reader for MessageReader {
    type Event = Piece;

    fn new(machine: &Machine) -> Self {
        let is_name = |role: &Role| matches!(role, Role::Name { .. });
        let may_call = matches!(machine, Machine::Grammar(it) if it.roles.iter().any(is_name));
        Self { may_call, ..Self::default() }
    }

    fn role(role: Role) -> Role {
        role
    }

    fn reads_values(role: Role) -> bool {
        matches!(role, Role::Arguments { .. })
    }

    fn log(&self) -> &ListSync<Piece> {
        &self.log
    }

    #[inline]
    fn push_text(&mut self, byte: u8, role: Role) {
        if role != self.role {
            self.change_role(role);
        }
        match role {
            // Text in the role of arguments is the marker that closes an input.
            Role::Markup | Role::Arguments { .. } => {}
            Role::BeforeInput if self.is_in_input => {}
            Role::BeforeInput => {
                self.begin_call(true);
                self.tell_arguments(r#"{"input":""#.into());
                self.is_in_input = true;
            }
            Role::CallEnd(len) if self.untold.len() + 1 == len as usize => {
                self.change_role(Role::Markup);
                self.end_call();
            }
            _ => self.untold.push(byte),
        }
    }

    fn open_value(&mut self, role: Role, _: Option<&Text>) {
        self.change_role(role);
        self.begin_call(matches!(role, Role::Arguments { is_custom: true, .. }));
    }

    fn close_value(&mut self) {
        if let Role::Arguments { end_call, .. } = self.role {
            self.change_role(Role::Markup);
            if end_call {
                self.end_call();
            }
        }
    }

    #[inline]
    fn flush(&mut self) {
        if !self.untold.is_empty() {
            self.tell_whole_chars();
        }
    }

    fn count_step(&mut self) {
        self.steps += 1;
    }

    fn stop(&mut self) {
        self.change_role(Role::Markup);
        if self.calls == 0 {
            let held = take(&mut self.held);
            self.tell_text(PieceKind::Content, held);
        }
        self.tell(PieceKind::Stop { steps: self.steps + 1 }, String::new());
    }
}

impl Transcript for MessageReader {
    #[inline]
    fn push(&mut self, byte: u8, _: usize) {
        self.untold.push(byte);
    }
}

impl MessageReader {
    fn begin_call(&mut self, is_custom: bool) {
        (self.calls, self.is_in_call) = (self.calls + 1, true);
        self.input = is_custom.then(InputDecoder::default);
        if !self.has_content {
            self.held.clear();
        }
        let name = take(&mut self.name);
        self.tell(PieceKind::Name, name);
        self.tell_id();
    }

    fn change_role(&mut self, role: Role) {
        let text = lossy(take(&mut self.untold));
        match self.role {
            Role::Name { is_escaped: true } => {
                self.name = serde_json::from_str(&format!(r#""{text}""#)).unwrap_or(text)
            }
            Role::Name { .. } => self.name = text,
            Role::Id => {
                if !self.id.is_empty() {
                    self.id += &self.name;
                }
                self.id += &text;
                if self.is_in_call {
                    self.tell_id();
                }
            }
            Role::Reasoning => self.tell_reasoning(text.trim_ascii_end()),
            Role::Content => self.tell_content(text),
            Role::Arguments { .. } => self.tell_arguments(text),
            Role::Input { is_escaped } => self.tell_input(text, is_escaped),
            Role::Markup | Role::BeforeInput | Role::CallEnd(_) => {}
        }
        if !matches!(role, Role::BeforeInput | Role::Input { .. }) && take(&mut self.is_in_input) {
            self.tell_arguments(r#""}"#.into());
        }
        self.role = role;
    }

    /// Tells the untold text, as far as no later byte can change it.
    fn tell_whole_chars(&mut self) {
        let mut end = self.untold.len() - unfinished_bytes(&self.untold);
        match self.role {
            Role::Reasoning => end = self.untold[..end].trim_ascii_end().len(),
            Role::Content | Role::Arguments { .. } | Role::Input { .. } => {}
            _ => return,
        }
        let text = String::from_utf8_lossy(&self.untold[..end]).into_owned();
        self.untold.drain(..end);
        match self.role {
            Role::Reasoning => self.tell_reasoning(&text),
            Role::Content => self.tell_content(text),
            Role::Input { is_escaped } => self.tell_input(text, is_escaped),
            _ => self.tell_arguments(text),
        }
    }

    fn tell_reasoning(&mut self, text: &str) {
        let text = if self.has_reasoning { text } else { text.trim_ascii_start() };
        self.has_reasoning |= !text.is_empty();
        self.tell_text(PieceKind::Reasoning, text.into());
    }

    fn tell_content(&mut self, mut text: String) {
        if self.calls > 0 && !self.has_content {
            text = text.trim_ascii_start().into();
        }
        let end = if self.may_call { text.trim_ascii_end().len() } else { text.len() };
        if end == 0 {
            return self.held += &text;
        }
        let after = text.split_off(end);
        text.insert_str(0, &std::mem::replace(&mut self.held, after));
        self.has_content = true;
        self.tell_text(PieceKind::Content, text);
    }

    fn tell_arguments(&mut self, json: String) {
        let input = self.input.as_mut().map(|decoder| decoder.read(json.as_bytes()));
        self.tell_text(PieceKind::Arguments, json);
        self.tell_text(PieceKind::Input, input.unwrap_or_default());
    }

    fn tell_input(&mut self, text: String, is_escaped: bool) {
        self.tell_arguments(if is_escaped { text } else { escaped(&text) });
    }

    fn tell_id(&mut self) {
        let id = take(&mut self.id);
        self.tell_text(PieceKind::Id, id);
    }

    fn end_call(&mut self) {
        if take(&mut self.is_in_call) {
            self.tell(PieceKind::CallEnd { steps: self.steps + 1 }, String::new());
        }
    }

    fn tell_text(&mut self, kind: PieceKind, text: String) {
        if !text.is_empty() {
            self.tell(kind, text);
        }
    }

    fn tell(&mut self, kind: PieceKind, text: String) {
        let (calls, is_custom) = (self.calls, self.input.is_some());
        self.log.push_front_mut(Piece { kind, text, calls, is_custom });
    }
}

/// Only an output with no constraint can be broken UTF-8.
fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// How many bytes at the end are the start of a character.
fn unfinished_bytes(bytes: &[u8]) -> usize {
    if bytes.last().is_none_or(u8::is_ascii) {
        return 0;
    }
    let is_unfinished = |&len: &usize| {
        let error = str::from_utf8(&bytes[bytes.len() - len..]).err();
        error.is_some_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (1..=bytes.len().min(3)).find(is_unfinished).unwrap_or(0)
}
