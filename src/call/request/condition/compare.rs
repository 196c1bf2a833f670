//! Equality, order and finding a key. Unlike types are an error, since `"1"` may well be `1` to the upstream.

use std::cmp::Ordering;
use std::collections::HashSet;

use indexmap::IndexSet;

use super::error::Error;
use super::steps::Steps;
use super::value::{Text, Value};
use crate::base::json::{KeyPath, Object};
use crate::plan::NameSet;

/// To take one name apart in all the ways that upstreams do.
const STEPS_TO_READ_NAME: usize = 4;
/// A larger object is searched once for each key.
const MAX_KEYS_SEARCHED_AGAIN: usize = 16;
const MAX_LOOK_ALIKES: usize = 100;

/// A condition on `qty` does not see `Qty`, which many servers read as `qty`.
#[derive(PartialEq, Eq, Hash)]
pub struct LookAlike<'a> {
    pub input: &'a KeyPath,
    pub key: &'a str,
    pub of: String,
}

#[derive(Default)]
pub struct Comparer<'a> {
    pub steps: Steps,
    /// Each refuses the call, whatever the expression comes to.
    pub look_alikes: IndexSet<LookAlike<'a>>,
    searched: HashSet<(*const Object, String)>,
}

impl<'a> Comparer<'a> {
    pub fn equal(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<bool, Error> {
        let is_equal = self.equal_as_written(left, right)?;
        if !is_equal {
            self.note_resemblance(left, right)?;
        }
        Ok(is_equal)
    }

    fn equal_as_written(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<bool, Error> {
        self.steps.read(left.byte_count().min(right.byte_count()))?;
        match (left, right) {
            (Value::Null, other) | (other, Value::Null) => Ok(matches!(other, Value::Null)),
            (Value::Type(left), Value::Type(right)) => Ok(left == right),
            _ if left.is_list() && right.is_list() => self.equal_lists(left, right),
            _ if left.is_map() && right.is_map() => self.equal_maps(left, right),
            _ => Ok(order_of(left, right)?.is_eq()),
        }
    }

    fn equal_lists(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<bool, Error> {
        if left.item_count() != right.item_count() {
            return Ok(false);
        }
        for (left, right) in left.items().zip(right.items()) {
            if !self.equal(&left, &right)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn equal_maps(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<bool, Error> {
        if left.item_count() != right.item_count() {
            return Ok(false);
        }
        for key in left.items() {
            let pair = self.member(left, &key)?.zip(self.member(right, &key)?);
            match pair {
                Some((left, right)) if self.equal(&left, &right)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub fn order(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<Ordering, Error> {
        self.steps.read(left.byte_count().min(right.byte_count()))?;
        order_of(left, right)
    }

    /// Where `wanted` stands among the items of a list, or the keys of a map.
    /// An item of an unlike type is an error only if no other is equal.
    pub fn position(
        &mut self,
        wanted: &Value<'a>,
        among: &Value<'a>,
    ) -> Result<Option<usize>, Error> {
        let mut outcome = Ok(None);
        for (position, item) in among.items().enumerate() {
            match self.equal_as_written(wanted, &item) {
                Ok(true) => return Ok(Some(position)),
                Ok(false) => {}
                Err(Error::TooManySteps) => return Err(Error::TooManySteps),
                Err(error) => outcome = Err(error),
            }
        }
        for item in among.items() {
            self.note_resemblance(wanted, &item)?;
        }
        outcome
    }

    /// `None` if the map has no such key.
    pub fn member(&mut self, map: &Value<'a>, key: &Value<'a>) -> Result<Option<Value<'a>>, Error> {
        match (map, key) {
            (Value::Map(entries), _) => {
                let entry = self.position(key, map)?.and_then(|at| entries.get(at));
                Ok(entry.map(|(_, value)| value.clone()))
            }
            (Value::JsonMap(members, declared), Value::Text(text)) => {
                self.steps.read(text.len())?;
                let found = members.get_key_value(&**text);
                // A loop over the object's own keys comes to the look-alikes too.
                let is_own_key = found.is_some_and(|(own, _)| own.as_ptr() == text.as_ptr());
                let input = declared.as_ref().and_then(|object| object.open_input());
                if let Some(input) = input.filter(|_| !is_own_key) {
                    self.find_look_alikes(members, text, input)?;
                }
                let declared = declared.as_ref().map(|object| object.member(text).into());
                Ok(found.map(|(_, member)| Value::from_json(member, declared)))
            }
            _ => Err(Error::WrongTypes(
                "[]",
                vec![map.type_name(), key.type_name()],
            )),
        }
    }

    fn find_look_alikes(
        &mut self,
        members: &'a Object,
        name: &str,
        input: &'a KeyPath,
    ) -> Result<(), Error> {
        if members.len() > MAX_KEYS_SEARCHED_AGAIN {
            self.steps.build(name.len())?;
            if !self.searched.insert((members, name.into())) {
                return Ok(());
            }
        }
        let others = members.keys().filter(|key| *key != name);
        self.note_look_alikes(others.map(String::as_str), name, input)
    }

    /// For two values that are not equal, of which one may be a key of the caller's.
    fn note_resemblance(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<(), Error> {
        let (Value::Text(left), Value::Text(right)) = (left, right) else {
            return Ok(());
        };
        match (left, right) {
            (Text::CallersKey(..), Text::CallersKey(..)) => Ok(()),
            (Text::CallersKey(key, input), name) | (name, Text::CallersKey(key, input)) => {
                self.note_look_alikes([*key], name, input)
            }
            _ => Ok(()),
        }
    }

    fn note_look_alikes(
        &mut self,
        keys: impl IntoIterator<Item = &'a str>,
        name: &str,
        input: &'a KeyPath,
    ) -> Result<(), Error> {
        let mut names = None;
        for key in keys {
            self.steps.take(STEPS_TO_READ_NAME)?;
            self.steps.build(key.len() + name.len())?;
            let names = names.get_or_insert_with(|| NameSet::of([name]));
            if self.look_alikes.len() < MAX_LOOK_ALIKES && names.resembles(key) {
                let of = name.into();
                self.look_alikes.insert(LookAlike { input, key, of });
            }
        }
        Ok(())
    }
}

fn order_of(left: &Value<'_>, right: &Value<'_>) -> Result<Ordering, Error> {
    use cel::Value::{Bytes, Duration, Timestamp};
    Ok(match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        (Value::Number(left), Value::Number(right)) => left.compare(*right),
        (Value::Text(left), Value::Text(right)) => (**left).cmp(right),
        (Value::Library(Bytes(left)), Value::Library(Bytes(right))) => left.cmp(right),
        (Value::Library(Timestamp(left)), Value::Library(Timestamp(right))) => left.cmp(right),
        (Value::Library(Duration(left)), Value::Library(Duration(right))) => left.cmp(right),
        _ => return Err(Error::NotComparable([left.type_name(), right.type_name()])),
    })
}
