//! An OAuth issuer that publishes one key, and signs whatever a test asks for.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Reply, Upstream};

const AUDIENCE: &str = "https://tenon.example/mcp";

pub struct Issuer {
    pub server: Upstream,
    key: rcgen::KeyPair,
    key_id: &'static str,
}

impl Issuer {
    pub fn start() -> Self {
        let mut issuer = Self {
            server: Upstream::start(),
            key: rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap(),
            key_id: "",
        };
        issuer.rotate("first");
        issuer
    }

    /// Replaces the key, and withdraws the old one.
    pub fn rotate(&mut self, key_id: &'static str) {
        (self.key, self.key_id) = (
            rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap(),
            key_id,
        );
        let (x, y) = self.key.public_key_raw()[1..].split_at(48);
        let [x, y] = [x, y].map(|half| URL_SAFE_NO_PAD.encode(half));
        let keys =
            json!({ "keys": [{ "kty": "EC", "crv": "P-384", "kid": key_id, "x": x, "y": y }] });
        let metadata =
            json!({ "issuer": self.server.url(""), "jwks_uri": self.server.url("/keys") });
        self.server.script(move |request| {
            Reply::json(if request.path() == "/keys" {
                &keys
            } else {
                &metadata
            })
        });
    }

    /// The options that make `serve` trust this issuer.
    pub fn options(&self) -> String {
        format!(
            "--jwt-issuer {} --jwt-audience {AUDIENCE}",
            self.server.url("")
        )
    }

    /// A valid token, with these claims changed. A null removes its claim.
    pub fn token(&self, changes: Value) -> String {
        self.sign(&self.claims(changes))
    }

    /// With a claim whose JSON no `Value` can hold.
    pub fn token_with_raw_claim(&self, name: &str, json: &str) -> String {
        let claims = self.claims(json!({ name: "RAW" })).to_string();
        self.sign(&RawValue::from_string(claims.replace("\"RAW\"", json)).unwrap())
    }

    fn claims(&self, changes: Value) -> Value {
        let expiry = jsonwebtoken::get_current_timestamp() + 3600;
        let mut claims =
            json!({ "iss": self.server.url(""), "aud": AUDIENCE, "sub": "ann", "exp": expiry });
        let members = claims.as_object_mut().unwrap();
        members.extend(changes.as_object().unwrap().clone());
        members.retain(|_, value| !value.is_null());
        claims
    }

    fn sign(&self, claims: &impl serde::Serialize) -> String {
        let header = Header {
            kid: Some(self.key_id.into()),
            ..Header::new(Algorithm::ES384)
        };
        jsonwebtoken::encode(
            &header,
            claims,
            &EncodingKey::from_ec_der(self.key.serialized_der()),
        )
        .unwrap()
    }
}
