"""A real kube-apiserver, behind the example with a quota and an approval."""

import json
import re
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from harness.clients import Client
from harness.kubernetes import TOKEN, Kubernetes, start_kubernetes
from harness.tenon import EXAMPLES, HTTP, Tenon

DEPLOYMENTS = "/apis/apps/v1/namespaces/shop/deployments"
AGENT, ONCALL = ({"Authorization": f"Bearer token-of-the-{name}"} for name in ("agent", "person"))
CALLERS = ["--token=agent=env:AGENT", "--token=ann=env:ANN", "--token-scope=ann=oncall"]


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kubernetes]:
    with start_kubernetes(tmp_path_factory.mktemp("kubernetes")) as kubernetes:
        kubernetes.direct.post("/api/v1/namespaces", json={"metadata": {"name": "shop"}}).raise_for_status()
        yield kubernetes


def deploy(kubernetes: Kubernetes, name: str) -> None:
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}
    deployment = {"metadata": {"name": name}, "spec": {"selector": {"matchLabels": {"app": name}}, "template": pod}}
    kubernetes.direct.post(DEPLOYMENTS, json=deployment).raise_for_status()


@pytest.fixture
def chat() -> Iterator[tuple[str, list[str]]]:
    """A webhook's URL, and the texts that it has been sent."""
    texts: list[str] = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", texts
        server.shutdown()


@pytest.fixture
def tenon(
    kubernetes: Kubernetes, chat: tuple[str, list[str]], tmp_path_factory: pytest.TempPathFactory, state: str
) -> Tenon:
    env = {"KUBE_URL": kubernetes.url, "KUBE_TOKEN": TOKEN, "KUBE_CA": kubernetes.certificate.read_text()}
    env |= {"CHAT_WEBHOOK": chat[0], "AGENT": "token-of-the-agent", "ANN": "token-of-the-person", "TENON_STATE": state}
    return Tenon(tmp_path_factory.mktemp("tenon"), env)


def test_three_restarts_an_hour_for_each_deployment(kubernetes: Kubernetes, tenon: Tenon, state_kind: str) -> None:
    web, db = f"web-{state_kind}", f"db-{state_kind}"
    deploy(kubernetes, web)
    deploy(kubernetes, db)
    # A client that starts tenon anew gets no new quota, and a failure of 4xx costs none.
    for names in ([web, web, "absent", "absent"], [web, db, "absent", "absent"]):
        with Client().connect(tenon, EXAMPLES / "restarts.kdl") as session:
            for name in names:
                result = session.call("restart_deployment", name=name)
                assert "404" in result.error if name == "absent" else not result.is_error
    with Client().connect(tenon, EXAMPLES / "restarts.kdl") as session:
        assert "Three restarts an hour" in session.call("restart_deployment", name=web).error
        assert not session.call("restart_deployment", name=db).is_error
    template = kubernetes.direct.get(f"{DEPLOYMENTS}/{web}").json()["spec"]["template"]
    assert list(template["metadata"]["annotations"]) == ["kubectl.kubernetes.io/restartedAt"]


def test_the_person_on_call_approves_a_delete(
    kubernetes: Kubernetes, tenon: Tenon, chat: tuple[str, list[str]], state_kind: str
) -> None:
    name = f"old-{state_kind}"
    deploy(kubernetes, name)
    with tenon.serve_http(EXAMPLES / "restarts.kdl", *CALLERS) as server:
        assert server.call("delete_deployment", AGENT, name=name).status_code == 403
        [text] = chat[1]
        assert "Delete this deployment?" in text and name not in text
        [url] = [link.replace("inbox#id=", "") for link in re.findall(r"http\S+", text)]
        assert HTTP.post(url, json={"decision": "approve"}, headers=AGENT).status_code == 403
        [approval] = HTTP.get(f"{server.url}/approvals", headers=ONCALL).json()["approvals"]
        assert f"DELETE {kubernetes.url}{DEPLOYMENTS}/{name}" in approval["request"]
        assert HTTP.post(url, json={"decision": "approve"}, headers=ONCALL).status_code == 200
        assert kubernetes.direct.get(f"{DEPLOYMENTS}/{name}").status_code == 200
        assert server.call("delete_deployment", AGENT, name=name).status_code == 200
    assert kubernetes.direct.get(f"{DEPLOYMENTS}/{name}").status_code == 404
    assert tenon.files_holding(TOKEN) == []
