//! A folder of files like `{schema, tests: [{valid, data}]}`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use maskwright::JsonOptions;
use rayon::prelude::*;
use serde_json::Value;

use super::Fallible;

#[derive(clap::Args)]
pub struct Corpus {
    /// The folder of the corpus's files.
    pub folder: PathBuf,
    /// Take one schema in so many.
    #[arg(long, default_value = "1")]
    every: NonZeroUsize,
}

impl Corpus {
    pub fn paths(&self) -> Fallible<Vec<PathBuf>> {
        Ok(files(&self.folder, "json")?.into_iter().step_by(self.every.get()).collect())
    }

    /// Gives each file's name and contents to `check`, in parallel.
    pub fn map<T: Send>(&self, check: impl Fn(String, &Value) -> T + Sync) -> Fallible<Vec<T>> {
        self.paths()?.par_iter().map(|path| Ok(check(name_of(path), &read(path)?))).collect()
    }
}

/// `default()` and `spec()`, as the validator can judge them.
pub fn presets() -> [(&'static str, JsonOptions); 2] {
    // OpenAPI's `nullable` widens a schema on purpose, and the validator does not know it.

    [("default", JsonOptions::default().openapi(false)), ("spec", JsonOptions::spec())]
}

/// The files of one kind directly in a folder. With none, a run would pass and check nothing.
pub fn files(folder: &Path, extension: &str) -> Fallible<Vec<PathBuf>> {
    let listing = folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Fallible<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|kind| kind == extension));
    if paths.is_empty() {
        return Err(format!("{} holds no .{extension} files", folder.display()).into());
    }
    paths.sort();
    Ok(paths)
}

pub fn read(path: &Path) -> Fallible<Value> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|error| format!("{}: {error}", path.display()))?)
}

/// Reads a file with a JSON value on each line.
pub fn read_lines(path: &Path) -> Fallible<Vec<Value>> {
    let read = || -> Fallible<_> {
        std::fs::read_to_string(path)?.lines().map(|line| Ok(line.parse()?)).collect()
    };
    Ok(read().map_err(|error| format!("{}: {error}", path.display()))?)
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
