//! A text that the user named, and places in it.

use std::io::Read;
use std::path::Path;
use std::{fs, io};

use crate::diagnostic::Diagnostic;

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads a file, or standard input for `-`, in UTF-8 or in UTF-16 with a byte-order mark.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let (name, bytes) = if is_standard_input(path) {
            let mut bytes = Vec::new();
            ("<stdin>".into(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes =
            bytes.map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self { name, text: text.into_owned() };
        if is_malformed {
            let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let error =
                Diagnostic::new(format!("{} is not valid {}", source.name, encoding.name()));
            return Err(error.at(&source, at..at, "").help(SAVE_AS));
        }
        Ok(source)
    }

    /// Reads a schema or a grammar, in which CRLF means LF.
    pub fn read_constraint(path: &Path) -> Result<Self, Diagnostic> {
        let Self { name, text } = Self::read(path)?;
        if text.contains('\0') {
            return Err(Diagnostic::new(format!("{name} holds a NUL character")).help(SAVE_AS));
        }
        if text.trim_matches(['\r', '\n']).is_empty() {
            return Err(Diagnostic::new(format!("{name} is empty")));
        }
        Ok(Self { name, text: text.replace("\r\n", "\n") })
    }

    /// The line and the column in characters, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

const SAVE_AS: &str = "save it as UTF-8, or as UTF-16 with a byte-order mark";

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// The offset of a line and a column in characters, both from 1.
pub fn offset_of(text: &str, (line, column): (u32, u32)) -> usize {
    let lines = text.split_inclusive('\n').take((line as usize).saturating_sub(1));
    let start: usize = lines.map(str::len).sum();
    let before = text[start..].chars().take((column as usize).saturating_sub(1));
    start + before.map(char::len_utf8).sum::<usize>()
}
