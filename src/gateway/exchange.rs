//! The requests of one call.

use super::{Gateway, Service, redirect};
use crate::credential::Masker;
use crate::outcome::CallError;
use crate::plan::Tool;
use crate::request::Request;
use crate::response::Response;

pub struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub service: &'a Service,
    pub tool: &'a Tool,
    pub masker: Masker,
}

impl Exchange<'_> {
    /// The answer to a request, after any redirects that the grant follows.
    pub async fn fetch(&self, request: Request) -> Result<Response, CallError> {
        if self.tool.controls.follow_redirects && self.tool.is_read_only() {
            return Box::pin(redirect::follow(self, request)).await;
        }
        self.send(request).await
    }

    pub async fn send(&self, request: Request) -> Result<Response, CallError> {
        self.service.clients.send(request, &self.gateway.options, &self.masker).await
    }
}
