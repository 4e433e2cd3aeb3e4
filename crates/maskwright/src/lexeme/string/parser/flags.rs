//! What changes the meaning of the syntax as a pattern is read.

use std::cell::OnceCell;

use crate::lexeme::string::charset::CharSet;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub verbose: bool,
    pub class_mode: ClassMode,
}

/// What Python's classes, word boundaries and case folding know of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ClassMode {
    #[default]
    Unicode,
    Ascii,
    /// ASCII too, but `\xFF` is a byte. This is `(?-u)` of Rust's `regex` crate.
    Bytes,
}

impl Flags {
    pub fn switch(&mut self, letters: &str, on: bool) {
        for letter in letters.chars() {
            match (letter, on) {
                ('i', _) => self.ignore_case = on,
                ('m', _) => self.multiline = on,
                ('s', _) => self.dot_all = on,
                ('x', _) => self.verbose = on,
                ('a', true) => self.class_mode = ClassMode::Ascii,
                ('u', false) => self.class_mode = ClassMode::Bytes,
                _ => self.class_mode = ClassMode::Unicode,
            }
        }
    }
}

/// Python's `\w` and `\d`, each looked up at most once.
#[derive(Default)]
pub struct Shorthands {
    pub word: OnceCell<CharSet>,
    pub digits: OnceCell<CharSet>,
    /// Whether `\d` is being read as ASCII.
    pub has_ascii_digits: bool,
    /// Whether the class that is being read holds a `\d` for which that matters.
    pub has_met_digits: bool,
}
