//! OpenTelemetry spans, sent to a collector by OTLP over HTTP.

mod collector;
mod exporter;
mod settings;
mod spans;

pub use exporter::Traces;
pub use spans::{CallSpans, RequestSpan};
