//! One call from the command line, with what only that interface has: flags, streams and signals.

use std::ffi::OsString;
use std::io;

use anyhow::Context as _;
use clap::FromArgMatches;
use nix::sys::signal::Signal;

use crate::commands::Request;
use crate::core::{Cancel, Context};
use crate::model::{Error, Result};
use crate::reply::{AnyReply, Body, Reply};
use crate::sys;
use crate::sys::Signals;

/// One parsed command line.
pub struct Call<'a> {
    pub matches: &'a clap::ArgMatches,
    /// The flags that were given, in order, with their values.
    pub flags: &'a [(String, Option<OsString>)],
    pub context: &'a Context,
    pub json: bool,
    /// Writes to standard output at once, for a command that streams.
    pub print: fn(&[u8]) -> io::Result<()>,
}

/// What the command line prints at the end of a call.
pub enum Printed {
    Reply(Box<dyn AnyReply>),
    /// Plain text, whatever `--json` says, and the exit status.
    Text(String, u8),
    /// Nothing: the command has done its own printing.
    Exit(u8),
}

impl<B: Body> From<Reply<B>> for Printed {
    fn from(reply: Reply<B>) -> Self {
        Self::Reply(Box::new(reply))
    }
}

impl Call<'_> {
    pub fn arguments<A: FromArgMatches>(&self) -> Result<A> {
        A::from_arg_matches(self.matches).map_err(Error::usage)
    }

    /// A context that SIGINT, SIGTERM and SIGHUP cancel, so that the request can clean up and
    /// reply.
    pub fn interruptible(&self) -> Result<Context> {
        self.cancelled_by(&[Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP], |_| {})
    }

    /// A context that the first of `signals` cancels. `then` runs afterwards, on a thread of its own.
    pub fn cancelled_by(&self, signals: &[Signal], then: fn(Signal)) -> Result<Context> {
        let listen = || -> io::Result<Cancel> {
            let signals = Signals::hold(signals)?;
            let (cancel, trigger) = Cancel::new()?;
            std::thread::Builder::new().spawn(move || {
                let signal = signals.next().unwrap_or(Signal::SIGINT);
                drop(trigger);
                then(signal);
            })?;
            Ok(cancel)
        };
        let cancel = Some(listen().context("cannot listen for signals")?);
        Ok(Context {
            cancel,
            ..self.context.clone()
        })
    }

    /// Executes a request that may end the very terminal that its caller runs in.
    pub fn despite_hang_up(&self, request: impl Request) -> Result<Printed> {
        sys::ignore(&[Signal::SIGHUP]);
        Ok(request.execute(self.context)?.into())
    }
}
