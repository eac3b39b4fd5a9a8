//! Who has a pane's keyboard. A screen can be left behind or imitated, and a process cannot.

use super::ProfileSource;
use crate::status::question::{OCCASIONAL_RELAYS, RELAYS};

const SHELLS: [&str; 17] = [
    "sh", "bash", "rbash", "dash", "ash", "busybox", "zsh", "fish", "ksh", "ksh93", "mksh", "csh",
    "tcsh", "nu", "elvish", "pwsh", "xonsh",
];
const INTERPRETERS: [&str; 4] = ["node", "bun", "deno", "python"];
/// Programs that start an agent as their child.
const LAUNCHERS: [&str; 4] = ["npx", "npm", "pnpm", "bunx"];

/// A process, by its names.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The kernel's name for it.
    pub name: String,
    /// The last part of its executable's path, if we may see that.
    pub executable: String,
    pub arguments: Vec<String>,
}

fn base(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Program {
    /// The profile that names this program. Only the first lines of each profile are parsed.
    pub fn agent(&self) -> Option<&'static ProfileSource> {
        if self.is_shell() {
            return None;
        }
        let first = self.arguments.first().map_or("", |first| base(first));
        let interprets = INTERPRETERS.iter().any(|name| first.starts_with(name));
        let mut words = self.arguments.iter().skip(1).filter(|_| interprets);
        let script = words
            .find(|word| !word.starts_with('-'))
            .map_or("", String::as_str);
        let names = [&self.name, first, base(script)];
        ProfileSource::all()
            .into_iter()
            .find(|source| source.names_program(&names, script))
    }

    /// Whether it is an agent that runs one prompt and exits.
    pub fn is_headless(&self) -> bool {
        self.agent()
            .is_some_and(|source| source.is_headless(&self.arguments))
    }

    /// Whether an agent could be among its children.
    pub fn may_launch(&self) -> bool {
        self.is_shell() || LAUNCHERS.iter().any(|name| self.name.starts_with(name))
    }

    fn is_shell(&self) -> bool {
        // `zsh-5.9` is zsh.
        let names = [&self.name, &self.executable].map(|name| name.split('-').next());
        names
            .into_iter()
            .flatten()
            .any(|name| SHELLS.contains(&name))
    }

    /// Whether it is a shell that reads commands, and not a script that wraps something else.
    fn takes_commands(&self) -> bool {
        let mut words = self.arguments.iter().skip(1);
        let is_interactive =
            |word: &String| ["-i", "-s", "--rcfile", "--init-command"].contains(&word.as_str());
        self.is_shell()
            && (words.clone().any(is_interactive) || words.all(|word| word.starts_with('-')))
    }
}

/// What would get the keys that are sent to a pane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ForegroundKind {
    Agent(&'static ProfileSource),
    /// Some other program. Only its screen can show that it is an agent.
    Other,
    Shell,
    /// ssh or its like, which may have a shell behind it.
    Relay,
}

impl ForegroundKind {
    /// `job` is the foreground job, and `holds_pty` says that it has a terminal of its own.
    pub fn of(job: &[Program], holds_pty: bool) -> Self {
        let relays = |program: &Program| {
            RELAYS
                .iter()
                .chain(&OCCASIONAL_RELAYS)
                .any(|name| program.name == *name)
        };
        let mut programs = job.iter().filter(|program| !program.is_shell());
        if let Some(agent) = programs.clone().find_map(Program::agent) {
            Self::Agent(agent)
        } else if programs.next().is_none() || job.iter().any(Program::takes_commands) {
            Self::Shell
        } else if holds_pty || job.iter().any(relays) {
            Self::Relay
        } else {
            Self::Other
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(line: &str) -> Program {
        let arguments: Vec<String> = line.split(' ').map(Into::into).collect();
        let name = base(&arguments[0]).to_owned();
        Program {
            executable: name.clone(),
            name,
            arguments,
        }
    }

    fn occupant(lines: &[&str]) -> ForegroundKind {
        ForegroundKind::of(&Vec::from_iter(lines.iter().copied().map(program)), false)
    }

    #[test]
    fn agents_are_known_by_their_program_and_not_by_its_arguments() {
        for (line, name) in [
            ("claude --resume", Some("claude")),
            (
                "node --max-old-space-size=4096 /usr/bin/gemini",
                Some("gemini"),
            ),
            (
                "node /lib/node_modules/@openai/codex/bin/cli.js",
                Some("codex"),
            ),
            ("python3 /venv/bin/aider", Some("aider")),
            ("python3 pi.py", None),
            ("vim claude.md", None),
            ("node server.js codex", None),
        ] {
            assert_eq!(
                program(line).agent().map(|agent| agent.name.as_str()),
                name,
                "{line}"
            );
        }
        assert!(program("claude -p hi").is_headless() && !program("codex -p work").is_headless());
    }

    #[test]
    fn a_shell_is_a_shell_whatever_runs_beside_it() {
        assert_eq!(occupant(&["bash"]), ForegroundKind::Shell);
        assert_eq!(occupant(&["bash --norc", "sleep 9"]), ForegroundKind::Shell);
        assert_eq!(occupant(&["sh -c read"]), ForegroundKind::Shell);
        assert_eq!(occupant(&[]), ForegroundKind::Shell);
        assert_eq!(occupant(&["ssh host"]), ForegroundKind::Relay);
        assert_eq!(
            occupant(&["sh -c wrapped", "wrapped"]),
            ForegroundKind::Other
        );
        let disguised = Program {
            executable: "bash".into(),
            ..program("claude")
        };
        assert_eq!(
            ForegroundKind::of(&[disguised], false),
            ForegroundKind::Shell
        );
    }
}
