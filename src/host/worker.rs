//! A worker: the process on a host that runs one call. It is in a session of its own, so the call
//! goes on when the link drops.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::Pid;

use super::claim::Claims;
use super::outbox::Outbox;
use super::protocol::{Arguments, FarCall, Message, Packet};
use super::wire::{Wire, encode};
use crate::core::{Cancel, never};
use crate::model::set_own_host;
use crate::sys::{self, Pty};

pub const COMMAND: &str = "__call";
/// A call that prints nothing, such as a merge, gets this much longer to finish without its caller.
pub(super) const TIME_TO_FINISH: Duration = Duration::from_secs(1800);

/// The way to the caller on the other machine.
pub struct FarCaller(Mutex<UnixStream>);

static CALLER: OnceLock<FarCaller> = OnceLock::new();

/// `None` unless this process is a worker.
pub fn far_caller() -> Option<&'static FarCaller> {
    CALLER.get()
}

impl FarCaller {
    /// Blocks while the caller is far behind, and fails once it has gone for good.
    pub fn tell(&self, message: &Message, body: &[u8]) -> io::Result<()> {
        let mut socket = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        socket.write_all(&encode(0, message, body))
    }

    fn finish(&self) -> io::Result<()> {
        let socket = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        socket.shutdown(Shutdown::Write)
    }
}

/// Waits for a call on standard input, claims it, and has `run` do it. If the caller goes first, a
/// tool's call is cancelled, a terminal hangs up, and any other call gets SIGTERM.
pub fn serve(run: fn(FarCall, Cancel, &'static FarCaller) -> io::Result<()>) -> anyhow::Result<()> {
    rustix::process::setsid()?;
    let claims = Claims::open()?;
    let mut server = Wire::duplex(io::stdin().as_fd().try_clone_to_owned()?)?;
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    let ((cancel, trigger), (ours, theirs)) = (Cancel::new()?, UnixStream::pair()?);
    let begin = server.receive(never())?;
    let Packet::Begin(attempt) = begin.head else {
        return Ok(());
    };
    let claim = UnixListener::bind(claims.socket(attempt.id))?;
    let mut call: FarCall = serde_json::from_slice(&begin.body)?;
    if let Some(name) = &call.host {
        set_own_host(name.parse()?);
    }
    let terminal = call.viewer.as_ref().map(|viewer| {
        let pty = Pty::take_over(&viewer.term)?;
        pty.resize(viewer.columns, viewer.rows).map(|()| pty)
    });
    if let Some(input) = call.input.take() {
        // A pipe, because what `send` types must not reach a disk.
        let (input, (reader, mut writer)) = (BASE64_STANDARD.decode(input)?, io::pipe()?);
        rustix::stdio::dup2_stdin(reader)?;
        in_background(move || drop(writer.write_all(&input)))?;
    }
    let takes_signal = matches!(call.arguments, Arguments::Line(_)) && terminal.is_none();
    let outbox = Outbox::new(server, claim, &attempt, theirs, terminal.transpose()?)?;
    let linger = call.linger;
    let delivery = in_background(move || {
        let has_finished = outbox.deliver(linger);
        drop(trigger);
        if takes_signal && !has_finished {
            let _ = kill(Pid::this(), Signal::SIGTERM);
        }
    })?;
    let caller = CALLER.get_or_init(|| FarCaller(ours.into()));
    // A terminal that hangs up must not keep its call from tidying up.
    if call.viewer.is_some() {
        sys::ignore(&[Signal::SIGHUP]);
    }
    let _ = run(call, cancel, caller).and_then(|()| caller.finish());
    let _ = delivery.join();
    Ok(())
}

/// Starts a thread that leaves all signals to the call.
fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<std::thread::JoinHandle<()>> {
    std::thread::Builder::new().spawn(move || {
        let _ = SigSet::all().thread_block();
        work();
    })
}
