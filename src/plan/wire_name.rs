//! Names as a lenient upstream reads them.

/// The parts of a name, with letter case and brackets taken out: `Budget[max]` is `budget`, `max`.
pub fn parts(name: &str) -> Vec<String> {
    // Upper case first, because some JSON decoders take `ſ` for `s`.
    let fold = |part: &str| part.trim().to_uppercase().to_lowercase();
    name.split(['[', ']']).map(fold).filter(|part| !part.is_empty()).collect()
}

/// Whether an upstream could take one name for the other, or for a part of it.
pub fn overlap(a: &[String], b: &[String]) -> bool {
    a.is_empty() == b.is_empty() && a.iter().zip(b).all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_brackets_do_not_hide_a_name() {
        let same = |a, b| overlap(&parts(a), &parts(b));
        for disguise in ["Size", "size[]", "size[max]", "[size]", "ſize", " size"] {
            assert!(same(disguise, "size"), "{disguise}");
        }
        assert!(same("filter", "filter[state]"));
        assert!(!same("filter[label]", "filter[state]"));
        assert!(!same("sizes", "size"));
    }
}
