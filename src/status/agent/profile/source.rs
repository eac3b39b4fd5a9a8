//! Where profiles come from: the binary, and the user's `agents` directory.
//!
//! Telling whether a process is an agent takes only the keys before a profile's first table. The
//! rest is parsed when that agent is met, so other terminals do not pay for it.

use std::fmt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use serde::Deserialize;

use super::{Agent, Profile};
use crate::config;
use crate::model::Error;

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("builtin/", $name, ".toml")))),*] };
}

/// In the order in which they are tried on a screen of unknown origin.
static BUILT_IN: LazyLock<[ProfileSource; 8]> = LazyLock::new(|| {
    built_in![
        "claude", "codex", "gemini", "opencode", "copilot", "qwen", "pi", "aider"
    ]
    .map(|(name, text)| ProfileSource::new(name.into(), None, Ok(text.into())))
});

/// The user's profiles as last read. A server that outlives an edit reads the file again.
static OWN: Mutex<Vec<(Option<SystemTime>, &ProfileSource)>> = Mutex::new(Vec::new());

/// A shorter program name has to match exactly, so that `pi.py` is not the agent `pi`.
const SHORTEST_STEM: usize = 4;

/// The text of one profile, which may have a fault.
pub struct ProfileSource {
    pub name: String,
    /// `None` for a built-in one.
    pub path: Option<PathBuf>,
    /// The text, or why it could not be read.
    text: Result<String, String>,
    programs: OnceLock<ProgramNames>,
    profile: OnceLock<Result<Profile, String>>,
}

/// The keys by which a process is recognised.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ProgramNames {
    programs: Vec<String>,
    /// Parts of the path of its script.
    packages: Vec<String>,
    /// Arguments with which it runs one prompt and has no screen.
    headless: Vec<String>,
}

impl ProfileSource {
    pub(in crate::status::agent) fn new(
        name: String,
        path: Option<PathBuf>,
        text: Result<String, String>,
    ) -> Self {
        Self {
            name,
            path,
            // A multi-line string would keep the CR.
            text: text.map(|text| text.replace("\r\n", "\n")),
            programs: OnceLock::new(),
            profile: OnceLock::new(),
        }
    }

    /// The user's profiles, and then the built-in ones that those do not replace.
    pub fn all() -> Vec<&'static Self> {
        let mut all = Vec::from_iter(config::agent_profiles().into_iter().map(Self::of_file));
        let is_kept = |built_in: &&Self| all.iter().all(|own| own.name != built_in.name);
        let kept = Vec::from_iter(BUILT_IN.iter().filter(is_kept));
        all.extend(kept);
        all
    }

    pub fn exists(name: &str) -> bool {
        Self::all().iter().any(|source| source.name == name)
    }

    fn of_file(path: PathBuf) -> &'static Self {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let mut own = OWN.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current =
            |(at, source): &&(_, &Self)| *at == modified && source.path.as_ref() == Some(&path);
        if let Some((_, source)) = own.iter().find(is_current) {
            return source;
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_word = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let text = match name.chars().all(is_word) && !name.starts_with('-') {
            true => config::read(&path).map_err(|error| error.to_string()),
            false => Err("an agent's name has only letters, digits, - and _".into()),
        };
        // One is leaked for each edit of a file, and in return an `Agent` is `Copy`.
        let source = Box::leak(Box::new(Self::new(name.into(), Some(path), text)));
        own.push((modified, source));
        source
    }

    /// The file's path, or `built-in`.
    pub fn origin(&self) -> String {
        let path = self.path.as_ref();
        path.map_or("built-in".into(), |path| path.display().to_string())
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// The line that holds a byte of the text.
    pub fn line_of(&self, offset: usize) -> usize {
        let before = self.text().bytes().take(offset);
        1 + before.filter(|byte| *byte == b'\n').count()
    }

    /// The agent, or else the fault with its file and line.
    pub fn load(&'static self) -> Result<Agent, &'static str> {
        let parse = || {
            let unreadable = |why| format!("{}: {why}", self.origin());
            let text = self.text.as_ref().map_err(unreadable)?;
            let mut profile: Profile = toml::from_str(text).map_err(|error| {
                let line = self.line_of(error.span().map_or(0, |span| span.start));
                format!("{}, line {line}: {}", self.origin(), error.message())
            })?;
            profile.name = &self.name;
            Ok(profile)
        };
        let loaded = self.profile.get_or_init(parse).as_ref();
        loaded.map(Agent).map_err(String::as_str)
    }

    /// The same, for a command that cannot go on without the profile.
    pub fn require(&'static self) -> Result<Agent, Error> {
        self.load().map_err(|fault| {
            Error::bad_args(fault).with_hint("correct that profile, or move it away")
        })
    }

    fn program_names(&self) -> &ProgramNames {
        self.programs.get_or_init(|| {
            let lines = self.text().split_inclusive('\n');
            let head = lines.take_while(|line| !line.trim_start().starts_with('['));
            let head = &self.text()[..head.map(str::len).sum()];
            let mut names: ProgramNames = toml::from_str(head).unwrap_or_default();
            if names.programs.is_empty() {
                names.programs.push(self.name.clone());
            }
            names
        })
    }

    /// Whether a process with these names, which interprets `script`, is this agent.
    pub(in crate::status::agent) fn names_program(&self, names: &[&str], script: &str) -> bool {
        let own = self.program_names();
        let is_named = |program: &String| {
            let mut endings = names
                .iter()
                .filter_map(|name| name.strip_prefix(program.as_str()));
            endings.any(|end| {
                end.is_empty() || (end.starts_with('.') && program.len() >= SHORTEST_STEM)
            })
        };
        let is_packaged = |package: &String| !package.is_empty() && script.contains(package);
        own.programs.iter().any(is_named) || own.packages.iter().any(is_packaged)
    }

    pub(in crate::status::agent) fn is_headless(&self, arguments: &[String]) -> bool {
        let headless = &self.program_names().headless;
        arguments.iter().any(|word| headless.contains(word))
    }
}

impl PartialEq for ProfileSource {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for ProfileSource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}
