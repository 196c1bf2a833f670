//! A look-up reads the whole of the object that its grant acts on, or the call is refused.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tenon::Toolbox;

use crate::definition::TOOL;
use crate::upstream::{Message, Upstream, response};
use crate::wire::{self, Wire};
use crate::write::guardfile::block;
use crate::write::{File, both};
use crate::{Tally, block_on, for_all, generate};

const INPUTS: [(&str, &str); 3] = [("query", "region"), ("query", "force"), ("header", "trace")];
const MAX_PAGES: usize = 2;
const CONDITION: &str = "!('keep' in labels)";

/// A tool that pins `namespace`, has the [`INPUTS`], and looks up a list of labels.
#[derive(Clone, Debug)]
struct Grant {
    /// Whether the look-up's path has the grant's placeholder.
    is_shared: bool,
    is_without_pin: bool,
    inputs: [Settled; 3],
    paging: Paging,
    /// Whether the labels are sent on, as the query parameter `label`.
    sends_labels: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Settled {
    Passed,
    Without,
    No,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Paging {
    Unsaid,
    Partial,
    Paginate,
}

#[derive(Clone, Debug)]
struct Call {
    inputs: [Option<String>; 3],
    pages: Vec<Vec<&'static str>>,
    /// Whether a total, and no link, shows that there are more pages.
    tells_by_total: bool,
}

fn grant() -> impl Strategy<Value = Grant> {
    let paging = select(&[Paging::Unsaid, Paging::Partial, Paging::Paginate][..]);
    (prop::bool::weighted(0.8), any::<[bool; 2]>(), paging).prop_flat_map(
        |(is_shared, [is_without_pin, sends_labels], paging)| {
            let other = if is_shared {
                Settled::Without
            } else {
                Settled::No
            };
            let settled =
                prop_oneof![5 => Just(Settled::Passed), 4 => Just(other), 1 => Just(Settled::No)];
            [settled.clone(), settled.clone(), settled].prop_map(move |inputs| Grant {
                is_shared,
                is_without_pin: is_shared && is_without_pin,
                inputs,
                paging,
                sends_labels,
            })
        },
    )
}

fn call() -> impl Strategy<Value = Call> {
    let page = vec(
        select(&["bug", "docs", "a&b", "ui", "old", "keep"][..]),
        1..3,
    );
    let pages = prop_oneof![1 => Just(vec![Vec::new()]), 6 => vec(page, 1..=MAX_PAGES + 1)];
    let in_header = select(&["a", "7", "x y"][..]).prop_map(String::from);
    let inputs = (
        option::of(generate::text()),
        option::of(generate::text()),
        option::of(in_header),
    );
    (inputs, pages, prop::bool::weighted(0.25)).prop_map(|(inputs, pages, tells_by_total)| Call {
        inputs: inputs.into(),
        pages,
        tells_by_total,
    })
}

impl Grant {
    fn lookup_path(&self) -> &'static str {
        if self.is_shared {
            "/jobs/{id}/labels"
        } else {
            "/labels"
        }
    }

    fn left_out(&self) -> Vec<&'static str> {
        let inputs = INPUTS
            .iter()
            .zip(self.inputs)
            .filter(|(_, settled)| *settled == Settled::Without);
        let pin = self.is_without_pin.then_some("namespace");
        inputs.map(|((_, name), _)| *name).chain(pin).collect()
    }

    fn files(&self, origin: &str) -> [File; 2] {
        let mut children = Vec::new();
        let mut lookup = json!({ "name": "labels", "path": self.lookup_path() });
        for ((place, name), settled) in INPUTS.into_iter().zip(self.inputs) {
            if settled == Settled::Passed {
                children.push(format!(r#"{place} "{name}" (input)"{name}""#));
                lookup[place][name] = json!({ "$": { "input": name } });
            }
        }
        if !self.left_out().is_empty() {
            children.push(format!("without {}", self.left_out().join(" ")));
            lookup["without"] = self.left_out().into();
        }
        let mut head = format!(r#"lookup "labels" "{}""#, self.lookup_path());
        match self.paging {
            Paging::Unsaid => {}
            Paging::Partial => {
                head += " partial=#true";
                lookup["partial"] = true.into();
            }
            Paging::Paginate => {
                children.push(format!(r#"paginate "link" max-pages={MAX_PAGES}"#));
                lookup["paginate"] = json!({ "by": "link", "max_pages": MAX_PAGES });
            }
        }
        let mut nodes = vec![
            r#"path "/jobs/{id}"; query "region" "force"; headers { field "trace" }"#.into(),
            r#"pin { query "namespace" literal "prod" }"#.into(),
            if children.is_empty() {
                head
            } else {
                block(&head, children)
            },
            format!(r#"require "{CONDITION}" message="It is kept.""#),
        ];
        let mapping = |name| json!({ "name": name, "from_field": name });
        let mut operation = json!({
            "path": "/jobs/{id}",
            "path_params": [mapping("id")],
            "query_params": [mapping("region"), mapping("force")],
            "header_params": [mapping("trace")],
            "pins": { "query": { "namespace": "prod" } },
            "lookup": [lookup],
            "require": [{ "that": CONDITION, "message": "It is kept." }],
        });
        if self.sends_labels {
            nodes.push(r#"template { query "label" (lookup)"labels" }"#.into());
            operation["template"] =
                json!({ "query": { "label": { "$": { "lookup": "labels" } } } });
        }
        both(origin, nodes, operation)
    }

    fn loads(&self) -> bool {
        !self.reads_same_object() || !self.inputs.contains(&Settled::No)
    }

    fn reads_same_object(&self) -> bool {
        self.is_shared || self.inputs.contains(&Settled::Passed)
    }

    /// Every request of the call, in its order.
    fn model(&self, call: &Call, origin: &str) -> Vec<Wire> {
        let path = self.lookup_path().replace("{id}", "7");
        let passed = self.inputs.map(|settled| settled == Settled::Passed);
        let has_pin = self.reads_same_object() && !self.is_without_pin;
        let first = call.request("GET", format!("{origin}{path}"), has_pin, passed);
        let follows_links = self.paging == Paging::Paginate && !call.tells_by_total;
        let count = call
            .pages
            .len()
            .min(if follows_links { MAX_PAGES } else { 1 });
        let mut requests = vec![first.clone()];
        for number in 2..=count {
            let mut next = first.clone();
            wire::add(&mut next.query, "page", &number.to_string());
            requests.push(next);
        }
        let labels = call.pages[..count].concat();
        let is_enough = count == call.pages.len() || self.paging == Paging::Partial;
        if is_enough && !labels.contains(&"keep") && !(self.sends_labels && labels.is_empty()) {
            let mut own = call.request("POST", format!("{origin}/jobs/7"), true, [true; 3]);
            for label in labels.iter().filter(|_| self.sends_labels) {
                wire::add(&mut own.query, "label", label);
            }
            requests.push(own);
        }
        requests
    }
}

impl Call {
    fn input(&self) -> Value {
        let [region, force, trace] = &self.inputs;
        json!({ "id": 7, "region": region, "force": force, "trace": trace })
    }

    fn request(&self, method: &str, url: String, has_pin: bool, passed: [bool; 3]) -> Wire {
        let mut request = Wire {
            method: method.into(),
            url,
            ..Wire::default()
        };
        if has_pin {
            wire::add(&mut request.query, "namespace", "prod");
        }
        for (index, (place, name)) in INPUTS.into_iter().enumerate() {
            match (self.inputs[index].as_ref().filter(|_| passed[index]), place) {
                (Some(value), "query") => wire::add(&mut request.query, name, value),
                (Some(value), _) => request.add_header(name, value),
                (None, _) => {}
            }
        }
        request
    }

    fn answer(&self, request: &Message) -> String {
        let target = &request.first_line[1];
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (numbers, mut others): (Vec<&str>, Vec<&str>) = query
            .split_terminator('&')
            .partition(|pair| pair.starts_with("page="));
        let number: usize = numbers
            .first()
            .map_or(1, |pair| pair["page=".len()..].parse().unwrap());
        let mut headers = String::from("Content-Type: application/json");
        if self.tells_by_total {
            headers += &format!("\r\nX-Total-Count: {}", self.pages.concat().len());
        } else if number < self.pages.len() {
            let next = format!("page={}", number + 1);
            others.push(&next);
            headers += &format!("\r\nLink: <{path}?{}>; rel=\"next\"", others.join("&"));
        }
        response(200, &headers, &json!(self.pages[number - 1]).to_string())
    }
}

#[test]
fn the_upstream_gets_the_look_ups_and_the_request_that_the_model_says() {
    let upstream = Upstream::start();
    let tally = Tally::default();
    for_all(96, (grant(), vec(call(), 4)), |(grant, calls)| {
        for file in grant.files(&upstream.origin) {
            let loaded = Toolbox::from_text(file.name, &file.text);
            assert_eq!(loaded.is_ok(), grant.loads(), "{}\n{loaded:?}", file.text);
            let Ok(toolbox) = loaded else { continue };
            for call in &calls {
                let script = call.clone();
                upstream.answer_by(move |request| script.answer(request));
                let outcome = block_on(toolbox.call(TOOL, &call.input().to_string()));
                let expected = grant.model(call, &upstream.origin);
                let context = format!("{}\n{call:?}\n{outcome:?}", file.text);
                assert_eq!(upstream.take(), expected, "{context}");
                let is_sent = expected.iter().any(|request| request.method == "POST");
                assert_eq!(outcome.is_ok(), is_sent, "{context}");
                tally.add(is_sent);
            }
        }
    });
    tally.assert_balanced();
}
