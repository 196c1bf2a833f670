"""A real Alertmanager posts its webhook to the HTTP tool API, and an issue appears in a real Gitea."""

from harness.gitea import Gitea
from harness.process import eventually
from harness.servers import start_alertmanager
from harness.tenon import EXAMPLES, Tenon

SUMMARY = 'Disk "/data" is 97% full'
TOKEN = "token-of-alertmanager"


def test_an_alert_becomes_an_issue(gitea: Gitea, tenon: Tenon) -> None:
    gitea.new_repository("acme", "alerts")
    alert = {"labels": {"alertname": "DiskFull"}, "annotations": {"summary": SUMMARY, "runbook": "Not for the issue."}}

    tenon.env["WEBHOOK_TOKEN"] = TOKEN
    authorization = {"credentials_file": str(tenon.write("webhook-token", TOKEN))}

    with tenon.serve_http(EXAMPLES / "alert-webhook.kdl", "--token", "alertmanager=env:WEBHOOK_TOKEN") as server:
        webhook = {"url": f"{server.url}/api/create_alert-issue", "http_config": {"authorization": authorization}}
        with start_alertmanager(tenon.folder, webhook_configs=[webhook]) as alertmanager:
            alertmanager.post("/api/v2/alerts", [alert])
            issues = eventually(lambda: gitea.get("/repos/acme/alerts/issues"), "the issue")

    expected = {"title": SUMMARY, "body": "Opened by Alertmanager."}
    assert [{key: issue[key] for key in expected} for issue in issues] == [expected]
    assert gitea.relay.sent() == [("POST /api/v1/repos/acme/alerts/issues", expected)]
