//! The fields that `omit` takes out of a reply, and which places they match.

use crate::base::json::KeyPath;

/// Stands before each key of a [`Trail`]. No UTF-8 text has this byte.
const KEY_START: u8 = 0xff;

#[derive(Clone, Debug, Default)]
pub struct Omit(Vec<OmittedField>);

#[derive(Clone, Debug)]
pub struct OmittedField {
    pub path: KeyPath,
    /// It matches from the top of the reply only, and key for key.
    pub is_anchored: bool,
    pattern: Trail,
}

/// The keys that lead to a value in a reply. Lists on the way are left out.
#[derive(Clone, Debug, Default)]
pub struct Trail(Vec<u8>);

impl Trail {
    fn of(keys: &[String]) -> Self {
        let mut trail = Self::default();
        for key in keys {
            trail.push(key);
        }
        trail
    }

    pub fn push(&mut self, key: &str) {
        self.0.push(KEY_START);
        self.0.extend_from_slice(key.as_bytes());
    }

    /// What [`go_back_to`](Self::go_back_to) takes.
    pub fn position(&self) -> usize {
        self.0.len()
    }

    pub fn go_back_to(&mut self, position: usize) {
        self.0.truncate(position);
    }

    /// Where its last key ends, and each part of that key between dots.
    fn ends_in_last_key(&self) -> impl Iterator<Item = usize> {
        let start = memchr::memrchr(KEY_START, &self.0).unwrap_or_default();
        let dots = memchr::memchr_iter(b'.', &self.0[start..]);
        dots.map(move |at| start + at).chain([self.0.len()])
    }
}

impl OmittedField {
    /// Whether it names the last key of `trail`. A key with dots counts as the nested keys that it spells.
    fn matches(&self, trail: &Trail) -> bool {
        let pattern = &self.pattern.0;
        if self.is_anchored {
            return *pattern == trail.0;
        }
        trail.ends_in_last_key().any(|end| {
            let Some(start) = end.checked_sub(pattern.len()) else {
                return false;
            };
            let mut pairs = pattern.iter().zip(&trail.0[start..end]);
            pairs.all(|(wanted, found)| match (*wanted, *found) {
                (KEY_START, b'.') => true,
                (wanted, found) => wanted == found,
            })
        })
    }

    /// Whether it takes out the value at `path`, or one around it.
    fn takes_out(&self, path: &[String]) -> bool {
        let mut trail = Trail::default();
        path.iter().any(|key| {
            trail.push(key);
            self.matches(&trail)
        })
    }
}

impl Omit {
    pub fn add(&mut self, path: KeyPath, is_anchored: bool) {
        self.0.push(OmittedField {
            pattern: Trail::of(&path),
            path,
            is_anchored,
        });
    }

    pub fn fields(&self) -> &[OmittedField] {
        &self.0
    }

    pub fn has_anchored_field(&self) -> bool {
        self.0.iter().any(|field| field.is_anchored)
    }

    /// Lets each anchored field match from the member `key` too.
    pub fn anchor_also_below(&mut self, key: &str) {
        for field in self.0.clone().iter().filter(|field| field.is_anchored) {
            let keys = std::iter::once(key.to_owned()).chain(field.path.iter().cloned());
            self.add(keys.collect(), true);
        }
    }

    /// The same without the fields that `is_dropped` chooses.
    pub fn without(&self, is_dropped: impl Fn(&OmittedField) -> bool) -> Self {
        let kept = self.0.iter().filter(|field| !is_dropped(field));
        Self(kept.cloned().collect())
    }

    /// Whether the member with the last key of `trail` goes.
    pub fn matches(&self, trail: &Trail) -> bool {
        self.0.iter().any(|field| field.matches(trail))
    }

    /// Whether it takes out the value at `path`, or one around it.
    pub fn takes_out(&self, path: &[String]) -> bool {
        self.0.iter().any(|field| field.takes_out(path))
    }

    /// Whether it takes out all that `other` does, of any reply.
    pub fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|theirs| {
            self.0
                .iter()
                .any(|own| (theirs.is_anchored || !own.is_anchored) && own.takes_out(&theirs.path))
        })
    }
}
