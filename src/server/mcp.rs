//! The MCP methods, for every transport and protocol revision.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse, Implementation,
    InitializeResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::envelope::Arguments;
use super::{listing, result};
use crate::caller::Caller;
use crate::gateway::Gateway;
use crate::outcome::ErrorKind;

#[derive(Clone)]
pub struct Handler {
    pub gateway: Arc<Gateway>,
}

/// What the transport attached to a request. Over HTTP it comes inside the request's parts.
fn take<T: Clone + Send + Sync + 'static>(context: &mut RequestContext<RoleServer>) -> Option<T> {
    match context.extensions.get_mut::<http::request::Parts>() {
        Some(parts) => parts.extensions.remove(),
        None => context.extensions.remove(),
    }
}

/// Over HTTP, a request that somehow came without its caller holds no scope.
fn caller_of(context: &mut RequestContext<RoleServer>) -> Caller {
    match context.extensions.get_mut::<http::request::Parts>() {
        Some(parts) => super::http::caller_of(parts),
        None => Caller::local(),
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> InitializeResult {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_resources().enable_prompts().build();
        InitializeResult::new(capabilities)
            .with_server_info(Implementation::new(self.gateway.catalog().name(), env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        mut context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(listing::list_tools(&self.gateway.catalog(), &caller_of(&mut context))))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Err(ErrorData::resource_not_found("There is no such resource.", Some(json!({ "uri": params.uri }))))
    }

    async fn get_prompt(
        &self,
        _: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        Err(ErrorData::invalid_params("There is no such prompt.", None))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let input = match take::<Arguments>(&mut context) {
            Some(Arguments(input)) => input,
            None => self.gateway.parse_input(&Value::from(params.arguments).to_string()),
        };
        let caller = caller_of(&mut context);
        // The SDK only trips the token. Dropping the call is what stops the upstream request.
        match context.ct.run_until_cancelled(self.gateway.call(&params.name, input, &caller)).await {
            None => Err(ErrorData::internal_error("The call was cancelled.", None)),
            Some(Err(error)) if error.kind() == ErrorKind::NoSuchTool => {
                Err(ErrorData::invalid_params(error.to_string(), None))
            }
            Some(outcome) => Ok(result::tool_result(outcome).into()),
        }
    }
}
