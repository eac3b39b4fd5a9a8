//! Screenshots of real panes, decoded and checked by the pixel.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Reply, Sandbox, until};

type Rgb = [u8; 3];

const CELL: (usize, usize) = (10, 20);
const MARGIN: usize = 10;

struct Shot {
    reply: Reply,
    size: (usize, usize),
    pixels: Vec<Rgb>,
}

impl Shot {
    #[track_caller]
    fn of(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let reply = sandbox
            .pm(&[&["screenshot", "--output", "s.png"], arguments].concat())
            .expect("ok");
        let file = std::io::Cursor::new(fs::read(reply.text("path")).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        Self {
            reply,
            size: (frame.width as usize, frame.height as usize),
            pixels: bytes.as_chunks().0.into(),
        }
    }

    fn background(&self) -> Rgb {
        self.pixels[0]
    }

    /// Counted from the corner of the first cell.
    fn pixel(&self, x: usize, y: usize) -> Rgb {
        self.pixels[(y + MARGIN) * self.size.0 + x + MARGIN]
    }

    fn cell(&self, column: usize, row: usize) -> Vec<Rgb> {
        let pixel = |at| self.pixel(column * CELL.0 + at % CELL.0, row * CELL.1 + at / CELL.0);
        (0..CELL.0 * CELL.1).map(pixel).collect()
    }

    fn colours(&self, column: usize, row: usize) -> BTreeSet<Rgb> {
        self.cell(column, row).into_iter().collect()
    }

    /// How far a cell is from being blank.
    fn ink(&self, column: usize, row: usize) -> u32 {
        let distance = |pixel: &Rgb| u32::from(pixel[1].abs_diff(self.background()[1]));
        self.cell(column, row).iter().map(distance).sum()
    }
}

/// Opens the terminal `name`, of 20x5, and leaves `text` on its screen.
fn show(sandbox: &Sandbox, name: &str, text: &str) {
    let file = sandbox.write(
        "text",
        format!("\x1b[H\x1b[2J{text}\x1b7\x1b[5;17Hend\x1b8"),
    );
    let command = format!("cat {}; exec sleep 600", file.display());
    sandbox.pm(&["new", "--name", name, "--size", "20x5", "--cmd", &command]);
    sandbox.until_screen(name, "end");
}

fn shot_of(text: &str) -> Shot {
    let sandbox = Sandbox::new();
    show(&sandbox, "t", text);
    Shot::of(&sandbox, &["t"])
}

#[test]
fn every_kind_of_colour_is_exact() {
    let shot = shot_of(
        "\x1b[48;5;67m \x1b[48;5;244m \x1b[48;2;1;2;3m \x1b[41m \x1b[101m \x1b[m\n\x1b[38;2;9;8;7m█\x1b[7m \x1b[m\n",
    );
    assert_eq!(shot.size, (220, 120));
    for (column, colour) in [[95, 135, 175], [128; 3], [1, 2, 3]]
        .into_iter()
        .enumerate()
    {
        assert_eq!(shot.colours(column, 0), [colour].into());
    }
    let [red, bright] = [3, 4].map(|column| shot.cell(column, 0)[0]);
    assert!(
        red[0] / 2 > red[1] && bright[0] > red[0],
        "{red:?} {bright:?}"
    );
    assert_eq!(
        &shot.colours(0, 1) | &shot.colours(1, 1),
        [[9, 8, 7]].into()
    );
}

#[test]
fn each_attribute_has_a_look_of_its_own() {
    let codes = [
        "0", "1", "2", "8", "3", "1;3", "4", "4:2", "4:3", "4:4", "4:5", "4;58;5;1", "7", "9", "53",
    ];
    let rows = codes.chunks(5).map(|row| {
        String::from_iter(
            row.iter()
                .map(|code| format!("\x1b[{code}mx\x1b[m "))
                .chain(["\n".into()]),
        )
    });
    let shot = shot_of(&String::from_iter(rows));
    let looks = BTreeSet::from_iter((0..codes.len()).map(|at| shot.cell(at % 5 * 2, at / 5)));
    // tmux 3.2 does not report an underline's colour.
    let is_old = Sandbox::new().tmux(&["-V"]).starts_with("tmux 3.2");
    assert_eq!(looks.len(), codes.len() - usize::from(is_old));
    let [plain, bold, faint, hidden] = [0, 2, 4, 6].map(|column| shot.ink(column, 0));
    assert!(bold > plain && plain > faint && faint > 0 && hidden == 0);
}

#[test]
fn lines_and_blocks_join_without_gaps() {
    let shot = shot_of("╭─┬─╮ ▐█▌ ⠁⣿\n│ │ │ ▝▀▘\n╰─┴─╯\n");
    let text = shot.pixel(15, 9);
    assert_ne!(text, shot.background());
    assert!((9..40).all(|x| shot.pixel(x, 9) == text && shot.pixel(x, 49) == text));
    assert!((14..45).all(|y| [4, 24, 44].iter().all(|x| shot.pixel(*x, y) == text)));
    assert!((65..85).all(|x| (0..30).all(|y| shot.pixel(x, y) == text)));
    assert_eq!(shot.ink(11, 0), 8 * shot.ink(10, 0));
}

#[test]
fn the_cursor_is_drawn_unless_the_program_hides_it() {
    let [shown, hidden] = ["", "\x1b[?25l"].map(|mode| shot_of(&format!("{mode}\x1b[2;4H")));
    assert_eq!((shown.colours(3, 1).len(), hidden.ink(3, 1)), (1, 0));
    assert!(shown.ink(3, 1) > 0 && shown.ink(2, 1) == 0);
}

#[test]
fn wide_and_combining_characters_keep_their_cells() {
    let shot = shot_of("\x1b[48;5;21m漢\x1b[me\u{301}🚀|\n  e  |\n");
    assert_eq!(shot.cell(5, 0), shot.cell(5, 1));
    assert!(shot.colours(1, 0).contains(&[0, 0, 255]));
    assert!(shot.ink(2, 0) > shot.ink(2, 1));
    assert!(
        shot.cell(3, 0).iter().any(|[red, _, blue]| red / 2 > *blue),
        "the rocket has no flame"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_character_that_the_font_lacks_is_named_until_a_font_for_it_is_installed() {
    let mut sandbox = Sandbox::new();
    sandbox.set("XDG_DATA_DIRS", "/nonexistent");
    sandbox.write("home/.fonts/damaged.ttf", &dejavu::sans::regular()[..300]);
    show(&sandbox, "t", "אב⏺⎿\n");
    let boxed = Shot::of(&sandbox, &["t"]);
    assert_eq!(
        boxed.reply["screenshot"]["missing"],
        serde_json::json!(["א", "ב"])
    );
    assert!(boxed.reply.mentions("U+05D0") && boxed.ink(0, 0) > 0);
    assert_eq!(boxed.cell(0, 0), boxed.cell(1, 0));

    sandbox.write("home/.local/share/fonts/a/b.TTF", dejavu::sans::regular());
    let drawn = Shot::of(&sandbox, &["t"]);
    assert_eq!(drawn.reply["screenshot"]["missing"], serde_json::json!([]));
    assert_ne!(drawn.cell(0, 0), drawn.cell(1, 0));
}

/// tmux is the judge: a client attached in a second pane draws the window, and that pane's
/// screenshot must be the window's.
#[test]
fn a_window_looks_as_it_does_to_an_attached_client() {
    let sandbox = Sandbox::new();
    let tmux = |line: &str| sandbox.tmux(&Vec::from_iter(line.split(' ')));
    let program = sandbox.write(
        "program",
        "printf '\\033[33mpane\\033[m %s' \"$TMUX_PANE\"; exec sleep 600",
    );
    let program = format!("sh {}", program.display());
    tmux(&format!(
        "new -d -s seen {program} ; set status off ; resizew -x 61 -y 21"
    ));
    for split in ["-h -t %0", "-v -t %1", "-v -t %0"] {
        tmux(&format!("splitw {split} {program}"));
    }
    tmux("new -d -s viewer env -u TMUX tmux -u -L pairmux attach -t seen ; resizew -x 61 -y 21");
    for (change, sign) in [
        ("selectp -t %2", "┼"),
        (
            "resizep -t %2 -U 3 ; set -w -t @0 pane-border-lines heavy",
            "┣",
        ),
        (
            "set -w -t @0 pane-border-format #[bold]<#D>#[default]#[fg=red]r ; set -w -t @0 pane-border-status top",
            "<%3>",
        ),
        (
            "set -w -t @0 pane-border-status bottom ; set -w -t @0 pane-border-style fg=colour99 ; \
             set -w -t @0 pane-active-border-style fg=colour99",
            "┻",
        ),
        ("resizep -Z -t %1", "pane %1\n\n"),
    ] {
        tmux(change);
        until(change, || {
            let is_drawn = tmux("capturep -p -t viewer:").contains(sign);
            is_drawn && Shot::of(&sandbox, &["@0"]).pixels == Shot::of(&sandbox, &["viewer"]).pixels
        });
    }
    let covered = Shot::of(&sandbox, &["%0"]);
    assert_eq!(covered.reply["screenshot"]["columns"], 30);
}

#[test]
fn the_theme_comes_from_the_flag_or_else_the_settings() {
    let sandbox = Sandbox::new();
    show(&sandbox, "t", "\x1b[97mwhite\x1b[m\n");
    let is_light = |arguments: &[&str]| Shot::of(&sandbox, arguments).background()[1] > 128;
    assert!(!is_light(&["t"]));
    sandbox.write(
        "home/.config/pairmux/config.toml",
        "theme = 'light'\nthem = 1\n",
    );
    assert!(is_light(&["t"]) && !is_light(&["t", "--theme", "dark"]));
    let shot = Shot::of(&sandbox, &["t"]);
    assert!(shot.reply.mentions("config.toml, line 2"), "{}", shot.reply);
    assert!(shot.cell(0, 0).iter().any(|pixel| pixel[1] < 128));
    assert_eq!(Shot::of(&sandbox, &["t", "--scale", "2"]).size, (440, 240));
}

#[test]
fn files_are_private_and_only_a_named_one_is_replaced() {
    let sandbox = Sandbox::with_shell("dash");
    show(&sandbox, "t/inner", "");
    let mine = sandbox.write("cwd/t-inner.png", "mine");
    insta::assert_snapshot!(sandbox.pm(&["screenshot", "t/inner"]), @r#"{"schema":"pairmux.v1","ok":true,"status":"ok","screenshot":{"id":"%0","columns":20,"rows":5,"width":220,"height":120,"missing":[]},"path":"ROOT/cwd/t-inner-2.png"}"#);
    assert_eq!(fs::read(&mine).unwrap(), b"mine");
    sandbox.pm(&["screenshot", "t/inner", "--output", "t-inner.png"]);
    assert!(fs::read(&mine).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(mine.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_refusal_says_why_and_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.pm(&["screenshot", "t"]).fails("E_NO_TERMINAL");
    show(&sandbox, "t", "");
    for (name, side) in [("big", "900"), ("huge", "2000")] {
        sandbox.tmux(&["new", "-d", "-s", name, "sleep 600"]);
        sandbox.tmux(&["resizew", "-t", name, "-x", side, "-y", side]);
    }
    for (arguments, cause) in [
        ("t --output notes.txt", "does not end in .png"),
        ("t --output absent/s.png", "cannot write"),
        ("t --scale 0", "from 1 to 4"),
        ("big", "pixels"),
        ("huge", "cells"),
    ] {
        let call = Vec::from_iter(["screenshot"].into_iter().chain(arguments.split(' ')));
        let reply = sandbox.pm(&call).fails("E_BAD_ARGS");
        assert!(reply.to_string().contains(cause), "{reply}");
    }
    sandbox.pm(&["kill", "t"]);
    sandbox.pm(&["screenshot", "t"]).fails("E_DEAD");
    assert_eq!(fs::read_dir(&sandbox.cwd).unwrap().count(), 0);
}
