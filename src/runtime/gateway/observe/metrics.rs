//! What `/metrics` shows. No label holds text that a caller chose.

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct CallLabels {
    pub tool: String,
    pub outcome: &'static str,
}

pub struct Metrics {
    pub calls: Family<CallLabels, Counter>,
    pub call_seconds: Family<[(&'static str, String); 1], Histogram>,
    pub in_flight: Gauge,
    /// By status. Zero stands for a request that got no answer.
    pub requests: Family<[(&'static str, u16); 1], Counter>,
    pub reloads: Family<[(&'static str, &'static str); 1], Counter>,
    pub unauthorized: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            calls: Family::default(),
            call_seconds: Family::new_with_constructor(|| {
                Histogram::new([
                    0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0,
                ])
            }),
            in_flight: Gauge::default(),
            requests: Family::default(),
            reloads: Family::default(),
            unauthorized: Counter::default(),
        }
    }
}

impl Metrics {
    pub fn count_call(&self, tool: &str, outcome: &'static str, elapsed: std::time::Duration) {
        let labels = CallLabels {
            tool: tool.into(),
            outcome,
        };
        self.calls.get_or_create(&labels).inc();
        self.call_seconds
            .get_or_create(&[("tool", labels.tool)])
            .observe(elapsed.as_secs_f64());
        self.in_flight.dec();
    }

    /// In the OpenMetrics text format.
    pub fn to_text(&self) -> String {
        let mut registry = Registry::with_prefix("tenon");
        registry.register("calls", "Tool calls that have ended", self.calls.clone());
        registry.register(
            "call_duration_seconds",
            "How long tool calls took",
            self.call_seconds.clone(),
        );
        registry.register(
            "calls_in_flight",
            "Tool calls that have not ended",
            self.in_flight.clone(),
        );
        registry.register(
            "upstream_requests",
            "Requests to upstreams; status 0 got no answer",
            self.requests.clone(),
        );
        registry.register(
            "reloads",
            "Attempts to reload the definitions",
            self.reloads.clone(),
        );
        registry.register(
            "unauthorized_requests",
            "HTTP requests without a valid token",
            self.unauthorized.clone(),
        );
        let mut text = String::new();
        // Writing to memory cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}
