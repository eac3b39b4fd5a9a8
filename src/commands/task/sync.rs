//! `task sync`.

use schemars::JsonSchema;
use serde::Serialize;

use super::complete::CompleteReply;
use crate::commands::Request;
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{GitTimeout, TaskStore, TaskSync};

#[derive(Default, Serialize, JsonSchema)]
pub struct SyncReply {
    #[serde(flatten)]
    pub merge: CompleteReply,
    /// The agent has been asked to resolve the conflicts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub told: bool,
}

impl Body for SyncReply {
    fn plain(&self) -> Plain<'_> {
        self.merge.plain()
    }
}

impl Request for TaskSync {
    type Body = SyncReply;

    fn execute(self, context: &Context) -> Result<Reply<SyncReply>> {
        let timeout = GitTimeout::of_flag(self.timeout);
        let store = TaskStore::open_in(context, self.repo.clone(), timeout)?;
        let (told, reply) = match self.sync(&store) {
            Ok(mut task) => {
                let reply = CompleteReply::done(&mut task, Status::Synced)?;
                (false, reply.with_next([task.hint("report")]))
            }
            Err(failure) => (failure.was_told, CompleteReply::failed(*failure)),
        };
        Ok(reply.map(|merge| SyncReply { merge, told }))
    }
}
