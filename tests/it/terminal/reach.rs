//! What cannot be reached is not dead, and a name does not lead to the next terminal that has it.

use std::fs;

use nix::sys::signal::Signal;

use super::signal;
use crate::support::{Sandbox, until};

/// Ends a server that its socket may no longer lead to.
struct Server(i64);

impl Server {
    fn of(s: &Sandbox) -> Self {
        Self(s.tmux(&["display", "-p", "#{pid}"]).trim().parse().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        for each in [Signal::SIGCONT, Signal::SIGTERM] {
            let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.0 as i32), each);
        }
    }
}

fn delete_sockets(s: &Sandbox) {
    for folder in fs::read_dir(s.root.join("t")).unwrap() {
        fs::remove_dir_all(folder.unwrap().path()).unwrap();
    }
}

#[test]
fn deleted_sockets_come_back() {
    let s = Sandbox::with_shell("bash");
    let _server = Server::of(&s);
    let gate = s.hold("echo through");
    delete_sockets(&s);
    s.pm(&["new", "--name", "t"]).fails("E_EXISTS");
    delete_sockets(&s);
    s.pm(&["wait", "t", "--done", "--timeout", "0"])
        .expect("timeout");
    gate.open();
    s.pm(&["wait", "t", "--done"]).done(0, "through");
    delete_sockets(&s);
    s.until_screen("t", "through");
    s.pm(&["new", "--name", "other"]).expect("created");
    delete_sockets(&s);
    s.pm(&["kill", "t"]).expect("killed");
    s.pm(&["peek", "t"]).expect("dead");
}

#[test]
fn a_terminal_whose_socket_another_server_has_taken_is_unreachable() {
    let s = Sandbox::with_shell("bash");
    let _server = Server::of(&s);
    s.pm(&["new", "--name", "keeps-the-server"])
        .expect("created");
    delete_sockets(&s);
    s.tmux(&["new-session", "-d", "echo a stranger; cat > got"]);
    s.pm(&["peek", "t", "--screen"]).fails("E_UNREACHABLE");
    s.pm(&["send", "t", "--text", "x", "--enter"])
        .fails("E_UNREACHABLE");
    s.pm(&["new", "--name", "t"]).fails("E_UNREACHABLE");
    s.pm(&["prune", "t"]).fails("E_BUSY");
    s.pm(&["kill", "t"]).expect("killed");
    s.pm(&["peek", "t"]).expect("dead");
    assert!(s.pm(&["peek", "%0"]).output().ends_with("a stranger"));
}

#[test]
fn a_stopped_server_holds_no_call_for_ever() {
    let s = Sandbox::with_shell("dash");
    let server = Server::of(&s);
    signal(server.0, Signal::SIGSTOP);
    s.pm(&["run", "t", "touch ran", "--timeout", "0"])
        .fails("E_BUSY");
    s.pm(&["run", "t", "touch ran", "--timeout", "0"])
        .fails("E_UNREACHABLE");
    s.pm(&["new", "--timeout", "0"]).fails("E_UNREACHABLE");
    signal(server.0, Signal::SIGCONT);
    s.run("test -e ran").done(1, "");
}

#[test]
fn a_command_held_up_by_ctrl_s_runs_only_if_the_reply_says_so() {
    for shell in ["bash", "zsh", "dash"] {
        let s = Sandbox::with_shell(shell);
        s.human("\x13");
        let held = s.pm(&["run", "t", "touch ran", "--timeout", "0"]);
        s.human("\x11");
        s.until_status("t", "idle");
        s.run("test -e ran").done((held["ok"] == false).into(), "");
    }
}

#[test]
fn a_paused_call_never_reports_the_next_terminal_of_its_name() {
    let s = Sandbox::with_shell("bash");
    let gate = s.hold("echo old; (exit 3)");
    let mut waiter = s.arm(&["t", "--done"]);
    let pid = waiter.child().id().into();
    signal(pid, Signal::SIGSTOP);
    gate.open();
    s.until_status("t", "idle");
    s.pm(&["kill", "t"]).expect("killed");
    s.pm(&["run", "t", "echo new", "--create"]).done(0, "new");
    signal(pid, Signal::SIGCONT);
    waiter.reply().done(3, "old");
    s.pm(&["wait", "t", "--cmd", "1"]).done(0, "new");
}

#[test]
fn a_shortened_index_repeats_no_id() {
    let s = Sandbox::with_shell("bash");
    s.run("echo one").done(0, "one");
    fs::write(s.journal("t").join("index.jsonl"), "").unwrap();
    assert_eq!(s.run("echo two; (exit 2)").done(2, "two")["cmd_id"], 2);
}

#[test]
fn a_log_that_is_emptied_or_deleted_goes_on_and_admits_the_loss() {
    let harms: [fn(std::path::PathBuf) -> std::io::Result<()>; 2] =
        [|log| fs::write(log, ""), fs::remove_file];
    for harm in harms {
        let s = Sandbox::with_shell("bash");
        s.run("echo first").done(0, "first");
        let gate = s.hold("seq 3");
        harm(s.journal("t").join("raw.log")).unwrap();
        gate.open();
        until("the recorder", || {
            fs::metadata(s.journal("t").join("raw.log")).is_ok_and(|log| log.len() > 0)
        });
        assert!(
            s.pm(&["wait", "t", "--done"])
                .done(0, "1\n2\n3")
                .mentions("cut short")
        );
        assert!(!s.run("echo next").done(0, "next").mentions("cut short"));
        s.pm(&["log", "t", "--cmd", "1"]).fails("E_STALE");
        assert!(s.pm(&["log", "t"]).mentions("cut short"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn random_calls_keys_and_faults_break_no_rule() {
    let model = concat!(env!("CARGO_MANIFEST_DIR"), "/bench/model.py");
    let mut command = std::process::Command::new(crate::support::python());
    let output = command
        .args(["-B", model, &crate::support::binary(), "600", "0", "150"])
        .output()
        .unwrap();
    let printed = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&printed)
    );
}
