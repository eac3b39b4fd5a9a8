//! The dashboard, in a tmux pane, driven by keys and clicks.

mod answering;
mod changing;
mod hosts;
mod looking;
mod surviving;
mod tasks;
mod visiting;

use std::ops::Deref;
use std::time::{Duration, Instant};

use crate::support::{Console, Sandbox};

struct Dashboard<'a>(Console<'a>);

impl<'a> Deref for Dashboard<'a> {
    type Target = Console<'a>;

    fn deref(&self) -> &Console<'a> {
        &self.0
    }
}

impl<'a> Dashboard<'a> {
    /// Returns once it shows `first`.
    #[track_caller]
    fn open(sandbox: &'a Sandbox, first: &str) -> Self {
        Self::by(sandbox, "PAIRMUX_REFRESH_INTERVAL=0.2 pairmux tui", first)
    }

    #[track_caller]
    fn by(sandbox: &'a Sandbox, command: &str, first: &str) -> Self {
        let dashboard = Self(Console::open(sandbox, command));
        dashboard.shows(first);
        dashboard
    }

    /// Waits for a frame, and shows the last one if there is none such.
    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let screen = self.screen();
            if holds(&screen) {
                return screen;
            }
            assert!(Instant::now() < deadline, "never {what}:\n{screen}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        self.until(&format!("saw {text:?}"), |screen| screen.contains(text))
    }

    #[track_caller]
    fn loses(&self, text: &str) -> String {
        self.until(&format!("lost {text:?}"), |screen| !screen.contains(text))
    }

    /// Types, and waits for the effect.
    #[track_caller]
    fn press(&self, keys: &str, effect: &str) -> String {
        self.tmux(&["send-keys", "-l", "--", keys]);
        self.shows(effect)
    }

    /// Escape is followed by nothing until `text` has gone, or it would be taken for Alt.
    #[track_caller]
    fn escape(&self, text: &str) {
        self.type_keys("\x1b");
        self.loses(text);
    }

    /// What a terminal sends for a mouse button on the first `text`, pressed and released.
    #[track_caller]
    fn report(&self, button: u8, text: &str) -> String {
        let screen = self.shows(text);
        let place =
            |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count(), row));
        let (column, row) = screen.lines().enumerate().find_map(place).unwrap();
        let report = format!("\x1b[<{button};{};{}", column + 1, row + 1);
        format!("{report}M{report}m")
    }

    #[track_caller]
    fn click(&self, text: &str) {
        self.type_keys(&self.report(0, text));
    }

    /// Whether the terminal is as a shell needs it: its own screen, no mouse, a cursor, wrapping.
    fn is_given_back(&self) -> bool {
        let modes = "#{alternate_on}#{mouse_any_flag}#{cursor_flag}#{wrap_flag}";
        self.tmux(&["display", "-p", modes]).trim() == "0011"
    }
}

/// Runs tmux on the user's own server.
fn users_tmux(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.command("tmux").arg("-u").args(arguments).output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}
