//! Maskwright's runner, for either preset.

use anyhow::{Result, bail};
use harness::Job;
use maskwright::{CompilerOptions, JsonOptions};
use ours::Maskwright;

fn main() -> Result<()> {
    let job = Job::from_args()?;
    let preset = match job.engine.as_str() {
        "maskwright" => JsonOptions::spec(),
        "maskwright-default" => JsonOptions::default(),
        other => bail!("unknown engine {other}"),
    };
    job.run(Maskwright::prepare(job.vocabulary(), CompilerOptions::default(), preset))
}
