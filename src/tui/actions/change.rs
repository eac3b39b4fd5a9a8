//! Creating, renaming and ending terminals, tasks, sessions, windows and panes.

use std::path::{Path, PathBuf};

use super::{confirm, given};
use crate::commands::task::{TaskAbort, TaskComplete, TaskStart};
use crate::commands::{Request, kill::Kill, mux, new::New, prune::Prune};
use crate::core::Context;
use crate::model::{Error, Result, Text};
use crate::reply::{Body, OutputText, Reply};
use crate::status::agent::Agent;
use crate::tui::{Field, Form, Item, ItemKind, Job, JobResult, Modal, Role};

/// Enough of a failed test's output to see why it failed.
const FAILURE_LINES: usize = 8;

/// The fields of a form that creates something, given the placeholders of the first two.
fn fields(name: &str, command: &str, selected: Option<&Item>) -> [Field; 3] {
    let near = selected.map(|item| item.directory.as_str());
    let near = near.filter(|directory| Path::new(directory).is_dir());
    [
        Field::new("Name", name),
        Field::new("Command", command),
        Field::new("Directory", "the dashboard's").with_text(near.unwrap_or_default()),
    ]
}

/// Expands a leading `~`, since no shell has seen the text.
fn directory(text: &str) -> Option<PathBuf> {
    let path = PathBuf::from(given(text)?);
    Some(match (path.strip_prefix("~"), std::env::var_os("HOME")) {
        (Ok(rest), Some(home)) => Path::new(&home).join(rest),
        _ => path,
    })
}

fn program(text: &str) -> Option<Text> {
    given(text).map(|text| Text(text.into()))
}

/// An agent's bare name starts that agent with hooks; anything else is a command.
fn agent_or_command(text: &str) -> (Option<String>, Option<String>) {
    match text.trim().parse::<Agent>() {
        Ok(_) => (given(text), None),
        Err(_) => (None, given(text)),
    }
}

/// The result of a job that has opened the terminal at `path`.
fn created(toast: String, path: &str, root: &Context) -> JobResult {
    JobResult::Created(toast, Item::terminal_key(path), root.clone())
}

/// Executes a request that creates a tmux object, whose kind is `what`.
fn create<R>(what: &str, request: R, layer: &Context) -> Result<JobResult>
where
    R: Request<Body = mux::CreatedReply>,
{
    let id = request.execute(layer)?.into_body()?.id;
    let key = Item::tmux_key(layer, &id);
    Ok(JobResult::Created(
        format!("made {what} {id}"),
        key,
        layer.clone(),
    ))
}

/// The body of a reply. If it failed, the error also has the end of what its script printed.
fn with_output<B>(reply: Reply<B>, text: fn(&B) -> &OutputText) -> Result<B> {
    let lines = Vec::from_iter(text(&reply.body).output.lines());
    let last = &lines[lines.len().saturating_sub(FAILURE_LINES)..];
    let last = String::from_iter(last.iter().map(|line| format!("\n{line}")));
    reply.into_body().map_err(|error| Error {
        message: error.message + &last,
        ..error
    })
}

pub fn new_terminal(selected: Option<&Item>) -> Modal {
    let commands = "a shell; or an agent such as claude, any command";
    let fields = fields("t1, t2, …", commands, selected);
    let form = Form::new("New terminal", "Create", fields);
    form.runs("opening a terminal", |root, [name, command, cwd]| {
        let (agent, command) = agent_or_command(&command);
        let new = New {
            name: given(&name),
            cwd: directory(&cwd),
            command: command.as_deref().and_then(program),
            agent,
            ..New::default()
        };
        let path = new
            .execute(root)?
            .body
            .turn
            .name
            .terminal
            .unwrap_or_default();
        Ok(created(format!("opened {path}"), &path, root))
    })
}

pub fn new_task(selected: Option<&Item>) -> Modal {
    let [_, _, repository] = fields("", "", selected.filter(|item| item.task.is_none()));
    let fields = [
        Field::new("Prompt", "what the agent is to do"),
        Field::new("Branch", "made from the prompt"),
        Field::new("Agent", "an agent such as claude, or a command"),
        repository,
    ];
    let form = Form::new("New task", "Start", fields);
    form.runs("starting a task", |root, [prompt, branch, agent, cwd]| {
        let (agent, command) = agent_or_command(&agent);
        let start = TaskStart {
            prompt,
            branch: given(&branch),
            agent,
            command,
            ..TaskStart::default()
        };
        let mut context = root.clone();
        context.repository = directory(&cwd);
        let started = with_output(start.execute(&context)?, |body| &body.script.text)?;
        let task = started.script.about.task;
        let (branch, terminal) = task.map(|t| (t.branch, t.terminal)).unwrap_or_default();
        let path = terminal.unwrap_or_default();
        Ok(created(format!("started {branch}"), &path, root))
    })
}

/// Creates it on the server of the selected tmux row, or else on the user's default server.
pub fn new_session(selected: Option<&Item>) -> Modal {
    let in_tmux = selected.filter(|item| item.generation.is_some());
    let layer = in_tmux.map(|item| item.layer.clone());
    let form = Form::new("New session", "Create", fields("", "a shell", selected));
    form.runs("making a session", |root, [name, command, cwd]| {
        let default = root.endpoint.sibling("default".parse()?);
        let layer = layer.unwrap_or_else(|| root.moved_to(default));
        let new = mux::NewSession {
            name: name.trim().into(),
            cwd: directory(&cwd),
            command: program(&command),
            ..mux::NewSession::default()
        };
        create("session", new, &layer)
    })
}

pub fn new_window(item: &Item) -> Modal {
    let fields = fields("that of its program", "a shell", Some(item));
    let form = Form::new("New window", "Create", fields);
    let doing = "making a window beside";
    form.runs_on(item, doing, |target, [name, command, cwd]| {
        let new = mux::NewWindow {
            session: target.item.session.clone(),
            name: given(&name),
            cwd: directory(&cwd),
            command: program(&command),
            generation: target.item.generation.clone(),
        };
        create("window", new, &target.layer)
    })
}

pub fn split(item: &Item, right: bool) -> Job {
    Job::on(item, "splitting", move |target| {
        let split = mux::Split {
            pane: target.item.pane.clone().unwrap_or_default().to_string(),
            right,
            cwd: directory(&target.item.directory).filter(|directory| directory.is_dir()),
            command: None,
            generation: target.item.generation.clone(),
        };
        create("pane", split, &target.layer)
    })
}

pub fn rename(item: &Item) -> Modal {
    let field = Field::new("Name", "").with_text(&item.name);
    let form = Form::new(format!("Rename {}", item.title), "Rename", [field]);
    form.runs_on(item, "renaming", |target, [name]| {
        target.execute(mux::Rename {
            target: target.item.id.clone(),
            name,
            generation: target.item.generation.clone(),
        })?;
        target.toast("renamed")
    })
}

pub fn kill(item: &Item) -> Modal {
    let consequence = match item.kind {
        ItemKind::Task => "Its agent ends. Its branch and worktree stay.",
        ItemKind::Terminal => "Its shell and what runs in it end. Its journal stays.",
        ItemKind::Session => "Every window of the session ends, with all that runs there.",
        _ if item.window.is_some() => "Every pane of the window ends, with all that runs there.",
        _ => "The pane ends, with what runs in it.",
    };
    confirm("Kill", item, consequence).runs_on(item, "killing", |target, []| {
        let item = target.item;
        if item.terminal.is_none() {
            target.execute(mux::MuxKill {
                target: item.id.clone(),
                force: false,
                generation: item.generation.clone(),
            })?;
            return target.toast("killed");
        }
        let kill = Kill {
            terminal: Some(target.address.clone()),
            ..Kill::default()
        };
        match target.execute(kill)?.survivors {
            None => target.toast("killed"),
            Some(survivors) => Ok(JobResult::Report(format!(
                "killed {}; {survivors}",
                item.title
            ))),
        }
    })
}

/// Lists what would be deleted, and asks for confirmation.
pub fn prune() -> Job {
    let request = |dry_run| Prune {
        dry_run,
        ..Prune::default()
    };
    let ask = Job::new("looking for ended terminals", move |root| {
        let plan = request(true).execute(root)?.body;
        if plan.entries.is_empty() {
            return Ok(JobResult::Toast(plan.summary));
        }
        let text = format!("{}\n\n{}", plan.summary, plan.entries.join("\n"));
        let form = Form::new("Delete the journals of ended terminals?", "Prune", []);
        let form = form.with_text(Role::Bad, text);
        let form = form.runs("pruning", move |root, []| {
            Ok(JobResult::Toast(request(false).execute(root)?.body.summary))
        });
        Ok(JobResult::Modal(form.into()))
    });
    ask.read_only()
}

pub fn merge(item: &Item) -> Modal {
    let base = item.task.as_ref().map_or("", |task| &task.base);
    let fields = [
        Field::new("Test", "a command that must pass first"),
        Field::new("Message", "for what is still uncommitted"),
    ];
    let text = format!("It is merged into {base}, and its branch and worktree are removed.");
    let title = format!("Merge {}", item.title);
    let form = Form::new(title, "Merge", fields).with_text(Role::Accent, text);
    form.runs_on(item, "merging", |target, [test, message]| {
        let complete = TaskComplete {
            branch: target.branch(),
            test: given(&test),
            message: given(&message),
            ..TaskComplete::default()
        };
        let merged = with_output(complete.execute(&target.context)?, |body| &body.script.text)?;
        Ok(JobResult::Report(merged.plain().summary))
    })
}

pub fn abort(item: &Item) -> Modal {
    let consequence = "Its agent ends and its worktree is removed. Its work is saved under \
        refs/pairmux/aborted/.";
    confirm("Abort", item, consequence).runs_on(item, "aborting", |target, []| {
        let branch = target.branch();
        let aborted = target.execute(TaskAbort {
            branch,
            ..TaskAbort::default()
        })?;
        Ok(JobResult::Report(aborted.plain().summary))
    })
}
