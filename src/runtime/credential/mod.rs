//! Reads the values that a definition only points to, and keeps them out of sight.

mod at_hand;
mod base_url;
mod clients;
mod errors;
mod known;
mod oauth;
mod resolver;
mod signing;
mod source;
mod values;

pub use at_hand::resolve_at_hand;
pub use base_url::read as read_base_url;
pub use clients::Clients;
pub use known::KnownSecrets;
pub use oauth::{AuthorizationServer, DiscoveryError, Login, Tokens, register};
pub use resolver::{Resolver, resolve_masked};
pub use source::{read, read_if_set};
pub use values::read_pin;
