//! Runs the command as a user does.

mod samples;
mod saved_files;
#[cfg(unix)]
mod transcripts;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_maskwright");

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The report of a command that runs in `folder` and reads `input`.
fn report(folder: &Path, arguments: &[&str], input: &str) -> Value {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).args(arguments).arg("--json");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // A command that fails early never reads it.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let code = ["ok", "rejected", "error"].iter().position(|status| report["status"] == *status);
    assert_eq!(output.status.code(), code.map(|code| code as i32), "{report}");
    report
}
