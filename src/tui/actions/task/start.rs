//! The form for a new task.

use super::{body_of, command_field};
use crate::commands::Request;
use crate::commands::task::TaskStart;
use crate::core::Context;
use crate::model::Result;
use crate::status::agent::Program;
use crate::task::{Project, short_list};
use crate::tui::actions::change::{agent_or_command, created, directory, directory_field};
use crate::tui::actions::given;
use crate::tui::{Field, Form, Item, JobResult, Modal, Role};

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
        false => format!("started, without {}", short_list(&started.not_copied)),
    };
    Ok(created(toast, &terminal.unwrap_or_default(), root))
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
