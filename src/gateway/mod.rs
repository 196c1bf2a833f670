//! One call from start to end. This is the only code that reaches an upstream.

mod catalog;
mod client;
mod exchange;
mod redirect;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use serde_json::Value;

pub use catalog::{Catalog, Service};

use crate::caller::Caller;
use crate::credential::{Masker, Resolver, Tokens};
use crate::limits::Limits;
use crate::load::Loaded;
use crate::outcome::{self, CallError, ErrorKind, Outcome};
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
    pub async fn call(&self, name: &str, input: Result<Value, CallError>, caller: &Caller) -> Outcome {
        let started = Instant::now();
        let catalog = self.catalog();
        let (service, tool) = catalog.find(name, caller)?;
        let timeout = self.options.limits.timeout;
        let call = AssertUnwindSafe(self.run(service, tool, input, caller)).catch_unwind();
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

    async fn run(&self, service: &Service, tool: &Tool, input: Result<Value, CallError>, caller: &Caller) -> Outcome {
        let prepared = request::build(tool, &input?)?;
        let mut resolver =
            Resolver { caller, tokens: &self.tokens, clients: &service.clients, masker: Masker::default() };
        let late = resolver.resolve(tool).await?;
        let mut exchange = exchange::Exchange { gateway: self, prepared: &prepared, resolver, late };
        let mut outcome = response::interpret(&exchange.fetch().await?, &exchange.resolver.masker);
        outcome::reply_of(&mut outcome).notices.splice(..0, prepared.notice());
        outcome
    }
}
