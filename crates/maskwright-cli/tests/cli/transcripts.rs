//! Replays each `console` block of the snapshots and the manual in `tests/files`, and compares what
//! it prints. With `MASKWRIGHT_BLESS=1`, the pages are rewritten instead.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{PROGRAM, in_crate};

#[test]
fn check_matches_its_snapshots() {
    assert_ne!(replay("tests/snapshots/check.md"), 0);
}

#[test]
fn sample_matches_its_snapshots() {
    assert_ne!(replay("tests/snapshots/sample.md"), 0);
}

#[test]
fn trace_matches_its_snapshots() {
    assert_ne!(replay("tests/snapshots/trace.md"), 0);
}

#[test]
fn the_manual_shows_true_outputs() {
    assert_ne!(replay("../../docs/command.md"), 0);
    replay("../../README.md");
}

/// Returns how many commands the page has.
fn replay(page: &str) -> usize {
    let written = fs::read_to_string(in_crate(page)).unwrap();
    let (mut replayed, mut is_in_block, mut commands) = (String::new(), false, 0);
    for line in written.lines() {
        if line.starts_with("```") {
            is_in_block = line == "```console";
        } else if is_in_block {
            if let Some(command) = line.strip_prefix("$ ") {
                replayed += &format!("{line}\n{}", run(command));
                commands += 1;
            }
            continue;
        }
        replayed += &format!("{line}\n");
    }
    if env::var_os("MASKWRIGHT_BLESS").is_some() {
        if replayed != written {
            fs::write(in_crate(page), &replayed).unwrap();
        }
        return commands;
    }
    for (number, (written, replayed)) in (1..).zip(written.lines().zip(replayed.lines())) {
        assert_eq!(written, replayed, "{page}:{number} (MASKWRIGHT_BLESS=1 rewrites it)");
    }
    assert_eq!(written.lines().count(), replayed.lines().count(), "{page}");
    commands
}

/// What a shell command prints, and its exit code unless that is 0.
fn run(command: &str) -> String {
    let folder = Path::new(PROGRAM).parent().unwrap().display();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(in_crate("tests/files"))
        .env("PATH", format!("{folder}:{}", env::var("PATH").unwrap()))
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    match output.status.code().unwrap() {
        0 => printed,
        code => format!("{printed}[exit {code}]\n"),
    }
}
