//! What one call spends of its quotas, and gets back if its request surely was not carried out.

use data_encoding::HEXLOWER;
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::call::ledger::{Demand, Ledger, Shortfall};
use crate::call::outcome::CallError;
use crate::call::request::Charge;
use crate::plan::{Amount, Tool};
use crate::runtime::gateway::digest;
use crate::runtime::state::{Access, DamagedRecord, Records, State};

pub struct Payment<'c> {
    state: State,
    tool: &'c Tool,
    charges: Vec<Charge<'c>>,
    keys: Vec<String>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    spent_at: Option<u64>,
    is_on_its_way: bool,
    has_answer: bool,
    is_final: bool,
}

pub enum AttemptEnd {
    NotProcessed,
    /// With a status of 4xx.
    Rejected,
    MaybeCarriedOut,
}

/// `file` is the identity of the tool's definition. The key of `per` may be personal, so it is stored as a digest.
pub fn key_of(charge: &Charge<'_>, file: &str, tool: &Tool) -> String {
    let owner = match charge.quota.bucket {
        Some(_) => ["", ""],
        None => [file, tool.name()],
    };
    let identity = charge.quota.identity();
    let parts = owner
        .into_iter()
        .chain(identity.iter().chain(&charge.key).map(String::as_str));
    format!("quota:{}", HEXLOWER.encode(&digest::of_parts(parts)[..20]))
}

impl<'c> Payment<'c> {
    /// A call counts under each path of its file, so that no symbolic link gives it a new quota.
    pub fn new(state: State, files: &[String], tool: &'c Tool, charges: &[Charge<'c>]) -> Self {
        let mut by_key = IndexMap::new();
        for charge in charges {
            by_key.extend(
                files
                    .iter()
                    .map(|file| (key_of(charge, file, tool), charge.clone())),
            );
        }
        let (keys, charges) = by_key.into_iter().unzip();
        Self {
            keys,
            state,
            tool,
            charges,
            progress: Mutex::default(),
        }
    }

    /// Spends nothing.
    pub async fn check_room(&self) -> Result<(), CallError> {
        self.book(Access::Read).await.map(drop)
    }

    /// What is left of the quota that has the least.
    pub async fn balance(&self) -> Result<Option<Amount>, CallError> {
        let demands = self.demands();
        let step = move |records: &mut Records| {
            let mut balances = Vec::new();
            for (position, demand) in demands.iter().enumerate() {
                balances.push(records.get::<Ledger>(position)?.left(*demand, records.now));
            }
            Ok(balances.into_iter().min())
        };
        let balance = self
            .state
            .run(Access::Read, self.keys.clone(), step)
            .await?;
        Ok(balance.map(Amount))
    }

    pub fn is_due(&self) -> bool {
        self.progress.lock().spent_at.is_none()
    }

    pub async fn make(&self) -> Result<(), CallError> {
        let time = self.book(Access::Write).await?;
        self.progress.lock().spent_at = Some(time);
        Ok(())
    }

    pub fn note_leaving(&self) {
        self.progress.lock().is_on_its_way = true;
    }

    pub fn note_end(&self, end: AttemptEnd) {
        let mut progress = self.progress.lock();
        progress.is_on_its_way = false;
        match end {
            AttemptEnd::NotProcessed => {}
            AttemptEnd::Rejected if !progress.has_answer => progress.has_answer = true,
            AttemptEnd::Rejected | AttemptEnd::MaybeCarriedOut => progress.is_final = true,
        }
    }

    /// If it fails, the amount stays spent, which errs on the safe side.
    pub fn take_refund(&self) -> Option<impl Future<Output = ()> + use<>> {
        let mut progress = self.progress.lock();
        let is_refundable = !progress.is_on_its_way && !progress.is_final;
        let spent_at = progress.spent_at.take().filter(|_| is_refundable)?;
        let (state, keys, demands) = (self.state.clone(), self.keys.clone(), self.demands());
        Some(async move {
            let step = move |records: &mut Records| {
                for (position, demand) in demands.iter().enumerate() {
                    let mut ledger: Ledger = records.get(position)?;
                    ledger.refund(*demand, spent_at);
                    records.set(position, &ledger, ledger.expires())?;
                }
                Ok(())
            };
            if let Err(error) = state.run(Access::Write, keys, step).await {
                tracing::warn!(%error, "a quota stays spent");
            }
        })
    }

    fn demands(&self) -> Vec<Demand> {
        self.charges.iter().map(Demand::of).collect()
    }

    /// Returns the state's time.
    async fn book(&self, access: Access) -> Result<u64, CallError> {
        let demands = self.demands();
        let step = move |records: &mut Records| spend_all(records, &demands, access);
        let booked = self.state.run(access, self.keys.clone(), step).await?;
        booked
            .map_err(|(position, shortfall)| shortfall.refusal(&self.charges[position], self.tool))
    }
}

/// A refusal is of the quota that is the last to have room again.
fn spend_all(
    records: &mut Records,
    demands: &[Demand],
    access: Access,
) -> Result<Result<u64, (usize, Shortfall)>, DamagedRecord> {
    let mut ledgers = Vec::new();
    let mut shortfalls = Vec::new();
    for (position, demand) in demands.iter().enumerate() {
        let mut ledger: Ledger = records.get(position)?;
        if let Err(shortfall) = ledger.spend(*demand, records.now) {
            shortfalls.push((position, shortfall));
        }
        ledgers.push(ledger);
    }
    if let Some(longest) = shortfalls
        .into_iter()
        .max_by_key(|(_, shortfall)| shortfall.wait())
    {
        return Ok(Err(longest));
    }
    if access != Access::Read {
        for (position, ledger) in ledgers.iter().enumerate() {
            records.set(position, ledger, ledger.expires())?;
        }
    }
    Ok(Ok(records.now))
}

/// For a call that is cancelled or runs out of time.
impl Drop for Payment<'_> {
    fn drop(&mut self) {
        if let (Some(refund), Ok(runtime)) =
            (self.take_refund(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(refund);
        }
    }
}
