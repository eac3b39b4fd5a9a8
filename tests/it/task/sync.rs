//! Conflicts with the base: seeing them coming, and `task sync`.

use serde_json::{Value, json};

use super::project::Project;

fn standing(project: &Project) -> Value {
    let task = &project.tasks()[0];
    json!([task["behind"], task["conflicts"]])
}

#[test]
fn a_listing_foresees_conflicts_in_uncommitted_work_and_changes_nothing() {
    let project = Project::new();
    project.work("t", "echo theirs >a; git commit -qam a");
    assert_eq!(standing(&project), json!([0, []]));
    project.sh("echo ours | tee a b 'n w'; git add .; git commit -qm ours");
    assert_eq!(standing(&project), json!([1, ["a"]]));
    project.sh_in(&project.tree("t"), "rm b; echo them >'n w'");
    let before = project.state();
    for _ in 0..2 {
        assert_eq!(standing(&project), json!([1, ["a", "b", "n w"]]));
    }
    assert_eq!(project.state(), before);
    project.sh_in(&project.tree("t"), "echo ours >'n w'");
    assert_eq!(standing(&project), json!([1, ["a", "b"]]));
    project.sh("git revert --no-edit HEAD");
    assert_eq!(standing(&project), json!([2, []]));
}

#[test]
fn sync_commits_and_merges_but_not_under_a_working_agent() {
    let project = Project::new();
    project.sh("echo key >env; echo env >.worktreeinclude");
    project.begin("t", "echo t >t; printf 'Go? '; read -r line", &[]);
    project.until_task("t", "awaiting-input");
    project.sh("echo later >b; git commit -qam later");
    project.task(&["sync", "t"]).fails("E_BUSY");
    project.pm(&["send", "t", "--enter"]);
    project.until_task("t", "done");
    for _ in 0..2 {
        let task = &project.task(&["sync", "t"]).expect("synced")["task"];
        assert_eq!(
            json!([task["ahead"], task["behind"], task["dirty"]]),
            json!([2, 0, false])
        );
    }
    assert_eq!(
        project.sh_in(
            &project.tree("t"),
            "git log --first-parent --format=%s; git status -s; cat b"
        ),
        "Merge master into t\nagent: t\nfirst\n?? env\nlater"
    );
}

#[test]
fn a_conflict_stays_open_until_its_files_are_resolved() {
    let project = Project::new();
    project.work("t", "echo theirs >a; rm b");
    project.sh("echo ours | tee a b c; git add .; git commit -qm ours");
    let (tree, refused) = (project.tree("t"), |verb| {
        project.task(&[verb, "t"]).fails("E_CONFLICT")["conflicts"].clone()
    });
    assert_eq!(refused("sync"), json!(["a", "b"]));
    project.sh_in(
        &tree,
        "git rev-parse MERGE_HEAD; grep '^<<<<<<<' a; git add a",
    );
    assert_eq!(refused("complete"), json!(["a", "b"]));
    project.sh_in(&tree, "echo both >a");
    // It has no markers, but nobody has said whether it is to stay.
    assert_eq!(refused("sync"), json!(["b"]));
    assert_eq!(standing(&project), json!([1, ["b"]]));
    project.sh_in(&tree, "rm b");
    assert_eq!(standing(&project), json!([1, []]));
    let diff = project.task(&["diff", "t"]);
    assert_eq!(diff["files"].as_array().unwrap().len(), 2, "{diff}");
    project
        .task(&["complete", "t", "--expect", diff.text("diff_hash")])
        .expect("merged");
    assert_eq!(project.sh("cat a c; ls"), "both\nours\na\nc");
}

#[test]
fn sync_overwrites_no_ignored_file_and_finishes_no_merge_of_the_users() {
    let project = Project::new();
    project.work("t", "echo mine >x.local; echo theirs >a");
    project.sh("echo ours | tee a x.local; git add -f a x.local; git commit -qm ours");
    project.task(&["sync", "t"]).fails("E_GIT");
    project.sh_in(
        &project.tree("t"),
        "grep mine x.local; ! git merge master; echo both >a",
    );
    project.task(&["sync", "t"]).fails("E_GIT");
}
