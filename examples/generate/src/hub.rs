//! Downloads the default model from the Hugging Face hub.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hf_hub::HFClientSync;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressStyle};

const OWNER: &str = "HuggingFaceTB";
const MODEL: &str = "SmolLM2-135M-Instruct";

/// The path of one of the model's files in the hub's cache, where it is put if it is missing.
pub fn download(file: &str) -> Result<PathBuf> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_message(file.to_owned());
    let path = HFClientSync::new()?
        .model(OWNER, MODEL)
        .download_file()
        .filename(file)
        .local_files_only(offline())
        .progress(Progress(bar.clone()))
        .send();
    bar.finish_and_clear();
    path.with_context(|| {
        format!(
            "cannot download {file} of {OWNER}/{MODEL} (to use your own copy, pass --model FOLDER)"
        )
    })
}

/// `hf-hub` reads the endpoint, token and cache variables itself, but not this one.
fn offline() -> bool {
    env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| ["1", "on", "true", "yes"].contains(&value.to_lowercase().as_str()))
}

struct Progress(ProgressBar);

impl ProgressHandler for Progress {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else {
            return;
        };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                self.0.set_position(*bytes_completed);
            }
            DownloadEvent::Progress { files } => {
                if let Some(file) = files.last() {
                    self.0.set_position(file.bytes_completed);
                }
            }
            DownloadEvent::Complete => {}
        }
    }
}
