//! OAuth 2 as a client.

mod discovery;
mod endpoint;
mod exchange;
mod login;
mod registration;
mod stored;
mod tokens;

pub use discovery::{AuthorizationServer, DiscoveryError};
pub use exchange::SubjectToken;
pub use login::Login;
pub use registration::register;
pub use tokens::Tokens;
