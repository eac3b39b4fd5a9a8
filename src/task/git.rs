//! Running git, always from an argument vector.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::child::{self, Tether};
use crate::model::{Error, ErrorKind, Result};
use crate::sys;
use crate::sys::Lock;
use crate::text::{Excerpt, Limits};

/// What a message has room for of the words of git and its hooks.
const COMPLAINT: Limits = Limits {
    head: Some(20),
    tail: 40,
    bytes: 8 << 10,
};

/// What becomes of git if we are killed while it runs.
enum Fate<'a> {
    /// Nothing depends on it.
    Shared,
    /// It runs to its end, and keeps the next command waiting until then.
    Finishes(&'a Lock),
    /// It is asked to stop, which makes it remove its lock files.
    Stops(&'a Lock),
}

/// One call of git.
pub struct Git<'a> {
    command: Command,
    verb: String,
    input: Option<Vec<u8>>,
    fate: Fate<'a>,
}

/// `git ARGUMENTS` in `dir`.
pub fn git<'a>(dir: &Path, arguments: &[&str]) -> Git<'a> {
    let mut command = child::command("git");
    // A look must not rewrite an index that an agent is using.
    command.env("GIT_OPTIONAL_LOCKS", "0").arg("-C").arg(dir);
    command.args(["-c", "core.quotePath=false"]).args(arguments);
    Git {
        command,
        verb: arguments.first().copied().unwrap_or_default().into(),
        input: None,
        fate: Fate::Shared,
    }
}

/// Git trouble, in our own words.
pub fn trouble(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Git, message)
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
        self.input = Some(bytes);
        self
    }

    /// For a change that must not be cut off halfway.
    pub fn finishing(mut self, lock: &'a Lock) -> Self {
        self.fate = Fate::Finishes(lock);
        self
    }

    /// For a change whose hooks may take long, and that is harmless to give up.
    pub fn stoppable(mut self, lock: &'a Lock) -> Self {
        self.fate = Fate::Stops(lock);
        self
    }

    fn spawn(&mut self) -> io::Result<Output> {
        if let Some(bytes) = &self.input {
            let mut file = tempfile::tempfile()?;
            file.write_all(bytes).and_then(|()| file.rewind())?;
            self.command.stdin(file);
        }
        let (Fate::Finishes(lock) | Fate::Stops(lock)) = self.fate else {
            return self.command.output();
        };
        // Pipes would break with our death, and stay open for a hook's background job.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        // The tether has to outlive the command, which is used up either way.
        let mut command = std::mem::replace(&mut self.command, child::command("git"));
        command
            .stdin(lock.share()?)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        let status = if let Fate::Stops(_) = self.fate {
            let (mut child, tether) = Tether::spawn(command, "TERM", lock.share()?)?;
            child.wait().inspect(|_| tether.release())?
        } else {
            sys::detach(&mut command).status()?
        };
        Ok(Output {
            status,
            stdout: child::written(stdout)?,
            stderr: child::written(stderr)?,
        })
    }

    /// Whether it exited with 0 rather than 1, and what it printed. Any other end is an error.
    pub fn verdict(mut self) -> Result<(bool, Vec<u8>)> {
        let output = self.output()?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok((code == 0, output.stdout)),
            _ => Err(self.failure(&output)),
        }
    }

    fn output(&mut self) -> Result<Output> {
        self.spawn().map_err(|error| {
            let failure = trouble(format!("cannot run git {}: {error}", self.verb));
            match sys::find_program("git") {
                None => failure.with_hint("install git 2.38 or later"),
                Some(_) => failure,
            }
        })
    }

    fn failure(&self, output: &Output) -> Error {
        let said = lossy(&[&output.stderr[..], &output.stdout].concat());
        let said = match said.trim() {
            "" => output.status.to_string(),
            said => Excerpt::of(said, COMPLAINT).text,
        };
        trouble(format!("git {} failed: {said}", self.verb))
            .with_hint("put that right, and run the command again")
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(self.failure(&output)),
        }
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// The one line that it prints.
    pub fn line(self) -> Result<String> {
        Ok(lossy(self.bytes()?.trim_ascii_end()))
    }

    /// The same, or nothing if it exits with 1.
    pub fn line_if_any(self) -> Result<Option<String>> {
        let (found, output) = self.verdict()?;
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
