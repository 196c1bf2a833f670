//! A request that is built and not sent. No secret is read for it.

use std::time::SystemTime;

use serde_json::Value;

use crate::call::caller::Caller;
use crate::call::dry_run::DryRun;
use crate::call::memory::Recollection;
use crate::call::outcome::CallError;
use crate::call::request::Request;
use crate::call::sequence::Invocation;
use crate::plan::Tool;
use crate::runtime::credential::resolve_masked;
use crate::runtime::gateway::Gateway;

/// The request for an input that passes every check.
pub struct ShownRequest {
    pub request: Request,
    pub lookups: Vec<(String, Request)>,
    pub notices: Vec<String>,
}

pub async fn dry_run<'c>(
    tool: &'c Tool,
    input: &'c Value,
    caller: &'c Caller,
    memory: Option<&'c Recollection>,
) -> DryRun<'c> {
    let mut lookup_values = Vec::new();
    for lookup in &tool.lookups {
        lookup_values.push(resolve_masked(&lookup.request, caller).await);
    }
    let call = Invocation {
        tool,
        input,
        caller: Some(&caller.identity),
        now: SystemTime::now(),
        memory,
    };
    DryRun::new(
        call,
        resolve_masked(&tool.request, caller).await,
        &lookup_values,
    )
}

impl Gateway {
    pub async fn dry_run(
        &self,
        name: &str,
        input: Result<Value, CallError>,
        caller: &Caller,
    ) -> Result<ShownRequest, CallError> {
        let mut result = self.show_request(name, input, caller).await;
        if let Err(error) = &mut result {
            error.note_requests_sent(0, 0);
        }
        result
    }

    async fn show_request(
        &self,
        name: &str,
        input: Result<Value, CallError>,
        caller: &Caller,
    ) -> Result<ShownRequest, CallError> {
        let input = input?;
        let catalog = self.catalog();
        let (_, tool) = catalog.find(name, caller)?;
        let dry_run = dry_run(tool, &input, caller, None).await;
        let mut notices = Vec::from_iter(dry_run.ignored_notice.clone());
        notices.extend(dry_run.notices());
        Ok(ShownRequest {
            request: dry_run.refusal.or(dry_run.request)?,
            lookups: dry_run
                .lookups
                .into_iter()
                .map(|(name, request)| (name.into(), request))
                .collect(),
            notices,
        })
    }
}
