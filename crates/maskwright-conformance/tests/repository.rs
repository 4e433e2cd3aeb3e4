//! Holds the repository to what its docs say of it.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// The file itself, or all the files under a folder.
fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The names in the first column of the code map, in order.
fn mapped_modules() -> Vec<String> {
    let page = read(&in_repository("docs/architecture.md"));
    let table = page.lines().skip_while(|line| !line.starts_with("| Module |"));
    let cells = table.map_while(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

#[test]
fn a_module_imports_only_from_those_before_it_in_the_code_map() {
    let (source, order) = (in_repository("crates/maskwright/src"), mapped_modules());
    // A stage such as `json/lower` has its own row, before that of the folder which holds it.
    let rank = |path: &Path| {
        let rank = order.iter().position(|module| path.starts_with(module));
        rank.unwrap_or_else(|| panic!("the code map lacks {path:?}"))
    };
    let comment = Regex::new("(?m)^ *//.*").unwrap();
    let import = Regex::new(r"\bcrate::((?:\w+::)*)(\{[^}]*|\w+)").unwrap();
    let mut unseen = order.clone();
    for file in files(&source).iter().filter(|file| !file.ends_with("lib.rs")) {
        let own = rank(&file.strip_prefix(&source).unwrap().with_extension(""));
        unseen.retain(|module| *module != order[own]);
        for found in import.captures_iter(&comment.replace_all(&read(file), "")) {
            let names = found[2].trim_start_matches('{').split(',').map(str::trim);
            for name in names.filter(|name| !name.is_empty()) {
                let used = format!("{}{name}", &found[1]).replace("::", "/");
                assert!(rank(used.as_ref()) <= own, "{file:?} imports `{used}`");
            }
        }
    }
    assert!(unseen.is_empty(), "the code map names modules that are gone: {unseen:?}");
}

#[test]
fn each_page_with_a_rust_example_is_a_doctest() {
    let root = in_repository("");
    let listed = read(&in_repository("crates/maskwright-conformance/src/manual.rs"));
    for page in ["README.md", "docs"].iter().flat_map(|path| files(&root.join(path))) {
        let path = page.strip_prefix(&root).unwrap();
        if page.extension().is_some_and(|kind| kind == "md") && read(&page).contains("```rust") {
            assert!(listed.contains(&format!("{path:?}")), "src/manual.rs lacks {path:?}");
        }
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let kept = heading.trim_start_matches('#').trim().chars().filter(is_kept);
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

#[test]
fn each_link_of_the_manual_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let code = Regex::new("(?s)```.*?```").unwrap();
    let prose = |page: &Path| code.replace_all(&read(page), "").into_owned();
    let others =
        ["README.md", "benches/README.md", "examples/llama-cpp/README.md", "fuzz/README.md"];
    for page in files(&in_repository("docs")).into_iter().chain(others.map(in_repository)) {
        for found in link.captures_iter(&prose(&page)) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |name: regex::Match| {
                prose(&target)
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == name.as_str())
            };
            assert!(
                target.exists() && found.get(2).is_none_or(has_heading),
                "{page:?}: {}",
                &found[0]
            );
        }
    }
}
