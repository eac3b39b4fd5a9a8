//! What a terminal's next life is to be, from what its journal has kept of the last.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::agent::{fresh_occupant, holder_of, resume_hint, resumed_occupant};
use crate::core::{Blueprint, Check, Occupant, Pane, Terminal, follow, starting_directory};
use crate::journal::{AgentRecipe, Conversation, Mode, Runs};
use crate::model::{Error, ErrorKind, Hint, Result};
use crate::shell::Phase;
use crate::sys::find_program;

/// How long an agent whose terminal has just gone may take to save its conversation and exit.
const AGENT_EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const AGENT_EXIT_POLL: Duration = Duration::from_millis(50);

pub struct Plan {
    pub blueprint: Blueprint,
    /// What will run, for the caller to read.
    pub summary: String,
    pub advice: Vec<Hint>,
}

/// The terminal as it was made. A shell starts in its last directory, unless `cwd` names another.
pub fn as_made(last: &Pane, cwd: Option<&Path>) -> Result<Plan> {
    let terminal = &last.require_recording()?.terminal;
    let (runs, env) = recipe_of(terminal)?;
    let occupant = match runs {
        Some(Runs::Program(command)) => Occupant::program(command.text())?,
        Some(Runs::Agent(recipe)) => fresh_occupant(recipe, &terminal.context)?,
        shell => shell_of(terminal, shell)?,
    };
    Plan::new(last, occupant, env, cwd)
}

/// The terminal as it was when it was lost, as far as that needs no old command to run again.
pub fn as_lost(last: &Pane) -> Result<Plan> {
    let recording = last.require_recording()?;
    let terminal = &recording.terminal;
    let (runs, env) = recipe_of(terminal)?;
    let conversation = terminal.journal.conversation();
    match runs {
        Some(Runs::Program(_)) => {
            let again = terminal.hint("restart").because("runs it again");
            Err(
                Error::bad_args("it ran a program, and no old command is run again")
                    .with_hint(again),
            )
        }
        Some(Runs::Agent(recipe)) => {
            let (occupant, summary) = agent_of(last, recipe, conversation)?;
            let plan = Plan::new(last, occupant, env, None)?;
            Ok(Plan { summary, ..plan })
        }
        shell => {
            let mut plan = Plan::new(last, shell_of(terminal, shell)?, env, None)?;
            let was_busy = recording.progress().phase == Phase::Command;
            let by_hand = conversation
                .filter(|_| was_busy)
                .and_then(|it| resume_hint(&it));
            let advice = format!("an agent has run in the shell of {}", terminal.label());
            plan.advice.extend(by_hand.map(|hint| hint.after(&advice)));
            Ok(plan)
        }
    }
}

impl Plan {
    fn new(
        last: &Pane,
        occupant: Occupant,
        env: Vec<(String, String)>,
        cwd: Option<&Path>,
    ) -> Result<Self> {
        let terminal = &last.require_recording()?.terminal;
        let known = cwd.map(PathBuf::from).or_else(|| last.directory());
        let cwd = starting_directory(known.as_deref())
            .map_err(|error| error.with_hint(terminal.hint("restart").example("--cwd DIR")))?;
        let unknown = format!(
            "the directory of {} is not on record, so it starts in {}",
            terminal.label(),
            cwd.display()
        );
        Ok(Self {
            summary: format!("a shell in {}", cwd.display()),
            advice: Vec::from_iter(known.is_none().then(|| unknown.into())),
            blueprint: Blueprint {
                name: Some(terminal.name.clone()),
                cwd,
                occupant,
                env,
                size: terminal.meta.size,
                journal_limit: Some(terminal.meta.journal_limit),
            },
        })
    }
}

type Variables = Vec<(String, String)>;

/// What the terminal runs, and its `--env`. Without a recipe, only a shell can be started again.
fn recipe_of(terminal: &Terminal) -> Result<(Option<Runs>, Variables)> {
    match terminal.journal.recipe() {
        Some(recipe) => Ok((Some(recipe.runs), recipe.env)),
        None if terminal.meta.mode != Mode::Unknown && !terminal.meta.is_program() => {
            Ok((None, Vec::new()))
        }
        None => {
            let new = terminal
                .context
                .hints
                .command(["new", "--name", terminal.label()]);
            let by_hand = terminal
                .journal
                .conversation()
                .and_then(|it| resume_hint(&it));
            Err(
                Error::bad_args("its journal does not say which program it ran")
                    .with_hint(by_hand.unwrap_or(new.example("--cmd COMMAND"))),
            )
        }
    }
}

fn shell_of(terminal: &Terminal, runs: Option<Runs>) -> Result<Occupant> {
    let given = terminal.meta.shell.clone();
    let (path, is_explicit) = match runs {
        Some(Runs::Shell { path, is_explicit }) => (path.text().lossy().into(), is_explicit),
        // Earlier releases kept only `$SHELL`, and started bash if that said `sh`.
        _ if terminal.journal.file("startup.bash").exists() && !given.contains("bash") => {
            ("bash".into(), false)
        }
        _ => (given.clone(), false),
    };
    // An upgrade may have moved it.
    let name = path.rsplit('/').next().unwrap_or_default();
    let found = find_program(&path).or_else(|| find_program(name));
    let path = found.ok_or_else(|| {
        let new = terminal
            .context
            .hints
            .command(["new", "--name", terminal.label()]);
        Error::bad_args(format!("its shell, {path}, is no longer there")).with_hint(new)
    })?;
    Ok(Occupant::Shell {
        given,
        path,
        is_explicit,
    })
}

/// The agent in the conversation that it had, and a summary of that.
fn agent_of(
    last: &Pane,
    recipe: AgentRecipe,
    conversation: Option<Conversation>,
) -> Result<(Occupant, String)> {
    let (agent, context) = (recipe.name.clone(), &last.context);
    let afresh = last.hint("restart").because("starts a new conversation");
    let Some(conversation) = conversation.filter(|known| known.agent == agent) else {
        let message = format!("the conversation that {agent} was in is unknown");
        return Err(Error::bad_args(message).with_hint(afresh));
    };
    let id = conversation.id.clone();
    let deadline = Instant::now() + AGENT_EXIT_TIMEOUT;
    let mut holder = None;
    follow(&mut &*context, deadline, |_| {
        holder = holder_of(&conversation);
        Ok(match holder {
            Some(_) => Check::again_in(AGENT_EXIT_POLL),
            None => Check::Holds(()),
        })
    })?;
    if let Some(holder) = holder {
        let message = format!("its conversation {id} is open in pid {}", holder.pid);
        let again = last.hint("restore").because("once that has ended");
        return Err(Error::new(ErrorKind::Busy, message).with_hint(again));
    }
    // An agent does not save a conversation without messages, and fails if asked to resume one.
    if !conversation.has_begun
        && conversation
            .file
            .as_ref()
            .is_some_and(|file| !file.exists())
    {
        let summary = format!("{agent} in a new conversation, since its last was empty");
        return Ok((fresh_occupant(recipe, context)?, summary));
    }
    let occupant = resumed_occupant(recipe, conversation, context).map_err(|mut error| {
        error.hint.get_or_insert(afresh);
        error
    })?;
    Ok((occupant, format!("{agent} in its conversation {id}")))
}
