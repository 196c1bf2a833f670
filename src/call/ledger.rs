//! The sliding window of one quota's count.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outcome::CallError;
use super::request::Charge;
use crate::base::reason::Reason;
use crate::plan::{Amount, Tool};

/// What is spent within one such part of the window comes back together, with the last of it.
/// So a count stays small however many calls it has, and errs only by being late.
const SLOTS: u64 = 100;

/// Times are in milliseconds. The state stores this form.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger(Vec<Slot>);

#[derive(Clone, Serialize, Deserialize)]
struct Slot {
    start: u64,
    expires: u64,
    amount: u64,
}

/// A [`Charge`] that borrows nothing.
#[derive(Clone, Copy)]
pub struct Demand {
    limit: u64,
    window: u64,
    cost: u64,
}

pub struct Shortfall {
    left: Amount,
    /// `None` if the cost is more than the whole quota.
    wait: Option<Duration>,
}

impl Demand {
    pub fn of(charge: &Charge<'_>) -> Self {
        Self {
            limit: charge.quota.limit.0,
            window: charge.quota.window.as_millis() as u64,
            cost: charge.cost.0,
        }
    }

    fn slot_at(self, time: u64) -> u64 {
        time - time % (self.window / SLOTS).max(1)
    }
}

impl Ledger {
    pub fn spend(&mut self, demand: Demand, now: u64) -> Result<(), Shortfall> {
        self.0.retain(|slot| slot.expires > now && slot.amount > 0);
        self.0.sort_by_key(|slot| slot.expires);
        let left = self.left(demand, now);
        if demand.cost > left {
            return Err(Shortfall {
                left: Amount(left),
                wait: self
                    .room_at(self.used(now), demand)
                    .map(|time| Duration::from_millis(time - now)),
            });
        }
        let (start, expires) = (demand.slot_at(now), now + demand.window);
        match self.0.iter_mut().find(|slot| slot.start == start) {
            Some(slot) if demand.cost > 0 => {
                slot.amount += demand.cost;
                slot.expires = slot.expires.max(expires);
            }
            Some(_) => {}
            None => self.0.push(Slot {
                start,
                expires,
                amount: demand.cost,
            }),
        }
        Ok(())
    }

    pub fn left(&self, demand: Demand, now: u64) -> u64 {
        demand.limit.saturating_sub(self.used(now))
    }

    fn used(&self, now: u64) -> u64 {
        let counting = self.0.iter().filter(|slot| slot.expires > now);
        counting.fold(0, |sum, slot| sum.saturating_add(slot.amount))
    }

    pub fn refund(&mut self, demand: Demand, spent_at: u64) {
        let start = demand.slot_at(spent_at);
        for slot in self.0.iter_mut().filter(|slot| slot.start == start) {
            slot.amount = slot.amount.saturating_sub(demand.cost);
        }
    }

    /// When nothing in it counts any more.
    pub fn expires(&self) -> u64 {
        let counting = self.0.iter().filter(|slot| slot.amount > 0);
        counting.map(|slot| slot.expires).max().unwrap_or_default()
    }

    fn room_at(&self, mut used: u64, demand: Demand) -> Option<u64> {
        let enough = self.0.iter().find(|slot| {
            used = used.saturating_sub(slot.amount);
            used.saturating_add(demand.cost) <= demand.limit
        });
        enough.map(|slot| slot.expires)
    }
}

impl Shortfall {
    /// The longer, the later that it sorts.
    pub fn wait(&self) -> Duration {
        self.wait.unwrap_or(Duration::MAX)
    }

    pub fn refusal(&self, charge: &Charge<'_>, tool: &Tool) -> CallError {
        let quota = charge.quota;
        let mut problem = format!("The quota of {} has no room for this call", quota.rate());
        // From what is left before and after, a caller could work out a cost that they may not see.
        let mut lookups = tool.lookups.iter();
        if !lookups.any(|lookup| quota.cost.iter().any(|cost| cost.reads(&lookup.name.value))) {
            problem += &format!(", with {} left", self.left);
        }
        let mut error = match self.wait {
            Some(wait) => CallError::rate_limited(problem, wait),
            None => CallError::new(
                super::outcome::ErrorKind::RateLimited,
                format!("{problem}; it costs more than the whole quota."),
            ),
        };
        if let Some(message) = &quota.message {
            error.add_sentence(message);
        }
        error.under_guard(Reason::Quota, quota.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Held to a plain list of every spend.
    #[test]
    fn no_window_holds_more_than_the_limit_and_room_comes_when_it_is_promised() {
        let mut random = fastrand::Rng::with_seed(1);
        let (limit, window) = (50, 10_000);
        let mut ledger = Ledger::default();
        let mut spent: Vec<(u64, u64)> = Vec::new();
        let mut now = 1_000_000;
        for _ in 0..3000 {
            now += random.u64(..300);
            let demand = Demand {
                limit,
                window,
                cost: random.u64(..12),
            };
            let within = |spent: &[(u64, u64)], now: u64, span: u64| -> u64 {
                spent
                    .iter()
                    .filter(|(time, _)| time + span > now)
                    .map(|(_, cost)| cost)
                    .sum()
            };
            if let Err(shortfall) = ledger.spend(demand, now) {
                assert!(within(&spent, now, window + window / SLOTS) + demand.cost > limit);
                now += shortfall.wait.unwrap().as_millis() as u64;
                assert!(ledger.spend(demand, now - 1).is_err());
                assert!(ledger.spend(demand, now).is_ok());
            }
            spent.push((now, demand.cost));
            assert!(within(&spent, now, window) <= limit);
            assert!(ledger.0.len() as u64 <= SLOTS + 2);
        }
    }
}
