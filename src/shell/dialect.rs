//! The kinds of shell that we have hooks for, and the files that load those hooks.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::delivery::COMMAND_FILE;
use super::{Progress, Receipt, receipt};
use crate::journal::Journal;
use crate::model::quote_bytes;
use crate::sys::{self, Process};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Dialect {
    Bash,
    Zsh,
    Fish,
    Posix,
}

/// How to end the command that a shell was last known to be running, when it gets its hooks back.
#[derive(Clone, Copy, Debug)]
pub enum Resume {
    Nothing,
    /// It was an `exec` of this shell.
    Succeeded,
    WithLastStatus,
}

impl Dialect {
    /// The dialect of a program, by its name: `-bash`, `/bin/zsh` and `bash-5.2` all count.
    pub fn of(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_str()?.trim_start_matches('-');
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-') {
            "bash" => Some(Self::Bash),
            "zsh" => Some(Self::Zsh),
            "fish" => Some(Self::Fish),
            "sh" | "dash" | "ash" | "ksh" | "mksh" | "oksh" | "yash" | "posh" => Some(Self::Posix),
            _ => None,
        }
    }

    /// The dialect of a process that is a shell taking commands from its terminal, rather than one
    /// that runs a script.
    pub fn of_interactive(process: &Process) -> Option<Self> {
        let arguments = sys::arguments(process.pid);
        let (program, options) = arguments.split_first()?;
        let (program, options) = match options.split_first() {
            Some(applet) if program.ends_with("busybox") => applet,
            _ => (program, options),
        };
        // `sh` may be bash or zsh under another name.
        let actual = sys::executable(process.pid).and_then(|path| Self::of(&path));
        let dialect = actual.or_else(|| Self::of(Path::new(program)))?;
        takes_no_script(options).then_some(dialect)
    }

    /// Whether a shell is between two commands, by the variables that its interpreter exports.
    /// They tell its prompt from a `read` that looks the same. `None` if they cannot be read.
    pub fn is_at_top_level(self, shell: &Process, is_raw: bool) -> Option<bool> {
        let read = |names| <[i32; 3]>::try_from(sys::exported_integers(shell.pid, names)?).ok();
        match self {
            Self::Bash => {
                let [executing, depth, lines] = read(&[
                    "executing",
                    "parse_and_execute_level",
                    "current_command_line_count",
                ])?;
                // The lines are those of an unfinished command. A bash whose editor was turned off
                // by `eval` stays inside that, so without an editor only a yes can be trusted.
                Some(executing == 0 && depth == 0 && lines == 0)
                    .filter(|is_at_top| *is_at_top || is_raw)
            }
            Self::Zsh => {
                let [job, depth, is_first_line] = read(&["thisjob", "sourcelevel", "isfirstln"])?;
                Some(job <= 0 && depth == 0 && is_first_line != 0)
            }
            Self::Fish | Self::Posix => None,
        }
    }

    /// The hooks, after the settings that they expect. `known` is what the shell has marked so far.
    pub(super) fn hooks(
        self,
        journal: &Journal,
        token: &str,
        known: &Progress,
        resume: Resume,
    ) -> Vec<u8> {
        let path = |name| quote_bytes(journal.file(name).as_os_str().as_bytes());
        // The last status is that of the open command only if the shell has run no other since.
        // zsh and fish have also counted the line that loads this.
        let at_most = known.seq
            + if matches!(self, Self::Zsh | Self::Fish) {
                2
            } else {
                1
            };
        let resume = match (resume, self) {
            (Resume::Nothing, _) => "''".into(),
            (Resume::Succeeded, _) => "0".into(),
            (Resume::WithLastStatus, Self::Fish) => {
                format!(
                    "(set -l last $status; test $__pm_seq -le {at_most}; and echo $last; or echo -1)"
                )
            }
            (Resume::WithLastStatus, _) => format!("$((${{__pm_seq:-0}} <= {at_most} ? $? : -1))"),
        };
        let open = known.delivered.filter(|delivered| delivered.end.is_none());
        let settings = [
            ("resume", resume.into_bytes()),
            (
                "resume_id",
                open.map_or(0, |open| open.id).to_string().into_bytes(),
            ),
            ("token", token.into()),
            ("seq", known.next_epoch().to_string().into_bytes()),
            ("file", path(COMMAND_FILE)),
            ("receipt", path(receipt::FILE)),
            (
                "program",
                quote_bytes(sys::own_path().unwrap_or_default().as_os_str().as_bytes()),
            ),
            ("history", path("history")),
        ];
        let mut script = Vec::new();
        for (name, value) in settings {
            script.extend(match self {
                Self::Fish => format!("set -g __pm_{name} ").into_bytes(),
                _ => format!("__pm_{name}=").into_bytes(),
            });
            script.extend(value);
            script.push(b'\n');
        }
        script.extend_from_slice(match self {
            Self::Bash => include_bytes!("shims/hooks.bash"),
            Self::Zsh => include_bytes!("shims/hooks.zsh"),
            Self::Fish => include_bytes!("shims/hooks.fish"),
            Self::Posix => include_bytes!("shims/hooks.sh"),
        });
        script
    }

    /// The command that loads a file.
    pub(super) fn source(self, file: &Path) -> Vec<u8> {
        let verb: &[u8] = if self == Self::Fish {
            b"source "
        } else {
            b". "
        };
        [verb, &quote_bytes(file.as_os_str().as_bytes())].concat()
    }

    /// Writes the hooks for a shell that is already running, and returns the line that loads them.
    pub fn rehook(
        self,
        journal: &Journal,
        token: &str,
        known: &Progress,
        resume: Resume,
    ) -> anyhow::Result<Vec<u8>> {
        const FILE: &str = "hooks";
        Receipt::write(journal, 0)?;
        journal.write(FILE, &self.hooks(journal, token, known, resume))?;
        let file = journal.file(FILE);
        Ok([b" ", self.source(&file).as_slice(), b"\n"].concat())
    }
}

fn takes_no_script(options: &[String]) -> bool {
    const WITH_VALUE: [&str; 6] = [
        "--rcfile",
        "--init-file",
        "--init-command",
        "-C",
        "-o",
        "-O",
    ];
    let mut options = options.iter();
    while let Some(option) = options.next() {
        let is_short = option.starts_with('-') && !option.starts_with("--");
        if WITH_VALUE.contains(&option.as_str()) {
            options.next();
        } else if !option.starts_with(['-', '+']) || (is_short && option.contains('c')) {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_not_an_interactive_shell() {
        let interactive = |line: &str| {
            takes_no_script(&line.split_whitespace().map(Into::into).collect::<Vec<_>>())
        };
        for line in ["", "-l", "--norc -i", "--rcfile /x -i", "-o vi"] {
            assert!(interactive(line), "{line}");
        }
        for line in ["script.sh", "-c read", "-lc read", "-e script.sh"] {
            assert!(!interactive(line), "{line}");
        }
    }

    #[test]
    fn names_may_carry_a_dash_or_a_version() {
        assert_eq!(Dialect::of(Path::new("-bash")), Some(Dialect::Bash));
        assert_eq!(Dialect::of(Path::new("/bin/zsh-5.9")), Some(Dialect::Zsh));
        assert_eq!(Dialect::of(Path::new("ksh93")), Some(Dialect::Posix));
        assert_eq!(Dialect::of(Path::new("/bin/tcsh")), None);
    }
}
