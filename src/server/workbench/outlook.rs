//! What a call would meet besides the checks of its input: missing values, marks, questions and quotas.

use serde::Serialize;
use serde_json::{Value, json};

use crate::call::caller::Caller;
use crate::call::dry_run::DryRun;
use crate::call::memory::Recollection;
use crate::call::outcome::CallError;
use crate::call::request::Charge;
use crate::plan::{Amount, Quota, Tool};
use crate::runtime::credential;
use crate::runtime::gateway::payment::Payment;
use crate::runtime::gateway::{Gateway, Service};

/// Looking changes nothing in the state.
#[derive(Default, Serialize)]
pub struct Outlook {
    /// Why a call would be refused.
    obstacles: Vec<String>,
    /// `None` if no definition has a memory.
    marks: Option<Vec<String>>,
    questions: Vec<Value>,
    quotas: Vec<Value>,
    #[serde(skip)]
    pub memory: Option<Recollection>,
}

impl Outlook {
    pub async fn of_caller(
        gateway: &Gateway,
        service: &Service,
        tool: &Tool,
        caller: &Caller,
    ) -> Self {
        let mut outlook = Self::default();
        for lookup in &tool.lookups {
            outlook.note(credential::resolve_at_hand(&lookup.request, caller).await);
        }
        let peeked = gateway.peek_memory(service, tool, caller).await;
        (outlook.marks, outlook.memory) = outlook.note(peeked).flatten().unzip();
        outlook
    }

    pub async fn add_call(
        &mut self,
        gateway: &Gateway,
        service: &Service,
        tool: &Tool,
        caller: &Caller,
        dry_run: &DryRun<'_>,
    ) {
        let values = credential::resolve_at_hand(&tool.request, caller).await;
        self.note(values.and_then(|values| Ok(dry_run.check_values(&values)?)));
        for question in &dry_run.questions {
            let confirm = question.confirm;
            self.questions.push(json!({
                "message": confirm.message,
                "by": confirm.by,
                "unless": confirm.unless.as_ref().map(|unless| &unless.expression.value),
                "isCertain": question.is_certain,
            }));
        }
        for quota in &tool.controls.quotas {
            let charge = dry_run.charge_for(quota);
            let mut left = None;
            if let Some(charge) = charge.cloned().or_else(|| plain_charge(quota)) {
                left = self.balance(gateway, service, tool, charge).await;
            }
            self.quotas.push(json!({
                "rate": quota.rate(),
                "cost": charge.map(|charge| charge.cost.to_string()),
                "left": left.map(|left| left.to_string()),
            }));
        }
    }

    async fn balance(
        &mut self,
        gateway: &Gateway,
        service: &Service,
        tool: &Tool,
        charge: Charge<'_>,
    ) -> Option<Amount> {
        let state = self.note(gateway.state().await.map_err(CallError::from))?;
        if state.is_absent() {
            return Some(charge.quota.limit);
        }
        let payment = Payment::new(state, &service.identities, tool, &[charge]);
        self.note(payment.check_room().await);
        self.note(payment.balance().await).flatten()
    }

    fn note<T>(&mut self, result: Result<T, CallError>) -> Option<T> {
        let obstacle = result.as_ref().err().map(ToString::to_string);
        self.obstacles
            .extend(obstacle.filter(|text| !self.obstacles.contains(text)));
        result.ok()
    }
}

/// What a quota without expressions charges for any input, also for one that is not complete yet.
fn plain_charge(quota: &Quota) -> Option<Charge<'_>> {
    quota.expressions().next().is_none().then(|| Charge {
        quota,
        key: Vec::new(),
        cost: Amount::ONE,
    })
}
