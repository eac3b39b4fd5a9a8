//! `version`.

use crate::commands::{Call, Printed, Request};
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Reply, Status, TextReply};

/// Print the version
#[derive(clap::Args)]
pub struct Version {}

impl Request for Version {
    type Body = TextReply;

    fn execute(self, _: &Context) -> Result<Reply<TextReply>> {
        Ok(Reply::text(Status::Ok, crate::VERSION))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        Ok(match call.json {
            true => self.execute(call.context)?.into(),
            false => Printed::Text(format!("{}\n", crate::VERSION), 0),
        })
    }
}
