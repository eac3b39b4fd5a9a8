//! Following a host for as long as the caller likes, through any outage.

use std::time::{Duration, Instant};

use super::{Exchange, FarCall, Host, Message};
use crate::core::{Context, pause};
use crate::model::{Error, ErrorKind, Result};

/// The shortest and the longest pause before a host that was lost is tried again.
const RETRY: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(10));
/// The pause after a login has been refused, since repeating that can get a user locked out.
const RETRY_LOGIN: Duration = Duration::from_secs(300);
/// A call that only watches is made anew after an outage, so its worker need not wait long.
const LINGER: Duration = Duration::from_secs(15);

impl Host {
    /// Makes a call that streams and changes nothing, and makes it anew whenever it fails. `hear`
    /// gets each piece of output and each failure. This returns once it says no, or on cancellation.
    pub fn watch(
        &self,
        context: &Context,
        call: impl Fn() -> FarCall,
        mut hear: impl FnMut(Result<Vec<u8>>) -> bool,
    ) {
        let call = |_| FarCall {
            linger: LINGER,
            ..call()
        };
        let mut delay = RETRY.0;
        loop {
            let mut exchange = match Exchange::watching(self, context, &call) {
                Ok(exchange) => exchange,
                Err(error) => {
                    hear(Err(error));
                    return;
                }
            };
            let error = loop {
                let frame = match exchange.next() {
                    Ok(frame) => frame,
                    Err(error) => break error,
                };
                match frame.head {
                    Message::Output if !hear(Ok(frame.body)) => return,
                    Message::Output => delay = RETRY.0,
                    Message::End { error, .. } => {
                        let ended = || {
                            Error::new(
                                ErrorKind::Unreachable,
                                format!("{} has stopped reporting", self.name),
                            )
                        };
                        break error.unwrap_or_else(ended);
                    }
                    _ => {}
                }
            };
            let until = Instant::now()
                + if exchange.is_refused {
                    RETRY_LOGIN
                } else {
                    delay
                };
            drop(exchange);
            if context.check_cancelled().is_err()
                || !hear(Err(error))
                || pause(&mut &*context, until).is_err()
            {
                return;
            }
            delay = (delay * 2).min(RETRY.1);
        }
    }
}
