//! Signs a finished request with AWS Signature Version 4.

use std::time::SystemTime;

use parking_lot::Mutex;

use super::message::Request;
use crate::call::mask::Masker;
use crate::call::outcome::CallError;
use crate::plan::AwsSigV4;

/// The keys that were read for one call.
pub struct Signer<'t> {
    pub(super) settings: &'t AwsSigV4,
    pub(super) access_key_id: String,
    pub(super) secret_key: String,
    pub(super) session_token: Option<String>,
    /// Each signature made so far. Whoever learns one can repeat its request for some minutes.
    signatures: Mutex<Masker>,
}

impl<'t> Signer<'t> {
    pub fn new(
        settings: &'t AwsSigV4,
        access_key_id: String,
        secret_key: String,
        session_token: Option<String>,
    ) -> Self {
        Self {
            settings,
            access_key_id,
            secret_key,
            session_token,
            signatures: Mutex::default(),
        }
    }

    /// What tells one signer from another. The id alone does not: anybody can claim one.
    pub fn identity(&self) -> [&str; 3] {
        [
            &self.access_key_id,
            &self.secret_key,
            self.session_token.as_deref().unwrap_or_default(),
        ]
    }

    pub fn add_signatures_to(&self, masker: &mut Masker) {
        masker.add_all(&self.signatures.lock());
    }

    /// Nothing may change the request afterwards.
    pub fn sign(&self, request: &mut Request, now: SystemTime) -> Result<(), CallError> {
        let signature = self.add_headers(request, now)?;
        self.signatures.lock().add(&signature);
        Ok(())
    }

    /// No definition that signs loads in such a build.
    #[cfg(not(feature = "aws"))]
    fn add_headers(&self, _: &mut Request, _: SystemTime) -> Result<String, CallError> {
        let message = format!("This build cannot sign for {}.", self.settings.service);
        Err(CallError::new(
            crate::call::outcome::ErrorKind::Internal,
            message,
        ))
    }
}
