//! Other hosts. Each is a second sandbox, behind an sshd on loopback or an `--exec` command.

mod calls;
mod drops;
mod events;
mod setup;
mod several;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Job, Sandbox, program, until};

/// A machine that another sandbox reaches.
pub struct Far {
    pub s: Sandbox,
    /// The script that runs its arguments there.
    door: PathBuf,
    sshd: Option<Job>,
}

impl Far {
    /// Prepares `s`, with a login that prints a banner on both streams.
    pub fn new(s: Sandbox) -> Self {
        let root = s.root.display();
        let variables = s
            .env
            .iter()
            .map(|(name, value)| format!("{name}='{}'", value.display()));
        let variables = Vec::from_iter(variables).join(" ");
        let script = format!(
            "if [ -e {root}/down ]; then echo 'the cable is out' >&2; exit 255; fi\n\
             echo $$ >{root}/pid; printf 'Welcome.\\nNo mail'; echo 'a warning' >&2\n\
             cd {root}/cwd && exec env -i {variables} \"$@\"\n"
        );
        let door = s.write("door", script);
        Self {
            s,
            door,
            sshd: None,
        }
    }

    pub fn exec_command(&self) -> String {
        format!("sh {}", self.door.display())
    }

    /// Makes it the host `name` of `near`, through `--exec`.
    pub fn added_to(self, near: &Sandbox, name: &str) -> Self {
        let add = ["host", "add", name, "--exec", &self.exec_command()];
        near.pm(&add).expect("created");
        self
    }

    /// Starts an sshd, whose login shell is fish, and makes `ssh far` reach it from `near`.
    pub fn behind_ssh(mut self, near: &Sandbox) -> Self {
        let (s, dir) = (&self.s, self.s.root.display());
        for key in ["host", "user"] {
            let mut keygen = s.command("ssh-keygen");
            keygen
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(s.root.join(key));
            assert!(keygen.status().unwrap().success());
        }
        // As root, sshd wants this directory, which only its service creates.
        let _ = fs::create_dir_all("/run/sshd");
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let config = s.write("sshd_config", format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {dir}/host\nAuthorizedKeysFile {dir}/user.pub\n\
             StrictModes no\nUsePAM yes\nPidFile none\nSetEnv HOME={dir}/home\n\
             ForceCommand exec {} fish -c \"exec $SSH_ORIGINAL_COMMAND\"\n",
            self.exec_command()
        ));
        let mut sshd = s.command(program("sshd"));
        self.sshd = Some(s.spawn(sshd.args(["-D", "-E", "../sshd.log", "-f"]).arg(config)));
        until("sshd to listen", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        let key = fs::read_to_string(s.root.join("host.pub")).unwrap();
        let known = near.write("known_hosts", format!("[127.0.0.1]:{port} {key}"));
        let config = near.write("ssh_config", format!(
            "Host far\n HostName 127.0.0.1\n Port {port}\n IdentityFile {dir}/user\n IdentitiesOnly yes\n \
             UserKnownHostsFile {}\n GlobalKnownHostsFile /dev/null\n",
            known.display()
        ));
        // ssh finds its configuration without HOME.
        let (ssh, pid) = (program("ssh"), near.root.join("ssh.pid"));
        let (ssh, pid, config) = (ssh.display(), pid.display(), config.display());
        near.stub(
            "ssh",
            &format!("echo $$ >{pid}; exec {ssh} -F {config} \"$@\""),
        );
        self
    }

    /// The process at this end of the latest connection.
    pub fn server(&self) -> Option<Pid> {
        read_pid(&self.s.root.join("pid"))
    }

    pub fn signal(&self, signal: Signal) {
        let _ = self.server().map(|pid| kill(pid, signal));
    }

    /// Cuts the connection, and lets another be made.
    pub fn cut(&self) {
        cut(&self.s.root.join("pid"));
    }

    pub fn unplug(&self) {
        self.s.write("down", "");
        self.cut();
    }

    pub fn plug_in(&self) {
        fs::remove_file(self.s.root.join("down")).unwrap();
    }
}

impl Drop for Far {
    fn drop(&mut self) {
        self.cut();
    }
}

fn read_pid(file: &std::path::Path) -> Option<Pid> {
    Some(Pid::from_raw(
        fs::read_to_string(file).ok()?.trim().parse().ok()?,
    ))
}

/// Kills the process whose id is in `file`, once.
fn cut(file: &std::path::Path) {
    if let Some(pid) = read_pid(file) {
        let _ = fs::remove_file(file);
        let _ = kill(pid, Signal::SIGKILL);
    }
}

/// A sandbox whose host `far` has a terminal called `t`.
pub fn pair() -> (Sandbox, Far) {
    let near = Sandbox::new();
    let far = Far::new(Sandbox::with_shell("bash")).added_to(&near, "far");
    (near, far)
}
