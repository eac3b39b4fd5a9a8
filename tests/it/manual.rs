//! The README, the manual and the skill: their examples work, and their links lead somewhere.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Sandbox, free_port, normalised, python};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let files = ["*.md", "docs/**/*.md", "skill/**/*.md"].into_iter();
    let files = files.flat_map(|pattern| {
        glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(ROOT))).unwrap()
    });
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    files.map(|path| read(path.unwrap())).collect()
}

/// The contents of the fenced blocks in this language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Whether the lines are the same, where `...` stands for any number of them.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skip| fits(rest, &printed[skip..])),
        Some((line, rest)) => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

/// The `console` blocks of a page are one session, in which each `$` line prints what follows it.
#[test]
fn sessions_print_what_they_show() {
    let mut commands = 0;
    for (path, page) in pages() {
        let s = Sandbox::new();
        s.stub("python3", &format!("exec {} \"$@\"", python().display()));
        std::os::unix::fs::symlink(Path::new(ROOT).join("docs"), s.cwd.join("docs")).unwrap();
        let session = String::from_iter(blocks(&page, "console").flat_map(|block| ["\n", block]));
        for step in session.split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let output = s
                .command("bash")
                .args(["-c", &format!("exec 2>&1; {command}")])
                .output();
            let printed = String::from_utf8(output.unwrap().stdout).unwrap();
            let [shown, printed] = [shown, &printed].map(|text| normalised(text, &s.root));
            let [expected, got] =
                [&shown, &printed].map(|text| Vec::from_iter(text.lines().map(str::trim_end)));
            assert!(
                fits(&expected, &got),
                "{}: `{command}` printed\n{printed}",
                path.display()
            );
            commands += 1;
        }
    }
    assert!(commands > 10);
}

#[test]
fn the_ci_script_exits_as_its_steps_do_and_leaves_nothing_running() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/ci.md")).unwrap();
    let script = blocks(&page, "bash").next().unwrap();
    let (mut s, ports) = (Sandbox::new(), [free_port(), free_port()]);
    s.stub("python3", &format!("exec {} \"$@\"", python().display()));
    s.set("API_PORT", &ports[0]);
    s.set("WEB_PORT", &ports[1]);
    let run = || {
        let output = s.command("bash").args(["-c", script]).output().unwrap();
        for port in &ports {
            assert!(TcpStream::connect(format!("127.0.0.1:{port}")).is_err());
        }
        let printed = String::from_utf8(output.stdout).unwrap();
        (output.status.code().unwrap(), printed)
    };
    let (status, printed) = run();
    let has_streamed = |step| printed.contains(&format!("[{step}] HTTP/1.0 200 OK"));
    assert!(
        status == 0 && has_streamed("api-test") && has_streamed("web-test"),
        "{printed}"
    );
    let one_fails = format!(
        "case $2 in *:{}/) exec sleep 600;; esac; echo broken; exit 22",
        ports[0]
    );
    s.stub("curl", &one_fails);
    let (status, printed) = run();
    assert!(
        status == 22 && printed.contains("[web-test] broken"),
        "{printed}"
    );
}

/// These need a project, a person or a real agent, so they are called without a tmux to act on.
#[test]
fn other_examples_are_well_formed_calls() {
    let s = Sandbox::new();
    s.stub("tmux", "exit 1");
    let spy = "pairmux() { timeout 2 \"$real\" \"$@\" >&2; echo $? >&3; }; exec 3>&1; real=$(type -P pairmux)";
    let mut calls = 0;
    for (path, page) in pages() {
        let script = Vec::from_iter(blocks(&page, "sh"))
            .join("\n")
            .replace("\\\n", "");
        for line in script.lines().filter(|line| line.starts_with("pairmux ")) {
            let line = line.split(" < ").next().unwrap();
            let output = s
                .command("bash")
                .args(["-c", &format!("{spy}; {line}")])
                .output()
                .unwrap();
            let statuses = String::from_utf8(output.stdout).unwrap();
            let complaint = String::from_utf8_lossy(&output.stderr);
            let is_sound = !statuses.is_empty()
                && !complaint.contains(" --help\n")
                && !statuses.lines().any(|status| status == "2");
            assert!(is_sound, "{}: {line}\n{complaint}", path.display());
            calls += 1;
        }
    }
    assert!(calls > 30);
}

#[test]
fn links_lead_to_pages_and_headings() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let heading = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        heading.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = if found[1].is_empty() {
                path.clone()
            } else {
                path.with_file_name(&found[1])
            };
            let has = |wanted: &str| {
                let text = fs::read_to_string(&target).unwrap();
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            if !target.exists() || found.get(2).is_some_and(|wanted| !has(wanted.as_str())) {
                broken.push(format!("{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
