//! Each command's whole reply, in JSON and in plain text.

use insta::assert_snapshot;

use crate::support::{Console, Sandbox};

fn at_prompt(sandbox: &Sandbox) {
    sandbox.pm(&["wait", "t", "--idle", "100"]).expect("idle");
}

#[test]
fn new_and_run() {
    let s = Sandbox::new();
    assert_snapshot!(s.pm(&["new", "--name", "t"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"created","terminal":"t","mode":"hooks","cursor":"CURSOR","created":true,"next":["pairmux run t \"echo hello\""]}"#);
    assert_snapshot!(s.run("echo '<hi>'; false"), @r#"{"schema":"pairmux.v1","ok":true,"status":"done","terminal":"t","mode":"hooks","exit_code":1,"duration_ms":0,"output":"<hi>","cmd_id":1,"cursor":"CURSOR"}"#);
    assert_snapshot!(s.pm(&["run", "t", "seq 9", "--head", "1", "--tail", "2"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"done","terminal":"t","mode":"hooks","exit_code":0,"duration_ms":0,"output":"1\n…\n8\n9","truncated":{"omitted_lines":6,"get_full":"pairmux log t --cmd 2"},"cmd_id":2,"cursor":"CURSOR"}"#);
    assert_snapshot!(s.text(&["run", "t", "seq 9", "--head", "1", "--tail", "2"]), @"
    done  terminal=t  mode=hooks  exit=0  duration=0ms
    1
    …
    8
    9
    … 6 more line(s); full: pairmux log t --cmd 3
    ");
    assert_snapshot!(s.pm(&["run", "t", &s.gate().to_string(), "--timeout", "0"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"running","terminal":"t","mode":"hooks","cmd_id":4,"cursor":"CURSOR","next":["pairmux peek t","pairmux log t --cmd 4","pairmux wait t --done --prompt"]}"#);
    assert_snapshot!(s.run("true"), @r#"{"schema":"pairmux.v1","ok":false,"status":"error","next":["pairmux peek t"],"error":{"code":"E_BUSY","message":"t is busy: command 4 is still running: cat ROOT/gate0","hint":"pairmux peek t"}}"#);
}

#[test]
fn a_question_and_its_answer() {
    let s = Sandbox::with_shell("bash");
    assert_snapshot!(s.run("read -p 'Go on? [y/N] ' x; read -sp 'Password: ' y"), @r#"{"schema":"pairmux.v1","ok":true,"status":"awaiting-input","terminal":"t","mode":"hooks","output":"Go on? [y/N] ","cmd_id":1,"cursor":"CURSOR","prompt":{"kind":"open","text":"Go on? [y/N]","evidence":["blocked-read","wording","unfinished-line"]},"next":["pairmux send t --text ANSWER --enter --wait"]}"#);
    assert_snapshot!(s.pm(&["send", "t", "--text", "y", "--enter"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"sent","terminal":"t","mode":"hooks","cursor":"CURSOR","next":["the running program got it; --wait returns its answer","pairmux peek t"]}"#);
    assert_snapshot!(s.pm(&["wait", "t"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"awaiting-input","terminal":"t","mode":"hooks","output":"Password:","cmd_id":1,"cursor":"CURSOR","prompt":{"kind":"secret","text":"Password:","evidence":["blocked-read","echo-off","wording","unfinished-line"]},"next":["this prompt is for a human: do not guess the secret, and do not type it","pairmux wait t --human --notify   # call them and wait"]}"#);
    assert_snapshot!(s.pm(&["wait", "t", "--human", "--timeout", "0"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"timeout","terminal":"t","mode":"hooks","cmd_id":1,"cursor":"CURSOR","prompt":{"kind":"secret","text":"Password:","evidence":["blocked-read","echo-off","wording","unfinished-line"]},"next":["nobody has answered yet; keep waiting, and never type a secret for them","pairmux wait t --human --timeout 5m0s","pairmux peek t"]}"#);
}

#[test]
fn reading() {
    let s = Sandbox::with_shell("bash");
    s.run("echo one; echo two").expect("done");
    assert_snapshot!(s.pm(&["note", "t", "mind", "the", "gap"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"noted","terminal":"t","next":["the next run or peek shows it, and it ends `pairmux wait t --human`"]}"#);
    at_prompt(&s);
    assert_snapshot!(s.pm(&["peek", "t"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"idle","terminal":"t","mode":"hooks","output":"$ echo one; echo two\none\ntwo\n$ ","cursor":"CURSOR","notes":["mind the gap"],"next":["pairmux run t \"echo hello\""]}"#);
    assert_snapshot!(s.text(&["peek", "t", "--tail", "2"]), @r#"
    idle  terminal=t  mode=hooks
    two
    $ 
    notes from human:
      mind the gap
    … 2 more line(s); full: pairmux log t --range 1:end
    next:
      pairmux run t "echo hello"
    "#);
    assert_snapshot!(s.pm(&["wait", "t", "--note"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"note","terminal":"t","mode":"hooks","output":"mind the gap","cursor":"CURSOR","next":["pairmux peek t"]}"#);
    assert_snapshot!(s.pm(&["log", "t", "--cmd", "1"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","terminal":"t","mode":"hooks","exit_code":0,"output":"one\ntwo","cmd_id":1,"cursor":"CURSOR"}"#);
    assert_snapshot!(s.pm(&["log", "t", "--grep", "^t", "--context", "1"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","terminal":"t","mode":"hooks","output":"2-one\n3:two\n4-$ ","cursor":"CURSOR","match_count":1}"#);
    assert_snapshot!(s.pm(&["log", "t", "--range", "2:3"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","terminal":"t","mode":"hooks","output":"one\ntwo","cursor":"CURSOR"}"#);
    assert_snapshot!(s.pm(&["ls"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","terminals":[{"name":"t","status":"idle","mode":"hooks","notes":1,"last_activity":"TIME","cwd":"ROOT/cwd","last_cmd":"echo one; echo two","last_exit":0}]}"#);
    assert_snapshot!(s.text(&["ls"]), @"
    ok
      NAME  STATUS  MODE   CMD
      t     idle    hooks  -  [notes:1]  (TIME)
    ");
}

#[test]
fn ending() {
    let s = Sandbox::with_shell("bash");
    assert_snapshot!(s.pm(&["prune", "t"]), @r#"{"schema":"pairmux.v1","ok":false,"status":"error","next":["pairmux kill t   # first"],"error":{"code":"E_BUSY","message":"t is alive, and needs its journal","hint":"pairmux kill t   # first"}}"#);
    assert_snapshot!(s.pm(&["kill", "t"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"killed","terminal":"t","next":["what was printed stays in ROOT/home/.local/state/pairmux/.sockets/HASH/t","pairmux prune t   # to free that space","pairmux ls"]}"#);
    assert_snapshot!(s.run("true"), @r#"{"schema":"pairmux.v1","ok":false,"status":"error","next":["pairmux new --name t"],"error":{"code":"E_DEAD","message":"t has ended; its journal can still be read","hint":"pairmux new --name t"}}"#);
    assert_snapshot!(s.text(&["prune", "--dry-run"]), @"
    ok
    t  SIZE  would prune
    would prune 1 of 1, SIZE
    next:
      pairmux ls
    ");
    assert_snapshot!(s.pm(&["prune"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"pruned","output":"t  SIZE  pruned\npruned 1 of 1, SIZE","next":["pairmux ls"]}"#);
    assert_snapshot!(s.pm(&["ls"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","next":["pairmux new"]}"#);
}

#[test]
fn bad_input() {
    let s = Sandbox::with_shell("bash");
    let refusal = |arguments: &[&str]| {
        let status = s.pm(arguments).exit_status;
        format!(
            "$ {} -> {status}\n{}",
            arguments.join(" "),
            s.text(arguments)
        )
    };
    let calls: [&[&str]; 14] = [
        &["peek", "ghost"],
        &["peek"],
        &["peek", "../up"],
        &["--socket", "a/b", "ls"],
        &["run", "t", "true", "--timeout", "5"],
        &["run", "t", "ls", "-la", "a b"],
        &["wait", "t", "--pattern", "("],
        &["send", "t", "--key", "y"],
        &["log", "t", "--range", "3:2"],
        &["log", "t", "--cmd", "7"],
        &["new", "--name", "t"],
        &["new", "--cwd", "missing"],
        &["new", "--size", "80"],
        &["skill"],
    ];
    assert_snapshot!(calls.map(refusal).join("\n"), @r#"
    $ peek ghost -> 1
    error  E_NO_TERMINAL
    no terminal is called ghost; there are: t
    next:
      pairmux ls

    $ peek -> 2
    error  E_BAD_ARGS
    the following required arguments were not provided: <NAME>
    next:
      pairmux ls

    $ peek ../up -> 1
    error  E_BAD_ARGS
    "../up" is not a valid path
    next:
      each name in it must match ^[a-z0-9][a-z0-9_-]{0,31}$

    $ --socket a/b ls -> 1
    error  E_BAD_ARGS
    "a/b" is not a valid socket label
    next:
      it must match ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$

    $ run t true --timeout 5 -> 2
    error  E_BAD_ARGS
    invalid value '5' for '--timeout <DURATION>': a duration is a number with a unit, such as 500ms, 30s or 1h30m
    next:
      pairmux run --help

    $ run t ls -la a b -> 1
    error  E_BAD_ARGS
    the command must be a single argument
    next:
      put it in quotes: pairmux run t "ls -la 'a b'"

    $ wait t --pattern ( -> 1
    error  E_BAD_ARGS
    the pattern is not valid: regex parse error:
        (
        ^
    error: unclosed group
    next:
      patterns have RE2 syntax, without look-around or back-references: pairmux wait t --pattern "error|panic"

    $ send t --key y -> 1
    error  E_BAD_ARGS
    "y" is not the name of a key
    next:
      the keys are Enter Escape Tab BTab Space BSpace Up Down Left Right Home End PPage NPage IC DC F1-F12, each after any of C- M- S-, or a character after C- or M-; a character is text: pairmux send t --text y

    $ log t --range 3:2 -> 1
    error  E_BAD_ARGS
    "3:2" is not a range: lines count from 1, as A:B or A:end
    next:
      pairmux log t --range 100:160

    $ log t --cmd 7 -> 1
    error  E_BAD_ARGS
    t has no command "7"; it has run none
    next:
      pairmux log t

    $ new --name t -> 1
    error  E_EXISTS
    the name t is in use
    next:
      pairmux ls

    $ new --cwd missing -> 1
    error  E_BAD_ARGS
    cannot start in missing: No such file or directory (os error 2)
    next:
      create the directory, or name another with --cwd

    $ new --size 80 -> 2
    error  E_BAD_ARGS
    invalid value '80' for '--size <COLSxROWS>': a size is COLSxROWS, such as 120x40, each from 2 to 1000
    next:
      pairmux new --help

    $ skill -> 2
    error  E_BAD_ARGS
    pairmux skill must be followed by one of: install
    next:
      pairmux skill --help
    "#);
    assert_eq!(s.tmux(&["list-panes", "-a"]).lines().count(), 1);
}

#[test]
fn skill_install() {
    let s = Sandbox::new();
    assert_snapshot!(s.text(&["skill", "install", "-t", "droid"]), @"
    installed
    source: embedded in pairmux 0.7.0; bundle sha256:HASH
    only these files are written; others in the skill's directory are left alone
    droid: ROOT/home/.factory/skills/pairmux/SKILL.md
    droid: ROOT/home/.factory/skills/pairmux/references/agents.md
    droid: ROOT/home/.factory/skills/pairmux/references/collaboration.md
    droid: ROOT/home/.factory/skills/pairmux/references/commands.md
    droid: ROOT/home/.factory/skills/pairmux/references/fleets.md
    droid: ROOT/home/.factory/skills/pairmux/references/hosts.md
    droid: ROOT/home/.factory/skills/pairmux/references/interactive.md
    droid: ROOT/home/.factory/skills/pairmux/references/tasks.md
    droid: ROOT/home/.factory/skills/pairmux/references/troubleshooting.md
    next:
      an agent reads its skills when it starts, so start it again
      pairmux skill install --target all
    ");
    let installed = std::fs::read_to_string(s.home.join(".factory/skills/pairmux/SKILL.md"));
    assert_eq!(installed.unwrap(), include_str!("../../../skill/SKILL.md"));
}

#[test]
fn version_and_help() {
    let s = Sandbox::new();
    assert_cmd::Command::from_std(s.pairmux(&["--version"]))
        .assert()
        .success()
        .stdout("0.7.0\n");
    assert_cmd::Command::from_std(s.pairmux(&[]))
        .assert()
        .code(2)
        .stderr("");
    assert_snapshot!(s.pm(&["version"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","output":"0.7.0"}"#);
    assert_eq!(s.text(&["help", "run"]), s.text(&["run", "--help"]));
}

#[test]
fn doctor() {
    let mut s = Sandbox::new();
    s.stub("notify-send", "true");
    let healthy = s.pm(&["doctor"]).expect("ok");
    assert!(
        healthy
            .output()
            .contains("✓  live probe  bash: hooks;  dash: hooks"),
        "{healthy}"
    );
    s.stub("tmux", "echo tmux 3.1");
    s.set("PAIRMUX_SECRET_PROMPT_RE", "magic word");
    assert_snapshot!(s.text(&["doctor"]), @"
    issues
    pairmux doctor

    ✗  tmux            tmux 3.1 is too old: 3.2 or later is needed
                       → install tmux 3.2 or later with your package manager, such as: sudo apt-get install tmux
    ✓  state dir       ROOT/home/.local/state/pairmux/.sockets/HASH is writable and holds SIZE
    ✗  live probe      not tried without a working tmux
    ✓  notifier        --notify uses notify-send
    ✓  secret prompts  PAIRMUX_SECRET_PROMPT_RE adds magic word
    next:
      install tmux 3.2 or later with your package manager, such as: sudo apt-get install tmux
    ");
}

#[test]
fn watch_marks_whoever_is_asking() {
    let s = Sandbox::with_shell("bash");
    let console = Console::open(&s, "trap : INT; pairmux watch --interval 50ms");
    console.shows("   t     idle");
    s.run("read x").expect("awaiting-input");
    console.shows("!! t     awaiting-input");
    console.type_keys("\x03");
    console.shows("[status 0]");
}

#[test]
fn notes_leave_room_for_the_result_and_steer_no_terminal() {
    let s = Sandbox::with_shell("bash");
    for _ in 0..3 {
        s.pm(&["note", "t", &"x".repeat(100_000)]).expect("noted");
    }
    s.pm(&["note", "t", "shown\x1b[2K\rhidden"]).expect("noted");
    assert!(s.text(&["peek", "t"]).contains(r"shown\u{1b}[2K\rhidden"));
    let reply = s.run("(exit 3)").done(3, "");
    assert_eq!(reply["notes"], serde_json::json!(["shown\x1b[2K\rhidden"]));
    assert!(reply.mentions("3 older one(s) are left out"), "{reply}");
}

#[test]
fn no_hint_makes_an_unknown_flag_part_of_the_command() {
    let s = Sandbox::new();
    let refused = s
        .pm(&["run", "t", "pwd", "--frobnicate", "x"])
        .fails("E_BAD_ARGS");
    assert!(!refused.mentions("pwd"), "{refused}");
}
