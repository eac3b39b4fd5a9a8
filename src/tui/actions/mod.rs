//! For each command of the dashboard: the form that it shows, and the request that it executes.

pub mod change;
mod row;
pub mod send;
pub mod task;
pub mod view;

pub use row::{RowAction, RowOutcome};

use crate::tui::{Form, Item, Role};

/// A form that asks before something destructive is done to `item`.
fn confirm(verb: &'static str, item: &Item, consequence: &str) -> Form<0> {
    Form::new(format!("{verb} {}?", item.title), verb, []).with_text(Role::Bad, consequence)
}

/// The trimmed text of an optional field, or `None` if it is blank.
fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
