//! One call from start to end. This is the only code that reaches an upstream.

mod catalog;
mod client;
mod confirm;
mod exchange;
mod paginate;
mod redirect;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use serde_json::Value;

pub use catalog::{Catalog, Entry, Service};

use crate::caller::Caller;
use crate::credential::{Masker, Resolver, Tokens};
use crate::limits::Limits;
use crate::load::Loaded;
use crate::outcome::{self, CallError, ErrorKind, Fingerprint, Outcome, Payload, Reply};
use crate::plan::Tool;
use crate::request::{self, Request};
use crate::{credential, response};

#[derive(Default)]
pub struct Options {
    pub limits: Limits,
    /// For the demo, whose upstream no proxy could reach.
    pub ignore_proxies: bool,
}

pub struct Gateway {
    catalog: Arc<Catalog>,
    tokens: Tokens,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub tool: &'a str,
    /// Input that could not be read is refused here, like any other.
    pub input: &'a Result<Value, CallError>,
    pub caller: &'a Caller,
    /// From the question that a person has said yes to.
    pub accepted: Option<Fingerprint>,
}

impl<'a> Call<'a> {
    pub fn new(tool: &'a str, input: &'a Result<Value, CallError>, caller: &'a Caller) -> Self {
        Self { tool, input, caller, accepted: None }
    }
}

/// A request that was built and not sent.
pub struct DryRun {
    pub request: Request,
    pub notice: Option<String>,
}

impl Gateway {
    pub fn new(definitions: Vec<Loaded>, options: Options) -> Self {
        Self {
            catalog: Arc::new(Catalog::new(definitions, options.ignore_proxies)),
            tokens: Tokens::default(),
            options,
        }
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.clone()
    }

    pub fn parse_input(&self, text: &str) -> Result<Value, CallError> {
        request::parse_input(text, self.options.limits.input)
    }

    pub async fn dry_run(&self, name: &str, input: &Value, caller: &Caller) -> Result<DryRun, CallError> {
        let catalog = self.catalog();
        let (_, tool) = catalog.find(name, caller)?;
        let prepared = request::build(tool, input)?;
        Ok(DryRun {
            request: prepared.assemble(&credential::resolve_masked(tool, caller).await)?,
            notice: prepared.notice(),
        })
    }

    /// Dropping the future stops the upstream request.
    pub async fn call(&self, call: Call<'_>) -> Outcome {
        let (started, catalog) = (Instant::now(), self.catalog());
        let Call { tool: name, caller, .. } = call;
        let (service, tool) = match catalog.entry(name, caller)? {
            Entry::Tool(service, tool) => (service, tool),
            Entry::Withheld(_) => catalog.find(name, caller)?,
            Entry::ServerInfo => return Ok(server_info(&catalog, caller)),
        };
        let timeout = self.options.limits.timeout;
        let call = AssertUnwindSafe(self.run(service, tool, call)).catch_unwind();
        let outcome = match tokio::time::timeout(timeout, call).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) => {
                Err(CallError::new(ErrorKind::Internal, "tenon hit an internal error. Its log has the details."))
            }
            Err(_) => {
                let message = format!(
                    "The call did not finish within the limit of {} (--timeout).",
                    humantime::format_duration(timeout)
                );
                Err(CallError::new(ErrorKind::Timeout, message))
            }
        };
        let error = outcome.as_ref().err().map(|error| tracing::field::debug(error.kind()));
        tracing::debug!(tool = name, caller = caller.name(), error, ms = started.elapsed().as_millis(), "call");
        outcome
    }

    async fn run(&self, service: &Service, tool: &Tool, Call { input, caller, accepted, .. }: Call<'_>) -> Outcome {
        let input = input.as_ref().map_err(Clone::clone)?;
        let prepared = request::build(tool, input)?;
        let mut resolver =
            Resolver { caller, tokens: &self.tokens, clients: &service.clients, masker: Masker::default() };
        let late = resolver.resolve(tool).await?;
        if let Some(message) = &tool.controls.confirm {
            Box::pin(confirm::check(message, &prepared, input, caller, accepted)).await?;
        }
        let mut exchange = exchange::Exchange { gateway: self, prepared: &prepared, resolver, late };
        let mut outcome = match &tool.controls.paginate {
            Some(paginate) => Box::pin(paginate::fetch_all(&mut exchange, &paginate.value, input)).await,
            None => exchange.fetch_one(input).await,
        };
        let reply = outcome::reply_of(&mut outcome);
        reply.notices.splice(..0, prepared.notice());
        if let Some(usual) = self.options.limits.result {
            response::fit(reply, tool.controls.shaping.max_result.unwrap_or(usual), tool);
        }
        outcome
    }
}

fn server_info(catalog: &Catalog, caller: &Caller) -> Reply {
    let names = |withheld: bool| -> Vec<&str> {
        catalog
            .entries_for(caller)
            .filter(|(_, entry)| matches!(entry, Entry::Withheld(_)) == withheld)
            .map(|(name, _)| name)
            .collect()
    };
    let description = catalog.text(|extras| &extras.description);
    let info = serde_json::json!({ "name": catalog.name(), "description": description, "tools": names(false), "withheld": names(true) });
    Reply { notices: Vec::new(), payload: Payload::Json(info.to_string()) }
}
