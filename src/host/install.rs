//! Copying this binary to a host.

use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::Host;
use super::connection::{CONNECT_TIMEOUT, Connection};
use super::failure::Failure;
use super::transport::{INSTALL_DIR, say};
use crate::model::{Error, Result};
use crate::sys;
use crate::text::one_line;

const COPY_TIMEOUT: Duration = Duration::from_secs(600);

/// Copies this binary to a directory of its own on the host, if it can run there. It takes its
/// place only once it is whole and has run.
pub fn install(host: &Host) -> Result<()> {
    let unreachable = |failure: Failure| failure.into_error(host);
    let (mut connection, mut shell) =
        Connection::open(&host.record.transport).map_err(unreachable)?;
    let mut ask = |input: &[u8], timeout| {
        shell.write(input);
        let answer = connection.next_line(&mut shell, Instant::now() + timeout);
        answer.map_err(unreachable)
    };
    let system = ask(
        format!("{}\n", say("$(uname -sm)")).as_bytes(),
        CONNECT_TIMEOUT,
    )?;
    let (os, processor) = (std::env::consts::OS, std::env::consts::ARCH);
    if in_rusts_words(&system) != format!("{os} {processor}") {
        let (name, system) = (&host.name, one_line(&system));
        let message = format!("{name} is {system}, and this pairmux is for {os} {processor}");
        return Err(Error::bad_args(message)
            .with_hint("install pairmux there yourself, and add the host without --install"));
    }
    let path = sys::own_path().context("cannot find this program")?;
    let binary = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    // A shell reads ahead, so the binary is sent only once this whole line has been read.
    let script = format!(
        "dir=\"$HOME/{INSTALL_DIR}\"; new=\"$dir/.new.$$\"; mkdir -p \"$dir\" && {ready} && \
         head -c {size} >\"$new\" && [ $(wc -c <\"$new\") = {size} ] && chmod 755 \"$new\" && \
         \"$new\" version </dev/null >/dev/null && mv -f \"$new\" \"$dir/pairmux\" && {done}; \
         rm -f \"$new\"; exit\n",
        ready = say("ready"),
        size = binary.len(),
        done = say("done"),
    );
    ask(script.as_bytes(), CONNECT_TIMEOUT)?;
    ask(&binary, COPY_TIMEOUT).map(drop)
}

/// The output of `uname -sm`, with Rust's names for the system and the processor.
fn in_rusts_words(system: &str) -> String {
    let system = system.to_lowercase().replace("darwin", "macos");
    system
        .replace("arm64", "aarch64")
        .replace("amd64", "x86_64")
}
