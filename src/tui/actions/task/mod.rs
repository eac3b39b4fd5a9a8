//! The forms for tasks, and what they share: defaults, trust, and the output of a script that failed.

mod end;
mod start;

pub use end::{Ending, abort, complete, sync};
pub use start::start;

use crate::commands::Request;
use crate::commands::task::TaskTrust;
use crate::model::{Error, ErrorKind, Result};
use crate::reply::{OutputText, Reply};
use crate::task::{DEFAULTS_FILE, Project};
use crate::tui::{Field, Form, JobResult, Modal, Role};

/// Enough of a failed script's output to see why it failed.
const FAILURE_LINES: usize = 8;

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
