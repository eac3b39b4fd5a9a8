//! `events --since`: what happened while nobody was listening.

use std::fs;

use serde_json::Value;

use super::{Stream, text};
use crate::support::{Reply, Sandbox, until};

impl Sandbox {
    /// One reply of `events` that does not wait.
    fn poll(&self, arguments: &[&str]) -> Reply {
        self.pm(&[&["events", "--wait", "--timeout", "0"], arguments].concat())
    }

    fn present_cursor(&self) -> String {
        self.poll(&[]).text("cursor").into()
    }

    fn events_since(&self, cursor: &str, arguments: &[&str]) -> Vec<Value> {
        let reply = self.poll(&[&["--since", cursor], arguments].concat());
        reply["events"].as_array().unwrap().clone()
    }
}

/// What lasts of an event, in a few words.
fn news(event: &Value) -> Option<String> {
    let (path, row) = (text(&event["path"]), &event["terminal"]);
    let news = match text(&event["type"]) {
        "changed" if event["cmd_id"].is_u64() => {
            format!("#{} = {}", event["cmd_id"], event["exit_code"])
        }
        "changed" if event["notes"].is_array() => format!("note {}", text(&event["notes"][0])),
        "changed" if event["turn"].is_object() => format!("turn {}", text(&event["turn"]["reply"])),
        "changed" if event["from"] == "dead" => "restarted".into(),
        "changed" if row["status"] == "dead" && event["from"].is_string() => {
            text(&row["ended"]).into()
        }
        "changed" => return None,
        kind => kind.into(),
    };
    Some(format!("{path} {news}"))
}

fn all_news(events: &[Value]) -> Vec<String> {
    events.iter().filter_map(news).collect()
}

#[test]
fn each_cursor_gives_exactly_the_events_after_it() {
    let s = Sandbox::with_shell("bash");
    s.run("echo before");
    let cursor = s.present_cursor();
    s.run("pairmux report inside; false");
    // Nobody waits for this one, so its end is not in the index when the note is.
    s.hold("sh -c 'exit 3'").open();
    s.until_status("t", "idle");
    s.pm(&["note", "t", "after"]);
    s.hold("true");
    s.pm(&["new", "--name", "p", "--cmd", "exit 2"]);
    s.lose_server();
    s.pm(&["restore"]).expect("restored");
    s.run("true");
    s.pm(&["kill", "t"]);
    let events = s.events_since(&cursor, &[]);
    let expected = [
        "p added",
        "p exited",
        "t note inside",
        "t #2 = 1",
        "t #3 = 3",
        "t note after",
        "t #4 = -1",
        "t lost",
        "t restarted",
        "t #5 = 0",
        "t killed",
    ];
    assert_eq!(all_news(&events), expected);
    for (number, event) in events.iter().enumerate() {
        let rest = s.events_since(text(&event["cursor"]), &[]);
        assert_eq!(
            all_news(&rest),
            all_news(&events[number + 1..]),
            "after {event}"
        );
        assert_eq!(rest.len(), events.len() - number - 1, "after {event}");
    }
    let first = s.poll(&["--since", &cursor, "--max", "1"]);
    assert_eq!(
        s.events_since(first.text("cursor"), &[]).len(),
        events.len() - 1
    );
    s.pm(&["--socket", "other", "events", "--wait", "--since", &cursor])
        .fails("E_STALE");
}

#[test]
fn a_stream_that_is_cut_off_again_and_again_has_each_result_once() {
    let s = Sandbox::with_shell("bash");
    let (mut cursor, mut seen) = (s.present_cursor(), Vec::new());
    std::thread::scope(|scope| {
        scope.spawn(|| (1..=40).for_each(|code| drop(s.run(&format!("(exit {code})")))));
        while seen.len() < 40 {
            let stream = Stream::start(&s, &["--since", &cursor]);
            for event in std::iter::repeat_with(|| stream.next()).take(3) {
                seen.extend(news(&event));
                cursor = text(&event["cursor"]).into();
                if seen.len() == 40 {
                    break;
                }
            }
        }
    });
    assert_eq!(
        seen,
        Vec::from_iter((1..=40).map(|id| format!("t #{id} = {id}")))
    );
}

#[test]
fn what_is_gone_is_a_gap_and_what_was_set_aside_is_not() {
    let s = Sandbox::with_terminals(&["pruned", "quiet", "reused", "t"]);
    s.pm(&["kill", "quiet"]);
    let cursor = s.present_cursor();
    s.pm(&["run", "brief", "true", "--create"]);
    for name in ["brief", "pruned", "reused"] {
        s.pm(&["note", name, "hello"]);
        s.pm(&["kill", name]);
    }
    for name in ["brief", "pruned", "quiet"] {
        s.pm(&["prune", name]).expect("pruned");
    }
    s.pm(&["new", "--name", "reused"]);
    fs::write(s.journal("t").join("index.jsonl"), "").unwrap();
    s.pm(&[
        "note",
        "t",
        "a note that takes up more room than all that the index had before",
    ]);
    let events = s.events_since(&cursor, &[]);
    let expected = [
        "brief gap",
        "pruned gap",
        "pruned removed",
        "quiet removed",
        "reused note hello",
        "reused killed",
        "reused removed",
        "reused added",
        "t gap",
        "t note a note that takes up more room than all that the index had before",
    ];
    assert_eq!(all_news(&events), expected);
    assert!(
        s.events_since(text(&events.last().unwrap()["cursor"]), &[])
            .is_empty()
    );
    let named = s.events_since(&cursor, &["--terminal", "pruned"]);
    assert_eq!(all_news(&named), ["pruned gap", "pruned removed"]);
}

#[test]
fn a_layer_that_came_and_went_unseen_is_told_once() {
    let s = Sandbox::with_terminals(&["a"]);
    let cursor = s.present_cursor();
    s.pm(&["run", "a/b", "false", "--create"]);
    s.pm(&["kill", "a/b"]);
    until("the layer to stop", || {
        s.pm(&["ls"])["terminals"][0]["child_socket"].is_null()
    });
    let events = s.events_since(&cursor, &["--tree"]);
    assert_eq!(
        all_news(&events),
        ["a/b added", "a/b #1 = 1", "a/b killed", "a/b removed"]
    );
    assert!(
        s.events_since(text(&events.last().unwrap()["cursor"]), &["--tree"])
            .is_empty()
    );
}

#[test]
fn turns_and_questions_between_two_calls_match_a_condition_once() {
    let s = crate::restore::agents::sandbox();
    s.pm(&["new", "--name", "t"]);
    s.pm(&["new", "--name", "a", "--agent", "claude"])
        .expect("awaiting-input");
    let cursor = s.present_cursor();
    assert!(s.events_since(&cursor, &["--on", "attention"]).is_empty());
    for message in ["one", "two"] {
        s.pm(&["tell", "a", message, "--wait"]).expect("replied");
    }
    assert_eq!(
        all_news(&s.events_since(&cursor, &[])),
        ["a turn re: one", "a turn re: two"]
    );
    s.run("echo needle; read -p 'Name? ' x")
        .expect("awaiting-input");
    for (flags, paths) in [
        (["--on", "attention"], &["a", "t"][..]),
        (["--pattern", "needle"], &["t"]),
    ] {
        let reply = s
            .poll(&[&["--since", &cursor], &flags[..]].concat())
            .expect("matched");
        assert_eq!(super::each(&reply["events"][0]["matches"], "path"), paths);
        assert!(s.events_since(reply.text("cursor"), &flags).is_empty());
    }
}
