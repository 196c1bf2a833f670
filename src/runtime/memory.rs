//! A caller's memory in the state.
//!
//! One record has the caller's marks, and says which of their lists of values still hold.
//! Each list has a record of its own, since it may be large.

use std::collections::HashSet;
use std::time::Duration;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::state::{Access, DamagedRecord, Records, State, StateError, millis};
use crate::call::memory::{Lessons, MAX_VALUES, Recollection, ValueDigest};
use crate::plan::{Condition, Tool};

/// Marks and lists of one caller, over all their conversations. None is dropped for room.
pub const MAX_ENTRIES: usize = 10_000;
/// How long a list is kept after its last new value, however busy its caller is.
const LIST_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// A call need not renew a memory that was renewed within this part of its idle time. A mark lasts that much longer.
pub const RENEWALS_PER_IDLE: u32 = 100;

/// One caller's memory, as one definition sees it.
#[derive(Clone)]
pub struct CallerMemory {
    pub state: State,
    pub caller: String,
    /// Stands for the definition file and its `remember`s.
    pub file: String,
    pub split: Option<Split>,
    pub idle: Duration,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub source: String,
    /// A digest.
    pub value: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    subject: Subject,
    split: Option<Split>,
    idle: u64,
    expires: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Subject {
    Mark(String),
    /// With the key of its record.
    List(String),
}

fn caller_key(caller: &str) -> String {
    format!("memory:{caller}")
}

fn store(records: &mut Records, entries: &[Entry]) -> Result<(), DamagedRecord> {
    records.set(
        0,
        &entries,
        entries
            .iter()
            .map(|one| one.expires)
            .max()
            .unwrap_or_default(),
    )
}

impl CallerMemory {
    /// Also renews it, as every call does.
    pub async fn recall(&self, tool: &Tool) -> Result<Recollection, StateError> {
        let (_, recollection) = self.read_for(tool, Access::Write).await?;
        Ok(recollection)
    }

    /// With all of the caller's marks. It renews nothing, and makes no state.
    pub async fn peek(&self, tool: &Tool) -> Result<(Vec<String>, Recollection), StateError> {
        if self.state.is_absent() {
            return Ok((Vec::new(), Recollection::new(tool, &[], |_| HashSet::new())));
        }
        self.read_for(tool, Access::Read).await
    }

    pub async fn renew(&self) -> Result<(), StateError> {
        self.read(Vec::new(), Access::Write).await.map(drop)
    }

    /// `false` if there is no room, and then nothing is stored.
    pub async fn learn(&self, lessons: Lessons) -> Result<bool, StateError> {
        let names = IndexSet::<_>::from_iter(lessons.values.iter().map(|(name, _)| name.clone()));
        let list_keys = Vec::from_iter(names.iter().map(|name| self.list_key(name)));
        let keys = [vec![caller_key(&self.caller)], list_keys.clone()].concat();
        let access = if lessons.marks.is_empty() {
            Access::Write
        } else {
            Access::WriteThrough
        };
        let memory = self.clone();
        let step = move |records: &mut Records| {
            let mut entries = memory.renewed_entries(records)?;
            let mut lists = Vec::new();
            for (position, (name, key)) in (1..).zip(names.iter().zip(&list_keys)) {
                let mut values: Vec<ValueDigest> = list_at(records, position, key, &entries)?;
                values.extend(lessons.values_of(name));
                lists.push(newest(&values));
                memory.note(Subject::List(key.clone()), &mut entries, records.now);
            }
            for name in &lessons.marks {
                memory.note(Subject::Mark(name.clone()), &mut entries, records.now);
            }
            if entries.len() > MAX_ENTRIES {
                return Ok(false);
            }
            for (position, values) in (1..).zip(&lists) {
                records.set(
                    position,
                    values,
                    records.now + millis(LIST_LIFETIME.max(memory.idle)),
                )?;
            }
            store(records, &entries).map(|()| true)
        };
        self.state.run(access, keys, step).await
    }

    async fn read_for(
        &self,
        tool: &Tool,
        access: Access,
    ) -> Result<(Vec<String>, Recollection), StateError> {
        let names =
            IndexSet::<_>::from_iter(tool.names_read_in(Condition::SEEN).map(|(_, name)| name));
        let list_keys = names.iter().map(|name| self.list_key(name)).collect();
        let (marks, mut lists) = self.read(list_keys, access).await?;
        let recollection = Recollection::new(tool, &marks, |name| {
            let list = names
                .get_index_of(name)
                .and_then(|position| lists.get_mut(position));
            list.map(std::mem::take).unwrap_or_default()
        });
        Ok((marks, recollection))
    }

    async fn read(
        &self,
        list_keys: Vec<String>,
        access: Access,
    ) -> Result<(Vec<String>, Vec<HashSet<ValueDigest>>), StateError> {
        let keys = [vec![caller_key(&self.caller)], list_keys.clone()].concat();
        let memory = self.clone();
        let step = move |records: &mut Records| {
            let entries = memory.renewed_entries(records)?;
            let marks = entries
                .iter()
                .filter(|entry| memory.sees(entry))
                .filter_map(|entry| match &entry.subject {
                    Subject::Mark(name) => Some(name.clone()),
                    Subject::List(_) => None,
                });
            let lists = (1..)
                .zip(&list_keys)
                .map(|(position, key)| list_at(records, position, key, &entries));
            let found = (marks.collect(), lists.collect::<Result<_, _>>()?);
            if access != Access::Read && !entries.is_empty() {
                store(records, &entries)?;
            }
            Ok(found)
        };
        self.state.run(access, keys, step).await
    }

    /// Only the same source with another value hides an entry.
    fn sees(&self, entry: &Entry) -> bool {
        let splits = self.split.as_ref().zip(entry.split.as_ref());
        splits.is_none_or(|(own, other)| own.source != other.source || own.value == other.value)
    }

    fn renewed_entries(&self, records: &Records) -> Result<Vec<Entry>, DamagedRecord> {
        let mut entries: Vec<Entry> = records.get(0)?;
        entries.retain(|entry| entry.expires > records.now);
        for entry in entries.iter_mut().filter(|entry| self.sees(entry)) {
            entry.renew(records.now);
        }
        Ok(entries)
    }

    fn note(&self, subject: Subject, entries: &mut Vec<Entry>, now: u64) {
        let idle = millis(self.idle);
        let is_same = |entry: &Entry| entry.subject == subject && entry.split == self.split;
        let earlier = entries
            .iter()
            .position(is_same)
            .map(|position| entries.swap_remove(position));
        let idle = match (&subject, earlier) {
            // Another file may have set this mark for longer.
            (Subject::Mark(_), Some(earlier)) => idle.max(earlier.idle),
            _ => idle,
        };
        let split = self.split.clone();
        entries
            .push_mut(Entry {
                subject,
                split,
                idle,
                expires: 0,
            })
            .renew(now);
    }

    fn list_key(&self, name: &str) -> String {
        let split = self
            .split
            .as_ref()
            .map(|split| [&split.source, &split.value]);
        format!(
            "seen:{}",
            serde_json::json!([self.caller, self.file, split, name])
        )
    }
}

impl Entry {
    fn renew(&mut self, now: u64) {
        let grace = match self.subject {
            Subject::Mark(_) => self.idle / u64::from(RENEWALS_PER_IDLE),
            Subject::List(_) => 0,
        };
        self.expires = self.expires.max(now + self.idle + grace);
    }
}

/// A list whose entry has ended is empty, although its record may still be there.
fn list_at<T: serde::de::DeserializeOwned + Default>(
    records: &Records,
    position: usize,
    key: &str,
    entries: &[Entry],
) -> Result<T, DamagedRecord> {
    if entries
        .iter()
        .any(|entry| matches!(&entry.subject, Subject::List(own) if own == key))
    {
        records.get(position)
    } else {
        Ok(T::default())
    }
}

/// Each value once, where it last stood.
fn newest(values: &[ValueDigest]) -> Vec<ValueDigest> {
    let mut met = HashSet::new();
    let from_last = values.iter().rev().filter(|value| met.insert(**value));
    let mut kept = Vec::from_iter(from_last.take(MAX_VALUES).copied());
    kept.reverse();
    kept
}

/// Returns how many marks and lists there were.
pub async fn forget(state: &State, caller: &str) -> Result<usize, StateError> {
    let step = |records: &mut Records| {
        let entries: Vec<Entry> = records.get(0)?;
        records.remove(0);
        Ok(Vec::from_iter(
            entries
                .into_iter()
                .filter(|entry| entry.expires > records.now),
        ))
    };
    let entries = state
        .run(Access::WriteThrough, vec![caller_key(caller)], step)
        .await?;
    for entry in &entries {
        if let Subject::List(key) = &entry.subject {
            let step = |records: &mut Records| {
                records.remove(0);
                Ok(())
            };
            state.run(Access::Write, vec![key.clone()], step).await?;
        }
    }
    Ok(entries.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_values_go_first_and_one_that_is_seen_again_is_new() {
        let values = Vec::from_iter((0..=MAX_VALUES as u128).chain([0]));
        let kept = newest(&values);
        assert_eq!(
            (kept.len(), kept[0], kept.last()),
            (MAX_VALUES, 2, Some(&0))
        );
    }
}
