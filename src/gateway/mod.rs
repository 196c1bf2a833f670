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
    pub options: Options,
}

/// A request that was built and not sent.
pub struct DryRun {
    pub request: Request,
    pub notice: Option<String>,
}

impl Gateway {
    pub fn new(definitions: Vec<Loaded>, options: Options) -> Self {
        Self { catalog: Arc::new(Catalog::new(definitions)), options }
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.clone()
    }

    pub fn parse_input(&self, text: &str) -> Result<Value, CallError> {
        request::parse_input(text, self.options.limits.input)
    }

    pub async fn dry_run(&self, name: &str, input: &Value) -> Result<DryRun, CallError> {
        let catalog = self.catalog();
        let (_, tool) = catalog.find(name)?;
        let prepared = request::build(tool, input)?;
        Ok(DryRun { request: prepared.assemble(&credential::resolve_masked(tool).await)?, notice: prepared.notice() })
    }

    /// Dropping the future stops the upstream request.
    pub async fn call(&self, name: &str, input: Result<Value, CallError>) -> Outcome {
        let started = Instant::now();
        let catalog = self.catalog();
        let (service, tool) = catalog.find(name)?;
        let timeout = self.options.limits.timeout;
        let call = AssertUnwindSafe(self.run(service, tool, input)).catch_unwind();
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
        tracing::debug!(tool = name, error, ms = started.elapsed().as_millis(), "call");
        outcome
    }

    async fn run(&self, service: &Service, tool: &Tool, input: Result<Value, CallError>) -> Outcome {
        let prepared = request::build(tool, &input?)?;
        let (late, masker) = credential::resolve(tool).await?;
        let request = prepared.assemble(&late)?;
        let exchange = exchange::Exchange { gateway: self, service, tool, masker };
        let mut outcome = response::interpret(&exchange.fetch(request).await?, &exchange.masker);
        outcome::reply_of(&mut outcome).notices.splice(..0, prepared.notice());
        outcome
    }
}
