//! The settings that bound a tool, besides the places of its request.

use crate::plan::{
    Budget, Controls, DEFAULT_RETRIES, Plan, RateLimit, Shaping, Tls, Tool, ToolDraft,
};

/// Match it without `_`, so that a new guard does not compile until `explain` and `diff` know it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Effect,
    Scope,
    Confirm,
    MutuallyExclusive,
    RejectEmptyArgument,
    FollowRedirects,
    Paginate,
    Cache,
    Graphql,
    FailWhen,
    JsonPath,
    Returns,
    Omit,
    IncludeMetadata,
    RejectEmpty,
    RawResponse,
    MaxResult,
    Retries,
    RateLimit,
    RateLimitStore,
    Tls,
}

/// The guards that are set for a tool. No pattern here has `..`, so that a new field cannot be forgotten.
pub fn guards_of(plan: &Plan, tool: &Tool) -> Vec<Guard> {
    // `diff` compares the name, the tools and the extras by themselves. What the sources said is in the plan.
    let Plan {
        name: _,
        tools: _,
        nevers: _,
        removals: _,
        grants: _,
        extras: _,
        files: _,
        tls,
        budget,
        retries: shared_retries,
    } = plan;
    let Budget { store, limits: _ } = budget;
    let ToolDraft {
        controls,
        // These make up the request, which is shown and compared place by place.
        name: _,
        description: _,
        target: _,
        method: _,
        base_url: _,
        path: _,
        bindings: _,
        free_inputs: _,
        lookup_drafts: _,
        body: _,
        declared: _,
        // These have no say in what can be sent.
        has_own_auth: _,
        unrestricted: _,
        undeclared: _,
        projects: _,
    } = &**tool;
    let whole_definition = [
        (
            Guard::Retries,
            controls.retries.is_some() || shared_retries.is_some(),
        ),
        (
            Guard::RateLimit,
            budget.limits_on(tool.name()).next().is_some(),
        ),
        (Guard::RateLimitStore, store.is_some()),
        (Guard::Tls, *tls != Tls::default()),
    ];
    let mut guards = guards_in(controls);
    guards.extend(those_set(whole_definition));
    guards
}

fn guards_in(controls: &Controls) -> Vec<Guard> {
    let Controls {
        // These are shown and compared one by one.
        conditions: _,
        effect,
        exclusive,
        not_empty,
        follow_redirects,
        scopes,
        confirm,
        paginate,
        mutations: _,
        cache,
        // The definition can set it too.
        retries: _,
        shaping,
    } = controls;
    let Shaping {
        raw,
        graphql,
        fail_when,
        json_path,
        returns,
        omit,
        reject_empty,
        metadata,
        max_result,
    } = shaping;
    those_set([
        (Guard::Effect, effect.is_some()),
        (Guard::Scope, !scopes.is_empty()),
        (Guard::Confirm, confirm.is_some()),
        (Guard::MutuallyExclusive, !exclusive.is_empty()),
        (Guard::RejectEmptyArgument, !not_empty.is_empty()),
        (Guard::FollowRedirects, *follow_redirects),
        (Guard::Paginate, paginate.is_some()),
        (Guard::Cache, cache.is_some()),
        (Guard::Graphql, graphql.is_some()),
        (Guard::FailWhen, fail_when.is_some()),
        (Guard::JsonPath, json_path.is_some()),
        (Guard::Returns, returns.is_some()),
        (Guard::Omit, omit.is_some()),
        (Guard::IncludeMetadata, metadata.is_some()),
        (Guard::RejectEmpty, *reject_empty),
        (Guard::RawResponse, *raw),
        (Guard::MaxResult, max_result.is_some()),
    ])
}

fn those_set(guards: impl IntoIterator<Item = (Guard, bool)>) -> Vec<Guard> {
    guards
        .into_iter()
        .filter_map(|(guard, is_set)| is_set.then_some(guard))
        .collect()
}

impl Guard {
    pub fn name(self) -> &'static str {
        match self {
            Self::Effect => "effect",
            Self::Scope => "scope",
            Self::Confirm => "confirm",
            Self::MutuallyExclusive => "mutually-exclusive",
            Self::RejectEmptyArgument => "reject-empty-argument",
            Self::FollowRedirects => "follow-redirects",
            Self::Paginate => "paginate",
            Self::Cache => "cache",
            Self::Graphql => "graphql",
            Self::FailWhen => "fail-when",
            Self::JsonPath => "json-path",
            Self::Returns => "returns",
            Self::Omit => "omit",
            Self::IncludeMetadata => "include-metadata",
            Self::RejectEmpty => "reject-empty",
            Self::RawResponse => "raw-response",
            Self::MaxResult => "max-result",
            Self::Retries => "retries",
            Self::RateLimit => "rate-limit",
            Self::RateLimitStore => "rate-limit-store",
            Self::Tls => "tls",
        }
    }

    /// Whether it is the same for all the tools of a definition.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::RateLimitStore | Self::Tls)
    }
}

pub fn retries(plan: &Plan, tool: &Tool) -> usize {
    tool.controls
        .retries
        .or(plan.retries)
        .unwrap_or(DEFAULT_RETRIES)
}

pub fn tls_sources(tls: &Tls) -> [(&'static str, Option<&crate::plan::Sources>); 3] {
    let Tls {
        authority,
        identity,
    } = tls;
    [
        ("authority", authority.as_ref()),
        (
            "client certificate",
            identity.as_ref().map(|(certificate, _)| certificate),
        ),
        ("client key", identity.as_ref().map(|(_, key)| key)),
    ]
}

/// Whether the limit counts in the bucket that it gets when it names none.
pub fn has_default_bucket(plan: &Plan, limit: &RateLimit) -> bool {
    match &limit.tool {
        Some(tool) => limit.bucket == format!("{}/{tool}", plan.name),
        None => limit.bucket == plan.name,
    }
}
