//! A call whose question cannot go to its own caller, and so waits in the state for another person.

use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use tokio::time::Instant;

use super::webhook;
use crate::base::characters::visible;
use crate::base::diagnostic::quoted;
use crate::base::limits::MIB;
use crate::base::reason::Reason;
use crate::call::outcome::{CallError, Question};
use crate::plan::Tool;
use crate::review;
use crate::runtime::approvals::{
    Approval, Approvals, Decision, MAX_PENDING, Standing, Verdict, client_of,
};
use crate::runtime::gateway::context::CallContext;
use crate::runtime::gateway::{Service, digest};
use crate::runtime::state::StateError;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const MAX_SHOWN_BYTES: usize = MIB;

pub struct PendingCall<'a> {
    pub context: &'a CallContext,
    pub service: &'a Service,
    pub tool: &'a Tool,
    pub question: &'a Question,
    /// Then it asks for no new approval, which would have the old one's id, and could let a request be sent twice.
    pub has_waited: bool,
}

pub enum Permission {
    Granted,
    /// It stopped being pending while the call waited. The guards must be checked again before it is used.
    Decided,
}

impl PendingCall<'_> {
    /// `headline` is the first sentence of its refusal.
    pub async fn obtain(&self, headline: &str) -> Result<Permission, CallError> {
        let context = self.context;
        let found = context.without_slot(self.look_up()).await;
        let (approvals, standing) = found.map_err(|error| self.unrecorded(headline, &error))?;
        match standing {
            Standing::Asked(approval) => {
                context.note_question(self.question, "pending");
                let refusal = self.pending(headline, &approval);
                let posted = context.without_slot(webhook::notify(context, self.service, &approval)).await;
                Err(match posted {
                    Ok(()) => refusal,
                    Err(cause) => {
                        let fuller = format!("{refusal}\nThe webhook was not told of the approval {}: {cause}.", approval.id);
                        refusal.with_operator_message(fuller)
                    }
                })
            }
            Standing::Pending(approval) => {
                context.continue_as(&approval.id);
                if self.has_waited || !self.wait_for_decision(&approvals, &approval).await {
                    return Err(self.pending(headline, &approval));
                }
                // Its guards are those that it started with, which may no longer allow it.
                if !Arc::ptr_eq(&context.catalog, &context.gateway.catalog()) {
                    return Err(self.refusal(headline, "The definitions were loaded anew while it waited. Repeat the very same call."));
                }
                Ok(Permission::Decided)
            }
            Standing::Decided(approval, decision) => {
                context.continue_as(&approval.id);
                self.log_once(&approval, &decision);
                match decision.verdict {
                    Verdict::Approve => Ok(Permission::Granted),
                    Verdict::Deny => Err(self.denied(&decision)),
                }
            }
            Standing::Absent => Err(self.refusal(headline,
                "The approval that it waited for has expired, was used by another call, or was for a request that has changed since. Check that the call is still needed before you repeat it."
            )),
            Standing::NoRoom => Err(self.refusal(headline, &format!(
                "It is not waiting for approval, since too many calls are: a caller may have {MAX_PENDING}. Try again once a person has decided some."
            ))),
        }
    }

    /// Its caller has accepted it. An approval of the same request would let it be sent a second time.
    pub async fn withdraw(&self) {
        let withdrawal = async {
            let approvals = Approvals(self.context.gateway.state().await?);
            approvals.withdraw(self.draft()).await
        };
        match self.context.without_slot(withdrawal).await {
            Ok(Standing::Decided(approval, decision)) => self.log_once(&approval, &decision),
            Ok(_) => {}
            // A caller's own acceptance needs no state.
            Err(error) => tracing::debug!(%error, "cannot look for an approval to withdraw"),
        }
    }

    fn log_once(&self, approval: &Approval, decision: &Decision) {
        if !decision.is_logged {
            self.context.gateway.log_decision(approval, decision);
        }
    }

    async fn look_up(&self) -> Result<(Approvals, Standing), StateError> {
        let approvals = Approvals(self.context.gateway.state().await?);
        let lifetime = self.service.plan.approvals.lifetime();
        let request = (!self.has_waited).then(|| cut(&self.question.request));
        let standing = approvals
            .use_or_ask(self.draft(), request, lifetime)
            .await?;
        Ok((approvals, standing))
    }

    fn draft(&self) -> Approval {
        let Self {
            service,
            tool,
            question,
            ..
        } = self;
        let caller = &self.context.call.caller;
        // The request does not show which program an MCP server is.
        let (_, target) = review::route(tool);
        let by = question.by.join(" ");
        let parts = [
            &question.fingerprint[..],
            &question.hidden_values,
            service.identity().as_bytes(),
            target.as_bytes(),
            by.as_bytes(),
        ];
        Approval {
            id: question.call_id.clone(),
            fingerprint: HEXLOWER.encode(&digest::of_parts(parts)),
            server: service.plan.name.clone(),
            file: service.identity().into(),
            tool: tool.name().into(),
            caller: caller.name().into(),
            client: client_of(&caller.identity),
            by: question.by.clone(),
            message: question.message.clone(),
            expires: 0,
            decision: None,
        }
    }

    /// For up to half of the timeout, so that there is time left to send the request.
    async fn wait_for_decision(&self, approvals: &Approvals, approval: &Approval) -> bool {
        let CallContext { gateway, call, .. } = self.context;
        let until = self.context.deadline() - gateway.options.limits.timeout / 2;
        let place = gateway.slots.join_queue(call.caller.name(), Duration::ZERO);
        if place.is_err() || call.input.reservation.check_room_to_wait().is_err() {
            return false;
        }
        let wait = async {
            while Instant::now() + POLL_INTERVAL <= until {
                tokio::time::sleep(POLL_INTERVAL).await;
                if approvals
                    .is_pending(approval)
                    .await
                    .is_ok_and(|is_pending| !is_pending)
                {
                    return true;
                }
            }
            false
        };
        self.context.without_slot(wait).await
    }

    /// It names no way to approve, which a model might take.
    fn pending(&self, headline: &str, approval: &Approval) -> CallError {
        self.refusal(headline, &format!(
            "It is waiting for approval, with the id {}. Tell the user so, and repeat the very same call once a person has approved it.",
            approval.id
        ))
    }

    fn unrecorded(&self, headline: &str, error: &StateError) -> CallError {
        let refusal = self.refusal(
            headline,
            "It cannot wait for approval, since the state is not available.",
        );
        let fuller = format!("{refusal}\nAn approval was not recorded: {error}.");
        refusal.with_operator_message(fuller)
    }

    fn denied(&self, decision: &Decision) -> CallError {
        let mut message = "A person has denied this call. Do not repeat it.".to_owned();
        if let Some(reason) = &decision.reason {
            message += &format!("\nTheir reason: {}", visible(reason));
        }
        CallError::denied(Reason::Confirm, message)
            .under_guard(Reason::Confirm, self.question.message.clone())
    }

    fn refusal(&self, headline: &str, advice: &str) -> CallError {
        self.context.note_unconfirmed();
        let asked = &self.question.message;
        let message = format!("{headline}\nThe question is: {asked}\n{advice}");
        CallError::denied(Reason::Confirm, message).under_guard(Reason::Confirm, asked.clone())
    }
}

pub fn needs_another_person(tool: &Tool) -> String {
    format!(
        "{} needs a person's confirmation, which must come from someone other than its caller.",
        quoted(tool.name())
    )
}

fn cut(request: &str) -> String {
    let kept = &request[..request.floor_char_boundary(MAX_SHOWN_BYTES)];
    match request.len() - kept.len() {
        0 => request.into(),
        rest => format!(
            "{kept}\n[The request is cut here. It has {rest} more bytes, which are not shown and will be sent.]"
        ),
    }
}
