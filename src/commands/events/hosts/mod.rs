//! `events` on other hosts. Each machine watches its own panes and reports here, where the events
//! are counted and printed, and where the callbacks run.

mod machine;
mod merged;
mod part;

pub(super) use part::serve_part;

use self::merged::MergedSource;
use super::Events;
use crate::commands::route::Routed;
use crate::commands::{Call, Printed};
use crate::core::Context;
use crate::model::Result;
use crate::reply::AnyReply;

pub fn gather(routed: &Routed, context: &Context) -> Result<Box<dyn AnyReply>> {
    let request: Events = routed.whole.request()?;
    let reply = request.await_events(context, || MergedSource::open(&request, routed, context))?;
    Ok(Box::new(reply))
}

pub fn from_shell(routed: &Routed, call: &Call<'_>) -> Result<Printed> {
    let request: Events = call.arguments()?;
    match request.wait {
        true => gather(routed, &call.interruptible()?).map(Printed::Reply),
        false => request.stream(call, || MergedSource::open(&request, routed, call.context)),
    }
}
