//! Frames for a day with tasks: dialogs, finished agents, reviews and the form.

use super::{frame, layer, press, preview, review, sample_app};
use crate::core::Finished;
use crate::task::{Defaults, Project};
use crate::tui::Effect;

#[test]
fn a_review_goes_from_file_to_file_and_comments_on_the_current_one() {
    let mut app = sample_app();
    app.listings.tasks[0].conflicts = vec!["src/b".into()];
    app.rebuild(&layer("pairmux"));
    let patch = |path| format!("diff --git a/{path} b/{path}\n@@ -1 +1 @@\n-old\n+new\n");
    review(
        &mut app,
        &["a", "src/b", "c"].map(patch).concat(),
        &["a", "src/b", "c"],
    );
    frame(&mut app, 80, 24);
    press(&mut app, "]]][");
    insta::assert_snapshot!([frame(&mut app, 80, 24), frame(&mut app, 120, 10)].join("\n\n"));
    press(&mut app, "s");
    assert!(frame(&mut app, 80, 24).contains("In src/b:"));
}

#[test]
fn what_is_being_approved_is_shown_whole_or_said_to_be_cut() {
    let mut app = sample_app();
    let mut ask = |subject: String| {
        let dialog = app.listings.terminals[0]
            .row
            .attention
            .dialog
            .insert(Default::default());
        (dialog.gist, dialog.subject) = (subject.clone(), subject);
        app.rebuild(&layer("pairmux"));
        press(&mut app, "g\t");
        preview(&mut app, "Do you want to proceed?\n1. Yes", (220, 50));
        frame(&mut app, 80, 24)
    };
    let shown = ask(format!("git clean {}the-end", "some/path ".repeat(100)));
    assert!(
        shown.contains("fix-login  git clean") && shown.contains("the-end"),
        "{shown}"
    );
    assert!(!shown.contains("Fix the login"), "{shown}");
    assert!(ask("echo\n".repeat(40)).contains("25 more lines"));
}

#[test]
fn a_finished_agent_is_marked_until_the_user_goes_to_it() {
    let mut app = sample_app();
    let row = &mut app.listings.terminals[0].row;
    row.agent.state = Some(crate::journal::Activity::Idle);
    row.attention.unseen = true;
    row.attention.finished = Some(Finished {
        last_line: Some("All done.".into()),
        ..Finished::default()
    });
    let mut after = |keys| {
        press(&mut app, keys);
        app.rebuild(&layer("pairmux"));
        frame(&mut app, 80, 24)
    };
    after("");
    let passed_over = after("Gg");
    assert!(
        passed_over.contains("★ fix-login  All done.") && passed_over.contains("3m ago"),
        "{passed_over}"
    );
    assert!(after("\t").contains("◇ fix-login"));
    assert!(matches!(app.effects[..], [Effect::MarkSeen(_)]));

    let attention = &mut app.listings.terminals[0].row.attention;
    attention.finished = Some(Finished {
        error: Some("rate_limit".into()),
        ..Finished::default()
    });
    app.rebuild(&layer("pairmux"));
    assert!(frame(&mut app, 80, 24).contains("▲ fix-login  Failed: rate_limit"));
}

#[test]
fn a_key_for_a_form_is_no_look_at_the_row_behind_it() {
    let mut app = sample_app();
    frame(&mut app, 80, 24);
    press(&mut app, "T");
    app.listings.terminals[3].row.attention.unseen = true;
    app.rebuild(&layer("pairmux"));
    press(&mut app, "\r");
    assert!(app.look.is_none());
    press(&mut app, "g");
    assert!(app.look.is_some());
}

#[test]
fn the_form_for_a_task_shows_the_defaults_once_they_are_trusted() {
    let mut app = sample_app();
    app.listings.projects = vec![Project {
        root: "/home/me/shop".into(),
        branch: Some("develop".into()),
        defaults: Defaults {
            setup: Some("npm ci".into()),
            ..Defaults::default()
        },
        fallback_command: Some("claude -p".into()),
        ..Project::default()
    }];
    press(&mut app, "T");
    assert!(frame(&mut app, 80, 24).contains(r#"setup = "npm ci""#));
    app.listings.projects[0].is_trusted = true;
    press(&mut app, "nT");
    let form = frame(&mut app, 80, 24);
    for text in [
        "develop",
        "npm ci  (.pairmux.toml)",
        "claude -p, which gets the prompt",
    ] {
        assert!(form.contains(text), "{form}");
    }
}
