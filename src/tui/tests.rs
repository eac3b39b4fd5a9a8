//! Snapshots of whole frames drawn from fixed listings, and properties that hold for any input.

mod tasks;

use std::path::Path;

use proptest::prelude::*;
use ratatui::layout::Rect;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::actions::{send, view};
use super::app::App;
use super::draw::{self, Clock};
use super::input::{Decoder, InputEvent};
use super::review::{Review, Reviewed};
use super::sources::{ListedServer, ListedTerminal, Preview, PreviewContent};
use super::theme::ColourScheme;
use crate::core::{Context, Endpoint, Row};
use crate::model::Hints;
use crate::status::agent::Screen;
use crate::status::{PaneStatus, Prompt, PromptKind};
use crate::task::{Card, FileChange};
use crate::text::picture::Picture;
use crate::tmux::Tmux;

fn layer(socket: &str) -> Context {
    let tmux = Tmux::under(Path::new("/nowhere"), socket.parse().unwrap());
    Context::at(Endpoint::new(tmux, "/nowhere".into()), Hints::default())
}

fn listed(path: &str, status: PaneStatus, command: &str) -> ListedTerminal {
    let asked = |kind, text: &str| Prompt {
        kind,
        text: text.into(),
        evidence: Vec::new(),
        options: Vec::new(),
    };
    let mut row = Row {
        name: path.rsplit('/').next().unwrap().into(),
        status,
        current_cmd: Some(command.into()),
        last_activity: Some(jiff::Timestamp::UNIX_EPOCH),
        exit_code: Some(2),
        prompt: Some(asked(PromptKind::Secret, "Password:")),
        ..Row::default()
    };
    if command == "codex" {
        row.agent.name = Some(command.into());
        row.prompt = Some(asked(PromptKind::Open, "Run this command?"));
    }
    ListedTerminal {
        path: path.into(),
        row,
        layer: Some(layer("pairmux")),
        created_at: jiff::Timestamp::UNIX_EPOCH,
        token: Some(path.into()),
        pane: "%0".parse().ok(),
        program: None,
        directory: "/home/me/shop".into(),
        branch: Some("main".into()),
        notes: Vec::from_iter((path == "t2").then(|| "look at this".into())),
        has_task_ended: false,
        is_own: false,
    }
}

fn server() -> ListedServer {
    let pane = |id: u8, left: u8, command| {
        json!({"id": format!("%{id}"), "index": id, "active": id == 0, "left": left, "top": 0, "width": 20,
            "height": 4, "command": command, "cwd": "/srv", "status": "idle", "activity": 0})
    };
    let window = json!({"id": "@0", "index": 0, "name": "code", "active": true, "layout": "", "status": "idle",
        "panes": [pane(0, 0, "bash"), pane(1, 21, "zsh")]});
    let session = |id, name| json!({"id": id, "name": name, "attached": true, "windows": [window]});
    let topology =
        json!({"generation": "1", "sessions": [session("$1", "view-7-1"), session("$0", "work")]});
    ListedServer {
        layer: layer("default"),
        is_layer: false,
        topology: serde_json::from_value(topology).unwrap(),
    }
}

fn sample_app() -> App {
    let mut app = App::new(ColourScheme::default(), String::new);
    app.home = Some("/home/me".into());
    app.listings.terminals = vec![
        listed("fix", PaneStatus::AwaitingInput, "codex"),
        listed("fix/tests", PaneStatus::Running, "cargo test 日本語"),
        listed("t10", PaneStatus::Dead, ""),
        listed("t2", PaneStatus::AwaitingInput, "sudo make install"),
    ];
    app.listings.tasks = vec![Card {
        branch: "fix-login".into(),
        base: "main".into(),
        prompt: "Fix the login".into(),
        token: Some("fix".into()),
        ahead: Some(2),
        dirty: Some(true),
        ..Card::default()
    }];
    app.listings.servers = vec![server()];
    app.rebuild(&layer("pairmux"));
    app
}

fn press(app: &mut App, keys: &str) {
    for input in Decoder::default().feed(keys.as_bytes()) {
        app.handle(input);
    }
}

fn preview(app: &mut App, screen: &str, (width, height): (usize, usize)) {
    let picture = Picture::parse(screen.as_bytes(), width, height, Default::default());
    app.preview = app.outline.selected().map(|item| Preview {
        key: item.key.clone(),
        shown: PreviewContent::Screen(picture),
    });
}

fn review(app: &mut App, patch: &str, paths: &[&str]) {
    let file = |path: &&str| FileChange {
        path: (*path).into(),
        added: Some(1),
        removed: Some(1),
        renamed_from: None,
    };
    let review = Review {
        item: app
            .outline
            .items
            .iter()
            .find(|item| item.task.is_some())
            .unwrap()
            .clone(),
        shown: Reviewed {
            diff_hash: "f00d".into(),
            is_cut: false,
        },
        files: paths.iter().map(file).collect(),
        patch: patch.into(),
    };
    app.pager = Some(review.into_pager(&[]));
}

fn frame(app: &mut App, width: u16, height: u16) -> String {
    let clock = Clock {
        second: 200,
        tick: 0,
    };
    let buffer = draw::frame(app, Rect::new(0, 0, width, height), clock).buffer;
    let line = |cells: &[ratatui::buffer::Cell]| {
        let mut line = String::new();
        for (column, cell) in cells.iter().enumerate() {
            line.extend((line.width() <= column).then(|| cell.symbol()));
        }
        line.trim_end().to_owned()
    };
    Vec::from_iter(buffer.content.chunks(usize::from(width).max(1)).map(line)).join("\n")
}

#[test]
fn wide() {
    let mut app = sample_app();
    let screen = format!("$ sudo make install\n{}\nPassword:", "long ".repeat(30));
    preview(&mut app, &screen, (220, 50));
    insta::assert_snapshot!(frame(&mut app, 110, 20));
}

#[test]
fn narrow_with_a_window() {
    let mut app = sample_app();
    press(&mut app, "Gkk");
    preview(&mut app, "$ left              │% right", (41, 4));
    insta::assert_snapshot!(frame(&mut app, 60, 24));
}

#[test]
fn smallest() {
    let mut app = sample_app();
    let mut frames = vec![frame(&mut app, 40, 10)];
    for keys in ["asecret", "\x03\tx", "\x03:spl", "\x03/zsh"] {
        press(&mut app, keys);
        frames.push(frame(&mut app, 40, 10));
    }
    insta::assert_snapshot!(frames.join("\n\n"));
}

#[test]
fn a_real_dialog() {
    let mut app = sample_app();
    press(&mut app, "\t");
    let capture = include_bytes!("../../tests/it/agent/screens/codex-command-42x26.ansi");
    let dialog = Screen::read(capture).dialog.unwrap();
    app.modal = Some(send::options(app.outline.selected().unwrap(), dialog));
    insta::assert_snapshot!([frame(&mut app, 80, 20), frame(&mut app, 40, 10)].join("\n\n"));
}

#[test]
fn help_and_a_search_in_a_diff() {
    let mut app = sample_app();
    app.pager = Some(view::help(124));
    let help = frame(&mut app, 124, 28);
    let patch = "diff --git a/x b/x\n@@ -1 +1 @@\n-old\tone\n+new one, which is too long for a single row\n";
    review(&mut app, patch, &["x"]);
    frame(&mut app, 40, 10);
    press(&mut app, "/one\rn");
    insta::assert_snapshot!([help, frame(&mut app, 40, 10)].join("\n\n"));
}

#[test]
fn an_editor_keeps_its_text_and_its_last_line_visible() {
    let mut app = sample_app();
    press(&mut app, "z");
    let screen = format!("first\n{}-- INSERT --", "~\n".repeat(48));
    preview(&mut app, &screen, (220, 50));
    let shown = frame(&mut app, 40, 10);
    assert!(
        shown.contains("first") && shown.contains("-- INSERT --"),
        "{shown}"
    );
}

#[test]
fn every_mark_has_a_stand_in_for_terminals_that_draw_it_wide() {
    let mut app = sample_app();
    app.theme.is_ascii = true;
    for keys in ["", "\t", ":", "\x03?"] {
        press(&mut app, keys);
        let shown = frame(&mut app, 130, 40).replace(['日', '本', '語'], "");
        assert!(shown.is_ascii(), "{shown}");
    }
}

#[test]
fn a_double_click_confirms_nothing_that_it_has_opened() {
    let mut app = sample_app();
    press(&mut app, "x");
    let shown = frame(&mut app, 40, 10);
    let row = shown.lines().position(|line| line.contains("Kill  y"));
    let row = row.unwrap() + 1;
    let click = format!("\x1b[<0;4;{row}M");
    press(&mut app, "n");
    frame(&mut app, 40, 10);
    press(&mut app, &format!("{click}gx"));
    frame(&mut app, 40, 10);
    press(&mut app, &click);
    assert!(app.modal.is_some() && app.jobs.is_empty());
    press(&mut app, &format!("\x1b[<0;5;{row}M"));
    assert_eq!(app.jobs.len(), 1);
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn no_input_at_any_size_panics_or_draws_a_control_character(
        steps in prop::collection::vec(
            ("[ -~\t\r\x03\x11]|\x1b\\[[A-D]|\x1b\\[<(0|2|32|64|65);[1-9][0-9]?;1?[1-9]M", 0..130u16, 0..32u16),
            1..12,
        ),
        text in "[a 日\u{301}\n\t\x1b\x07\u{9b}\u{202e}]{0,80}",
    ) {
        let mut app = sample_app();
        for terminal in &mut app.listings.terminals {
            (terminal.directory, terminal.notes) = (text.clone(), vec![text.clone()]);
            terminal.row.prompt.as_mut().unwrap().text = text.clone();
        }
        app.rebuild(&layer("pairmux"));
        for (keys, width, height) in steps {
            press(&mut app, &keys);
            app.handle(InputEvent::Paste(text.clone()));
            preview(&mut app, &text, (30, 3));
            let shown = frame(&mut app, width, height).replace('\n', "");
            prop_assert!(!shown.contains(|c: char| c.is_control() || c == '\u{202e}'), "{shown:?}");
        }
    }
}
