//! Downloads the default model from the Hugging Face hub, into the cache that the hub's own clients
//! use. Its Rust client takes minutes to build, and all that is needed here is one GET for each file.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// A commit's files never change, so a cached one can be used without asking the hub.
const COMMIT: &str = "12fd25f77366fa6b3b4b768ec3050bf629380bac";

/// The path of one of the model's files in the hub's cache, where it is put if it is missing.
pub fn download(file: &str) -> Result<PathBuf> {
    let repository = cache()?.join(format!("models--{}", MODEL.replace('/', "--")));
    let folder = repository.join("snapshots").join(COMMIT);
    let path = folder.join(file);
    if !path.exists() {
        fetch(file, &folder).with_context(|| {
            format!("cannot download {file} of {MODEL} (to use your own copy, pass --model FOLDER)")
        })?;
    }
    Ok(path)
}

fn cache() -> Result<PathBuf> {
    let under = |name, rest| variable(name).map(|folder| Path::new(&folder).join(rest));
    (variable("HF_HUB_CACHE").or_else(|| variable("HUGGINGFACE_HUB_CACHE")).map(PathBuf::from))
        .or_else(|| under("HF_HOME", "hub"))
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| env::home_dir().map(|home| home.join(".cache/huggingface/hub")))
        .context("there is no home folder to keep the model in: set HF_HOME")
}

fn fetch(file: &str, folder: &Path) -> Result<()> {
    let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    ensure!(!["1", "on", "true", "yes"].contains(&offline.as_str()), "HF_HUB_OFFLINE is set");

    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let url = format!("{}/{MODEL}/resolve/{COMMIT}/{file}", endpoint.trim_end_matches('/'));
    let mut request = agent().get(url);
    if let Some(token) = variable("HF_TOKEN") {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let body = request.call()?.into_body();

    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_message(file.to_owned());

    // The file gets its name last, so that a download that breaks off is never taken for whole.
    fs::create_dir_all(folder)?;
    let mut partial =
        tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut partial)?;
    partial.persist(folder.join(file))?;
    Ok(())
}

/// A client that trusts the system's certificates.
#[expect(deprecated, reason = "`ring` lacks post-quantum key exchange, but is quick to build")]
fn agent() -> ureq::Agent {
    // This fails only if an earlier download has installed it.
    let _ = rustls::crypto::ring::default_provider().install_default();
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(Duration::from_secs(30)))
        .build()
        .into()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
