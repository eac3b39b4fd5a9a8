//! `doctor`: checks tmux, the state directory and the shells by actually using them.

use std::path::Path;

use anyhow::Context as _;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Request, new::New, run::Run};
use crate::config::{self, Settings};
use crate::core::{Context, Endpoint, SECRET_PATTERN, kill_terminals};
use crate::events::notify::Notifier;
use crate::journal::Mode;
use crate::model::{Error, Hint, Hints, Result, Socket, Span, Text, compile_pattern, human_bytes};
use crate::reply::{LARGE_JOURNAL, Reply, Status, TextReply};
use crate::shell::unhooked::takes_commands;
use crate::status::agent::ProfileSource;
use crate::sys::{find_program, private_dir};
use crate::text::one_line;
use crate::tmux::Tmux;

/// Check tmux, the state directory and the shells, and say how to fix what is wrong
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Doctor {}

/// What a passing check found, with optional advice. A failing check is an error with a hint.
type Finding = Result<(String, Option<Hint>)>;

impl Request for Doctor {
    type Body = TextReply;

    fn execute(self, context: &Context) -> Result<Reply<TextReply>> {
        let mut checks = match context.require_access() {
            // The other checks would fail for the same reason, with advice that cannot help.
            Err(forbidden) => vec![("sandbox", Err(forbidden))],
            Ok(()) => terminal_checks(context),
        };
        let notifier = Notifier::choose(&Settings::load());
        let notifier = format!("--notify uses {}", notifier.name());
        checks.push(("notifier", Ok((notifier, None))));
        checks.extend(settings().map(|finding| ("settings", finding)));
        checks.extend(agent_profiles().map(|finding| ("agent profile", finding)));
        checks.extend(secret_pattern().map(|finding| ("secret prompts", finding)));
        let hosts = super::host::findings(context).into_iter();
        checks.extend(hosts.map(|finding| ("host", finding)));
        let width = checks.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let mut report = String::from("pairmux doctor\n\n");
        for (name, finding) in &checks {
            let (sign, detail, fix) = match finding {
                Ok((detail, advice)) => ('✓', detail, advice.as_ref()),
                Err(error) => ('✗', &error.message, error.hint.as_ref()),
            };
            report += &format!("{sign}  {name:width$}  {}\n", one_line(detail));
            report.extend(fix.map(|fix| format!("   {:width$}  → {fix}\n", "")));
        }
        let failure = checks.iter().find_map(|(_, found)| found.as_ref().err());
        let status = failure.map_or(Status::Ok, |_| Status::Issues);
        Ok(Reply::text(status, report).with_next(failure.and_then(|error| error.hint.clone())))
    }
}

fn terminal_checks(context: &Context) -> Vec<(&'static str, Finding)> {
    let tmux = tmux(context);
    let probe = match &tmux {
        Ok(_) => live_probe(context),
        Err(_) => Err(Error::bad_args("not tried without a working tmux")),
    };
    let mut checks = vec![
        ("tmux", tmux),
        ("state dir", state(context)),
        ("live probe", probe),
    ];
    if matches!(context.short_lived_server(), Ok(Some(_))) {
        let fault = "a tmux server that is started inside this sandbox dies when your command ends";
        checks.push((
            "sandbox",
            Err(Error::bad_args(fault).with_hint(Error::SANDBOX_CHOICES)),
        ));
    }
    checks
}

fn tmux(context: &Context) -> Finding {
    let version = context.endpoint.tmux.version()?;
    let path = crate::tmux::program().unwrap_or_default();
    Ok((format!("{version} at {}", path.display()), None))
}

/// `None` if there is no settings file and no invalid variable.
fn settings() -> Option<Finding> {
    if let Err(error) = Settings::load().checked() {
        return Some(Err(error));
    }
    let path = config::path().filter(|path| path.exists())?;
    Some(Ok((format!("{} is sound", path.display()), None)))
}

/// One finding for each of the user's own profiles.
fn agent_profiles() -> impl Iterator<Item = Finding> {
    let own = ProfileSource::all()
        .into_iter()
        .filter(|it| it.path.is_some());
    own.map(|source| {
        source
            .require()
            .map(|_| (format!("{} is sound", source.origin()), None))
    })
}

fn state(context: &Context) -> Finding {
    let store = &context.endpoint.store;
    private_dir(store.dir())?;
    let dir = store.dir().display();
    tempfile::tempfile_in(store.dir())
        .and_then(|mut file| std::io::Write::write_all(&mut file, b"?"))
        .with_context(|| format!("cannot write in {dir}"))?;
    context.endpoint.runtime.socket("")?;
    let (names, archived) = (store.names(), store.archived_names());
    let live = names.iter().map(|name| store.journal(name));
    let journals = live.chain(archived.iter().map(|name| store.archive(name)));
    let mut sizes = Vec::from_iter(journals.map(|journal| (journal.disk_size(), journal)));
    sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    let total = sizes.iter().map(|(size, _)| size).sum();
    let mut detail = format!("{dir} is writable and holds {}", human_bytes(total));
    for (rank, (size, journal)) in sizes.iter().take(3).enumerate() {
        let name = journal.dir().file_name().unwrap_or_default().display();
        let separator = if rank == 0 { "; largest:" } else { "," };
        detail += &format!("{separator} {name} {}", human_bytes(*size));
    }
    let prune = context.hints.command(["prune"]);
    let prune = prune.because("deletes the journals of dead terminals");
    Ok((detail, (total > LARGE_JOURNAL).then_some(prune)))
}

/// Opens each shell on a server of its own, and checks a command's output and exit code.
fn live_probe(caller: &Context) -> Finding {
    // A long TMPDIR would not leave room for a socket's name.
    let base = Some(std::env::temp_dir()).filter(|dir| dir.as_os_str().len() < 50 && dir.is_dir());
    let scratch = tempfile::Builder::new()
        .prefix("pm")
        .tempdir_in(base.unwrap_or_else(|| "/tmp".into()))
        // A sandbox may allow writing only where the sockets are.
        .or_else(|_| tempfile::tempdir_in(caller.endpoint.tmux.base()))
        .context("cannot create a temporary directory")?;
    let tmux = Tmux::under(scratch.path(), Socket::default());
    let context = Context::at(Endpoint::new(tmux, scratch.path().into()), Hints::default());
    let own = std::env::var("PAIRMUX_SHELL").ok();
    let own = own.or_else(|| {
        std::env::var("SHELL")
            .ok()
            .filter(|it| takes_commands(it.as_ref()))
    });
    let candidates = [own.as_deref(), Some("/bin/bash"), Some("/bin/dash")];
    let mut outcomes: Vec<(String, Result<Mode>)> = Vec::new();
    for path in candidates.into_iter().flatten().filter_map(find_program) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if outcomes.iter().all(|(tried, _)| *tried != name) {
            outcomes.push((name.into(), try_shell(&context, outcomes.len(), &path)));
        }
    }
    kill_terminals(&context, &context.terminals()?)?;
    context.endpoint.tmux.kill_server()?;
    let described = outcomes.iter().map(|(shell, outcome)| match outcome {
        Ok(mode) => format!("{shell}: {mode}"),
        Err(error) => format!("{shell}: failed ({error})"),
    });
    let detail = Vec::from_iter(described).join(";  ");
    // The first is the one that `new` would start.
    match outcomes.first() {
        Some((_, Ok(_))) => Ok((detail, None)),
        _ => Err(Error::bad_args(detail).with_hint(
            "check that shell's start-up files, or choose another: export PAIRMUX_SHELL=/bin/sh",
        )),
    }
}

fn try_shell(context: &Context, number: usize, shell: &Path) -> Result<Mode> {
    let name = format!("probe{number}");
    let new = New {
        name: Some(name.clone()),
        shell: Some(shell.to_string_lossy().into()),
        ..New::default()
    };
    new.execute(context)?.into_body()?;
    let run = Run {
        terminal: name,
        command: Text(b"/bin/sh -c 'echo $((6 * 7)); exit 3'".to_vec()),
        timeout: Some(Span::seconds(10)),
        ..Run::default()
    };
    let reply = run.execute(context)?;
    let (status, turn) = (reply.status, reply.into_body()?.turn);
    let output = turn.text.output;
    if turn.exit_code == Some(3) && output == "42" {
        return Ok(turn.name.mode);
    }
    let message = format!("a test command came back {status} with {output:?}");
    Err(Error::bad_args(message))
}

fn secret_pattern() -> Option<Finding> {
    let source = std::env::var(SECRET_PATTERN).ok();
    let source = source.filter(|source| !source.is_empty())?;
    Some(match compile_pattern(&source) {
        Ok(_) => Ok((format!("{SECRET_PATTERN} adds {source}"), None)),
        Err(error) => Err(Error::bad_args(format!(
            "{SECRET_PATTERN} is not valid, and is ignored: {error}"
        ))
        .with_hint(format!("write {SECRET_PATTERN} in RE2 syntax, or unset it"))),
    })
}
