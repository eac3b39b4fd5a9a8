//! What is to be typed: checked whole before any of it is, and encoded for the program.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::core::Context;
use crate::core::context::MAX_INPUT;
use crate::model::{CursorKeys, Error, Hint, Key, Result, Text};

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// One thing to type.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Step {
    Text(Text),
    Key(String),
    #[serde(skip)]
    Stdin,
    #[serde(skip)]
    Enter,
}

/// Input that has been checked.
#[derive(Default)]
pub struct Input {
    pieces: Vec<Piece>,
    /// Which of text, keys and Enter it holds, for the journal.
    pub shape: String,
}

enum Piece {
    Text { bytes: Vec<u8>, pasted: bool },
    Key(Key),
    Mouse(Vec<u8>),
}

impl Input {
    pub fn key(key: Key) -> Self {
        Self {
            pieces: vec![Piece::Key(key)],
            shape: "keys".into(),
        }
    }

    /// Puts a report of the mouse, already encoded, before everything else.
    pub fn start_with_mouse(&mut self, report: Vec<u8>) {
        self.pieces.insert(0, Piece::Mouse(report));
        self.shape = format!("mouse+{}", self.shape).trim_end_matches('+').into();
    }

    /// The bytes of each step.
    pub fn encode(&self, cursor_keys: CursorKeys) -> Vec<Vec<u8>> {
        let encode = |piece: &Piece| match piece {
            Piece::Text {
                bytes,
                pasted: true,
            } => [PASTE_START, bytes, PASTE_END].concat(),
            Piece::Text { bytes, .. } | Piece::Mouse(bytes) => bytes.clone(),
            Piece::Key(key) => key.bytes(cursor_keys),
        };
        self.pieces
            .iter()
            .map(encode)
            .filter(|bytes| !bytes.is_empty())
            .collect()
    }

    /// The text that an echo would show.
    pub fn typed(&self) -> String {
        let shown = |piece: &Piece| match piece {
            Piece::Text { bytes, .. } => String::from_utf8_lossy(bytes).into_owned(),
            Piece::Key(Key::ENTER) => "\n".into(),
            Piece::Key(_) | Piece::Mouse(_) => String::new(),
        };
        self.pieces.iter().map(shown).collect()
    }
}

impl Input {
    /// Checks everything that is to be typed, before any of it is. `send` is the command for hints.
    pub fn new(steps: Vec<Step>, paste: bool, context: &Context, send: Hint) -> Result<Self> {
        let example = |words| send.clone().example(words);
        if steps.is_empty() {
            return Err(Error::bad_args("there is nothing to send")
                .with_hint(example("--text hello --enter --wait")));
        }
        let (mut pieces, mut used, mut len) = (Vec::new(), [None; 3], 0);
        for step in steps {
            let bytes = match step {
                Step::Text(Text(bytes)) => bytes,
                Step::Stdin => context.read_input()?,
                Step::Enter => {
                    used[2] = Some("enter");
                    pieces.push(Piece::Key(Key::ENTER));
                    continue;
                }
                Step::Key(name) => {
                    used[1] = Some("keys");
                    pieces.push(Piece::Key(name.parse().map_err(|unknown| {
                        let keys = format!("the keys are {}; a character is text", Key::NAMES);
                        Error::bad_args(unknown).with_hint(example("--text y").after(&keys))
                    })?));
                    continue;
                }
            };
            len += bytes.len();
            if len > MAX_INPUT {
                return Err(Error::bad_args("the text is longer than 1 MiB")
                    .with_hint("save it in a file for the program to read"));
            }
            if paste && memchr::memmem::find(&bytes, PASTE_END).is_some() {
                return Err(Error::bad_args(
                    "the text holds ESC [201~, which would end the paste early",
                )
                .with_hint("remove that sequence from the text"));
            }
            used[0] = Some("text");
            pieces.push(Piece::Text {
                bytes,
                pasted: paste,
            });
        }
        let shape = used.into_iter().flatten().collect::<Vec<_>>().join("+");
        Ok(Self { pieces, shape })
    }
}
