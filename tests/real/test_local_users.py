"""Two users of one machine, and a server on loopback. Acting as the second needs root."""

import re

import pytest
from harness.process import output_of
from harness.tenon import EXAMPLES, HTTP, Tenon

DEFINITION = EXAMPLES / "alert-webhook.kdl"
NOBODY = 65534


def get_as_nobody(url: str, *options: str) -> tuple[int, str]:
    command = ["curl", "--disable", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", *options, url]
    output = output_of(command, user=NOBODY, cwd="/")
    return int(output[-3:]), output[:-3]


@pytest.mark.parametrize("address", ["127.0.0.1:0", "127.0.0.2:0", "[::1]:0"])
def test_without_a_token_only_the_own_user_gets_in(tenon: Tenon, address: str) -> None:
    with tenon.start("serve", DEFINITION, "--http", address) as process:
        url = process.wait_for(lambda: re.search(r"listening on (\S+)\s", process.output()), "tenon")[1]
        assert HTTP.get(f"{url}/openapi.json").status_code == 200
        assert get_as_nobody(f"{url}/healthz")[0] == 200
        for route in ("/mcp", "/api/create_alert-issue", "/openapi.json", "/metrics"):
            status, text = get_as_nobody(url + route)
            assert status == 403 and "--token" in text and "--no-auth" in text, route


@pytest.mark.parametrize("option", ["--no-auth", "--token=other=env:TOKEN"])
def test_an_option_lets_another_user_in(tenon: Tenon, option: str) -> None:
    tenon.env["TOKEN"] = "token-of-nobody"
    with tenon.serve_http(DEFINITION, option) as server:
        assert get_as_nobody(f"{server.url}/openapi.json", "--oauth2-bearer", "token-of-nobody")[0] == 200
