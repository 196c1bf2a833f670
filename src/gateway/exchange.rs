//! The requests of one call.

use http::StatusCode;
use url::Url;

use super::{Gateway, client, redirect};
use crate::credential::Resolver;
use crate::outcome::{CallError, ErrorKind};
use crate::request::{LateValues, Prepared, Request};
use crate::response::Response;

pub struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub prepared: &'a Prepared<'a>,
    pub resolver: Resolver<'a>,
    pub late: LateValues<'a>,
}

impl Exchange<'_> {
    /// The answer to the call's request. A rejected OAuth token is replaced once.
    pub async fn fetch(&mut self) -> Result<Response, CallError> {
        let response = self.follow(self.prepared.assemble(&self.late)?).await?;
        if response.status == StatusCode::UNAUTHORIZED && Box::pin(self.resolver.renew(&mut self.late)).await? {
            return Box::pin(self.follow(self.prepared.assemble(&self.late)?)).await;
        }
        Ok(response)
    }

    /// The answer to a request, after any redirects that the grant follows.
    async fn follow(&self, request: Request) -> Result<Response, CallError> {
        let tool = self.prepared.tool;
        if tool.controls.follow_redirects && tool.is_read_only() {
            return Box::pin(redirect::follow(self, request)).await;
        }
        self.send(request, true).await
    }

    pub async fn send(&self, request: Request, is_home: bool) -> Result<Response, CallError> {
        let url = Url::parse(&request.url).ok().filter(|url| url.as_str() == request.url);
        let url = url.ok_or_else(|| {
            CallError::new(ErrorKind::Input, "The request's URL would change on its way out. Nothing was sent.")
        })?;
        let client = self.resolver.clients.for_url(&url, is_home).await?;
        client::send(client, request, url, self.gateway.options.limits.response, &self.resolver.masker).await
    }
}
