//! Ranks tools by plain words, with BM25 over a few parts of each tool.

mod bm25;
mod query;
mod words;

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value;

use crate::base::json;
use crate::plan::Tool;
use bm25::Bm25;
use query::{Query, Term};
use words::Action;

/// How much a match counts in each of [`ToolText::parts`].
const WEIGHTS: [f32; 5] = [1.0, 1.0, 0.5, 0.5, 0.5];
const NAME_PART: usize = 0;
const SYNONYM_WEIGHT: f32 = 0.9;
/// A word counts by its best match in a tool, and only this much for the others.
/// So a tool that has every word once outranks one that has a single word everywhere.
const REPEAT_WEIGHT: f32 = 0.1;
/// The gain for a tool whose whole name is in the query, so that it outranks narrower tools on the same resource.
const WHOLE_NAME_GAIN: f32 = 0.5;
/// The gain for a tool that reads if the query's verb does, or writes if it does.
const ACTION_GAIN: f32 = 0.3;
/// The gain for a tool whose path ends in what the query names, and not in a part of that.
const RESOURCE_GAIN: f32 = 0.15;

/// What is known of one tool.
pub struct ToolText<'a> {
    pub name: &'a str,
    pub description: String,
    /// `None` for one that makes no request.
    pub tool: Option<&'a Tool>,
}

impl ToolText<'_> {
    /// Name, first sentence, route, the rest of the description, and inputs. All are what the model may see.
    fn parts(&self) -> [String; 5] {
        let ends = ["\n", ". "]
            .into_iter()
            .filter_map(|end| self.description.find(end));
        let (summary, details) = self
            .description
            .split_at(ends.min().unwrap_or(self.description.len()));
        let route = self.tool.map(route).unwrap_or_default();
        let inputs = self.tool.map(inputs).unwrap_or_default();
        [
            self.name.into(),
            summary.into(),
            route,
            details.into(),
            inputs,
        ]
    }
}

/// The segments of its path that no input fills.
fn fixed_segments(tool: &Tool) -> Vec<String> {
    let path = tool.request.visible_path();
    let fixed = path.split('/').filter(|segment| !segment.starts_with('{'));
    fixed.map(String::from).collect()
}

fn route(tool: &Tool) -> String {
    let verb = match tool.request.method().as_str() {
        "POST" => "create",
        "PUT" | "PATCH" => "update",
        "DELETE" => "delete",
        _ => "get",
    };
    format!("{} {verb}", fixed_segments(tool).join(" "))
}

fn action(tool: &Tool) -> Action {
    if tool.is_read_only() {
        Action::Read
    } else {
        Action::Write
    }
}

/// Names and choices often say what a general tool can do, as `state: closed` does for an update.
fn inputs(tool: &Tool) -> String {
    let Some(Value::Object(properties)) = tool.schema().get("properties") else {
        return String::new();
    };
    let mut words = Vec::new();
    for (name, schema) in properties {
        words.extend(json::each(&schema["enum"]).iter().filter_map(Value::as_str));
        words.push(name);
    }
    words.join(" ")
}

pub struct Index {
    /// One for each of [`ToolText::parts`], over all tools.
    parts: Vec<Bm25>,
    tools: Vec<IndexedTool>,
}

struct IndexedTool {
    /// What its name scores for a query that has every word of it.
    whole_name: f32,
    action: Option<Action>,
    /// The stems of the last fixed segment of its path.
    resource: Vec<String>,
}

pub struct Hit {
    pub position: usize,
    /// Whether the tool has more than half of the query's words.
    pub fits_well: bool,
}

/// How a tool matches the words of a query.
#[derive(Default)]
struct Tally {
    score: f32,
    score_of_name: f32,
    expected_terms: usize,
}

impl Index {
    pub fn new<'a>(pages: impl Iterator<Item = ToolText<'a>>) -> Self {
        let pages = Vec::from_iter(pages);
        let mut texts: [Vec<Vec<String>>; WEIGHTS.len()] = Default::default();
        for page in &pages {
            for (part, text) in page.parts().iter().enumerate() {
                let mut stems = words::stems(text);
                if part == NAME_PART {
                    // A name such as `orderEditOrder` only repeats its group.
                    stems = IndexSet::<String>::from_iter(stems).into_iter().collect();
                }
                texts[part].push(stems);
            }
        }
        let parts: Vec<Bm25> = texts.iter().map(|part| Bm25::new(part)).collect();
        let mut tools = Vec::new();
        for (position, page) in pages.iter().enumerate() {
            let name = &texts[NAME_PART][position];
            let resource = page.tool.and_then(|tool| fixed_segments(tool).pop());
            tools.push(IndexedTool {
                whole_name: parts[NAME_PART].score(position, name) * WEIGHTS[NAME_PART],
                action: page.tool.map(action),
                resource: words::stems(&resource.unwrap_or_default()),
            });
        }
        Self { parts, tools }
    }

    /// The tools that match, best first.
    pub fn rank(&self, query: &str) -> Vec<Hit> {
        let query = Query::read(query);
        let mut tallies: HashMap<usize, Tally> = HashMap::new();
        for term in &query.terms {
            for (position, scores) in self.matches(term) {
                let best = scores.iter().copied().fold(0.0, f32::max);
                let tally = tallies.entry(position).or_default();
                tally.score += best + REPEAT_WEIGHT * (scores.iter().sum::<f32>() - best);
                tally.score_of_name += scores[NAME_PART];
                tally.expected_terms += usize::from(term.is_expected);
            }
        }
        for (position, tally) in &mut tallies {
            tally.score *= self.tools[*position].gain(&query, tally.score_of_name);
        }
        let mut ranked = Vec::from_iter(tallies);
        ranked.sort_by(|(a, of_a), (b, of_b)| of_b.score.total_cmp(&of_a.score).then(a.cmp(b)));
        let expected_terms = query.terms.iter().filter(|term| term.is_expected).count();
        let hits = ranked.into_iter().map(|(position, tally)| Hit {
            position,
            fits_well: 2 * tally.expected_terms > expected_terms,
        });
        hits.collect()
    }

    /// For each tool that has the word or a synonym, how well each of its parts matches.
    fn matches(&self, term: &Term) -> HashMap<usize, [f32; WEIGHTS.len()]> {
        let mut tools: HashMap<usize, [f32; WEIGHTS.len()]> = HashMap::new();
        let synonyms = term.synonyms.iter().map(|stems| (stems, SYNONYM_WEIGHT));
        for (stems, closeness) in synonyms.chain([(&term.stems, 1.0)]) {
            for (part, index) in self.parts.iter().enumerate() {
                for (position, score) in index.matches(stems) {
                    let best = &mut tools.entry(position).or_default()[part];
                    *best = best.max(score * WEIGHTS[part] * closeness);
                }
            }
        }
        tools
    }
}

impl IndexedTool {
    /// What its score is multiplied by.
    fn gain(&self, query: &Query, score_of_name: f32) -> f32 {
        let mut gain = 1.0;
        if score_of_name > 0.0 {
            gain *= 1.0 + WHOLE_NAME_GAIN * (score_of_name / self.whole_name).min(1.0);
        }
        if query.action.is_some() && query.action == self.action {
            gain *= 1.0 + ACTION_GAIN;
        }
        if !self.resource.is_empty() && self.resource.iter().all(|stem| query.has_stem(stem)) {
            gain *= 1.0 + RESOURCE_GAIN;
        }
        gain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUARDFILE: &str = r#"wrap shop {
        base-url "shop.example"
        auth none
        can list orderNotes { path "/notes"; describe "Notes on orders. Orders may have notes about other orders." }
        can delete order { path "/orders/{id}" }
        can edit order { path "/orders/{id}"; body { field "state" type="string" { enum "paid" "shipped" } } }
        can get org { path "/org"; }
    }
    pin "get_org" { query "region" literal "north" }"#;

    fn found(query: &str) -> Vec<String> {
        let tools = crate::formats::load::compile("shop.kdl".as_ref(), GUARDFILE)
            .unwrap()
            .plan
            .tools;
        let pages = tools.iter().map(|it| ToolText {
            name: it.name(),
            description: it.description(),
            tool: Some(it),
        });
        Index::new(pages)
            .rank(query)
            .into_iter()
            .map(|hit| tools[hit.position].name().into())
            .collect()
    }

    #[test]
    fn a_query_need_not_use_the_api_s_words() {
        assert_eq!(found("remove an order")[0], "delete_order");
        assert_eq!(found("mark an order as shipped")[0], "edit_order");
        assert_eq!(found("our organization"), ["get_org"]);
    }

    #[test]
    fn a_tool_that_is_named_in_full_outranks_a_narrower_one() {
        let tools = [
            ("close_order_note_thread", "Close order notes."),
            (
                "close_order",
                "Close an order, and send a receipt to the customer, store and carrier.",
            ),
            ("list_stores", "Every store that takes goods."),
        ];
        let pages = tools.iter().map(|(name, description)| ToolText {
            name,
            description: (*description).into(),
            tool: None,
        });
        let hits = Index::new(pages).rank("close an order");
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.position)), [1, 0]);
    }

    #[test]
    fn a_pin_cannot_be_found() {
        assert!(found("region north").is_empty());
    }
}
