//! What all the calls of one process share.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

use super::admission::{budget, memory, slots};
use super::cache;
use super::catalog::Catalog;
use super::observe::audit::{Audit, AuditLine};
use super::observe::metrics;
use crate::base::limits::Limits;
use crate::call::caller::Caller;
use crate::call::outcome::CallError;
use crate::call::request;
use crate::formats::load::Loaded;
use crate::plan::Sources;
use crate::runtime::approvals::{Approval, Decision};
use crate::runtime::credential::Tokens;
use crate::runtime::mcp;
use crate::runtime::state::{State, StateError, StateLocation, States};
use crate::runtime::traces::Traces;

#[derive(Default)]
pub struct GatewayOptions {
    pub limits: Limits,
    pub audit: Option<Audit>,
    pub state: StateLocation,
    pub traces: Option<Traces>,
    pub propagates_trace: bool,
    /// What the caller on stdio or the command line holds. `None` is every scope.
    pub local_scopes: Option<Vec<String>>,
    /// For the demo, whose upstream no proxy could reach.
    pub ignore_proxies: bool,
}

/// All but the catalog outlives a reload, so an edit resets no budget and loses no token.
pub struct Gateway {
    catalog: ArcSwap<Catalog>,
    pub(super) tokens: Tokens,
    pub(super) windows: budget::Windows,
    pub(super) mcp_sessions: mcp::SessionPool,
    pub(super) cache: cache::Cache,
    pub(super) slots: slots::Slots,
    pub memory: Arc<memory::Memory>,
    pub(super) states: States,
    /// When each caller's memory was last renewed.
    pub(super) renewals: Mutex<HashMap<[u8; 32], Instant>>,
    /// Work that no call waits for, but the end of the process does.
    pub(super) background: TaskTracker,
    /// Where approvals can be decided over HTTP, if anywhere.
    pub inbox_url: OnceLock<String>,
    pub metrics: metrics::Metrics,
    pub options: GatewayOptions,
}

impl Gateway {
    pub fn new(definitions: Vec<Loaded>, options: GatewayOptions) -> Self {
        Self {
            catalog: ArcSwap::from_pointee(Catalog::new(definitions, options.ignore_proxies)),
            tokens: Tokens::default(),
            windows: budget::Windows::default(),
            mcp_sessions: mcp::SessionPool::default(),
            cache: cache::Cache::new(options.limits.cache),
            slots: slots::Slots::new(options.limits.calls),
            memory: memory::Memory::new(&options.limits),
            states: States::new(options.state.clone()),
            renewals: Mutex::default(),
            background: TaskTracker::new(),
            inbox_url: OnceLock::new(),
            metrics: metrics::Metrics::default(),
            options,
        }
    }

    pub fn local_caller(&self) -> Caller {
        Caller::local_with(self.options.local_scopes.clone())
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.load_full()
    }

    /// Calls in flight finish with the definitions that they started with.
    pub fn replace(&self, definitions: Vec<Loaded>) {
        let catalog = Arc::new(Catalog::new(definitions, self.options.ignore_proxies));
        self.catalog.store(catalog.clone());
        self.mcp_sessions.keep_children(|server| {
            let mut targets = catalog
                .tools()
                .filter_map(|tool| tool.request.operation.mcp());
            targets.any(|target| target.server == *server)
        });
    }

    /// Lets the MCP servers that it has started end in order, and sends the last spans.
    pub async fn close(&self) {
        self.mcp_sessions.close().await;
        self.background.close();
        self.background.wait().await;
        self.states.close().await;
        if let Some(traces) = &self.options.traces {
            traces.close().await;
        }
    }

    pub async fn state(&self) -> Result<State, StateError> {
        self.states.open(self.named_store().as_ref()).await
    }

    /// So that the operator learns of a fault before a caller does. The other tools work without the state.
    pub async fn check_state(&self) {
        if self
            .catalog()
            .services
            .iter()
            .any(|service| service.plan.needs_state())
            && let Err(error) = async { self.state().await?.check().await }.await
        {
            tracing::error!("{error}; calls that need it are refused");
        }
    }

    pub fn log_decision(&self, approval: &Approval, decision: &Decision) {
        let catalog = self.catalog();
        let mut services = catalog.services.iter();
        let service = services.find(|service| service.identity() == approval.file);
        if let Some(audit) = &self.options.audit {
            audit.write_or_warn(&AuditLine {
                definition: service.map(|service| service.hash.as_str()),
                decider: Some(&decision.decider),
                ..AuditLine::new(
                    &approval.id,
                    "decision",
                    decision.verdict.word(),
                    &approval.caller,
                    &approval.tool,
                )
            });
        }
    }

    /// The first `store redis` of any definition.
    pub(super) fn named_store(&self) -> Option<Sources> {
        self.catalog()
            .services
            .iter()
            .find_map(|service| service.plan.budget.store.clone())
    }

    pub fn parse_input(&self, text: &str) -> Result<Value, CallError> {
        request::parse_input(text, self.options.limits.input)
    }
}
