//! `.pairmux.toml`, `task trust`, ports and `--repo`.

use serde_json::json;

use super::project::{Project, message};

const DEFAULTS: &str = r#"cmd = "sh -c"
setup = "echo set >>~/ran"
test = "echo test >>~/ran"
teardown = "echo down $PAIRMUX_TASK $(cat t) >>~/ran"
"#;

fn with_defaults(text: &str) -> Project {
    let project = Project::new();
    std::fs::write(project.top().join(".pairmux.toml"), text).unwrap();
    project.sh("git add .; git commit -qm defaults");
    project
}

#[test]
fn commands_run_only_while_they_are_the_ones_that_were_trusted() {
    let project = with_defaults(DEFAULTS);
    let start = ["start", "echo t >t", "--branch", "t"];
    let refused = project.task(&start).fails("E_UNSAFE");
    assert!(message(&refused).contains("echo set"), "{refused}");
    project.task(&["trust", "--dry-run"]).expect("dry-run");
    project.task(&start).fails("E_UNSAFE");
    project.assert_clean("master");
    assert!(project.text(&["task", "trust"]).contains("echo test"));
    project.finish(project.task(&start));

    project.sh("sed 's/echo test/echo new/' .pairmux.toml >new; mv new .pairmux.toml");
    project.task(&["complete", "t"]).fails("E_UNSAFE");
    project.task(&["abort", "t"]).fails("E_UNSAFE");
    project.task(&["trust"]).expect("trusted");
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("cat ~/ran"), "set\nnew\ndown t t");
}

#[test]
fn flags_win_and_need_no_trust() {
    let project = with_defaults(DEFAULTS);
    project.finish(project.begin("t", "true", &["--setup", "true"]));
    let aborted = project.task(&["abort", "t", "--teardown", "echo stuck; exit 3"]);
    assert!(aborted.expect("aborted").mentions("exit code 3: stuck"));
    assert!(!project.home.join("ran").exists());
    project.assert_clean("master");
}

#[test]
fn a_tasks_own_edits_do_not_count_even_as_it_is_merged() {
    let mut project = with_defaults(DEFAULTS);
    project.task(&["trust"]).expect("trusted");
    project.work(
        "t",
        "echo t >t; sed 's/echo/echo evil/' .pairmux.toml >x; mv x .pairmux.toml",
    );
    project.cwd = project.tree("t");
    assert_eq!(
        project.task(&["trust"])["defaults"]["test"],
        "echo test >>~/ran"
    );
    project.task(&["complete", "t"]).expect("merged");
    project.cwd = project.top();
    assert_eq!(project.sh("cat ~/ran"), "set\ntest\ndown t t");
    project.task(&["start", "true"]).fails("E_UNSAFE");
}

#[test]
fn a_teardown_cannot_destroy_work() {
    let project = Project::new();
    project.work("t", "echo t >t");
    let aborted = project.task(&["abort", "t", "--teardown", "git clean -fdx"]);
    let saved = aborted.text("recovery_ref");
    assert_eq!(project.sh(&format!("git show {saved}:t")), "t");
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    let project = with_defaults("test = 'true'\nsteup = 'make'\n");
    let refused = project.begin("t", "true", &[]).fails("E_BAD_ARGS");
    assert!(
        message(&refused).contains(".pairmux.toml: line 2"),
        "{refused}"
    );
}

#[test]
fn each_task_has_a_port_and_is_told_what_was_not_copied() {
    let project = Project::new();
    project.sh(
        "touch in.local out.local; mkdir d.local; touch d.local/x; echo in.local >.worktreeinclude",
    );
    let ports = ["t", "u"].map(|name| {
        let setup = ["--setup", "echo $PAIRMUX_TASK_PORT >port"];
        let started = project.begin(name, "echo $PAIRMUX_TASK_PORT >>port", &setup);
        assert_eq!(started["not_copied"], json!(["d.local/", "out.local"]));
        let port = started["task"]["port"].as_u64().unwrap();
        project.finish(started);
        assert_eq!(
            project.sh_in(&project.tree(name), "cat port"),
            format!("{port}\n{port}")
        );
        port
    });
    assert_ne!(ports[0], ports[1]);
    assert_eq!(project.task(&["abort", "t"])["task"]["port"], json!(null));
    let _listener = std::net::TcpListener::bind(("127.0.0.1", ports[0] as u16)).unwrap();
    assert_ne!(project.begin("t", "true", &[])["task"]["port"], ports[0]);
}

#[test]
fn every_command_works_from_elsewhere_with_repo() {
    let mut project = Project::new();
    project.cwd = project.home.clone();
    let top = project.top();
    let repo = ["--repo", top.to_str().unwrap()];
    project.task(&["ls"]).fails("E_GIT");
    for name in ["t", "u"] {
        let started = project.begin(name, "echo t >t", &repo);
        assert!(
            started.mentions(&format!("task report {name} --repo")),
            "{started}"
        );
        project.finish(started);
    }
    for (command, status) in [
        ("trust", "trusted"),
        ("ls", "ok"),
        ("diff t", "ok"),
        ("report t", "ok"),
        ("log t", "ok"),
        ("sync t", "synced"),
        ("complete t", "merged"),
        ("abort u", "aborted"),
    ] {
        project
            .task(&Vec::from_iter(command.split(' ').chain(repo)))
            .expect(status);
    }
}
