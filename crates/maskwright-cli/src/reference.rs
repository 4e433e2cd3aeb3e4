//! A schema that `--ref` supplies, and the URI that it goes by.

use std::path::{self, Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::input;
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
        Ok((uri, input::read_constraint(&self.file)?))
    }
}

/// The way from the folder of one file to another file, with `/` on every system.
fn relative_path(from: &Path, to: &Path) -> String {
    // Links are not followed, since a `$ref` knows of none.
    let absolute = |file: &Path| path_clean::clean(path::absolute(file).unwrap_or(file.into()));
    let way = pathdiff::diff_paths(absolute(to), absolute(&from.join(".."))).unwrap_or(to.into());
    way.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}
