//! Makes the calls that type into one pane take effect in the order in which they arrived.
//!
//! Each call runs on a thread of its own, so without this, calls that a client sends back to back
//! would race for the pane's typing lock. A call waits only for earlier calls to the same pane, and
//! only until they have typed: waiting for a command's output holds nothing up.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OnceCell, watch};

use crate::core::Context;
use crate::model::{ObjectKind, Socket};

/// The calls that have not finished typing, oldest first.
#[derive(Default)]
pub struct TypingQueue(Mutex<Vec<Arc<QueuedCall>>>);

struct QueuedCall {
    address: String,
    /// The pane that `address` names. It is looked up only if another call overlaps with this one.
    pane: OnceCell<Option<(Socket, String)>>,
    is_done: watch::Sender<bool>,
}

/// A call's place in the queue, which it keeps until it has typed or this is dropped.
pub struct TypingTicket {
    own: Arc<QueuedCall>,
    earlier: Vec<Arc<QueuedCall>>,
}

impl TypingQueue {
    /// Adds a call that will type into the pane at `address`.
    pub fn join(&self, address: &str) -> TypingTicket {
        let own = Arc::new(QueuedCall {
            address: address.into(),
            pane: OnceCell::new(),
            is_done: watch::Sender::new(false),
        });
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|call| !*call.is_done.borrow());
        let earlier = calls.clone();
        calls.push(own.clone());
        TypingTicket { own, earlier }
    }
}

impl QueuedCall {
    /// `None` if the address names nothing, as that of a terminal that is yet to be created.
    async fn pane(&self, context: &Context) -> Option<&(Socket, String)> {
        let look_up = || {
            let (context, address) = (context.clone(), self.address.clone());
            let found = tokio::task::spawn_blocking(move || find_pane(&context, &address));
            async { found.await.ok().flatten() }
        };
        self.pane.get_or_init(look_up).await.as_ref()
    }
}

/// A pane has several addresses: its terminal's name, its id, and its window's name.
fn find_pane(context: &Context, address: &str) -> Option<(Socket, String)> {
    if let Ok(terminal) = context.terminal(address) {
        let id = terminal.pane_id().ok()?.to_string();
        return Some((terminal.context.endpoint.socket().clone(), id));
    }
    let found = context.tmux_object(address, Some(ObjectKind::Pane), None);
    let (server, pane) = found.ok()?;
    Some((server.context.endpoint.socket().clone(), pane.id))
}

impl TypingTicket {
    /// Waits until every earlier call to the same pane has typed or ended.
    pub async fn await_turn(&mut self, context: &Context) {
        for call in std::mem::take(&mut self.earlier) {
            let is_same_pane = call.address == self.own.address || {
                let own = self.own.pane(context).await;
                own.is_some() && own == call.pane(context).await
            };
            if is_same_pane {
                // This cannot fail, since `call` holds the sender.
                let _ = call.is_done.subscribe().wait_for(|is_done| *is_done).await;
            }
        }
    }

    /// The hook that lets the next call go ahead once this one has typed.
    pub fn on_typed(&self) -> impl Fn() + Send + Sync + use<> {
        let own = self.own.clone();
        move || _ = own.is_done.send_replace(true)
    }
}

impl Drop for TypingTicket {
    fn drop(&mut self) {
        self.own.is_done.send_replace(true);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::core::Endpoint;
    use crate::model::Hints;
    use crate::tmux::Tmux;

    #[tokio::test]
    async fn a_call_waits_for_every_earlier_one_to_its_pane_and_for_no_other() {
        let dir = tempfile::tempdir().unwrap();
        let tmux = Tmux::under(dir.path(), Socket::default());
        let context = Context::at(Endpoint::new(tmux, dir.path().into()), Hints::default());
        let queue = TypingQueue::default();
        let [first, cancelled, mut last, mut other] = ["t", "t", "t", "u"].map(|t| queue.join(t));
        other.await_turn(&context).await;
        drop(cancelled);
        let mut turn = std::pin::pin!(last.await_turn(&context));
        let early = tokio::time::timeout(Duration::from_millis(1), &mut turn).await;
        assert!(early.is_err());
        first.on_typed()();
        turn.await;
    }
}
