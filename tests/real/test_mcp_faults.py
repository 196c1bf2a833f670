"""An MCP upstream that misbehaves costs its own calls, and nothing more."""

import json
import os
import signal
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import httpx2
import psutil
import pytest
from harness.issuer import Issuer
from harness.process import eventually, free_port, running
from harness.tenants import serve_tenants
from harness.tenon import HTTP, Server, Tenon

SECRET = "s3cret-of-the-child"
COMMAND = [sys.executable, "-P", str(Path(__file__).parent / "harness/moody.py")]
GRANTS = """
can do act { op "act" }
can get act { op "act"; effect "read" }
can get name { op "act"; returns "name" }
can get rest { op "act"; omit "salary" }
can do bare { op "bare" }
"""


def guard(tenon: Tenon, *env: str) -> None:
    words = " ".join(json.dumps(word) for word in COMMAND)
    server = f'mcp {{ command {words}; env "SECRET" {{ value env "SECRET" }}; {"; ".join(env)} }}'
    tenon.write("m.kdl", f'wrap ward mcp m {{\n{server}\nspec "m.tools.json"\n{GRANTS}}}\n')


@pytest.fixture
def tenon(tmp_path: Path) -> Tenon:
    tenon = Tenon(tmp_path, {"PATH": os.environ["PATH"], "SECRET": SECRET, "UNLISTED": "1"})
    tool = {"name": "act", "inputSchema": {"type": "object", "properties": {"how": {"type": "string"}}}}
    tenon.write("m.tools.json", json.dumps({"tools": [tool, {"name": "bare", "inputSchema": {"type": "object"}}]}))
    guard(tenon)
    return tenon


@pytest.fixture
def server(tenon: Tenon) -> Iterator[Server]:
    with tenon.serve_http("m.kdl", "--timeout", "5s", "--max-response", "1MB", "--audit", "audit.jsonl") as server:
        yield server


def words(response: httpx2.Response) -> str:
    return "\n".join(block.get("text", "") for block in response.json()["content"])


def pid(server: Server, how: str = "pid") -> int:
    return int(words(server.call("do_act", how=how)))


def heard(tenon: Tenon, method: str | None) -> list[dict[str, Any]]:
    lines = (tenon.folder / "heard.jsonl").read_text().splitlines()
    return [message for message in map(json.loads, lines) if message.get("method") == method]


def left_in(tenon: Tenon) -> list[psutil.Process]:
    return [one for one in psutil.process_iter(["cwd"]) if one.info["cwd"] == str(tenon.folder)]


@pytest.mark.parametrize("env", ['env "REVISION" "2024-11-05"', 'env "REVISION" "2025-11-25"', 'env "MODERN" "1"'])
def test_each_revision_is_spoken_and_nothing_outlives_a_call(tenon: Tenon, env: str) -> None:
    guard(tenon, env)
    done = tenon.run("call", "m.kdl", "do_act", '{"how": "grandchild"}')
    assert done.stdout.strip().isdigit(), done.stderr
    eventually(lambda: not left_in(tenon), "the child and the grandchild to end")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_server(tenon: Tenon, server: Server, ending: signal.Signals) -> None:
    assert pid(server, "grandchild") in [one.pid for one in left_in(tenon)]
    server.process.child.send_signal(ending)
    eventually(lambda: not left_in(tenon), "every process to end")


def test_one_child_serves_calls_at_once_and_through_a_reload(tenon: Tenon, server: Server) -> None:
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: words(server.call("do_act", how="meet")), range(8))) == ["done"] * 8
    first = pid(server)
    assert len(heard(tenon, "initialize")) == 1
    tenon.write("m.kdl", (tenon.folder / "m.kdl").read_text().replace("can get name", "can get title"))
    eventually(lambda: server.call("get_title", how="blocks").is_success, "the reload")
    assert pid(server) == first
    guard(tenon, 'env "MORE" "1"')
    eventually(lambda: not psutil.pid_exists(first), "the old child to end")
    assert pid(server) != first


def test_the_child_gets_only_its_variables_and_its_stderr_is_masked(tenon: Tenon, server: Server) -> None:
    env = json.loads(server.call("do_act", how="env").json()["content"][-1]["text"])
    # Python sets LC_CTYPE for itself.
    assert set(env) - {"LC_CTYPE"} == {"PATH", "HOME", "SECRET"}
    eventually(lambda: "the secret is ***" in tenon.log.read_text(), "the child's line in the log")
    assert not tenon.files_holding(SECRET)
    assert '"mcp_tool":"act"' in (tenon.folder / "audit.jsonl").read_text()


def test_a_result_keeps_its_blocks_masked_filtered_and_cut(server: Server) -> None:
    result = server.rpc("do_act", how="blocks").json()["result"]
    assert [block["type"] for block in result["content"][1:]] == ["text", "image", "resource_link", "resource"]
    assert result["content"][-1]["resource"] == {"uri": "file:///b", "mimeType": "text/csv", "text": "***"}
    assert result["structuredContent"] == {"name": "x", "key": "***", "salary": 9}
    assert SECRET not in json.dumps(result)

    result = server.rpc("get_name", how="blocks").json()["result"]
    assert result["content"] == [{"type": "text", "text": '{"name":"x"}'}]
    assert result["structuredContent"] == {"name": "x"}

    result = server.rpc("do_act", how="fail").json()["result"]
    assert (result["isError"], result["content"][-1]["text"]) == (True, "no such note")

    cut = server.rpc("do_act", how="long")
    assert len(cut.content) < 66_000
    assert "was cut" in cut.text


def test_progress_passes_through_masked(server: Server) -> None:
    params = {"name": "do_act", "arguments": {"how": "progress"}, "_meta": {"progressToken": "p"}}
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    lines = HTTP.post(server.mcp, json=call, headers=headers).text.splitlines()
    *reports, last = [json.loads(line[5:]) for line in lines if line.startswith("data:") and line[5:].strip()]
    expected = [{"progressToken": "p", "progress": step, "total": 3, "message": "with ***"} for step in (1, 2, 3)]
    assert [report["params"] for report in reports] == expected
    assert last["result"]["content"][-1]["text"] == "done"


def test_its_own_requests_are_declined(tenon: Tenon, server: Server) -> None:
    assert words(server.call("do_act", how="sample")) == "done"
    assert "error" in eventually(lambda: heard(tenon, None), "the reply")[0]


@pytest.mark.parametrize(
    ("how", "error", "is_replaced"),
    [
        ("hang", "did not finish within", False),
        ("wrong-id", "did not finish within", False),
        ("huge", "--max-response", False),
        ("die", "ended the connection", True),
        ("flood", "ended the connection", True),
    ],
)
def test_a_fault_fails_its_call_once(tenon: Tenon, server: Server, how: str, error: str, is_replaced: bool) -> None:
    first = pid(server)
    message = words(server.call("do_act", how=how))
    assert error in message
    assert "outcome is unknown" in message
    assert "out of luck" not in message
    assert (pid(server) != first) == is_replaced
    assert [call["params"]["arguments"]["how"] for call in heard(tenon, "tools/call")] == ["pid", how, "pid"]
    if "finish" in error:
        eventually(lambda: heard(tenon, "notifications/cancelled"), "the cancellation")


def test_pings_are_answered_however_long_no_call_ends(tenon: Tenon, server: Server) -> None:
    assert words(server.call("do_act", how="pings")) == "done"
    eventually(lambda: len(heard(tenon, None)) == 300, "a reply to each ping")


def test_an_internal_error_leaves_a_write_in_doubt(server: Server) -> None:
    assert "outcome is unknown" in words(server.call("do_act", how="broken"))
    assert "outcome is unknown" not in words(server.call("get_act", how="broken"))


def test_rubbish_is_skipped(server: Server) -> None:
    assert words(server.call("do_act", how="rubbish")) == "done"


def test_a_filter_holds_for_errors_and_wrapped_text_and_keeps_digits(server: Server) -> None:
    for tool in ("get_name", "get_rest"):
        answer = server.rpc(tool, how="conflict")
        assert answer.json()["result"]["isError"]
        assert "taken" in answer.text
        assert "4242" not in answer.text
    assert server.rpc("get_rest", how="wrapped").json()["result"]["structuredContent"] == {"content": '{"name":"x"}'}
    for tool in ["get_name", "get_act"]:
        result = server.rpc(tool, how="digits").json()["result"]
        assert json.loads(result["content"][-1]["text"]) == {"name": 10**30 + 1}
        assert "structuredContent" not in result


def peak_megabytes(server: Server) -> int:
    status = Path(f"/proc/{server.process.child.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def test_a_large_result_is_not_parsed_into_a_tree(tenon: Tenon) -> None:
    with tenon.serve_http("m.kdl") as server:
        assert "of 300000 items" in words(server.call("do_act", how="rows"))
        assert peak_megabytes(server) < 250


def test_a_busy_child_finishes_its_write_before_it_ends(tenon: Tenon) -> None:
    with tenon.serve_http("m.kdl", "--timeout", "2s") as server:
        first = pid(server)
        assert "outcome is unknown" in words(server.call("do_act", how="slow"))
        assert "Nothing was sent" in words(server.call("do_act", how="pid"))
        eventually(lambda: not psutil.pid_exists(first), "the busy child to end")
        assert (tenon.folder / "written").exists()
        assert pid(server) != first


def test_a_frozen_child_is_replaced(server: Server) -> None:
    first = pid(server)
    assert "did not finish within" in words(server.call("get_act", how="freeze"))
    assert "Nothing was sent" in words(server.call("do_act", how="pid"))
    eventually(lambda: not psutil.pid_exists(first), "the frozen child to end")
    assert pid(server) != first


def test_the_operator_learns_why_a_child_failed(tenon: Tenon) -> None:
    done = tenon.run("call", "m.kdl", "do_act", '{"how": "die"}')
    assert (done.returncode, done.stdout) == (3, "")
    assert "out of luck" in done.stderr
    tenon.write("m.kdl", (tenon.folder / "m.kdl").read_text().replace(sys.executable, "no-such-program"))
    done = tenon.run("call", "m.kdl", "do_act")
    assert done.returncode == 5
    assert "cannot run `no-such-program`" in done.stderr


@pytest.mark.parametrize(
    ("how", "refusal"), [("extend", None), ("reshape", "has changed"), ("vanish", "no longer has")]
)
def test_a_changed_tool_is_refused(tenon: Tenon, server: Server, how: str, refusal: str | None) -> None:
    assert server.call("do_act", how=how).is_success
    response = server.call("do_act", how="nothing")
    assert response.status_code == (403 if refusal else 200)
    assert (refusal or "done") in words(response)
    assert len(heard(tenon, "tools/call")) == (1 if refusal else 2)


@pytest.fixture
def url(tenon: Tenon) -> Iterator[str]:
    port = free_port()

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running([*COMMAND, str(port)], tenon.folder / "moody.log", cwd=tenon.folder) as moody:
        moody.wait_for(is_listening, "the server")
        auth = 'auth bearer { value caller-header "X-Token" }'
        url = f"http://127.0.0.1:{port}/mcp"
        tenon.write("h.kdl", f'wrap ward mcp h {{\nmcp {{ url "{url}" }}\nspec "m.tools.json"\n{auth}\n{GRANTS}}}\n')
        yield url


@pytest.mark.usefixtures("url")
def test_callers_share_no_session_and_a_lost_one_is_opened_again(tenon: Tenon) -> None:
    with tenon.serve_http("h.kdl", "--timeout", "5s") as server:

        def call(token: str, how: str) -> str:
            return words(server.call("do_act", {"X-Token": token}, how=how))

        assert [call(token, "nothing") for token in ["token-of-ann", "token-of-bob"] * 2] == ["done"] * 4
        calls = heard(tenon, "tools/call")
        assert len({one["session"] for one in calls}) == len({(one["session"], one["token"]) for one in calls}) == 2
        assert call("token-of-ann", "forget") == call("token-of-ann", "nothing") == "done"
        assert "401" in call("revoked-token", "nothing")
        assert "outcome is unknown" in call("token-of-ann", "wrong-id")
        assert call("token-of-ann", "nothing") == "done"


class OneToken(BaseHTTPRequestHandler):
    """A token endpoint that gives every caller the same."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"access_token": "the-same-token"}')


@pytest.mark.usefixtures("url")
def test_callers_whose_tokens_are_exchanged_share_no_session(tenon: Tenon, shared_issuer: Issuer) -> None:
    with HTTPServer(("127.0.0.1", 0), OneToken) as endpoint:
        Thread(target=endpoint.serve_forever, daemon=True).start()
        client = f'token-url "http://127.0.0.1:{endpoint.server_port}"; client-id "app"; value env "SECRET"'
        text = (tenon.folder / "h.kdl").read_text()
        text = text.replace('bearer { value caller-header "X-Token" }', f"oauth2 {{ {client}; token-exchange #true }}")
        with serve_tenants(tenon, shared_issuer, tenon.write("h.kdl", text)) as tenants:
            for token in [shared_issuer.token(caller, tenants.server.mcp) for caller in ("acme", "rival")] * 2:
                answer = tenants.server.call("do_act", {"Authorization": f"Bearer {token}"}, how="nothing")
                assert words(answer) == "done"
        endpoint.shutdown()
    calls = heard(tenon, "tools/call")
    assert {one["token"] for one in calls} == {"Bearer the-same-token"}
    assert len({one["session"] for one in calls}) == 2


def serve_at(tenon: Tenon, url: str, path: str) -> AbstractContextManager[Server]:
    upstream = f'mcp {{ url "{url.removesuffix("/mcp")}{path}" }}\nauth none'
    tenon.write("h.kdl", f'wrap ward mcp h {{\n{upstream}\nspec "m.tools.json"\n{GRANTS}}}\n')
    return tenon.serve_http("h.kdl", "--timeout", "10s")


@pytest.mark.parametrize("form", ["", "json-"])
def test_a_large_result_over_http_is_bounded(tenon: Tenon, url: str, form: str) -> None:
    tenon.write("h.kdl", f'wrap ward mcp h {{\nmcp {{ url "{url}" }}\nauth none\nspec "m.tools.json"\n{GRANTS}}}\n')
    with tenon.serve_http("h.kdl") as server:
        assert "of 300000 items" in words(server.call("do_act", how=f"{form}rows"))
        assert peak_megabytes(server) < 250
    with tenon.serve_http("h.kdl", "--max-response", "1MB") as server:
        assert "--max-response" in words(server.call("do_act", how=f"{form}huge"))


def test_tools_with_and_without_arguments_share_a_session(tenon: Tenon, url: str) -> None:
    with serve_at(tenon, url, "/mcp") as server:
        assert words(server.call("do_act", how="nothing")) == words(server.call("do_bare")) == "done"
    assert len(heard(tenon, "initialize")) == 1


@pytest.mark.parametrize("path", ["/mcp", "/plain", "/no-id"])
def test_a_forgotten_session_costs_no_call(tenon: Tenon, url: str, path: str) -> None:
    with serve_at(tenon, url, path) as server, ThreadPoolExecutor(4) as pool:
        assert words(server.call("do_act", how="forget")) == "done"
        assert list(pool.map(lambda _: words(server.call("do_act", how="nothing")), range(4))) == ["done"] * 4
    assert len(heard(tenon, "initialize")) == 2


@pytest.mark.parametrize(
    ("how", "answer"),
    [
        ("compressed", "done"),
        ("busy", "retry in 70 s"),
        ("rejected", "refused the request with the error -32000"),
        ("wrong-json-id", "no answer to the request"),
    ],
)
def test_a_json_reply_settles_its_call(tenon: Tenon, url: str, how: str, answer: str) -> None:
    with serve_at(tenon, url, "/no-id") as server:
        assert answer in words(server.call("do_act", how=how))
    assert len(heard(tenon, "tools/call")) == 1


@pytest.mark.parametrize("status", [303, 504])
def test_a_status_before_the_call_leaves_no_doubt(tenon: Tenon, url: str, status: int) -> None:
    with serve_at(tenon, url, f"/{status}") as server:
        answer = words(server.call("do_act", how="nothing"))
    assert answer == f"The MCP server answered {status} {HTTPStatus(status).phrase}. Nothing was sent."


@pytest.mark.parametrize(("status", "advice"), [(307, "slash"), (401, "--token-env"), (404, "/mcp")])
def test_a_failed_import_names_the_fix(tenon: Tenon, url: str, status: int, advice: str) -> None:
    done = tenon.run("import", "--mcp-url", url.replace("/mcp", f"/{status}"), "-o", "new.kdl")
    assert done.returncode == 3
    assert advice in done.stderr


def test_importing_again_shows_what_changed_and_keeps_the_grants(tenon: Tenon, url: str) -> None:
    command = ["import", "--mcp-url", url, "--token-env", "SECRET", "-o", "new.kdl"]
    assert tenon.run(*command).returncode == 0
    granted = (tenon.folder / "new.kdl").read_text().replace("/-can", "can")
    tenon.write("new.kdl", granted)
    tenon.write("old.kdl", granted.replace("new.tools", "old.tools"))
    tenon.write("old.tools.json", (tenon.folder / "new.tools.json").read_text())
    assert tenon.run("call", "new.kdl", "act", '{"how": "reshape"}').returncode == 0
    assert tenon.run("call", "new.kdl", "act").returncode == 2

    again = tenon.run(*command)
    assert again.returncode == 5
    assert "`act` has changed its arguments" in again.stderr
    assert tenon.run(*command, "--update").returncode == 0
    assert (tenon.folder / "new.kdl").read_text() == granted
    assert tenon.run("call", "new.kdl", "act", '{"more": "x"}').returncode == 0
    assert tenon.run("diff", "old.kdl", "new.kdl").returncode == 1
    assert {one["token"] for one in heard(tenon, "tools/list")} == {f"Bearer {SECRET}"}
