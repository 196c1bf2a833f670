"""Two replicas behind a real nginx, with one real Valkey."""

import json
import math
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from harness.clients import NEW, OLD, Client, Json
from harness.cluster import ask_valkey, start_nginx, start_valkey
from harness.gitea import Gitea
from harness.load import Echo, guardfile, load_on
from harness.process import eventually, free_port
from harness.tenon import HTTP, Server, Tenon

KEY = {"X-Caller-Key": "key-of-one-caller"}


@pytest.fixture
def valkey_port(tenon: Tenon) -> int:
    port = free_port()
    tenon.env |= {
        "REDIS_URL": f"redis://127.0.0.1:{port}",
        "TENON_CONFIRM_KEY": "a key that both replicas hold, 40 long",
    }
    tenon.env["TENON_LOG"] = "info"
    return port


def shared(rate: str) -> str:
    return f'rate-limit "{rate}" {{ store redis env "REDIS_URL"; bucket "tests" }}'


@contextmanager
def cluster(tenon: Tenon, definition: Path) -> Iterator[Server]:
    with ExitStack() as stack:
        replicas = [stack.enter_context(tenon.serve_http(definition, "--audit", f"{name}.jsonl")) for name in "ab"]
        yield stack.enter_context(start_nginx(tenon.folder, replicas))


def sent_by_each(tenon: Tenon) -> list[int]:
    logs = [(tenon.folder / f"{name}.jsonl").read_text().splitlines() for name in "ab"]
    return [sum(json.loads(line)["event"] == "request" for line in log) for log in logs]


def test_replicas_spend_one_budget_which_outlives_them(tenon: Tenon, echo: Echo, valkey_port: int) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=shared("300/1h")))
    with start_valkey(tenon.folder, valkey_port):
        with cluster(tenon, definition) as front, load_on(front.url, 32) as load:
            load.wait_for("refused", 300)
        assert (load.outcomes["ok"], sorted(load.outcomes)) == (300, ["ok", "refused"])
        assert min(sent_by_each(tenon)) > 0
        with cluster(tenon, definition) as front:
            refusal = front.call("get_item", KEY, id="late")
    assert refusal.status_code == 429 and 0 < int(refusal.headers["Retry-After"]) <= 3601
    assert len(echo.paths) == 300


def test_calls_wait_their_turn_in_a_shared_window(tenon: Tenon, echo: Echo, valkey_port: int) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=shared("20/1s")))
    with start_valkey(tenon.folder, valkey_port), cluster(tenon, definition) as front:
        started = time.monotonic()
        with load_on(front.url) as load:
            load.wait_for("ok", 80)
        # A slow machine only makes this easier to meet. A budget for each replica would double the count.
        assert len(echo.paths) <= 20 * math.ceil(time.monotonic() - started)
    assert load.outcomes == {"ok": len(echo.paths)}, load.last_refusal


def test_calls_stop_with_valkey_and_resume_with_it(tenon: Tenon, echo: Echo, valkey_port: int) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=shared("100000/1h")))
    with ExitStack() as stack:
        valkey = stack.enter_context(start_valkey(tenon.folder, valkey_port))
        front = stack.enter_context(cluster(tenon, definition))
        with load_on(front.url) as load:
            load.wait_for("ok", 100)
            valkey.child.kill()
            valkey.child.wait()
        sent = len(echo.paths)
        with load_on(front.url) as load:
            load.wait_for("refused", 100)
            assert (len(echo.paths), list(load.outcomes)) == (sent, ["refused"])
            assert "store" in load.last_refusal
            before = sent_by_each(tenon)
            stack.enter_context(start_valkey(tenon.folder, valkey_port))
            load.wait_for("ok", 500)
    assert all(now > then for now, then in zip(sent_by_each(tenon), before, strict=True))


def test_calls_that_a_paused_valkey_refused_spend_nothing(tenon: Tenon, echo: Echo, valkey_port: int) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=shared("5/1h")))
    with start_valkey(tenon.folder, valkey_port) as valkey, tenon.serve_http(definition) as server:
        assert server.call("get_item", KEY, id="first").status_code == 200
        valkey.child.send_signal(signal.SIGSTOP)
        with load_on(server.url) as load:
            load.wait_for("refused", 8)
        valkey.child.send_signal(signal.SIGCONT)
        statuses = [server.call("get_item", KEY, id="later").status_code for _ in range(5)]
    assert statuses == [200, 200, 200, 200, 429]
    assert len(echo.paths) == 5


def test_what_the_first_release_spent_stays_spent(tenon: Tenon, echo: Echo, valkey_port: int) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=shared("2/1h")))
    with start_valkey(tenon.folder, valkey_port), tenon.serve_http(definition) as server:
        ask_valkey(valkey_port, f"ZADD tenon:rate:tests:3600000: {int(time.time() * 1000)} earlier")
        assert [server.call("get_item", KEY, id="a").status_code for _ in range(2)] == [200, 429]


def test_two_limits_work_on_a_clustered_valkey(tenon: Tenon, echo: Echo, valkey_port: int) -> None:
    limits = f'{shared("9/1h")}\nrate-limit "2/2h" per="caller"'
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=limits))
    options = ("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with start_valkey(tenon.folder, valkey_port, *options), tenon.serve_http(definition) as server:
        ask_valkey(valkey_port, "CLUSTER ADDSLOTSRANGE 0 16383")
        eventually(lambda: "cluster_state:ok" in ask_valkey(valkey_port, "CLUSTER INFO"), "the cluster")
        assert [server.call("get_item", KEY, id="a").status_code for _ in range(3)] == [200, 200, 429]


@pytest.mark.parametrize("language", ["python", "typescript"])
@pytest.mark.parametrize("revision", [OLD, NEW])
def test_a_confirmation_may_be_answered_at_the_other_replica(
    tenon: Tenon, gitea: Gitea, valkey_port: int, language: str, revision: str
) -> None:
    repo = gitea.new_repository("acme")
    grant = f'can create issue {{ path "/repos/acme/{repo}/issues"; body "title" }}'
    definition = tenon.grant(grant, f'confirm "create_issue" message="Open it?"\n{shared("100/1h")}')
    person = Client(language, "http", revision, answers=("accept", "decline", "accept"))
    with (
        start_valkey(tenon.folder, valkey_port),
        cluster(tenon, definition) as front,
        person.connect_to(tenon, front.mcp) as session,
    ):
        results = [session.call("create_issue", title=title) for title in ("First", "Unwanted", "Second")]
    assert [result.is_error for result in results] == [False, True, False], results
    assert [body["title"] for _, body in gitea.relay.sent()] == ["First", "Second"]


def round_trip(server: Server, **answer: Json | str) -> Json:
    meta = {
        "io.modelcontextprotocol/protocolVersion": NEW,
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    }
    params = {"name": "get_item", "arguments": {"id": "a"}, "_meta": meta, **answer}
    headers = {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": NEW,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "get_item",
    }
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return HTTP.post(server.mcp, json=message, headers=headers | KEY).json()["result"]


@pytest.mark.parametrize(("action", "sent"), [("accept", 1), ("decline", 0)])
def test_only_the_first_answer_counts_on_any_replica(
    tenon: Tenon, echo: Echo, valkey_port: int, action: str, sent: int
) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap=f'confirm "get_item"\n{shared("9/1h")}'))
    with (
        start_valkey(tenon.folder, valkey_port),
        tenon.serve_http(definition) as asker,
        tenon.serve_http(definition) as other,
    ):
        state = round_trip(asker)["requestState"]
        round_trip(other, requestState=state, inputResponses={"confirm": {"action": action}})
        for server in (asker, other):
            assert round_trip(server, requestState=state, inputResponses={"confirm": {"action": "accept"}})["isError"]
    assert len(echo.paths) == sent
