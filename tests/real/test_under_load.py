"""One server under load, while it is reloaded, killed, or simply left to run."""

import json
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil
import pytest
from harness.load import RICHER_GRANTS, Echo, guardfile, guardfile_in_front_of, load_on
from harness.tenon import Tenon

SOAK_SECONDS = float(os.environ.get("SOAK_SECONDS", 8))
SOAK_CONNECTIONS = 256


@pytest.fixture(autouse=True)
def usual_log_level(tenon: Tenon) -> None:
    tenon.env["TENON_LOG"] = "info"


def test_a_hundred_reloads_fail_no_call(tenon: Tenon, echo: Echo) -> None:
    definition = tenon.write("load.kdl", guardfile(echo))
    with tenon.serve_http(definition) as server, load_on(server.url) as load:
        for version in range(100):
            tenon.write("next", guardfile(echo, f'can get v{version} {{ path "/v" }}')).replace(definition)
            server.process.child.send_signal(signal.SIGHUP)
            # The new tool is there once it is refused for its input, not for its name.
            server.process.wait_for(lambda v=version: server.call(f"get_v{v}", bad=1).status_code == 400, "the reload")
            load.wait_for("ok", 1)
    assert load.outcomes == {"ok": len(echo.paths)}, load.last_refusal
    print(f"\n{len(echo.paths)} calls during 100 reloads")


def test_after_a_kill_every_request_is_in_the_audit_log(tenon: Tenon, echo: Echo) -> None:
    definition = tenon.write("load.kdl", guardfile(echo))
    for _ in range(5):
        with tenon.serve_http(definition, "--audit", "audit.jsonl") as server, load_on(server.url, 64) as load:
            load.wait_for("ok", 300)
            server.process.child.kill()
            server.process.child.wait()
    records = [json.loads(line) for line in (tenon.folder / "audit.jsonl").read_text().splitlines()]
    recorded = {record["url"].removeprefix(echo.url) for record in records if record["event"] == "request"}
    assert set(echo.paths) <= recorded
    cut_short = len(recorded) - sum(record["event"] == "result" for record in records)
    assert cut_short > 0, "no kill came during a call"
    print(f"\n{len(echo.paths)} requests arrived, {len(recorded)} were recorded, {cut_short} have no result")


@pytest.fixture
def in_front_of_mcp(tenon: Tenon, echo: Echo) -> Iterator[Path]:
    with tenon.serve_http(tenon.write("behind.kdl", guardfile(echo))) as behind:
        assert tenon.run("import", "--mcp-url", behind.mcp, "-o", "front.kdl").returncode == 0
        yield tenon.write("front.kdl", guardfile_in_front_of(behind.mcp))


def test_soak(tenon: Tenon, echo: Echo, in_front_of_mcp: Path) -> None:
    sizes, counts = [], []
    definition = tenon.write("load.kdl", guardfile(echo, RICHER_GRANTS))
    tools = ["get_item", "create_templated", "create_checked", "get_proxied"]
    tools += ["create_counted", "get_remembered", "get_filtered"]
    with (
        tenon.serve_http(definition, in_front_of_mcp, "--workers", "2") as server,
        load_on(server.url, SOAK_CONNECTIONS, tools) as load,
    ):
        process = psutil.Process(server.process.child.pid)
        load.wait_for("ok", 10 * SOAK_CONNECTIONS)
        for _ in range(100):
            time.sleep(SOAK_SECONDS / 100)
            sizes.append(process.memory_info().rss / 2**20)
            counts.append(process.num_fds())
    memory, descriptors = ([median(each[at : at + 20]) for at in range(0, 100, 20)] for each in (sizes, counts))
    print(f"\n{dict(load.outcomes)}; by fifths, MiB {[round(each, 1) for each in memory]}, descriptors {descriptors}")
    assert load.outcomes == {"ok": len(echo.paths)}, load.last_refusal
    # The first fifth is left to the connection pool and the allocator, to fill.
    assert memory[-1] <= 1.15 * memory[1]
    assert descriptors[-1] <= descriptors[1] + SOAK_CONNECTIONS / 2


def test_workers_share_one_budget(tenon: Tenon, echo: Echo) -> None:
    definition = tenon.write("load.kdl", guardfile(echo, beside_wrap='rate-limit "50/1h"'))
    with tenon.serve_http(definition, "--workers", "3") as server, load_on(server.url) as load:
        load.wait_for("refused", 100)
    assert load.outcomes["ok"] == len(echo.paths) == 50
