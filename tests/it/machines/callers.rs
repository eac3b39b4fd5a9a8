//! What a terminal takes from its caller's environment, and what it leaves.

use crate::support::Sandbox;

#[test]
fn an_agents_settings_for_its_own_shell_stay_behind() {
    let mut s = Sandbox::new();
    let show = r#"echo "[$GIT_EDITOR][$CLAUDE_CODE_MESSAGING_TOKEN]""#;
    s.set("GIT_EDITOR", "true");
    s.pm(&["run", "script", show, "--create"])
        .done(0, "[true][]");
    s.set("CLAUDECODE", "1");
    s.set("CLAUDE_CODE_MESSAGING_TOKEN", "x");
    s.pm(&["run", "agent", show, "--create"]).done(0, "[][]");
    s.set("GIT_EDITOR", "vi");
    s.pm(&["run", "chosen", show, "--create"]).done(0, "[vi][]");
}

#[test]
fn a_shell_of_another_language_is_opened_only_on_request() {
    let mut s = Sandbox::new();
    s.stub(
        "nu",
        "while printf '> '; read -r line; do echo parse error; done",
    );
    s.set("SHELL", s.root.join("bin/nu"));
    let opened = s.pm(&["new", "--name", "t"]).expect("created");
    assert!(opened.mentions("this terminal runs bash"), "{opened}");
    s.run("echo $((6 * 7))").done(0, "42");
    s.pm(&["doctor"]).expect("ok");
    s.pm(&["new", "--name", "nu", "--shell", "nu"]);
    let refused = s.pm(&["run", "nu", "ls"]).fails("E_BAD_ARGS");
    assert!(refused.mentions("pairmux send nu"), "{refused}");
}

#[test]
fn the_skill_goes_where_each_agent_reads_it() {
    let mut s = Sandbox::new();
    for file in ["home/.codex/x", "home/.claude/x", "c/x", "g/.gemini/x"] {
        s.write(file, "");
    }
    s.set("CLAUDE_CONFIG_DIR", s.root.join("c"));
    s.set("GEMINI_CLI_HOME", s.root.join("g"));
    s.pm(&["skill", "install", "--target", "all"])
        .expect("installed");
    let has_skill = |dir| {
        s.root
            .join::<&str>(dir)
            .join("skills/pairmux/SKILL.md")
            .exists()
    };
    let places = ["home/.agents", "c", "g/.gemini", "home/.claude"];
    assert_eq!(places.map(has_skill), [true, true, true, false]);
}

#[test]
fn a_commands_own_tmux_reaches_neither_our_server_nor_the_users() {
    let s = Sandbox::with_shell("bash");
    s.tmux(&["-L", "default", "new-session", "-d", "-s", "users"]);
    let own = "tmux new-session -d -s own && tmux list-sessions -F '#S' && tmux kill-server";
    s.run(own).done(0, "own");
    assert_eq!(s.tmux(&["-L", "default", "ls", "-F", "#S"]), "users\n");
    s.run("TMUX=$PAIRMUX_TMUX tmux display -p '#W'")
        .done(0, "t");
}
