//! The shortcut and the SDK must give the same answer to every call that the shortcut takes.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tokio::net::TcpListener;

use super::*;
use crate::formats::load;
use crate::runtime::gateway::{Gateway, GatewayOptions};
use crate::server::accept;
use crate::server::caller::anonymous;

const STATELESS_META: &str = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}"#;

#[derive(Debug)]
struct Sent {
    headers: Vec<(&'static str, String)>,
    body: String,
}

/// Mostly one of `usual`, so that a message has few faults, and each of them counts.
fn mostly(usual: &'static [&str], odd: &'static [&str]) -> impl Strategy<Value = &'static str> {
    prop_oneof![12 => select(usual), 1 => select(odd)]
}

/// `NAME` and `META` stand for what the revision asks for, and `|` parts the values of a repeated header.
fn headers() -> impl Strategy<Value = Vec<(&'static str, &'static str)>> {
    let header = |name, usual, odd| (Just(name), mostly(usual, odd)).boxed();
    vec![
        header(
            "accept",
            &[
                "application/json, text/event-stream",
                "text/event-stream, application/json",
            ],
            &[
                "",
                "*/*",
                "application/json",
                "application/json, text/event-stream;q=0",
            ],
        ),
        header(
            "content-type",
            &["application/json"],
            &[
                "",
                "text/plain",
                "text/plain|application/json",
                "application/json; charset=utf-8",
            ],
        ),
        header(
            "mcp-protocol-version",
            &["REVISION"],
            &[
                "",
                "2026-07-28",
                "2025-06-18",
                "2031-01-01",
                "é",
                "REVISION|REVISION",
            ],
        ),
        header("mcp-session-id", &["", "one", "ask.two"], &["one|two"]),
        header(
            "mcp-method",
            &["tools/call"],
            &["", "tools/list", "tools/call|tools/call"],
        ),
        header(
            "mcp-name",
            &["NAME"],
            &["", "other", "NAME|other", "=?base64?Z2V0X2l0ZW0=?="],
        ),
    ]
}

fn body() -> impl Strategy<Value = String> {
    let version = mostly(
        &[r#""jsonrpc":"2.0","#],
        &[
            "",
            r#""jsonrpc":"1.0","#,
            r#""jsonrpc":2,"#,
            r#""jsonrpc":"2.0","result":{},"#,
        ],
    );
    let id = mostly(
        &[r#""id":7,"#, r#""id":"a\"é","#, r#""id":-1,"#],
        &[
            "",
            r#""id":null,"#,
            r#""id":1.5,"#,
            r#""id":1,"id":2,"#,
            r#""id":18446744073709551615,"#,
            r#""id":[1],"#,
        ],
    );
    let arguments = mostly(
        &[
            r#","arguments":{"id":"text"}"#,
            r#","arguments":{"id":"json"}"#,
            r#","arguments":{"id":"gone"}"#,
            r#","arguments":{"id":"png"}"#,
            r#","arguments":{}"#,
        ],
        &[
            "",
            r#","arguments":null"#,
            r#","arguments":[1]"#,
            r#","arguments":{"id":1,"id":2}"#,
            r#","arguments":{},"arguments":{}"#,
            r#","arguments":{"#,
        ],
    );
    let meta = mostly(
        &[
            r#","_meta":{META"a":1}"#,
            r#","_meta":{META"progressToken":"p"}"#,
        ],
        &[
            "",
            r#","_meta":null"#,
            r#","_meta":[]"#,
            r#","_meta":{},"_meta":{}"#,
            r#","_meta":{META"progressToken":{}}"#,
            r#","_meta":{META"io.modelcontextprotocol/protocolVersion":"2025-11-25"}"#,
            r#","_meta":{META"io.modelcontextprotocol/protocolVersion":7}"#,
            r#","_meta":{META"io.modelcontextprotocol/clientCapabilities":7}"#,
            r#","_meta":{META"io.modelcontextprotocol/clientInfo":7}"#,
            r#","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}"#,
        ],
    );
    let more = mostly(
        &[""],
        &[
            r#","requestState":"x""#,
            r#","inputResponses":{}"#,
            r#","task":{}"#,
            r#","name":"get_item""#,
        ],
    );
    let shape = mostly(
        &[r#"{HEAD"method":"tools/call","params":{PARAMS}}"#],
        &[
            r#"{HEAD"method":"tools/call","params":["NAME",{}]}"#,
            r#"["2.0",1,"tools/call",{PARAMS}]"#,
            r#"{HEAD"method":"tools/call","params":{PARAMS}} x"#,
        ],
    );
    (shape, version, id, arguments, meta, more).prop_map(
        |(shape, version, id, arguments, meta, more)| {
            let params = format!(r#""name":"NAME"{arguments}{meta}{more}"#);
            shape
                .replace("HEAD", &[version, id].concat())
                .replace("PARAMS", &params)
        },
    )
}

fn sent() -> impl Strategy<Value = Sent> {
    let revision = select(
        &[
            "2024-11-05",
            "2025-03-26",
            "2025-06-18",
            "2025-11-25",
            "2026-07-28",
            "2026-07-28",
        ][..],
    );
    let name = mostly(
        &["get_item"],
        &["get_nothing", "get_scoped", "get_confirmed", "server_info"],
    );
    (revision, name, headers(), body()).prop_map(|(revision, name, headers, body)| {
        let meta = if revision == "2026-07-28" {
            format!("{STATELESS_META},")
        } else {
            String::new()
        };
        let fill = |text: &str| {
            text.replace("NAME", name)
                .replace("REVISION", revision)
                .replace("META", &meta)
        };
        let values = |(name, list): (&'static str, &'static str)| {
            list.split_terminator('|').map(move |value| (name, value))
        };
        let headers = headers.into_iter().flat_map(values);
        Sent {
            headers: headers.map(|(name, value)| (name, fill(value))).collect(),
            body: fill(&body),
        }
    })
}

async fn start_endpoint() -> McpRoute {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let guardfile = format!(
        r#"wrap test {{
            base-url "http://{}"
            auth none
            can get item {{ path "/{{id}}" }}
            can get scoped {{ path "/{{id}}"; scope "admin" }}
            can get confirmed {{ path "/{{id}}"; confirm "Really?" }}
        }}"#,
        listener.local_addr().unwrap()
    );
    tokio::spawn(accept::serve_plain(
        listener,
        Default::default(),
        |request| {
            let (status, media_type, body): (_, _, &[u8]) = match request.uri().path() {
                "/json" => (200, "application/json", br#"{"a": "\u00e9"}"#),
                "/png" => (200, "image/png", b"\x89PNG\r\n\x1a\n\0"),
                "/gone" => (404, "text/plain", b"gone"),
                _ => (200, "text/plain", b"two\nlines"),
            };
            let response = http::Response::builder()
                .status(status)
                .header("content-type", media_type);
            std::future::ready(response.body(Full::from(body)).unwrap())
        },
    ));
    let options = GatewayOptions {
        ignore_proxies: true,
        ..GatewayOptions::default()
    };
    let definition = load::compile("test.kdl".as_ref(), &guardfile).unwrap();
    McpRoute::new(Handler::new(Gateway::new(vec![definition], options), false).unwrap())
}

fn opened(endpoint: &McpRoute, sent: &Sent) -> (Parts, Envelope) {
    let mut request = http::Request::post("/mcp")
        .header("host", "localhost")
        .extension(anonymous());
    for (name, value) in &sent.headers {
        request = request.header(*name, value.as_bytes());
    }
    let (mut parts, ()) = request.body(()).unwrap().into_parts();
    let mut envelope = Envelope::open(
        sent.body.clone(),
        endpoint.handler.gateway.memory.reservation(),
    );
    if let Some(arguments) = envelope.arguments.take() {
        parts.extensions.insert(arguments);
    }
    (parts, envelope)
}

async fn as_seen(response: HttpResponse) -> (StatusCode, HeaderMap, Bytes) {
    let (parts, body) = response.into_parts();
    (
        parts.status,
        parts.headers,
        body.collect().await.unwrap().to_bytes(),
    )
}

#[test]
fn the_shortcut_answers_as_the_sdk_does() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let endpoint = runtime.block_on(start_endpoint());
    let (on_old, on_new, left) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let mut runner = TestRunner::new(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let compare = |sent: Sent| {
        let (
            parts,
            Envelope {
                id, method, rest, ..
            },
        ) = opened(&endpoint, &sent);
        let rest = rest.unwrap();
        if method != "tools/call" || endpoint.handler.ordinary_call(&parts, &rest).is_none() {
            left.update(|count| count + 1);
            return Ok(());
        }
        let tally = if revision(&parts.headers) == Some("2026-07-28") {
            &on_new
        } else {
            &on_old
        };
        tally.update(|count| count + 1);
        runtime.block_on(async {
            let by_sdk = as_seen(endpoint.hand_to_sdk(parts.clone(), rest.clone()).await).await;
            let by_shortcut = as_seen(endpoint.dispatch(parts, &method, id, rest).await).await;
            prop_assert_eq!(by_shortcut, by_sdk);
            Ok(())
        })
    };
    runner.run(&sent(), compare).unwrap();
    for count in [on_old, on_new, left] {
        assert!(count.get() > 400, "only {count:?} cases of one kind");
    }
}
