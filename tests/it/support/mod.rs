//! A private HOME and tmux server for each test, and ways to call pairmux in it.

mod client;
mod console;
mod reply;
mod schema;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub use client::Client;
pub use console::Console;
pub use reply::{Reply, normalised};

pub const SHELLS: [&str; 4] = ["bash", "zsh", "fish", "dash"];
/// How long anything that should happen may take, on a loaded machine.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Waits for a condition, and fails the test if it never holds.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A port on which nothing listens.
pub fn free_port() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port().to_string()
}

/// The binary under test: the one that cargo built, unless `PAIRMUX_TEST_BINARY` names another.
pub fn binary() -> String {
    let path = std::env::var_os("PAIRMUX_TEST_BINARY");
    let path = path.unwrap_or_else(|| env!("CARGO_BIN_EXE_pairmux").into());
    let path = fs::canonicalize(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    path.to_str().unwrap().into()
}

/// Whether the kernel shows what a thread waits for. macOS does not, and `PAIRMUX_EVIDENCE=portable`
/// runs the tests as if Linux did not either.
pub fn shows_waits() -> bool {
    cfg!(target_os = "linux") && std::env::var("PAIRMUX_EVIDENCE").as_deref() != Ok("portable")
}

/// Ends a test that is about the evidence that only Linux has, where that is missing.
macro_rules! needs_wait_evidence {
    () => {
        if !crate::support::shows_waits() {
            return eprintln!("skipped: the kernel does not show what a thread waits for");
        }
    };
}
pub(crate) use needs_wait_evidence;

/// Whether `shell` is bash 3.2, which macOS has.
pub fn is_bash_3(shell: &str) -> bool {
    let version = || {
        Command::new(program("bash"))
            .args(["-c", "echo $BASH_VERSION"])
            .output()
    };
    shell == "bash" && version().unwrap().stdout.starts_with(b"3.")
}

/// The path of a program that `tests/run` installs.
#[track_caller]
pub fn program(name: &str) -> PathBuf {
    find_program(name).unwrap_or_else(|| panic!("{name} is not installed; tests/run installs it"))
}

/// A file that `tests/run` has installed for the tests that are otherwise ignored.
pub fn tool(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("target/test-tools")
        .join(path);
    assert!(
        path.exists(),
        "{} is missing; tests/run installs it",
        path.display()
    );
    path
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap();
    let dirs = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    dirs.map(|dir| dir.join(name)).find(|path| path.is_file())
}

pub struct Sandbox {
    dir: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// The whole environment of every call.
    pub env: BTreeMap<String, OsString>,
    serial: AtomicUsize,
    /// The user that calls are made as, if not our own.
    user: Option<u32>,
}

impl Sandbox {
    pub fn new() -> Self {
        // Directly under /tmp, because a socket's path has to be short.
        let dir = tempfile::Builder::new()
            .prefix("pmt")
            .tempdir_in("/tmp")
            .unwrap();
        let root = dir.path().canonicalize().unwrap();
        // Without the last two, fish indexes every man page when it first starts.
        for folder in [
            "bin",
            "cwd",
            "t",
            "home/.cache/fish/generated_completions",
            "home/.local/share/fish/generated_completions",
        ] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        std::os::unix::fs::symlink(binary(), root.join("bin/pairmux")).unwrap();
        let path = format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap());
        let env = [
            ("HOME", root.join("home").into()),
            ("LANG", "C.UTF-8".into()),
            ("PATH", path.into()),
            ("SHELL", program("bash").into()),
            ("TERM", "xterm".into()),
            ("TMUX_TMPDIR", root.join("t").into()),
        ];
        let sandbox = Self {
            home: root.join("home"),
            cwd: root.join("cwd"),
            env: env
                .into_iter()
                .chain((!shows_waits()).then(|| ("PAIRMUX_EVIDENCE", "portable".into())))
                .map(|(name, value)| (name.into(), value))
                .collect(),
            serial: AtomicUsize::new(0),
            user: None,
            root,
            dir,
        };
        sandbox.write("home/.bashrc", "PS1='$ '\n");
        sandbox.write("home/.zshrc", "PS1='$ '\n");
        sandbox.write(
            "home/.config/fish/config.fish",
            "set fish_greeting\nfunction fish_prompt; printf '$ '; end\n",
        );
        sandbox
    }

    /// A sandbox with a terminal called `t`.
    pub fn with_shell(shell: &str) -> Self {
        let sandbox = Self::new();
        sandbox
            .pm(&["new", "--name", "t", "--shell", shell])
            .expect("created");
        sandbox
    }

    /// Makes every call as `nobody`, if the tests run as root.
    pub fn unprivileged(mut self) -> Self {
        if rustix::process::geteuid().is_root() {
            // The build directory may be closed to others.
            let script = format!(
                "cp --remove-destination {} ../bin; chown -R 65534 ..",
                binary()
            );
            assert!(
                self.command("sh")
                    .args(["-c", &script])
                    .status()
                    .unwrap()
                    .success()
            );
            self.user = Some(65534);
        }
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    /// Writes a file under the sandbox's root.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Puts a shell script on PATH.
    pub fn stub(&self, name: &str, script: &str) {
        // A child writes it: a file that this process has open for writing cannot be executed, and
        // another test's fork would keep it open for a moment.
        let source = self.write(&format!("{name}.source"), format!("#!/bin/sh\n{script}\n"));
        let path = self.root.join("bin").join(name);
        assert!(
            Command::new("cp")
                .arg(source)
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Makes the working directory a git repository with one commit.
    pub fn with_repository(self) -> Self {
        self.write(
            "home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        let script = "git init -q -b main && git commit -q --allow-empty -m first";
        assert!(
            self.command("sh")
                .args(["-c", script])
                .status()
                .unwrap()
                .success()
        );
        self
    }

    pub fn fresh(&self, label: &str) -> PathBuf {
        self.root.join(format!(
            "{label}{}",
            self.serial.fetch_add(1, Ordering::Relaxed)
        ))
    }

    /// Any program, in the sandbox's environment.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.cwd)
            .stdin(Stdio::null());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub fn pairmux(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.root.join("bin/pairmux"));
        command.args(arguments);
        command
    }

    /// `pairmux --json ARGUMENTS`
    #[track_caller]
    pub fn pm(&self, arguments: &[&str]) -> Reply {
        self.start(arguments).reply()
    }

    /// The same, with `input` on standard input.
    #[track_caller]
    pub fn pm_with_input(&self, arguments: &[&str], input: &[u8]) -> Reply {
        let mut job = self.spawn(
            self.pairmux(&["--json"])
                .args(arguments)
                .stdin(Stdio::piped()),
        );
        // A refusal need not read it all.
        let _ = job.child().stdin.take().unwrap().write_all(input);
        job.reply()
    }

    /// The same, in the background.
    pub fn start(&self, arguments: &[&str]) -> Job {
        self.spawn(self.pairmux(&["--json"]).args(arguments))
    }

    pub fn spawn(&self, command: &mut Command) -> Job {
        Job(
            Some(command.stdout(Stdio::piped()).spawn().unwrap()),
            self.root.clone(),
        )
    }

    /// The plain reply, with times and paths made constant.
    pub fn text(&self, arguments: &[&str]) -> String {
        let output = self.pairmux(arguments).output().unwrap();
        reply::normalised(&String::from_utf8(output.stdout).unwrap(), &self.root)
    }

    /// Starts a wait, and returns once it has begun.
    pub fn arm(&self, arguments: &[&str]) -> Job {
        let flag = self.fresh("armed");
        let mut command = self.pairmux(&["--json", "wait", "--notify", "--timeout", "60s"]);
        command
            .args(arguments)
            .env("PAIRMUX_NOTIFY_CMD", format!("touch {}", flag.display()));
        let job = self.spawn(&mut command);
        until("the wait to begin", || flag.exists());
        job
    }

    /// Runs a command in `t`.
    #[track_caller]
    pub fn run(&self, command: &str) -> Reply {
        self.pm(&["run", "t", "--", command])
    }

    /// Leaves `t` running a command that goes on with `then` when the gate opens.
    #[track_caller]
    pub fn hold(&self, then: &str) -> Gate {
        let gate = self.gate();
        self.pm(&["run", "t", &format!("{gate}; {then}"), "--timeout", "0"])
            .expect("running");
        gate
    }

    pub fn gate(&self) -> Gate {
        let path = self.fresh("gate");
        nix::unistd::mkfifo(&path, nix::sys::stat::Mode::S_IRWXU).unwrap();
        Gate(path)
    }

    /// A command that runs Python source, with the usual modules imported.
    pub fn python(&self, source: &str) -> String {
        let path = self.fresh("script");
        fs::write(
            &path,
            format!("import os, select, socket, sys, time, tty\n{source}"),
        )
        .unwrap();
        format!("{} -uS {}", python().display(), path.display())
    }

    /// Runs tmux on the default socket, and returns what it printed.
    pub fn tmux(&self, arguments: &[&str]) -> String {
        let output = self
            .command("tmux")
            .args(["-u", "-L", "pairmux"])
            .args(arguments)
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    /// Types into `t` as a person would, behind pairmux's back.
    pub fn human(&self, keys: &str) {
        self.tmux(&["send-keys", "-t", "=pairmux:=t", "-l", keys]);
    }

    /// The directory of a terminal on the default socket.
    pub fn journal(&self, name: &str) -> PathBuf {
        let namespaces = fs::read_dir(self.home.join(".local/state/pairmux/.sockets")).unwrap();
        let mut candidates = namespaces.map(|namespace| namespace.unwrap().path().join(name));
        candidates.find(|dir| dir.exists()).unwrap()
    }

    #[track_caller]
    pub fn until_status(&self, name: &str, status: &str) {
        until(status, || self.pm(&["peek", name]).status() == status);
    }

    #[track_caller]
    pub fn until_screen(&self, name: &str, text: &str) {
        until(text, || {
            self.pm(&["peek", name, "--screen"]).output().contains(text)
        });
    }
}

/// The interpreter itself, since a version manager's shim needs the real HOME.
pub fn python() -> &'static Path {
    static PATH: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    PATH.get_or_init(|| {
        let found = Command::new(program("python3"))
            .args(["-c", "import sys; print(sys.executable)"])
            .output();
        String::from_utf8(found.unwrap().stdout)
            .unwrap()
            .trim()
            .into()
    })
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let folders = fs::read_dir(self.root.join("t"))
            .into_iter()
            .flatten()
            .flatten();
        let folders =
            folders.filter(|folder| folder.file_name().to_string_lossy().starts_with("tmux-"));
        for socket in folders
            .flat_map(|folder| fs::read_dir(folder.path()))
            .flatten()
            .flatten()
        {
            let _ = self
                .command("tmux")
                .arg("-S")
                .arg(socket.path())
                .arg("kill-server")
                .output();
        }
        // Dying shells may still be writing their history.
        for _ in 0..100 {
            if fs::remove_dir_all(self.dir.path()).is_ok() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// A call in the background. Dropping it ends it.
pub struct Job(Option<Child>, PathBuf);

impl Job {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn is_running(&mut self) -> bool {
        self.child().try_wait().unwrap().is_none()
    }

    pub fn output(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn reply(self) -> Reply {
        let root = self.1.clone();
        Reply::new(self.output(), root)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// As text, a command that blocks silently, and not on the terminal, until it is opened.
pub struct Gate(PathBuf);

impl Gate {
    pub fn open(&self) {
        let mut options = fs::File::options();
        options.write(true).custom_flags(libc::O_NONBLOCK);
        until("a command to reach its gate", || {
            options.open(&self.0).is_ok()
        });
    }
}

impl std::fmt::Display for Gate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "cat {}", self.0.display())
    }
}
