//! What a terminal runs.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::core::{Context, abridged_command};
use crate::journal::{AgentRecipe, Conversation, Runs, StoredText};
use crate::model::{Error, Hint, Result, Text};
use crate::shell::unhooked;
use crate::sys::find_program;

/// Linux's limit for one argument, less our own part of it.
const MAX_PROGRAM: usize = 127 << 10;

pub enum Occupant {
    Program(Text),
    Agent {
        /// With its hooks, and with whatever chooses its conversation.
        command: Text,
        recipe: Box<AgentRecipe>,
        conversation: Option<Conversation>,
    },
    Shell {
        /// What the caller called it.
        given: String,
        path: PathBuf,
        /// The caller named it for this terminal, so it becomes the terminal's `$SHELL`.
        is_explicit: bool,
    },
}

impl Occupant {
    pub fn program(command: Text) -> Result<Self> {
        runnable(command).map(Self::Program)
    }

    pub fn agent(
        command: Text,
        recipe: AgentRecipe,
        conversation: Option<Conversation>,
    ) -> Result<Self> {
        Ok(Self::Agent {
            command: runnable(command)?,
            recipe: recipe.into(),
            conversation,
        })
    }

    /// What the journal keeps of it, to start it again.
    pub(super) fn to_stored(&self) -> Runs {
        match self {
            Self::Program(command) => Runs::Program(StoredText::new(&command.0)),
            Self::Agent { recipe, .. } => Runs::Agent(AgentRecipe::clone(recipe)),
            Self::Shell {
                path, is_explicit, ..
            } => Runs::Shell {
                path: StoredText::new(path.as_os_str().as_bytes()),
                is_explicit: *is_explicit,
            },
        }
    }

    /// A program's command as its caller gave it, for a listing.
    pub(super) fn listed_command(&self) -> Option<String> {
        let command = match self {
            Self::Program(command) => command.lossy().into(),
            Self::Agent { recipe, .. } => match &recipe.command {
                Some(own) => own.text().lossy().into(),
                None => recipe.name.clone(),
            },
            Self::Shell { .. } => return None,
        };
        Some(abridged_command(command))
    }

    /// Says so if this is a shell in place of the user's own, which has another language.
    pub(super) fn passed_over_shell(&self) -> Option<Hint> {
        let Self::Shell {
            given,
            is_explicit: false,
            ..
        } = self
        else {
            return None;
        };
        let own = std::env::var("SHELL").ok().filter(|own| !own.is_empty())?;
        let is_chosen = own == *given || std::env::var_os("PAIRMUX_SHELL").is_some();
        let warning =
            format!("this terminal runs {given}, because run is not known to work in {own}");
        (!is_chosen).then(|| warning.into())
    }

    /// The shell that the caller has `chosen`, or else the one that the environment names.
    pub fn shell(context: &Context, chosen: Option<&str>) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_explicit = chosen.is_some();
        let chosen = chosen
            .map(String::from)
            .or_else(|| variable("PAIRMUX_SHELL"));
        let given = chosen
            .clone()
            .or_else(|| variable("SHELL").filter(|shell| unhooked::takes_commands(shell.as_ref())))
            .unwrap_or_else(|| "bash".into());
        let candidates = match (&chosen, given.rsplit('/').next()) {
            (Some(_), _) => vec![given.as_str()],
            // Where $SHELL says only sh, bash makes the better terminal.
            (None, Some("sh")) => vec!["bash", &given],
            (None, name) => vec![&given, name.unwrap_or_default(), "bash", "sh"],
        };
        let Some(path) = candidates.into_iter().find_map(find_program) else {
            let hint = context.hints.command(["new", "--shell", "/bin/sh"]);
            return Err(
                Error::bad_args(format!("the shell {given} is not an executable file"))
                    .with_hint(hint),
            );
        };
        Ok(Self::Shell {
            given,
            path,
            is_explicit,
        })
    }
}

fn runnable(command: Text) -> Result<Text> {
    if command.0.contains(&0) || command.0.len() > MAX_PROGRAM {
        return Err(
            Error::bad_args("the command holds a NUL byte, or is longer than 127 KiB")
                .with_hint("save it in a file, and run that"),
        );
    }
    Ok(command)
}
