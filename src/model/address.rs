//! Every way to name a target, parsed here and looked up by `core::resolve`.

use std::str::FromStr;

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Name, Result, own_host, split_host, without_own_host};

/// A path has at most this many names, and no walk through the layers goes deeper.
pub const MAX_DEPTH: usize = 16;

/// A target as the caller wrote it, such as `build`, `worker/tests`, `%3` or `work:editor`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    text: String,
    /// The terminals whose layers lead to the target, outermost first.
    pub layers: Vec<Name>,
    /// What the address names in the last of those layers.
    pub leaf: Leaf,
}

/// The last part of an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leaf {
    /// A valid name for a terminal. A session or a window may have such a name too.
    Name(Name),
    /// tmux's id for a session, a window or a pane.
    Id(TmuxObject),
    /// Any other text. It can only be the name of a session or a window, or `session:window`.
    TmuxName(String),
}

/// The three things that tmux has ids for, from the outermost to the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[display(rename_all = "lowercase")]
pub enum ObjectKind {
    Session,
    Window,
    Pane,
}

/// A session, a window or a pane, by its id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TmuxObject {
    pub kind: ObjectKind,
    pub id: String,
}

impl Address {
    /// Any text is an address, because a window can have any name. A call for another host has been
    /// sent there before this, so only this machine's own name can follow an `@`.
    pub fn parse(text: &str) -> Self {
        let text = without_own_host(text);
        let path = text.rsplit_once('/').and_then(|(layers, leaf)| {
            let layers: Option<Vec<Name>> = layers.split('/').map(|n| n.parse().ok()).collect();
            let layers = layers.filter(|all| all.len() < MAX_DEPTH)?;
            Some((layers, Leaf::parse(leaf)))
        });
        let (layers, leaf) = path.unwrap_or_else(|| (Vec::new(), Leaf::parse(text)));
        Self {
            text: text.into(),
            layers,
            leaf,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The name at the end of the path, for a command that takes no other form of address.
    pub fn terminal_name(&self) -> Result<Name> {
        match &self.leaf {
            Leaf::Name(name) => Ok(name.clone()),
            _ => Err(self.not_a_terminal_path()),
        }
    }

    /// The error that says why this address is neither a terminal's name nor a path.
    pub fn not_a_terminal_path(&self) -> Error {
        if let (Some((_, host)), None) = (split_host(&self.text), own_host()) {
            return Error::no_host(&host);
        }
        let names = self.text.split('/');
        match names.map(str::parse::<Name>).find_map(|name| name.err()) {
            None => Error::bad_args(format!("a path has at most {MAX_DEPTH} names"))
                .with_hint("address a deeper layer with --socket"),
            Some(invalid) if self.text.contains('/') => {
                Error::bad_args(format!("{:?} is not a valid path", self.text))
                    .with_hint(format!("each name in it must match {}", invalid.pattern))
            }
            Some(invalid) => invalid.into(),
        }
    }
}

impl Leaf {
    fn parse(text: &str) -> Self {
        match (ObjectKind::of_id(text), text.parse()) {
            (Some(kind), _) => Self::Id(TmuxObject {
                kind,
                id: text.into(),
            }),
            (None, Ok(name)) => Self::Name(name),
            (None, Err(_)) => Self::TmuxName(text.into()),
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Name(name) => name.as_str(),
            Self::Id(object) => &object.id,
            Self::TmuxName(text) => text,
        }
    }
}

impl ObjectKind {
    /// The kind of thing that `text` is an id of, if it is an id.
    pub fn of_id(text: &str) -> Option<Self> {
        let (sigil, number) = text.split_at_checked(1)?;
        let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
        match sigil {
            "$" if is_number => Some(Self::Session),
            "@" if is_number => Some(Self::Window),
            "%" if is_number => Some(Self::Pane),
            _ => None,
        }
    }
}

/// A text that is not `%` and a number.
#[derive(Debug, thiserror::Error)]
#[error("a pane id is % and a number")]
pub struct InvalidPaneId;

/// tmux's id for a pane, such as `%3`. Ids start again when the server does.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct PaneId(String);

impl PaneId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for PaneId {
    type Error = InvalidPaneId;

    fn try_from(text: String) -> std::result::Result<Self, InvalidPaneId> {
        let valid = ObjectKind::of_id(&text) == Some(ObjectKind::Pane);
        valid.then_some(Self(text)).ok_or(InvalidPaneId)
    }
}

impl FromStr for PaneId {
    type Err = InvalidPaneId;

    fn from_str(text: &str) -> std::result::Result<Self, InvalidPaneId> {
        text.to_owned().try_into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ErrorKind;

    #[test]
    fn each_form_is_told_apart() {
        let parts = |text| {
            let address = Address::parse(text);
            let form = match &address.leaf {
                Leaf::Name(_) => "name".into(),
                Leaf::Id(object) => object.kind.to_string(),
                Leaf::TmuxName(_) => "tmux name".into(),
            };
            format!("{} {form} {}", address.layers.len(), address.leaf.as_str())
        };
        for (text, expected) in [
            ("build", "0 name build"),
            ("a/b-c/0", "2 name 0"),
            ("%3", "0 pane %3"),
            ("w/@12", "1 window @12"),
            ("$0", "0 session $0"),
            ("%", "0 tmux name %"),
            ("work:editor", "0 tmux name work:editor"),
            ("../up", "0 tmux name ../up"),
        ] {
            assert_eq!(parts(text), expected);
        }
    }

    #[test]
    fn a_path_is_names_between_slashes() {
        let deep = ["a"; 17].join("/");
        for bad in ["", "/a", "a/", "a//b", "a/../b", "a/B", "%1", &deep] {
            let error = Address::parse(bad).terminal_name().unwrap_err();
            assert_eq!(error.kind, ErrorKind::BadArgs, "{bad:?}");
        }
    }
}
