//! Replays each `console` block of the snapshots and the manual in `tests/files`, and compares what
//! it prints. With `MASKWRIGHT_BLESS=1`, the pages are rewritten instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{PROGRAM, in_crate};

#[test]
fn the_snapshots_show_true_outputs() {
    assert_ne!(pages("tests/snapshots").map(|page| replay(&page)).sum::<usize>(), 0);
}

#[test]
fn the_manual_shows_true_outputs() {
    let manual = pages("../../docs").chain([in_crate("../../README.md")]);
    assert_ne!(manual.map(|page| replay(&page)).sum::<usize>(), 0);
}

fn pages(folder: &str) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(in_crate(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|kind| kind == "md"))
}

/// Returns how many commands the page has.
fn replay(path: &Path) -> usize {
    let (page, written) = (path.display(), fs::read_to_string(path).unwrap());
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
            fs::write(path, &replayed).unwrap();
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
