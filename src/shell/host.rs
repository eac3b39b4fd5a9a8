//! The pane's first process. It starts the shell or program, and outlives it just long enough to
//! report its exit code and to see its last output into the journal.
//!
//! tmux offers neither: it keeps an exit status only under `remain-on-exit`, with which piped input
//! crashes it, and it may drop what a program printed just before exiting. Meanwhile it answers
//! [questions about the terminal's processes](super::inspect).

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use rustix::process::{WaitOptions, waitpid};
use rustix::termios::{self, OptionalActions};

use super::drain;
use super::inspect::{Inspector, LISTEN_AGAIN};
use super::launch::{LOWERED_LIMITS, Launch};
use super::mark::exit_mark;
use crate::sys;
use crate::sys::{Process, Signals};

/// The first argument that makes the binary a host. The others are the gate and its socket.
pub const COMMAND: &str = "__host";
/// What tmux has set for this pane.
const PANES_OWN: [&str; 5] = [
    "TMUX",
    "TMUX_PANE",
    "TERM",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
];
const HANG_UP_TIMEOUT: Duration = Duration::from_millis(500);
/// A server that takes longer than this to answer has stopped.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

/// Whether a pane's first process is one of these.
pub fn is_host(process: &Process) -> bool {
    sys::arguments(process.pid)
        .get(1)
        .is_some_and(|word| word == COMMAND)
}

pub fn main(arguments: &[OsString]) -> u8 {
    let gate = arguments.first().map(Path::new);
    let Some((gate, launch)) = gate.and_then(|gate| Some((gate, Launch::receive(gate)?))) else {
        return 1;
    };
    let held = [
        Signal::SIGCHLD,
        Signal::SIGHUP,
        Signal::SIGTERM,
        Signal::SIGIO,
        LISTEN_AGAIN,
    ];
    let Ok(signals) = Signals::hold(&held) else {
        return 1;
    };
    sys::ignore(&[
        Signal::SIGINT,
        Signal::SIGQUIT,
        Signal::SIGTSTP,
        Signal::SIGTTOU,
    ]);
    let token = launch.token.clone();
    let lowered = launch.limits.apply().join(", ");
    if !lowered.is_empty() {
        let file = sys::private_file().open(gate.with_file_name(LOWERED_LIMITS));
        let _ = file.and_then(|mut file| file.write_all(lowered.as_bytes()));
    }
    let started = start(launch);
    let _ = std::fs::remove_file(gate);
    let _ = std::env::set_current_dir("/");
    sys::release_memory();
    let code = match started {
        Ok(child) => supervise(&child, &signals, arguments.get(1).map(Path::new)),
        Err(error) => {
            let _ = writeln!(io::stderr(), "pairmux: cannot start the program: {error}");
            Some(127)
        }
    };
    if let Some(code) = code {
        sys::ancestry()
            .take(1)
            .for_each(|own| drain::await_output(&token, &own, 0));
        let _ = report(&token, code);
    }
    code.unwrap_or(129) as u8
}

fn start(launch: Launch) -> io::Result<Child> {
    let (program, arguments) = launch
        .argv
        .split_first()
        .ok_or(io::ErrorKind::InvalidInput)?;
    let own = PANES_OWN
        .iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&launch.cwd);
    command.env_clear().envs(own);
    command.envs(
        crate::tmux::terminal_variables(&launch.token)
            .into_iter()
            .flatten(),
    );
    command.envs(launch.env);
    sys::spawn_in_foreground(&mut command)
}

/// Waits for the child's exit code. There is none if the terminal is hung up first, or if this
/// process is told to end, as at a shutdown: the child has then not exited by itself.
fn supervise(child: &Child, signals: &Signals, socket: Option<&Path>) -> Option<i32> {
    let group = Pid::from_raw(child.id() as i32);
    let pid = rustix::process::Pid::from_child(child);
    let listen = || Inspector::listen(socket.filter(|_| sys::shows_waits())?).ok();
    let (mut inspector, mut is_terminated) = (listen(), false);
    loop {
        // This comes first, for a caller that connected before the socket could announce it.
        inspector.iter().for_each(Inspector::serve);
        match signals.next().ok()? {
            Signal::SIGCHLD | Signal::SIGIO => {}
            LISTEN_AGAIN => {
                drop(inspector);
                inspector = listen();
            }
            signal => {
                // Only the session's leader is told of a hang-up.
                let _ = killpg(group, signal);
                let _ = killpg(group, Signal::SIGCONT);
                if signal == Signal::SIGHUP {
                    await_hang_up(group);
                    return None;
                }
                is_terminated = true;
            }
        }
        match waitpid(Some(pid), WaitOptions::NOHANG | WaitOptions::UNTRACED).ok()? {
            // Nobody could bring it back after Ctrl-Z; tmux does the same for its own children.
            Some((_, status)) if status.stopped() => drop(killpg(group, Signal::SIGCONT)),
            Some((_, status)) => {
                let status = ExitStatus::from_raw(status.as_raw());
                let code = status.code().or(status.signal().map(|signal| 128 + signal));
                return code.filter(|_| !is_terminated);
            }
            None => {}
        }
    }
}

/// Keeps a terminal that is still open so, while its shell passes the hang-up on to its jobs.
fn await_hang_up(shell: Pid) {
    let deadline = Instant::now() + HANG_UP_TIMEOUT;
    let is_open = || termios::tcgetattr(rustix::stdio::stdin()).is_ok();
    while is_open() && sys::process(shell.as_raw()).is_some() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Prints the exit mark, then a query whose answer proves that tmux has read everything before it.
fn report(token: &str, code: i32) -> io::Result<()> {
    let tty = rustix::stdio::stdin();
    termios::tcsetpgrp(tty, rustix::process::getpgrp())?;
    let mut settings = termios::tcgetattr(tty)?;
    settings.make_raw();
    termios::tcsetattr(tty, OptionalActions::Now, &settings)?;
    termios::tcflush(tty, termios::QueueSelector::IFlush)?;
    // The string terminator gets tmux out of any sequence that the program left open.
    let message = format!("{}\x1b\\\x1b[5n", exit_mark(token, code));
    rustix::io::write(tty, message.as_bytes())?;
    let (deadline, mut seen) = (Instant::now() + DRAIN_TIMEOUT, [0; 4]);
    while &seen != b"\x1b[0n" {
        let left = deadline.saturating_duration_since(Instant::now());
        seen.rotate_left(1);
        let ready = sys::wait_readable(&[tty], Some(left)) == [true];
        if !ready || rustix::io::read(tty, &mut seen[3..])? == 0 {
            break;
        }
    }
    Ok(())
}
