"""The protocol's own conformance suite and Inspector, against `serve --http`."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness.clients import NEW, OLD
from harness.process import PATIENCE, output_of
from harness.tenon import EXAMPLES, Tenon

# The suite's other scenarios call tools, resources or prompts that a server must have made for them.
ON_BOTH = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection", "server-sse-multiple-streams"]
SCENARIOS = {
    OLD: [*ON_BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    NEW: [*ON_BOTH, "server-stateless", "caching", "http-header-validation", "sep-2164-resource-not-found"],
}
# The checks of server-stateless that need such a tool.
NEED_A_FIXTURE = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


@pytest.fixture(scope="module")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """Without the examples' variables, no call that the suite makes can go anywhere."""
    files = [EXAMPLES / f"{name}.kdl" for name in ("alert-webhook", "issue-tracker", "pinned-search")]
    with Tenon(tmp_path_factory.mktemp("tenon"), {}).serve_http(*files) as server:
        yield f"{server.url}/mcp"


@pytest.mark.parametrize(("revision", "scenario"), [(key, name) for key in SCENARIOS for name in SCENARIOS[key]])
def test_scenario(url: str, tmp_path: Path, revision: str, scenario: str) -> None:
    command = ["conformance", "server", "--url", url, "--scenario", scenario, "--spec-version", revision]
    done = subprocess.run([*command, "--output-dir", tmp_path], capture_output=True, text=True, timeout=PATIENCE)
    checks = [check for report in tmp_path.glob("*/checks.json") for check in json.loads(report.read_text())]
    assert any(check["status"] == "SUCCESS" for check in checks), done.stdout + done.stderr
    failed = {check["id"]: check.get("errorMessage") for check in checks if check["status"] == "FAILURE"}
    assert {name: reason for name, reason in failed.items() if name not in NEED_A_FIXTURE} == {}


def test_the_inspector_accepts_every_schema_in_strict_mode(url: str, tmp_path: Path) -> None:
    listed = output_of(["env", f"HOME={tmp_path}", "mcp-inspector", "--cli", url, "--method", "tools/list", "--strict"])
    names = {tool["name"] for tool in json.loads(listed)["tools"]}
    assert {"close_issue", "create_alert-issue", "search_book"} <= names
