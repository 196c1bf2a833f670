//! Claims and times, in holes, pins and conditions.
//!
//! Only a test file can choose both the claims and the clock. So the model writes what each call
//! must come to as a test, and `tenon test` must pass them all.

mod generate;
mod model;
mod write;

use std::process::Command;

use serde_json::Value;

use crate::{Tally, for_all};

const MAX_MINUTES: i64 = 120;

#[derive(Clone, Debug)]
struct Grant {
    /// The body is a list of them.
    holes: Vec<Hole>,
    /// The query parameter `org`.
    pin: Option<Claim>,
    condition: Option<Condition>,
}

#[derive(Clone, Copy, Debug)]
enum Claim {
    Named(&'static str),
    At(&'static str),
}

#[derive(Clone, Copy, Debug)]
enum Hole {
    Claim(Claim),
    /// `org = ${claim:double}`
    Text(Claim),
    Now(Offset),
    Unix(Offset),
}

#[derive(Clone, Copy, Debug)]
enum Offset {
    None,
    /// A count, and its unit.
    Fixed(i64, char),
    /// A sign before the input `minutes`.
    Minutes(char),
}

#[derive(Clone, Copy, Debug)]
enum Condition {
    /// `claims.role != 'guest'`
    NoGuest,
    /// The input `until` is at most two hours ahead.
    Soon,
    /// The hour of `until` is before noon, in UTC.
    EndsBeforeNoon,
    /// The same in Tokyo, which is always nine hours ahead.
    EndsBeforeNoonInTokyo,
    OnWeekday,
}

#[derive(Clone, Debug)]
struct Call {
    claims: Value,
    /// In seconds since 1970, as is `until`.
    now: i64,
    until: i64,
    /// The minutes ahead of UTC that `until` is written with.
    zone: i64,
    minutes: i64,
}

#[test]
fn each_call_comes_to_what_the_model_says() {
    let folder = tempfile::tempdir().unwrap();
    let tally = Tally::default();
    for_all(48, generate::calls(), |(grant, calls)| {
        let verdicts = Vec::from_iter(calls.iter().map(|call| model::judge(&grant, call)));
        verdicts
            .iter()
            .for_each(|verdict| tally.add(verdict.is_ok()));
        for file in write::files(&grant) {
            let tests = write::tests(file.name, &calls, &verdicts);
            std::fs::write(folder.path().join(file.name), &file.text).unwrap();
            std::fs::write(folder.path().join("tool.test.kdl"), &tests).unwrap();
            let run = Command::new(env!("CARGO_BIN_EXE_tenon"))
                .args(["test", "tool.test.kdl"])
                .current_dir(&folder)
                .output()
                .unwrap();
            let printed = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
            let passed = format!("\n{} passed, 0 failed.", calls.len());
            assert!(
                printed.contains(&passed),
                "{}\n{tests}\n{printed}",
                file.text
            );
        }
    });
    tally.assert_balanced();
}
