//! Making, renaming and ending things.

use std::path::{Path, PathBuf};

use super::given;
use crate::commands;
use crate::commands::kill::Kill;
use crate::commands::mux::CreatedReply;
use crate::commands::new::New;
use crate::commands::prune::Prune;
use crate::commands::{Request, mux};
use crate::core::{Context, Endpoint};
use crate::model::{Error, Result, Text};
use crate::reply::{Body, OutputText, Reply};
use crate::status::agent::Agent;
use crate::tui::field::Field;
use crate::tui::item::{Item, Kind};
use crate::tui::job::{Done, Job};
use crate::tui::modal::Modal;
use crate::tui::theme::Tone;

/// Enough of a failed test's output to see why it failed.
const FAILURE_LINES: usize = 8;

/// The fields that everything new has. It starts where the selected row is.
fn fields(name: &str, command: &str, selected: Option<&Item>) -> [Field; 3] {
    let near = selected.map(|item| item.directory.as_str());
    let near = near.filter(|directory| Path::new(directory).is_dir());
    [
        Field::new("Name", name),
        Field::new("Command", command),
        Field::new("Directory", "the dashboard's").holding(near.unwrap_or_default()),
    ]
}

/// No shell has seen the text, so `~` is ours to expand.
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

/// An agent's bare name starts it with hooks; anything else is a command.
fn agent_or_command(text: &str) -> (Option<String>, Option<String>) {
    match text.trim().parse::<Agent>() {
        Ok(_) => (given(text), None),
        Err(_) => (None, given(text)),
    }
}

fn made(what: &str, reply: &Reply<CreatedReply>, layer: &Context) -> Result<Done> {
    let id = &reply.body.id;
    Ok(Done::Made(
        format!("made {what} {id}"),
        Item::tmux_key(layer, id),
        layer.clone(),
    ))
}

/// The body of a reply. If it failed, the error also has the end of what its script printed.
fn with_output<B>(reply: Reply<B>, text: fn(&B) -> &OutputText) -> Result<B> {
    let lines = Vec::from_iter(text(&reply.body).output.lines());
    let last = String::from_iter(
        lines[lines.len().saturating_sub(FAILURE_LINES)..]
            .iter()
            .map(|line| format!("\n{line}")),
    );
    reply.into_body().map_err(|error| Error {
        message: error.message + &last,
        ..error
    })
}

pub fn new_terminal(selected: Option<&Item>) -> Modal {
    let fields = fields(
        "t1, t2, …",
        "a shell; or claude, codex, gemini, any command",
        selected,
    );
    Modal::form("New terminal", "Create", fields, |[name, command, cwd]| {
        Job::new("opening a terminal", move |top| {
            let (agent, command) = agent_or_command(&command);
            let new = New {
                name: given(&name),
                cwd: directory(&cwd),
                command: command.as_deref().and_then(program),
                agent,
                ..New::default()
            };
            let path = new.execute(top)?.body.name.terminal.unwrap_or_default();
            Ok(Done::Made(
                format!("opened {path}"),
                Item::terminal_key(&path),
                top.clone(),
            ))
        })
    })
}

pub fn new_task(selected: Option<&Item>) -> Modal {
    let [_, _, place] = fields("", "", selected.filter(|item| item.task.is_none()));
    let fields = [
        Field::new("Prompt", "what the agent is to do"),
        Field::new("Branch", "made from the prompt"),
        Field::new("Agent", "claude, codex, gemini, or a command"),
        place,
    ];
    Modal::form(
        "New task",
        "Start",
        fields,
        |[prompt, branch, agent, cwd]| {
            Job::new("starting a task", move |top| {
                let (agent, command) = agent_or_command(&agent);
                let start = commands::task::TaskStart {
                    prompt,
                    branch: given(&branch),
                    agent,
                    command,
                    ..commands::task::TaskStart::default()
                };
                let reply = start.execute(&Context {
                    repository: directory(&cwd),
                    ..top.clone()
                })?;
                let task = with_output(reply, |body| &body.script.text)?
                    .script
                    .about
                    .task;
                let (branch, terminal) = task
                    .map(|task| (task.branch, task.terminal.unwrap_or_default()))
                    .unwrap_or_default();
                Ok(Done::Made(
                    format!("started {branch}"),
                    Item::terminal_key(&terminal),
                    top.clone(),
                ))
            })
        },
    )
}

/// On the server of the selected row, or else on the user's own.
pub fn new_session(selected: Option<&Item>) -> Modal {
    let layer = selected
        .filter(|item| item.generation.is_some())
        .map(|item| item.layer.clone());
    Modal::form(
        "New session",
        "Create",
        fields("", "a shell", selected),
        move |[name, command, cwd]| {
            let layer = layer.clone();
            Job::new("making a session", move |top| {
                let usual: Endpoint = top.endpoint.sibling("default".parse()?);
                let layer = layer.unwrap_or_else(|| top.moved_to(usual));
                let new = mux::NewSession {
                    name: name.trim().into(),
                    cwd: directory(&cwd),
                    command: program(&command),
                    ..mux::NewSession::default()
                };
                made("session", &new.execute(&layer)?, &layer)
            })
        },
    )
}

pub fn new_window(item: &Item) -> Modal {
    let (target, fields) = (
        item.clone(),
        fields("that of its program", "a shell", Some(item)),
    );
    Modal::form(
        "New window",
        "Create",
        fields,
        move |[name, command, cwd]| {
            Job::on(&target, "making a window beside", move |aim| {
                let new = mux::NewWindow {
                    session: aim.item.session.clone(),
                    name: given(&name),
                    cwd: directory(&cwd),
                    command: program(&command),
                    generation: aim.item.generation.clone(),
                };
                made("window", &new.execute(&aim.layer)?, &aim.layer)
            })
        },
    )
}

pub fn split(item: &Item, right: bool) -> Job {
    Job::on(item, "splitting", move |aim| {
        let split = mux::Split {
            pane: aim.item.pane.clone().unwrap_or_default().to_string(),
            right,
            cwd: directory(&aim.item.directory).filter(|directory| directory.is_dir()),
            command: None,
            generation: aim.item.generation.clone(),
        };
        made("pane", &split.execute(&aim.layer)?, &aim.layer)
    })
}

pub fn rename(item: &Item) -> Modal {
    let (target, field) = (item.clone(), Field::new("Name", "").holding(&item.name));
    Modal::form(
        format!("Rename {}", item.title),
        "Rename",
        [field],
        move |[name]| {
            Job::on(&target, "renaming", move |aim| {
                let rename = mux::Rename {
                    target: aim.item.id.clone(),
                    name,
                    generation: aim.item.generation.clone(),
                };
                rename.execute(&aim.layer)?.into_body()?;
                aim.said("renamed")
            })
        },
    )
}

pub fn kill(item: &Item) -> Modal {
    let target = item.clone();
    let form = Modal::form(format!("Kill {}?", item.title), "Kill", [], move |[]| {
        Job::on(&target, "killing", |aim| {
            let survivors = match aim.item.terminal {
                Some(_) => {
                    Kill {
                        terminal: Some(aim.target.clone()),
                        ..Kill::default()
                    }
                    .execute(&aim.context)?
                    .body
                    .survivors
                }
                None => mux::MuxKill {
                    target: aim.item.id.clone(),
                    force: false,
                    generation: aim.item.generation.clone(),
                }
                .execute(&aim.layer)
                .map(|_| None)?,
            };
            match survivors {
                None => aim.said("killed"),
                Some(survivors) => Ok(Done::Told(format!(
                    "killed {}; {survivors}",
                    aim.item.title
                ))),
            }
        })
    });
    let consequence = match item.kind {
        Kind::Task => "Its agent ends. Its branch and worktree stay.",
        Kind::Terminal => "Its shell and what runs in it end. Its journal stays.",
        Kind::Session => "Every window of the session ends, with all that runs there.",
        _ if item.window.is_some() => "Every pane of the window ends, with all that runs there.",
        _ => "The pane ends, with what runs in it.",
    };
    form.saying(Tone::Bad, consequence)
}

/// Finds what would be deleted, and asks.
pub fn prune() -> Job {
    let request = |dry_run| Prune {
        dry_run,
        ..Prune::default()
    };
    let ask = Job::new("looking for ended terminals", move |top| {
        let plan = request(true).execute(top)?.body.output;
        let Some((each, total)) = plan.rsplit_once('\n') else {
            return Ok(Done::Said(plan));
        };
        let form = Modal::form(
            "Delete the journals of ended terminals?",
            "Prune",
            [],
            move |[]| {
                Job::new("pruning", move |top| {
                    let report = request(false).execute(top)?.body.output;
                    Ok(Done::Said(report.lines().last().unwrap_or_default().into()))
                })
            },
        );
        Ok(Done::Ask(
            form.saying(Tone::Bad, format!("{total}\n\n{each}")).into(),
        ))
    });
    ask.looking()
}

pub fn merge(item: &Item) -> Modal {
    let base = item.task.as_ref().map_or("", |task| &task.base);
    let target = item.clone();
    let fields = [
        Field::new("Test", "a command that must pass first"),
        Field::new("Message", "for what is still uncommitted"),
    ];
    let form = Modal::form(
        format!("Merge {}", item.title),
        "Merge",
        fields,
        move |[test, message]| {
            Job::on(&target, "merging", move |aim| {
                let complete = commands::task::TaskComplete {
                    branch: aim.branch(),
                    test: given(&test),
                    message: given(&message),
                    timeout: None,
                };
                let merged =
                    with_output(complete.execute(&aim.context)?, |body| &body.script.text)?;
                Ok(Done::Told(merged.plain().summary))
            })
        },
    );
    form.saying(
        Tone::Accent,
        format!("It is merged into {base}, and its branch and worktree are removed."),
    )
}

pub fn abort(item: &Item) -> Modal {
    let target = item.clone();
    let form = Modal::form(format!("Abort {}?", item.title), "Abort", [], move |[]| {
        Job::on(&target, "aborting", |aim| {
            let branch = aim.branch();
            let aborted = commands::task::TaskAbort { branch }
                .execute(&aim.context)?
                .into_body()?;
            Ok(Done::Told(aborted.plain().summary))
        })
    });
    form.saying(Tone::Bad, "Its agent ends and its worktree is removed. Its work is saved under refs/pairmux/aborted/.")
}
