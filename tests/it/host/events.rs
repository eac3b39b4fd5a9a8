//! `events` over several machines.

use std::fs;

use serde_json::{Value, json};

use super::pair;
use super::several::{column, three};
use crate::fleet::Stream;

/// The next event that has `member`.
fn next_with(stream: &Stream, member: &str) -> Value {
    std::iter::repeat_with(|| stream.next())
        .find(|event| event.get(member).is_some())
        .unwrap()
}

#[test]
fn a_stream_loses_and_repeats_nothing_while_a_host_is_away() {
    let (near, far) = three();
    let stream = Stream::open(&near, &["--all-hosts"]);
    assert_eq!(stream.snapshot["terminals"][0]["path"], "t");
    assert_eq!(next_with(&stream, "host")["host"], "gone");
    let ends = |path: &str, code: i32| {
        let event = next_with(&stream, "exit_code");
        assert_eq!(
            (&event["path"], &event["exit_code"]),
            (&json!(path), &json!(code))
        );
        event
    };
    near.pm(&["wait", "t@far", "--idle", "1"]).expect("idle");
    far.s.run("(exit 1)");
    assert_eq!(ends("t@far", 1)["terminal"]["host"], "far");
    far.unplug();
    assert_eq!(next_with(&stream, "host")["type"], "unreachable");
    far.s.run("(exit 2)");
    near.run("(exit 3)");
    let before = ends("t", 3);
    far.plug_in();
    ends("t@far", 2);

    let since = before["cursor"].as_str().unwrap();
    let again = near.pm(&["events", "--all-hosts", "--wait", "--since", since]);
    assert_eq!(again["unreachable"], json!(["gone"]));
    let events = again["events"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(events.filter_map(|event| event["exit_code"].as_i64())),
        [2]
    );
}

#[test]
fn work_is_complete_only_when_it_is_on_every_machine() {
    let (near, far) = pair();
    near.pm(&["new", "--name", "t"]).expect("created");
    let (here, there) = (near.hold("true"), far.s.hold("true"));
    let completed = |timeout| {
        near.pm(&[
            "events",
            "--all-hosts",
            "--wait",
            "--on",
            "completed",
            "--assume-busy",
            "--timeout",
            timeout,
        ])
    };
    here.open();
    near.until_status("t", "idle");
    completed("0").expect("timeout");
    there.open();
    let matched = completed("60s").expect("matched");
    assert_eq!(
        column(&matched["events"][0]["matches"], "path"),
        json!(["t", "t@far"])
    );
}

#[test]
fn callbacks_run_here() {
    let (near, far) = pair();
    let callback = "echo $PAIRMUX_EVENT_PATH >called";
    near.pm(&[
        "events",
        "--terminal",
        "t*@far",
        "--wait",
        "--on",
        "idle",
        "--exec",
        callback,
    ])
    .expect("matched");
    assert_eq!(
        fs::read_to_string(near.cwd.join("called")).unwrap(),
        "t@far\n"
    );
    assert!(!far.s.cwd.join("called").exists());
    near.pm(&["events", "--terminal", "absent@far", "--wait"])
        .fails("E_NO_TERMINAL");
    far.unplug();
    near.pm(&["events", "--host", "far", "--wait", "--timeout", "1s"])
        .fails("E_UNREACHABLE");
}
