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
        ..MarkedShell::default()
    };
    let marks = MarkEvidence {
        mode: Mode::Hooks,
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
        Self {
            job: Some(job),
            has_line: true,
            caught_up: Some(true),
            agent: self.agent.or(Some(None)),
            shell: self.shell.or(Some(None)),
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
    use Phase::{Command, Continuation, Prompt, Starting};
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
    #[rustfmt::skip]
    let table = [
        ("ended", Evidence { alive: Truth::No, ..bash(Prompt) }, "dead"),
        ("nothing is known", Evidence::default(), "running"),
        ("life unknown, last seen at a prompt", Evidence { alive: Truth::Unknown, ..bash(Prompt) }, "running"),
        ("a marked prompt", bash(Prompt), "idle"),
        ("a command on its way", bash(Prompt).with_marks(|marks| marks.has_open_command = true), "needs Agent"),
        ("a program terminal", bash(Prompt).with_marks(|marks| marks.is_program = true).with_job(No, "cooked", ""), "running"),
        ("start-up files at work", bash(Starting).with_job(No, "cooked", ""), "running"),
        ("half a command entered", bash(Continuation).with_job(Multiplexed, "raw", ">"), "asks Raw"),
        ("output just now", Evidence { quiet: Duration::ZERO, agent: Some(None), ..running() }, "running"),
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
        ("an agent's idle box", running().with_agent(Screen::idle(String::new())), "asks Open"),
        ("an agent at work", running().with_agent(Screen::working(String::new(), "")), "running"),
        ("an agent's unknown screen", running().with_agent(Screen::unknown("")).with_job(No, "raw", ""), "running"),
        ("a foreign pane", foreign(), "needs Shell"),
        ("a foreign shell in its editor", Evidence { has_line: false, ..foreign().with_shell(Dialect::Zsh).with_job(Multiplexed, "raw", "") }, "idle"),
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
