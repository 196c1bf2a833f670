//! The steps of an approval's life, each of them atomic.
//!
//! A caller has one record with its approvals. A request has its own, since it may be large.
//! One more names the callers who have any.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::Serialize;

use super::approval::{Approval, Decision, Verdict};
use crate::base::characters::visible;
use crate::runtime::state::{Access, DamagedRecord, Records, State, StateError, millis};

pub const MAX_PENDING: usize = 20;
const MAX_CALLERS: usize = 10_000;
const CALLERS_KEY: &str = "approval-callers";

/// Each with the time at which their last approval expires.
type Callers = BTreeMap<String, u64>;

#[derive(Clone)]
pub struct Approvals(pub State);

/// What a call finds.
pub enum Standing {
    /// It has made this one.
    Asked(Approval),
    Pending(Approval),
    /// If it was approved, it is used up now.
    Decided(Approval, Decision),
    /// There is none, and the call has not asked for one.
    Absent,
    NoRoom,
}

pub enum Undecidable {
    /// It never was, has expired, or has been used.
    Absent,
    Already(Verdict),
}

/// What a person sees. Nothing in it can move a terminal's cursor, or reorder its text.
#[derive(Serialize)]
pub struct ShownApproval {
    pub id: String,
    pub server: String,
    pub tool: String,
    pub caller: String,
    /// Several are parted by spaces.
    pub by: Option<String>,
    pub message: String,
    pub request: String,
    pub expires: String,
}

fn caller_key(caller: &str) -> String {
    format!("approvals:{caller}")
}

fn request_key(id: &str) -> String {
    format!("request:{id}")
}

fn live_approvals(records: &Records, position: usize) -> Result<Vec<Approval>, DamagedRecord> {
    let mut all: Vec<Approval> = records.get(position)?;
    all.retain(|one| one.expires > records.now);
    Ok(all)
}

fn store(records: &mut Records, all: &[Approval]) -> Result<(), DamagedRecord> {
    records.set(
        0,
        &all,
        all.iter().map(|one| one.expires).max().unwrap_or_default(),
    )
}

impl Approvals {
    /// Uses the approval for this very request, or else asks for one if it has a `request` to show.
    pub async fn use_or_ask(
        &self,
        draft: Approval,
        request: Option<String>,
        lifetime: Duration,
    ) -> Result<Standing, StateError> {
        let keys = vec![
            caller_key(&draft.caller),
            request_key(&draft.id),
            CALLERS_KEY.into(),
        ];
        let step = move |records: &mut Records| {
            let mut all = live_approvals(records, 0)?;
            if let Some(at) = all
                .iter()
                .position(|one| one.fingerprint == draft.fingerprint)
            {
                return take_up(records, &mut all, at);
            }
            let Some(request) = &request else {
                return Ok(Standing::Absent);
            };
            let approval = Approval {
                expires: records.now + millis(lifetime),
                ..draft.clone()
            };
            ask(records, all, approval, request)
        };
        self.0.run(Access::WriteThrough, keys, step).await
    }

    /// Removes the approval for this very request, unless it is a denial. Returns how it stood.
    pub async fn withdraw(&self, draft: Approval) -> Result<Standing, StateError> {
        if self.0.is_absent() {
            return Ok(Standing::Absent);
        }
        let all = self.of_callers(vec![caller_key(&draft.caller)]).await?;
        let Some(found) = all.iter().find(|one| one.fingerprint == draft.fingerprint) else {
            return Ok(Standing::Absent);
        };
        let keys = vec![caller_key(&found.caller), request_key(&found.id)];
        let id = found.id.clone();
        let step = move |records: &mut Records| {
            let mut all = live_approvals(records, 0)?;
            let Some(at) = all.iter().position(|one| one.id == id) else {
                return Ok(Standing::Absent);
            };
            let standing = take_up(records, &mut all, at)?;
            if let Standing::Pending(_) = standing {
                all.remove(at);
                records.remove(1);
                store(records, &all)?;
            }
            Ok(standing)
        };
        self.0.run(Access::WriteThrough, keys, step).await
    }

    pub async fn is_pending(&self, approval: &Approval) -> Result<bool, StateError> {
        let all = self.of_callers(vec![caller_key(&approval.caller)]).await?;
        Ok(all
            .iter()
            .any(|one| one.id == approval.id && one.decision.is_none()))
    }

    /// Decided ones too, with the first to expire first.
    pub async fn all(&self) -> Result<Vec<Approval>, StateError> {
        /// Valkey's scripts take only so many keys.
        const KEYS_AT_ONCE: usize = 500;
        // Looking must not make a file, which could belong to another user than the server's.
        if self.0.is_absent() {
            return Ok(Vec::new());
        }
        let keys = vec![CALLERS_KEY.into()];
        let callers: Callers = self
            .0
            .run(Access::Read, keys, |records| records.get(0))
            .await?;
        let keys = Vec::from_iter(callers.keys().map(|caller| caller_key(caller)));
        let mut all = Vec::new();
        for some in keys.chunks(KEYS_AT_ONCE) {
            all.extend(self.of_callers(some.to_vec()).await?);
        }
        all.sort_by_key(|one| one.expires);
        Ok(all)
    }

    /// `None` if it is no longer pending.
    pub async fn show(&self, approval: &Approval) -> Result<Option<ShownApproval>, StateError> {
        let keys = vec![request_key(&approval.id)];
        let request: Option<String> = self
            .0
            .run(Access::Read, keys, |records| records.get(0))
            .await?;
        let expires = SystemTime::UNIX_EPOCH + Duration::from_millis(approval.expires);
        Ok(request.map(|request| ShownApproval {
            id: approval.id.clone(),
            server: visible(&approval.server),
            tool: approval.tool.clone(),
            caller: visible(&approval.caller),
            by: (!approval.by.is_empty()).then(|| approval.by.join(" ")),
            message: approval.message.clone(),
            request,
            expires: humantime::format_rfc3339_seconds(expires).to_string(),
        }))
    }

    /// The first decision stands.
    pub async fn decide(
        &self,
        approval: &Approval,
        decision: Decision,
    ) -> Result<Result<(), Undecidable>, StateError> {
        let keys = vec![caller_key(&approval.caller), request_key(&approval.id)];
        let id = approval.id.clone();
        let step = move |records: &mut Records| {
            let mut all = live_approvals(records, 0)?;
            let Some(found) = all.iter_mut().find(|one| one.id == id) else {
                return Ok(Err(Undecidable::Absent));
            };
            if let Some(earlier) = &found.decision {
                return Ok(Err(Undecidable::Already(earlier.verdict)));
            }
            found.decision = Some(decision.clone());
            records.remove(1);
            store(records, &all).map(Ok)
        };
        self.0.run(Access::WriteThrough, keys, step).await
    }

    async fn of_callers(&self, keys: Vec<String>) -> Result<Vec<Approval>, StateError> {
        let count = keys.len();
        let step = move |records: &mut Records| {
            let each: Result<Vec<_>, _> =
                (0..count).map(|at| live_approvals(records, at)).collect();
            Ok(each?.concat())
        };
        self.0.run(Access::Read, keys, step).await
    }
}

fn take_up(
    records: &mut Records,
    all: &mut Vec<Approval>,
    at: usize,
) -> Result<Standing, DamagedRecord> {
    let found = all[at].clone();
    let Some(decision) = found.decision.clone() else {
        return Ok(Standing::Pending(found));
    };
    if decision.verdict == Verdict::Approve {
        all.remove(at);
        store(records, all)?;
    } else if !decision.is_logged {
        all[at].decision = Some(Decision {
            is_logged: true,
            ..decision.clone()
        });
        store(records, all)?;
    }
    Ok(Standing::Decided(found, decision))
}

fn ask(
    records: &mut Records,
    mut all: Vec<Approval>,
    approval: Approval,
    request: &str,
) -> Result<Standing, DamagedRecord> {
    let mut callers: Callers = records.get(2)?;
    callers.retain(|_, expires| *expires > records.now);
    let last_expiry = callers.entry(approval.caller.clone()).or_default();
    *last_expiry = approval.expires.max(*last_expiry);
    if all.iter().filter(|one| one.decision.is_none()).count() >= MAX_PENDING
        || callers.len() > MAX_CALLERS
    {
        return Ok(Standing::NoRoom);
    }
    all.push(approval.clone());
    store(records, &all)?;
    records.set(1, &request, approval.expires)?;
    records.set(
        2,
        &callers,
        callers.values().copied().max().unwrap_or_default(),
    )?;
    Ok(Standing::Asked(approval))
}
