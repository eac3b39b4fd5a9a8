//! The hooks by which a coding agent reports to us, and how `new --agent` hands them over.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde_json::{Value, json};

use crate::core::Context;
use crate::journal::Activity;
use crate::model::{Error, Result, quote, sha256_hex};
use crate::status::agent::{Agent, HookProfile};
use crate::sys;

const VERB: &str = " agent state ";
/// Where the files that profiles give to agents go, in the state directory.
const FILES_DIRECTORY: &str = ".agent-hooks";

/// Where an agent that is about to start gets its hooks from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HookSource {
    Installed,
    ThisRun,
    Missing,
}

/// The hooks of one agent.
pub struct Hooks {
    pub agent: Agent,
    pub profile: &'static HookProfile,
    /// This binary.
    program: String,
}

impl Hooks {
    pub fn of(agent: Agent) -> Result<Self> {
        let profile = agent.profile().hooks.as_ref().ok_or_else(|| {
            Error::bad_args(format!("{agent} has no hooks")).with_hint(
                "pairmux drives it by its screen alone, and returns no text of its replies",
            )
        })?;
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
        Ok(Self {
            agent,
            profile,
            program,
        })
    }

    /// The shell command that makes a report.
    fn command(&self, activity: Activity) -> String {
        format!(
            "{}{VERB}{} --agent {}",
            quote(&self.program),
            activity.word(),
            self.agent
        )
    }

    /// Each of the agent's events, with our command for it.
    pub fn commands(&self) -> Vec<(&'static str, String)> {
        let events = self.profile.events.iter();
        Vec::from_iter(events.map(|(event, activity)| (event.as_str(), self.command(*activity))))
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
        Ok(agent_directory(self.agent, self.profile)?.join(&self.profile.settings))
    }

    pub fn are_installed(&self) -> bool {
        let text = self
            .settings()
            .ok()
            .and_then(|path| std::fs::read_to_string(path).ok());
        text.is_some_and(|text| text.contains(&format!("{VERB}idle --agent {}", self.agent)))
    }

    /// The file that `agent install` writes, if the agent takes a plug-in in place of settings.
    pub fn plugin(&self) -> Result<Option<String>> {
        let text = |name: &String| {
            let missing = || {
                Error::bad_args(format!(
                    "the profile of {} has no file {name:?}",
                    self.agent
                ))
            };
            Ok(self.expand(self.profile.files.get(name).ok_or_else(missing)?, ""))
        };
        self.profile.plugin.as_ref().map(text).transpose()
    }

    /// Fills in the placeholders of a profile's text.
    fn expand(&self, text: &str, directory: &str) -> String {
        let entry = |(event, command): (&str, String)| {
            let hook = json!({"type": "command", "command": command});
            (event.to_owned(), json!([{"hooks": [hook]}]))
        };
        let hooks = Value::Object(self.commands().into_iter().map(entry).collect());
        text.replace("{dir}", directory)
            .replace("{pairmux}", &json!(self.program).to_string())
            .replace("{hooks}", &json!({"hooks": hooks}).to_string())
    }

    /// Whether giving one run its hooks would override a setting of the user's.
    fn has_conflict(&self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !is_ours(Path::new(&value)));
        let is_configured = self
            .profile
            .conflict
            .as_ref()
            .is_some_and(|(file, setting)| {
                let path = agent_directory(self.agent, self.profile).map(|home| home.join(file));
                let text = path
                    .ok()
                    .and_then(|path| std::fs::read_to_string(path).ok());
                text.is_some_and(|text| setting.is_match(&text))
            });
        is_configured || self.profile.environment.keys().any(is_set)
    }

    /// Writes the profile's files, into a directory that is named after their content.
    fn write_files(&self, context: &Context) -> Result<String> {
        let content = self.expand(&format!("{:?}", self.profile.files), "");
        let name = format!("{}-{}", self.agent, &sha256_hex(content.as_bytes())[..12]);
        let directory = context
            .endpoint
            .store
            .root()
            .join(FILES_DIRECTORY)
            .join(name);
        let path = directory.to_string_lossy().into_owned();
        for (name, text) in &self.profile.files {
            sys::private_dir(&directory)?;
            let text = self.expand(text, &path);
            sys::write_atomically(&directory.join(name), |file| {
                file.write_all(text.as_bytes())
            })
            .with_context(|| format!("cannot write {name} in {path}"))?;
        }
        Ok(path)
    }

    pub(super) fn source(&self) -> HookSource {
        let (flags, environment) = (&self.profile.flags, &self.profile.environment);
        let can_give = !(flags.is_empty() && environment.is_empty());
        if !self.profile.merges && self.are_installed() {
            HookSource::Installed
        } else if can_give && !self.has_conflict() {
            HookSource::ThisRun
        } else {
            HookSource::Missing
        }
    }

    /// `command` with what gives one run its hooks.
    pub(super) fn add_to(&self, command: &[u8], context: &Context) -> Result<Vec<u8>> {
        let (flags, environment) = (&self.profile.flags, &self.profile.environment);
        let directory = self.write_files(context)?;
        let word = |text| quote(&self.expand(text, &directory)).to_string();
        let export =
            |(name, value): (&String, _)| format!("export {}={}; ", quote(name), word(value));
        let before = String::from_iter(
            environment
                .iter()
                .map(|(name, value)| export((name, value))),
        );
        let after = String::from_iter(flags.iter().map(|flag| format!(" {}", word(flag))));
        Ok([before.as_bytes(), command, after.as_bytes()].concat())
    }
}

/// Whether a variable's value is one that an outer pairmux set.
fn is_ours(value: &Path) -> bool {
    value.iter().any(|part| part == FILES_DIRECTORY)
}

/// Where the agent keeps its own files.
pub fn agent_directory(agent: Agent, profile: &HookProfile) -> Result<PathBuf> {
    let variable = |name: &str| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let moved = profile.home_variable.as_ref();
    let moved = moved.and_then(|(name, below)| Some(variable(name)?.join(below)));
    moved
        .or_else(|| Some(variable("HOME")?.join(&profile.home)))
        .ok_or_else(|| {
            Error::bad_args(format!("cannot find the settings of {agent}")).with_hint("set HOME")
        })
}
