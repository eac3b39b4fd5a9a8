//! A private home, working directory and tmux server for a recording, removed however it ends.
//!
//! It isolates a scenario from the user's tmux and settings, but is not a security boundary.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::core::{Context, Endpoint};
use crate::model::{Error, ErrorKind, Hints, Result, Socket, hex};
use crate::sys::{self, Process, private_dir};
use crate::tmux::Tmux;

/// The placeholder for the sandbox's directory in scenarios and transcripts.
const ROOT: &str = "/sandbox";
const STATE: &str = "home/.local/state/pairmux";
/// Sets a title, because a pane's default title is the host's name.
const START_UP: &str = "PS1='$ '\nprintf '\\033]2;sandbox\\007'\n";
/// With a fixed date, a commit has the same hash in every run.
const COMMIT_DATE: &str = "2020-01-01T00:00:00Z";
const FILES: [(&str, &str); 4] = [
    // A login shell would read the machine's own profile.
    (
        "home/.tmux.conf",
        "set -g default-shell /bin/sh\nset -g default-command 'exec /bin/sh'\n",
    ),
    ("home/.shrc", START_UP),
    ("home/.bashrc", START_UP),
    (
        "home/.gitconfig",
        "[user]\nname = sandbox\nemail = sandbox@example.invalid\n[init]\ndefaultBranch = main\n",
    ),
];
/// A script that removes the sandbox once its input closes, which also happens if we get SIGKILL.
/// It retries, since dying programs may still be writing, and may have left directories read-only.
const CLEANUP_SCRIPT: &str = r#"PATH=$PATH:/usr/bin:/bin
read -r _
for socket in "$1"/tmux/tmux-*/*; do
    [ -L "$socket" ] || [ -L "${socket%/*}" ] || [ -L "$1/tmux" ] || tmux -S "$socket" kill-server
done
for _ in 1 2 3 4 5; do rm -rf "$1" && exit; chmod -R u+rwx "$1"; sleep 1; done"#;
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Sandbox {
    root: PathBuf,
    cleanup: Child,
    /// The leaders of the sessions that were started in it: servers and panes.
    leaders: Vec<Process>,
}

impl Sandbox {
    pub fn create() -> Result<Self> {
        // Not TMPDIR: a socket's path has to be short. A fixed length keeps wrapped lines alike.
        let tmp = Path::new("/tmp").canonicalize();
        let random = sys::random::<5>().context("cannot name the sandbox")?;
        let root = tmp.context("cannot find /tmp")?;
        let root = root.join(format!("pmx{}", hex(&random)));
        std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700)
            .create(&root)
            .with_context(|| format!("cannot create {}", root.display()))?;
        let cleanup = sys::detach(&mut Command::new("/bin/sh"))
            .args(["-c", CLEANUP_SCRIPT, "cleanup"])
            .arg(&root)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .inspect_err(|_| drop(fs::remove_dir(&root)));
        let sandbox = Self {
            cleanup: cleanup.context("cannot start /bin/sh")?,
            root,
            leaders: Vec::new(),
        };
        for folder in ["home", "project", "tmp", "tmux"] {
            private_dir(&sandbox.root.join(folder))?;
        }
        for (name, content) in FILES {
            fs::write(sandbox.root.join(name), content).context("cannot fill the sandbox")?;
        }
        Ok(sandbox)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The paths that differ between sandboxes, each with its placeholder, the longest first.
    pub fn aliases(&self) -> Vec<(String, String)> {
        let journals = self.endpoint(Socket::default()).store;
        let placeholder = format!("{ROOT}/{STATE}/.sockets/pairmux");
        vec![
            (journals.dir().display().to_string(), placeholder),
            (self.root.display().to_string(), ROOT.into()),
        ]
    }

    /// `program` in the sandbox, with nothing of the caller's environment but `PATH`.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let paths = [
            ("HOME", "home"),
            ("ENV", "home/.shrc"),
            ("PWD", "project"),
            ("TMPDIR", "tmp"),
            ("TMUX_TMPDIR", "tmux"),
        ];
        sys::detach(&mut command)
            .current_dir(self.root.join("project"))
            .env_clear()
            .envs(paths.map(|(name, path)| (name, self.root.join(path))))
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([
                ("GIT_AUTHOR_DATE", COMMIT_DATE),
                ("GIT_COMMITTER_DATE", COMMIT_DATE),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("LANG", "C.UTF-8"),
                ("LOGNAME", "user"),
                ("PAIRMUX_SHELL", "/bin/sh"),
                ("SHELL", "/bin/sh"),
                ("TERM", "xterm-256color"),
                ("TZ", "UTC"),
                ("USER", "user"),
            ]);
        command
    }

    /// Records `pids` as session leaders, whose sessions are killed with the sandbox.
    pub fn adopt(&mut self, pids: &[i32]) {
        self.forget_ended();
        for &pid in pids {
            if !self.leaders.iter().any(|known| known.pid == pid) {
                self.leaders.extend(sys::process(pid));
            }
        }
    }

    /// Forgets empty sessions, since the kernel may reuse their ids for unrelated processes.
    fn forget_ended(&mut self) {
        let is_alive = |leader: &Process| match sys::process(leader.pid) {
            Some(now) => now.started == leader.started,
            None => !sys::session(leader.pid).is_empty(),
        };
        self.leaders.retain(is_alive);
    }

    fn endpoint(&self, socket: Socket) -> Endpoint {
        let tmux = Tmux::under(&self.root.join("tmux"), socket);
        Endpoint::new(tmux, self.root.join(STATE))
    }

    pub fn tmux_version(&self) -> Result<String> {
        Ok(self.endpoint(Socket::default()).tmux.version()?)
    }

    /// The tmux server that is running in the sandbox, if any, whatever its socket's name.
    pub fn server(&self) -> Result<Option<Context>> {
        let refusal = |fault: String| {
            Error::new(ErrorKind::Tmux, fault)
                .with_hint("a recording follows one tmux server, with its socket in $TMUX_TMPDIR")
        };
        let usual = self.endpoint(Socket::default()).tmux.socket_path();
        let folder = usual.parent().unwrap_or(&usual);
        let is_inside = |path: &Path| path.canonicalize().map(|real| real.starts_with(&self.root));
        // Without its directory, tmux would turn to /tmp, where the user's servers are.
        if !is_inside(&self.root.join("tmux")).unwrap_or(false) {
            return Err(refusal("the sandbox's TMUX_TMPDIR is gone".into()));
        }
        let mut running = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name());
            let name = name.to_string_lossy();
            if !is_inside(&path).unwrap_or(true) {
                let fault = format!("the socket {name:?} leads out of the sandbox");
                return Err(refusal(fault));
            }
            let is_socket = entry.file_type().is_ok_and(|kind| kind.is_socket());
            if is_socket && std::os::unix::net::UnixStream::connect(&path).is_ok() {
                running.push(name.parse::<Socket>()?);
            }
        }
        if running.len() > 1 {
            let mut names = Vec::from_iter(running.iter().map(Socket::as_str));
            names.sort_unstable();
            let fault = format!("several tmux servers are running: {}", names.join(", "));
            return Err(refusal(fault));
        }
        let endpoint = running.pop().map(|socket| self.endpoint(socket));
        Ok(endpoint.map(|endpoint| Context::at(endpoint, Hints::default())))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.forget_ended();
        for member in self.leaders.iter().flat_map(|each| sys::session(each.pid)) {
            let _ = kill(Pid::from_raw(member.pid), Signal::SIGKILL);
        }
        drop(self.cleanup.stdin.take());
        let _ = sys::wait_for_exit(&mut self.cleanup, Instant::now() + CLEANUP_TIMEOUT, || true);
    }
}
