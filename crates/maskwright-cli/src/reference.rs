//! A schema that `--ref` supplies, and the URI that it goes by.

use std::path::{self, Component, Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::source::Source;

#[derive(Clone)]
pub struct Reference {
    uri: Option<String>,
    pub file: PathBuf,
}

impl From<&str> for Reference {
    /// Reads `URI=FILE` or `FILE`.
    fn from(argument: &str) -> Self {
        match argument.rsplit_once('=').filter(|_| !Path::new(argument).exists()) {
            Some((uri, file)) => Self { uri: Some(uri.into()), file: file.into() },
            None => Self { uri: None, file: argument.into() },
        }
    }
}

impl Reference {
    /// Its URI, which by default is its path from the constraint, and its text. The library also
    /// finds it by its `$id`.
    pub fn read(&self, constraint: &Path) -> Result<(String, Source), Diagnostic> {
        let uri = self.uri.clone().unwrap_or_else(|| relative_path(constraint, &self.file));
        Ok((uri, Source::read_constraint(&self.file)?))
    }
}

/// The way from the folder of one file to another file.
fn relative_path(from: &Path, to: &Path) -> String {
    let (mut folder, to) = (names(from), names(to));
    folder.pop();
    let shared = folder.iter().zip(&to).take_while(|(one, other)| one == other).count();
    "../".repeat(folder.len() - shared) + &to[shared..].join("/")
}

/// The names from the root down to a file. Links are not followed, since a `$ref` knows of none.
fn names(file: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for component in path::absolute(file).unwrap_or_else(|_| file.into()).components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy().into_owned()),
            Component::ParentDir => drop(names.pop()),
            _ => {}
        }
    }
    names
}
