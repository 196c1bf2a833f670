"""Every official client works on a real Gitea's issues, through the example guardfile and its connector twin."""

import json

import pytest
from harness.clients import EVERY_CLIENT, Client, Session
from harness.gitea import Gitea
from harness.tenon import EXAMPLES, Tenon

pytestmark = pytest.mark.parametrize("definition", ["issue-tracker.kdl", "issue-tracker.json"])

TITLE = 'Crash on "save" & exit: naïve 保存'


@pytest.mark.parametrize("client", EVERY_CLIENT, ids=str)
def test_an_issue_from_opening_to_closing(gitea: Gitea, tenon: Tenon, client: Client, definition: str) -> None:
    with client.connect(tenon, EXAMPLES / definition) as session:
        only_the_granted_tools_are_listed(session)
        repo = gitea.new_repository("acme")
        an_issue_is_created_and_listed(session, gitea, repo)
        it_is_commented_on(session, gitea, repo)
        closing_changes_only_the_state(session, gitea, repo)
        another_owner_is_refused(session, gitea)
        assert "404" in session.call("list_issue", owner="acme", repo="missing").error
    assert gitea.token not in json.dumps(session.transcript)
    # The fixture searches the log for the token, which proves something only if the calls were logged.
    assert "close_issue" in tenon.log.read_text()


def only_the_granted_tools_are_listed(session: Session) -> None:
    tools = session.tools()
    assert sorted(tools) == ["close_issue", "comment_issue", "create_issue", "list_issue"]
    assert sorted(tools["close_issue"]["inputSchema"]["properties"]) == ["index", "owner", "repo"]
    assert [name for name, tool in tools.items() if tool["annotations"]["readOnlyHint"]] == ["list_issue"]


def an_issue_is_created_and_listed(session: Session, gitea: Gitea, repo: str) -> None:
    created = session.call("create_issue", owner="acme", repo=repo, title=TITLE, body="Line 1\nLine 2").payload
    listed = session.call("list_issue", owner="acme", repo=repo, state="open", limit=5).payload
    assert (created["number"], created["body"]) == (1, "Line 1\nLine 2")
    assert [issue["title"] for issue in listed] == [TITLE]
    assert gitea.relay.sent() == [
        (f"POST /api/v1/repos/acme/{repo}/issues", {"title": TITLE, "body": "Line 1\nLine 2"}),
        (f"GET /api/v1/repos/acme/{repo}/issues?state=open&limit=5", None),
    ]


def it_is_commented_on(session: Session, gitea: Gitea, repo: str) -> None:
    comment = session.call("comment_issue", owner="acme", repo=repo, index=1, body="Fixed.").payload
    stored = gitea.get(f"/repos/acme/{repo}/issues/1/comments")
    assert [(each["id"], each["body"]) for each in stored] == [(comment["id"], "Fixed.")]
    assert gitea.relay.sent() == [(f"POST /api/v1/repos/acme/{repo}/issues/1/comments", {"body": "Fixed."})]


def closing_changes_only_the_state(session: Session, gitea: Gitea, repo: str) -> None:
    closed = session.call("close_issue", owner="acme", repo=repo, index=1, title="Renamed", state="open")
    assert closed.payload["state"] == "closed"
    assert "title" in closed.notices
    assert gitea.relay.sent() == [(f"PATCH /api/v1/repos/acme/{repo}/issues/1", {"state": "closed"})]
    stored = gitea.get(f"/repos/acme/{repo}/issues/1")
    assert (stored["title"], stored["state"]) == (TITLE, "closed")


def another_owner_is_refused(session: Session, gitea: Gitea) -> None:
    repo = gitea.new_repository("rival")
    assert "owner" in session.call("create_issue", owner="rival", repo=repo, title="Hello").error
    assert "owner" in session.call("list_issue", owner="rival", repo=repo).error
    assert "repo" in session.call("create_issue", owner="acme", repo=f"../rival/{repo}", title="Hello").error
    assert gitea.relay.sent() == []
    assert gitea.get(f"/repos/rival/{repo}/issues") == []


def test_a_token_that_gitea_echoes_is_masked(gitea: Gitea, tenon: Tenon, definition: str) -> None:
    repo = gitea.new_repository("acme")
    gitea.post(f"/repos/acme/{repo}/issues", title="Pasted by mistake", body=f"Log in with {gitea.token}")
    with Client().connect(tenon, EXAMPLES / definition) as session:
        [issue] = session.call("list_issue", owner="acme", repo=repo).payload
    printed = tenon.run("call", EXAMPLES / definition, "list_issue", json.dumps({"owner": "acme", "repo": repo}))
    assert issue["body"].startswith("Log in with ")
    assert json.loads(printed.stdout) == [issue]
    assert gitea.token not in json.dumps(session.transcript) + printed.stdout + printed.stderr
