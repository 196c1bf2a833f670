"""A real Alertmanager posts its webhook to the HTTP tool API, and an issue appears in a real Gitea."""

import json

import httpx2
from harness.gitea import Gitea
from harness.process import PATIENCE, free_port, running
from harness.tenon import EXAMPLES, Tenon

SUMMARY = 'Disk "/data" is 97% full'


def test_an_alert_becomes_an_issue(gitea: Gitea, tenon: Tenon) -> None:
    gitea.new_repository("acme", "alerts")
    address = f"127.0.0.1:{free_port()}"
    settings = tenon.folder / "alertmanager.yml"
    command = [
        "prometheus-alertmanager",
        f"--config.file={settings}",
        f"--storage.path={tenon.folder / 'alerts'}",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]
    alert = {"labels": {"alertname": "DiskFull"}, "annotations": {"summary": SUMMARY, "runbook": "Not for the issue."}}

    with tenon.serve_http(EXAMPLES / "alert-webhook.kdl") as server:
        receiver = {"name": "tenon", "webhook_configs": [{"url": f"{server.url}/api/create_alert-issue"}]}
        settings.write_text(json.dumps({"route": {"receiver": "tenon", "group_wait": "0s"}, "receivers": [receiver]}))
        with running(command, tenon.folder / "alertmanager.log") as alertmanager:
            alertmanager.wait_for_url(f"http://{address}/-/ready")
            httpx2.post(f"http://{address}/api/v2/alerts", json=[alert], timeout=PATIENCE).raise_for_status()
            issues = alertmanager.wait_for(lambda: gitea.get("/repos/acme/alerts/issues"), "the issue")

    expected = {"title": SUMMARY, "body": "Opened by Alertmanager."}
    assert [{key: issue[key] for key in expected} for issue in issues] == [expected]
    assert gitea.relay.sent() == [("POST /api/v1/repos/acme/alerts/issues", expected)]
