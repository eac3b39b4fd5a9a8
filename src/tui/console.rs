//! The user's terminal: switching it to raw mode, drawing on it, and restoring it on any exit.

use std::io::{self, Write};
use std::sync::{Mutex, Once, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{self, OptionalActions, Termios};

/// Turns on the alternate screen, mouse reports and bracketed paste; turns off wrap and cursor.
const ENTER: &str = "\x1b[?1049h\x1b[?7l\x1b[?25l\x1b[?1000h\x1b[?1002h\x1b[?1006h\x1b[?2004h";
const LEAVE: &str =
    "\x1b[?2026l\x1b[?2004l\x1b[?1006l\x1b[?1002l\x1b[?1000l\x1b[0m\x1b[?25h\x1b[?7h\x1b[?1049l";
const ASK_BACKGROUND: &str = "\x1b]11;?\x1b\\";
/// Used when the terminal reports no size.
const DEFAULT_SIZE: (u16, u16) = (80, 24);
/// Larger than any monitor shows, and small enough for two frames to fit in memory.
const MAX_SIDE: u16 = 1000;
/// The exit status of a Rust program that panics.
const PANIC_STATUS: i32 = 101;

/// The settings to restore. They are global because a panic on any thread needs them.
static SAVED: Mutex<Option<Termios>> = Mutex::new(None);

fn saved() -> std::sync::MutexGuard<'static, Option<Termios>> {
    SAVED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

/// Errors are ignored: they mean that the terminal has hung up, and needs no restoring.
fn restore() {
    if let Some(settings) = saved().take() {
        let _ = write(LEAVE.as_bytes());
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &settings);
    }
}

/// Keeps the terminal in raw mode until it is dropped.
pub struct Console {
    shown: Buffer,
    cursor: Option<Position>,
}

impl Console {
    pub fn take() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
                // Without that thread, the dashboard would go on showing stale data.
                std::process::exit(PANIC_STATUS);
            }));
        });
        let settings = termios::tcgetattr(stdin())?;
        let mut raw = settings.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        *saved() = Some(settings);
        let console = Self {
            shown: Buffer::default(),
            cursor: None,
        };
        write(ENTER.as_bytes()).map(|()| console)
    }

    /// Asks the terminal for its background colour. Any answer arrives as input.
    pub fn ask_background(&self) -> io::Result<()> {
        write(ASK_BACKGROUND.as_bytes())
    }

    /// Offers text to the terminal's clipboard.
    pub fn copy(&self, text: &str) -> io::Result<()> {
        write(format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)).as_bytes())
    }

    pub fn area(&self) -> Rect {
        let size = termios::tcgetwinsize(stdout()).ok();
        let size = size.map(|size| (size.ws_col, size.ws_row));
        let (width, height) = size
            .filter(|(w, h)| *w > 0 && *h > 0)
            .unwrap_or(DEFAULT_SIZE);
        Rect::new(0, 0, width.min(MAX_SIDE), height.min(MAX_SIDE))
    }

    /// Makes the next frame redraw everything.
    pub fn invalidate(&mut self) {
        self.shown = Buffer::default();
    }

    /// Writes the difference from the last frame as one synchronized update.
    pub fn show(&mut self, frame: Buffer, cursor: Option<Position>) -> io::Result<()> {
        if frame == self.shown && cursor == self.cursor {
            return Ok(());
        }
        let mut bytes = b"\x1b[?2026h\x1b[?25l".to_vec();
        if frame.area != self.shown.area {
            bytes.extend(b"\x1b[0m\x1b[2J");
            self.shown = Buffer::empty(frame.area);
        }
        let mut backend = CrosstermBackend::new(&mut bytes);
        backend.draw(self.shown.diff(&frame).into_iter())?;
        if let Some(at) = cursor {
            backend.set_cursor_position(at)?;
            backend.show_cursor()?;
        }
        bytes.extend(b"\x1b[?2026l");
        (self.shown, self.cursor) = (frame, cursor);
        write(&bytes)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        restore();
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::tmux::{Script, Tmux};

    const IN_PANE: &str = "PAIRMUX_TEST_IN_PANE";

    /// The test runs its own binary in a tmux pane, and panics there.
    #[test]
    fn a_panic_on_any_thread_gives_the_terminal_back() {
        if std::env::var_os(IN_PANE).is_some() {
            let _console = Console::take().unwrap();
            std::thread::spawn(|| panic!("on purpose"));
            std::thread::sleep(Duration::from_secs(60));
        }
        let dir = tempfile::tempdir_in("/tmp").unwrap();
        let tmux = Tmux::under(dir.path(), Default::default());
        let script = format!(
            "before=$(stty -g); {IN_PANE}=1 \"$0\" a_panic_on_any_thread --nocapture; \
             echo \"status $? $([ \"$before\" = \"$(stty -g)\" ] && echo same) end\"; exec cat"
        );
        let start = Script::of(["-f", "/dev/null", "new-session", "-d", "sh", "-c", &script]);
        tmux.run(&start.args([std::env::current_exe().unwrap()]))
            .unwrap();
        let (pane, began) = ("%0".parse().unwrap(), Instant::now());
        let screen = || {
            tmux.run(&Script::of(["capture-pane", "-p", "-S-"]))
                .unwrap()
        };
        while !screen().contains(" end") && began.elapsed().as_secs() < 90 {
            std::thread::sleep(Duration::from_millis(20));
        }
        let format = "#{alternate_on}#{mouse_any_flag}#{cursor_flag}#{wrap_flag}";
        let (screen, modes) = (screen(), tmux.display(&pane, format));
        tmux.kill_server().unwrap();
        assert!(screen.contains("on purpose"), "{screen}");
        assert!(screen.contains("status 101 same end"), "{screen}");
        assert_eq!(modes.unwrap(), "0011");
    }
}
