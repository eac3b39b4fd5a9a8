//! Desktop notifications, and the user's own command for them.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};
use serde::Serialize;

use crate::config::Settings;
use crate::core::Context;
use crate::host::Message;
use crate::host::worker::far_caller;
use crate::model::Hint;
use crate::sys::{self, find_program};
use crate::text::json_line;

const TITLE: &str = "pairmux";
/// A notifier that takes longer is left to finish on its own.
const TIMEOUT: Duration = Duration::from_secs(2);

/// The way in which notifications go out.
pub enum Notifier {
    Custom(String),
    NotifySend,
    Osascript,
    Desktop,
}

impl Notifier {
    pub fn choose(settings: &Settings) -> Self {
        match &settings.notify_command {
            Some(command) => Self::Custom(command.clone()),
            _ if find_program("notify-send").is_some() => Self::NotifySend,
            _ if find_program("osascript").is_some() => Self::Osascript,
            _ => Self::Desktop,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Custom(_) => "your command (PAIRMUX_NOTIFY_CMD or notify_command)",
            Self::NotifySend => "notify-send",
            Self::Osascript => "osascript",
            Self::Desktop => "the desktop's notification service",
        }
    }

    fn notify(&self, message: &str, details: &impl Serialize) -> anyhow::Result<()> {
        // The message goes as an argument, so that it is never part of a script.
        let script = [
            "on run argv",
            "display notification (item 2 of argv) with title (item 1 of argv)",
            "end run",
        ];
        let (program, arguments) = match self {
            Self::Custom(command) => ("/bin/sh", vec!["-c", command]),
            Self::NotifySend => ("notify-send", vec![TITLE, message]),
            Self::Osascript => {
                let lines = script.into_iter().flat_map(|line| ["-e", line]);
                ("osascript", lines.chain([TITLE, message]).collect())
            }
            Self::Desktop => return sys::desktop_notification(TITLE, message, TIMEOUT),
        };
        let mut command = Command::new(program);
        command.args(arguments).stdin(json_input(details)?);
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut child = child.with_context(|| format!("cannot start {}", self.name()))?;
        match sys::wait_for_exit(&mut child, Instant::now() + TIMEOUT, || true)? {
            Some(status) if !status.success() => bail!("{} ended with {status}", self.name()),
            Some(_) => Ok(()),
            None => Ok(std::thread::Builder::new()
                .spawn(move || child.wait())
                .map(drop)?),
        }
    }
}

/// A child's standard input with `value` as a line of JSON. It is a file and not a pipe, so that
/// a child that never reads it blocks nobody.
pub(super) fn json_input(value: &impl Serialize) -> io::Result<File> {
    let (mut line, mut file) = (Vec::new(), tempfile::tempfile()?);
    json_line(&mut line, value)?;
    file.write_all(&line).and_then(|()| file.rewind())?;
    Ok(file)
}

/// What the user's own command gets on its standard input.
#[derive(Serialize)]
struct Notification<'a, D> {
    schema: &'static str,
    title: &'static str,
    message: &'a str,
    #[serde(flatten)]
    details: D,
}

/// Shows `message`. The user's own command also gets the members of `details`.
pub(super) fn send(message: &str, details: impl Serialize) -> anyhow::Result<()> {
    let settings = Settings::load();
    let notifier = Notifier::choose(&settings);
    let notification = Notification {
        schema: "pairmux.notify.v1",
        title: TITLE,
        message,
        details,
    };
    notifier.notify(message, &notification)?;
    // The invalid line may be the one that was meant to set the command.
    if let (Some(fault), None) = (settings.faults.first(), &settings.notify_command) {
        let name = notifier.name();
        bail!("it went to {name}, but a setting was ignored: {fault}");
    }
    Ok(())
}

#[derive(Serialize)]
struct Attention<'a, P> {
    terminal: &'a str,
    terminals: &'a [&'a str],
    socket: &'a str,
    /// The command that takes a human there.
    attach: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<&'a P>,
}

/// Tells a human that these terminals need them. `prompt` is the first one's question. Returns
/// a warning if that fails.
pub fn call_human(
    context: &Context,
    terminals: &[&str],
    prompt: Option<&impl Serialize>,
) -> Option<Hint> {
    let failure = attention(context, terminals, prompt).err()?;
    let advice = "the notification may have reached nobody, so tell the human yourself";
    Some(format!("{advice}: {failure:#}").into())
}

fn attention(
    context: &Context,
    terminals: &[&str],
    prompt: Option<&impl Serialize>,
) -> anyhow::Result<()> {
    // The human is where the caller is.
    if let Some(caller) = far_caller() {
        let prompt = prompt.map(serde_json::to_value).transpose()?;
        return Ok(caller.tell(&Message::Attention { prompt }, &[])?);
    }
    let first = terminals.first().copied().unwrap_or_default();
    let attach = context.hints.command(["attach", first]).to_string();
    let message = format!("You are needed in {}: {attach}", terminals.join(", "));
    let details = Attention {
        terminal: first,
        terminals,
        socket: context.endpoint.socket().as_str(),
        attach,
        prompt,
    };
    send(&message, details)
}
