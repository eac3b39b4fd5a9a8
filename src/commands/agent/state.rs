//! `agent state`: what an agent's hooks call.

use crate::agent::record_report;
use crate::commands::{Call, Printed};
use crate::journal::Activity;
use crate::model::Result;

/// For hooks: report what the agent in this terminal is doing
///
/// It prints nothing and always exits 0, also outside pairmux.
#[derive(Debug, Default, clap::Args)]
pub struct ReportState {
    /// idle, working, blocked or gone
    pub state: String,
    /// The hook's JSON, if it does not come on standard input
    pub payload: Option<String>,
    /// The agent's name
    #[arg(long, value_name = "KIND")]
    pub agent: Option<String>,
}

impl ReportState {
    pub fn run(call: &Call<'_>) -> Result<Printed> {
        let report: Self = call.arguments()?;
        if let Some(state) = Activity::ALL
            .into_iter()
            .find(|state| state.word() == report.state)
        {
            record_report(call.context, state, report.agent, report.payload.as_deref());
        }
        Ok(Printed::Exit(0))
    }
}
