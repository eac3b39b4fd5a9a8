//! The hooks by which a coding agent reports to us, and how `new --agent` hands them over.

use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::{Value, json};

use crate::journal::Activity;
use crate::model::{Error, Hint, Hints, Result, Text, quote};
use crate::status::agent::{Agent, Carrier};
use crate::sys;

const VERB: &str = " agent state ";

/// The hooks of one agent.
pub struct Hooks {
    pub agent: Agent,
    /// This binary.
    program: String,
}

impl Hooks {
    pub fn of(agent: Agent) -> Result<Self> {
        let own = sys::own_path().context("cannot find the pairmux binary")?;
        // A link on PATH outlasts the upgrade that moves its target.
        let linked = sys::find_program("pairmux");
        let linked = linked.filter(|link| link.canonicalize().is_ok_and(|target| target == own));
        let program = linked
            .unwrap_or(own)
            .into_os_string()
            .into_string()
            .map_err(|_| {
                Error::bad_args(
                    "the path of pairmux is not UTF-8, so an agent's settings cannot name it",
                )
                .with_hint("move the binary to another directory")
            })?;
        Ok(Self { agent, program })
    }

    /// The shell command that makes a report.
    pub fn command(&self, activity: Activity) -> String {
        format!(
            "{}{VERB}{} --agent {}",
            quote(&self.program),
            activity.word(),
            self.agent
        )
    }

    /// Whether `command` is one of ours, wherever the binary was when it was written.
    pub fn is_own(&self, command: &str) -> bool {
        let ends =
            Activity::ALL.map(|state| format!("{VERB}{} --agent {}", state.word(), self.agent));
        let program = ends.iter().find_map(|end| command.strip_suffix(end));
        program.is_some_and(|program| {
            let is_quoted = program.starts_with('\'') && program.ends_with('\'');
            let is_one_word = is_quoted || !program.contains(' ');
            program == quote(&self.program) || (is_one_word && program.contains("pairmux"))
        })
    }

    /// The file in which the agent keeps its user's hooks.
    pub fn settings(&self) -> Result<PathBuf> {
        Ok(home(self.agent)?.join(self.agent.settings))
    }

    pub fn are_installed(&self) -> bool {
        let text = self
            .settings()
            .ok()
            .and_then(|path| std::fs::read_to_string(path).ok());
        text.is_some_and(|text| text.contains(&format!("{VERB}idle --agent {}", self.agent)))
    }

    /// The flags that give one run of the agent its hooks, quoted for a shell. They are empty if
    /// the user's settings have the hooks, and `None` if the agent has to go without.
    fn flags(&self) -> Option<String> {
        match self.agent.carrier {
            // It runs identical hooks once, so these do no harm beside installed ones.
            Carrier::SettingsFlag => {
                let entry = |(event, activity): &(&str, Activity)| {
                    let hook = json!({"type": "command", "command": self.command(*activity)});
                    ((*event).to_owned(), json!([{"hooks": [hook]}]))
                };
                let hooks = Value::Object(self.agent.events.iter().map(entry).collect());
                Some(format!(
                    " --settings {}",
                    quote(&json!({"hooks": hooks}).to_string())
                ))
            }
            _ if self.are_installed() => Some(String::new()),
            Carrier::NotifyFlag if !self.has_own_notify() => {
                // A JSON array of strings is TOML too.
                let words = json!([
                    self.program,
                    "agent",
                    "state",
                    "idle",
                    "--agent",
                    self.agent
                ]);
                Some(format!(" -c {}", quote(&format!("notify={words}"))))
            }
            _ => None,
        }
    }

    /// The command that starts the agent with these hooks: `own`, or else its usual one. Also
    /// returns advice if it has to start without them.
    pub fn start_command(&self, own: Option<Text>, hints: &Hints) -> (Text, Option<Hint>) {
        let mut command = match own {
            Some(Text(own)) => own.trim_ascii_end().to_vec(),
            None => format!("exec {}", self.agent).into(),
        };
        let flags = self.flags();
        command.extend(flags.iter().flat_map(|flags| flags.bytes()));
        let install = hints.command(["agent", "install", self.agent.name]);
        let advice = install.because("before it starts, for tell --wait to return its replies");
        (Text(command), flags.is_none().then_some(advice))
    }

    /// There is room for one such command, and the user's comes first.
    fn has_own_notify(&self) -> bool {
        let config = home(self.agent).ok().map(|home| home.join("config.toml"));
        let config = config
            .and_then(|path| std::fs::read_to_string(path).ok())
            .unwrap_or_default();
        let mut keys = config
            .lines()
            .filter_map(|line| Some(line.split_once('=')?.0));
        keys.any(|key| key.trim_matches(|c: char| !c.is_alphanumeric() && c != '#') == "notify")
    }
}

/// The agent's own directory.
pub fn home(agent: Agent) -> Result<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let (name, below) = agent.home_variable;
    let moved = variable(name).map(|home| home.join(below));
    moved
        .or_else(|| Some(variable("HOME")?.join(agent.home)))
        .ok_or_else(|| {
            Error::bad_args(format!(
                "there is no telling where the settings of {agent} are"
            ))
            .with_hint(format!("set HOME or {name}"))
        })
}
