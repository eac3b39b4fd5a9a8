//! Syncing, completing and aborting a task.

use super::{body_of, command_field};
use crate::commands::Request;
use crate::commands::task::{TaskAbort, TaskComplete, TaskSync};
use crate::model::ErrorKind;
use crate::reply::Body;
use crate::task::{Card, short_list};
use crate::tui::actions::{confirm, given};
use crate::tui::review::Reviewed;
use crate::tui::{Field, Form, Item, JobResult, Modal, Role, UiCommand};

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
