//! Signal dispositions, and starting a job as a shell would.

use std::io::{self, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction, signal};

/// Makes this process ignore `signals` from now on.
pub fn ignore(signals: &[Signal]) {
    for &ignored in signals {
        // SAFETY: no handler is installed, so no code of ours runs in signal context.
        let _ = unsafe { signal(ignored, SigHandler::SigIgn) };
    }
}

/// Stops the process's group as Ctrl-Z would, whatever handles that signal, and returns once it is
/// continued. With no shell to continue it, the kernel does not stop it.
pub fn suspend() -> io::Result<()> {
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: no handler is installed.
    let handler = unsafe { sigaction(Signal::SIGTSTP, &default) }?;
    let stopped = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    // SAFETY: this is the action that was there before, as the kernel gave it.
    unsafe { sigaction(Signal::SIGTSTP, &handler) }?;
    Ok(stopped?)
}

/// Signals that are held back until they are asked for.
pub struct Signals(SigSet);

impl Signals {
    pub fn hold(signals: &[Signal]) -> io::Result<Self> {
        extern "C" fn nothing(_: libc::c_int) {}
        let set: SigSet = signals.iter().copied().collect();
        set.thread_block()?;
        for &held in signals {
            // macOS discards a blocked signal that would be ignored, as SIGCHLD is by default.
            // SAFETY: the handler does nothing, which is safe in signal context.
            unsafe { signal(held, SigHandler::Handler(nothing)) }?;
        }
        Ok(Self(set))
    }

    /// Blocks until one of them arrives.
    pub fn next(&self) -> io::Result<Signal> {
        Ok(self.0.wait()?)
    }
}

/// Makes a socket non-blocking, and has the kernel send this process SIGIO when it can be read.
pub fn signal_when_readable(socket: BorrowedFd<'_>) -> io::Result<()> {
    let (socket, own) = (socket.as_raw_fd(), std::process::id() as libc::pid_t);
    let flags = libc::O_ASYNC | libc::O_NONBLOCK;
    for (command, value) in [(libc::F_SETOWN, own), (libc::F_SETFL, flags)] {
        // SAFETY: the descriptor is open, and both commands take an integer.
        nix::errno::Errno::result(unsafe { libc::fcntl(socket, command, value) })?;
    }
    Ok(())
}

/// Starts `command` in a process group of its own that has the terminal on standard input, with
/// every signal as a new program expects it.
pub fn spawn_in_foreground(command: &mut Command) -> io::Result<Child> {
    let prepare = || {
        ignore(&[Signal::SIGTTOU]);
        rustix::termios::tcsetpgrp(rustix::stdio::stdin(), rustix::process::getpid())?;
        for each in Signal::iterator() {
            // SAFETY: no handler is installed. SIGKILL and SIGSTOP refuse, harmlessly.
            let _ = unsafe { signal(each, SigHandler::SigDfl) };
        }
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: between fork and exec the closure makes only system calls that are safe there, and
    // neither allocates nor locks.
    unsafe { command.process_group(0).pre_exec(prepare) }.spawn()
}

/// Gives `command` a session of its own, out of reach of the terminal and of signals to our group.
pub fn detach(command: &mut Command) -> &mut Command {
    let prepare = || {
        rustix::process::setsid()?;
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: both calls are safe between fork and exec, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) }
}

/// Makes `command` write its pid, as a line, to `pipe` before it runs. Its parent could be killed
/// before saying it.
pub fn announce_pid(command: &mut Command, pipe: OwnedFd) -> &mut Command {
    let announce = move || {
        let mut line = io::Cursor::new([0; 16]);
        writeln!(line, "{}", std::process::id())?;
        rustix::io::write(&pipe, &line.get_ref()[..line.position() as usize])?;
        Ok(())
    };
    // SAFETY: formatting a number on the stack and one write neither allocate nor lock.
    unsafe { command.pre_exec(announce) }
}
