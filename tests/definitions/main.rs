//! Each file in `invalid/` lies beside the diagnostics that it gets: message, help and underlined text.
//! After a change, `INSTA_UPDATE=always cargo test --test definitions` rewrites them for review.

#![cfg(test)]

mod features;

use std::fs;
use std::path::Path;

use tenon::Toolbox;

/// Stands in the files wherever a credential could, so that a leak shows.
const MARKED_SECRET: &str = "hunter2";

#[test]
fn a_bad_file_gets_every_error_at_its_place() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/definitions/invalid");
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(&folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _guard = settings.bind_to_scope();

    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = names
        .filter(|name| name.ends_with(".kdl") || name.ends_with(".json"))
        .collect();
    assert!(!names.is_empty());
    for name in names {
        let error = Toolbox::load(&[folder.join(&name)]).expect_err(&name);
        let drawn = error
            .to_string()
            .replace(&format!("{}/", folder.display()), "");
        assert!(
            !drawn.contains(MARKED_SECRET),
            "{name} shows a credential:\n{drawn}"
        );
        insta::assert_snapshot!(name, drawn);
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for file in ["examples/issue-tracker.kdl", "examples/issue-tracker.json"] {
        let clean = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        let windows = format!(
            "\u{feff}{}",
            clean.replace('\n', "\r\n").replace("    ", "\t")
        );
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let expected = format!("{:?}", Toolbox::from_text(file, &clean).unwrap().tools());
        for bytes in [
            windows.into_bytes(),
            utf16,
            clean.replace("\"GET\"", "\"get\"").trim_end().into(),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join(Path::new(file).file_name().unwrap());
            fs::write(&path, bytes).unwrap();
            assert_eq!(
                format!("{:?}", Toolbox::load(&[path]).unwrap().tools()),
                expected
            );
        }
    }
}
