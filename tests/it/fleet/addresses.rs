//! Every form of address, in every command where it makes sense.

use std::fs::{self, File};

use super::{Stream, each, panes, text};
use crate::support::{Job, Sandbox, until};

/// The ways to name the terminal `t`, which is the first pane of its server.
const FORMS: [&str; 4] = ["t", "%0", "@0", "pairmux:t"];
/// The same for the foreign pane of `Sandbox::with_pane`.
const FOREIGN_FORMS: [&str; 3] = ["%0", "@0", "s:w"];

/// Runs a command, reads it back, answers a question and waits, all through `address`.
#[track_caller]
fn converse(sandbox: &Sandbox, address: &str, round: usize) {
    let word = format!("round-{round}");
    sandbox
        .pm(&["run", address, &format!("echo {word}")])
        .done(0, &word);
    let peeked = sandbox.pm(&["peek", address]).expect("idle");
    assert!(peeked.output().contains(&word), "{peeked}");
    sandbox
        .pm(&["run", address, "read -p 'Name? ' x; echo \"got $x\""])
        .expect("awaiting-input");
    sandbox.pm(&["wait", address]).expect("awaiting-input");
    let pattern = format!("got {word}");
    let waiting = sandbox.start(&["wait", address, "--pattern", "^tick"]);
    let sent = sandbox.pm(&["send", address, "--text", &word, "--enter", "--wait"]);
    assert!(sent.output().contains(&pattern), "{sent}");
    tick_until_it_ends(sandbox, address, waiting);
}

/// A wait sees only what is printed after it has begun, so this prints until it has.
fn tick_until_it_ends(sandbox: &Sandbox, address: &str, mut waiting: Job) {
    until("the pattern to be found", || {
        sandbox.pm(&["run", address, "echo tick"]).done(0, "tick");
        !waiting.is_running()
    });
    waiting.reply().expect("pattern-found");
}

#[test]
fn a_terminal_is_driven_through_any_form_of_address() {
    let sandbox = Sandbox::with_shell("bash");
    for (round, address) in FORMS.into_iter().enumerate() {
        converse(&sandbox, address, round);
        let log = sandbox.pm(&["log", address]).expect("ok");
        assert_eq!(log["terminal"], "t");
        assert!(log.output().contains(&format!("got round-{round}")));
        sandbox.mux(&["run", address, "echo mux"]).done(0, "mux");
        assert_eq!(sandbox.mux(&["capture", address]).status(), "ok");
    }
    assert_eq!(
        sandbox.pm(&["kill", "%0"]).expect("killed")["terminal"],
        "t"
    );
    sandbox.pm(&["peek", "t"]).expect("dead");
}

#[test]
fn a_foreign_pane_is_driven_through_any_form_of_address_but_has_no_log() {
    let sandbox = Sandbox::with_pane("bash");
    for (round, address) in FOREIGN_FORMS.into_iter().enumerate() {
        converse(&sandbox, address, round);
        let refusal = sandbox.pm(&["log", address]).fails("E_BAD_ARGS");
        assert!(refusal.mentions("mux adopt"), "{refusal}");
    }
    sandbox.mux(&["split", "%0"]);
    sandbox.pm(&["kill", "%0"]).expect("killed");
    let listing = sandbox.mux(&["ls"]);
    let left = panes(&listing).into_iter().map(|pane| text(&pane["id"]));
    assert_eq!(Vec::from_iter(left), ["%1"]);
}

#[test]
fn a_path_leads_mux_commands_into_a_lower_layer() {
    let sandbox = Sandbox::with_terminals(&["w", "w/tests"]);
    for address in ["w/tests", "w/%0", "w/@0"] {
        let command = format!("echo 'through {address}'");
        let printed = format!("through {address}");
        sandbox.mux(&["run", address, &command]).done(0, &printed);
        let captured = sandbox.mux(&["capture", address]).expect("ok");
        assert!(captured.output().contains(&printed), "{captured}");
        assert_eq!(sandbox.pm(&["peek", address])["terminal"], "w/tests");
    }
    assert!(!sandbox.mux(&["capture", "w"]).output().contains("through"));
}

#[test]
fn events_selects_one_pane_by_any_form_of_address() {
    let selected = |sandbox: &Sandbox, address| {
        let stream = Stream::open(sandbox, &["--terminal", address]);
        each(&stream.snapshot["terminals"], "path").join(" ")
    };
    let sandbox = Sandbox::with_terminals(&["t", "w", "w/tests"]);
    for address in FORMS {
        assert_eq!(selected(&sandbox, address), "t", "{address}");
    }
    for address in ["w/tests", "w/%0"] {
        assert_eq!(selected(&sandbox, address), "w/tests", "{address}");
    }
    let sandbox = Sandbox::with_pane("bash");
    for address in FOREIGN_FORMS {
        assert_eq!(selected(&sandbox, address), "%0", "{address}");
    }
}

#[test]
fn mux_send_types_nothing_while_another_caller_holds_the_keyboard() {
    let sandbox = Sandbox::with_pane("bash");
    sandbox.pm(&["new", "--name", "t"]).expect("created");
    let journal = sandbox.journal("t");
    let locks = journal.with_file_name(".locks");
    fs::create_dir_all(&locks).unwrap();
    for (address, lock) in [
        ("t", journal.join("send.lock")),
        ("%0", locks.join("%0.send.lock")),
    ] {
        let keyboard = File::create(lock).unwrap();
        keyboard.lock().unwrap();
        sandbox
            .mux(&["send", address, "--text", "refused"])
            .fails("E_BUSY");
        keyboard.unlock().unwrap();
        sandbox
            .mux(&["send", address, "--text", "typed"])
            .expect("sent");
        until("the text to show", || {
            sandbox.mux(&["capture", address]).output() == "$ typed"
        });
    }
}
