//! Follows each page from top to bottom, as a reader would.
//!
//! In a `console` block a command must succeed, unless it ends in `# exit N`, and print the lines
//! under it. An `http` block is a request and its answer. In output, `...` stands for any text.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use regex::Regex;
use serde_json::{Value, json};

use crate::assert_none;
use crate::page::{Block, Page};
use crate::shell::Shell;

#[test]
fn every_page_shows_what_the_program_does() {
    let mut stale = Vec::new();
    let wanted = std::env::var("PAGE").map(|name| format!("{name}.md"));
    let mut pages = Page::all();
    pages.retain(|page| wanted.iter().all(|name| page.path.ends_with(name)));
    assert!(!pages.is_empty(), "PAGE names no page");
    for page in pages {
        let (mut shell, mut updated) = (Shell::new(), page.text.clone());
        for block in page.blocks() {
            match follow(&block, &mut shell) {
                Some(actual) if actual != block.text => {
                    stale.push(format!(
                        "{} shows\n{}but the truth is\n{actual}",
                        page.path.display(),
                        block.text
                    ));
                    updated = updated.replacen(block.text, &actual, 1);
                }
                _ => {}
            }
        }
        if updated != page.text && std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&page.path, updated).unwrap();
        }
    }
    assert_none(&stale);
}

/// For a block that shows output, the text that it should have.
fn follow(block: &Block, shell: &mut Shell) -> Option<String> {
    match (block.label, block.file) {
        ("console", _) => return Some(replay_commands(block.text, shell)),
        ("http", _) => return Some(replay_request(block.text, shell)),
        ("sh", _) => run_cargo_lines(block.text, shell),
        ("ini", _) => start_as_systemd_would(block.text, shell),
        (_, Some(name)) => std::fs::write(shell.path(name), block.text).unwrap(),
        ("json", _) if block.text.contains("mcpServers") => connect_as_a_client(block.text, shell),
        (label, _) => assert!(
            ["text", "kdl excerpt"].contains(&label) || block.definition_format().is_some(),
            "untested:\n{}",
            block.text
        ),
    }
    None
}

/// What the page shows if that is true, else the truth.
fn reconcile(shown: &str, actual: &str) -> String {
    let pattern = shown
        .trim_end()
        .split("...")
        .map(regex::escape)
        .collect::<Vec<_>>()
        .join(".*");
    let actual: String = actual
        .trim_end()
        .lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect();
    if Regex::new(&format!("(?s)^{pattern}$"))
        .unwrap()
        .is_match(actual.trim_end())
    {
        shown.into()
    } else {
        actual
    }
}

fn replay_commands(text: &str, shell: &mut Shell) -> String {
    let replay = |step: &str| {
        let (line, shown) = step.split_once('\n').unwrap();
        let (status, output) = shell.run(line);
        let expected = line
            .rsplit_once("# exit ")
            .map_or(0, |(_, status)| status.parse().unwrap());
        assert_eq!(status, expected, "$ {line}\n{output}");
        format!("$ {line}\n{}", reconcile(shown, &output))
    };
    Regex::new(r"(?m)^\$ ")
        .unwrap()
        .split(text)
        .skip(1)
        .map(replay)
        .collect()
}

fn replay_request(text: &str, shell: &Shell) -> String {
    let (request, shown) = text.split_at(
        text.find("\nHTTP/1.1 ")
            .expect("an answer after the request")
            + 1,
    );
    format!(
        "{request}{}",
        reconcile(shown, &shell.send(request.trim_end()))
    )
}

/// `cargo run` becomes the binary that is already built. Other lines build or test, as is happening now.
fn run_cargo_lines(text: &str, shell: &mut Shell) {
    for line in text.lines() {
        if let Some(arguments) = line.strip_prefix("cargo run -- ") {
            let (status, output) = shell.run(&format!("tenon {arguments}"));
            assert_eq!(status, 0, "{line}\n{output}");
        } else {
            assert!(
                line.starts_with("cargo ") || line.starts_with("uvx maturin build"),
                "put `{line}` in a console block, where it is run"
            );
        }
    }
}

/// Runs a unit's `ExecStart`, with the reader's folder in place of the system's.
fn start_as_systemd_would(unit: &str, shell: &mut Shell) {
    let unit = unit.replace("\\\n", "").replace("/etc/tenon/", "examples/");
    let line = unit
        .lines()
        .find_map(|line| line.strip_prefix("ExecStart=/usr/local/bin/"))
        .unwrap();
    for variable in Regex::new(r"env:(\w+)").unwrap().captures_iter(line) {
        shell.run(&format!("export {0}=value-of-{0}", &variable[1]));
    }
    shell.run(&format!("{} &", line.replace("/var/log/tenon/", "")));
}

fn connect_as_a_client(settings: &str, shell: &Shell) {
    let settings: Value = serde_json::from_str(&settings.replace("/path/to/", "")).unwrap();
    let (name, entry) = settings["mcpServers"]
        .as_object()
        .unwrap()
        .iter()
        .next()
        .unwrap();
    let mut command = shell.command(entry["command"].as_str().unwrap());
    command.args(
        entry["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap()),
    );
    let mut server = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let client = json!({ "name": "reader", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
    let answer = BufReader::new(server.stdout.take().unwrap()).lines().next();
    server.wait().unwrap();
    let answer: Value = serde_json::from_str(&answer.expect("an answer").unwrap()).unwrap();
    assert_eq!(answer["result"]["serverInfo"]["name"], **name);
}
