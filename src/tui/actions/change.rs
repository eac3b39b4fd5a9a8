//! Creating, renaming and ending terminals, sessions, windows and panes.

use std::path::{Path, PathBuf};

use super::{RowAction, confirm, given};
use crate::commands::{Request, mux, new::New, prune::Prune};
use crate::core::Context;
use crate::model::{Result, Text};
use crate::status::agent::Agent;
use crate::tui::{Field, Form, Item, ItemKind, Job, JobResult, Modal, Role};

/// The fields of a form that creates something, given the placeholders of the first two.
fn fields(name: &str, command: &str, selected: Option<&Item>) -> [Field; 3] {
    [
        Field::new("Name", name),
        Field::new("Command", command),
        directory_field(selected),
    ]
}

pub(super) fn directory_field(selected: Option<&Item>) -> Field {
    let near = selected
        .filter(|item| item.host.is_none())
        .map(|item| item.directory.as_str());
    let near = near.filter(|directory| Path::new(directory).is_dir());
    Field::new("Directory", "the dashboard's").with_text(near.unwrap_or_default())
}

/// Expands a leading `~`, since no shell has seen the text.
pub(super) fn directory(text: &str) -> Option<PathBuf> {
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
pub(super) fn agent_or_command(text: &str) -> (Option<String>, Option<String>) {
    match text.trim().parse::<Agent>() {
        Ok(_) => (given(text), None),
        Err(_) => (None, given(text)),
    }
}

/// The result of a job that has opened the terminal at `path`.
pub(super) fn created(toast: String, path: &str, root: &Context) -> JobResult {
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
        ItemKind::Task => "Its agent will end. Its branch and worktree will stay.",
        ItemKind::Terminal => "Its shell and what runs in it will end. Its journal will stay.",
        ItemKind::Session => "Every window of the session will end, with all that runs there.",
        _ if item.window.is_some() => {
            "Every pane of the window will end, with all that runs there."
        }
        _ => "The pane will end, with what runs in it.",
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
        match target.act(RowAction::Kill)?.survivors {
            None => target.toast("killed"),
            Some(survivors) => Ok(JobResult::Report(format!(
                "killed {}; {survivors}",
                item.title
            ))),
        }
    })
}

pub fn restore(item: &Item) -> Job {
    Job::on(item, "restoring", |target| {
        target.act(RowAction::Restore)?;
        target.toast("restored")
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
