"""A real OAuth server, oidc-provider, behind a relay."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl
from uuid import uuid4

import httpx2
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from .process import PATIENCE, free_port, running
from .relay import Relay, relay_to

# With characters that Basic authentication and forms must both encode.
CLIENT_SECRET = "marked client+secret:/%&="


def new_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, 2048)


class Issuer(ExitStack):
    def __init__(self, relay: Relay, log: Path) -> None:
        super().__init__()
        self.relay, self.url, self.log = relay, relay.url, log

    def start_with_a_new_key(self) -> None:
        self.close()
        self.key, self.key_id = new_key(), uuid4().hex
        jwk = jwt.algorithms.RSAAlgorithm.to_jwk(self.key, as_dict=True) | {"kid": self.key_id}
        del jwk["key_ops"]
        port = self.relay.target_port
        settings = json.dumps({"url": self.url, "port": port, "key": jwk, "secret": CLIENT_SECRET})
        server = self.enter_context(running(["node", Path(__file__).with_name("issuer.cjs"), settings], self.log))
        server.wait_for_url(f"http://127.0.0.1:{port}/jwks")

    def token(self, client: str, resource: str, scope: str = "issues:read") -> str:
        return self.post("/token", client, grant_type="client_credentials", resource=resource, scope=scope).json()[
            "access_token"
        ]

    def post(self, path: str, client: str, **form: str) -> httpx2.Response:
        form |= {"client_id": client, "client_secret": CLIENT_SECRET}
        return httpx2.post(self.url + path, data=form, timeout=PATIENCE).raise_for_status()

    def reissue(self, token: str, **changes: Any) -> str:
        """The token with claims changed, or removed by None, under the issuer's real signature."""
        claims = jwt.decode(token, options={"verify_signature": False}) | changes
        kept = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(kept, self.key, "RS256", jwt.get_unverified_header(token))

    def grants(self) -> list[tuple[str, dict[str, Any]]]:
        """The grant type and the answer of each token request since the last call."""
        asked = [request for request in self.relay.take() if request.line == "POST /token"]
        return [(dict(parse_qsl(each.body.decode()))["grant_type"], json.loads(each.reply)) for each in asked]


def log_in_as(person: str, address: str) -> None:
    """Does what a person does in a browser: fills in the login form, consents, and is sent back."""
    with httpx2.Client(follow_redirects=True, timeout=PATIENCE) as browser:
        page = browser.get(address)
        while prompt := re.search(r'name="prompt" value="(\w+)"', page.text):
            page = browser.post(page.url, data={"prompt": prompt[1], "login": person, "password": "any"})
        assert page.url.path == "/callback" and page.is_success, f"{page.url}\n{page.text}"


@contextmanager
def start_issuer(folder: Path) -> Iterator[Issuer]:
    with relay_to(free_port()) as relay, Issuer(relay, folder / "issuer.log") as issuer:
        issuer.start_with_a_new_key()
        yield issuer
