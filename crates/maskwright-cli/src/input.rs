//! Reads the files that the user named.

use std::io::Read;
use std::path::Path;
use std::{fs, io};

use crate::diagnostic::Diagnostic;
use crate::source::Source;

/// Reads a file, or standard input for `-`, in UTF-8 or in UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<Source, Diagnostic> {
    let (name, bytes) = if is_standard_input(path) {
        let mut bytes = Vec::new();
        ("<stdin>".into(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), fs::read(path))
    };
    let bytes = bytes.map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let source = Source { name, text: text.into_owned() };
    if is_malformed {
        let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let error = Diagnostic::new(format!("{} is not valid {}", source.name, encoding.name()));
        return Err(error.at(&source, at..at, "").help(SAVE_AS));
    }
    Ok(source)
}

/// Reads a schema or a grammar, in which CRLF means LF.
pub fn read_constraint(path: &Path) -> Result<Source, Diagnostic> {
    let Source { name, text } = read(path)?;
    if text.contains('\0') {
        return Err(Diagnostic::new(format!("{name} holds a NUL character")).help(SAVE_AS));
    }
    if text.trim_matches(['\r', '\n']).is_empty() {
        return Err(Diagnostic::new(format!("{name} is empty")));
    }
    Ok(Source { name, text: text.replace("\r\n", "\n") })
}

const SAVE_AS: &str = "save it as UTF-8, or as UTF-16 with a byte-order mark";

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}
