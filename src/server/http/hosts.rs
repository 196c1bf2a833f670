//! Keeps web pages out: by `Host` against DNS rebinding, and by `Origin` against cross-site posts.

use http::header::{self, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, HeaderValue, Uri};

use super::body::HttpResponse;
use crate::base::host::{ip_address, is_loopback};

/// Loopback names are always allowed, and so is a page that the server itself served.
#[derive(Default)]
pub struct Hosts {
    /// One without a port allows every port.
    pub names: Vec<Authority>,
    pub origins: Vec<String>,
    /// Rebinding needs a name, so a server that is open to the network can take any address.
    pub takes_addresses: bool,
}

impl Hosts {
    /// Returns the origin of a page elsewhere that may call.
    pub fn check(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>, &'static str> {
        let mut hosts = headers.get_all(HOST).iter();
        let host = hosts
            .next()
            .filter(|_| hosts.next().is_none())
            .and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = host
            .filter(|host| self.takes(host))
            .ok_or("This Host is not allowed; see --allow-host.")?;
        let is_own = |origin: Uri| {
            let is_same = |other: &Authority| {
                *other == host
                    || (is_loopback(other.host())
                        && is_loopback(host.host())
                        && other.port_u16() == host.port_u16())
            };
            origin.scheme().is_some() && origin.authority().is_some_and(is_same)
        };
        match headers.get_all(ORIGIN).iter().collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [origin] if self.origins.iter().any(|allowed| origin == allowed) => {
                Ok(Some(origin.clone()))
            }
            [origin] if Uri::try_from(origin.as_bytes()).is_ok_and(is_own) => Ok(None),
            _ => Err("This Origin is not allowed; see --allow-origin."),
        }
    }

    fn takes(&self, host: &Authority) -> bool {
        let is_named = |name: &Authority| {
            name == host || (name.port().is_none() && name.host().eq_ignore_ascii_case(host.host()))
        };
        !host.as_str().contains('@')
            && (is_loopback(host.host())
                || (self.takes_addresses && ip_address(host.host()).is_some())
                || self.names.iter().any(is_named))
    }
}

/// Lets the browser show an answer to an allowed page. `asked` is the headers that it wants to send.
pub fn share_with(origin: HeaderValue, asked: Option<HeaderValue>, response: &mut HttpResponse) {
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::VARY, HeaderValue::from_static("origin"));
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_METHODS,
        HeaderValue::from_static("GET, POST, DELETE"),
    );
    headers.insert(
        header::ACCESS_CONTROL_EXPOSE_HEADERS,
        HeaderValue::from_static("mcp-session-id, www-authenticate, retry-after"),
    );
    if let Some(asked) = asked {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, asked);
    }
}
