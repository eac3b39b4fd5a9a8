//! `.pairmux.toml`: a repository's defaults for its tasks, and the user's trust in its commands.
//!
//! The file comes with the repository, so anyone may have written it. The trust is kept in the
//! user's own state, where neither a clone nor an unpacked archive can bring it along.

use std::io::{self, Write};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::replace;
use super::repo::WORKTREES;
use super::store::TaskStore;
use crate::model::{Error, ErrorKind, Result, sha256_hex};
use crate::sys::private_dir;

pub const DEFAULTS_FILE: &str = ".pairmux.toml";

/// What the file says. A key that is missing or blank is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Defaults {
    pub agent: Option<String>,
    pub cmd: Option<String>,
    pub setup: Option<String>,
    pub test: Option<String>,
    pub teardown: Option<String>,
}

/// `text`, unless it is blank.
pub fn unless_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

impl Defaults {
    fn parse(text: &str) -> std::result::Result<Self, String> {
        // sh would take a carriage return in a command of several lines for part of a word.
        let text = text.replace("\r\n", "\n");
        let read: Self = toml::from_str(&text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|byte| *byte == b'\n').count();
            format!("line {line}: {}", error.message())
        })?;
        Ok(Self {
            agent: unless_blank(read.agent),
            cmd: unless_blank(read.cmd),
            setup: unless_blank(read.setup),
            test: unless_blank(read.test),
            teardown: unless_blank(read.teardown),
        })
    }

    /// Each command as `key = "text"`, on one line, with whatever is invisible in it escaped.
    pub fn commands(&self) -> Vec<String> {
        let all = [
            ("cmd", &self.cmd),
            ("setup", &self.setup),
            ("test", &self.test),
            ("teardown", &self.teardown),
        ];
        let line =
            |(key, text): (_, &Option<String>)| Some(format!("{key} = {:?}", text.as_ref()?));
        all.into_iter().filter_map(line).collect()
    }

    fn digest(&self) -> String {
        sha256_hex(self.commands().join("\n").as_bytes())
    }
}

impl TaskStore {
    /// The file in the caller's checkout, or else in the main one. A task's own copy never counts.
    fn defaults_path(&self) -> PathBuf {
        let (here, root) = (&self.repo.here, &self.repo.root);
        let tasks = root.join(WORKTREES).canonicalize();
        let is_in_task = tasks.is_ok_and(|tasks| here.starts_with(tasks));
        let own = Some(here.join(DEFAULTS_FILE)).filter(|file| !is_in_task && file.exists());
        own.unwrap_or_else(|| root.join(DEFAULTS_FILE))
    }

    pub fn defaults(&self) -> Result<Defaults> {
        let path = self.defaults_path();
        let read = match crate::config::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Defaults::default()),
            Err(error) => Err(error.to_string()),
            Ok(text) => Defaults::parse(&text),
        };
        read.map_err(|fault| {
            Error::bad_args(format!("{}: {fault}", path.display())).with_hint(
                "correct it: agent, cmd, setup, test and teardown each take a string in quotes",
            )
        })
    }

    fn trust_dir(&self) -> PathBuf {
        self.context.endpoint.store.root().join(".trusted")
    }

    /// Holds the digest of the commands that were last trusted in this repository.
    fn trust_file(&self) -> PathBuf {
        let repository = self.repo.common.as_os_str().as_encoded_bytes();
        self.trust_dir().join(sha256_hex(repository))
    }

    pub fn is_trusted(&self, defaults: &Defaults) -> bool {
        let trusted = std::fs::read_to_string(self.trust_file());
        defaults.commands().is_empty() || trusted.is_ok_and(|digest| digest == defaults.digest())
    }

    pub fn trust(&self, defaults: &Defaults) -> Result<()> {
        private_dir(&self.trust_dir())?;
        replace(&self.trust_file(), |file| {
            file.write_all(defaults.digest().as_bytes())
        })
    }

    /// The command of a flag, or else the repository's, which has to be trusted.
    pub fn flag_or_default(
        &self,
        flag: Option<String>,
        pick: impl FnOnce(Defaults) -> Option<String>,
    ) -> Result<Option<String>> {
        if let Some(given) = unless_blank(flag) {
            return Ok(Some(given));
        }
        let defaults = self.defaults()?;
        let command = pick(defaults.clone());
        if command.is_none() || self.is_trusted(&defaults) {
            return Ok(command);
        }
        let why = match self.trust_file().exists() {
            true => "have changed since they were trusted",
            false => "have not been trusted",
        };
        let (path, listed) = (self.defaults_path(), defaults.commands().join("\n  "));
        let message = format!("the commands in {} {why}:\n  {listed}", path.display());
        let trust = self.hint(["trust"]).because("if they are safe to run");
        Err(Error::new(ErrorKind::Unsafe, message).with_hint(trust))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_windows_gives_the_same_commands() {
        let text = "agent = 'codex'\ncmd = ' '\nsetup = '''\nnpm ci\nmake'''\n";
        let read = Defaults::parse(&text.replace('\n', "\r\n")).unwrap();
        assert_eq!(read, Defaults::parse(text).unwrap());
        assert_eq!(read.commands(), [r#"setup = "npm ci\nmake""#]);
    }

    #[test]
    fn a_fault_has_its_line() {
        for (text, start) in [
            ("test = 'a'\ntests = 'b'", "line 2: unknown field `tests`"),
            ("\n\nsetup = ['a']", "line 3: invalid type"),
            ("test = npm test", "line 1: "),
        ] {
            let fault = Defaults::parse(text).unwrap_err();
            assert!(fault.starts_with(start), "{fault}");
        }
    }

    #[test]
    fn only_a_change_to_a_command_needs_new_trust() {
        let digest = |text| Defaults::parse(text).unwrap().digest();
        let trusted = digest("test = 'a'");
        assert_eq!(digest("# why\nagent = 'pi'\ntest = \"a\""), trusted);
        assert_ne!(digest("setup = 'a'"), trusted);
        assert_ne!(digest("test = 'a '"), trusted);
    }
}
