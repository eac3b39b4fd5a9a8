//! The next step for a caller who has read an agent's screen.

use crate::core::Pane;
use crate::model::Hint;
use crate::status::agent::{Screen, State};

/// What to do about an agent's screen.
pub fn advice_on_screen(pane: &Pane, screen: &Screen) -> Vec<Hint> {
    let command = |verb| pane.hint(verb);
    let look = command("peek").args(["--screen"]);
    let human = pane.terminal().map(|_| {
        command("wait")
            .args(["--human", "--notify"])
            .because("or leave it to a human")
    });
    let first = match (&screen.dialog, screen.state) {
        (Some(_), _) if screen.has_draft() => {
            "the draft has to be sent or cleared before the dialog takes a key".into()
        }
        (Some(dialog), _) if dialog.trusting.is_some() => command("answer").args(["--trust"]),
        (Some(dialog), _) => {
            let marked = dialog.number_of(dialog.marked().unwrap_or(0));
            let choice = if dialog.is_typing {
                format!("{marked} --text TEXT")
            } else if dialog.has_checkboxes() {
                "NUMBERS --submit".into()
            } else if dialog.options.is_empty() {
                "1".into()
            } else {
                "NUMBER".into()
            };
            command("answer")
                .example(&choice)
                .args(["--fingerprint", &dialog.fingerprint])
        }
        (_, State::Idle) if screen.has_draft() => {
            return vec![
                command("tell")
                    .example("MESSAGE --clear")
                    .because("this erases the draft"),
            ];
        }
        (_, State::Idle) => return vec![command("tell").example("MESSAGE --wait")],
        (_, State::Working) => return vec![command("wait")],
        _ => look,
    };
    [first].into_iter().chain(human).collect()
}
