"""A person accepts one call and declines another, in every official client."""

from dataclasses import replace

import pytest
from harness.clients import EVERY_CLIENT, Client
from harness.gitea import Gitea
from harness.tenon import Tenon

MESSAGE = "Open this issue?"
GRANT = 'can create issue { path "/repos/acme/{repo}/issues"; body "title" }'
CONFIRM = f'confirm "create_issue" message="{MESSAGE}"'

pytestmark = pytest.mark.parametrize("client", EVERY_CLIENT, ids=str)


def test_only_the_accepted_call_reaches_gitea(gitea: Gitea, tenon: Tenon, client: Client) -> None:
    repo = gitea.new_repository("acme")
    person = replace(client, answers=("accept", "decline", "cancel"))
    titles = ["Wanted", "Unwanted", "Ignored"]
    with person.connect(tenon, tenon.grant(GRANT, CONFIRM)) as session:
        results = [session.call("create_issue", repo=repo, title=title) for title in titles]
    assert [result.is_error for result in results] == [False, True, True]
    for title, result in zip(titles, results, strict=True):
        [question] = result.questions
        shown = [MESSAGE, f"POST {gitea.relay.url}/api/v1/repos/acme/{repo}/issues", title]
        assert all(part in question for part in shown) and gitea.token not in question, question
    assert gitea.relay.sent() == [(f"POST /api/v1/repos/acme/{repo}/issues", {"title": "Wanted"})]
    assert [issue["title"] for issue in gitea.get(f"/repos/acme/{repo}/issues")] == ["Wanted"]


def test_a_client_that_cannot_ask_is_refused(gitea: Gitea, tenon: Tenon, client: Client) -> None:
    with client.connect(tenon, tenon.grant(GRANT, CONFIRM)) as session:
        assert "confirm" in session.call("create_issue", repo="any", title="Unasked").error
    assert gitea.relay.sent() == []
