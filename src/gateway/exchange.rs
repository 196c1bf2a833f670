//! The requests of one call.

use http::StatusCode;
use url::Url;

use super::{Gateway, client, redirect};
use crate::credential::Resolver;
use crate::outcome::{CallError, ErrorKind, Outcome};
use crate::request::{LateValues, PageQuery, Prepared, Request};
use crate::response::{self, Response};

pub struct Exchange<'a> {
    pub gateway: &'a Gateway,
    pub prepared: &'a Prepared<'a>,
    pub resolver: Resolver<'a>,
    pub late: LateValues<'a>,
}

impl Exchange<'_> {
    pub fn request(&self) -> Result<Request, CallError> {
        Ok(self.prepared.assemble(&self.late)?)
    }

    /// The call of a tool that does not follow pages.
    pub async fn fetch_one(&mut self, input: &serde_json::Value) -> Outcome {
        let response = self.fetch(None).await?;
        let (tool, masker) = (self.prepared.tool, &self.resolver.masker);
        response::judge(&tool.controls.shaping, input, &response, masker)?;
        let mut reply = response::shape(&tool.controls.shaping, &response, masker)?;
        let more = response::pages::notice(tool, || self.request().ok(), &response);
        reply.notices.extend(more.map(|notice| masker.text(&notice).into_owned()));
        Ok(reply)
    }

    /// The answer to the call's request, or to that for a later page. A rejected OAuth token is replaced once.
    pub async fn fetch(&mut self, page: Option<&PageQuery>) -> Result<Response, CallError> {
        let request = |this: &Self| this.request().map(|request| page.into_iter().fold(request, Request::for_page));
        let response = self.follow(request(self)?).await?;
        if response.status == StatusCode::UNAUTHORIZED && Box::pin(self.resolver.renew(&mut self.late)).await? {
            return Box::pin(self.follow(request(self)?)).await;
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
