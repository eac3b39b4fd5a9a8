//! `--exec` and `--notify`. They run one at a time, in the order of their events, on a thread of
//! their own, so that one that hangs delays no event.

use std::fmt;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, killpg};
use nix::unistd::Pid;
use schemars::JsonSchema;
use serde::Serialize;

use super::event::{EventBody, PaneEvent};
use super::notify;
use crate::model::Result;
use crate::sys;
use crate::text::one_line;

/// How many events may wait for their callbacks. Any more are reported as not run.
const MAX_QUEUE: usize = 1000;
/// How many bytes from the end of a callback's output its result quotes.
const MAX_OUTPUT: u64 = 2000;
/// How often `finish` checks its deadline.
const EXIT_POLL: Duration = Duration::from_millis(5);

/// What became of one callback.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct CallbackResult {
    /// `exec` or `notify`.
    pub callback: &'static str,
    /// The number of its event: the `seq` in a stream, and from 1 in a reply.
    pub event: u64,
    pub ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl CallbackResult {
    fn of(callback: &'static str, event: u64, failure: Option<String>) -> Self {
        Self {
            callback,
            event,
            ok: failure.is_none(),
            error: failure.unwrap_or_default(),
            ..Self::default()
        }
    }

    /// A failed `--exec` fails the call, while a failed notification is only a warning.
    pub fn is_fatal(&self) -> bool {
        !self.ok && self.callback == "exec"
    }
}

impl fmt::Display for CallbackResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (flag, event) = (self.callback, self.event);
        write!(out, "--{flag} failed for event {event}: {}", self.error)?;
        match self.output.is_empty() {
            true => Ok(()),
            false => write!(out, "; it printed: {}", one_line(&self.output)),
        }
    }
}

#[derive(Clone)]
pub struct CallbackPlan {
    pub exec: Option<String>,
    pub notify: bool,
    /// After this long, a command is killed.
    pub timeout: Duration,
}

pub struct Callbacks {
    queue: Option<SyncSender<(u64, PaneEvent)>>,
    /// Each message holds all the results of one event.
    outcomes: Receiver<Vec<CallbackResult>>,
    refused: Vec<CallbackResult>,
    pending: usize,
    plan: CallbackPlan,
    is_abandoned: Arc<AtomicBool>,
}

impl Callbacks {
    pub fn start(plan: CallbackPlan) -> Result<Self> {
        let (queue, events) = mpsc::sync_channel::<(u64, PaneEvent)>(MAX_QUEUE);
        let (report, outcomes) = mpsc::channel();
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let is_needed = plan.exec.is_some() || plan.notify;
        if is_needed {
            let (plan, is_abandoned) = (plan.clone(), is_abandoned.clone());
            let work = move || {
                let mut results = events
                    .iter()
                    .map(|(seq, event)| plan.call(seq, &event, &is_abandoned));
                results.try_for_each(|results| report.send(results))
            };
            let thread = std::thread::Builder::new().spawn(work);
            thread.context("cannot start a thread")?;
        }
        Ok(Self {
            queue: is_needed.then_some(queue),
            outcomes,
            refused: Vec::new(),
            pending: 0,
            plan,
            is_abandoned,
        })
    }

    pub fn call(&mut self, seq: u64, event: &PaneEvent) {
        let Some(queue) = &self.queue else { return };
        if queue.try_send((seq, event.clone())).is_ok() {
            self.pending += 1;
        } else {
            let why = format!("it was not run: {MAX_QUEUE} earlier ones are waiting");
            let flag = self.plan.exec.as_ref().map_or("notify", |_| "exec");
            self.refused.push(CallbackResult::of(flag, seq, Some(why)));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.pending > 0
    }

    /// The outcomes that have come in.
    pub fn take(&mut self) -> Vec<CallbackResult> {
        let done = Vec::from_iter(self.outcomes.try_iter());
        self.pending -= done.len();
        let done = done.into_iter().flatten();
        self.refused.drain(..).chain(done).collect()
    }

    /// Waits for the remaining callbacks, which share one timeout, or until `is_cancelled`.
    pub fn finish(mut self, is_cancelled: impl Fn() -> bool) -> Vec<CallbackResult> {
        let (deadline, mut outcomes) = (Instant::now() + self.plan.timeout, self.take());
        while self.is_busy() {
            if let Ok(done) = self.outcomes.recv_timeout(EXIT_POLL) {
                self.pending -= 1;
                outcomes.extend(done);
            }
            self.is_abandoned.fetch_or(
                Instant::now() >= deadline || is_cancelled(),
                Ordering::Relaxed,
            );
            outcomes.extend(self.take());
        }
        outcomes
    }
}

#[derive(Serialize)]
struct EventDetails<'a> {
    event: &'a PaneEvent,
}

impl CallbackPlan {
    fn call(&self, seq: u64, event: &PaneEvent, is_abandoned: &AtomicBool) -> Vec<CallbackResult> {
        let skipped = is_abandoned
            .load(Ordering::Relaxed)
            .then(|| "it was not run: the call had ended".to_owned());
        let notified = self.notify.then(|| {
            let send = || notify::send(&event.to_string(), EventDetails { event });
            let failure = || send().err().map(|error| format!("{error:#}"));
            CallbackResult::of("notify", seq, skipped.clone().or_else(failure))
        });
        let ran = self.exec.as_ref().map(|command| {
            let failure = match skipped {
                Some(why) => why,
                None => match self.run(command, seq, event, is_abandoned) {
                    Ok(result) => return result,
                    Err(error) => format!("cannot run it: {error}"),
                },
            };
            CallbackResult::of("exec", seq, Some(failure))
        });
        notified.into_iter().chain(ran).collect()
    }

    fn run(
        &self,
        script: &str,
        seq: u64,
        event: &PaneEvent,
        is_abandoned: &AtomicBool,
    ) -> io::Result<CallbackResult> {
        // The output goes to a file, so that it can neither block the command nor join the stream.
        let mut output = tempfile::tempfile()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).envs(variables(event));
        command.stdin(notify::json_input(&event.numbered(seq))?);
        command
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        let mut child = spawn_unmasked(command.process_group(0))?;
        let began = Instant::now();
        let status = sys::wait_for_exit(&mut child, began + self.timeout, || {
            !is_abandoned.load(Ordering::Relaxed)
        })?;
        let failure = match status {
            Some(status) => (!status.success()).then(|| format!("it ended with {status}")),
            None => {
                let _ = killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL);
                child.wait()?;
                let time = began.elapsed();
                Some(format!("it had not ended after {time:.1?}, and was killed"))
            }
        };
        let tail = output.metadata()?.len().saturating_sub(MAX_OUTPUT);
        output.seek(io::SeekFrom::Start(tail))?;
        let mut printed = Vec::new();
        output.take(MAX_OUTPUT).read_to_end(&mut printed)?;
        Ok(CallbackResult {
            exit_code: status.and_then(|status| status.code()),
            output: String::from_utf8_lossy(&printed).trim().into(),
            ..CallbackResult::of("exec", seq, failure)
        })
    }
}

/// `events --wait` blocks the signals that interrupt it, and a child must not inherit that mask.
fn spawn_unmasked(command: &mut Command) -> io::Result<Child> {
    let held = SigSet::empty().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let child = command.spawn();
    held.thread_set_mask()?;
    child
}

/// The environment for a callback: a few short fields. The event itself could be too large.
fn variables(event: &PaneEvent) -> Vec<(String, String)> {
    let (kind, row, path) = match &event.body {
        EventBody::Added { terminal, .. } => ("added".into(), Some(terminal), None),
        EventBody::Changed { terminal, .. } => ("changed".into(), Some(terminal), None),
        EventBody::Matched { on, matches, .. } => (on.to_string(), matches.first(), None),
        EventBody::Removed { path } => ("removed".into(), None, Some(path.as_str())),
        EventBody::Gap { path, .. } => ("gap".into(), None, path.as_deref()),
        _ => return Vec::new(),
    };
    let status = row.map(|row| row.status.to_string());
    let location = row.map(|row| row.location.clone()).unwrap_or_default();
    let facts = [
        ("", Some(kind.as_str())),
        ("_PATH", path.or(row.map(|row| row.label()))),
        ("_STATUS", status.as_deref()),
        ("_PANE_ID", location.id.as_deref()),
        ("_WINDOW_ID", location.window.as_deref()),
        ("_WINDOW_NAME", location.window_name.as_deref()),
        ("_SESSION_ID", location.session.as_deref()),
        ("_SESSION_NAME", location.session_name.as_deref()),
        ("_BRANCH", location.branch.as_deref()),
    ];
    let variable = |(suffix, value): (&str, Option<&str>)| {
        let name = format!("PAIRMUX_EVENT{suffix}");
        (name, value.unwrap_or_default().into())
    };
    facts.map(variable).into()
}
