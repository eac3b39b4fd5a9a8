//! The input fields of menu libraries such as clack and inquirer.
//!
//! They read single keys and draw the answer themselves, so the tty's modes do not show that a
//! field is for a password.

use super::wording::{asks_openly, names_secret};

/// What a masked field shows: its masks, and a cursor.
const MASKS: [char; 5] = ['▪', '•', '*', '_', '█'];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputField {
    /// Its label is above it, and a frame closes below it.
    pub is_framed: bool,
    pub is_secret: bool,
}

impl InputField {
    /// The field at the end of `text` and its label, or else the last line that is not blank.
    pub fn at_end_of(text: &str) -> (Self, &str) {
        let mut lines = text.trim_end().rsplit('\n').map(str::trim);
        let last = lines.next().unwrap_or_default();
        let rows = Vec::from_iter(lines.clone().map_while(|line| line.strip_prefix('│')));
        let label = lines
            .nth(rows.len())
            .filter(|label| label.starts_with(['◆', '▲']));
        let Some(label) = label.filter(|_| last.starts_with('└')) else {
            let is_masked =
                last.contains("[input is masked]") || last.contains("[input is hidden]");
            let is_secret =
                last.starts_with("? ") && (is_masked || (names_secret(last) && !asks_openly(last)));
            return (
                Self {
                    is_framed: false,
                    is_secret,
                },
                last,
            );
        };
        let is_secret = match rows[..] {
            [row] => {
                row.trim().chars().all(|c| MASKS.contains(&c))
                    && (row.contains(['▪', '•']) || names_secret(label))
            }
            _ => false,
        };
        (
            Self {
                is_framed: true,
                is_secret,
            },
            label,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::InputField;

    #[test]
    fn only_a_password_field_is_secret() {
        let secret = [
            "┌  Publish\n│\n◆  Registry password:\n│  _\n└\n",
            "◆  Key\n│  ▪▪▪_\n└",
            "▲  Enter the token\n│  _\n└  Value is required",
            "? Enter your password",
            "? Key [input is masked]",
        ];
        let open = [
            "◆  Name?\n│  _\n└",
            "◆  Token type\n│  ● a\n│  ○ b\n└",
            "◆  Save the password?\n│  ● Yes / ○ No\n└",
            "? Save the password? (y/N)",
            "password stored\n└── src",
        ];
        for text in secret {
            assert!(InputField::at_end_of(text).0.is_secret, "{text}");
        }
        for text in open {
            assert!(!InputField::at_end_of(text).0.is_secret, "{text}");
        }
        assert_eq!(InputField::at_end_of(secret[0]).1, "◆  Registry password:");
        assert_eq!(
            InputField::at_end_of(open[4]),
            (InputField::default(), "└── src")
        );
    }
}
