//! Starting a task's agent in a terminal, once.

use std::time::{Duration, Instant};

use super::child::GIT_LOCATION_VARIABLES;
use super::failure::{TaskFailure, TaskResult};
use super::record::{Stage, TerminalRef};
use super::start::TaskStart;
use super::store::Task;
use super::{name, prompt};
use crate::agent::agent_occupant;
use crate::config::Settings;
use crate::core::{
    AGENT_TIMEOUT, Blueprint, Check, Occupant, Output, Pane, Terminal, await_agent, follow,
    open_terminal, starting_directory,
};
use crate::model::{Error, ErrorKind, Result, Size, Text};
use crate::status::agent::Agent;
use crate::sys::{self, Lock, Process};
use crate::text::{Excerpt, Limits};

/// Carries the prompt to the command, so that no shell ever parses it.
const PROMPT_VARIABLE: &str = "PAIRMUX_TASK_PROMPT";
/// If a start was killed while it opened the terminal, the pane starts its program or closes well
/// within this time.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(10);
/// How many names to try, since a task of another repository may take the same one meanwhile.
const NAME_ATTEMPTS: usize = 20;

/// What an error shows of a program that ended at once.
const FAILURE_OUTPUT: Limits = Limits::tail(20, 8 << 10);

/// What does a task's work.
pub enum Worker {
    /// A shell command that takes the prompt as its last argument.
    Command(String),
    /// An agent that is told the prompt, and may be told more.
    Interactive {
        agent: Agent,
        command: String,
        may_trust: bool,
    },
}

impl Worker {
    pub fn choose(start: &TaskStart) -> Result<Self> {
        let command = match (&start.agent, &start.command) {
            (Some(kind), _) => return Self::interactive(kind.parse()?, start),
            _ if start.trust => return Err(Error::usage("--trust goes with --agent")),
            (None, Some(command)) => command.clone(),
            (None, None) => configured_command()?,
        };
        Ok(Self::Command(super::command::prepare(&command)?.into()))
    }

    fn interactive(agent: Agent, start: &TaskStart) -> Result<Self> {
        prompt::check(agent, &start.prompt)?;
        let command = match &start.command {
            // The flags for its hooks are appended, as a prompt would be.
            Some(own) => super::command::prepare(own)?.into(),
            None if sys::find_program(agent.program()).is_none() => {
                return Err(Error::bad_args(format!("{agent} is not on PATH"))
                    .with_hint("install it, or name another with --agent or --cmd"));
            }
            None => format!("exec {}", agent.start_command()),
        };
        Ok(Self::Interactive {
            agent,
            command,
            may_trust: start.trust,
        })
    }

    fn blueprint(&self, task: &Task<'_>, name: &str) -> Result<Blueprint> {
        let mut env = task.variables();
        let is_set = |name: &&str| std::env::var_os(name).is_some();
        let inherited = GIT_LOCATION_VARIABLES.into_iter().filter(is_set);
        let unset = String::from_iter(inherited.map(|name| format!("unset {name}; ")));
        let occupant = match self {
            Self::Command(command) => {
                env.push((PROMPT_VARIABLE.into(), task.record.prompt.clone()));
                Occupant::program(Text(
                    format!("{unset}{command} \"${PROMPT_VARIABLE}\"").into(),
                ))?
            }
            Self::Interactive { agent, command, .. } => {
                let own = Text(format!("{unset}{command}").into());
                agent_occupant(*agent, Some(own), &task.store.context)?.0
            }
        };
        Ok(Blueprint {
            name: Some(name.parse()?),
            cwd: starting_directory(Some(&task.path()))?,
            occupant,
            env,
            size: Size::default(),
            journal_limit: None,
        })
    }
}

/// The agent's command for a task that names none.
pub fn configured_command() -> Result<String> {
    let mut settings = Settings::load();
    if let Some(command) = settings.agent_command.take() {
        return Ok(command);
    }
    // An invalid line may be the one that was meant to name the command.
    settings.checked()?;
    let message = if crate::shell::is_inside_agent() {
        "inside a coding agent there is no default agent to start"
    } else if sys::find_program("claude").is_none() {
        "the default agent, claude, is not on PATH"
    } else {
        return Ok("claude -p".into());
    };
    Err(Error::bad_args(message).with_hint("name one with --agent, --cmd or PAIRMUX_AGENT_COMMAND"))
}

impl Task<'_> {
    /// Starts the worker and gives it the prompt. If it cannot be started, the task is removed.
    pub fn launch(&mut self, worker: &Worker, lock: &Lock) -> TaskResult<()> {
        if !self.has_launched(worker)? {
            self.record.stage = Stage::Launching;
            self.start_worker(worker)
                .map_err(|error| self.roll_back(error, lock))?;
        }
        let terminal = self.terminal()?;
        if let Some(terminal) = &terminal {
            self.bind_to(terminal);
        }
        let told = match (worker, &terminal) {
            (Worker::Interactive { may_trust, .. }, Some(terminal)) => {
                self.deliver_prompt(terminal, *may_trust)
            }
            _ => Ok(()),
        };
        self.record.starter = None;
        let Err(mut failure) = told else {
            return Ok(self.enter(Stage::Started)?);
        };
        if failure.error.kind == ErrorKind::Dead {
            return Err(self.roll_back(failure, lock));
        }
        self.save()?;
        failure.error.message += &format!(
            "; {} is kept, and the same task start gives it the prompt once the agent is ready",
            self.record.branch
        );
        Err(self.attach_to(failure))
    }

    /// Notes which terminal is the task's, and keeps hold of its log.
    fn bind_to(&mut self, terminal: &Terminal) {
        let Some(address) = self.record.terminal.as_mut() else {
            return;
        };
        let token = std::mem::replace(&mut address.token, terminal.meta.identity().cloned());
        address.leader = terminal.meta.leader;
        self.label_terminal(terminal);
        if !self.link_log(terminal) && token.is_none() {
            self.warn("no hard link to the task's log can be made, so prune may delete it");
        }
    }

    fn start_worker(&mut self, worker: &Worker) -> TaskResult<()> {
        // An earlier start may have had a terminal that ended before it got the prompt.
        self.unlink_log();
        let mut pane = self.open_worker(worker)?;
        if let Some(terminal) = pane.terminal() {
            self.bind_to(terminal);
        }
        if matches!(worker, Worker::Interactive { .. }) {
            await_agent(&mut pane, Instant::now() + AGENT_TIMEOUT)?;
        }
        let fault = match (worker, pane.exit_code()) {
            // A shell exits with 126 or 127 when it cannot run a command.
            (_, Some(code @ (126 | 127))) => {
                format!("the agent's command could not be run (exit code {code})")
            }
            (Worker::Interactive { agent, .. }, Some(code)) => {
                format!("{agent} exited with code {code} before it had the prompt")
            }
            _ => return Ok(()),
        };
        let said = self.read_log(Excerpt::new(FAILURE_OUTPUT))?.finish().text;
        let mut failure = Box::<TaskFailure>::from(Error::bad_args(fault));
        failure.output = Some(Output::verbatim(&said, usize::MAX, self.hint("log")));
        Err(failure)
    }

    /// Whether an earlier start, which was killed, had already started the worker.
    fn has_launched(&self, worker: &Worker) -> Result<bool> {
        let deadline = Instant::now() + LAUNCH_TIMEOUT;
        let launched = follow(&mut &self.store.context, deadline, |_| {
            let Some(pane) = self.terminal()?.map(Pane::open).transpose()? else {
                return Ok(Check::Holds(false));
            };
            let has_program = |leader: Process| sys::session(leader.pid).len() > 1;
            // A command that has exited got its prompt. An interactive agent must be alive for that.
            let has_run = matches!(worker, Worker::Command(_)) && pane.exit_code().is_some();
            Ok(match pane.is_alive() {
                false => Check::Holds(has_run),
                true if pane.leader().is_some_and(has_program) => Check::Holds(true),
                true => Check::again_in(Duration::from_millis(10)),
            })
        })?;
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
                opened => {
                    let (mut pane, _) = opened?;
                    self.warnings.append(&mut pane.warnings);
                    return Ok(pane);
                }
            }
        }
    }

    /// Chooses and records the terminal's name. It avoids any name whose journal someone may still
    /// need, and the names in `lost`.
    fn name_terminal(&mut self, lost: &[String]) -> Result<String> {
        let (store, endpoint) = (self.store, &self.store.context.endpoint);
        let _layout = store.lock_layout()?;
        let mut others = store.all().0;
        others.retain(|other| other.dir != self.dir);
        let taken = Vec::from_iter(others.into_iter().filter_map(|task| task.record.terminal));
        let past = store.ended(&self.record.branch)?.into_iter();
        let past = Vec::from_iter(past.filter_map(|task| task.record.terminal?.token));
        let own = self.terminal()?.map(|terminal| terminal.name.to_string());
        let meta_of = |name: &str| endpoint.store.journal(&name.parse().ok()?).meta();
        let is_free = |name: &String| {
            let is_spare = meta_of(name)
                .is_none_or(|meta| meta.identity().is_some_and(|token| past.contains(token)));
            let is_taken = lost.contains(name) || taken.iter().any(|other| other.name == *name);
            (is_spare || own.as_ref() == Some(name)) && !is_taken
        };
        let mut names = name::for_terminal(&self.record.branch);
        let name = names.find(is_free).unwrap_or_default();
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
