//! The value of each guard, in a few words.

use super::guard::{Guard, has_default_bucket, retries, tls_sources};
use super::summary;
use crate::base::limits::show_size;
use crate::plan::{Fields, GraphqlOperation, Omit, Plan, RateLimit, Tool};

impl Guard {
    /// Its value in a few words, if it has one.
    pub fn describe(self, plan: &Plan, tool: &Tool) -> Option<String> {
        let controls = &tool.controls;
        let shaping = &controls.shaping;
        let flag = |is_set: bool| is_set.then(|| "yes".to_owned());
        match self {
            Self::Effect => Some(tool.effect().name().into()),
            Self::Scope => list(controls.scopes.iter().cloned(), ", "),
            Self::Confirm => controls.confirm.clone(),
            Self::MutuallyExclusive => list(
                controls
                    .exclusive
                    .iter()
                    .map(|group| group.value.join(" | ")),
                ", ",
            ),
            Self::RejectEmptyArgument => list(
                controls.not_empty.iter().map(|name| name.value.clone()),
                ", ",
            ),
            Self::FollowRedirects => flag(controls.follow_redirects),
            Self::Paginate => {
                let paginate = &controls.paginate.as_ref()?.value;
                Some(format!(
                    "{}, at most {} pages",
                    summary::of_paging(paginate),
                    paginate.max_pages
                ))
            }
            Self::Cache => {
                Some(humantime::format_duration(controls.cache.as_ref()?.value).to_string())
            }
            Self::Graphql => Some(match shaping.graphql? {
                GraphqlOperation::Query => "a query, which fails on `errors`".into(),
                GraphqlOperation::Mutation => "a mutation, which fails on `errors`".into(),
            }),
            Self::FailWhen => {
                let fail_when = shaping.fail_when.as_ref()?;
                let text = &fail_when.query.value.text;
                Some(if fail_when.shows_reply {
                    format!("{text}, and the error shows the reply")
                } else {
                    text.clone()
                })
            }
            Self::JsonPath => Some(shaping.json_path.as_ref()?.path.to_string()),
            Self::Returns => shaping.returns.as_ref().map(summary::of_fields),
            Self::Omit => shaping.omit.as_ref().map(describe_omit),
            Self::IncludeMetadata => {
                let headers = shaping.metadata.as_ref()?.iter().map(ToString::to_string);
                list(["status".to_owned()].into_iter().chain(headers), ", ")
            }
            Self::RejectEmpty => flag(shaping.reject_empty),
            Self::RawResponse => flag(shaping.raw),
            Self::MaxResult => shaping.max_result.map(show_size),
            Self::Retries => Some(retries(plan, tool).to_string()),
            Self::RateLimit => list(
                plan.budget
                    .limits_on(tool.name())
                    .map(|limit| describe_limit(plan, limit)),
                " and ",
            ),
            Self::RateLimitStore => Some(format!("from {}", plan.budget.store.as_ref()?)),
            Self::Tls => {
                let parts = tls_sources(&plan.tls).into_iter();
                list(
                    parts.filter_map(|(part, source)| Some(format!("{part} from {}", source?))),
                    ", ",
                )
            }
        }
    }
}

fn describe_omit(omit: &Omit) -> String {
    let (mut anywhere, mut anchored) = (Fields::default(), Fields::default());
    for field in omit.fields() {
        if field.is_anchored {
            anchored.add(&field.path);
        } else {
            anywhere.add(&field.path);
        }
    }
    let parts = [(anywhere, ""), (anchored, "from the top only: ")]
        .into_iter()
        .filter(|(fields, _)| !fields.0.is_empty())
        .map(|(fields, label)| format!("{label}{}", summary::of_fields(&fields)));
    parts.collect::<Vec<_>>().join("; ")
}

fn describe_limit(plan: &Plan, limit: &RateLimit) -> String {
    let mut text = limit.to_string();
    if limit.tool.is_some() {
        text += " for this tool";
    }
    if !has_default_bucket(plan, limit) {
        text += &format!(" in bucket {}", limit.bucket);
    }
    text
}

fn list(items: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    let items: Vec<String> = items.collect();
    (!items.is_empty()).then(|| items.join(separator))
}
