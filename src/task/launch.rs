//! Starting a task's agent in a terminal, once.

use std::time::{Duration, Instant};

use super::child::REDIRECTIONS;
use super::failure::Attempt;
use super::record::{Stage, TerminalRef};
use super::start::NewTask;
use super::store::Task;
use super::{brief, name};
use crate::agent::Hooks;
use crate::config::Settings;
use crate::core::{
    AGENT_TIMEOUT, Blueprint, Check, Occupant, Output, Pane, await_agent, follow, open_terminal,
    starting_directory,
};
use crate::model::{Error, ErrorKind, Result, Size, Text};
use crate::status::agent::Agent;
use crate::sys;
use crate::sys::{Lock, Process};
use crate::task::TaskFailure;
use crate::text::{Excerpt, Limits};

const COMMAND_VARIABLE: &str = "PAIRMUX_AGENT_COMMAND";
/// Carries the prompt to the command, so that no shell ever parses it.
const PROMPT_VARIABLE: &str = "PAIRMUX_TASK_PROMPT";
/// A pane whose `new` was killed starts its program or closes well within this time.
const GATE_TIMEOUT: Duration = Duration::from_secs(10);
/// How often a terminal's name may be lost to a task of another repository.
const NAME_ATTEMPTS: usize = 20;

/// What an error shows of a program that ended at once.
const LAST_WORDS: Limits = Limits {
    head: None,
    tail: 20,
    bytes: 8 << 10,
};

/// What does a task's work.
pub enum Worker {
    /// A shell command that takes the prompt as its last argument.
    Command(String),
    /// An agent that is told the prompt, and may be told more.
    Interactive { agent: Agent, may_trust: bool },
}

impl Worker {
    pub fn choose(start: &NewTask) -> Result<Self> {
        match (&start.agent, &start.command) {
            (Some(_), Some(_)) => return Err(Error::usage("--agent and --cmd exclude each other")),
            (Some(kind), None) => return Self::interactive(kind.parse()?, start),
            (None, _) if start.trust => return Err(Error::usage("--trust goes with --agent")),
            (None, _) => {}
        }
        let is_given = |command: &String| !command.trim().is_empty();
        let command = match start.command.clone().filter(is_given) {
            Some(command) => command,
            None => {
                let mut settings = Settings::load();
                let Some(command) = settings.agent_command.take() else {
                    // A faulty line may be the one that was meant to name the command.
                    return settings.checked().and_then(|_| Self::default_command());
                };
                command
            }
        };
        let command = command.trim_end();
        if command.ends_with([';', '&', '|', '<', '>']) && !command.ends_with(r"\;") {
            return Err(Error::bad_args(
                "the command ends in an operator, so the prompt would not be its argument",
            )
            .with_hint("end it with the program that takes the prompt"));
        }
        Ok(Self::Command(command.into()))
    }

    fn interactive(agent: Agent, start: &NewTask) -> Result<Self> {
        brief::check(agent, &start.prompt)?;
        if sys::find_program(agent.name).is_none() {
            return Err(Error::bad_args(format!("{agent} is not on PATH"))
                .with_hint("install it, or name another with --agent or --cmd"));
        }
        Ok(Self::Interactive {
            agent,
            may_trust: start.trust,
        })
    }

    fn default_command() -> Result<Self> {
        let fault = if crate::shell::is_inside_agent() {
            "inside a coding agent there is no default agent to start"
        } else if sys::find_program("claude").is_none() {
            "the default agent, claude, is not on PATH"
        } else {
            return Ok(Self::Command("claude -p".into()));
        };
        Err(Error::bad_args(fault).with_hint(format!(
            "name one with --agent, --cmd or {COMMAND_VARIABLE}"
        )))
    }

    fn blueprint(&self, task: &Task<'_>, name: &str) -> Result<Blueprint> {
        let mut env = Vec::from(
            task.variables()
                .map(|(name, value)| (name.to_owned(), value)),
        );
        let stray = REDIRECTIONS
            .iter()
            .filter(|name| std::env::var_os(name).is_some());
        let unset = String::from_iter(stray.map(|name| format!("unset {name}; ")));
        let command = match self {
            Self::Command(command) => {
                env.push((PROMPT_VARIABLE.into(), task.record.prompt.clone()));
                Text(format!("{unset}{command} \"${PROMPT_VARIABLE}\"").into())
            }
            Self::Interactive { agent, .. } => {
                let own = Text(format!("{unset}exec {agent}").into());
                Hooks::of(*agent)?
                    .start_command(Some(own), &task.store.context.hints)
                    .0
            }
        };
        Ok(Blueprint {
            name: Some(name.parse()?),
            cwd: starting_directory(Some(&task.path()))?,
            occupant: Occupant::program(command)?,
            env,
            size: Size::default(),
        })
    }
}

impl Task<'_> {
    /// Gets the worker going with the prompt. If it cannot be started, the task is removed.
    pub fn launch(&mut self, worker: &Worker, lock: &Lock) -> Attempt<()> {
        if !self.has_launched(worker)? {
            self.record.stage = Stage::Launching;
            self.start_worker(worker)
                .map_err(|error| self.give_up(error, lock))?;
        }
        let terminal = self.terminal()?;
        if let (Some(address), Some(terminal)) = (&mut self.record.terminal, &terminal) {
            (address.token, address.leader) = (terminal.meta.token.clone(), terminal.meta.leader);
        }
        let told = match (worker, &terminal) {
            (Worker::Interactive { may_trust, .. }, Some(terminal)) => {
                self.brief(terminal, *may_trust)
            }
            _ => Ok(()),
        };
        self.record.starter = None;
        let Err(mut failure) = told else {
            return Ok(self.enter(Stage::Started)?);
        };
        if failure.error.kind == ErrorKind::Dead {
            return Err(self.give_up(failure, lock));
        }
        self.save()?;
        failure.error.message += &format!(
            "; {} is kept, and the same task start gives it the prompt once the agent is ready",
            self.record.branch
        );
        Err(self.attach_to(failure))
    }

    fn start_worker(&mut self, worker: &Worker) -> Attempt<()> {
        let mut pane = self.open_worker(worker)?;
        if matches!(worker, Worker::Interactive { .. }) {
            await_agent(&mut pane, Instant::now() + AGENT_TIMEOUT)?;
        }
        let fault = match (worker, pane.exit_code()) {
            // By these two a shell says that it could not run a command.
            (_, Some(code @ (126 | 127))) => {
                format!("the agent's command could not be run (exit code {code})")
            }
            (Worker::Interactive { agent, .. }, Some(code)) => {
                format!("{agent} exited with code {code} before it had the prompt")
            }
            _ => return Ok(()),
        };
        let said = self.read_log(Excerpt::new(LAST_WORDS))?.finish().text;
        let output = Some(Output::verbatim(&said, usize::MAX, self.hint("log")));
        Err(Box::new(TaskFailure {
            output,
            ..TaskFailure::new(Error::bad_args(fault))
        }))
    }

    /// Whether a start that was killed had got its program running.
    fn has_launched(&self, worker: &Worker) -> Result<bool> {
        let launched = follow(
            &mut &self.store.context,
            Instant::now() + GATE_TIMEOUT,
            |_| {
                let Some(pane) = self.terminal()?.map(Pane::open).transpose()? else {
                    return Ok(Check::Holds(false));
                };
                let has_program = |leader: Process| sys::session(leader.pid).len() > 1;
                Ok(match pane.is_alive() {
                    // A command that has exited has had its prompt. An agent needs to be there for it.
                    false => Check::Holds(
                        matches!(worker, Worker::Command(_)) && pane.exit_code().is_some(),
                    ),
                    true if pane.leader().is_some_and(has_program) => Check::Holds(true),
                    true => Check::again_in(Duration::from_millis(10)),
                })
            },
        )?;
        Ok(launched.unwrap_or(true))
    }

    fn open_worker(&mut self, worker: &Worker) -> Result<Pane> {
        let mut lost = Vec::new();
        loop {
            let name = self.name_terminal(&lost)?;
            match open_terminal(&self.store.context, worker.blueprint(self, &name)?) {
                Err(error) if error.kind == ErrorKind::Exists && lost.len() < NAME_ATTEMPTS => {
                    lost.push(name)
                }
                opened => return Ok(opened?.0),
            }
        }
    }

    /// Records a name that takes no journal from anyone who may still need it.
    fn name_terminal(&mut self, lost: &[String]) -> Result<String> {
        let (store, endpoint) = (self.store, &self.store.context.endpoint);
        let _layout = store.lock_layout()?;
        let mut others = store.all().0;
        others.retain(|other| other.dir != self.dir);
        let address_of = |task: Task<'_>| task.record.terminal;
        let taken = Vec::from_iter(
            others
                .into_iter()
                .filter_map(address_of)
                .map(|address| address.name),
        );
        let past = Vec::from_iter(
            store
                .ended(&self.record.branch)?
                .into_iter()
                .filter_map(address_of),
        );
        let own = self.terminal()?.map(|terminal| terminal.name.to_string());
        let is_free = |name: &String| {
            let meta = name
                .parse()
                .ok()
                .and_then(|name| endpoint.store.journal(&name).meta());
            let is_spare = meta.is_none_or(|meta| {
                meta.token.is_some() && past.iter().any(|old| old.token == meta.token)
            });
            (is_spare || own.as_ref() == Some(name))
                && !taken.contains(name)
                && !lost.contains(name)
        };
        let name = name::for_terminal(&self.record.branch)
            .find(is_free)
            .unwrap_or_default();
        self.record.terminal = Some(TerminalRef {
            name: name.clone(),
            socket: endpoint.socket().to_string(),
            state_root: endpoint.store.root().into(),
            named_at: jiff::Timestamp::now(),
            token: None,
            leader: None,
        });
        self.save()?;
        Ok(name)
    }
}
