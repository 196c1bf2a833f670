//! Where each setting may stand, to tell a user who has put it elsewhere.

/// A place as a guardfile and as a connector have it, and its settings.
struct Home {
    in_guardfile: &'static str,
    in_connector: Option<&'static str>,
    settings: &'static str,
}

const HOMES: [Home; 9] = [
    Home {
        in_guardfile: "in a grant",
        in_connector: Some("in an operation"),
        settings: "path method effect base-url auth template require lookup restrict unrestricted follow-redirects \
            scope confirm reject-empty-argument fail-when keep response returns omit redact reject-empty raw-response \
            max-result paginate cache quota mark remember rate-limit retries",
    },
    Home {
        in_guardfile: "in a grant",
        in_connector: None,
        settings: "op describe params query headers body set input graphql pin content-type extra-fields \
            send-nulls",
    },
    Home {
        in_guardfile: "directly inside `wrap`",
        in_connector: Some("at the top level"),
        settings: "base-url auth header restrict require redact provider tls",
    },
    Home {
        in_guardfile: "directly inside `wrap`",
        in_connector: None,
        settings: "can override never cannot inherit spec spec-root mcp pin",
    },
    Home {
        in_guardfile: "beside `wrap`",
        in_connector: Some("at the top level"),
        settings: "description instructions resource prompt server-info withhold approvals memory rate-limit retries",
    },
    Home {
        in_guardfile: "in a grant's `response`",
        in_connector: Some("in an operation's `response`"),
        settings: "json-path include-metadata",
    },
    Home {
        in_guardfile: "in a `restrict`",
        in_connector: Some("in a `restrict`"),
        settings: "except",
    },
    Home {
        in_guardfile: "in a `lookup`",
        in_connector: Some("in a `lookup`"),
        settings: "without partial optional paginate",
    },
    Home {
        in_guardfile: "in a grant's `params`, `query`, `headers`, `body` or `input`",
        in_connector: None,
        settings: "field array object",
    },
];

/// Such as "in a grant or directly inside `wrap`".
pub fn places_of(setting: &str, is_connector: bool) -> Option<String> {
    let setting = setting.replace('_', "-");
    let homes = HOMES
        .iter()
        .filter(|home| home.settings.split(' ').any(|own| own == setting));
    let places = homes.filter_map(|home| match is_connector {
        true => home.in_connector,
        false => Some(home.in_guardfile),
    });
    let places = Vec::from_iter(places);
    (!places.is_empty()).then(|| places.join(", or "))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use regex::Regex;

    use super::*;

    #[test]
    fn the_manual_lists_each_node_in_its_places() {
        let row = Regex::new(r"(?m)^\| \[`([a-z-]+).*\) \| ([a-z, ]+) \|").unwrap();
        let mut listed = BTreeSet::new();
        for found in row.captures_iter(include_str!("../../../docs/language.md")) {
            let (_, [node, places]) = found.extract();
            listed.extend(places.split(", ").map(|place| (node, place)));
        }
        let mut known = BTreeSet::from([("wrap", "top")]);
        for home in &HOMES {
            let place = match home.in_guardfile {
                "in a grant" => "grant",
                "directly inside `wrap`" => "wrap",
                "beside `wrap`" => "top",
                _ => continue,
            };
            known.extend(home.settings.split(' ').map(|node| (node, place)));
        }
        // Other tools' spellings are in the reference alone.
        known.retain(|(node, _)| !["cannot", "header"].contains(node));
        assert_eq!(
            Vec::from_iter(listed.symmetric_difference(&known)),
            [] as [&(&str, &str); 0]
        );
    }
}
