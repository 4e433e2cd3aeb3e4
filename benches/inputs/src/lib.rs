//! Turns a corpus folder and a tokenizer into a workload.

pub mod calls;
mod corpus;
pub mod kinds;
mod python_json;
mod tokenizer;
mod words;

use std::path::{Path, PathBuf};

use anyhow::Result;
use harness::Workload;

pub use tokenizer::{Tokenizer, VocabularyName};
pub use words::Words;

/// The command-line options that choose a workload.
#[derive(clap::Args)]
pub struct Selection {
    /// The folder of MaskBench's JSON files
    pub corpus: PathBuf,
    /// How many schemas to take. A smaller sample is a prefix of a larger one
    #[arg(long, default_value_t = 500)]
    pub sample: usize,
    /// Chooses the sample and its order
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The tokenizer
    #[arg(long, value_enum, default_value_t = VocabularyName::Llama3)]
    pub vocabulary: VocabularyName,
}

impl Selection {
    pub fn load(&self) -> Result<(Workload, Tokenizer)> {
        let (tokenizer, vocabulary) = Tokenizer::load(self.vocabulary)?;
        let cases = corpus::sample(self, &tokenizer)?;
        Ok((Workload { vocabulary, cases }, tokenizer))
    }
}

pub fn benches_folder() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("a member is inside its workspace")
}

/// Where downloads and raw results are kept, out of version control.
pub fn cache_folder() -> PathBuf {
    benches_folder().join(".cache")
}
