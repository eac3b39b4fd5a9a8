//! The user's hooks, identity, submodules and kinds of repository.

use super::project::{Project, message};

const FILL: [&str; 2] = ["--setup", "git submodule update -q --init"];

fn with_submodule() -> Project {
    let project = Project::new();
    project.sh(
        "git config --global protocol.file.allow always; git clone -q . ../lib
        git submodule add -q ../lib 'the lib'; git commit -qm lib",
    );
    project
}

#[test]
fn the_users_hooks_run_and_can_refuse() {
    let project = Project::new();
    let record = |name| format!("echo {name} $(git branch --show-current) >>\"$HOME/hooks\"");
    let refusing = ["pre-commit", "commit-msg", "pre-merge-commit"];
    for name in ["post-checkout", "post-merge"] {
        project.hook(name, &record(name));
    }
    project.work("t", "echo t >t");
    let before = project.state();
    for name in refusing {
        project.hook(name, &format!("echo {name} says no; exit 1"));
        assert!(
            message(&project.task(&["complete", "t"]).fails("E_GIT"))
                .contains(&format!("{name} says no"))
        );
        assert_eq!(project.state(), before);
        project.sh(&format!("rm .git/hooks/{name}"));
    }
    project.hook(
        "pre-commit",
        &format!("{}; echo formatted >t; git add t", record("pre-commit")),
    );
    project.hook("pre-merge-commit", &record("pre-merge-commit"));
    project.hook("commit-msg", "printf '\\nChecked: yes\\n' >>\"$1\"");
    project
        .task(&["complete", "t", "--test", "grep formatted t"])
        .expect("merged");
    assert_eq!(
        project.sh("cat ~/hooks"),
        "post-checkout t\npre-commit t\npre-merge-commit t\npost-merge master"
    );
    assert_eq!(
        project.sh("cat t; git log --format=%b | grep -c Checked"),
        "formatted\n2"
    );
}

#[test]
fn commits_are_signed_if_the_user_signs() {
    let project = Project::new();
    project.stub(
        "sign",
        r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo SIGNATURE",
    );
    project.sh("git config commit.gpgSign true; git config gpg.program sign");
    project.work("t", "echo t >t");
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(
        project.sh("for c in HEAD HEAD^2; do git cat-file -p $c; done | grep -c gpgsig"),
        "2"
    );
}

#[test]
fn without_an_identity_the_commits_are_pairmuxs() {
    let project = Project::new();
    project.write("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    project.work("t", "echo t >t");
    project.work("u", "echo u >u");
    assert!(
        project
            .task(&["complete", "t"])
            .expect("merged")
            .mentions("user.name")
    );
    project.task(&["abort", "u"]).expect("aborted");
    assert_eq!(
        project.sh("git log -2 --topo-order --format=%an"),
        "pairmux\npairmux"
    );
}

#[test]
fn a_hooks_variables_lead_neither_us_nor_the_agent_to_the_users_index() {
    let mut project = Project::new();
    let git_dir = project.top().join(".git");
    project.set("GIT_DIR", &git_dir);
    project.set("GIT_INDEX_FILE", git_dir.join("index"));
    project.work("t", "echo t >t; git add t; git commit -qm t; echo u >u");
    assert_eq!(
        project.sh("git log --format=%s; git status --porcelain"),
        "first"
    );
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("cat t u; git status --porcelain"), "t\nu");
}

#[test]
fn a_task_with_submodules_completes_whether_or_not_they_are_filled() {
    let project = with_submodule();
    project.work("empty", "echo e >e");
    project.finish(project.begin("filled", "cp 'the lib/a' copy", &FILL));
    for branch in ["empty", "filled"] {
        let merged = project
            .task(&["complete", branch, "--test", "true"])
            .expect("merged");
        assert_eq!(merged["nested_refs"], serde_json::json!([]));
    }
    assert_eq!(
        project.sh("cat e copy 'the lib/b'; git status --porcelain"),
        "e\na\nb"
    );
    project.assert_clean("master");
}

#[test]
fn work_inside_a_submodule_is_not_lost() {
    let project = with_submodule();
    for branch in ["kept", "dropped"] {
        project.finish(project.begin(branch, &format!("echo {branch} >'the lib/a'"), &FILL));
    }
    assert!(project.task(&["diff", "kept"]).mentions("the lib"));
    assert!(message(&project.task(&["complete", "kept"]).fails("E_GIT")).contains("the lib"));
    project.sh("git -C '.worktrees/kept/the lib' commit -qam kept");
    project.task(&["complete", "kept"]).expect("merged");
    assert_eq!(
        project.sh("git submodule update -q --no-fetch; cat 'the lib/a'"),
        "kept"
    );
    let aborted = project.task(&["abort", "dropped"]).expect("aborted");
    let saved = aborted["nested_refs"][0]["ref"].as_str().unwrap();
    assert_eq!(project.sh(&format!("git show {saved}:a")), "dropped");
    project.assert_clean("master");
}

#[test]
fn a_repository_that_the_agent_made_is_not_merged_as_a_pointer() {
    let project = Project::new();
    project.work(
        "t",
        "git init -q app; cd app; echo one >f; git add f; git commit -qm one; echo two >f",
    );
    assert!(message(&project.task(&["complete", "t"]).fails("E_GIT")).contains("app"));
    let aborted = project.task(&["abort", "t"]).expect("aborted");
    let saved = aborted["nested_refs"][0]["ref"].as_str().unwrap();
    assert_eq!(
        project.sh(&format!("git show {saved}^:f {saved}:f")),
        "one\ntwo"
    );
}

#[test]
fn other_kinds_of_repository_work() {
    let mut project = with_submodule();
    project.sh(
        "mkdir -p in out; touch in/f out/f; git add in out; git commit -qm folders
        git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../linked master
        git clone -q --separate-git-dir ../apart.git . ../apart
        git clone -q --sparse . ../sparse; git -C ../sparse sparse-checkout set in
        git clone -q . ../moved; mkdir ../disk; ln -s ../disk ../moved/.worktrees",
    );
    let places = ["linked", "apart", "sparse", "moved"].map(|name| project.root.join(name));
    for place in places.into_iter().chain([project.top().join("the lib")]) {
        project.cwd = place.clone();
        project.work("t", "echo t >t; mkdir -p far; echo f >far/f");
        project.sh_in(&place, "echo l >l; git add l; git commit -qm later");
        project
            .task(&["complete", "t", "--test", "cat t l far/f"])
            .expect("merged");
        let left = "git diff --name-only HEAD^ | xargs; git status --porcelain; git branch --list t; cat t";
        assert_eq!(project.sh_in(&place, left), "far/f t\nt", "{place:?}");
    }
}

#[test]
fn files_in_a_submodule_that_is_not_checked_out_are_not_lost() {
    let project = with_submodule();
    project.work("t", "echo mine >'the lib/new'");
    assert!(project.task(&["diff", "t"]).mentions("the lib"));
    project.task(&["complete", "t"]).fails("E_GIT");
    let aborted = project.task(&["abort", "t"]).expect("aborted");
    let saved = aborted["nested_refs"][0]["ref"].as_str().unwrap();
    assert_eq!(project.sh(&format!("git show {saved}:new")), "mine");
}

#[test]
fn hooks_in_an_ignored_directory_are_taken_from_the_users_checkout() {
    let project = Project::new();
    project.work("t", "echo t >t");
    project.hook(
        "pre-commit",
        "echo not in $(git branch --show-current); exit 1",
    );
    project.sh(
        "mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; mv .git/hooks/pre-commit .husky/_
        git config core.hooksPath .husky/_",
    );
    let refused = project.task(&["complete", "t"]).fails("E_GIT");
    assert!(message(&refused).contains("not in t"), "{refused}");
    project.sh("mv .husky/_/pre-commit .husky/_/commit-msg; echo '#!/bin/sh' >.husky/_/commit-msg");
    let merged = project.task(&["complete", "t"]).expect("merged");
    assert!(merged.mentions("lacks the hooks in .husky/_"), "{merged}");
}
