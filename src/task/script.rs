//! Running the user's `--setup` or `--test`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use anyhow::Context as _;

use super::ShowProgress;
use super::child::{self, Tether};
use super::failure::Attempt;
use super::store::Task;
use crate::core::{Output, never};
use crate::model::{Error, ErrorKind, Hint, Size, Span};
use crate::sys;
use crate::sys::{Lock, private_file};
use crate::task::TaskFailure;
use crate::text::{Excerpt, Limits, Renderer};

/// More than most test suites need, and an end to one that hangs.
pub const DEFAULT_TIMEOUT: Span = Span::seconds(1800);
/// Both ends of a failure's output, as `run` gives them.
const SHOWN: Limits = Limits {
    head: Some(50),
    tail: 200,
    bytes: 64 << 10,
};

/// A shell command that a task must pass.
pub struct UserScript<'a> {
    /// `setup` or `test`.
    pub role: &'static str,
    pub command: &'a str,
    pub timeout: Option<Span>,
    pub progress: ShowProgress<'a>,
}

impl Task<'_> {
    /// The file with both streams of the last script in this role.
    pub fn script_log(&self, role: &str) -> PathBuf {
        self.dir.join(format!("{role}.log"))
    }

    /// The variables that tell a script or an agent which task it is in.
    pub fn variables(&self) -> [(&'static str, String); 3] {
        [
            ("PAIRMUX_TASK", self.record.branch.clone()),
            ("PAIRMUX_TASK_BASE", self.record.base.clone()),
            (
                "PAIRMUX_TASK_ROOT",
                self.repo().root.to_string_lossy().into(),
            ),
        ]
    }
}

impl UserScript<'_> {
    /// Runs it in the task's worktree. A failure is E_TEST, with the output.
    pub fn run(&self, task: &Task<'_>, lock: &Lock) -> Attempt<()> {
        let (role, log) = (self.role, task.script_log(self.role));
        (self.progress)(format!("pairmux: {role}: {}\n", self.command).as_bytes());
        let start = || -> io::Result<_> {
            // A file, unlike a pipe, keeps nobody waiting for a background job.
            let _ = std::fs::remove_file(&log);
            let output = private_file().append(true).open(&log)?;
            let mut command = child::command("/bin/sh");
            command.args(["-c", self.command]).current_dir(task.path());
            command.env("PWD", task.path()).envs(task.variables());
            command.stdout(output.try_clone()?).stderr(output);
            Ok((
                Tether::spawn(command, "KILL", lock.share()?)?,
                File::open(&log)?,
            ))
        };
        let failed = || format!("cannot run the {role}");
        let ((mut child, tether), mut output) = start().with_context(failed)?;
        let mut relay = OutputTee(
            self.progress,
            Renderer::new(Size::default(), Excerpt::new(SHOWN)),
        );
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let deadline = if timeout.0.is_zero() {
            never()
        } else {
            timeout.deadline()
        };
        // Only what is there now: a script may print faster than this reads.
        let mut relay_new = || -> io::Result<u64> {
            let unread = output
                .metadata()?
                .len()
                .saturating_sub(io::Seek::stream_position(&mut output)?);
            io::copy(&mut (&output).take(unread), &mut relay)
        };
        let context = &task.store.context;
        let status = sys::wait_for_exit(&mut child, deadline, || {
            relay_new().is_ok() && context.check_cancelled().is_ok()
        });
        let status = status
            .and_then(|status| relay_new().map(|_| status))
            .with_context(failed)?;
        context.check_cancelled()?;
        let code =
            status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        // A set-up may start a server for the agent. A test's leftovers would write to the worktree.
        match (code, role) {
            (Some(0), "setup") => tether.release(),
            _ => drop(tether),
        }
        let _ = child.wait();
        let message = match code {
            Some(0) => return Ok(()),
            Some(code) => format!("the {role} failed with exit code {code}"),
            None => format!("the {role} was stopped after {timeout}, its --timeout"),
        };
        let output = Output::of_cut(
            relay.1.finish().finish(),
            Hint::from("cat").args([&*log.to_string_lossy()]),
        );
        let failure = TaskFailure::new(Error::new(ErrorKind::Test, message));
        Err(Box::new(TaskFailure {
            output: Some(output),
            exit_code: code,
            ..failure
        }))
    }
}

/// Passes output to the person watching and to the reply.
struct OutputTee<'a>(ShowProgress<'a>, Renderer<Excerpt>);

impl Write for OutputTee<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0)(bytes);
        self.1.feed(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
