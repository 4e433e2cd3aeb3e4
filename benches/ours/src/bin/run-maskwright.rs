//! Maskwright's runner, for either preset.

use anyhow::{Result, bail};
use harness::Job;
use maskwright::{CompilerOptions, JsonOptions};
use ours::Maskwright;

fn main() -> Result<()> {
    let job = Job::from_args()?;
    let preset = match job.engine.as_str() {
        "maskwright" | "maskwright-lark" => JsonOptions::spec(),
        "maskwright-default" => JsonOptions::default(),
        other => bail!("unknown engine {other}"),
    };
    let set_up = Maskwright::prepare(job.vocabulary(), CompilerOptions::default(), preset);
    job.run(|| Ok(Maskwright { reads_lark: job.engine == "maskwright-lark", ..set_up()? }))
}
