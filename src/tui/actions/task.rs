//! Starting, syncing, completing and aborting tasks.

use super::change::{agent_or_command, created, directory, directory_field};
use super::{confirm, given};
use crate::commands::Request;
use crate::commands::task::{TaskAbort, TaskComplete, TaskStart, TaskSync, TaskTrust};
use crate::core::Context;
use crate::model::{Error, ErrorKind, Result};
use crate::reply::{Body, OutputText, Reply};
use crate::status::agent::Program;
use crate::task::{Card, DEFAULTS_FILE, Project, short_list};
use crate::tui::review::Reviewed;
use crate::tui::{Field, Form, Item, JobResult, Modal, Role, UiCommand};

/// Enough of a failed script's output to see why it failed.
const FAILURE_LINES: usize = 8;

/// How a task's work leaves it.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Merge,
    Squash,
    KeepBranch,
}

impl Ending {
    pub fn of(command: UiCommand) -> Option<Self> {
        match command {
            UiCommand::Merge => Some(Self::Merge),
            UiCommand::Squash => Some(Self::Squash),
            UiCommand::KeepBranch => Some(Self::KeepBranch),
            _ => None,
        }
    }
}

/// The body of a reply. If it failed, the error also has the end of what its script printed, and
/// the keys in `hint` take the place of its commands.
fn body_of<B>(
    reply: Reply<B>,
    text: fn(&B) -> &OutputText,
    hint: impl Fn(ErrorKind) -> Option<&'static str>,
) -> Result<B> {
    let lines = Vec::from_iter(text(&reply.body).output.lines());
    let last = &lines[lines.len().saturating_sub(FAILURE_LINES)..];
    let last = String::from_iter(last.iter().map(|line| format!("\n│ {line}")));
    reply.into_body().map_err(|error| Error {
        message: error.message + &last,
        hint: hint(error.kind).map(Into::into).or(error.hint),
        ..error
    })
}

/// A field for a command that the repository may have a default for.
fn command_field(label: &'static str, default: Option<&String>, otherwise: &str) -> Field {
    let default = default.map(|command| format!("{command}  ({DEFAULTS_FILE})"));
    Field::new(label, default.as_deref().unwrap_or(otherwise))
}

/// Shows the repository's commands, and goes on to the form `next` once they are trusted.
pub fn trust(project: &Project, next: impl FnOnce() -> Modal + Clone + Send + 'static) -> Modal {
    let commands = project.defaults.commands().join("\n");
    let text = format!("Tasks will run these commands with your permissions:\n\n{commands}");
    let form = Form::new(format!("Trust {DEFAULTS_FILE}?"), "Trust", []);
    let (repo, shown) = (project.root.clone(), project.defaults.clone());
    form.with_text(Role::Alert, text)
        .runs("trusting", move |root, []| {
            let trust = TaskTrust {
                repo: Some(repo),
                shown: Some(shown),
                dry_run: false,
            };
            trust.execute(root)?.into_body()?;
            Ok(JobResult::Modal(next().into()))
        })
}

/// An agent's name with flags starts that agent, unless the flags make it run once and exit.
fn worker(text: &str) -> (Option<String>, Option<String>) {
    let program = Program {
        arguments: text.split_whitespace().map(String::from).collect(),
        ..Program::default()
    };
    let has_only_flags = program.arguments.len() > 1 && !text.contains([';', '|', '&', '<', '>']);
    match program
        .agent()
        .filter(|_| has_only_flags && !program.is_headless())
    {
        Some(agent) => (Some(agent.name.clone()), given(text)),
        None => agent_or_command(text),
    }
}

pub fn start(selected: Option<&Item>, project: Option<&Project>) -> Modal {
    let file = project
        .map(|project| project.defaults.clone())
        .unwrap_or_default();
    let fallback = match project.and_then(|project| project.fallback_command.as_ref()) {
        Some(command) => format!("{command}, which gets the prompt and cannot be told more"),
        None => "name one, such as claude, or give a command".into(),
    };
    let base = project.and_then(|project| project.branch.as_deref());
    let place = match project {
        Some(project) => Field::new("Directory", &project.here.to_string_lossy()),
        None => directory_field(selected),
    };
    let fields = [
        Field::new("Prompt", "what the agent is to do"),
        Field::new("Branch", "made from the prompt"),
        command_field(
            "Agent",
            file.cmd.as_ref().or(file.agent.as_ref()),
            &fallback,
        ),
        Field::new("Base", base.unwrap_or("the current branch")),
        command_field("Set-up", file.setup.as_ref(), "none"),
        place,
    ];
    let text = "The agent will work in a new worktree, on a branch off the base. An empty field means what it shows.";
    let fault = project.and_then(|project| project.fault.as_deref());
    let form = Form::new("New task", "Start", fields);
    let form = form.with_text(
        fault.map_or(Role::Accent, |_| Role::Bad),
        fault.unwrap_or(text),
    );
    let here = project.map(|project| project.here.clone());
    form.runs(
        "starting a task",
        move |root, [prompt, branch, agent, base, setup, cwd]| {
            let (agent, command) = worker(&agent);
            let request = TaskStart {
                prompt,
                branch: given(&branch),
                base: given(&base),
                setup: given(&setup),
                repo: directory(&cwd).or(here),
                agent,
                command,
                ..TaskStart::default()
            };
            run_start(request, root)
        },
    )
}

fn run_start(request: TaskStart, root: &Context) -> Result<JobResult> {
    let reply = request.execute(root)?;
    let is_kept = reply.body.script.about.task.is_some();
    let hint = |_| is_kept.then_some("Tab and a answer it; then T and Enter give it the prompt.");
    let started = body_of(reply, |body| &body.script.text, hint)?;
    let task = started.script.about.task;
    let (branch, terminal) = task.map(|t| (t.branch, t.terminal)).unwrap_or_default();
    let toast = match started.not_copied.is_empty() {
        true => format!("started {branch}"),
        false => format!(
            "started {branch}, without {}",
            short_list(&started.not_copied)
        ),
    };
    Ok(created(toast, &terminal.unwrap_or_default(), root))
}

pub fn sync(item: &Item, Card { base, .. }: &Card) -> Modal {
    let conflict = match &item.agent {
        Some(agent) => format!("{agent} will be asked to resolve it"),
        None => "the merge will stay open in its worktree".into(),
    };
    let text = format!(
        "Its work will be committed, and {base} will be merged into it. If there is a conflict, {conflict}."
    );
    let form = Form::new(format!("Sync {}?", item.title), "Sync", []);
    form.with_text(Role::Accent, text)
        .runs_on(item, "syncing", |target, []| {
            let request = TaskSync {
                branch: target.branch(),
                tell: target.item.agent.is_some(),
                ..TaskSync::default()
            };
            let (reply, title) = (request.execute(&target.context)?, &target.item.title);
            if reply.body.told {
                let files = short_list(&reply.body.merge.conflicts);
                return Ok(JobResult::Report(format!(
                    "The agent of {title} has been asked to resolve {files}."
                )));
            }
            reply.into_body()?;
            Ok(JobResult::Report(format!(
                "{title} is up to date with its base."
            )))
        })
}

/// With `shown`, only the work of that review is accepted.
pub fn complete(
    item: &Item,
    card: &Card,
    test: Option<&String>,
    ending: Ending,
    shown: Option<Reviewed>,
) -> Modal {
    let (base, removed) = (&card.base, "and its branch and worktree will be removed");
    let uncommitted = "for what is still uncommitted";
    let (verb, fate, message) = match ending {
        Ending::Merge => (
            "Merge",
            format!("be merged into {base}, {removed}"),
            uncommitted,
        ),
        Ending::Squash => (
            "Squash",
            format!("land on {base} as one commit, {removed}"),
            card.prompt.as_str(),
        ),
        Ending::KeepBranch => (
            "Keep",
            "be committed on its branch, for a pull request, and its worktree will be removed"
                .into(),
            uncommitted,
        ),
    };
    let work = match &shown {
        Some(Reviewed { is_cut: true, .. }) => "This work, of which part was too long to show,",
        Some(_) => "Exactly the work that you reviewed",
        None => "Its work",
    };
    let fields = [
        command_field("Test", test, "none; a command that must pass first"),
        Field::new("Message", message),
    ];
    let form = Form::new(format!("{verb} {}", item.title), verb, fields);
    let form = form.with_text(Role::Accent, format!("{work} will {fate}."));
    form.runs_on(item, "completing", move |target, [test, message]| {
        let request = TaskComplete {
            branch: target.branch(),
            test: given(&test),
            message: given(&message),
            squash: ending == Ending::Squash,
            no_merge: ending == Ending::KeepBranch,
            expect: shown.map(|shown| shown.diff_hash),
            ..TaskComplete::default()
        };
        let reply = request.execute(&target.context)?;
        let task = reply.body.script.about.task.as_ref();
        let is_behind = task.is_some_and(|task| task.behind > Some(0));
        let hint = |kind| match kind {
            ErrorKind::Test => Some("Nothing was merged. On this task, o shows the whole output."),
            ErrorKind::Stale => Some("Nothing was merged. d shows the work as it is now."),
            ErrorKind::Conflict if is_behind => {
                Some("Nothing was merged. u syncs it with its base.")
            }
            _ => None,
        };
        let warnings = reply.body.script.about.warnings.join("\n");
        let done = body_of(reply, |body| &body.script.text, hint)?;
        Ok(JobResult::Report(format!(
            "{}\n{warnings}",
            done.plain().summary
        )))
    })
}

pub fn abort(item: &Item) -> Modal {
    let consequence = "Its agent will end and its worktree will be removed. Its work will be saved \
        under refs/pairmux/aborted/.";
    confirm("Abort", item, consequence).runs_on(item, "aborting", |target, []| {
        let aborted = target.execute(TaskAbort {
            branch: target.branch(),
            ..TaskAbort::default()
        })?;
        Ok(JobResult::Report(format!(
            "{}\n{}",
            aborted.plain().summary,
            aborted.warnings.join("\n")
        )))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_with_flags_is_still_that_agent() {
        for (text, agent, has_command) in [
            ("claude", Some("claude"), false),
            ("claude --model haiku", Some("claude"), true),
            ("claude -p", None, true),
            ("claude --version; other", None, true),
            ("sh -c", None, true),
            ("", None, false),
        ] {
            let (kind, command) = worker(text);
            assert_eq!(
                (kind.as_deref(), command.is_some()),
                (agent, has_command),
                "{text}"
            );
        }
    }
}
