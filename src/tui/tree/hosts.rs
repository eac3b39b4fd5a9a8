//! The rows of a host: one for itself, and its terminals below that.

use crate::core::{Attention, Context};
use crate::tui::sources::ListedHost;
use crate::tui::{Item, ItemKind, ItemState};

/// `terminals` are the host's rows as they would be on this machine.
pub fn host(listed: &ListedHost, terminals: Vec<Item>, root: &Context) -> Vec<Item> {
    let name = listed.host.name.as_str();
    let reason = listed
        .fault
        .as_deref()
        .map(|fault| fault.trim_start_matches(&format!("cannot reach {name}: ")));
    let head = Item {
        state: ItemState::Idle,
        command: reason.unwrap_or_default().into(),
        ..Item::new(ItemKind::Host, format!("host {name}"), name, root)
    };
    let mut items = Vec::from_iter(std::iter::once(head).chain(terminals));
    for item in &mut items {
        item.depth += 1;
        item.host = Some(listed.host.clone());
        item.name = item.name.trim_end_matches(&format!("@{name}")).into();
        if listed.fault.is_some() {
            (item.state, item.is_alert, item.pane) = (ItemState::Unreachable, false, None);
            (item.question, item.attention) = (None, Attention::default());
        }
    }
    items
}
