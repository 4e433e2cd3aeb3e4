//! What the automaton takes next, found by offering it each of JSON's lexemes.
//!
//! ```text
//! {"items": {"type": "null"}} after [null   ->   "," or "]"
//! ```

use super::wording::kind_names;
use crate::json::automaton::{Automaton, Context, Lexeme, State};
use crate::json::kinds::Kinds;
use crate::lexeme::PartialChar;
use crate::output::explanation::prose::{self, quote};
use crate::support::Text;

/// The most keys that are offered. Each may cost a search.
const MOST_KEYS: usize = 500;

/// The longest run of whitespace that is followed.
const MOST_WHITESPACE: usize = 1000;

#[derive(Clone)]
pub struct Continuations<'a> {
    automaton: &'a Automaton,
    pub state: State,
}

impl<'a> Continuations<'a> {
    /// `None` if the automaton refuses the text.
    pub fn new(automaton: &'a Automaton, text: &[u8]) -> Option<Self> {
        Self { automaton, state: State::start() }.after(text)
    }

    pub fn takes(&self, text: &[u8]) -> bool {
        self.after(text).is_some()
    }

    /// Whether a value may begin here.
    pub fn awaits_value(&self) -> bool {
        matches!(self.state.lexeme, Lexeme::Gap { .. }) && self.state.may_take(b'[')
    }

    /// Those of `names` that may come here as a key, quoted.
    pub fn keys(&self, names: &[&Text]) -> Vec<String> {
        let is_taken =
            |name: &&Text| self.takes(serde_json::Value::from(&***name).to_string().as_bytes());
        names.iter().copied().take(MOST_KEYS).filter(is_taken).map(|name| quote(name)).collect()
    }

    /// All that may come here, in words. The keys of the open object are among `names`.
    pub fn expected(&self, names: &[&Text]) -> String {
        match &self.state.lexeme {
            Lexeme::Constant { kind, .. } => return prose::or(kind_names(*kind, "")),
            Lexeme::String(_, cursor) => return self.in_string(cursor.partial).into(),
            Lexeme::Number(_) | Lexeme::Gap { .. } => {}
        }
        let mut options = self.lexemes(names);
        // Under a fixed layout, some lexemes come only after whitespace.
        let (whitespace, after) = self.whitespace();
        let mut later = after.lexemes(names);
        later.retain(|lexeme| !options.contains(lexeme));
        if !later.is_empty() {
            options.push(format!("{} and then {}", quote(&whitespace), prose::or(later)));
        }
        prose::or(options)
    }

    fn lexemes(&self, names: &[&Text]) -> Vec<String> {
        let mut options = match &self.state.lexeme {
            Lexeme::Number(_) => self.in_number(),
            _ if self.awaits_value() => self.values(),
            _ if !self.takes(b"\"") => Vec::new(),
            _ => match prose::or(self.keys(names)) {
                keys if keys.is_empty() => vec!["a quoted key".into()],
                keys => vec![format!("a quoted key ({keys})")],
            },
        };
        let punctuation = [":", ",", "]", "}"].into_iter().filter(|it| self.takes(it.as_bytes()));
        options.extend(punctuation.map(quote));
        options.extend(self.state.can_stop(self.automaton).then(|| "the end of the text".into()));
        options
    }

    /// The kinds of value that may begin here.
    pub fn values(&self) -> Vec<String> {
        let firsts: [(Kinds, &[u8]); 7] = [
            (Kinds::OBJECT, b"{"),
            (Kinds::ARRAY, b"["),
            (Kinds::STRING, b"\""),
            (Kinds::NUMBER, b"-0123456789"),
            (Kinds::TRUE, b"t"),
            (Kinds::FALSE, b"f"),
            (Kinds::NULL, b"n"),
        ];
        let taken = firsts.into_iter().filter(|(_, firsts)| self.takes_one_of(firsts));
        match taken.fold(Kinds::NONE, |kinds, (kind, _)| kinds.or(kind)) {
            Kinds::ALL => vec!["a JSON value".into()],
            kinds => kind_names(kinds, "a number"),
        }
    }

    fn in_number(&self) -> Vec<String> {
        let options: [(&[u8], &str); 2] =
            [(b"0123456789", "a digit"), (b".eE+-", "more of the number")];
        let option = options.into_iter().find(|(bytes, _)| self.takes_one_of(bytes));
        option.map(|(_, words)| words.into()).into_iter().collect()
    }

    fn in_string(&self, partial: PartialChar) -> &'static str {
        match partial {
            PartialChar::None if !self.takes(b"\"") => "more of the string",
            PartialChar::None if (b' '..=0xF4).any(|byte| byte != b'"' && self.takes(&[byte])) => {
                "more of the string or its closing quote"
            }
            PartialChar::None => "the string's closing quote",
            PartialChar::Utf8 { .. } => "the rest of a UTF-8 character",
            PartialChar::Backslash { high: 0 } => r#"one of " \ / b f n r t u after the backslash"#,
            PartialChar::Hex { high: 0, .. } => r"four hexadecimal digits of a character after \u",
            _ => r"the escape of a low surrogate, from \uDC00 to \uDFFF",
        }
    }

    /// The longest run of whitespace that may come, and the state after it.
    fn whitespace(&self) -> (String, Self) {
        let (mut continuations, mut run) = (self.clone(), String::new());
        while run.len() < MOST_WHITESPACE
            && let Some((byte, next)) =
                b" \n\t\r".iter().find_map(|&byte| Some((byte, continuations.after(&[byte])?)))
        {
            run.push(byte.into());
            continuations = next;
        }
        (run, continuations)
    }

    fn takes_one_of(&self, bytes: &[u8]) -> bool {
        bytes.iter().any(|&byte| self.takes(&[byte]))
    }

    fn after(&self, text: &[u8]) -> Option<Self> {
        let state = self.state.after(text, &mut Context::new(self.automaton)).ok()?;
        Some(Self { state, ..*self })
    }
}
