//! What a new terminal runs, and how that reaches its pane.
//!
//! The caller's environment may hold secrets, so it goes through a FIFO and never into an argument
//! or a file. The pane's host waits on that FIFO, which also keeps the program from printing
//! before its recorder is attached.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use nix::sys::stat::Mode;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::OFlags;

use super::{Dialect, Progress, Receipt, Resume, environment};
use crate::journal::Journal;
use crate::sys::{self, ProcessLimits};

/// The file beside the gate in which the host names the limits that it could not raise.
pub(super) const LOWERED_LIMITS: &str = "lowered-limits";

/// A program with its surroundings.
#[derive(Debug, Default, PartialEq)]
pub struct Launch {
    pub token: String,
    pub cwd: PathBuf,
    pub argv: Vec<OsString>,
    /// Later entries win.
    pub env: Vec<(OsString, OsString)>,
    pub limits: ProcessLimits,
}

impl Launch {
    /// A launch with the caller's environment, and no program yet.
    pub fn inheriting(token: &str, cwd: PathBuf) -> Self {
        Self {
            token: token.into(),
            env: environment::inherited()
                .chain([("PWD".into(), cwd.clone().into())])
                .collect(),
            cwd,
            argv: Vec::new(),
            limits: ProcessLimits::inherited().clone(),
        }
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    pub fn unset(&mut self, name: &str) {
        self.env.retain(|(each, _)| each != name);
    }

    fn get(&self, name: &str) -> Option<OsString> {
        let found = self.env.iter().rfind(|(each, _)| each == name);
        found.map(|(_, value)| value.clone())
    }

    /// Runs `command` in a login shell.
    pub fn run_program(&mut self, command: &[u8]) {
        let mut script = Vec::new();
        if let Some(path) = self.get("PATH") {
            self.set("PAIRMUX_OWN_PATH", path);
            script = super::without_comments(include_str!("shims/program.sh"));
        }
        script.extend_from_slice(command);
        self.argv = vec!["/bin/sh".into(), "-lc".into(), OsString::from_vec(script)];
    }

    /// Runs the interactive shell `program`, which loads the user's start-up files and then our
    /// hooks, if it is of a kind that we know.
    pub fn run_shell(&mut self, program: &Path, journal: &Journal) -> anyhow::Result<()> {
        self.argv = vec![program.into()];
        let Some(dialect) = Dialect::of(program) else {
            return Ok(());
        };
        let (name, start) = match dialect {
            Dialect::Bash => ("startup.bash", include_str!("shims/start.bash")),
            Dialect::Zsh => (".zshrc", include_str!("shims/start.zsh")),
            Dialect::Fish => ("startup.fish", ""),
            Dialect::Posix => ("startup.sh", include_str!("shims/start.sh")),
        };
        let hooks = dialect.hooks(journal, &self.token, &Progress::default(), Resume::Nothing);
        journal.write(name, &[start.as_bytes(), &hooks].concat())?;
        Receipt::write(journal, 0)?;
        let file = journal.file(name);
        match dialect {
            Dialect::Bash => self.argv.extend(["--rcfile".into(), file.into()]),
            Dialect::Fish => {
                let source = OsString::from_vec(dialect.source(&file));
                self.argv.extend(["--init-command".into(), source]);
            }
            Dialect::Zsh => {
                journal.write(".zshenv", include_bytes!("shims/zshenv.zsh"))?;
                self.divert("ZDOTDIR", journal.dir());
            }
            Dialect::Posix => self.divert("ENV", &file),
        }
        self.argv.push("-i".into());
        Ok(())
    }

    /// Points a start-up variable at our file, which gives the user's own value back.
    fn divert(&mut self, name: &str, ours: &Path) {
        self.set("PAIRMUX_OWN_STARTUP", self.get(name).unwrap_or_default());
        self.set(name, ours);
    }

    /// A length, then fields that each end in NUL.
    fn encode(&self) -> Vec<u8> {
        let count = self.argv.len().to_string();
        let head = [self.token.as_ref(), self.cwd.as_os_str(), count.as_ref()];
        let limits = OsString::from(serde_json::to_string(&self.limits).unwrap_or_default());
        let argv = self.argv.iter().map(OsString::as_os_str);
        let env = self
            .env
            .iter()
            .flat_map(|(name, value)| [&**name, &**value]);
        let fields = head.into_iter().chain(argv).chain([&*limits]).chain(env);
        let body: Vec<u8> = fields
            .flat_map(|f| f.as_bytes().iter().chain(b"\0"))
            .copied()
            .collect();
        [&(body.len() as u32).to_le_bytes()[..], &body].concat()
    }

    fn decode(mut input: impl Read) -> Option<Self> {
        let mut len = [0; 4];
        input.read_exact(&mut len).ok()?;
        let mut body = vec![0; u32::from_le_bytes(len) as usize];
        input.read_exact(&mut body).ok()?;
        let mut fields = body
            .split(|byte| *byte == 0)
            .map(|f| OsString::from_vec(f.into()));
        let (token, cwd) = (fields.next()?.into_string().ok()?, fields.next()?.into());
        let count = fields.next()?.to_str()?.parse().ok()?;
        let argv = fields.by_ref().take(count).collect();
        let limits = serde_json::from_slice(fields.next()?.as_bytes()).ok()?;
        let env = std::iter::from_fn(|| fields.next().zip(fields.next())).collect();
        Some(Self {
            token,
            cwd,
            argv,
            env,
            limits,
        })
    }

    /// Waits at the gate. If `new` has died, there is nothing to start.
    pub(super) fn receive(gate: &Path) -> Option<Self> {
        let mut options = File::options();
        let fifo = options
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(gate)
            .ok()?;
        rustix::fs::fcntl_setfl(&fifo, OFlags::empty()).ok()?;
        Self::decode(fifo)
    }
}

/// The caller's end of the FIFO. The host removes the FIFO once its program has started.
pub struct Gate {
    fifo: File,
    path: PathBuf,
}

impl Gate {
    /// Each life of a terminal has a gate of its own, which no other life's host can open.
    fn path_for(journal: &Journal, token: &str) -> PathBuf {
        journal.file(&format!(".start-gate-{token}"))
    }

    pub fn exists(journal: &Journal, token: &str) -> bool {
        Self::path_for(journal, token).exists()
    }

    /// Deletes a gate that a killed caller left behind.
    pub fn remove(journal: &Journal, token: &str) {
        let _ = fs::remove_file(Self::path_for(journal, token));
    }

    pub fn create(journal: &Journal, token: &str) -> anyhow::Result<Self> {
        let path = Self::path_for(journal, token);
        journal.remove(LOWERED_LIMITS);
        let create = || -> io::Result<File> {
            nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
            // Opened both ways, it takes what we write before the host has opened it.
            let mut options = File::options();
            options
                .read(true)
                .write(true)
                .custom_flags(libc::O_NONBLOCK)
                .open(&path)
        };
        let fifo = create().with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self { fifo, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn release(&mut self, launch: &Launch, deadline: Instant) -> anyhow::Result<()> {
        let message = launch.encode();
        let mut rest = message.as_slice();
        while !rest.is_empty() {
            match self.fifo.write(rest) {
                Ok(count) => rest = &rest[count..],
                Err(e) if e.kind() == io::ErrorKind::WouldBlock && Instant::now() < deadline => {
                    let left = deadline.saturating_duration_since(Instant::now());
                    sys::poll(&mut [PollFd::new(&self.fifo, PollFlags::OUT)], Some(left));
                }
                Err(error) => return Err(error).context("cannot start the terminal's program"),
            }
        }
        Ok(())
    }

    /// The caller's limits that the terminal could not have, once it has started.
    pub fn lowered_limits(&self) -> Option<String> {
        fs::read_to_string(self.path.with_file_name(LOWERED_LIMITS)).ok()
    }

    pub fn is_passed(&self) -> bool {
        !self.path.exists()
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_crosses_the_gate_whole_or_not_at_all() {
        let launch = Launch {
            limits: ProcessLimits::inherited().clone(),
            token: "t".into(),
            cwd: "/a b".into(),
            argv: vec!["sh".into(), "".into(), OsString::from_vec(vec![0xff])],
            env: vec![("A".into(), "".into()), ("B".into(), "x=\ny".into())],
        };
        let message = launch.encode();
        assert_eq!(Launch::decode(&message[..message.len() - 1]), None);
        assert_eq!(Launch::decode(&message[..]), Some(launch));
    }
}
