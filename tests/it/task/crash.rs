//! `kill -9` at every moment at which pairmux calls git or tmux.
//!
//! Stand-ins for both count the calls and kill the caller's process group at the chosen one. The
//! call itself is then dropped; one that changes something is also tried going on as an orphan.
//! Of several moments between which nothing changes only the first is tried, unless
//! `PAIRMUX_TEST_EVERY_MOMENT` is set.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use super::project::{AGENT, Project};
use crate::support::{Job, Reply, program, until};

const CHANGES: [&str; 10] = [
    "worktree add",
    "worktree remove",
    " branch ",
    " commit ",
    " merge ",
    "update-ref",
    "read-tree -m",
    "read-tree --reset",
    "start-server",
    "kill-",
];
const STAND_IN: &str = r#"
[ "$PPID" = "$VICTIM" ] || exec REAL "$@"
[ "$MOMENT" = 0 ] && records=$(cat "$RECORDS"/*/task.json 2>&1 | cksum)
printf '%s|%s\n' "$records" "$1 $2 $3 $4 $5 $6 $7 $8" >>"$HOME/calls"
count=0
while read -r _; do count=$((count + 1)); done <"$HOME/calls"
if [ "$count" = "$MOMENT" ]; then
    [ "$ORPHAN" ] && kill -9 "$VICTIM" || { kill -9 "-$VICTIM"; exit 1; }
fi
exec REAL "$@""#;
/// Leaves a commit, an edit and a new file, all named for the task.
const WORK: &str = r#"t=$PAIRMUX_TASK; echo 1 >$t-1; echo 0 >$t-2; git add .; git commit -qm $t; echo 2 >$t-2; echo 3 >$t-3"#;

/// Runs a task command that is killed at its `moment`th call, and returns the calls that it made.
fn killed(project: &Project, arguments: &[&str], moment: usize, orphan: bool) -> Vec<String> {
    let calls = project.write("home/calls", "");
    let mut command = project.command("sh");
    let script = r#"VICTIM=$$ PATH=$HOME/stand-ins:$PATH exec pairmux task "$@""#;
    command
        .args(["-c", script, "sh"])
        .args(arguments)
        .process_group(0);
    command
        .env("MOMENT", moment.to_string())
        .env("ORPHAN", if orphan { "1" } else { "" });
    command.env("RECORDS", project.top().join(".git/pairmux/tasks"));
    let output = project.spawn(&mut command).output();
    let calls = Vec::from_iter(fs::read_to_string(calls).unwrap().lines().map(String::from));
    let was_reached = (1..=calls.len()).contains(&moment);
    assert_eq!(
        output.status.signal(),
        was_reached.then_some(9),
        "{output:?}"
    );
    calls
}

/// Calls `trial` with a new task name and a way to run a doomed command, once for each moment.
fn sweep(project: &Project, least: usize, trial: impl Fn(&str, &dyn Fn(&[&str]))) {
    for name in ["git", "tmux"] {
        project.stub(
            "stand-in",
            &STAND_IN.replace("REAL", program(name).to_str().unwrap()),
        );
        project.sh(&format!(
            "mkdir -p ~/stand-ins; mv ../bin/stand-in ~/stand-ins/{name}"
        ));
    }
    let calls = std::cell::OnceCell::new();
    trial("whole", &|arguments| {
        drop(calls.set(killed(project, arguments, 0, false)))
    });
    let calls = calls.get().unwrap();
    assert!(calls.len() >= least, "{calls:#?}");
    let changes = |call: &str| CHANGES.iter().any(|change| call.contains(change));
    let tries_all = std::env::var_os("PAIRMUX_TEST_EVERY_MOMENT").is_some();
    for ((call, last), moment) in calls.iter().skip(1).zip(calls).zip(2..) {
        let is_change = changes(call);
        let has_new_record = call.split('|').next() != last.split('|').next();
        if !(tries_all || is_change || changes(last) || has_new_record) {
            continue;
        }
        for orphan in [false, true]
            .into_iter()
            .filter(|orphan| is_change || !orphan)
        {
            println!("killed at call {moment}, orphan {orphan}: {call}");
            let name = format!("t{moment}{}", if orphan { "o" } else { "" });
            trial(&name, &|arguments| {
                drop(killed(project, arguments, moment, orphan))
            });
        }
    }
}

/// The second run either finishes the job or finds it finished.
#[track_caller]
fn assert_finished(reply: &Reply, status: &str, code: &str) {
    assert!(
        reply.status() == status || reply["error"]["code"] == code,
        "{reply}"
    );
}

#[test]
fn start_is_finished_by_running_it_again() {
    let project = Project::new();
    project.sh("echo key >k.local; echo k.local >.worktreeinclude");
    sweep(&project, 10, |name, doomed| {
        let prompt = format!("cat ready.local >>\"$HOME/{name}\"");
        let start = [
            "start",
            &prompt,
            "--branch",
            name,
            "--cmd",
            AGENT,
            "--setup",
            "git status; cp k.local ready.local",
        ];
        doomed(&start);
        let has_tree = project.tree(name).join("b").exists();
        if has_tree {
            fs::write(project.tree(name).join("mine"), "mine").unwrap();
        }
        assert_finished(&project.task(&start), "created", "E_EXISTS");
        project.until_task(name, "done");
        assert_eq!(
            project.sh(&format!("cat ~/{name}")),
            "key",
            "the agent ran once, after the set-up"
        );
        assert_eq!(project.tree(name).join("mine").exists(), has_tree);
        project.task(&["abort", name]).expect("aborted");
    });
    project.assert_clean("master");
}

#[test]
fn complete_is_finished_by_running_it_again() {
    let project = Project::new();
    project.sh("echo unsaved >>a");
    sweep(&project, 40, |name, doomed| {
        project.work(name, WORK);
        project.sh(&format!("echo {name} >b; git commit -qm later b"));
        let test = format!("grep -x {name} b");
        let complete = ["complete", name, "--test", &test];
        doomed(&complete);
        assert_finished(&project.task(&complete), "merged", "E_NO_TERMINAL");
        let found = project.sh(&format!("cat {name}-? b; git log --topo-order -4 --format=%s; git status --porcelain; git for-each-ref refs/pairmux"));
        assert_eq!(
            found,
            format!("1\n2\n3\n{name}\nMerge {name}\nagent: {name}\n{name}\nlater\n M a")
        );
        assert!(!project.top().join(".worktrees").exists());
    });
    project.assert_clean("master");
}

#[test]
fn a_squash_is_finished_by_running_it_again() {
    let project = Project::new();
    sweep(&project, 40, |name, doomed| {
        project.work(name, WORK);
        project.sh(&format!("echo {name} >b; git commit -qm later b"));
        let diff = project.task(&["diff", name]);
        let teardown = "git status; cat $PAIRMUX_TASK-3 >~/$PAIRMUX_TASK";
        let flags = [
            "--squash",
            "--message",
            name,
            "--expect",
            diff.text("diff_hash"),
            "--teardown",
            teardown,
        ];
        let squash = [&["complete", name], &flags[..]].concat();
        doomed(&squash);
        assert_finished(&project.task(&squash), "merged", "E_NO_TERMINAL");
        let log = project.task(&["log", name]);
        let saved = log.text("recovery_ref");
        let found = project.sh(&format!("cat {name}-? ~/{name}; git log -2 --format=%s; git show {saved}:{name}-3; git status -s"));
        assert_eq!(found, format!("1\n2\n3\n3\n{name}\nlater\n3"));
    });
    project.assert_clean("master");
}

#[test]
fn keeping_a_branch_is_finished_by_running_it_again() {
    let project = Project::new();
    sweep(&project, 30, |name, doomed| {
        project.work(name, WORK);
        let keep = ["complete", name, "--no-merge"];
        doomed(&keep);
        assert_finished(&project.task(&keep), "kept", "E_NO_TERMINAL");
        let found = project.sh(&format!(
            "for n in 1 2 3; do git show {name}:{name}-$n; done; git log --format=%s {name}; git for-each-ref refs/pairmux; git branch -qD {name}"
        ));
        assert_eq!(found, format!("1\n2\n3\nagent: {name}\n{name}\nfirst"));
    });
    project.assert_clean("master");
}

#[test]
fn taking_up_a_branch_is_finished_by_running_it_again() {
    let project = Project::new();
    sweep(&project, 10, |name, doomed| {
        let tip = project.sh(&format!(
            "git branch {name} $(git commit-tree -p HEAD -m mine HEAD:); git rev-parse {name}"
        ));
        let start = ["start", "true", "--from", name, "--cmd", AGENT];
        doomed(&start);
        assert_finished(&project.task(&start), "created", "E_EXISTS");
        project.task(&["abort", name]).expect("aborted");
        assert_eq!(
            project.sh(&format!("git rev-parse {name}; git branch -qD {name}")),
            tip
        );
    });
    project.assert_clean("master");
}

#[test]
fn sync_is_finished_by_running_it_again() {
    let project = Project::new();
    sweep(&project, 20, |name, doomed| {
        project.work(name, WORK);
        project.sh(&format!("echo {name} >b; git commit -qm later b"));
        doomed(&["sync", name]);
        project.task(&["sync", name]).expect("synced");
        let look = format!("cat {name}-? b; git log --first-parent -3 --format=%s; git status -s");
        assert_eq!(
            project.sh_in(&project.tree(name), &look),
            format!("1\n2\n3\n{name}\nMerge master into {name}\nagent: {name}\n{name}")
        );
    });
}

#[test]
fn a_sync_that_conflicts_says_so_when_it_is_run_again() {
    let project = Project::new();
    sweep(&project, 20, |name, doomed| {
        project.work(name, "echo theirs >b");
        project.sh(&format!("echo {name} >b; git commit -qm later b"));
        doomed(&["sync", name]);
        project.task(&["sync", name]).fails("E_CONFLICT");
        let look = "git show HEAD:b MERGE_HEAD:b; git status -s";
        assert_eq!(
            project.sh_in(&project.tree(name), look),
            format!("theirs\n{name}\nUU b")
        );
    });
}

#[test]
fn abort_is_finished_by_running_it_again() {
    let project = Project::new();
    sweep(&project, 20, |name, doomed| {
        project
            .begin(name, &format!("{WORK}; echo ready; read -r line"), &[])
            .expect("created");
        project.until_screen(name, "ready");
        doomed(&["abort", name]);
        assert_finished(&project.task(&["abort", name]), "aborted", "E_NO_TERMINAL");
        let log = project.task(&["log", name]);
        let saved = log.text("recovery_ref");
        let found = project.sh(&format!(
            "for n in 1 2 3; do git show {saved}:{name}-$n; done; git log --format=%s {saved}^"
        ));
        assert_eq!(
            (found, log.output()),
            (format!("1\n2\n3\n{name}\nfirst"), "ready")
        );
        assert!(!project.top().join(".worktrees").exists());
    });
    project.assert_clean("master");
}

#[test]
fn a_kill_during_the_test_stops_it_and_edits_made_afterwards_count() {
    let project = Project::new();
    drop(under_test(&project));
    until("the test to end", || {
        project
            .sh("ps -o stat= -p $(cat ~/pid) | grep -v Z || true")
            .is_empty()
    });
    project.sh("echo edited >>.worktrees/t/t");
    until("the merge to be taken away", || {
        project.task(&["diff", "t"])["files"]
            .as_array()
            .unwrap()
            .len()
            == 1
    });
    assert_eq!(
        project.sh_in(&project.tree("t"), "git status --porcelain"),
        "?? t"
    );
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("cat t b"), "t\nedited\nlater");
}

#[test]
fn a_kill_inside_a_hook_or_the_setup_is_got_over() {
    let project = Project::new();
    let stall = "[ -e ~/stalled ] || { touch ~/stalled; exec sleep 600; }";
    let interrupt = |arguments: &[&str]| {
        let job = project.start(arguments);
        until("it to stall", || project.home.join("stalled").exists());
        drop(job);
    };
    let start = [
        "task",
        "start",
        "echo t >t",
        "--cmd",
        AGENT,
        "--setup",
        stall,
    ];
    interrupt(&start);
    assert!(project.task(&["ls"]).mentions("task start again"));
    project.finish(project.pm(&start));
    assert_eq!(project.tasks().len(), 1);
    project.sh("rm ~/stalled");
    project.hook("post-commit", stall);
    interrupt(&["task", "complete", "echo-t-t"]);
    project
        .task(&["complete", "echo-t-t", "--test", "false"])
        .fails("E_TEST");
    assert_eq!(
        project.sh_in(&project.tree("echo-t-t"), "git status --porcelain"),
        "?? t"
    );
    project.task(&["complete", "echo-t-t"]).expect("merged");
    project.assert_clean("master");
}

/// A task whose `complete` is in its test, with the base's `later` laid over the worktree.
fn under_test(project: &Project) -> Job {
    project.work("t", "echo t >t");
    project.sh("echo later | tee b later; git add .; git commit -qm later");
    let job = project.start(&[
        "task",
        "complete",
        "t",
        "--test",
        "echo $$ >~/pid; exec sleep 600",
    ]);
    until("the test", || !project.sh("cat ~/pid || true").is_empty());
    job
}

#[test]
fn an_interrupted_test_leaves_the_task_as_it_was() {
    let project = Project::new();
    let mut job = under_test(&project);
    project.sh(&format!("kill -INT {}", job.child().id()));
    let output = job.output();
    assert!(!output.status.success());
    // On a very slow machine the grace runs out, and the next command tidies up.
    if output.stdout.is_empty() {
        project
            .task(&["complete", "t", "--test", "false"])
            .fails("E_TEST");
    }
    assert_eq!(
        project.sh_in(&project.tree("t"), "git status --porcelain"),
        "?? t"
    );
}

#[test]
fn a_base_merged_by_hand_after_a_kill_is_not_reverted() {
    let project = Project::new();
    drop(under_test(&project));
    project.sh_in(
        &project.tree("t"),
        "git add .; git commit -qm all; git merge -q --no-edit master",
    );
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("cat t b later"), "t\nlater\nlater");
}

#[test]
fn a_checkout_whose_git_was_killed_too_is_made_again() {
    let project = Project::new();
    project.sh("echo 'b filter=fatal' >.git/info/attributes");
    project.stub("fatal", r#"kill -9 "$VICTIM" 0"#);
    project.sh("git config filter.fatal.smudge fatal");
    let start = ["start", "cat a b >both", "--branch", "t", "--cmd", AGENT];
    let mut doomed = project.command("sh");
    doomed
        .args(["-c", r#"VICTIM=$$ exec pairmux task "$@""#, "sh"])
        .args(start)
        .process_group(0);
    assert_eq!(doomed.status().unwrap().signal(), Some(9));
    project.sh("git config --unset filter.fatal.smudge; test -e .git/worktrees/t/locked");
    project.finish(project.task(&start));
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("cat both"), "a\nb");
}
