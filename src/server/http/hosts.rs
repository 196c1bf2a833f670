//! Keeps web pages out: by `Host` against DNS rebinding, and by `Origin` against cross-site posts.

use std::net::IpAddr;

use http::header::{HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, Uri};

pub struct Hosts;

impl Hosts {
    pub fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let mut hosts = headers.get_all(HOST).iter();
        let host =
            hosts.next().filter(|_| hosts.next().is_none()).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = host
            .filter(|host| is_loopback(host.host()) && !host.as_str().contains('@'))
            .ok_or("This Host is not allowed.")?;
        let is_own = |origin: &Uri| {
            origin.scheme().is_some()
                && origin
                    .authority()
                    .is_some_and(|origin| is_loopback(origin.host()) && origin.port_u16() == host.port_u16())
        };
        let is_allowed =
            |origin: &http::HeaderValue| Uri::try_from(origin.as_bytes()).is_ok_and(|origin| is_own(&origin));
        if headers.get_all(ORIGIN).iter().all(is_allowed) { Ok(()) } else { Err("This Origin is not allowed.") }
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
