//! `task start`.

use std::fs;

use super::project::{AGENT, Project, message};
use crate::support::{Console, Sandbox, until};

#[test]
fn a_task_is_a_branch_a_hidden_worktree_and_a_terminal_named_for_it() {
    let project = Project::new();
    project.sh("printf '*.bak' >.git/info/exclude");
    let reply = project
        .begin("fix/登录", "read -r line", &[])
        .expect("created");
    let task = &reply["task"];
    assert_eq!(task["path"], project.tree("fix/登录").to_str().unwrap());
    assert_eq!(
        (&task["base"], &task["terminal"]),
        (&"master".into(), &"fix".into())
    );
    assert_eq!((&task["ahead"], &task["dirty"]), (&0.into(), &false.into()));
    assert_eq!(project.tmux(&["list-windows", "-a", "-F", "#W"]), "fix\n");
    assert_eq!(
        project.sh("touch x.bak; git status --porcelain --branch"),
        "## master"
    );
    assert_eq!(
        project.sh_in(&project.tree("fix/登录"), "git branch --show-current"),
        "fix/登录"
    );
}

#[test]
fn the_prompt_is_one_argument_and_is_never_run() {
    let project = Project::new();
    project.stub(
        "agent",
        r#"printf '%s|%s|%s' "$#" "$2" "$PAIRMUX_TASK" >got"#,
    );
    let prompt = "it's \"$(touch x)\" `touch x` !! \\ #{pane_id} 修复;\ntouch x\n\t*";
    project.finish(project.task(&["start", prompt, "--branch", "t", "--cmd", "agent -p\n"]));
    let got = fs::read_to_string(project.tree("t").join("got")).unwrap();
    assert_eq!(got, format!("2|{prompt}|t"));
    project.finish(project.task(&["start", prompt, "--branch", "u", "--cmd", "true # no more"]));
    assert!(!project.tree("t").join("x").exists() && !project.tree("u").join("x").exists());
    project
        .task(&["start", "touch x", "--cmd", "true;"])
        .fails("E_BAD_ARGS");

    let piped = ["task", "start", "-", "--branch", "v", "--cmd", "agent -p"];
    project.finish(project.pm_with_input(&piped, b"\xef\xbb\xbfone\r\ntwo\r\n"));
    assert_eq!(project.sh("cat .worktrees/v/got"), "2|one\ntwo|v");
}

#[test]
fn generated_names_never_collide() {
    let project = Project::new();
    project.sh("git branch fix-it/old");
    let name = |prompt| project.task(&["start", prompt, "--cmd", "true"])["task"]["branch"].clone();
    assert_eq!(
        [name("修复"), name("登录"), name("Fix it!")],
        ["agent-task", "agent-task-2", "fix-it-2"]
    );
    project.task(&["abort", "agent-task"]).expect("aborted");
    assert_eq!(name("修复"), "agent-task-3");
}

#[test]
fn a_name_in_use_is_refused_and_the_old_terminal_gets_nothing() {
    let project = Project::new();
    project
        .begin("t", "read -r line; echo \"$line\" >got", &[])
        .expect("created");
    project.sh("git branch mine; mkdir .worktrees/folder; echo keep >.worktrees/folder/f");
    let before = project.state();
    for name in ["t", "t/sub", "mine", "master", "folder"] {
        project.begin(name, "echo second", &[]).fails("E_EXISTS");
    }
    assert_eq!(project.state(), before);
    project.pm(&["send", "t", "--text", "first input", "--enter"]);
    project.until_task("t", "done");
    assert_eq!(project.sh("cat .worktrees/t/got"), "first input");
}

#[test]
fn somebody_elses_terminal_is_neither_taken_nor_killed() {
    let project = Project::new();
    project.pm(&["new", "--name", "t"]).expect("created");
    assert_eq!(project.begin("t", "true", &[])["task"]["terminal"], "t-2");
    project.until_task("t", "done");
    project.pm(&["new", "--name", "t-2"]).expect("created");
    project.task(&["complete", "t"]).expect("merged");
    for name in ["t", "t-2"] {
        project.pm(&["run", name, "echo alive"]).done(0, "alive");
    }
}

#[test]
fn bad_input_is_named_and_leaves_nothing() {
    let project = Project::new();
    project.sh("git tag v1");
    for name in ["../x", "/abs", "a/../../x", "-f", "a b", ".git", "HEAD"] {
        project.begin(name, "true", &[]).fails("E_BAD_ARGS");
    }
    for base in ["nowhere", "v1", "master~0", "--all"] {
        project
            .begin("t", "true", &["--base", base])
            .fails("E_BAD_ARGS");
    }
    assert_eq!(project.begin("t", " ", &[]).exit_status, 2);
    project
        .begin("t", &"x".repeat(125 << 10), &[])
        .fails("E_BAD_ARGS");
    project.assert_clean("master");
}

#[test]
fn the_prompt_gets_past_a_final_comment_and_any_other_obstacle_is_refused() {
    let mut project = Project::new();
    let command = "echo  # the cheap model";
    project.set("PAIRMUX_AGENT_COMMAND", command);
    project.finish(project.task(&["start", "flag", "--cmd", command]));
    project.finish(project.task(&["start", "setting"]));
    for prompt in ["flag", "setting"] {
        assert_eq!(project.task(&["log", prompt]).output(), prompt);
        project.task(&["abort", prompt]).expect("aborted");
    }
    project.set("PAIRMUX_AGENT_COMMAND", "echo 'open");
    project.task(&["start", "work"]).fails("E_BAD_ARGS");
    project
        .task(&["start", "work", "--cmd", "echo; MODEL=x"])
        .fails("E_BAD_ARGS");
    project.assert_clean("master");
}

#[test]
fn no_repository_no_commit_and_a_detached_head_are_explained() {
    let mut outside = Sandbox::new();
    outside.set("GIT_CEILING_DIRECTORIES", outside.root.clone());
    assert!(
        outside
            .pm(&["task", "ls"])
            .fails("E_GIT")
            .mentions("inside a git repository")
    );

    let project = Project::empty();
    assert!(message(&project.begin("t", "true", &[]).fails("E_GIT")).contains("no commit"));
    project.assert_clean("");
    project.sh("git commit -q --allow-empty -m first; git checkout -q --detach");
    assert!(
        project
            .begin("t", "true", &[])
            .fails("E_GIT")
            .mentions("--base")
    );
    project.finish(project.begin("t", "echo new >new", &["--base", "master"]));
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("git show master:new; ls"), "new");
}

#[test]
fn an_old_git_is_refused_before_anything_is_made() {
    let project = Project::new();
    let real = crate::support::program("git");
    let script = r#"case "$*" in *version) echo git version 2.34.1 ;; *) exec REAL "$@" ;; esac"#;
    project.stub("git", &script.replace("REAL", real.to_str().unwrap()));
    assert!(
        project
            .begin("t", "true", &[])
            .fails("E_GIT")
            .mentions("2.38")
    );
    project.assert_clean("master");
}

#[test]
fn a_failed_setup_hook_agent_or_tmux_leaves_no_orphan() {
    let project = Project::new();
    let before = project.state();
    let failed = project.begin(
        "a/b",
        "true",
        &["--setup", "echo out; echo err >&2; exit 3"],
    );
    assert_eq!(
        (failed.output(), &failed["exit_code"]),
        ("out\nerr", &3.into())
    );
    failed.fails("E_TEST");
    let missing = project.task(&["start", "p", "--cmd", "no-such-agent"]);
    // On a busy machine the shell may fail only after the reply.
    if missing.status() == "created" {
        assert_eq!(project.until_task("p", "failed")["exit_code"], 127);
        project.task(&["complete", "p"]).expect("merged");
    } else {
        assert!(
            missing
                .fails("E_BAD_ARGS")
                .output()
                .contains("no-such-agent")
        );
    }
    project.hook("post-checkout", "echo no checkouts today; exit 1");
    assert!(
        message(&project.begin("t", "true", &[]).fails("E_GIT")).contains("no checkouts today")
    );
    project.sh("rm .git/hooks/post-checkout");
    project.stub("tmux", "echo broken >&2; exit 1");
    project.begin("t", "true", &[]).fails("E_TMUX");
    fs::remove_file(project.root.join("bin/tmux")).unwrap();
    assert_eq!(project.state(), before);
    project.assert_clean("master");
}

#[test]
fn what_was_written_before_a_setup_failed_is_saved() {
    let project = Project::new();
    let failed = project
        .begin("t", "true", &["--setup", "echo mine >new; seq 999; false"])
        .fails("E_TEST");
    assert_eq!(
        project.sh(&format!("git show {}:new", failed.text("recovery_ref"))),
        "mine"
    );
    let full = project.sh(failed["truncated"]["get_full"].as_str().unwrap());
    assert_eq!(full.lines().count(), 999);
    project.assert_clean("master");
}

#[test]
fn included_files_come_before_the_setup_and_are_never_merged() {
    let project = Project::new();
    project.sh(r"mkdir -p 'conf/深 层'; echo key >.env.local; echo deep >'conf/深 层/x.local'
        echo secret >token; echo no >other.local; ln -s token link.local; chmod 600 .env.local
        printf '\357\273\277.env.local\r\n# notes\r\nconf/\r\ntoken\r\nlink.*\r\n../outside' >.worktreeinclude");
    let setup = "cat .env.local conf/*/x.local link.local >seen.local; test ! -e other.local; test -L link.local";
    project.finish(project.begin("t", "cat seen.local >result", &["--setup", setup]));
    assert_eq!(
        project.sh("ls -l .worktrees/t/.env.local | cut -c-10"),
        "-rw-------"
    );
    project.work("idle", "true");
    assert_eq!(project.until_task("idle", "done")["dirty"], false);
    let merged = project.task(&["complete", "t"]).expect("merged");
    assert_eq!(
        project.sh("cat result; git ls-files token"),
        "key\ndeep\nsecret"
    );
    assert!(
        merged["ignored"]
            .as_array()
            .unwrap()
            .contains(&"token".into())
    );
}

#[test]
fn the_agent_is_the_flag_then_the_variable_then_claude_outside_an_agent() {
    let mut project = Project::new();
    for name in ["claude", "configured", "flagged"] {
        project.stub(name, &format!("echo {name} \"$@\" \"[$CLAUDECODE]\" >who"));
    }
    let who = |project: &Project, branch: &str, flags: &[&str]| {
        project.finish(project.task(&[&["start", "go", "--branch", branch], flags].concat()));
        project.sh_in(&project.tree(branch), "cat who")
    };
    assert_eq!(who(&project, "one", &[]), "claude -p go []");
    project.set("CLAUDECODE", "1");
    assert!(
        message(&project.task(&["start", "go"]).fails("E_BAD_ARGS"))
            .contains("inside a coding agent")
    );
    // The marker is dropped however the command is spelled, so there is no guard to get around.
    assert_eq!(
        who(&project, "two", &["--cmd", "env X=1 claude"]),
        "claude go []"
    );
    project.set("PAIRMUX_AGENT_COMMAND", "configured -x");
    assert_eq!(who(&project, "three", &[]), "configured -x go []");
    assert_eq!(
        who(&project, "four", &["--cmd", "flagged"]),
        "flagged go []"
    );
}

#[test]
fn a_person_sees_a_setup_and_a_test_as_they_run() {
    let project = Project::new();
    let gate = project.gate();
    let script = format!("echo step $((40 + 2)); {gate}");
    let start = format!("pairmux task start true --branch t --cmd '{AGENT}' --setup '{script}'");
    let complete = format!(
        "pairmux wait t --done; pairmux task complete t --test 'echo check $((50 + 1)); {gate}'"
    );
    let console = Console::open(&project, &format!("{start}; {complete}"));
    console.shows("step 42");
    assert_eq!(project.tasks()[0]["status"], "running");
    gate.open();
    console.shows("check 51");
    gate.open();
    console.shows("[status 0]");
    until("the task to go", || project.tasks().is_empty());
}
