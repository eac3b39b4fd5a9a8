//! Running git, always from an argument vector and with a time limit.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::child::{self, Stop, Watchdog};
use crate::core::never;
use crate::model::{Error, ErrorKind, Hint, Result, Span};
use crate::sys::{self, Lock};
use crate::text::{Excerpt, Limits};

/// How much of the output of git and its hooks an error message quotes.
const ERROR_OUTPUT: Limits = Limits::ends(20, 40, 8 << 10);

/// How long a git that has timed out gets to remove its lock files.
const STOP_GRACE: Duration = Duration::from_secs(1);

/// How long one call of git may take. Zero means no limit.
#[derive(Clone, Copy)]
pub struct GitTimeout(pub Span);

impl GitTimeout {
    /// For a listing, which shows what git could not tell it as unknown.
    pub const LISTING: Self = Self(Span::seconds(15));
    /// For a command without `--timeout`, which may have to read every file of a large worktree.
    pub const DEFAULT: Self = Self(Span::seconds(600));
    /// However short `--timeout` is, git needs some time to undo a command that has run out of it.
    const LEAST: Span = Span::seconds(3);

    /// For a command whose `--timeout` is `given`.
    pub fn of_flag(given: Option<Span>) -> Self {
        match given.unwrap_or(super::script::DEFAULT_TIMEOUT) {
            unlimited if unlimited.0.is_zero() => Self(unlimited),
            given => Self(given.max(Self::LEAST)),
        }
    }

    /// Shortens the wait for a lock, which is held by commands that run git.
    pub fn cap(self, wait: Duration) -> Duration {
        match self.0.0 {
            Duration::ZERO => wait,
            limit => wait.min(limit),
        }
    }
}

/// What becomes of git if we are killed while it runs.
enum IfKilled<'a> {
    /// It holds no lock, so it does not matter.
    Unimportant,
    /// It runs to its end, and keeps the next command waiting until then.
    Finishes(&'a Lock),
    /// It is asked to stop, which makes it remove its lock files.
    Stops(&'a Lock),
}

/// One call of git.
pub struct Git<'a> {
    command: Command,
    verb: &'static str,
    input: Vec<u8>,
    timeout: Span,
    /// Whether it is left running, and not stopped, when its time is up.
    outlasts_timeout: bool,
    if_killed: IfKilled<'a>,
}

/// A call of git in `dir`. `fixed` is the subcommand and its constant options, separated by spaces.
/// Each of `values` follows as one argument, whatever it contains.
pub fn git<'a>(
    dir: &Path,
    GitTimeout(timeout): GitTimeout,
    fixed: &'static str,
    values: &[&str],
) -> Git<'a> {
    let mut command = child::command("git");
    // Without this, `git status` rewrites an index that an agent may be using.
    command.env("GIT_OPTIONAL_LOCKS", "0").arg("-C").arg(dir);
    command.args(["-c", "core.quotePath=false"]);
    command.args(fixed.split(' ')).args(values);
    Git {
        command,
        verb: fixed.split(' ').next().unwrap_or_default(),
        input: Vec::new(),
        timeout,
        outlasts_timeout: false,
        if_killed: IfKilled::Unimportant,
    }
}

/// An E_GIT error, in our own words.
pub fn git_error(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Git, message)
}

/// Fails with E_GIT, because the repository is in a state that the user has to change.
pub fn refuse<T>(message: impl std::fmt::Display, hint: impl Into<Hint>) -> Result<T> {
    Err(git_error(message).with_hint(hint))
}

/// The fields of `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|byte| *byte == 0)
        .filter(|field| !field.is_empty())
}

/// A field as text, for replies.
pub fn lossy(field: &[u8]) -> String {
    String::from_utf8_lossy(field).into()
}

/// A field as a path.
pub fn as_path(field: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(field))
}

/// Waits for a git that leads its own process group. At the deadline the group is stopped, hooks
/// and all, unless it `goes_on`.
fn await_exit(mut child: Child, deadline: Instant, goes_on: bool) -> io::Result<ExitStatus> {
    if let Some(status) = sys::wait_for_exit(&mut child, deadline, || true)? {
        return Ok(status);
    }
    if !goes_on {
        // The child has not been reaped at either signal, so its pid cannot have been reused.
        let group = Pid::from_raw(child.id() as i32);
        let _ = killpg(group, Signal::SIGTERM);
        if sys::wait_for_exit(&mut child, Instant::now() + STOP_GRACE, || true)?.is_none() {
            let _ = killpg(group, Signal::SIGKILL);
        }
    }
    std::thread::Builder::new().spawn(move || child.wait())?;
    Err(io::ErrorKind::TimedOut.into())
}

impl<'a> Git<'a> {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn envs<V: AsRef<OsStr>>(mut self, all: impl IntoIterator<Item = (&'a str, V)>) -> Self {
        self.command.envs(all);
        self
    }

    /// Settings for this call, after any that the caller's environment gives. Unlike `-c`, this
    /// takes a key with `=` in it.
    pub fn settings(mut self, all: impl IntoIterator<Item = (String, String)>) -> Self {
        let given = std::env::var("GIT_CONFIG_COUNT").ok();
        let first: usize = given.and_then(|count| count.parse().ok()).unwrap_or(0);
        for ((key, value), index) in all.into_iter().zip(first..) {
            self.command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value)
                .env("GIT_CONFIG_COUNT", (index + 1).to_string());
        }
        self
    }

    /// Standard input, for a call that holds no lock.
    pub fn input(mut self, bytes: Vec<u8>) -> Self {
        self.input = bytes;
        self
    }

    /// Lets git run to its end even if we are killed, for a change that must not stop halfway.
    pub fn finishing(mut self, lock: &'a Lock) -> Self {
        self.if_killed = IfKilled::Finishes(lock);
        self
    }

    /// Stops git if we are killed, for a change that is safe to abandon and whose hooks may be
    /// slow.
    pub fn stoppable(mut self, lock: &'a Lock) -> Self {
        self.if_killed = IfKilled::Stops(lock);
        self
    }

    /// For a change to the user's own files: when its time is up we stop waiting, but git goes on.
    pub fn outlasting_timeout(mut self) -> Self {
        self.outlasts_timeout = true;
        self
    }

    /// For a change to files that can neither be stopped halfway nor be left to run behind us.
    pub fn without_timeout(mut self) -> Self {
        self.timeout = Span::seconds(0);
        self
    }

    fn spawn(mut self) -> io::Result<Output> {
        let deadline = self.timeout.deadline_unless_zero().unwrap_or_else(never);
        let (IfKilled::Finishes(lock) | IfKilled::Stops(lock)) = self.if_killed else {
            return sys::output_by(&mut self.command, &self.input, deadline);
        };
        // The output goes to files: a pipe would break if we died, and a hook's background job
        // would keep it open.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = self.command;
        command
            .stdin(lock.share()?)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        let status = if let IfKilled::Stops(_) = self.if_killed {
            let (child, watchdog) = Watchdog::spawn(command, Stop::Gently, lock.share()?)?;
            await_exit(child, deadline, false).inspect(|_| watchdog.release())?
        } else {
            let child = sys::detach(&mut command).spawn()?;
            await_exit(child, deadline, self.outlasts_timeout)?
        };
        Ok(Output {
            status,
            stdout: child::written(stdout)?,
            stderr: child::written(stderr)?,
        })
    }

    /// Runs git, and returns whether it exited with 0 and what it printed. It is an error if the
    /// exit code is above `max_code`.
    fn finish(self, max_code: i32) -> Result<(bool, Vec<u8>)> {
        let (verb, timeout, goes_on) = (self.verb, self.timeout, self.outlasts_timeout);
        let output = self.spawn().map_err(|error| {
            if error.kind() == io::ErrorKind::TimedOut {
                let fate = if goes_on {
                    "is still running"
                } else {
                    "was stopped"
                };
                let message = format!("git {verb} had not finished after {timeout}, and {fate}");
                let hint = "look for a hook or a filter that hangs, and run the command again";
                return git_error(message).with_hint(hint);
            }
            let failure = git_error(format!("cannot run git {verb}: {error}"));
            match sys::find_program("git") {
                None => failure.with_hint("install git 2.38 or later"),
                Some(_) => failure,
            }
        })?;
        if output.status.code().is_some_and(|code| code <= max_code) {
            return Ok((output.status.success(), output.stdout));
        }
        let said = match lossy(&[output.stderr, output.stdout].concat()).trim() {
            "" => output.status.to_string(),
            said => Excerpt::of(said, ERROR_OUTPUT).text,
        };
        let hint = "fix that, and run the command again";
        refuse(format!("git {verb} failed: {said}"), hint)
    }

    /// For a command that answers "no" with exit code 1: its answer, and what it printed.
    pub fn answer(self) -> Result<(bool, Vec<u8>)> {
        self.finish(1)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.finish(0)?.1)
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// What it prints, without the final newline.
    pub fn line(self) -> Result<String> {
        Ok(lossy(self.bytes()?.trim_ascii_end()))
    }

    /// The same, or nothing if it exits with 1.
    pub fn line_if_any(self) -> Result<Option<String>> {
        let (found, output) = self.answer()?;
        Ok(found.then(|| lossy(output.trim_ascii_end())))
    }

    /// The one path that it prints.
    pub fn path(self) -> Result<PathBuf> {
        let output = self.bytes()?;
        Ok(as_path(output.strip_suffix(b"\n").unwrap_or(&output)).into())
    }

    /// The paths that it prints under `-z`.
    pub fn names(self) -> Result<Vec<String>> {
        Ok(fields(&self.bytes()?).map(lossy).collect())
    }
}
