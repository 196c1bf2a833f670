//! AWS Signature Version 4, by AWS's own library.

use std::borrow::Cow;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    self, PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode,
};
use aws_sigv4::sign::v4::SigningParams;
use http::HeaderValue;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::message::Request;
use super::signer::Signer;
use crate::base::url_encoding::encode_bytes_keeping_slashes;
use crate::call::outcome::{CallError, ErrorKind};

/// A proxy on the way may rewrite these, which would void the signature.
const UNSIGNED_HEADERS: [&str; 4] = ["accept-encoding", "baggage", "traceparent", "tracestate"];

impl Signer<'_> {
    /// Returns the signature.
    pub(super) fn add_headers(
        &self,
        request: &mut Request,
        now: SystemTime,
    ) -> Result<String, CallError> {
        let identity = Credentials::new(
            &self.access_key_id,
            &self.secret_key,
            self.session_token.clone(),
            None,
            "tenon",
        )
        .into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(&self.settings.region)
            .name(&self.settings.service)
            .time(now)
            .settings(self.library_settings())
            .build()
            .map_err(cannot_sign)?;
        let signable = SignableRequest::new(
            request.method(),
            self.url_to_sign(request.url())?,
            request
                .headers()
                .filter(|(name, _)| !UNSIGNED_HEADERS.contains(name)),
            SignableBody::Bytes(request.body().unwrap_or_default()),
        )
        .map_err(cannot_sign)?;
        let (instructions, signature) = http_request::sign(signable, &params.into())
            .map_err(cannot_sign)?
            .into_parts();
        let (headers, _) = instructions.into_parts();
        for header in headers {
            let mut value =
                HeaderValue::from_bytes(header.value().as_bytes()).map_err(cannot_sign)?;
            value.set_sensitive(true);
            request.headers.insert(header.name(), value);
        }
        Ok(signature)
    }

    fn library_settings(&self) -> SigningSettings {
        let mut settings = SigningSettings::default();
        if self.settings.is_s3() {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        if self.settings.sends_payload_hash() {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        }
        settings
    }

    /// S3 decodes the path and encodes it its own way, in which `%2F` is `/` and `:` is `%3A`.
    fn url_to_sign<'u>(&self, text: &'u str) -> Result<Cow<'u, str>, CallError> {
        if !self.settings.is_s3() {
            return Ok(text.into());
        }
        let url = Url::parse(text).map_err(cannot_sign)?;
        let object: Vec<u8> = percent_decode_str(url.path()).collect();
        let parts = [
            &url[..Position::BeforePath],
            &encode_bytes_keeping_slashes(&object),
            &url[Position::AfterPath..],
        ];
        Ok(parts.concat().into())
    }
}

/// The library's own words are left out, since they can quote the request.
fn cannot_sign<E>(_: E) -> CallError {
    CallError::new(
        ErrorKind::Input,
        "The request cannot be signed: its URL is too long or has a character that must be percent-encoded.",
    )
}
