//! How a caller finds a host's link, or starts it.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::failure::{Cause, Failure};
use super::protocol::{Greeting, Packet};
use super::wire::Wire;
use super::{Host, link};
use crate::core::{Context, pause};
use crate::model::{Error, ErrorKind, Result, fingerprint};
use crate::sys;

const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const REDIAL_DELAY: Duration = Duration::from_millis(10);

impl Host {
    /// Proves that the host answers now.
    pub fn probe(&self, context: &Context, until: Instant) -> Result<Greeting> {
        let failure = loop {
            let (mut link, greeting) = match self.link(context, until)? {
                Ok(ready) => ready,
                Err(failure) => break failure,
            };
            link.send(0, &Packet::Ping, &[]);
            if link.receive(until).is_ok() {
                return Ok(greeting);
            }
        };
        Err(failure.into_error(self))
    }

    /// Ends the host's link, if it has one. Nothing ends on the host.
    pub fn disconnect(&self, context: &Context) -> Result<()> {
        if let Ok(mut link) = sys::connect(&socket_of(self, context)?).and_then(Wire::duplex) {
            link.send(0, &Packet::Quit, &[]);
        }
        Ok(())
    }

    /// The host's link, once that has connected.
    pub(super) fn link(
        &self,
        context: &Context,
        until: Instant,
    ) -> Result<std::result::Result<(Wire, Greeting), Failure>> {
        let cancel = context.cancel.as_ref().map(AsFd::as_fd);
        while Instant::now() < until {
            let mut link =
                dial(self, context).or_else(|error| context.require_access().and(Err(error)))?;
            if link.sleep(cancel.as_slice(), until) == [true] {
                return Err(Error::cancelled());
            }
            match link.receive(until).map(|frame| frame.head) {
                Ok(Packet::Ready(greeting)) => return Ok(Ok((link, greeting))),
                Ok(Packet::Failed(failure)) => return Ok(Err(failure)),
                // That link was just ending.
                _ => pause(&mut &*context, until.min(Instant::now() + REDIAL_DELAY))?,
            }
        }
        Ok(Err(Failure::new(
            Cause::Timeout,
            "it did not answer in time",
        )))
    }
}

fn describe(host: &Host) -> String {
    serde_json::to_string(&host.record).unwrap_or_default()
}

/// Each release has links of its own, so a caller and its link always understand each other.
fn socket_of(host: &Host, context: &Context) -> Result<PathBuf> {
    let identity = format!("{} {} {}", crate::VERSION, host.name, describe(host));
    let name = format!("link.{:016x}", fingerprint(identity.as_bytes()));
    Ok(context.endpoint.runtime.directory()?.join(name))
}

/// Connects to the host's link, which is started if there is none.
fn dial(host: &Host, context: &Context) -> Result<Wire> {
    let path = socket_of(host, context)?;
    let failed = || format!("cannot use the socket {}", path.display());
    let connect = || match sys::connect(&path).map_err(|error| (error.kind(), error)) {
        Err((io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused, _)) => Ok(None),
        Err((_, error)) => Err(error),
        Ok(socket) => Wire::duplex(socket).map(Some),
    };
    if let Some(wire) = connect().with_context(failed)? {
        return Ok(wire);
    }
    let lock = context.lock(&path.with_file_name("links.lock"), LOCK_TIMEOUT)?;
    let busy = || Error::new(ErrorKind::Busy, "another call is stuck in starting a link");
    let lock = lock.ok_or_else(busy)?;
    if let Some(wire) = connect().with_context(failed)? {
        return Ok(wire);
    }
    // Callers queue at the socket from now on, however long the link takes to start.
    let _ = std::fs::remove_file(&path);
    let listener = UnixListener::bind(&path).with_context(failed)?;
    let wire = sys::connect(&path)
        .and_then(Wire::duplex)
        .with_context(failed)?;
    drop(lock);
    start(host, listener).context("cannot start the link")?;
    Ok(wire)
}

fn start(host: &Host, listener: UnixListener) -> io::Result<()> {
    let mut command = Command::new(sys::own_path()?);
    command
        .args([link::COMMAND, &describe(host)])
        .current_dir("/");
    command.stdin(OwnedFd::from(listener));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    sys::withhold_descriptors();
    let mut link = sys::detach(&mut command).spawn()?;
    // A caller may outlive its link, and must not keep a zombie.
    std::thread::Builder::new()
        .spawn(move || link.wait())
        .map(drop)
}
