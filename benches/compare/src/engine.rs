//! The engines, and how their runners are built.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Engine {
    Maskwright,
    MaskwrightDefault,
    /// Reads the Lark form of a constraint that has one.
    #[value(hide = true)]
    MaskwrightLark,
    Llguidance,
    Glrmask,
    GlrmaskFastCompile,
    Xgrammar,
}

impl Engine {
    pub const USUAL: &str = "maskwright,maskwright-default,llguidance,glrmask,xgrammar";

    pub fn is_rival(self) -> bool {
        !matches!(self, Self::Maskwright | Self::MaskwrightDefault | Self::MaskwrightLark)
    }

    /// Builds the engine's runner and returns its path.
    pub fn build(self) -> Result<PathBuf> {
        let (workspace, package, runner) = match self {
            Self::Maskwright | Self::MaskwrightDefault | Self::MaskwrightLark => {
                (".", "ours", "run-maskwright")
            }
            Self::Llguidance => ("rivals/llguidance", "run-llguidance", "run-llguidance"),
            Self::Glrmask | Self::GlrmaskFastCompile => {
                ("rivals/glrmask", "run-glrmask", "run-glrmask")
            }
            Self::Xgrammar => ("rivals/xgrammar", "run-xgrammar", "run-xgrammar"),
        };
        let workspace = inputs::benches_folder().join(workspace);
        let status = Command::new("cargo")
            .args(["build", "--release", "--target-dir", "target"])
            .args(["--package", package, "--bin", runner])
            .current_dir(&workspace)
            .status()
            .context("cannot run cargo")?;
        ensure!(status.success(), "cannot build {runner}");
        Ok(workspace.join("target/release").join(runner))
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
