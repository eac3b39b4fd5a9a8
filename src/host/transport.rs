//! The command that leads to a host, and the script that starts pairmux there.
//!
//! The far command is always the one word `sh`, and the script goes to its standard input. So
//! nothing is quoted for a login shell, and it does not matter whether a transport keeps its
//! arguments apart, as docker does, or joins them, as ssh does.

use std::process::Command;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::server;

/// Starts each line that our scripts and the server print. Any other line is a banner.
pub const MARK: &str = "pairmux-says ";
/// Where `--install` puts its copy, under the far HOME.
pub const INSTALL_DIR: &str = ".local/share/pairmux/bin";
/// Where programs usually are, though only an interactive shell has them on its PATH.
const USUAL_PLACES: &str = "$HOME/.local/bin:$HOME/bin:$HOME/.cargo/bin:/usr/local/bin:\
                            /opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin";
/// Whatever the user's configuration says: no prompt, no port, no other command, and no master
/// that would end with the link. A master that is already there is used.
const SSH_OPTIONS: [&str; 6] = [
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
    "ControlMaster=no",
];
/// These say which terminal the first caller ran in. An `--exec` command could pass them on.
const CALLERS_VARIABLES: [&str; 10] = [
    "TMUX",
    "TMUX_PANE",
    crate::tmux::REAL_ADDRESS,
    "PAIRMUX_NAME",
    "PAIRMUX_SOCKET",
    "PAIRMUX_SCOPE",
    "PAIRMUX_OWNER_SOCKET",
    "PAIRMUX_STATE_DIR",
    "PAIRMUX_STATE_NAMESPACE",
    "PAIRMUX_TERMINAL_DIR",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// The destination that ssh is given.
    Ssh(String),
    /// The command to which ours is appended.
    Exec(String),
}

impl Transport {
    /// The command that starts `sh` on the host.
    pub fn shell(&self) -> Command {
        let mut command;
        match self {
            Self::Ssh(destination) => {
                command = Command::new("ssh");
                command.args(SSH_OPTIONS.iter().flat_map(|option| ["-o", option]));
                command.args(["-T", "--", destination, "sh"]);
            }
            // With `exec`, a stray `;` cannot leave our `sh` to run on this machine.
            Self::Exec(prefix) => {
                command = Command::new("/bin/sh");
                command.args(["-c", &format!("exec env {prefix} sh")]);
            }
        }
        for name in CALLERS_VARIABLES {
            command.env_remove(name);
        }
        // A jump host's ssh does not get our options, and could open a window to ask.
        command.env("SSH_ASKPASS_REQUIRE", "never");
        let home = std::env::home_dir().filter(|home| home.is_dir());
        command.current_dir(home.unwrap_or_else(|| "/".into()));
        command
    }
}

/// A command for `sh` that prints `text` on a marked line of its own.
pub fn say(text: &str) -> String {
    format!("printf '\\n{MARK}%s\\n' \"{text}\"")
}

/// Says which version of pairmux there is, if any, and becomes its server.
pub fn start_script(is_installed: bool) -> String {
    let path = match is_installed {
        true => format!("$HOME/{INSTALL_DIR}:$PATH:{USUAL_PLACES}"),
        false => format!("$PATH:{USUAL_PLACES}:$HOME/{INSTALL_DIR}"),
    };
    let version = say("$(pairmux version </dev/null)");
    format!(
        "export PATH=\"{path}\"; {version}; exec pairmux {}\n",
        server::COMMAND
    )
}
