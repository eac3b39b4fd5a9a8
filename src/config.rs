//! The user's optional settings: `config.toml`, and the variables that win over it.
//!
//! Loading never fails. An invalid setting is reported in `faults` with its file and line, and the
//! valid ones still apply, so each caller decides whether to refuse or go on.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::de::{DeTable, DeValue};

use crate::journal::JournalLimit;
use crate::model::{Error, Result, Span};

/// Each setting's key in the file, and its variable.
pub const SETTINGS: [(&str, &str); 5] = [
    ("theme", "PAIRMUX_THEME"),
    ("refresh_interval", "PAIRMUX_REFRESH_INTERVAL"),
    ("agent_command", "PAIRMUX_AGENT_COMMAND"),
    ("notify_command", "PAIRMUX_NOTIFY_CMD"),
    ("journal_limit", "PAIRMUX_JOURNAL_LIMIT"),
];
const NOT_TOML: &str = "not TOML";
/// The largest settings file that is read.
const MAX_FILE: u64 = 1 << 20;
/// Refreshing more often would keep a core busy, and less often would no longer be a live view.
const REFRESH_RANGE: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(50)..=Duration::from_secs(3600);

/// The colours of the dashboard and of screenshots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Theme {
    // Whatever suits the viewer's terminal, or dark where that cannot be known. Only a setting
    // can choose it. A doc comment would turn the schema's list of words into a `oneOf`.
    #[default]
    #[value(skip)]
    #[serde(skip)]
    Auto,
    Dark,
    Light,
}

#[derive(Debug, Default, PartialEq)]
pub struct Settings {
    pub theme: Theme,
    pub refresh_interval: Option<Duration>,
    pub agent_command: Option<String>,
    pub notify_command: Option<String>,
    pub journal_limit: JournalLimit,
    /// The invalid settings, each with its file and line or its variable.
    pub faults: Vec<String>,
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
}

/// Where the file is looked for.
pub fn path() -> Option<PathBuf> {
    let base = variable("XDG_CONFIG_HOME").map(PathBuf::from);
    let base = base.filter(|base| base.is_absolute());
    let base = base.or_else(|| Some(Path::new(&variable("HOME")?).join(".config")))?;
    Some(base.join("pairmux/config.toml"))
}

/// The directory of the user's agent profiles.
pub fn agents_directory() -> Option<PathBuf> {
    Some(path()?.with_file_name("agents"))
}

/// The profiles in that directory, by name.
pub fn agent_profiles() -> Vec<PathBuf> {
    let entries = agents_directory().and_then(|directory| directory.read_dir().ok());
    let paths = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    // An editor's lock file or a copy's metadata starts with a dot.
    let is_profile = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.ends_with(b".toml") && !name.starts_with(b".")
    };
    let mut profiles = Vec::from_iter(paths.filter(is_profile));
    profiles.sort();
    profiles
}

impl Settings {
    pub fn load() -> Self {
        let mut settings = Self::default();
        if let Some(path) = path() {
            match read(&path) {
                Ok(text) => settings.take_file(&text, &path.display().to_string()),
                Err(error) if is_absent(&error) => {}
                Err(error) => settings.faults.push(format!("{}: {error}", path.display())),
            }
        }
        for (key, name) in SETTINGS {
            let Some(value) = variable(name) else {
                continue;
            };
            let text = value.to_str().ok_or("it is not UTF-8".to_owned());
            if let Err(fault) = text.and_then(|text| settings.set(key, text)) {
                settings.faults.push(format!("{name}: {fault}"));
            }
        }
        settings
    }

    /// The settings, unless any of them is wrong.
    pub fn checked(self) -> Result<Self> {
        match self.faults.is_empty() {
            true => Ok(self),
            false => Err(Error::bad_args(self.faults.join("; "))
                .with_hint("correct that setting or remove it; each one is optional")),
        }
    }

    /// The limit, and any fault that may have kept another from being read.
    pub fn into_journal_limit(self) -> (JournalLimit, Option<String>) {
        let may_be_it =
            |fault: &String| fault.contains("journal_limit") || fault.contains(NOT_TOML);
        (self.journal_limit, self.faults.into_iter().find(may_be_it))
    }

    fn take_file(&mut self, text: &str, name: &str) {
        let line = |offset: usize| 1 + text.bytes().take(offset).filter(|b| *b == b'\n').count();
        let (table, errors) = DeTable::parse_recoverable(text);
        let mut faults = Vec::from_iter(errors.iter().map(|error| {
            let at = error.span().map_or(0, |span| span.start);
            (line(at), format!("{NOT_TOML}: {}", error.message()))
        }));
        let broken = Vec::from_iter(faults.iter().map(|(line, _)| *line));
        for (key, value) in table.get_ref() {
            let at = line(key.span().start);
            // The parser's guess at a broken value is not what the user wrote.
            if (at..=line(value.span().end)).any(|line| broken.contains(&line)) {
                continue;
            }
            let key = key.get_ref().as_ref();
            let taken = match value.get_ref() {
                _ if !SETTINGS.iter().any(|(known, _)| *known == key) => Err(format!(
                    "{key:?} is not a setting; there are {}",
                    SETTINGS.map(|(known, _)| known).join(", ")
                )),
                DeValue::String(text) => self.set(key, text),
                DeValue::Integer(number) if matches!(key, "refresh_interval" | "journal_limit") => {
                    self.set(key, &number.to_string())
                }
                DeValue::Float(number) if key == "refresh_interval" => {
                    self.set(key, number.as_str())
                }
                _ => Err(format!("{key} must be a string, in quotes")),
            };
            faults.extend(taken.err().map(|fault| (at, fault)));
        }
        faults.sort_by_key(|(line, _)| *line);
        faults.dedup_by_key(|(line, _)| *line);
        let placed = |(line, fault)| format!("{name}, line {line}: {fault}");
        self.faults.extend(faults.into_iter().map(placed));
    }

    fn set(&mut self, key: &str, text: &str) -> std::result::Result<(), String> {
        let command = || Some(text.to_owned()).filter(|text| !text.trim().is_empty());
        let wrong = |wanted| format!("{key} must be {wanted}, not {text:?}");
        match key {
            "theme" => {
                self.theme = match text.trim().to_ascii_lowercase().as_str() {
                    "auto" => Theme::Auto,
                    "dark" => Theme::Dark,
                    "light" => Theme::Light,
                    _ => return Err(wrong("auto, dark or light")),
                }
            }
            "refresh_interval" => {
                let interval = interval(text.trim()).filter(|time| REFRESH_RANGE.contains(time));
                let wanted = "seconds, or a duration such as \"500ms\", from 50ms to 1h";
                self.refresh_interval = Some(interval.ok_or_else(|| wrong(wanted))?);
            }
            "journal_limit" => {
                let wanted = "a size of at least 64K, such as \"64M\", or 0 for no limit";
                self.journal_limit = text.parse().map_err(|_| wrong(wanted))?;
            }
            "agent_command" => self.agent_command = command(),
            _ => self.notify_command = command(),
        }
        Ok(())
    }
}

fn interval(text: &str) -> Option<Duration> {
    match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<Span>().ok().map(|span| span.0),
    }
}

fn is_absent(error: &io::Error) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory)
}

/// The text of a file of settings.
pub fn read(path: &Path) -> io::Result<String> {
    // Opening a FIFO would wait for a writer. A device, such as /dev/null, means no settings.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() && !metadata.is_dir() {
        return Ok(String::new());
    }
    if metadata.len() > MAX_FILE {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE).read_to_end(&mut bytes)?;
    crate::model::decode_file(&bytes).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parsed(text: &str) -> Settings {
        let mut settings = Settings::default();
        settings.take_file(text, "F");
        settings
    }

    #[test]
    fn every_setting_is_read() {
        let text = "# mine\r\njournal_limit = '1M'\r\ntheme = 'Light'\r\nrefresh_interval = 0.5\r\n\
                    agent_command = \"codex exec\"\r\nnotify_command = 'say \"hi\"'\r\n";
        let expected = Settings {
            theme: Theme::Light,
            refresh_interval: Some(Duration::from_millis(500)),
            agent_command: Some("codex exec".into()),
            notify_command: Some("say \"hi\"".into()),
            journal_limit: "1024K".parse().unwrap(),
            faults: Vec::new(),
        };
        assert_eq!(parsed(text), expected);
    }

    #[test]
    fn an_interval_is_seconds_or_a_duration() {
        let millis = |value: &str| {
            let settings = parsed(&format!("refresh_interval = {value}"));
            settings.refresh_interval.map(|time| time.as_millis())
        };
        for (value, expected) in [("2", 2000), ("2.0", 2000), ("'2'", 2000), ("'250ms'", 250)] {
            assert_eq!(millis(value), Some(expected), "{value}");
        }
        for value in ["0", "-1", "nan", "inf", "1e99", "'-2s'", "'2h'", "0x10"] {
            assert_eq!(millis(value), None, "{value}");
        }
    }

    #[test]
    fn each_fault_has_its_line_and_spoils_no_other_setting() {
        let text = "\nthem = 'dark'\nnotify_command = 'bell'\ntheme = 'blue'\n\
                    agent_command = claude -p\nrefresh_interval = true\n";
        let settings = parsed(text);
        assert_eq!(settings.notify_command.as_deref(), Some("bell"));
        assert_eq!(settings.agent_command, None);
        let starts = [
            "F, line 2: \"them\" is not a setting",
            "F, line 4: theme must be auto, dark or light, not \"blue\"",
            "F, line 5: not TOML",
            "F, line 6: refresh_interval must be a string",
        ];
        assert_eq!(settings.faults.len(), starts.len(), "{settings:?}");
        for (fault, start) in settings.faults.iter().zip(starts) {
            assert!(fault.starts_with(start), "{fault}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_fault_is_on_a_line_of_the_file(text in "(theme|[ =\"'\\[\\]{}\n\r#.é1]|dark){0,24}") {
            for fault in parsed(&text).faults {
                let line = fault["F, line ".len()..].split(':').next().unwrap();
                prop_assert!(line.parse::<usize>().unwrap() <= text.split('\n').count());
            }
        }
    }
}
