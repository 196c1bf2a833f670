//! The first step of a call's sequence, with the rest shown as pending.

use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value;

use super::request::{
    Charge, CheckedInput, Facts, Prepared, Purpose, Refusal, Request, SourceValues, charge_of,
    fill, is_asked,
};
use super::sequence::{Invocation, check};
use crate::base::diagnostic::{listed, quoted};
use crate::base::reason::Reason;
use crate::plan::{Condition, Confirm, McpTool, Moment, Quota, Tool};

/// As much of the request as an input makes, and what a call would be refused for.
pub struct DryRun<'c> {
    tool: &'c Tool,
    pub prepared: Prepared<'c>,
    pub values: SourceValues<'c>,
    pub request: Request,
    pub refusal: Refusal,
    /// The requests that a call would make first, by the names of their look-ups.
    pub lookups: Vec<(&'c str, Request)>,
    /// The conditions that read what is not known.
    pub waiting: Vec<&'c Arc<Condition>>,
    pub ignored_notice: Option<String>,
    pub questions: Vec<LikelyQuestion<'c>>,
    /// Those that are known before any look-up.
    pub charges: Vec<Charge<'c>>,
}

pub struct LikelyQuestion<'c> {
    pub confirm: &'c Confirm,
    /// Otherwise its `unless` reads what is not known.
    pub is_certain: bool,
}

impl LikelyQuestion<'_> {
    fn notice(&self) -> String {
        let Confirm { message, by, .. } = self.confirm;
        let person = by.as_ref().map_or("A person".into(), |scope| {
            format!("A person with the scope {}", quoted(scope))
        });
        if self.is_certain {
            format!("{person} would be asked: {message}")
        } else {
            format!(
                "{person} may be asked, depending on a look-up or the caller's memory: {message}"
            )
        }
    }
}

impl<'c> DryRun<'c> {
    /// A look-up is shown if `lookup_values` has its sources.
    pub fn new(
        call: Invocation<'c>,
        values: SourceValues<'c>,
        lookup_values: &[SourceValues<'_>],
    ) -> Self {
        let before_sources = Facts {
            memory: call.memory,
            ..Facts::new(Purpose::DryRun, call.caller, call.now)
        };
        let facts = Facts {
            sources: &values.pins,
            ..before_sources
        };
        let mut refusal = Refusal::default();
        let (inputs, prepared, waiting) = check(call, &facts, &mut refusal);
        let (questions, charges) = if refusal.is_empty() {
            (
                questions(call, &inputs, facts),
                charges(call, &inputs, facts, &mut refusal),
            )
        } else {
            Default::default()
        };
        let mut later = Refusal::default();
        let request = prepared.assemble_anyway(&values, &mut later);

        let mut lookups = Vec::new();
        for (lookup, values) in call.tool.lookups.iter().zip(lookup_values) {
            let facts = Facts {
                sources: &values.pins,
                ..before_sources
            };
            let unheard = &mut Refusal::default();
            let request = fill(&lookup.request, &inputs, &facts, unheard);
            lookups.push((
                &*lookup.name.value,
                request.assemble_anyway(values, unheard),
            ));
        }
        Self {
            tool: call.tool,
            prepared,
            values,
            request,
            // A call with a bad input would not get as far as assembling.
            refusal: if refusal.is_empty() { later } else { refusal },
            lookups,
            waiting,
            ignored_notice: inputs.notice(),
            questions,
            charges,
        }
    }

    /// With no source read, and no claim known.
    pub fn offline(tool: &'c Tool, input: &'c Value, now: SystemTime) -> Self {
        let call = Invocation {
            tool,
            input,
            caller: None,
            memory: None,
            now,
        };
        Self::new(call, SourceValues::unread(&tool.request), &[])
    }

    pub fn into_request(self) -> Result<Request, Refusal> {
        self.refusal.or(self.request)
    }

    /// Whether these values, in place of the masks, can be sent. A call that is refused anyway passes.
    pub fn check_values(&self, values: &SourceValues<'_>) -> Result<(), Refusal> {
        if self.refusal.is_empty() {
            self.prepared.assemble(values)?;
        }
        Ok(())
    }

    pub fn charge_for(&self, quota: &Quota) -> Option<&Charge<'c>> {
        let mut charges = self.charges.iter();
        charges.find(|charge| std::ptr::eq(charge.quota, quota))
    }

    /// What comes before the request, and what cannot be checked or filled without sending.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        for (name, request) in &self.lookups {
            let target = match &request.mcp_tool {
                Some(tool) => format!("{} {tool}", McpTool::METHOD),
                None => format!("{} {}", request.method(), request.url()),
            };
            let body = request.body().map(String::from_utf8_lossy);
            let body = body.map_or(String::new(), |body| format!(" {body}"));
            notices.push(format!(
                "A call would first look up {}: {target}{body}",
                quoted(name)
            ));
        }
        for condition in &self.waiting {
            let need = match self.tool.moment_of(condition) {
                Moment::AfterReply => "the reply",
                _ if self.tool.reads_memory(condition) => "the caller's memory",
                Moment::AtOnce | Moment::AfterLookups => "a look-up",
            };
            notices.push(format!(
                "Not checked, since it needs {need}: {}",
                condition.message
            ));
        }
        notices.extend(self.questions.iter().map(LikelyQuestion::notice));
        for quota in &self.tool.controls.quotas {
            let rate = quota.rate();
            notices.push(match self.charge_for(quota) {
                Some(Charge { cost, .. }) => {
                    format!("A call would cost {cost} of the quota of {rate}.")
                }
                None => format!("A call would count against the quota of {rate}."),
            });
        }
        for mark in &self.tool.controls.marks {
            let verb = if mark.when.is_some() { "may" } else { "would" };
            notices.push(format!(
                "A call {verb} set the mark {}.",
                quoted(&mark.name.value)
            ));
        }
        for remember in &self.tool.controls.remembers {
            notices.push(format!(
                "A call would remember values as {}.",
                quoted(&remember.name.value)
            ));
        }
        let shaping = &self.tool.controls.shaping;
        let filters = [
            ("keep", shaping.keep.len()),
            ("redact", shaping.redact.len()),
        ];
        let filters = Vec::from_iter(
            filters
                .iter()
                .filter(|(_, count)| *count > 0)
                .map(|(name, _)| name),
        );
        if !filters.is_empty() {
            notices.push(format!("The reply would go through {}.", listed(filters)));
        }
        if !self.prepared.unfilled.is_empty() {
            notices.push(format!(
                "Not filled in a dry run: {}.",
                listed(&self.prepared.unfilled)
            ));
        }
        notices
    }
}

fn questions<'c>(
    call: Invocation<'c>,
    inputs: &CheckedInput<'_>,
    facts: Facts<'_>,
) -> Vec<LikelyQuestion<'c>> {
    let question = |confirm: &'c Confirm| {
        let is_certain = confirm.unless.iter().all(|it| call.can_run_at_once(it));
        (!is_certain || is_asked(confirm, inputs, facts)).then_some(LikelyQuestion {
            confirm,
            is_certain,
        })
    };
    let confirms = call.tool.controls.confirms.iter();
    confirms.filter_map(question).collect()
}

/// No count is read.
fn charges<'c>(
    call: Invocation<'c>,
    inputs: &CheckedInput<'_>,
    facts: Facts<'_>,
    refusal: &mut Refusal,
) -> Vec<Charge<'c>> {
    let mut charges = Vec::new();
    for quota in &call.tool.controls.quotas {
        if quota.expressions().all(|it| call.can_run_at_once(it))
            && let Some(charge) = charge_of(quota, inputs, facts, refusal)
        {
            if charge.cost > quota.limit {
                let rate = quota.rate();
                let message = format!("The call costs more than the whole quota of {rate}.");
                refusal.deny_by(Reason::Quota, quota.to_string(), message);
            }
            charges.push(charge);
        }
    }
    charges
}
