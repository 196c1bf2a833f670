//! A signed request leaves the places of its signature to the signer.

use crate::base::diagnostic::Report;
use crate::base::feature::AWS;
use crate::plan::{AwsSigV4, Tool};

pub fn check(tool: &Tool, report: &Report) {
    let Some(auth) = tool
        .request
        .bindings
        .iter()
        .find(|one| one.aws_sigv4().is_some())
    else {
        return;
    };
    if !AWS.is_built {
        report.error(auth.span, format!("signing {}", AWS.problem()), AWS.help());
    }
    if tool.request.operation.mcp().is_some() {
        report.error(
            auth.span,
            "requests to an MCP server cannot be signed",
            "use another scheme of `auth`",
        );
    }
    for binding in &tool.request.bindings {
        if AwsSigV4::reserves(binding.place, binding.name()) {
            report.clash(
                auth.span,
                binding.span,
                format!("{binding} is part of the signature that `auth` makes"),
                "remove it; `auth` alone fills this place",
            );
        }
    }
}
