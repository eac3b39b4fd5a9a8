//! Running the user's set-up, test or teardown.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use anyhow::Context as _;

use super::ShowProgress;
use super::child::{self, Stop, Watchdog};
use super::failure::{TaskFailure, TaskResult};
use super::record::ProcessSession;
use super::store::Task;
use crate::core::{Output, never};
use crate::model::{Error, ErrorKind, Hint, Result, Size, Span};
use crate::sys::{self, Lock, private_file};
use crate::text::{Excerpt, Limits, Renderer, Sink};

/// Longer than most test suites take, but a hung one does not block its base for ever.
pub const DEFAULT_TIMEOUT: Span = Span::seconds(1800);
/// Both ends of a failure's output, as `run` gives them.
const SHOWN_OUTPUT: Limits = Limits::ends(50, 200, 64 << 10);

impl Task<'_> {
    /// The file with both streams of the last script in this role.
    pub fn script_log(&self, role: &str) -> PathBuf {
        self.dir.join(format!("{role}.log"))
    }

    /// Passes all that its last test printed to `sink`.
    pub fn read_test_output<S: Sink>(&self, sink: S) -> Result<S> {
        let mut file = File::open(self.script_log("test")).map_err(|_| {
            let message = format!("no test has been run for {}", self.record.branch);
            let test = self.hint("complete").example("--test COMMAND");
            Error::new(ErrorKind::NoTerminal, message).with_hint(test)
        })?;
        let (mut renderer, mut buffer) = (Renderer::new(Size::default(), sink), [0; 16 << 10]);
        while let count @ 1.. = file
            .read(&mut buffer)
            .context("cannot read the test's output")?
        {
            renderer.feed(&buffer[..count]);
        }
        Ok(renderer.finish())
    }

    /// The variables that tell a script or an agent which task it is in.
    pub fn variables(&self) -> Vec<(String, String)> {
        let root = self.repo().root.display().to_string();
        let port = self.record.port.map(|port| port.to_string());
        let mut variables = vec![
            ("PAIRMUX_TASK".into(), self.record.branch.clone()),
            ("PAIRMUX_TASK_BASE".into(), self.record.base.clone()),
            ("PAIRMUX_TASK_ROOT".into(), root),
        ];
        variables.extend(port.map(|port| ("PAIRMUX_TASK_PORT".into(), port)));
        variables
    }

    /// Runs the shell command `script` in the worktree. `role` is `setup`, `test` or `teardown`. A
    /// failure is E_TEST, with the output.
    pub fn run_script(
        &mut self,
        role: &str,
        script: &str,
        timeout: Option<Span>,
        progress: ShowProgress<'_>,
        lock: &Lock,
    ) -> TaskResult<()> {
        let log = self.script_log(role);
        progress(format!("pairmux: {role}: {script}\n").as_bytes());
        let start = || -> io::Result<_> {
            // The output goes to a file, because a background job would keep a pipe open.
            let _ = std::fs::remove_file(&log);
            let output = private_file().append(true).open(&log)?;
            let mut command = child::command("/bin/sh");
            command.args(["-c", script]).current_dir(self.path());
            command.env("PWD", self.path()).envs(self.variables());
            command.stdout(output.try_clone()?).stderr(output);
            let spawned = Watchdog::spawn(command, Stop::Kill, lock.share()?)?;
            Ok((spawned, File::open(&log)?))
        };
        let failed = || format!("cannot run the {role}");
        let ((mut child, watchdog), mut output) = start().with_context(failed)?;
        let mut renderer = Renderer::new(Size::default(), Excerpt::new(SHOWN_OUTPUT));
        let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
        let deadline = timeout.deadline_unless_zero().unwrap_or_else(never);
        // It reads only what is there already, because a script may print faster than we read.
        let mut relay_new = || -> io::Result<()> {
            let unread = output
                .metadata()?
                .len()
                .saturating_sub(output.stream_position()?);
            let (mut unread, mut buffer) = ((&output).take(unread), [0; 16 << 10]);
            while let count @ 1.. = unread.read(&mut buffer)? {
                progress(&buffer[..count]);
                renderer.feed(&buffer[..count]);
            }
            Ok(())
        };
        let context = &self.store.context;
        let status = sys::wait_for_exit(&mut child, deadline, || {
            relay_new().is_ok() && context.check_cancelled().is_ok()
        });
        let status = status
            .and_then(|status| relay_new().map(|_| status))
            .with_context(failed)?;
        context.check_cancelled()?;
        let code =
            status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        let session = ProcessSession::of(child.id() as i32);
        if !session.members.is_empty() {
            self.record.sessions.push(session);
            self.save()?;
        }
        // A set-up may start a server for the agent. A test's leftovers would write to the worktree.
        match (code, role) {
            (Some(0), "setup") => watchdog.release(),
            _ => drop(watchdog),
        }
        let _ = child.wait();
        let message = match code {
            Some(0) => return Ok(()),
            Some(code) => format!("the {role} failed with exit code {code}"),
            None => format!("the {role} was stopped after {timeout}, its --timeout"),
        };
        let whole = Hint::from("cat").args([&*log.to_string_lossy()]);
        let mut failure = Box::<TaskFailure>::from(Error::new(ErrorKind::Test, message));
        failure.output = Some(Output::of_cut(renderer.finish().finish(), whole));
        failure.exit_code = code;
        Err(failure)
    }
}
