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
    /// The Python package, with masks in NumPy.
    MaskwrightPython,
    /// The same, with masks in a tensor.
    MaskwrightTorch,
    LlguidancePython,
    XgrammarPython,
}

impl Engine {
    pub const USUAL: &str = "maskwright,maskwright-default,llguidance,glrmask,xgrammar";
    pub const PYTHON: &str = "maskwright-python,maskwright-torch,llguidance-python,xgrammar-python";

    /// For a rival, the form of Maskwright that it is compared with.
    pub fn counterpart(self) -> Option<Self> {
        match self {
            Self::Llguidance | Self::Glrmask | Self::GlrmaskFastCompile | Self::Xgrammar => {
                Some(Self::Maskwright)
            }
            Self::LlguidancePython | Self::XgrammarPython => Some(Self::MaskwrightPython),
            _ => None,
        }
    }

    pub fn is_rival(self) -> bool {
        self.counterpart().is_some()
    }

    /// Builds the engine's runner and returns its path.
    pub fn build(self) -> Result<PathBuf> {
        match self {
            Self::Maskwright | Self::MaskwrightDefault | Self::MaskwrightLark => {
                build_crate(".", "ours", "run-maskwright")
            }
            Self::Llguidance => {
                build_crate("rivals/llguidance", "run-llguidance", "run-llguidance")
            }
            Self::Glrmask | Self::GlrmaskFastCompile => {
                build_crate("rivals/glrmask", "run-glrmask", "run-glrmask")
            }
            Self::Xgrammar => build_crate("rivals/xgrammar", "run-xgrammar", "run-xgrammar"),
            Self::MaskwrightPython
            | Self::MaskwrightTorch
            | Self::LlguidancePython
            | Self::XgrammarPython => install_python(),
        }
    }
}

fn build_crate(workspace: &str, package: &str, runner: &str) -> Result<PathBuf> {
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

fn install_python() -> Result<PathBuf> {
    let folder = inputs::benches_folder().join("python");
    let status = Command::new(folder.join("install")).status().context("cannot run install")?;
    ensure!(status.success(), "cannot install the Python packages");
    Ok(folder.join("run"))
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
