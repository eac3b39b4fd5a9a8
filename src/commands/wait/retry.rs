//! What to do after a wait has timed out.

use super::{DEFAULT_TIMEOUT, Wait};
use crate::commands::args::CommandId;
use crate::core::{Context, Pane};
use crate::model::{Hint, Span, with_own_host};

impl Wait {
    pub(super) fn advice_at_timeout(&self, pane: &Pane, retry: Option<Hint>) -> Vec<Hint> {
        let (keep_waiting, peek) = (
            "nobody has answered yet; keep waiting, and never type a secret for them",
            pane.hint("peek"),
        );
        let hints = match self.human {
            true => vec![Some(keep_waiting.into()), retry, Some(peek)],
            false => vec![
                Some(peek.args(self.awaits_screen().then_some("--screen"))),
                retry,
            ],
        };
        hints.into_iter().flatten().collect()
    }

    /// The same wait, for twice as long.
    pub(super) fn retry(&self, context: &Context, names: &[&str]) -> Hint {
        let floor = if self.human {
            DEFAULT_TIMEOUT
        } else {
            Span::seconds(0)
        };
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT).doubled().max(floor);
        let command_id = self.command_id.as_ref().map(CommandId::as_str);
        let values = [
            ("--idle", written(self.idle_ms)),
            ("--pattern", self.pattern.clone()),
            ("--visible", self.visible.clone()),
            ("--gone", self.gone.clone()),
            ("--port", written(self.port)),
            ("--url", written(self.url.as_ref())),
            ("--since", self.since.clone()),
            ("--cmd", written(command_id)),
            ("--head", written(self.head)),
            ("--tail", written(self.tail)),
            ("--max-bytes", written(self.max_bytes)),
        ];
        let switches = [
            ("--done", self.done),
            ("--prompt", self.prompt),
            ("--note", self.note),
            ("--human", self.human),
            ("--all", self.all),
            ("--fail-fast", self.fail_fast),
            ("--notify", self.notify),
            ("--check", self.check),
        ];
        let values = values
            .iter()
            .filter_map(|(flag, value)| Some([*flag, value.as_deref()?]));
        let switches = switches
            .into_iter()
            .filter_map(|(flag, given)| given.then_some(flag));
        let names = Vec::from_iter(names.iter().map(|name| with_own_host(name.to_string())));
        context
            .hints
            .command(std::iter::once("wait").chain(names.iter().map(String::as_str)))
            .args(values.flatten().chain(switches))
            .args(["--timeout", &timeout.to_string()])
    }
}

fn written(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}
