//! Journals that keep only their newest output.

use std::fs;
use std::os::unix::fs::MetadataExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Sandbox, until};

const LIMIT: u64 = 128 << 10;
/// Over ten times that.
const FLOOD: &str = "seq 200000";

fn disk_use(s: &Sandbox, name: &str) -> u64 {
    let files = fs::read_dir(s.journal(name)).unwrap();
    files
        .map(|file| file.unwrap().metadata().unwrap().blocks() * 512)
        .sum()
}

#[test]
fn old_output_is_dropped_and_every_read_of_it_says_so() {
    let s = Sandbox::new();
    s.pm(&["new", "--name", "t", "--journal-limit", "1K"])
        .fails("E_BAD_ARGS");
    s.pm(&["new", "--name", "t", "--journal-limit", "128K"])
        .expect("created");
    let first = s.run("echo first; sh -c 'exit 3'").done(3, "first");
    assert!(first["truncated"].is_null());
    let flood = s.run(FLOOD).expect("done");
    assert!(
        flood.output().ends_with("199999\n200000") && flood["truncated"]["dropped_bytes"].is_u64()
    );
    until("the space to be freed", || disk_use(&s, "t") < 2 * LIMIT);
    let old = s.pm(&["log", "t", "--cmd", "1"]);
    assert_eq!(
        (
            old.output(),
            &old["exit_code"],
            &old["truncated"]["dropped_bytes"]
        ),
        ("", &3.into(), &7.into())
    );
    s.pm(&["wait", "t", "--cmd", "1"]).done(3, "");
    let kept = s.pm(&["log", "t", "--cmd", "2"]);
    let lines = Vec::from_iter(
        kept.output()
            .lines()
            .map(|line| line.parse::<u64>().unwrap()),
    );
    assert!(lines.iter().copied().eq(lines[0]..=200_000) && lines.len() as u64 > LIMIT / 9);
    let printed: usize = (1..lines[0])
        .map(|number| number.to_string().len() + 2)
        .sum();
    assert_eq!(kept["truncated"]["dropped_bytes"], printed);
    let cursor = first.text("cursor");
    for read in [
        &["log", "t"][..],
        &["log", "t", "--grep", "first"],
        &["peek", "t", "--since", cursor],
    ] {
        assert!(
            s.pm(read)["truncated"]["dropped_bytes"].is_u64(),
            "{read:?}"
        );
    }
    s.run("echo last").done(0, "last");
    let since = s.pm(&["log", "t", "--since", flood.text("cursor")]);
    assert!(since.output().contains("last") && since["truncated"].is_null());
}

#[test]
fn a_call_that_sleeps_through_its_marks_being_dropped_still_has_its_result() {
    let mut s = Sandbox::new();
    s.set("PAIRMUX_JOURNAL_LIMIT", "128K");
    s.pm(&["new", "--name", "t"]).expect("created");
    let (gate, later) = (s.gate(), s.gate());
    let command = format!("({later}; {FLOOD}) & {gate}; sh -c 'exit 4'");
    let mut job = s.start(&["run", "t", &command]);
    s.until_status("t", "running");
    s.until_screen("t", "[1]");
    let pid = Pid::from_raw(job.child().id() as i32);
    kill(pid, Signal::SIGSTOP).unwrap();
    gate.open();
    s.until_status("t", "idle");
    later.open();
    s.until_screen("t", "200000");
    kill(pid, Signal::SIGCONT).unwrap();
    let reply = job.reply().expect("done");
    assert_eq!(reply["exit_code"], 4);
    assert!(reply["truncated"]["dropped_bytes"].is_u64());
}

#[test]
fn the_setting_applies_to_new_terminals_and_lasts_through_a_restart() {
    let s = Sandbox::new();
    s.write(
        "home/.config/pairmux/config.toml",
        "journal_limit = '128K'\n",
    );
    s.pm(&["new", "--name", "t"]).expect("created");
    s.pm(&["new", "--name", "whole", "--journal-limit", "0"])
        .expect("created");
    s.write(
        "home/.config/pairmux/config.toml",
        "journal_limit = 'plenty'\n",
    );
    assert!(s.pm(&["new"]).expect("created").mentions("journal_limit"));
    s.pm(&["restart", "t"]).expect("restarted");
    for name in ["t", "whole"] {
        s.pm(&["run", name, FLOOD]).expect("done");
    }
    until("the space to be freed", || disk_use(&s, "t") < 2 * LIMIT);
    assert!(
        s.pm(&["log", "whole", "--cmd", "1"])
            .output()
            .starts_with("1\n2\n")
    );
}
