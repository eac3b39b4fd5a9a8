//! Calls of git that hang.

use serde_json::json;

use super::project::{Project, message};
use crate::support::program;

#[test]
fn a_hook_that_hangs_ends_a_start_at_its_timeout() {
    let project = Project::new();
    project.hook("post-checkout", &project.gate().to_string());
    let failed = project
        .begin("t", "true", &["--timeout", "1s"])
        .fails("E_GIT");
    assert!(
        message(&failed).contains("had not finished after 3s"),
        "{failed}"
    );
    project.assert_clean("master");
}

#[test]
fn a_hook_that_hangs_ends_a_complete_and_changes_nothing() {
    let project = Project::new();
    project.work("t", "echo new >a");
    let before = project.state();
    for hook in ["pre-commit", "pre-merge-commit"] {
        project.hook(hook, &project.gate().to_string());
        let failed = project
            .task(&["complete", "t", "--timeout", "1s"])
            .fails("E_GIT");
        assert!(message(&failed).contains("was stopped"), "{failed}");
        assert_eq!(project.state(), before);
        project.sh(&format!("rm .git/hooks/{hook}"));
    }
    project.task(&["complete", "t"]).expect("merged");
}

#[test]
fn a_hook_that_hangs_after_the_merge_does_not_hide_it() {
    let project = Project::new();
    project.work("t", "echo new >a");
    let gate = project.gate();
    project.hook("post-merge", &gate.to_string());
    project
        .task(&["complete", "t", "--timeout", "1s"])
        .expect("merged");
    gate.open();
    assert_eq!(project.sh("cat a"), "new");
}

#[test]
fn a_status_that_hangs_leaves_a_listing_with_what_is_known() {
    let project = Project::new();
    project.work("t", "true");
    let real = program("git");
    let script = format!(
        r#"case "$*" in *" status "*) exec {} ;; esac; exec {} "$@""#,
        project.gate(),
        real.display()
    );
    project.stub("git", &script);
    let listing = project.task(&["ls"]).expect("ok");
    let task = &listing["tasks"][0];
    assert_eq!((&task["dirty"], &task["ahead"]), (&json!(null), &json!(0)));
    assert!(listing.mentions("had not finished"), "{listing}");
}
