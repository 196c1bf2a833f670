//! Stands in for the exporter in a build without the feature `traces`. Neither type has a value.

use std::time::SystemTime;

use http::{HeaderMap, HeaderValue, StatusCode};

use super::RequestSpan;
use super::settings::{SettingError, Settings};

pub enum Traces {}

pub enum CallSpans {}

impl Traces {
    pub fn from_env() -> Result<Option<Self>, SettingError> {
        match Settings::from_env()? {
            None => Ok(None),
            Some(_) => Err(SettingError {
                variable: "OTEL_EXPORTER_OTLP_*".into(),
                problem: "needs the feature `traces`, which this build of tenon lacks".into(),
            }),
        }
    }

    pub async fn close(&self) {}
}

impl CallSpans {
    pub fn start(traces: &Traces, _: Option<&str>, _: &HeaderMap, _: SystemTime) -> Self {
        match *traces {}
    }

    pub fn start_request(&mut self, _: &Traces, _: &RequestSpan<'_>) {}

    pub fn traceparent(&self) -> Option<HeaderValue> {
        None
    }

    pub fn end_request(&mut self, _: Option<StatusCode>, _: Option<&str>) {}

    pub fn end(self, _: Option<&str>, _: bool) {}
}
