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
        (Some(dialog), _) if dialog.is_typing => {
            "a text field has the keyboard: type the answer with send, then press Enter with another".into()
        }
        (Some(dialog), _) => command("answer")
            .example(if dialog.options.is_empty() {
                "1"
            } else {
                "NUMBER"
            })
            .args(["--fingerprint", &dialog.fingerprint]),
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
