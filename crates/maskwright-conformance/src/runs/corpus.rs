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
        Ok(json_files(&self.folder)?.into_iter().step_by(self.every.get()).collect())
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

/// The JSON files directly in a folder. With none, a run would pass without checking anything.
pub fn json_files(folder: &Path) -> Fallible<Vec<PathBuf>> {
    let listing = folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Fallible<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|kind| kind == "json"));
    if paths.is_empty() {
        return Err(format!("{} holds no JSON files", folder.display()).into());
    }
    paths.sort();
    Ok(paths)
}

pub fn read(path: &Path) -> Fallible<Value> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|error| format!("{}: {error}", path.display()))?)
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
