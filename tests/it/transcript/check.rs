//! `transcript check` from the command line. The rules themselves have unit tests.

use super::*;

/// The window after the run in the second pane. No later step rests on it.
const WINDOW: &str = "/steps/4/tmux/sessions/0/windows/0";

fn edited(edits: &[(&str, Value)]) -> Value {
    let mut transcript = example();
    for (place, value) in edits {
        let place = place.replace("WINDOW", WINDOW);
        let (parent, member) = place.rsplit_once('/').unwrap();
        transcript.pointer_mut(parent).unwrap()[member] = value.clone();
    }
    transcript
}

/// Each fault as its check, its place and its message.
#[track_caller]
fn faults(edits: &[(&str, Value)]) -> String {
    let reply = on(&Sandbox::new(), &edited(edits), "check", &[]);
    let lines = reply["faults"].as_array().unwrap().iter().map(|fault| {
        let [check, at, message] = ["check", "at", "message"].map(|m| fault[m].as_str().unwrap());
        format!("{check} {}: {message}", at.replace(WINDOW, "WINDOW"))
    });
    let lines = Vec::from_iter(lines).join("\n");
    match lines.is_empty() {
        true => reply.expect("ok"),
        false => reply.fails("E_INVALID"),
    };
    lines
}

/// The example's two panes in tmux's JSON form, the second under this id.
fn json_layout(second: &str) -> Value {
    let pane = |id, x, w| json!({"t": "p", "w": w, "h": 32, "x": x, "y": 0, "I": id});
    let panes = [pane("%0", 0, 60), pane(second, 61, 59)];
    let root = json!({"t": "h", "w": 120, "h": 32, "x": 0, "y": 0, "c": panes});
    json!({"V": 2, "L": root}).to_string().into()
}

#[test]
fn a_reply_lists_each_fault_and_a_layout_may_be_json() {
    assert_eq!(faults(&[]), "");
    let layout = |second| faults(&[("WINDOW/layout", json_layout(second))]);
    assert_eq!(layout("%1"), "");
    insta::assert_snapshot!(layout("%7"), @"layout WINDOW/layout: it names %0, %7, but @0 has %0, %1");
}

#[test]
fn a_rerun_finds_what_is_consistent_but_untrue() {
    let s = machine();
    let untrue = edited(&[
        ("/tmuxVersion", json!("3.8")),
        ("WINDOW/layout", json_layout("%1")),
        ("WINDOW/panes/1/cwd", json!("/elsewhere")),
        (
            "/steps/4/structuredContent/output",
            json!("14 kinds in /sandbox/project"),
        ),
    ]);
    on(&s, &untrue, "check", &[]).expect("ok");
    let reply = on_file(&s, "check", &["--rerun"]).fails("E_INVALID");
    insta::assert_snapshot!(reply["error"]["message"].as_str().unwrap(), @r#"
    t.json differs from a fresh recording: 2 faults
      /steps/4/structuredContent/output: was "14 kinds in /sandbox/project", is now "4 kinds in /sandbox/project"
      /steps/4/tmux/sessions/0/windows/0/panes/1/cwd: was "/elsewhere", is now "/sandbox/project"
    "#);
}

#[test]
fn a_malformed_transcript_is_refused_at_its_place() {
    let s = Sandbox::new();
    let line_of = |text| EXAMPLE[..EXAMPLE.find(text).unwrap()].split('\n').count();
    for (text, fault) in [
        (String::new(), "t.json:1:1: EOF".to_owned()),
        (
            EXAMPLE[..EXAMPLE.find("\"steps").unwrap()].into(),
            format!("t.json:{}:", line_of("\"steps")),
        ),
        (
            EXAMPLE.replacen("\"isError\": false", "\"isError\": 0", 1),
            format!("t.json:{}:", line_of("\"isError")),
        ),
        (
            EXAMPLE.replacen("\"isError\"", "\"isEror\"", 1),
            "missing field `isError`".into(),
        ),
        (
            EXAMPLE.replacen("transcript.v1", "transcript.v2", 1),
            "/schema is \"pairmux.transcript.v2\"".into(),
        ),
        (SCENARIO.into(), "/schema is missing".into()),
        ("[".repeat(100_000), "t.json:1:".into()),
    ] {
        s.write("cwd/t.json", text);
        for verb in ["check", "replay"] {
            refused(on_file(&s, verb, &[]), "E_INVALID", &fault);
        }
    }
    s.write(
        "cwd/t.json",
        format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n")),
    );
    on_file(&s, "check", &[]).expect("ok");
    assert_eq!(on_file(&s, "check", &["--server", "x"]).exit_status, 2);
}
