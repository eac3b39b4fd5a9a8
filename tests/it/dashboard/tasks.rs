//! Tasks, from the prompt to the merge.

use super::Dashboard;
use crate::support::until;
use crate::task::project::Project;

#[test]
fn exactly_what_was_reviewed_is_merged_from_any_directory() {
    let project = Project::new();
    project.work(
        "fix",
        "echo committed >>a; git commit -qam one; printf 'loose\\033[8m\\n' >new",
    );
    let dashboard = Dashboard::by(&project, "cd /; pairmux tui", "↑1 ±");
    dashboard.shows("✓ fix");
    let diff = dashboard.press("d", "+committed");
    assert!(
        diff.contains("+loose\u{fffd}[8m") && diff.contains("2 files"),
        "{diff}"
    );
    dashboard.press("Mseq 400; false\r", "o shows the whole output");
    dashboard.press("o", "of 400");
    dashboard.press("q", "Review fix");
    project.sh("echo late >.worktrees/fix/late");
    dashboard.press("S\r", "has changed since");
    dashboard.press("d", "+late");
    dashboard.press("S\tFix it\r", "fix is squashed into master");
    dashboard.shows("No terminals yet");
    assert_eq!(
        project.sh("git log --format=%s; cat late"),
        "Fix it\nfirst\nlate"
    );
    Dashboard::open(&project, "No terminals yet");
}

#[test]
fn a_task_is_started_with_the_trusted_defaults_and_aborted() {
    let project = Project::new();
    project.sh(r#"echo 'cmd = "sh -c"' >.pairmux.toml"#);
    let dashboard = Dashboard::open(&project, "No terminals yet");
    // The repository's defaults may be listed a moment after the terminals.
    until("the question of trust", || {
        let asks = dashboard
            .press("T", "Cancel")
            .contains("Trust .pairmux.toml?");
        if !asks {
            dashboard.escape("Cancel");
        }
        asks
    });
    dashboard.press("y", "sh -c  (.pairmux.toml)");
    dashboard.press("echo x >kept; echo saved$?; sleep 600\ttry\r", "saved0");
    dashboard.shows("try → master");
    dashboard.press("Xy", "saved in refs/pairmux/aborted/");
    dashboard.loses("Tasks");
    assert!(project.sh("git log --all --name-only").contains("kept"));
}

#[test]
fn a_finished_task_is_marked_until_it_is_visited_and_shows_its_conflict() {
    let project = Project::new();
    project.work("fix", "echo theirs >a; echo All done.");
    project.sh("echo ours >a; git commit -qam ours");
    let is_unseen = || project.pm(&["ls"])["terminals"][0]["unseen"] == true;
    let dashboard = Dashboard::open(&project, "≠ conflict");
    assert!(dashboard.shows("1 needs you").contains(" ago") && is_unseen());
    dashboard.type_keys("\t");
    dashboard.loses("needs you");
    until("the look to be recorded", || !is_unseen());
    dashboard.press("uy", "is open, with conflicts in: a");
}

#[test]
fn what_is_lost_looks_different_and_is_restored_with_one_key() {
    let project = Project::new();
    project.pm(&["new", "--name", "shell"]).expect("created");
    project
        .begin("job", "echo begun; sleep 600", &[])
        .expect("created");
    project.until_screen("job", "begun");
    project.tmux(&["kill-server"]);
    let dashboard = Dashboard::open(&project, "2 lost");
    dashboard.shows("Tasks");
    dashboard.press("gU", "○ shell");
    // A command is never run again.
    dashboard.press("GU", "job was not restored");
}
