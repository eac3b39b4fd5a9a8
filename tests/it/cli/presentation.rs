//! The man page and colour.

use crate::support::{Console, Sandbox};

#[test]
fn the_man_page_formats_without_a_warning_and_has_every_flag() {
    let s = Sandbox::new();
    let page = s.write("pairmux.1", s.text(&["man"]));
    let flags = ["-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"];
    let formatted = s.command("groff").args(flags).arg(page).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&formatted.stderr), "");
    let text = String::from_utf8(formatted.stdout).unwrap();
    for wanted in [
        "pairmux task complete <BRANCH>",
        "--max-handoffs <COUNT>",
        "'w*'",
        "PAIRMUX_THEME",
        "EXIT STATUS",
    ] {
        assert!(text.contains(wanted), "{wanted}: {text}");
    }
}

#[test]
fn replies_have_colour_only_on_a_terminal_that_wants_it() {
    let s = Sandbox::with_shell("bash");
    let calls = "pairmux run t '(exit 1)'; pairmux ls; pairmux run t '(exit 2)' | cat; \
        NO_COLOR=1 pairmux run t '(exit 3)'; TERM=dumb pairmux run t '(exit 4)'";
    let console = Console::open(&s, calls);
    console.shows("[status 0]");
    let screen = console.styled_screen();
    let line = |text| screen.lines().find(|line| line.contains(text)).unwrap();
    assert!(line("exit=1").contains("\x1b[31mdone"), "{screen:?}");
    assert!(line("idle").contains("  t     \x1b[32midle"), "{screen:?}");
    for plain in ["exit=2", "exit=3", "exit=4"] {
        assert!(!line(plain).contains('\x1b'), "{screen:?}");
    }
}
