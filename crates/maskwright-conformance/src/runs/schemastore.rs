//! Compiles each of SchemaStore's schemas under both presets, with the documents that it refers to.

use std::collections::BTreeMap;
use std::path::Path;

use fluent_uri::{Uri, UriRef};
use maskwright::{CompileError, GrammarChecker, JsonOptions};
use rayon::prelude::*;

use super::Fallible;
use super::corpus::{Corpus, files, name_of, read};
use super::report::{Outcome, summarise};

/// Where a schema with no identifier is served.
const HOME: &str = "https://json.schemastore.org/";

struct Schema {
    text: String,
    uri: String,
    /// The absolute URIs of the documents that it names.
    references: Vec<String>,
}

/// All the schemas of the folder, by file name.
struct Store(BTreeMap<String, Schema>);

pub fn run(corpus: &Corpus) -> Fallible<bool> {
    let load = |path: &Path| Ok((name_of(path), Schema::read(path)?));
    let paths = files(&corpus.folder, "json")?;
    let store = Store(paths.iter().map(|path| load(path)).collect::<Fallible<_>>()?);
    let (checker, paths, mut has_passed) = (GrammarChecker::new(), corpus.paths()?, true);
    for (preset, options) in [("default", JsonOptions::default()), ("spec", JsonOptions::spec())] {
        let check = |name: String| {
            let (outcome, details) = store.check(&store.0[&name], options.clone(), &checker);
            (name, outcome, details)
        };
        let reports: Vec<_> = paths.par_iter().map(|path| check(name_of(path))).collect();
        has_passed &= summarise(&format!("schemastore, {preset}"), &reports);
    }
    Ok(has_passed)
}

impl Store {
    fn check(
        &self,
        schema: &Schema,
        mut options: JsonOptions,
        checker: &GrammarChecker,
    ) -> (Outcome, String) {
        let (mut wanted, mut missing) = (Vec::from_iter(&schema.references), Vec::new());
        while let Some(uri) = wanted.pop() {
            match self.0.values().find(|schema| schema.uri == *uri) {
                None => missing.push(uri),
                Some(found) => {
                    if options.documents.insert(uri.clone(), found.text.clone()).is_none() {
                        wanted.extend(&found.references);
                    }
                }
            }
        }
        // The meta-schemas are built in, so a reference to one has no such excuse.
        missing.retain(|uri| !uri.contains("//json-schema.org/"));
        let is_missing = |reason: &str| missing.iter().any(|uri| reason.contains(*uri));
        match checker.check_json_schema(&schema.text, &options) {
            Ok(()) => (Outcome::Passed, String::new()),
            Err(CompileError::DanglingReference { reason, .. }) if is_missing(&reason) => {
                (Outcome::Inconclusive, reason)
            }
            Err(error) => (Outcome::Refused, error.to_string()),
        }
    }
}

impl Schema {
    fn read(path: &Path) -> Fallible<Self> {
        let root = read(path)?;
        let id = ["$id", "id"].iter().find_map(|keyword| root[keyword].as_str());
        let uri = resolve(HOME, id.unwrap_or(&name_of(path))).ok_or("an identifier is no URI")?;
        let (mut references, mut stack) = (Vec::new(), vec![&root]);
        while let Some(value) = stack.pop() {
            let reference = value["$ref"].as_str().filter(|reference| !reference.starts_with('#'));
            references.extend(reference.and_then(|reference| resolve(&uri, reference)));
            stack.extend(value.as_array().into_iter().flatten());
            stack.extend(value.as_object().into_iter().flat_map(|members| members.values()));
        }
        references.sort();
        references.dedup();
        Ok(Self { text: std::fs::read_to_string(path)?, uri, references })
    }
}

/// The absolute URI of the document that a reference leads into.
fn resolve(base: &str, reference: &str) -> Option<String> {
    let document = UriRef::parse(reference.split('#').next()?).ok()?;
    Some(document.resolve_against(&Uri::parse(base).ok()?).ok()?.into_string())
}
