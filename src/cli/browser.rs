//! The part of a login that happens in a browser, which comes back to loopback.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Exit, print};
use crate::plan::OAuth;
use crate::runtime::credential::{Clients, Login};
use crate::server::accept::{self, PlainResponse};

pub const LOGIN_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy)]
pub struct Browser {
    /// Otherwise the address is only printed.
    pub opens: bool,
    pub timeout: Duration,
}

/// Where the browser comes back to.
pub struct Redirect {
    listener: TcpListener,
    pub url: String,
}

impl Redirect {
    pub async fn listen(url: &str) -> Result<Self, Exit> {
        let mut address = Url::parse(url).map_err(Exit::internal)?;
        let cannot_listen =
            |error| Exit::usage(format!("cannot listen for the browser at {url}: {error}"));
        let addresses = address.socket_addrs(|| None).map_err(cannot_listen)?;
        let listener = TcpListener::bind(addresses.as_slice())
            .await
            .map_err(cannot_listen)?;
        // Providers compare it as text, so it is sent as written, unless it asks for any free port.
        let mut url = url.to_owned();
        if address.port() == Some(0) {
            let _ = address.set_port(Some(listener.local_addr().map_err(cannot_listen)?.port()));
            url = address.into();
        }
        Ok(Self { listener, url })
    }
}

impl Browser {
    pub async fn log_in(
        self,
        oauth: &OAuth,
        redirect: Redirect,
        clients: &Clients,
    ) -> Result<(), Exit> {
        let login = Login::start(oauth, redirect.url).await?;
        print::note(&format!("To log in, open this address:\n\n{}\n", login.url));
        if self.opens {
            open_from_terminal(login.url.to_string());
        }
        let answer = wait_for_browser(redirect.listener, &login.state);
        let Ok(answer) = tokio::time::timeout(self.timeout, answer).await else {
            return Err(Exit::usage(format!(
                "the browser did not come back within {}",
                humantime::format_duration(self.timeout)
            )));
        };
        let is_renewable = login.finish(&answer.unwrap_or_default(), clients).await?;
        print::note("Logged in. The login is in the secret store.");
        if !is_renewable {
            print::note(
                "The server gave no refresh token, so the login ends with its access token. Most give one for the scope `offline_access`, and Google for `access-type \"offline\"`.",
            );
        }
        Ok(())
    }
}

/// If this fails, the user has the address.
pub fn open_from_terminal(url: String) {
    if std::io::stderr().is_terminal() {
        // Some launchers wait, and the browser must be heard meanwhile.
        std::thread::spawn(move || open::that_detached(url));
    }
}

/// The query of the first request that has this login's state. Any page could send others.
async fn wait_for_browser(listener: TcpListener, state: &str) -> Option<String> {
    let found = Arc::new(OnceLock::new());
    let stop = CancellationToken::new();
    let answer = {
        let found = found.clone();
        let stop = stop.clone();
        let state = state.to_owned();
        move |request: http::Request<hyper::body::Incoming>| {
            let query = request.uri().query().unwrap_or_default();
            let is_ours = url::form_urlencoded::parse(query.as_bytes())
                .any(|(name, value)| name == "state" && value == state);
            if is_ours {
                let _ = found.set(query.to_owned());
                stop.cancel();
            }
            std::future::ready(page(is_ours))
        }
    };
    accept::serve_plain(listener, stop, answer).await;
    found.get().cloned()
}

fn page(is_ours: bool) -> PlainResponse {
    if is_ours {
        return PlainResponse::new(
            "You can close this page, and go back to the terminal.\n".into(),
        );
    }
    let mut page = PlainResponse::new("This is not the login that tenon is waiting for.\n".into());
    *page.status_mut() = http::StatusCode::BAD_REQUEST;
    page
}
