//! The source's layout: imports point down, and each outside world is known in one place.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// From the top down. A module may import those in its own row and below.
const ROWS: [&[&str]; 8] = [
    &["cli", "mcp", "tui", "fuzzing", "lib", "main"],
    &["commands"],
    &["reply"],
    &[
        "agent",
        "task",
        "events",
        "host",
        "restore",
        "transcript",
        "screenshot",
    ],
    &["core"],
    &["status"],
    &[
        "recorder", "shell", "journal", "tmux", "text", "sys", "config",
    ],
    &["model"],
];

fn row_of(module: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&module))
}

/// Each Rust file's path under `src/`, and its code without comments or unit tests.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = glob::glob(&format!(
        "{}/**/*.rs",
        glob::Pattern::escape(root.to_str().unwrap())
    ));
    let source = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .lines();
        let code = Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//")));
        (
            path.strip_prefix(&root)
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned(),
            code.join("\n"),
        )
    };
    let all = Vec::from_iter(paths.unwrap().map(Result::unwrap).map(source));
    assert!(all.len() > 100);
    all
}

#[test]
fn imports_point_down() {
    let (import, mut faults) = (Regex::new(r"\bcrate::(\w+|\{)").unwrap(), Vec::new());
    for (path, code) in sources() {
        let module = path.split(['/', '.']).next().unwrap();
        let own = row_of(module).unwrap_or_else(|| panic!("{module} has no row"));
        for used in import.captures_iter(&code).map(|found| found[1].to_owned()) {
            // `use crate::{a, b}` would hide its modules from this test.
            if used == "{" || row_of(&used).is_some_and(|row| row < own) {
                faults.push(format!("{path} imports {used}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_mechanism_has_one_home() {
    let homes = [
        (r"#\{[a-zA-Z?@&|=!]", "tmux/"),
        (r#"Command::new\(.*"tmux""#, "tmux/"),
        (r#""/proc"#, "sys/linux/"),
        (r"\.try_lock", "sys/lock.rs"),
        (r"NamedTempFile", "sys/file.rs"),
        (r"\.try_wait\(", "sys/child.rs"),
    ];
    let mut faults = Vec::new();
    for (path, code) in sources()
        .iter()
        .filter(|(path, _)| !path.ends_with("tests.rs"))
    {
        for (pattern, home) in homes.iter().filter(|(_, home)| !path.starts_with(home)) {
            if Regex::new(pattern).unwrap().is_match(code) {
                faults.push(format!("{path} has {pattern}, which belongs in {home}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
