"""Callers bring a real issuer's JWTs, or credentials of their own, to one server in front of Gitea."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jwt
import pytest
from harness.clients import EVERY_CLIENT, NEW, Client, python_session
from harness.gitea import Gitea
from harness.issuer import CLIENT_SECRET, Issuer, new_key
from harness.process import free_port
from harness.tenon import Server, Tenon
from mcp.client.oauth import ClientCredentialsAuth

GRANTS = """
can get org { path "/orgs/{owner}" }
can create repo { path "/orgs/{owner}/repos"; body "name"; scope "issues:write" }
"""
PINS = """
pin "get_org" { path "owner" claim "org" }
pin "create_repo" { path "owner" claim "org" }
"""
OWN_CREDENTIAL = """
wrap account {
    base-url { value env "GITEA_URL" }
    auth header-token { header "Authorization"; prefix "token "; value caller-header "X-Upstream-Token" }
    can get user { path "/user" }
}
"""


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def server(tenon: Tenon, issuer: Issuer) -> Iterator[Server]:
    port = free_port()
    files = [tenon.grant(GRANTS, PINS), tenon.write("own.kdl", OWN_CREDENTIAL)]
    flags = ["--jwt-issuer", issuer.url, "--jwt-audience", f"http://127.0.0.1:{port}/mcp"]
    with tenon.serve_http(*files, *flags, port=port) as server:
        yield server


@pytest.mark.parametrize("client", [each for each in EVERY_CLIENT if each.transport == "http"], ids=str)
def test_a_token_decides_the_tenant_and_the_tools(
    gitea: Gitea, tenon: Tenon, issuer: Issuer, server: Server, client: Client
) -> None:
    reader, writer = issuer.token("rival", server.mcp), issuer.token("acme", server.mcp, "issues:write")
    with client.connect_to(tenon, server.mcp, bearer(reader)) as session:
        assert sorted(session.tools()) == ["get_org", "get_user"]
        assert session.call("get_org").payload["username"] == "rival"
        assert "owner" in session.call("get_org", owner="acme").error
    assert server.call("create_repo", bearer(reader), name="refused").status_code == 403
    with client.connect_to(tenon, server.mcp, bearer(writer)) as session:
        assert session.call("create_repo", name=str(client)).payload["full_name"] == f"acme/{client}"

    sent = gitea.relay.take()
    assert [request.line for request in sent] == ["GET /api/v1/orgs/rival", "POST /api/v1/orgs/acme/repos"]
    assert not any(token in str(request.headers) for request in sent for token in (reader, writer))
    assert tenon.files_holding(reader, writer) == []


def test_the_official_client_gets_its_own_token(tenon: Tenon, issuer: Issuer, server: Server) -> None:
    auth = ClientCredentialsAuth(
        server.mcp, issuer=issuer.url, client_id="acme", client_secret=CLIENT_SECRET, scopes=["issues:read"]
    )
    with tenon.log.open("a") as log, python_session({"url": server.mcp, "auth": auth}, NEW, log) as session:
        assert session.call("get_org").payload["username"] == "acme"


def test_a_stranger_is_told_where_to_get_a_token(issuer: Issuer, server: Server) -> None:
    challenge = httpx2.post(server.mcp, json={}).headers["WWW-Authenticate"]
    metadata = httpx2.get(challenge.split('resource_metadata="')[1].split('"')[0]).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (server.mcp, [issuer.url])


def test_only_a_valid_token_gets_in(gitea: Gitea, issuer: Issuer, server: Server) -> None:
    valid, now = issuer.token("acme", server.mcp), int(time.time())
    claims = jwt.decode(valid, options={"verify_signature": False})
    invalid = {
        "expired": issuer.reissue(valid, exp=now - 1),
        "without an expiry": issuer.reissue(valid, exp=None),
        "not yet valid": issuer.reissue(valid, nbf=now + 3600),
        "for another audience": issuer.token("acme", f"{server.url}/other"),
        "without an audience": issuer.reissue(valid, aud=None),
        "from another issuer": issuer.reissue(valid, iss=server.url),
        "unsigned": jwt.encode(claims, None, "none"),
        "signed by another key": jwt.encode(claims, new_key(), "RS256", {"kid": issuer.key_id}),
    }
    for ask in (server.call, server.rpc):
        statuses = {why: ask("get_org", bearer(token)).status_code for why, token in invalid.items()}
        assert statuses == dict.fromkeys(invalid, 401)
        assert gitea.relay.sent() == []
        # So it is the changed claim that is refused, not the reissuing.
        assert ask("get_org", bearer(issuer.reissue(valid))).status_code == 200
        assert gitea.relay.sent() == [("GET /api/v1/orgs/acme", None)]


@pytest.mark.parametrize("org", [None, "..", "acme/../rival", ["acme"]], ids=str)
def test_an_unusable_claim_sends_nothing(gitea: Gitea, issuer: Issuer, server: Server, org: object) -> None:
    answer = server.call("get_org", bearer(issuer.reissue(issuer.token("acme", server.mcp), org=org)))
    assert answer.is_client_error and "org" in answer.text
    assert gitea.relay.sent() == []


def test_the_issuers_new_key_is_followed(issuer: Issuer, server: Server) -> None:
    old = bearer(issuer.token("acme", server.mcp))
    assert server.call("get_org", old).status_code == 200
    issuer.start_with_a_new_key()
    assert server.call("get_org", bearer(issuer.token("acme", server.mcp))).status_code == 200
    assert server.call("get_org", old).status_code == 401


def test_two_users_with_equal_ids_each_get_their_own(
    gitea: Gitea, tenon: Tenon, issuer: Issuer, server: Server
) -> None:
    tokens = {name: gitea.new_user(name) for name in ("ada", "grace")}
    headers = {
        name: bearer(issuer.token(client, server.mcp)) | {"X-Upstream-Token": tokens[name]}
        for name, client in [("ada", "acme"), ("grace", "rival")]
    }
    callers = [*tokens] * 50
    with ThreadPoolExecutor(20) as pool:
        answers = [answer.json() for answer in pool.map(lambda name: server.rpc("get_user", headers[name]), callers)]
    assert {answer["id"] for answer in answers} == {1}
    assert [json.loads(answer["result"]["content"][-1]["text"])["login"] for answer in answers] == callers
    assert tenon.files_holding(*tokens.values()) == []
