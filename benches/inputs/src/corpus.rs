//! Reads a seeded sample of MaskBench.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use harness::{Case, Source};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Selection, Tokenizer, python_json};

/// Values stay text, which keeps their key order and their exact numbers.
#[derive(Deserialize)]
struct Entry {
    schema: Box<RawValue>,
    #[serde(default)]
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    valid: bool,
    data: Box<RawValue>,
}

pub fn sample(selection: &Selection, tokenizer: &Tokenizer) -> Result<Vec<Case>> {
    let folder = selection.corpus.display();
    let mut paths = fs::read_dir(&selection.corpus)
        .with_context(|| format!("cannot read {folder}"))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    ensure!(!paths.is_empty(), "{folder} has no JSON files");

    paths.sort();
    fastrand::Rng::with_seed(selection.seed).shuffle(&mut paths);
    paths
        .iter()
        .take(selection.sample)
        .map(|path| {
            read(path, tokenizer).with_context(|| format!("cannot read {}", path.display()))
        })
        .collect()
}

fn read(path: &Path, tokenizer: &Tokenizer) -> Result<Case> {
    let entry: Entry = serde_json::from_str(&fs::read_to_string(path)?)?;
    let instances = |valid| {
        let tests = entry.tests.iter().filter(|test| test.valid == valid);
        tests
            .map(|test| Ok(tokenizer.encode_with_stop(&python_json::dumps(&test.data)?)))
            .collect::<Result<_>>()
    };
    Ok(Case {
        name: path.file_stem().unwrap_or_default().display().to_string(),
        source: Source::JsonSchema(entry.schema.get().to_owned()),
        valid: instances(true)?,
        invalid: instances(false)?,
    })
}
