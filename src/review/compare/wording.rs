//! How a changed value, or a changed set, is put in words.

use std::fmt::Display;
use std::hash::Hash;

use indexmap::IndexSet;

use crate::review::summary;

pub fn of_values<T: Display + PartialEq>(
    label: &str,
    old: Option<T>,
    new: Option<T>,
) -> Option<String> {
    let show = |value: &Option<T>| value.as_ref().map_or("none".into(), ToString::to_string);
    (old != new).then(|| format!("{label}: {} → {}", show(&old), show(&new)))
}

pub fn of_sets<T: Display + Eq + Hash>(
    label: &str,
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
) -> Option<String> {
    let old = IndexSet::<T>::from_iter(old);
    let new = IndexSet::<T>::from_iter(new);
    let mut parts = Vec::new();
    for (verb, items) in [
        ("added", new.difference(&old)),
        ("removed", old.difference(&new)),
    ] {
        let items: Vec<&T> = items.collect();
        if !items.is_empty() {
            parts.push(format!(
                "{verb} {}",
                summary::first_few(&items, ToString::to_string, ", ")
            ));
        }
    }
    (!parts.is_empty()).then(|| format!("{label}: {}", parts.join(" and ")))
}
