//! `task ls`, `report`, `diff` and `log`.

use serde_json::json;

use super::project::Project;

#[test]
fn the_status_follows_the_agent_and_its_exit_code() {
    let project = Project::new();
    assert_eq!(project.task(&["ls"])["tasks"], json!([]));
    project.work(
        "good",
        "echo x >x; git add x; git commit -qm x; echo all done",
    );
    project.begin("bad", "echo y >y; exit 3", &[]);
    project.begin("asks", "printf 'Go on? '; read -r line", &[]);
    // The terminal stays the task's when the agent changes directory.
    project.begin("busy", "cd /; exec sleep 600", &[]);
    project.pm(&[
        "new",
        "--name",
        "visitor",
        "--cwd",
        project.tree("good").to_str().unwrap(),
    ]);
    let row = |branch, status| {
        let task = project.until_task(branch, status);
        json!([
            task["exit_code"],
            task["ahead"],
            task["dirty"],
            task["last_line"]
        ])
    };
    assert_eq!(row("good", "done"), json!([0, 1, false, "all done"]));
    assert_eq!(row("bad", "failed"), json!([3, 0, true, ""]));
    assert_eq!(
        project.until_task("asks", "awaiting-input")["prompt"]["text"],
        "Go on?"
    );
    assert_eq!(row("busy", "running"), json!([null, 0, false, ""]));
    assert_eq!(project.tasks()[0]["head"], project.sh("git rev-parse good"));
    insta::assert_snapshot!(project.text(&["task", "ls"]), @r"
    ok
      BRANCH  BASE    STATUS          AHEAD  BEHIND  DIRTY  TERMINAL  LAST LINE
      good    master  done            1      0       no     good      all done
      bad     master  failed (3)      0      0       yes    bad
      asks    master  awaiting-input  0      0       no     asks      Go on?
      busy    master  running         0      0       no     busy
    next:
      pairmux task report good
    ");
    project.pm(&["kill", "busy"]);
    project.pm(&["prune"]);
    assert_eq!(
        project.until_task("busy", "failed")["exit_code"],
        json!(null)
    );
    assert_eq!(project.until_task("good", "done")["exit_code"], 0);
}

#[test]
fn a_subdirectory_or_a_worktree_sees_the_same_repository() {
    let mut project = Project::new();
    project.sh("mkdir sub; echo s >sub/s; git add sub; git commit -qm sub");
    project.cwd = project.top().join("sub");
    project.work("outer", "echo o >o; git add o; git commit -qm o");
    project.cwd = project.tree("outer").join("sub");
    project.work("inner", "echo i >i");
    let listed = project.task(&["ls"]);
    assert_eq!(
        listed["tasks"][1]["path"],
        project.tree("inner").to_str().unwrap()
    );
    assert_eq!(listed["tasks"][1]["base"], "outer");
    let head = project.sh("git rev-parse HEAD");
    let main = json!({"path": project.top(), "branch": "master", "head": head, "is_main": true});
    assert_eq!(
        (&listed["worktrees"][0], &listed["worktrees"][1]["is_main"]),
        (&main, &false.into())
    );
    assert!(
        project
            .task(&["complete", "outer"])
            .expect("merged")
            .mentions("inner is now master")
    );
    project.cwd = project.tree("inner");
    project.task(&["complete", "inner"]).expect("merged");
    project.cwd = project.top();
    assert_eq!(project.sh("cat o i"), "o\ni");
    project.assert_clean("master");
}

#[test]
fn the_diff_has_all_the_work_and_only_the_work_and_touches_no_index() {
    let project = Project::new();
    project.work("t", "echo one >one; git add one; git commit -qm one; git mv b c; echo more >>a; echo 新 >'新 file'; touch x.local");
    project.sh("echo later >later; git add later; git commit -qm later");
    project.sh(
        "git config diff.external false; git config color.ui always; git config diff.noprefix true",
    );
    let indexes =
        || project.sh("cksum .git/index .git/worktrees/t/index; ls -i .git/worktrees/t/index");
    let before = indexes();
    let diff = project.task(&["diff", "t"]).expect("ok");
    let report = project.task(&["report", "t"]).expect("ok");
    project.tasks();
    assert_eq!(indexes(), before);
    let file = |path| json!({"path": path, "added": 1, "removed": 0});
    let renamed = json!({"path": "c", "added": 0, "removed": 0, "renamed_from": "b"});
    assert_eq!(
        diff["files"],
        json!([file("a"), renamed, file("one"), file("新 file")])
    );
    assert_eq!(report.output(), diff.output());
    assert!(std::path::Path::new(report.text("log_path")).is_file());
    project.write("patch", diff.output());
    assert_eq!(
        project.sh("git apply ../patch; cat a c one '新 file'; git reset -q --hard; git clean -qf"),
        "a\nmore\nb\none\n新"
    );

    let cut = project.task(&["diff", "t", "--max-bytes", "100"]);
    assert!(cut.output().len() <= 100);
    assert_eq!(
        cut["truncated"]["get_full"],
        "pairmux task diff t --max-bytes 0"
    );
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.task(&["diff", "t"]).output(), diff.output());
    assert_eq!(project.task(&["report", "t"])["task"]["stage"], "merged");
}

#[test]
fn the_log_is_whole_and_outlives_the_task_its_name_and_prune() {
    let project = Project::new();
    project.work("a/b", "seq 20000");
    let whole = || {
        project
            .task(&["log", "a/b", "--max-bytes", "0"])
            .output()
            .to_owned()
    };
    assert_eq!(whole(), project.sh("seq 20000"));
    assert!(project.task(&["log", "a/b"])["truncated"].is_object());
    project.task(&["complete", "a/b"]).expect("merged");
    project.pm(&["prune"]);
    assert_eq!(whole(), project.sh("seq 20000"));
    project.work("a/b", "echo second");
    project.task(&["abort", "a/b"]).expect("aborted");
    assert_eq!(whole(), "second");
    let all = project.task(&["log", "a/b", "--all"]);
    assert!(
        all.output().contains("\n20000\n=== a/b") && all.output().ends_with("second"),
        "{all}"
    );
}

#[test]
fn a_live_task_keeps_its_log_and_exit_code_when_its_journal_goes() {
    let mut project = Project::new();
    let other_disk = tempfile::tempdir_in("/dev/shm");
    for branch in ["near", "far"] {
        // Where there is a second file system, the link cannot be in the repository.
        if let ("far", Ok(dir)) = (branch, &other_disk) {
            project.set("PAIRMUX_STATE_DIR", dir.path());
        }
        project
            .begin(branch, "echo summary; exit 3", &[])
            .expect("created");
        project.pm(&["wait", branch, "--done"]);
        project.sh("rm -f .git/pairmux/tasks/*/exit");
        let assert_kept = || {
            let log = project.task(&["log", branch]);
            assert_eq!(
                (log.output(), &log["task"]["exit_code"]),
                ("summary", &json!(3))
            );
        };
        for _ in 0..2 {
            project.pm(&["new", "--name", branch]).expect("created");
            assert_kept();
            project.pm(&["kill", branch]).expect("killed");
        }
        project.pm(&["prune"]).expect("pruned");
        assert_kept();
        project.task(&["abort", branch]).expect("aborted");
        assert_kept();
    }
    let links = "find .git/pairmux \"${PAIRMUX_STATE_DIR:-$HOME}\" -name 'log-*'";
    assert_eq!(project.sh(links), "");
}

#[test]
fn long_lists_follow_max_bytes_and_count_what_they_lack() {
    let project = Project::new();
    let names = "seq -f \"$(printf %0200d 0)%g$suffix\" 500 | xargs touch";
    project.work("t", &format!("for suffix in .js .local; do {names}; done"));
    let counts = |reply: &crate::support::Reply, list: &str| {
        let omitted = reply["omitted"][list].as_u64().unwrap_or(0) as usize;
        (reply[list].as_array().unwrap().len() + omitted, omitted > 0)
    };
    for verb in ["diff", "report"] {
        let reply = project.task(&[verb, "t", "--max-bytes", "1000"]);
        assert_eq!(counts(&reply, "files"), (500, true));
        assert!(reply.json.to_string().len() < 6000 && reply.mentions("left out"));
    }
    assert!(
        project
            .text(&["task", "report", "t"])
            .contains("500 file(s) changed")
    );
    assert_eq!(
        counts(&project.task(&["abort", "t"]), "ignored"),
        (500, true)
    );
    let whole = project.task(&["diff", "t", "--max-bytes", "0"]);
    assert_eq!(
        [counts(&whole, "files"), counts(&whole, "ignored")],
        [(500, false); 2]
    );
}

#[test]
fn a_missing_task_or_log_is_an_error_and_no_name_escapes() {
    let project = Project::new();
    project.sh("git branch mine");
    for verb in ["report", "diff", "log", "complete", "abort"] {
        project.task(&[verb, "mine"]).fails("E_NO_TERMINAL");
        project.task(&[verb, "../x"]).fails("E_BAD_ARGS");
    }
    project.assert_clean("master mine");
    project.work("t", "echo said");
    project.pm(&["prune"]);
    project.sh("rm -rf .git/pairmux/tasks/*/log-* \"$HOME/.local/state/pairmux/.tasks\"");
    project.task(&["log", "t"]).fails("E_NO_TERMINAL");
}

#[test]
fn a_damaged_or_later_record_hides_no_other_task() {
    let project = Project::new();
    project.work("t", "true");
    let record = project.sh("ls .git/pairmux/tasks/*/task.json");
    assert_eq!(
        project.sh(&format!("ls -ld .git/pairmux {record} | cut -c-10")),
        "drwx------\n-rw-------"
    );
    project.work("u", "true");
    for (content, complaint) in [("{", "cannot read"), (r#"{"version":2}"#, "later pairmux")] {
        std::fs::write(project.top().join(&record), content).unwrap();
        assert!(project.task(&["ls"]).mentions(complaint));
        assert_eq!(project.tasks().len(), 1);
        project.task(&["abort", "t"]).expect("error");
    }
    assert!(project.tree("t").exists());
}

#[test]
fn ahead_counts_from_the_base_whatever_the_branch_tracks() {
    let project = Project::new();
    project.sh("git init -q --bare ../origin; git remote add origin \"$PWD/../origin\"");
    project.work("a=b", "git commit -q --allow-empty -m one");
    project.work(
        "pushed",
        "git commit -q --allow-empty -m one; git push -qu origin HEAD",
    );
    project.work(
        "away",
        "git commit -q --allow-empty -m one; git checkout -q --detach master",
    );
    let ahead = Vec::from_iter(project.tasks().iter().map(|task| task["ahead"].clone()));
    assert_eq!(ahead, [1, 1, 1]);
}

#[test]
fn events_finds_a_tasks_terminal_by_its_branch() {
    let project = Project::new();
    project.begin("other", "printf 'Not me? '; read -r line", &[]);
    project.until_task("other", "awaiting-input");
    project.begin("fix/it", "printf 'Go on? '; read -r line", &[]);
    let watch = [
        "events",
        "--branch",
        "fix/it",
        "--on",
        "needs-input",
        "--wait",
        "--timeout",
        "60s",
    ];
    let printed = project.text(&[&["--json"], &watch[..]].concat());
    assert!(
        printed.contains("Go on?") && !printed.contains("Not me?"),
        "{printed}"
    );
}
