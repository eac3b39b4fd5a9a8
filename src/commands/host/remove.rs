//! `host remove`.

use crate::commands::Request;
use crate::core::Context;
use crate::host::Host;
use crate::model::{Name, Result};
use crate::reply::{Reply, Status, TextReply};

/// Forget a host; its terminals go on
#[derive(clap::Args)]
pub struct RemoveHost {
    /// The host's name
    #[arg(value_name = "HOST")]
    host: String,
}

impl Request for RemoveHost {
    type Body = TextReply;

    fn execute(self, context: &Context) -> Result<Reply<TextReply>> {
        let name = Name::of_host(&self.host)?;
        let host = Host::named(&name);
        Host::forget(&name)?;
        // A link that cannot be told ends by itself, once it is idle.
        let _ = host.and_then(|host| host.disconnect(context));
        Ok(Reply::text(
            Status::Ok,
            format!("{name} is forgotten, and nothing was ended there"),
        ))
    }
}
