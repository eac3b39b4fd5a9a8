//! The rules of `decide` as a table: evidence on the left, the verdict on the right.

use std::time::Duration;

use super::agent::{AgentEvidence, Screen};
use super::*;
use crate::journal::Mode;
use crate::shell::{Dialect, MarkedShell, Phase};
use crate::sys::{Foreground, LineMode, Reading};

/// A bash terminal in `phase`, silent for a second, with nothing slow gathered yet.
fn bash(phase: Phase) -> Evidence {
    let shell = MarkedShell {
        keyed: true,
        marks_starts: true,
        from_editor: true,
        ..MarkedShell::default()
    };
    let marks = MarkEvidence {
        mode: Mode::Hooks,
        has_own_hooks: true,
        phase,
        shell: Some(shell),
        ..MarkEvidence::default()
    };
    Evidence {
        marks: Some(marks),
        ..foreign()
    }
}

fn foreign() -> Evidence {
    Evidence {
        alive: Truth::Yes,
        quiet: Duration::from_secs(1),
        ..Evidence::default()
    }
}

impl Evidence {
    fn with_marks(mut self, change: impl FnOnce(&mut MarkEvidence)) -> Self {
        change(self.marks.as_mut().unwrap());
        self
    }

    fn with_shell(self, dialect: Dialect) -> Self {
        let shell = ShellProcess {
            dialect: Some(dialect),
            ..ShellProcess::default()
        };
        Self {
            shell: Some(Some(shell)),
            ..self
        }
    }

    /// The shell itself is the job, and its interpreter says this.
    fn at_top_level(mut self, at_top_level: Truth) -> Self {
        self.shell
            .iter_mut()
            .flatten()
            .for_each(|shell| shell.at_top_level = at_top_level);
        self
    }

    /// `mode` is `cooked`, `hidden` or `raw`.
    fn with_job(self, reading: Reading, mode: &str, line: &str) -> Self {
        let job = JobEvidence {
            quiet: self.quiet,
            line: line.into(),
            unfinished: !line.is_empty(),
            mode: Some(LineMode {
                canonical: mode != "raw",
                echo: mode == "cooked",
                kill: 0x15,
            }),
            job: Foreground {
                reading,
                names: vec!["job".into()],
                ..Foreground::default()
            },
            ..JobEvidence::default()
        };
        let reader = |shell| ShellProcess {
            reading,
            is_raw: mode == "raw",
            ..shell
        };
        Self {
            has_awaited_prompt: true,
            job: Some(job),
            has_line: true,
            caught_up: Some(true),
            agent: self.agent.or(Some(None)),
            shell: Some(self.shell.flatten().map(reader)),
            ..self
        }
    }

    fn with_agent(self, screen: Screen) -> Self {
        let agent = AgentEvidence {
            screen,
            quiet: self.quiet,
            ..AgentEvidence::default()
        };
        Self {
            agent: Some(Some(agent)),
            ..self
        }
    }
}

fn verdict(evidence: &Evidence) -> String {
    match decide(evidence) {
        Err(missing) => format!("needs {missing:?}"),
        Ok(Observation {
            prompt: Some(prompt),
            ..
        }) => format!("asks {:?}", prompt.kind),
        Ok(observed) if observed.unhooked.is_some() => format!("{} without hooks", observed.status),
        Ok(observed) => observed.status.to_string(),
    }
}

#[test]
fn each_rule_gives_its_verdict() {
    use Phase::{Command, Continuation, Finished, Prompt, Starting};
    use Reading::{Blocked, BlockedForByte, Multiplexed, No, Unknown};
    let running = || bash(Command).with_marks(|marks| marks.has_open_command = true);
    let replaced = |mut evidence: Evidence| {
        evidence
            .shell
            .iter_mut()
            .flatten()
            .for_each(|shell| shell.is_replaced = true);
        evidence
    };
    let replied = || Evidence {
        quiet: Duration::ZERO,
        has_reply: true,
        ..running()
    };
    let repeating = |mut evidence: Evidence| {
        evidence.job.as_mut().unwrap().repeats_prompt = true;
        evidence
    };
    let in_bash = |evidence: Evidence, line| {
        evidence
            .with_shell(Dialect::Bash)
            .with_job(Multiplexed, "raw", line)
    };
    #[rustfmt::skip]
    let table = [
        ("ended", Evidence { alive: Truth::No, ..bash(Prompt) }, "dead"),
        ("nothing is known", Evidence::default(), "running"),
        ("life unknown, last seen at a prompt", Evidence { alive: Truth::Unknown, ..bash(Prompt) }, "running"),
        ("a marked prompt", bash(Prompt), "idle"),
        ("a command on its way", bash(Prompt).with_marks(|marks| marks.has_open_command = true), "needs Agent"),
        ("a program terminal", bash(Prompt).with_marks(|marks| marks.is_program = true).with_job(No, "cooked", ""), "running"),
        ("a command has just ended", bash(Finished), "needs Prompt"),
        ("a prompt hook at work", bash(Finished).with_job(No, "cooked", ""), "running"),
        ("a prompt hook that asks", bash(Finished).with_job(Blocked, "hidden", "Key:"), "asks Secret"),
        ("output after the prompt", in_bash(bash(Prompt).with_marks(|marks| marks.has_new_output = true), "$ ls"), "idle"),
        ("a key binding that asks", in_bash(bash(Prompt).with_marks(|marks| marks.has_new_output = true), "$").at_top_level(Truth::No), "asks Raw"),
        ("a start-up file that asks", in_bash(bash(Starting), "Project>"), "asks Open"),
        ("a human's read", in_bash(bash(Command), "Ticket #"), "asks Raw"),
        ("a human's read with a prompt's looks", in_bash(bash(Command), "me@host $").at_top_level(Truth::No), "asks Raw"),
        ("hooks that are lost", in_bash(bash(Command), "any prompt").at_top_level(Truth::Yes), "idle without hooks"),
        ("a key that is on its way", in_bash(bash(Prompt).with_marks(|marks| marks.has_open_command = true), "$").at_top_level(Truth::Yes), "running"),
        ("the same in a shell that cannot be inspected", in_bash(bash(Prompt).with_marks(|marks| marks.has_open_command = true), "$"), "running"),
        ("start-up files at work", bash(Starting).with_job(No, "cooked", ""), "running"),
        ("half a command entered", bash(Continuation).with_job(Multiplexed, "raw", ">"), "asks Open"),
        ("output just now", Evidence { quiet: Duration::ZERO, agent: Some(None), ..running() }, "running"),
        ("a reply whose prompt is back", repeating(replied().with_job(Multiplexed, "raw", ">>>")), "asks Open"),
        ("a reply that shows another line", replied().with_job(Multiplexed, "raw", ">>>"), "running"),
        ("a reply whose reader is unknown", repeating(replied().with_job(Unknown, "raw", ">>>")), "running"),
        ("a reply that is still on its way", Evidence { caught_up: Some(false), ..repeating(replied().with_job(Blocked, "cooked", ">")) }, "running"),
        ("silence", Evidence { agent: Some(None), ..running() }, "needs Job"),
        ("a question's wording with no reader", running().with_job(No, "cooked", "Continue? [y/N]"), "running"),
        ("a reader", running().with_job(Blocked, "cooked", "Name:"), "asks Open"),
        ("a reader with echo off", running().with_job(Blocked, "hidden", "Key:"), "asks Secret"),
        ("a reader of keys", running().with_job(Multiplexed, "raw", "menu"), "asks Raw"),
        ("a reader whose output is late", Evidence { caught_up: Some(false), ..running().with_job(Blocked, "cooked", "Name:") }, "running"),
        ("a hidden job with a question's wording", running().with_job(Unknown, "cooked", "Password:"), "asks Secret"),
        ("a hidden job in mid-line", running().with_job(Unknown, "cooked", "Linking"), "running"),
        ("a command's read that looks like a prompt", running().with_shell(Dialect::Bash).with_job(Multiplexed, "raw", "x $"), "asks Raw"),
        ("a shell after exec", replaced(running().with_shell(Dialect::Bash)).with_job(Multiplexed, "raw", "bash-5.2$"), "idle without hooks"),
        ("a new shell that is not quite ready", replaced(Evidence { quiet: SETTLE, ..running() }.with_shell(Dialect::Fish).with_job(Multiplexed, "cooked", "$")), "running"),
        ("an agent's idle box", running().with_agent(Screen::idle(String::new())), "asks Open"),
        ("an agent at work", running().with_agent(Screen::working(String::new(), "")), "running"),
        ("an agent's unknown screen", running().with_agent(Screen::unknown("")).with_job(No, "raw", ""), "running"),
        ("a foreign pane", foreign(), "needs Shell"),
        ("a foreign shell in its editor", Evidence { has_line: false, ..foreign().with_shell(Dialect::Zsh).with_job(Multiplexed, "raw", "").at_top_level(Truth::Yes) }, "idle"),
        ("a foreign shell's read in its editor", in_bash(foreign(), "me@host $").at_top_level(Truth::No), "asks Raw"),
        ("a foreign shell that cannot be inspected", in_bash(foreign(), "me@host $"), "idle"),
        ("the same, with a question", in_bash(foreign(), "Ticket #"), "asks Raw"),
        ("a foreign shell's read", foreign().with_shell(Dialect::Bash).with_job(BlockedForByte, "cooked", "Name:"), "asks Open"),
        ("a foreign dash", foreign().with_shell(Dialect::Posix).with_job(Blocked, "cooked", "$"), "idle"),
        ("a foreign job", foreign().with_job(No, "cooked", "$"), "running"),
    ];
    let wrong = table
        .iter()
        .filter(|(_, evidence, expected)| verdict(evidence) != *expected);
    let wrong =
        Vec::from_iter(wrong.map(|(case, evidence, _)| format!("{case}: {}", verdict(evidence))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_trace_holds_nothing_from_the_screen() {
    let evidence = bash(Phase::Command)
        .with_agent(Screen::idle("hunter2".into()))
        .with_job(Reading::Blocked, "cooked", "hunter2");
    let trace = evidence.to_string();
    assert!(
        trace.contains("Blocked") && !trace.contains("hunter2"),
        "{trace}"
    );
}
