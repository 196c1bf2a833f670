//! A choice of keys at any depth. Lists on the way need no mention.

/// The keys to keep. One with no fields of its own is meant whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(pub Vec<(String, Option<Fields>)>);

impl Fields {
    pub fn add(&mut self, path: &[String]) {
        let Some((key, rest)) = path.split_first() else {
            return;
        };
        let at = self
            .0
            .iter()
            .position(|(known, _)| known == key)
            .unwrap_or_else(|| {
                self.0.push((key.clone(), Some(Self::default())));
                self.0.len() - 1
            });
        match &mut self.0[at].1 {
            inside if rest.is_empty() => *inside = None,
            Some(inside) => inside.add(rest),
            None => {}
        }
    }

    pub fn get(&self, key: &str) -> Option<&Option<Self>> {
        self.0
            .iter()
            .find(|(known, _)| known == key)
            .map(|(_, inside)| inside)
    }
}
