//! The definitions in examples/ and in the pages mean what the pages say.

use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use tenon::Toolbox;

use crate::page::Page;
use crate::{TENON, entries, read, root};

fn examples_named(is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let mut paths = entries("examples");
    paths.retain(|path| is_wanted(&path.to_string_lossy()));
    paths
}

/// A base is loaded and tested through its heirs.
fn definitions() -> Vec<PathBuf> {
    examples_named(|name| {
        ![
            ".openapi.yaml",
            ".tools.json",
            ".test.kdl",
            "base.kdl",
            ".py",
        ]
        .iter()
        .any(|end| name.ends_with(end))
    })
}

#[test]
fn every_example_has_tests_that_miss_each_of_its_guards() {
    let output = Command::new(TENON)
        .args(["test", "--guards", "--output", "json"])
        .args(examples_named(|name| name.ends_with(".test.kdl")))
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let tested = report["guards"].as_array().unwrap();
    for path in definitions() {
        let is_its_own =
            |guards: &serde_json::Value| guards["definition"] == path.to_str().unwrap();
        assert!(
            tested.iter().any(is_its_own),
            "{} has no test file",
            path.display()
        );
    }
}

#[test]
fn every_example_loads_without_a_warning() {
    for path in definitions() {
        let toolbox = Toolbox::load(&[&path]).unwrap_or_else(|error| panic!("{error}"));
        assert!(toolbox.warnings().is_empty(), "{:?}", toolbox.warnings());
    }
}

#[test]
fn the_issue_tracker_offers_the_same_tools_in_both_formats() {
    let offered = |file: &str| {
        let tools = Toolbox::load(&[root().join(file)]).unwrap().tools();
        Vec::from_iter(tools.iter().map(|tool| {
            (
                tool.name().to_owned(),
                tool.input_schema()["properties"].clone(),
            )
        }))
    };
    assert_eq!(
        offered("examples/issue-tracker.kdl"),
        offered("examples/issue-tracker.json")
    );
}

#[tokio::test]
async fn each_row_of_the_set_table_is_true() {
    let (page, row) = (
        read("docs/guardfile.md"),
        Regex::new(r"(?m)^\| `(set .*)` \| (?:`(.*)`|Error: .*) \|$").unwrap(),
    );
    assert!(row.is_match(&page));
    for found in row.captures_iter(&page) {
        let text = format!(
            "wrap a {{ base-url \"a.example\"; auth none; can add b {{ path \"/\"; {} }} }}",
            &found[1]
        );
        let body = match Toolbox::from_text("row.kdl", &text) {
            Ok(toolbox) => toolbox
                .prepare("add_b", "{}")
                .await
                .unwrap()
                .body()
                .map(<[u8]>::to_vec),
            Err(_) => None,
        };
        assert_eq!(
            body.as_deref(),
            found.get(2).map(|body| body.as_str().as_bytes()),
            "{}",
            &found[0]
        );
    }
}

#[test]
fn definitions_in_pages_load_cleanly_unless_marked_invalid() {
    for page in Page::all() {
        // A definition may name an example, or a file that its page shows.
        let folder = tempfile::tempdir().unwrap();
        for path in entries("examples").iter().filter(|path| path.is_file()) {
            std::fs::copy(path, folder.path().join(path.file_name().unwrap())).unwrap();
        }
        for block in page.blocks() {
            if let Some(name) = block.file {
                std::fs::write(folder.path().join(name), block.text).unwrap();
            }
            let Some(format) = block.definition_format() else {
                continue;
            };
            let path = folder.path().join("page").with_extension(format);
            let loaded = Toolbox::from_text(path, block.text);
            let is_clean = loaded
                .as_ref()
                .is_ok_and(|toolbox| toolbox.warnings().is_empty());
            assert_eq!(
                is_clean,
                !block.label.ends_with("invalid"),
                "{}\n{loaded:?}",
                block.text
            );
        }
    }
}

#[test]
fn each_excerpt_is_in_the_example_that_was_last_linked() {
    let link = Regex::new(r"\(\.\./(examples/[^)]+\.kdl)\)").unwrap();
    let unindented = |text: &str| {
        String::from_iter(text.lines().map(|line| format!("\n{}", line.trim()))) + "\n"
    };
    let mut count = 0;
    for page in Page::all() {
        for block in page
            .blocks()
            .iter()
            .filter(|block| block.label == "kdl excerpt")
        {
            let example = &link.captures_iter(block.before).last().unwrap()[1];
            assert!(
                unindented(&read(example)).contains(&unindented(block.text)),
                "{example} does not have what {} shows:\n{}",
                page.path.display(),
                block.text
            );
            count += 1;
        }
    }
    assert!(count > 0);
}
