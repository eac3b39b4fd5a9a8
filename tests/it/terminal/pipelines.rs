//! Steps side by side: starting them, streaming their output, and joining their results.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::{Job, Reply, Sandbox};

fn detach(s: &Sandbox, name: &str, command: &str) {
    s.pm(&["run", name, command, "--create", "--detach"])
        .expect("running");
}

/// Each result's terminal, status, exit code and output.
fn results(reply: &Reply) -> Value {
    let row = |r: &Value| json!([r["terminal"], r["status"], r["exit_code"], r["output"]]);
    let all = reply["results"].as_array().unwrap();
    all.iter().map(row).collect()
}

/// The lines that a call prints, as they come.
fn lines(job: &mut Job) -> impl Iterator<Item = String> + use<> {
    let stdout = BufReader::new(job.child().stdout.take().unwrap());
    stdout.lines().map(Result::unwrap)
}

#[test]
fn a_detached_command_leaves_its_result_however_quick_it_is() {
    let s = Sandbox::with_shell("bash");
    let started = s.pm(&["run", "t", "seq 30; (exit 4)", "--detach", "--check"]);
    assert_eq!(started.expect("running").exit_status, 0);
    s.until_status("t", "idle");
    s.pm(&["wait", "t", "--done", "--tail", "2"])
        .done(4, "29\n30");
    s.pm(&["wait", "t", "--cmd", "last", "--head", "1", "--tail", "1"])
        .done(4, "1\n…\n30");
    s.pm(&["run", "t", "true", "--detach", "--until", "x"])
        .fails("E_BAD_ARGS");
}

#[test]
fn all_waits_for_each_and_exits_as_the_first_to_fail() {
    let s = Sandbox::new();
    let (first, second) = (s.gate(), s.gate());
    detach(&s, "a", &format!("{second}; echo A; (exit 3)"));
    detach(&s, "b", &format!("{first}; echo B; (exit 5)"));
    detach(&s, "c", "echo C");
    first.open();
    s.until_status("b", "idle");
    let mut waiter = s.arm(&["a,b,c", "--all", "--done", "--check"]);
    assert!(waiter.is_running());
    second.open();
    let expected = json!([
        ["a", "done", 3, "A"],
        ["b", "done", 5, "B"],
        ["c", "done", 0, "C"]
    ]);
    // Without a condition, it is about each terminal's last command, and can be asked again.
    for reply in [waiter.reply(), s.pm(&["wait", "a,b,c", "--all", "--check"])] {
        assert_eq!(results(&reply), expected);
        assert_eq!(reply.done(5, "").exit_status, 5);
    }
    insta::assert_snapshot!(s.text(&["wait", "c,a", "--all"]), @r"
    done  terminal=a  exit=3

    done  terminal=c  exit=0  duration=0ms
    C

    done  terminal=a  exit=3  duration=0ms
    A
    ");
}

#[test]
fn a_wait_for_all_that_stops_early_says_who_is_left() {
    let s = Sandbox::new();
    detach(&s, "slow", &s.gate().to_string());
    detach(&s, "good", "true");
    s.until_status("good", "idle");
    let late = s.pm(&["wait", "slow,good", "--all", "--timeout", "0", "--check"]);
    let expected = json!([["slow", "timeout", null, null], ["good", "done", 0, null]]);
    assert_eq!((results(&late), late.exit_status), (expected, 124));
    assert!(late.expect("timeout").mentions("pairmux wait slow --all"));
    detach(&s, "bad", "exit 9");
    let failed = s.pm(&["wait", "slow,bad", "--all", "--fail-fast", "--check"]);
    assert_eq!(failed["results"][0]["status"], "running");
    assert_eq!(failed["results"][1]["status"], "dead");
    assert_eq!(failed.exit_status, 9);
}

#[test]
fn a_cancelled_wait_for_all_loses_no_result() {
    let s = Sandbox::new();
    detach(&s, "slow", &s.gate().to_string());
    detach(&s, "quick", "echo kept");
    s.until_status("quick", "idle");
    drop(s.arm(&["quick,slow", "--all", "--done"]));
    s.pm(&["wait", "quick", "--done"]).done(0, "kept");
}

#[test]
fn prompt_ends_a_wait_at_a_question_and_not_at_an_idle_shell() {
    let s = Sandbox::with_shell("bash");
    s.pm(&["wait", "t", "--prompt", "--timeout", "0"])
        .expect("timeout");
    let gate = s.hold("read -p 'Go on? ' answer; echo $answer");
    let waiter = s.arm(&["t", "--done", "--prompt"]);
    gate.open();
    assert_eq!(waiter.reply().expect("awaiting-input").output(), "Go on?");
    s.pm(&["send", "t", "--text", "yes", "--enter"]);
    s.pm(&["wait", "t", "--done", "--prompt"])
        .done(0, "Go on? yes\nyes");
}

#[test]
fn a_stream_prints_each_line_once_as_it_comes_and_then_the_result() {
    let s = Sandbox::with_shell("bash");
    let gate = s.gate();
    let command = format!("echo early; {gate}; seq 3000; printf last; (exit 7)");
    let mut job = s.spawn(&mut s.pairmux(&["run", "t", &command, "--stream", "--check"]));
    let mut printed = lines(&mut job);
    assert_eq!(printed.next().unwrap(), "early");
    gate.open();
    let mut rest = Vec::from_iter(printed);
    assert!(rest.pop().unwrap().starts_with("done  terminal=t"));
    assert_eq!(rest.pop().unwrap(), "last");
    assert!(rest.into_iter().eq((1..=3000).map(|n| n.to_string())));
    assert_eq!(job.output().status.code(), Some(7));
}

#[test]
fn a_stream_whose_reader_has_gone_still_exits_with_the_commands_code() {
    let s = Sandbox::with_shell("bash");
    let gate = s.gate();
    let command = format!("echo one; {gate}; seq 1000; (exit 7)");
    let mut job = s.start(&["run", "t", &command, "--stream", "--check"]);
    let batch: Value = serde_json::from_str(&lines(&mut job).next().unwrap()).unwrap();
    assert_eq!(batch["output"], "one\n");
    gate.open();
    assert_eq!(job.output().status.code(), Some(7));
}

#[test]
fn following_a_command_ends_with_it_and_leaves_its_result() {
    let s = Sandbox::with_shell("bash");
    s.run("echo before").done(0, "before");
    let gate = s.gate();
    detach(&s, "t", &format!("echo one; {gate}; echo two; false"));
    let mut job = s.start(&["log", "t", "--follow", "--cmd", "last"]);
    let mut replies = lines(&mut job).map(|line| serde_json::from_str::<Value>(&line).unwrap());
    assert_eq!(replies.next().unwrap()["output"], "one\n");
    gate.open();
    assert_eq!(replies.next().unwrap()["output"], "two\n");
    let last = replies.next().unwrap();
    assert_eq!(
        json!([last["status"], last["exit_code"]]),
        json!(["done", 1])
    );
    assert!(replies.next().is_none());
    s.pm(&["wait", "t", "--done"]).done(1, "one\ntwo");
    assert_eq!(s.text(&["log", "t", "--follow", "--cmd", "1"]), "before\n");
}

#[test]
fn create_takes_the_flags_of_new_and_says_whether_it_used_them() {
    let s = Sandbox::new();
    let run = |value: &str| {
        let command = "echo $PWD $WHO ${SHELL##*/} $(stty size)";
        let flags = ["--cwd", "/", "--shell", "dash", "--size", "90x20"];
        s.pm(&[
            &["run", "t", command, "--create", "--env", value],
            &flags[..],
        ]
        .concat())
            .done(0, "/ first dash 20 90")
    };
    assert_eq!(run("WHO=first")["created"], true);
    let again = run("WHO=second");
    assert!(again["created"].is_null() && again.mentions("had no effect"));
    s.pm(&["run", "t", "true", "--cwd", "/"])
        .fails("E_BAD_ARGS");
}

#[test]
fn a_search_can_keep_to_one_command_and_to_its_first_matches() {
    let s = Sandbox::with_shell("bash");
    s.run("echo 17").done(0, "17");
    s.run("seq 11 60").expect("done");
    let log = |flags: &[&str]| s.pm(&[&["log", "t", "--cmd", "last"], flags].concat());
    let found = log(&["--grep", "7", "--max-matches", "2", "--context", "1"]);
    assert_eq!(found.output(), "6-16\n7:17\n8-18\n--\n16-26\n17:27\n18-28");
    assert_eq!(found["match_count"], 5);
    let rest =
        json!({"omitted_lines": 3, "get_full": "pairmux log t --cmd 2 --grep 7 --context 1"});
    assert_eq!(found["truncated"], rest);
    assert_eq!(log(&["--grep", "absent"])["match_count"], 0);
    assert_eq!(log(&["--tail", "2"]).output(), "59\n60");
    assert_eq!(log(&["--head", "2"]).output(), "11\n12\n…");
    log(&["--max-matches", "2"]).fails("E_BAD_ARGS");
    let unknown = s.pm(&["log", "t", "--cmd", "9", "--grep", "x"]);
    assert_eq!(unknown.fails("E_BAD_ARGS").exit_status, 2);
}

#[test]
fn a_grace_lets_jobs_clean_up_and_ends_those_that_do_not() {
    let s = Sandbox::with_shell("bash");
    let job = |handler: &str| {
        s.python(&format!(
            "import signal\nsignal.signal(signal.SIGTERM, {handler})\nprint('up')\ntime.sleep(600)"
        ))
    };
    let tidy = job("lambda *_: (time.sleep(0.3), print('tidied'), sys.exit())");
    s.pm(&["run", "t", &tidy, "--until", "up"]);
    s.pm(&["new", "--name", "p", "--cmd", &tidy, "--until", "up"]);
    s.pm(&["new", "--name", "idle"]);
    s.pm(&["kill", "t,absent"]).fails("E_NO_TERMINAL");
    let killed = s.pm(&["kill", "t,p,idle", "--grace", "1h"]);
    assert_eq!(killed.expect("killed").output(), "idle\np\nt");
    for name in ["t", "p"] {
        assert_eq!(s.pm(&["log", name, "--grep", "tidied"])["match_count"], 1);
    }
    let deaf = job("signal.SIG_IGN");
    s.pm(&["run", "t", &deaf, "--create", "--until", "up"]);
    s.pm(&["kill", "t", "--grace", "50ms"]).expect("killed");
    s.pm(&["peek", "t"]).expect("dead");
}
