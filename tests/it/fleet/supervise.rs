//! `supervise`, with a stand-in that draws a message box and records what is submitted.

use std::fs;

use serde_json::json;

use super::each;
use crate::support::{Sandbox, until};

/// It shows that it is at work for as long as there is a file called `busy`.
const AGENT: &str = r#"
import json
tty.setraw(0)
draft, pending, shown = "", b"", None
print("\x1b[?2004h", end="")
while True:
    box = "[Pasted text #1 +9 lines]" if draft else ""
    footer = "esc to interrupt" if os.path.exists("busy") else "? for shortcuts"
    rule = "─" * os.get_terminal_size().columns
    screen = f"\x1b[H\x1b[2J\r\n{rule}\r\n❯\u00a0{box}\r\n{rule}\r\n  {footer}"
    if screen != shown:
        print(shown := screen, end="")
    if select.select([0], [], [], 0.05)[0]:
        pending += os.read(0, 65536)
    if pending.endswith(b"\x1b[201~"):
        draft, pending = pending[6:-6].decode(), b""
    elif pending == b"\r":
        with open("submitted", "a") as log:
            log.write(json.dumps(draft) + "\n")
        draft, pending = "", b""
"#;

fn with_supervisor() -> Sandbox {
    let sandbox = Sandbox::with_terminals(&["t", "u"]);
    sandbox.pm(&[
        "new",
        "--name",
        "lead",
        "--cmd",
        &format!("exec {}", sandbox.python(AGENT)),
    ]);
    sandbox.until_screen("lead", "for shortcuts");
    sandbox
}

fn submitted(sandbox: &Sandbox) -> Vec<String> {
    let log = fs::read_to_string(sandbox.cwd.join("submitted")).unwrap_or_default();
    log.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

#[test]
fn each_worker_is_handed_over_once_for_each_time_that_it_needs_attention() {
    let sandbox = with_supervisor();
    let gate = sandbox.hold("echo built");
    sandbox
        .pm(&["run", "u", "read -p 'First? ' a; read -p 'Second? ' b"])
        .expect("awaiting-input");
    let job = sandbox.start(&[
        "supervise",
        "--supervisor",
        "lead",
        "--worker",
        "t",
        "u",
        "--goal",
        "ship it",
        "--continuous",
        "--max-handoffs",
        "3",
    ]);
    until("the first handoff", || submitted(&sandbox).len() == 1);
    gate.open();
    until("the second", || submitted(&sandbox).len() == 2);
    sandbox.pm(&["send", "u", "--text", "yes", "--enter"]);
    let reply = job.reply().expect("told");
    assert_eq!(each(&reply["handoffs"], "worker"), ["u", "t", "u"]);
    let messages = submitted(&sandbox);
    assert!(
        messages
            .iter()
            .all(|message| message.contains("Goal: ship it"))
    );
    assert!(
        messages[1].contains("\n> built\n") && messages[2].contains("question:\n> Second?"),
        "{messages:?}"
    );
}

#[test]
fn a_timeout_keeps_the_record_and_names_who_still_waits() {
    let sandbox = with_supervisor();
    sandbox.run("read -p 'Go? ' x").expect("awaiting-input");
    let call = [
        "supervise",
        "--supervisor",
        "lead",
        "--session",
        "pairmux",
        "--continuous",
        "--timeout",
        "1s",
    ];
    let reply = sandbox.pm(&call).expect("timeout");
    assert_eq!(
        (
            each(&reply["handoffs"], "worker"),
            submitted(&sandbox).len()
        ),
        (vec!["t"], 1)
    );
    sandbox.write("cwd/busy", "");
    sandbox.until_screen("lead", "esc to interrupt");
    let reply = sandbox.pm(&call).expect("timeout");
    assert_eq!(
        (&reply["handoffs"], &reply["pending"]),
        (&json!([]), &json!(["t"]))
    );
    let job = sandbox.start(&["supervise", "--supervisor", "lead"]);
    fs::remove_file(sandbox.cwd.join("busy")).unwrap();
    assert_eq!(
        each(&job.reply().expect("told")["handoffs"], "worker"),
        ["t"]
    );
}

#[test]
fn a_shell_as_supervisor_receives_nothing() {
    let sandbox = Sandbox::with_pane("bash");
    for name in ["t", "shell"] {
        sandbox.pm(&["new", "--name", name]);
    }
    sandbox
        .run("echo 'touch ran'; read x")
        .expect("awaiting-input");
    for supervisor in ["shell", "%0"] {
        let reply = sandbox
            .pm(&["supervise", "--supervisor", supervisor, "--worker", "t"])
            .fails("E_UNSAFE");
        assert_eq!(
            (&reply["handoffs"], &reply["pending"]),
            (&json!([]), &json!(["t"]))
        );
        assert_eq!(sandbox.mux(&["capture", supervisor]).output(), "$");
    }
    assert!(!sandbox.cwd.join("ran").exists());
}

#[test]
fn a_missing_party_or_a_worker_that_supervises_itself_is_refused() {
    let sandbox = Sandbox::with_shell("bash");
    let call = |supervisor, worker| {
        sandbox.pm(&["supervise", "--supervisor", supervisor, "--worker", worker])
    };
    for (supervisor, worker) in [("absent", "t"), ("%9", "t"), ("t", "absent"), ("t", "%9")] {
        call(supervisor, worker).fails("E_NO_TERMINAL");
    }
    for (supervisor, worker) in [("t", "t"), ("t", "%0"), ("%0", "t")] {
        call(supervisor, worker).fails("E_BAD_ARGS");
    }
}

#[test]
fn the_supervisor_and_the_workers_may_have_any_form_of_address() {
    let sandbox = with_supervisor();
    sandbox.run("read -p 'Go? ' x").expect("awaiting-input");
    for (supervisor, worker) in [("%2", "@0"), ("@2", "pairmux:t"), ("pairmux:lead", "%0")] {
        let reply = sandbox
            .pm(&["supervise", "--supervisor", supervisor, "--worker", worker])
            .expect("told");
        assert_eq!(reply["terminal"], "lead");
        assert_eq!(each(&reply["handoffs"], "worker"), ["t"]);
    }
}
