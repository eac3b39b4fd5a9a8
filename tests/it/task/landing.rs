//! The ways in which a task ends besides a merge, and the checks before any of them.

use serde_json::json;

use super::project::{AGENT, Project};

#[test]
fn a_squash_is_one_commit_and_the_commits_are_saved() {
    let project = Project::new();
    let prompt = "echo 1 >1; git add .; git commit -qm one; echo 2 >2";
    project.work("t", prompt);
    project.work("u", "echo u >u");
    project.sh("echo later >b; git commit -qam later");
    let squashed = project.task(&["complete", "t", "--squash", "--test", "grep later b"]);
    let saved = squashed.expect("merged").text("recovery_ref").to_owned();
    project
        .task(&["complete", "u", "--squash", "--message", "Add u"])
        .expect("merged");
    assert_eq!(
        project.sh(&format!(
            "git log --format=%s; cat 1 2 u; git log -1 --format=%s {saved}^"
        )),
        format!("Add u\n{prompt}\nlater\nfirst\n1\n2\nu\none")
    );
    project.assert_clean("master");
}

#[test]
fn a_kept_branch_has_the_work_and_can_be_taken_up_again() {
    let project = Project::new();
    project.work("t", "echo theirs >a");
    let base = project.sh("echo ours >a; git commit -qam ours; git rev-parse HEAD");
    let keep = |test| project.task(&["complete", "t", "--no-merge", "--test", test]);
    let before = project.state();
    keep("false").fails("E_TEST");
    assert_eq!(project.state(), before);
    let kept = keep("grep theirs a && touch artefact").expect("kept");
    assert_eq!(kept.text("commit"), project.sh("git rev-parse t"));
    assert_eq!(
        project.sh("git diff --name-only t^ t; git rev-parse HEAD"),
        format!("a\n{base}")
    );
    assert_eq!(project.task(&["diff", "t"])["files"][0]["path"], "a");
    project.assert_clean("master t");

    let start = [
        "start",
        "git commit -qm more --allow-empty; touch new",
        "--cmd",
        AGENT,
    ];
    let from =
        |branch, more: &[&str]| project.task(&[&start[..], &["--from", branch], more].concat());
    from("none", &[]).fails("E_BAD_ARGS");
    from("master", &[]).fails("E_BAD_ARGS");
    from("master", &["--base", "t"]).fails("E_GIT");
    from("t", &["--setup", "false"]).fails("E_TEST");
    project.assert_clean("master t");
    project.finish(from("t", &[]));
    from("t", &[]).fails("E_EXISTS");
    let aborted = project.task(&["abort", "t"]).expect("aborted");
    project.sh(&format!(
        "git cat-file -e {}:new",
        aborted.text("recovery_ref")
    ));
    assert_eq!(project.sh("git log --format=%s t"), "more\nagent: t\nfirst");
    project.assert_clean("master t");
}

#[test]
fn only_the_work_that_was_reviewed_is_merged() {
    let project = Project::new();
    project.work("t", "echo t >t");
    let hash = || project.task(&["diff", "t"]).text("diff_hash").to_owned();
    let reviewed = hash();
    project.sh("echo later >b; git commit -qam later");
    project.task(&["sync", "t"]).expect("synced");
    assert_eq!(hash(), reviewed);
    project.sh("chmod +x .worktrees/t/t");
    let before = project.state();
    project
        .task(&["complete", "t", "--expect", &reviewed])
        .fails("E_STALE");
    assert_eq!(project.state(), before);
    project
        .task(&["complete", "t", "--expect", &hash()])
        .expect("merged");
}

#[test]
fn conflict_markers_are_refused_only_if_the_task_added_them() {
    let project = Project::new();
    let markers = r"printf '<<<<<<< a\n=======\n>>>>>>> b\n'";
    project.sh(&format!(
        "({markers}; seq 50) >manual; git add .; git commit -qm manual"
    ));
    project.work(
        "t",
        r"mv manual moved; echo more >>moved; printf 'Title\n=======\n' >title",
    );
    project.task(&["complete", "t"]).expect("merged");
    project.work(
        "u",
        &format!("{markers} >>a; git commit -qam bad; {markers} >'n w'"),
    );
    for how in [&[][..], &["--squash"], &["--no-merge"]] {
        let refused = project.task(&[&["complete", "u"], how].concat());
        assert_eq!(
            refused.fails("E_CONFLICT")["conflicts"],
            json!(["a", "n w"])
        );
    }
    project.task(&["complete", "u", "--force"]).expect("merged");
}

#[test]
fn a_branch_names_its_terminal() {
    let project = Project::new();
    for branch in [
        "fix/login",
        "a-branch-that-is-too-long-for-a-terminal",
        "V1.2",
    ] {
        let started = project.begin(branch, "printf 'Go? '; read -r line; echo got $line", &[]);
        let asking = project.pm(&["wait", branch]).expect("awaiting-input");
        assert_eq!(asking["terminal"], started["task"]["terminal"]);
        project.pm(&["mux", "capture", branch]).expect("ok");
        project.pm(&["send", branch, "--text", "it", "--enter"]);
        project.pm(&["wait", branch, "--done"]);
        assert!(project.pm(&["log", branch]).output().contains("got it"));
        project.pm(&["prune", branch]).expect("pruned");
    }
    project.pm(&["peek", "fix/other"]).fails("E_NO_TERMINAL");
}
